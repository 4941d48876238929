"""Isolation: sandboxes, their limits, and the channel to each.

Everything here raises `Fault`, whose `code` tells the kind.
"""

from .backends import (
    Backend,
    BackendSettings,
    Capabilities,
    Environment,
    Link,
    Progress,
    SandboxSpec,
    backend_candidates,
    check_backend_name,
    choose_backend,
)
from .commands import Reserve
from .guest.common import paths
from .guest.common.frames import VERSION, Fault
from .launch import Pack
from .limits import Limits, Size, format_size, parse_size
from .proxy_connection import ProxyConnection
from .results import (
    CommandResult,
    ExecutionError,
    ExecutionResult,
    FileInfo,
    Output,
    ToolCall,
    Usage,
)
from .sandbox import Cell, Sandbox
from .transfers import Download

__all__ = [
    "VERSION",
    "Backend",
    "BackendSettings",
    "Capabilities",
    "Cell",
    "CommandResult",
    "Download",
    "Environment",
    "ExecutionError",
    "ExecutionResult",
    "Fault",
    "FileInfo",
    "Limits",
    "Link",
    "Output",
    "Pack",
    "Progress",
    "ProxyConnection",
    "Reserve",
    "Sandbox",
    "SandboxSpec",
    "Size",
    "ToolCall",
    "Usage",
    "backend_candidates",
    "check_backend_name",
    "choose_backend",
    "format_size",
    "parse_size",
    "paths",
]
