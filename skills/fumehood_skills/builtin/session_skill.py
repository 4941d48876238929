"""The base class of the built-in skills that work in the caller's session."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import ClassVar, Literal, Protocol, TypeAlias

from pydantic import BaseModel

from ..definition.base import AbstractSkill
from ..definition.schema import describe
from ..definition.skill_definition import SkillDefinition
from ..errors import ConfigError
from ..execution.executor import current_call

Language: TypeAlias = Literal["python", "bash"]


class SessionProtocol(Protocol):
    """The methods of a session that the built-in skills call. They raise `FumehoodError`."""

    async def execute(
        self, code: str, language: Language = "python", timeout_seconds: float | None = None
    ) -> BaseModel:
        """Run a cell, and return its result. Code that fails is a result, not an exception.

        With no `timeout_seconds`, the session's own limit applies.
        """

    async def read_file(self, path: str, *, max_bytes: int | None = None) -> bytes:
        """Return a file in the workspace. Raise if it is missing or is over `max_bytes`."""

    async def write_file(self, path: str, data: bytes) -> object:
        """Create or replace a file in the workspace. The return value is ignored."""


SessionSource: TypeAlias = Callable[[str | None, str | None], Awaitable[SessionProtocol]]
"""Finds a session from `(session_id, user_id)`, or raises a `FumehoodError`."""


class SessionSkill(AbstractSkill):
    """A skill that works in its caller's session. Its schema is read from `execute`."""

    name: ClassVar[str]
    permission: ClassVar[str]

    def __init__(self, sessions: SessionSource | None = None) -> None:
        if sessions is None:
            raise ConfigError(
                f"{self.name} works inside a session, and has no way to find one. Use the one "
                f"that a CodeExecutionServer provides, or build {type(self).__name__}"
                "(sessions=...) with an async function from (session_id, user_id) to a session."
            )
        self._sessions = sessions

    @cached_property
    def definition(self) -> SkillDefinition:
        """The skill's name, schemas and rules."""
        schema = describe(self.execute)
        return SkillDefinition(
            name=self.name,
            description=schema.description,
            parameters_schema=schema.parameters_schema,
            returns_schema=schema.returns_schema,
            category="sandbox",
            permissions=(self.permission,),
            timeout_seconds=None,  # The session has deadlines of its own.
        )

    async def _session(self) -> SessionProtocol:
        call = current_call()
        return await self._sessions(call.session_id, call.user_id)
