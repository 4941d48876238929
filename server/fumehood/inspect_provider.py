"""The public names of the Inspect sandbox provider. Inspect imports this by its entry point."""

from .integrations.inspect.config import FumehoodConfig
from .integrations.inspect.environment import FumehoodSandbox

__all__ = ["FumehoodConfig", "FumehoodSandbox"]
