"""MCP over streamable HTTP."""

from collections import OrderedDict
from contextlib import AbstractAsyncContextManager

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.types import Receive, Scope, Send

from ...access.caller import Caller
from ...server import CodeExecutionServer
from .connection import McpConnection
from .json_response import unless_streaming
from .protocol import Context, mcp_server
from .step_up import StepUp

MAX_CONNECTIONS = 10_000
MAX_BODY_BYTES = 16 << 20
"""Room for the largest file that `file_write` takes, in base64."""


class HttpEndpoint:
    """The ASGI app of `/mcp`, for a started server. It serves within `async with endpoint.run()`.

    The layer in front checks the token, Host and Origin, and sets `scope["state"]["caller"]`.
    """

    def __init__(self, server: CodeExecutionServer) -> None:
        self._connections: OrderedDict[tuple[str, str], McpConnection] = OrderedDict()
        self._step_up = StepUp(server)
        self._transport = StreamableHTTPSessionManager(
            mcp_server(server, self._connection),
            max_request_body_size=MAX_BODY_BYTES,
            max_sessions=MAX_CONNECTIONS,
            # Past this the client gets a new connection, and so a new session.
            session_idle_timeout=max(server.config.limits.idle_seconds, 24 * 3600),
        )

    def run(self) -> AbstractAsyncContextManager[None]:
        """Serve for the length of the context, once. Leaving it ends the open connections."""
        return self._transport.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller = scope["state"]["caller"]
        receive = await self._step_up.check(caller, scope, receive)
        # The SDK ties an Mcp-Session-Id to this user, and answers anyone else with 404.
        user = AuthenticatedUser(AccessToken(token="", client_id=caller.user_id, scopes=[]))
        if scope["method"] == "POST":
            send = unless_streaming(send)
        await self._transport.handle_request({**scope, "user": user}, receive, send)

    def _connection(self, context: Context) -> McpConnection:
        assert context.request is not None
        # A model that holds an admin's token is still kept out of other people's sessions.
        caller: Caller = context.request.scope["state"]["caller"].without_admin()
        id = context.request.headers.get(MCP_SESSION_ID_HEADER)
        # On the stateless revision the header is the client's own word, and nothing has checked it.
        if id is None or context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
            return McpConnection(caller, lasting=False)
        key = (caller.user_id, id)
        connection = self._connections.pop(key, None) or McpConnection(caller, lasting=True)
        connection.caller = caller  # Each request brings its own token.
        self._connections[key] = connection
        if len(self._connections) > MAX_CONNECTIONS:
            self._connections.popitem(last=False)
        return connection
