"""The public names with which a package adds a backend of its own."""

from fumehood_sandbox import (
    Backend,
    BackendSettings,
    Capabilities,
    Environment,
    Fault,
    Link,
    SandboxSpec,
)

__all__ = [
    "Backend",
    "BackendSettings",
    "Capabilities",
    "Environment",
    "Fault",
    "Link",
    "SandboxSpec",
]
