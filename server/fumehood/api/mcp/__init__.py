"""The MCP interface, over streamable HTTP and stdio."""

from .endpoint import HttpEndpoint
from .stdio import serve_stdio

__all__ = ["HttpEndpoint", "serve_stdio"]
