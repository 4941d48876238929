"""The client for asyncio. A new call also gets a line in `blocking.py`."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel

from fumehood_sandbox import Limits
from fumehood_skills import SkillResult

from ..errors import InvalidRequestError
from ..models import FunctionInfo, Plan, SessionInfo, SkillDocument, SkillInfo, ToolInfo
from .async_session import AsyncRemoteSession
from .connection import RestConnection
from .encoding import name_segment, path_segment
from .transports import DEFAULT_URL, AsyncTransport, Transport


class _Role(BaseModel):
    admin: bool


class AsyncClient:
    """A server, over REST. `async with` closes its connections, and leaves its sessions.

    Args:
        url: Where the server listens.
        token: Its bearer token. By default, `FUMEHOOD_TOKEN`.
    """

    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        self.url = url
        self._rest = RestConnection(url, self._transport(url, token))

    async def create_session(
        self, limits: Limits | None = None, *, idempotency_key: str | None = None
    ) -> AsyncRemoteSession:
        """Start a session. `limits` may lower the server's, and never raise them."""
        if not isinstance(limits, Limits | None):
            raise InvalidRequestError("limits must be a Limits, such as Limits(memory='512MiB').")
        # Only the fields that were set, so that the others take the server's values.
        body = {"limits": limits and limits.model_dump(exclude_unset=True)}
        info = await self._rest.call(
            SessionInfo, "POST", "/v1/sessions", body=body, idempotency_key=idempotency_key
        )
        return AsyncRemoteSession(self._rest, info)

    async def get_session(self, id: str) -> AsyncRemoteSession:
        """Find one of your sessions."""
        info = await self._rest.call(SessionInfo, "GET", f"/v1/sessions/{name_segment(id)}")
        return AsyncRemoteSession(self._rest, info)

    async def list_sessions(self, *, of_everyone: bool = False) -> list[AsyncRemoteSession]:
        """List your sessions, parked ones too. With `of_everyone`, an admin gets every user's."""
        query = {"all": "true" if of_everyone else None}
        infos = await self._rest.call(list[SessionInfo], "GET", "/v1/sessions", query=query)
        return [AsyncRemoteSession(self._rest, info) for info in infos]

    async def is_admin(self) -> bool:
        """Whether the token is an admin's, who can read, interrupt and close anyone's session."""
        return (await self._rest.call(_Role, "GET", "/v1/me")).admin

    async def list_tools(self) -> list[ToolInfo]:
        """List the functions that cells can call."""
        return await self._rest.call(list[ToolInfo], "GET", "/v1/tools")

    async def list_skills(self) -> list[SkillInfo]:
        """List the guides."""
        return await self._rest.call(list[SkillInfo], "GET", "/v1/skills")

    async def get_skill(self, name: str) -> SkillDocument:
        """Read a guide."""
        return await self._rest.call(SkillDocument, "GET", f"/v1/skills/{name_segment(name)}")

    async def read_skill_file(self, name: str, path: str) -> bytes:
        """Read one of a guide's files."""
        route = f"/v1/skills/{name_segment(name)}/files/{path_segment(path)}"
        return (await self._rest.send("GET", route)).content

    async def plan(self, goal: str, *, session_id: str | None = None) -> Plan:
        """Plan the calls that reach a tool, function or state, from a session's states or none."""
        query = {"goal": goal, "session_id": session_id}
        return await self._rest.call(Plan, "GET", "/v1/plan", query=query)

    async def list_functions(self) -> list[FunctionInfo]:
        """List the function skills."""
        return await self._rest.call(list[FunctionInfo], "GET", "/v1/functions")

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
        route = f"/v1/functions/{name_segment(name)}"
        body = {
            "params": params or {},
            "session_id": session_id,
            "confirmation_id": confirmation_id,
        }
        return await self._rest.call(
            SkillResult, "POST", route, body=body, idempotency_key=idempotency_key, of_function=True
        )

    async def close(self) -> None:
        """Close the connections. Sessions go on."""
        await self._rest.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _transport(self, url: str, token: str | None) -> Transport:
        return AsyncTransport(url, token)
