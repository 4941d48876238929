"""Ways to start an isolated process. Each hands back that process's stdin and stdout."""

from .base import Backend, BackendSettings, Capabilities, Environment, Link, Progress, SandboxSpec
from .choice import backend_candidates, check_backend_name, choose_backend

__all__ = [
    "Backend",
    "BackendSettings",
    "Capabilities",
    "Environment",
    "Link",
    "Progress",
    "SandboxSpec",
    "backend_candidates",
    "check_backend_name",
    "choose_backend",
]
