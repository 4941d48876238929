"""Clients of a server's REST API, with the methods and results of the embedded server."""

from .async_client import AsyncClient
from .async_execution import AsyncRemoteExecution
from .async_session import AsyncRemoteSession
from .blocking import BlockingDownload, Client, RemoteExecution, RemoteSession
from .errors import AuthenticationError, ServerUnreachableError

__all__ = [
    "AsyncClient",
    "AsyncRemoteExecution",
    "AsyncRemoteSession",
    "AuthenticationError",
    "BlockingDownload",
    "Client",
    "RemoteExecution",
    "RemoteSession",
    "ServerUnreachableError",
]
