"""Runs a session's executions in order, and stores each before and after it runs."""

import asyncio
import contextlib
import functools
import logging
import secrets
import time
from collections.abc import Callable
from typing import Any

from fumehood_sandbox import Cell, ExecutionError, ExecutionResult, Fault, Sandbox
from fumehood_skills import FumehoodError

from ..errors import BusyError, ConflictError, ServerStoppedError, StorageError
from ..observability import Recorder
from ..storage import ExecutionRecord, ExecutionStore
from ..tasks import BackgroundTasks
from .cell_calls import CellCalls, refuse_if_revoked
from .execution import ExecutionProgress
from .lifecycle import SessionLifecycle
from .record_writer import RecordWriter
from .sandbox_access import explaining_faults, using
from .states import State

MAX_QUEUED = 64

Outcome = ExecutionResult | FumehoodError

logger = logging.getLogger("fumehood")


class ExecutionQueue:
    """One session's open executions. Each has a task, which waits until it is first in line.

    `complete` adds what the host knows to the result from the sandbox with the given id.
    """

    def __init__(
        self,
        lifecycle: SessionLifecycle,
        writer: RecordWriter,
        complete: Callable[[ExecutionResult, str | None], None],
        *,
        store: ExecutionStore,
        recorder: Recorder,
        calls: CellCalls,
        tasks: BackgroundTasks,
    ) -> None:
        self.open: dict[str, ExecutionProgress] = {}
        """The executions that are not done, by id, in the order in which they run."""
        self._lifecycle = lifecycle
        self._writer = writer
        self._complete = complete
        self._store = store
        self._recorder = recorder
        self._calls = calls
        self._tasks = tasks
        self._admitting = asyncio.Lock()

    async def submit(
        self, request: dict[str, Any], seconds: float, key: str | None
    ) -> ExecutionProgress:
        """Return once the execution is stored, or return the earlier one that had the key."""
        self._lifecycle.check_open()
        id, session_id = f"e-{secrets.token_hex(6)}", self._lifecycle.record.id
        new = ExecutionProgress(ExecutionRecord(id, session_id, request, seconds, key, time.time()))
        admitted: asyncio.Future[ExecutionProgress] = asyncio.get_running_loop().create_future()
        self._tasks.spawn(self._admit_and_run(new, admitted))
        try:
            return await admitted
        except asyncio.CancelledError:
            if key is None:  # Nobody could ever ask for it.
                self._request_cancel(new)
            raise

    def in_memory(self, id: str) -> ExecutionProgress | None:
        """Find an execution of which storage does not have the latest."""
        unsaved = self._writer.unsaved.get(id)
        return self.open.get(id) or (ExecutionProgress(unsaved) if unsaved else None)

    async def find(self, id: str) -> ExecutionProgress | None:
        if known := self.in_memory(id):
            return known
        record = await self._store.get(self._lifecycle.record.id, id)
        return self.in_memory(id) or (ExecutionProgress(record) if record else None)

    async def cancel(self, execution: ExecutionProgress) -> None:
        if not execution.done:
            self._request_cancel(execution)
            if execution.record.id in self.open and execution is not self._first():
                await execution.until_done()

    def interrupt(self) -> None:
        self._lifecycle.check_open()
        if first := self._first():
            self._request_cancel(first)

    async def take_over(self, unfinished: list[ExecutionRecord]) -> None:
        """Take up what an earlier server left: its sandbox, and the cell that was running in it."""
        queued = [ExecutionProgress(record) for record in unfinished]
        self.open.update({each.record.id: each for each in queued})
        if sandbox_id := self._lifecycle.record.sandbox_id:
            running = queued.pop(0) if queued else None
            cell = self._cell_of(running) if running else None
            attached = self._lifecycle.take_over(cell)
            if running and cell:
                running.running = True
                self._tasks.spawn(self._resume(running, cell, sandbox_id))
            await attached
        for each in queued:
            await self._finish(each, _never_began())

    async def _admit_and_run(
        self, execution: ExecutionProgress, admitted: asyncio.Future[ExecutionProgress]
    ) -> None:
        with self._lifecycle.activity.call():
            try:
                async with self._admitting:
                    found = await self._admit(execution)
            except Exception as error:
                if not admitted.done():
                    admitted.set_exception(error)
                return
            if not admitted.done():
                admitted.set_result(found)
            if found is execution:
                while not (execution.cancelled or execution is self._first()):
                    await execution.changed()
                await self._run(execution)

    async def _admit(self, execution: ExecutionProgress) -> ExecutionProgress:
        record = execution.record
        if record.idempotency_key and (earlier := await self._with_key(record.idempotency_key)):
            if earlier.record.request != record.request:
                raise ConflictError(
                    f"The idempotency key {record.idempotency_key!r} was used for other code. "
                    "Use a new key."
                )
            return earlier
        if len(self.open) >= MAX_QUEUED:
            raise BusyError(
                f"The session has {MAX_QUEUED} cells waiting. Let some finish, or interrupt them."
            )
        self._lifecycle.check_open()
        self._recorder.begin_execution(record, self._lifecycle.record.user_id)
        self.open[record.id] = execution
        try:
            await self._store.add(record)
        except FumehoodError as error:
            record.outcome = error
            self._retire(execution)
            self._lifecycle.check_open()  # Its session may have been deleted meanwhile.
            raise
        return execution

    async def _with_key(self, key: str) -> ExecutionProgress | None:
        await self._store_earlier_outcomes()
        id = await self._store.id_with_key(self._lifecycle.record.id, key)
        return await self.find(id) if id else None

    async def _store_earlier_outcomes(self) -> None:
        if self._writer.unsaved:
            await self._lifecycle.mailbox.post(self._writer.catch_up)

    async def _run(self, execution: ExecutionProgress) -> None:
        outcome: Outcome | None = None
        sandbox_id = None
        try:
            while not (outcome or execution.cancelled):
                await refuse_if_revoked()
                # The sandbox keeps its last result only until the next cell.
                await self._store_earlier_outcomes()
                async with using(self._lifecycle) as sandbox:
                    if not execution.cancelled:  # While a sandbox was being started.
                        sandbox_id = sandbox.id
                        outcome = await _result_of(execution, self._send(execution, sandbox))
        except FumehoodError as error:
            outcome = error
        except Exception:
            logger.exception("The execution %s failed on the host", execution.record.id)
            outcome = FumehoodError(
                "The server failed to run this cell, and its log says why. Try again."
            )
        if outcome is None:
            cancelled = ExecutionError(
                name="KeyboardInterrupt", message="Cancelled before it began."
            )
            outcome, sandbox_id = ExecutionResult(status="interrupted", error=cancelled), None
        await self._finish(execution, outcome, sandbox_id)

    async def _resume(self, execution: ExecutionProgress, cell: Cell, sandbox_id: str) -> None:
        outcome: Outcome
        with self._lifecycle.activity.call():
            try:
                async with explaining_faults(self._lifecycle, sandbox_id, writes=True):
                    outcome = await _result_of(execution, cell) or _never_began()
            except FumehoodError as error:
                outcome = error
            await self._finish(execution, outcome, sandbox_id)

    def _send(self, execution: ExecutionProgress, sandbox: Sandbox) -> Cell:
        cell = self._cell_of(execution)
        sandbox.run(
            cell, host_states=self._lifecycle.record.host_states, **execution.record.request
        )
        execution.running = True
        return cell

    def _cell_of(self, execution: ExecutionProgress) -> Cell:
        record = execution.record
        on_call = self._calls.handler(self._writer, record)
        return Cell(record.id, record.timeout_seconds, execution.add_output, on_call=on_call)

    def _request_cancel(self, execution: ExecutionProgress) -> None:
        execution.cancelled = True
        execution.notify()
        if execution.running:
            self._lifecycle.interrupt(execution.record.id)

    async def _finish(
        self, execution: ExecutionProgress, outcome: Outcome, sandbox_id: str | None = None
    ) -> None:
        step = functools.partial(self._record_outcome, execution, outcome, sandbox_id)
        with contextlib.suppress(Exception):  # The mailbox has logged it.
            await self._lifecycle.mailbox.post(step)

    async def _record_outcome(
        self, execution: ExecutionProgress, outcome: Outcome, sandbox_id: str | None
    ) -> None:
        """A step of the session's own task, since an outcome changes the session's states."""
        record, session = execution.record, self._lifecycle.record
        record.outcome = outcome
        try:
            if isinstance(outcome, ExecutionResult):
                self._complete(outcome, sandbox_id)
            elif not execution.running:
                record.idempotency_key = None  # Nothing ran, so the same request may be sent again.
            elif self._lifecycle.state is State.RELEASED and session.sandbox_id == sandbox_id:
                # It stays unfinished in storage, so that the next server takes it up.
                record.outcome = ServerStoppedError(
                    "The server is restarting, and the cell runs on. "
                    f"Once it is back, ask for the execution {record.id}."
                )
                return
            record.finished_at = session.used_at = time.time()
            self._recorder.end_execution(record)
            if self._lifecycle.state is not State.CLOSED:
                await self._writer.finish(record)
            elif record.audit:
                await self._recorder.store(record.audit)
        except StorageError as error:
            if isinstance(outcome, ExecutionResult):
                outcome.notices.append(f"This result is not in the history yet. {error.message}")
        finally:
            self._retire(execution)

    def _retire(self, execution: ExecutionProgress) -> None:
        del self.open[execution.record.id]
        execution.done = True
        execution.notify()
        if first := self._first():
            first.notify()

    def _first(self) -> ExecutionProgress | None:
        return next(iter(self.open.values()), None)


async def _result_of(execution: ExecutionProgress, cell: Cell) -> ExecutionResult | None:
    """Wait for a cell's result. Return None if a broken connection kept it from the sandbox."""
    try:
        return await cell.result
    except Fault as fault:
        if fault.code != "not-delivered":
            raise
    execution.running = False
    return None


def _never_began() -> ServerStoppedError:
    return ServerStoppedError("The server stopped before this cell's turn came. Send it again.")
