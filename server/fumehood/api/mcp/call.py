"""One call to an MCP tool: who makes it, and in which session."""

from ...access.actions import Action
from ...errors import InvalidRequestError
from ...sessions import Session
from .connection import McpConnection
from .elicitation import Elicitation
from .progress import Progress


class Call:
    """`session_id` is set once a session has been found, so that a failure can name it too."""

    def __init__(
        self, connection: McpConnection, progress: Progress | None, elicitation: Elicitation
    ) -> None:
        self.connection = connection
        self.caller = connection.caller
        self.server = connection.caller.server
        self.name = self.server.config.name
        self.progress = progress
        self.elicitation = elicitation
        self.session_id: str | None = None
        self.started_session = False

    async def session_if_any(self, id: str | None, action: Action) -> Session | None:
        """Find the session that is named, or else the connection's. None is started."""
        session = await (self.caller.session(id, action) if id else self.connection.find(action))
        self.session_id = session.id if session else None
        return session

    async def existing_session(self, id: str | None, action: Action) -> Session:
        """Find the session for work that makes no sense in an empty one."""
        await self.caller.require(action, id)
        if session := await self.session_if_any(id, action):
            return session
        raise InvalidRequestError(
            "This call has no session. Pass the session_id from an earlier result, "
            f"or start a session with execute_{self.name}_code."
        )

    async def session(self, id: str | None, action: Action) -> Session:
        """Find the session that is named, or else the connection's, which may be started now."""
        if id:
            return await self.existing_session(id, action)
        await self.caller.require(action)
        session, self.started_session = await self.connection.find_or_start(action)
        self.session_id = session.id
        return session
