"""The client for asyncio."""

from collections.abc import Mapping
from typing import Any, Self

from fumehood_sandbox import Limits
from fumehood_skills import SkillResult

from ..models import FunctionInfo, Plan, SkillDocument, SkillInfo, ToolInfo
from . import calls
from .async_session import AsyncRemoteSession
from .connection import DEFAULT_URL, AsyncConnection


class AsyncClient:
    """A server, over REST. `async with` closes its connections, and leaves its sessions.

    Args:
        url: Where the server listens.
        token: Its bearer token. By default, `FUMEHOOD_TOKEN`.
    """

    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        self.url = url
        self._connection = AsyncConnection(url, token)

    async def create_session(
        self, limits: Limits | None = None, *, idempotency_key: str | None = None
    ) -> AsyncRemoteSession:
        """Start a session. `limits` may lower the server's, and never raise them."""
        info = await self._connection.send(calls.create_session(limits, idempotency_key))
        return AsyncRemoteSession(self._connection, info)

    async def get_session(self, id: str) -> AsyncRemoteSession:
        """Find one of your sessions."""
        info = await self._connection.send(calls.SessionCalls(id).info())
        return AsyncRemoteSession(self._connection, info)

    async def list_sessions(self) -> list[AsyncRemoteSession]:
        """List your sessions, parked ones too."""
        infos = await self._connection.send(calls.list_sessions())
        return [AsyncRemoteSession(self._connection, info) for info in infos]

    async def list_tools(self) -> list[ToolInfo]:
        """List the functions that cells can call."""
        return await self._connection.send(calls.list_tools())

    async def list_skills(self) -> list[SkillInfo]:
        """List the guides."""
        return await self._connection.send(calls.list_skills())

    async def get_skill(self, name: str) -> SkillDocument:
        """Read a guide."""
        return await self._connection.send(calls.get_skill(name))

    async def read_skill_file(self, name: str, path: str) -> bytes:
        """Read one of a guide's files."""
        return await self._connection.send(calls.read_skill_file(name, path))

    async def plan(self, goal: str, *, session_id: str | None = None) -> Plan:
        """Plan the calls that reach a tool, function or state, from a session's states or none."""
        return await self._connection.send(calls.plan(goal, session_id))

    async def list_functions(self) -> list[FunctionInfo]:
        """List the function skills."""
        return await self._connection.send(calls.list_functions())

    async def call_function(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        *,
        session_id: str | None = None,
        idempotency_key: str | None = None,
        confirmation_id: str | None = None,
    ) -> SkillResult:
        """Call a function skill. Its failure is raised.

        One that needs confirmation raises `SkillConfirmationRequiredError`. Once the user agrees,
        make the same call with that error's `confirmation_id`.
        """
        call = calls.call_function(name, params, session_id, idempotency_key, confirmation_id)
        return await self._connection.send(call)

    async def close(self) -> None:
        """Close the connections. Sessions go on."""
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
