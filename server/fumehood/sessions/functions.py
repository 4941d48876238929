"""A server's function skills: its executor, and the sessions and states that they work with."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, cast

from fumehood_skills import Skill, SkillRegistry, builtin_skills

from ..errors import InvalidRequestError
from ..models.identity import OWNER, TokenPermissions
from ..observability import AuditedExecutor
from . import Session
from .cell_calls import refuse_if_from_cell

if TYPE_CHECKING:
    from ..server import AnySkill, CodeExecutionServer

__all__ = ["OWNER", "build_executor", "flatten"]


def build_executor(server: "CodeExecutionServer") -> AuditedExecutor:
    config, link = server.config, _SessionLink(server)
    registry = SkillRegistry()
    for builtin in builtin_skills(config.skills, sessions=link.session_to_work_in):
        registry.register(builtin)
        server.permissions.grant(OWNER, builtin.definition.permissions)
    server.permissions.grant(OWNER, config.owner_permissions)
    for each in server.skills:
        if not isinstance(each, Skill):
            registry.register(each)
    return AuditedExecutor(
        registry,
        TokenPermissions(server.permissions),
        server.cache,
        server.confirm,
        states=link,
        enforce_permissions=config.skills.enforce_permissions,
    )


def flatten(skills: object) -> Iterator["AnySkill"]:
    """Take one skill, a registry of them, or any nesting of lists of those."""
    if isinstance(skills, SkillRegistry):
        yield from (skills.resolve(each.name).skill for each in skills.list_skills())
    elif isinstance(skills, Iterable) and not isinstance(skills, str):
        for each in skills:
            yield from flatten(each)
    elif skills is not None:
        yield cast("AnySkill", skills)


class _SessionLink:
    """Finds the caller's session for the sandbox skills, and is the executor's state store."""

    def __init__(self, server: "CodeExecutionServer") -> None:
        self._server = server

    async def session_to_work_in(self, session_id: str | None, user_id: str | None) -> Session:
        refuse_if_from_cell()
        return await self._session(session_id, user_id)

    async def held(self, session_id: str | None, user_id: str | None) -> Collection[str]:
        return (await self._session(session_id, user_id))._residence.record.host_states

    async def change(
        self,
        session_id: str | None,
        user_id: str | None,
        *,
        add: Collection[str],
        remove: Collection[str],
    ) -> None:
        (await self._session(session_id, user_id))._residence.change_host_states(add, remove)

    def advice(self, name: str, held: Collection[str]) -> str:
        steps = self._server.catalogue.workflow.plan(name, held).steps
        return f"Call these in order: {' -> '.join(steps)}."

    async def _session(self, session_id: str | None, user_id: str | None) -> Session:
        if session_id is None:
            raise InvalidRequestError(
                "This function works in a session. Create one, and pass its id as session_id."
            )
        return await self._server.get_session(session_id, user_id=user_id)
