"""Answers a cell's calls to function skills."""

from contextvars import ContextVar
from typing import Any

from fumehood_skills import SkillError, SkillPermissionDeniedError

from ..models.identity import Identity, acting
from ..observability.recorder import caused_by
from ..packs.catalogue import SANDBOX_SKILLS
from ..storage import ExecutionRecord, SessionRecord
from .hosting import Hosting, logger

_from_cell: ContextVar[bool] = ContextVar("fumehood_from_cell", default=False)


def refuse_if_from_cell() -> None:
    """Keep a cell from reaching the sandbox skills, even through a skill that calls them."""
    if _from_cell.get():
        raise SkillPermissionDeniedError(
            f"Code in a sandbox cannot reach {', '.join(SANDBOX_SKILLS)}. Use plain Python."
        )


def refuse_if_revoked() -> None:
    if (token := acting.get()) and token.is_revoked():
        raise SkillPermissionDeniedError(
            "The token that sent this cell has been revoked. Send it again with another."
        )


async def answer_cell(
    hosting: Hosting,
    session: SessionRecord,
    cell: ExecutionRecord,
    token: Identity | None,
    name: str,
    arguments: dict[str, Any],
) -> dict[str, Any]:
    """Run a cell's call as its session's user. Nothing but the name and arguments is the cell's."""
    _from_cell.set(True)  # For the task that answers this call, and all that it starts.
    acting.set(token)  # The one that sent this cell, not the one that started the sandbox.
    hosting.cancel_at_stop()
    try:
        refuse_if_revoked()
        if name in SANDBOX_SKILLS:
            with caused_by(cell.audit):
                entry = hosting.recorder.begin("function", name, session.user_id, session.id)
            with hosting.recorder.watching(entry, runs_code=False):
                refuse_if_from_cell()
        with caused_by(cell.audit):
            result = await hosting.executor.execute(name, arguments, session.user_id, session.id)
        answer = {"output": result.unwrap().output}
    except SkillError as error:
        message = error.message
        if error.code == "confirmation-required":
            message = (
                f"{name} needs the user's confirmation, which code in a sandbox cannot give. "
                "Call it as a tool of its own, outside the code."
            )
        missing = list(getattr(error, "missing", ()))
        answer = {"error": {"code": error.code, "message": message, "missing": missing}}
    except Exception:  # Unanswered, the call would hold one of the sandbox's few places for good.
        logger.exception("A cell's call to %r failed on the host", name)
        message = f"The server failed during the call to {name}, which may or may not have run."
        answer = {"error": {"code": "internal-error", "message": message}}
    return answer | {"states": session.host_states}
