"""The blocking client."""

from collections.abc import Mapping
from typing import Any, Self

from fumehood_sandbox import Limits
from fumehood_skills import SkillResult

from ..models import FunctionInfo, Plan, SkillDocument, SkillInfo, ToolInfo
from . import calls
from .connection import DEFAULT_URL, Connection
from .sync_session import RemoteSession


class Client:
    """A server, over REST. `with` closes its connections, and leaves its sessions.

    Args:
        url: Where the server listens.
        token: Its bearer token. By default, `FUMEHOOD_TOKEN`.
    """

    def __init__(self, url: str = DEFAULT_URL, token: str | None = None) -> None:
        self.url = url
        self._connection = Connection(url, token)

    def create_session(
        self, limits: Limits | None = None, *, idempotency_key: str | None = None
    ) -> RemoteSession:
        """Start a session. `limits` may lower the server's, and never raise them."""
        info = self._connection.send(calls.create_session(limits, idempotency_key))
        return RemoteSession(self._connection, info)

    def get_session(self, id: str) -> RemoteSession:
        """Find one of your sessions."""
        info = self._connection.send(calls.SessionCalls(id).info())
        return RemoteSession(self._connection, info)

    def list_sessions(self) -> list[RemoteSession]:
        """List your sessions, parked ones too."""
        infos = self._connection.send(calls.list_sessions())
        return [RemoteSession(self._connection, info) for info in infos]

    def list_tools(self) -> list[ToolInfo]:
        """List the functions that cells can call."""
        return self._connection.send(calls.list_tools())

    def list_skills(self) -> list[SkillInfo]:
        """List the guides."""
        return self._connection.send(calls.list_skills())

    def get_skill(self, name: str) -> SkillDocument:
        """Read a guide."""
        return self._connection.send(calls.get_skill(name))

    def read_skill_file(self, name: str, path: str) -> bytes:
        """Read one of a guide's files."""
        return self._connection.send(calls.read_skill_file(name, path))

    def plan(self, goal: str, *, session_id: str | None = None) -> Plan:
        """Plan the calls that reach a tool, function or state, from a session's states or none."""
        return self._connection.send(calls.plan(goal, session_id))

    def list_functions(self) -> list[FunctionInfo]:
        """List the function skills."""
        return self._connection.send(calls.list_functions())

    def call_function(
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
        return self._connection.send(call)

    def close(self) -> None:
        """Close the connections. Sessions go on."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
