"""A server as one user may use it. REST and MCP reach sessions and skills through this alone."""

import dataclasses
from typing import Any, Literal

from fumehood_sandbox import Limits
from fumehood_skills import (
    CodeExecutionSkill,
    FileReadSkill,
    FileWriteSkill,
    SkillError,
    SkillResult,
)

from ..models.identity import Identity, InsufficientScopeError, acting_as
from ..observability import current_origin
from ..server import CodeExecutionServer
from ..sessions import Session

SandboxSkill = Literal["code_execute", "file_read", "file_write"]

_BUILT_IN: dict[str, type] = {
    "code_execute": CodeExecutionSkill,
    "file_read": FileReadSkill,
    "file_write": FileWriteSkill,
}


def is_enabled(server: CodeExecutionServer, skill: SandboxSkill) -> bool:
    """Whether the server has the built-in itself. A pack's skill of that name does not count."""
    return isinstance(server.executor.registry.get(skill), _BUILT_IN[skill])


class Caller:
    def __init__(self, server: CodeExecutionServer, user: Identity | str) -> None:
        self.server = server
        self.identity = Identity(user) if isinstance(user, str) else user
        self.user_id = self.identity.user_id
        self.is_admin = self.identity.admin
        if origin := current_origin.get():
            origin.user_id = self.user_id

    @property
    def permissions(self) -> list[str]:
        """The token's own, and those that skills ask for and the user has been granted."""
        skills = self.server.executor.registry.list_skills()
        asked = {name for skill in skills for name in skill.permissions}
        asked.update(self.server.config.owner_permissions)
        granted = {name for name in asked if self.server.permissions.check(self.user_id, {name})}
        return sorted(granted | self.identity.permissions)

    def without_admin(self) -> "Caller":
        return Caller(self.server, dataclasses.replace(self.identity, admin=False))

    def require_admin(self, to: str) -> None:
        if not self.is_admin:
            raise SkillError(
                f"Only an admin may {to}. Use the server's own token, or one from "
                "`fumehood token create --admin`.",
                code="admin-required",
                status=403,
            )

    async def create_session(self, limits: Limits | None = None) -> Session:
        if self.identity.step_up and not self.permissions:
            self.authorize("code_execute")  # An issuer also knows people who have no business here.
        return await self.server.create_session(limits, self.user_id)

    async def list_sessions(self, *, of_everyone: bool = False) -> list[Session]:
        if of_everyone:
            self.require_admin("list everyone's sessions")
        return await self.server.list_sessions(user_id=None if of_everyone else self.user_id)

    def authorize(self, to: SandboxSkill, session_id: str | None = None) -> None:
        """Raise unless the skill is enabled, and the executor lets this user call it."""
        if not is_enabled(self.server, to):
            raise self._on_record(_disabled(to), to, session_id)
        self.authorize_function(to, session_id)

    def authorize_function(self, name: str, session_id: str | None = None) -> None:
        """Raise unless the executor lets this user call a skill. A denial goes on record."""
        try:
            with acting_as(self.identity):
                self.server.executor.authorize(name, self.user_id)
        except SkillError as error:
            raise self._on_record(error, name, session_id) from None

    def require_scope(self, skill: str) -> None:
        """Raise if the token is refused the skill, and one with more scopes would not be."""
        try:
            with acting_as(self.identity):
                self.server.executor.authorize(skill, self.user_id)
        except SkillError as error:
            if isinstance(error, InsufficientScopeError):
                raise self._on_record(error, skill, None) from None

    async def session(self, id: str, *, to: SandboxSkill | None = None) -> Session:
        """Find one of the user's sessions, `to` do what that skill does, if the executor allows.

        Streamed and long-running work does not fit a skill's one JSON answer, so it is admitted by
        the executor here, and then made by the same session call that the skill makes.

        An admin also finds other users' sessions, but not to run code or to write in them.
        """
        if to:
            self.authorize(to, id)
        anyones = self.is_admin and to in (None, "file_read")
        return await self.server.get_session(id, user_id=None if anyones else self.user_id)

    async def call_function(
        self,
        name: str,
        params: dict[str, Any],
        session_id: str | None = None,
        *,
        confirmed: bool = False,
    ) -> SkillResult:
        """Call a function skill. Only the user's own answer may set `confirmed`."""
        if name in _BUILT_IN and self.server.executor.registry.get(name) is None:
            raise self._on_record(_disabled(name), name, session_id)
        if session_id is not None:
            await self.server.get_session(session_id, user_id=self.user_id)
        with acting_as(self.identity):
            result = await self.server.executor.execute(
                name, params, self.user_id, session_id, confirmed=confirmed
            )
            return result.unwrap()

    def _on_record(self, denial: SkillError, skill: str, session_id: str | None) -> SkillError:
        recorder = self.server.recorder
        recorder.conclude(recorder.begin("function", skill, self.user_id, session_id), denial)
        return denial


def _disabled(skill: str) -> SkillError:
    return SkillError(
        f"This needs the built-in skill {skill}, which is turned off on this server. "
        "Ask the operator to add it to skills.builtin_skills.",
        code="skill-disabled",
        status=403,
    )
