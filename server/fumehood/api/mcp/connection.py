"""A client's connection, and the session that its calls use when they name none."""

import asyncio

from ...access.actions import Action
from ...access.caller import Caller
from ...errors import SessionNotFoundError
from ...sessions import Session


class McpConnection:
    """One that is not `lasting` ends with its request, as on the stateless revision."""

    def __init__(self, caller: Caller, *, lasting: bool) -> None:
        self.caller = caller
        self.lasting = lasting
        self._session_id: str | None = None
        self._starting = asyncio.Lock()

    async def find(self, action: Action) -> Session | None:
        """Return the connection's session, if it has one or is starting one."""
        async with self._starting:
            return await self._current(action)

    async def find_or_start(self, action: Action) -> tuple[Session, bool]:
        """Return the connection's session, and whether this call started it."""
        async with self._starting:
            if session := await self._current(action):
                return session, False
            session = await self.caller.create_session()
            self._session_id = session.id
            return session, True

    def forget(self, session_id: str) -> None:
        if session_id == self._session_id:
            self._session_id = None

    async def _current(self, action: Action) -> Session | None:
        if self._session_id is None:
            return None
        try:
            return await self.caller.session(self._session_id, action)
        except SessionNotFoundError as error:
            # Said once, so that the new session does not pass for the old one.
            self._session_id = None
            raise type(error)(f"This connection's session is gone. {error.message}") from None
