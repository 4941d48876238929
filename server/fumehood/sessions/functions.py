"""A server's function skills: its executor, and the sessions and states that they work with."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from typing import Any, cast

from fumehood_skills import (
    Confirmation,
    PermissionChecker,
    Skill,
    SkillProtocol,
    SkillRegistry,
    SkillResultCache,
    builtin_skills,
)

from ..config import ServerConfig
from ..errors import InvalidRequestError
from ..models.identity import OWNER, TokenPermissions
from ..observability import AuditedExecutor
from ..packs.catalogue import Catalogue
from .cell_calls import refuse_if_from_cell
from .factory import SessionParts
from .registry import SessionRegistry
from .session import Session

AnySkill = Skill | SkillProtocol | Callable[..., Any]
Confirm = Callable[[Confirmation], bool | Awaitable[bool]]


class SessionsForSkills:
    """Finds the caller's session for the sandbox skills, and is the executor's state store.

    An executor exists before its server runs, so this is handed ways to get the running parts.
    """

    def __init__(
        self, sessions: Callable[[], SessionRegistry], catalogue: Callable[[], Catalogue]
    ) -> None:
        self._sessions = sessions
        self._catalogue = catalogue

    async def session_to_work_in(self, session_id: str | None, user_id: str | None) -> Session:
        refuse_if_from_cell()
        return (await self._find(session_id, user_id)).session

    async def held(self, session_id: str | None, user_id: str | None) -> Collection[str]:
        return (await self._find(session_id, user_id)).host_states.held

    async def change(
        self,
        session_id: str | None,
        user_id: str | None,
        *,
        add: Collection[str],
        remove: Collection[str],
    ) -> None:
        await (await self._find(session_id, user_id)).host_states.change(add, remove)

    def advice(self, name: str, held: Collection[str]) -> str:
        steps = self._catalogue().workflow.plan(name, held).steps
        return f"Call these in order: {' -> '.join(steps)}."

    async def _find(self, session_id: str | None, user_id: str | None) -> SessionParts:
        if session_id is None:
            raise InvalidRequestError(
                "This function works in a session. Create one, and pass its id as session_id."
            )
        return await self._sessions().parts(session_id, user_id)


def build_executor(
    config: ServerConfig,
    skills: Iterable[AnySkill],
    sessions: SessionsForSkills,
    permissions: PermissionChecker,
    cache: SkillResultCache | None,
    confirm: Confirm | None,
) -> AuditedExecutor:
    """Register the built-in skills and the pack's, and grant the owner its permissions."""
    registry = SkillRegistry()
    for builtin in builtin_skills(config.skills, sessions=sessions.session_to_work_in):
        registry.register(builtin)
        permissions.grant(OWNER, builtin.definition.permissions)
    permissions.grant(OWNER, config.owner_permissions)
    for each in skills:
        if not isinstance(each, Skill):
            registry.register(each)
    return AuditedExecutor(
        registry,
        TokenPermissions(permissions),
        cache,
        confirm,
        states=sessions,
        enforce_permissions=config.skills.enforce_permissions,
    )


def flatten(skills: object) -> Iterator[AnySkill]:
    """Take one skill, a registry of them, or any nesting of lists of those."""
    if isinstance(skills, SkillRegistry):
        yield from (skills.resolve(each.name).skill for each in skills.list_skills())
    elif isinstance(skills, Iterable) and not isinstance(skills, str):
        for each in skills:
            yield from flatten(each)
    elif skills is not None:
        yield cast(AnySkill, skills)
