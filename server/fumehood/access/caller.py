"""A server as one user may use it. This is the one place that decides what a caller may do."""

import dataclasses
from collections.abc import AsyncIterator
from typing import Any

from fumehood_sandbox import Limits
from fumehood_skills import (
    CodeExecutionSkill,
    FileReadSkill,
    FileWriteSkill,
    SkillError,
    SkillResult,
)

from ..models import SessionInfo
from ..models.identity import Identity, InsufficientScopeError, acting_as
from ..observability import current_origin
from ..packs.catalogue import Catalogue
from ..server import CodeExecutionServer
from ..sessions import Commands, History, Session, SessionParts
from ..storage import AuditLog
from .actions import RULES, Action, Admin, SandboxSkill

_BUILT_IN: dict[str, type] = {
    "code_execute": CodeExecutionSkill,
    "file_read": FileReadSkill,
    "file_write": FileWriteSkill,
}

Need = Action | str
"""An action, or the name of a function skill to call."""
_Denial = tuple[str | None, SkillError]
"""The skill to file a refusal under in the audit log, if any, and the refusal."""


def is_enabled(server: CodeExecutionServer, skill: SandboxSkill) -> bool:
    """Whether the server has the built-in itself. A pack's skill of that name does not count."""
    return isinstance(server.executor.registry.get(skill), _BUILT_IN[skill])


def is_offered(server: CodeExecutionServer, action: Action) -> bool:
    """Whether anybody at all may do this on the server."""
    return (skill := RULES[action].does) is None or is_enabled(server, skill)


class Caller:
    def __init__(self, server: CodeExecutionServer, user: Identity | str) -> None:
        self.server = server
        self.identity = Identity(user) if isinstance(user, str) else user
        self.user_id = self.identity.user_id
        self.is_admin = self.identity.admin
        self.was_checked = False
        """Whether the call has named what it needs. No route answers before it has."""
        if origin := current_origin.get():
            origin.user_id = self.user_id

    @property
    def permissions(self) -> list[str]:
        """The token's own, and those that skills ask for and the user has been granted."""
        check = self.server.permissions.check
        granted = {name for name in known_permissions(self.server) if check(self.user_id, {name})}
        return sorted(granted | self.identity.permissions)

    def without_admin(self) -> "Caller":
        return Caller(self.server, dataclasses.replace(self.identity, admin=False))

    async def require(self, need: Need, session_id: str | None = None) -> None:
        """Raise unless the caller may. The refusal of a skill goes on record."""
        self.was_checked = True
        if denial := self._denial(need):
            raise await self._on_record(denial, session_id)

    async def require_scope(self, need: Need) -> None:
        """As `require`, but raise only if a token with more scopes would be let through."""
        if (denial := self._denial(need)) and isinstance(denial[1], InsufficientScopeError):
            raise await self._on_record(denial, None)

    async def session(self, id: str, action: Action) -> Session:
        """Find a session in which the caller may do `action`. Other users' do not exist.

        Streamed and long-running work does not fit a skill's one JSON answer. So the executor
        admits it here, and the interface then makes the same session call that the skill makes.
        """
        return (await self._find(id, action)).session

    async def catalogue(self) -> Catalogue:
        await self.require(Action.BROWSE)
        return self.server.catalogue

    async def audit_log(self) -> AuditLog:
        await self.require(Action.READ_AUDIT_LOG)
        return self.server.storage.audit

    async def history(self, session_id: str) -> History:
        return (await self._find(session_id, Action.READ_HISTORY)).history

    async def commands(self, session_id: str) -> Commands:
        return (await self._find(session_id, Action.RUN_CODE)).commands

    async def create_session(self, limits: Limits | None = None) -> Session:
        await self.require(Action.START_SESSION)
        return await self.server.create_session(limits, self.user_id)

    async def describe_sessions(self, *, of_everyone: bool) -> AsyncIterator[list[SessionInfo]]:
        await self.require(Action.SEE_ALL_SESSIONS if of_everyone else Action.SEE_SESSIONS)
        return self.server.sessions.describe(None if of_everyone else self.user_id)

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
            raise await self._on_record((name, _disabled(name)), session_id)
        if session_id is not None:
            if self._denial(Action.CALL_FUNCTION):  # The skill's own refusal asks for less.
                await self.require(name, session_id)
            await self.session(session_id, Action.CALL_FUNCTION)
        with acting_as(self.identity):
            result = await self.server.executor.execute(
                name, params, self.user_id, session_id, confirmed=confirmed
            )
            return result.unwrap()

    async def _find(self, id: str, action: Action) -> SessionParts:
        await self.require(action, id)
        anyones = self.is_admin and RULES[action].admin is not Admin.NOTHING
        return await self.server.sessions.parts(id, None if anyones else self.user_id)

    def _denial(self, need: Need) -> _Denial | None:
        if isinstance(need, str):
            return self._skill_denial(need)
        rule = RULES[need]
        if rule.admin is Admin.REQUIRED:
            return None if self.is_admin else (None, _admins_only(need))
        if rule.admin is Admin.SUFFICES and self.is_admin:
            return None
        if rule.does:
            return self._built_in_denial(rule.does)
        if enabled := [skill for skill in rule.any_of if is_enabled(self.server, skill)]:
            denials = [self._skill_denial(skill) for skill in enabled]
            return denials[0] if all(denials) else None
        if self.identity.step_up and not rule.for_strangers and not self.permissions:
            return self._built_in_denial("code_execute")
        return None

    def _built_in_denial(self, skill: SandboxSkill) -> _Denial | None:
        if is_enabled(self.server, skill):
            return self._skill_denial(skill)
        return skill, _disabled(skill)

    def _skill_denial(self, name: str) -> _Denial | None:
        try:
            with acting_as(self.identity):
                self.server.executor.authorize(name, self.user_id)
        except SkillError as error:
            return name, error
        return None

    async def _on_record(self, denial: _Denial, session_id: str | None) -> SkillError:
        (skill, error), recorder = denial, self.server.recorder
        if skill is not None:
            entry = recorder.begin("function", skill, self.user_id, session_id)
            await recorder.conclude(entry, error)
        return error


def known_permissions(server: CodeExecutionServer) -> set[str]:
    """Those that the server's skills ask for, and those that its owner is given besides."""
    skills = server.executor.registry.list_skills()
    return {*server.config.owner_permissions, *(n for skill in skills for n in skill.permissions)}


def _admins_only(action: Action) -> SkillError:
    return SkillError(
        f"Only an admin may {action.value}. Use the server's own token, or one from "
        "`fumehood token create --admin`.",
        code="admin-required",
        status=403,
    )


def _disabled(skill: str) -> SkillError:
    return SkillError(
        f"This needs the built-in skill {skill}, which is turned off on this server. "
        "Ask the operator to add it to skills.builtin_skills.",
        code="skill-disabled",
        status=403,
    )
