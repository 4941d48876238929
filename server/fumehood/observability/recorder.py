"""Takes note of each thing that a user does, as an audit entry, a count and a span."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any

from fumehood_sandbox import ExecutionResult, parse_size
from fumehood_skills import FumehoodError

from ..config import ServerConfig
from ..models.audit import STARTED, Kind
from ..storage import AuditLog, AuditRecord, ExecutionRecord
from ..tasks import BackgroundTasks
from .counters import Counters
from .origin import Origin, current_origin
from .redaction import Redactor

_NAME_SIZE = 300
_MESSAGE_SIZE = 1000
_MAX_TOOLS = 50

logger = logging.getLogger("fumehood.audit")


class Recorder:
    def __init__(self, config: ServerConfig, log: AuditLog, tasks: BackgroundTasks) -> None:
        self.counters = Counters()
        self.redactor = Redactor(parse_size(config.audit_entry_size))
        self.spans = None
        self._config = config
        self._log = log
        self._tasks = tasks
        if config.token:
            self.redactor.hide(config.token.get_secret_value().strip())
        if config.otel:
            from .spans import Spans

            self.spans = Spans(config.name)

    def begin(
        self, kind: Kind, name: str, user_id: str | None, session_id: str | None, **detail: Any
    ) -> AuditRecord:
        """Make an entry, for the caller to store."""
        origin, text = current_origin.get(), self.redactor.text
        record = AuditRecord(
            at=time.time(),
            user_id=user_id,
            session_id=session_id and text(session_id, _NAME_SIZE),
            request_id=origin.request_id if origin else None,
            kind=kind,
            name=text(name, _NAME_SIZE),
            outcome=STARTED,
            detail=detail,
        )
        if self.spans:
            record.span = self.spans.begin(record, origin.span if origin else None)
        return record

    def end(self, record: AuditRecord, outcome: str | BaseException) -> None:
        """Give an entry its outcome, for the caller to store."""
        if isinstance(outcome, FumehoodError):
            message = self.redactor.text(outcome.message, _MESSAGE_SIZE)
            record.detail["error"] = {"code": outcome.code, "message": message}
            outcome = "denied" if outcome.status in (403, 428) else "failed"
        elif not isinstance(outcome, str):
            outcome = "cancelled" if isinstance(outcome, asyncio.CancelledError) else "failed"
        seconds = max(time.time() - record.at, 0)
        record.outcome, record.detail["duration_ms"] = outcome, round(seconds * 1000, 2)
        self.counters.actions[record.kind, outcome].add(seconds)
        if self.spans and record.span:
            self.spans.end(record)

    def conclude(self, record: AuditRecord, outcome: str | BaseException) -> Awaitable[None]:
        """End an entry and store it."""
        self.end(record, outcome)
        return self.store(record)

    def store(
        self, record: AuditRecord, after: asyncio.Task[None] | None = None
    ) -> Awaitable[None]:
        """Store an entry, even if the caller is cancelled. A failure is only logged."""
        return asyncio.shield(self._tasks.spawn(self._save_or_log(record, after)))

    @contextlib.asynccontextmanager
    async def watching(self, record: AuditRecord, *, runs_code: bool) -> AsyncIterator[None]:
        """Store an entry before the work, and again after it. No code runs unrecorded.

        The outcome is `ok`, unless the work raises or sets another.
        """
        first = self._tasks.spawn(
            self._log.save(record) if runs_code else self._save_or_log(record)
        )
        try:
            await asyncio.shield(first)
            yield
        except BaseException as error:
            self.end(record, error)
            await self.store(record, after=first)
            raise
        await self.conclude(record, "ok" if record.outcome == STARTED else record.outcome)

    def begin_execution(self, execution: ExecutionRecord, user_id: str | None) -> None:
        request = execution.request
        kind: Kind = "tool" if "tool" in request else "code"
        name, part = ("tool", "arguments") if kind == "tool" else ("language", "code")
        detail = self.redactor.content(part, request[part])
        execution.audit = self.begin(
            kind, request[name], user_id, execution.session_id, execution_id=execution.id, **detail
        )

    def end_execution(self, execution: ExecutionRecord) -> None:
        record, result, text = execution.audit, execution.outcome, self.redactor.text
        if record is None or result is None:
            return
        if not isinstance(result, ExecutionResult):
            self.end(record, result)
            return
        if error := result.error:
            name, message = text(error.name, _NAME_SIZE), text(error.message, _MESSAGE_SIZE)
            record.detail["error"] = {"code": name, "message": message}
        if calls := result.tool_calls[:_MAX_TOOLS]:
            record.detail["tools"] = {text(call.name, 100): call.count for call in calls}
        if result.variables != "kept":
            record.detail["variables"] = result.variables
        self.end(record, result.status)

    async def expire(self) -> None:
        oldest = time.time() - self._config.audit_days * 86400
        await self._log.expire(oldest, self._config.audit_entries)

    async def _save_or_log(
        self, record: AuditRecord, after: asyncio.Task[None] | None = None
    ) -> None:
        if after:  # Until that is stored the entry has no number, and would be added twice.
            await asyncio.wait([after])
        try:
            await self._log.save(record)
        except FumehoodError as error:
            what = (record.kind, record.name, record.outcome, record.user_id, record.session_id)
            logger.error("The audit log lacks %r. %s", what, error)


@contextlib.contextmanager
def caused_by(record: AuditRecord | None) -> Iterator[None]:
    """Put the work within down to an entry's request, whichever request started this task."""
    origin = Origin(record.request_id, record.user_id, record.span) if record else None
    token = current_origin.set(origin)
    try:
        yield
    finally:
        current_origin.reset(token)
