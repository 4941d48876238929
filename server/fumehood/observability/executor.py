"""The executor, with every call on record: from REST, MCP, a cell or another skill."""

from typing import Any

from fumehood_skills import Err, Result, SkillError, SkillExecutor, SkillResult

from ..errors import ServerStoppedError, StorageError
from .recorder import Recorder, caused_by


class AuditedExecutor(SkillExecutor):
    recorder: Recorder | None = None
    """Set while the server runs."""

    async def execute(
        self,
        name: str,
        params: dict[str, Any],
        user_id: str | None = None,
        session_id: str | None = None,
        *,
        confirmed: bool = False,
    ) -> Result[SkillResult, SkillError]:
        if (recorder := self.recorder) is None:
            return await super().execute(name, params, user_id, session_id, confirmed=confirmed)
        detail = recorder.redactor.content("params", params)
        if confirmed:
            detail["confirmed"] = True
        record = recorder.begin("function", name, user_id, session_id, **detail)
        try:
            async with recorder.watching(record, runs_code=True):
                with caused_by(record):
                    result = await super().execute(
                        name, params, user_id, session_id, confirmed=confirmed
                    )
                if result.unwrap().cached:
                    record.detail["cached"] = True
                return result
        except SkillError as error:
            return Err(error)
        except (StorageError, ServerStoppedError) as error:
            return Err(SkillError(error.message, code=error.code, status=error.status))
