"""Answers a cell's calls to function skills."""

import functools
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from fumehood_skills import SkillError, SkillExecutor, SkillPermissionDeniedError

from ..models.identity import Identity, acting
from ..observability import Recorder, caused_by
from ..packs.catalogue import SANDBOX_SKILLS
from ..storage import ExecutionRecord
from ..tasks import BackgroundTasks
from .record_writer import RecordWriter

_from_cell: ContextVar[bool] = ContextVar("fumehood_from_cell", default=False)

logger = logging.getLogger("fumehood")


def refuse_if_from_cell() -> None:
    """Keep a cell from reaching the sandbox skills, even through a skill that calls them."""
    if _from_cell.get():
        raise SkillPermissionDeniedError(
            f"Code in a sandbox cannot reach {', '.join(SANDBOX_SKILLS)}. Use plain Python."
        )


async def refuse_if_revoked() -> None:
    if (token := acting.get()) and await token.is_revoked():
        raise SkillPermissionDeniedError(
            "The token that sent this cell has been revoked. Send it again with another."
        )


class CellCalls:
    def __init__(self, executor: SkillExecutor, recorder: Recorder, tasks: BackgroundTasks) -> None:
        self._executor = executor
        self._recorder = recorder
        self._tasks = tasks

    def handler(
        self, session: RecordWriter, cell: ExecutionRecord
    ) -> Callable[[str, dict[str, Any]], Awaitable[dict[str, Any]]]:
        """Calls run with the token that sends the cell, not the one that started the sandbox."""
        return functools.partial(self._answer, session, cell, acting.get())

    async def _answer(
        self,
        session: RecordWriter,
        cell: ExecutionRecord,
        token: Identity | None,
        name: str,
        arguments: dict[str, Any],
    ) -> dict[str, Any]:
        """Run a call as the session's user. Nothing but the name and arguments is the cell's."""
        _from_cell.set(True)  # For the task that answers this call, and all that it starts.
        acting.set(token)
        self._tasks.cancel_at_stop()
        user_id, session_id = session.record.user_id, session.record.id
        try:
            await refuse_if_revoked()
            with caused_by(cell.audit):
                if name in SANDBOX_SKILLS:
                    entry = self._recorder.begin("function", name, user_id, session_id)
                    async with self._recorder.watching(entry, runs_code=False):
                        refuse_if_from_cell()
                result = await self._executor.execute(name, arguments, user_id, session_id)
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
        except Exception:  # Unanswered, it would count against the sandbox's open calls for good.
            logger.exception("A cell's call to %r failed on the host", name)
            message = f"The server failed during the call to {name}, which may or may not have run."
            answer = {"error": {"code": "internal-error", "message": message}}
        return answer | {"states": session.record.host_states}
