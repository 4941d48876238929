"""Runs a session's executions in order, and keeps their history."""

import asyncio
import functools
import secrets
import time
from typing import Any

from fumehood_sandbox import Cell, ExecutionError, ExecutionResult, Sandbox
from fumehood_skills import FumehoodError

from ..errors import (
    BusyError,
    ConflictError,
    ExecutionNotFoundError,
    SandboxLostError,
    ServerStoppedError,
    StorageError,
)
from ..models.identity import acting
from ..storage import ExecutionRecord
from .cell_calls import answer_cell, refuse_if_revoked
from .execution import Execution
from .hosting import Hosting, logger
from .residence import Residence

MAX_QUEUED = 64


class ExecutionQueue:
    def __init__(self, hosting: Hosting, residence: Residence) -> None:
        self._hosting = hosting
        self._store = hosting.state.store
        self._residence = residence
        self._session = residence.record
        self._turn = asyncio.Lock()
        self._open: dict[str, Execution] = {}
        self._unsaved: dict[str, Execution] = {}
        self._told_of_old_tools = False

    def submit(self, request: dict[str, Any], seconds: float, key: str | None) -> Execution:
        self._residence.check()
        if key is not None and (earlier := self._with_key(key)):
            if earlier.request != request:
                raise ConflictError(
                    f"The idempotency key {key!r} was used for other code. Use a new key."
                )
            return self.get(earlier.id)
        if len(self._open) >= MAX_QUEUED:
            raise BusyError(
                f"The session has {MAX_QUEUED} cells waiting. Let some finish, or interrupt them."
            )
        record = ExecutionRecord(
            f"e-{secrets.token_hex(6)}", self._session.id, request, seconds, key, time.time()
        )
        self._hosting.recorder.begin_execution(record, self._session.user_id)
        self._store.add_execution(record)
        return self._enqueue(record, None)

    def get(self, id: str) -> Execution:
        self._residence.check()
        if execution := self._open.get(id) or self._unsaved.get(id):
            return execution
        if id.isascii() and (record := self._store.execution(self._session.id, id)):
            return Execution(record)
        raise ExecutionNotFoundError(
            f"The session {self._session.id} has no execution {id[:80]!r}. "
            "Use the id that came back when the cell was started."
        )

    def history(self, last: int) -> list[Execution]:
        self._residence.check()
        records = self._store.history(self._session.id, last)
        known = self._open | self._unsaved
        return [known.get(record.id) or Execution(record) for record in records]

    def interrupt(self) -> None:
        self._residence.check()
        if current := next(iter(self._open.values()), None):
            self._cancel(current)

    async def recover(self) -> None:
        """Attach to the session's sandbox, and take up the cell that was running in it."""
        if not (unfinished := self._store.unfinished(self._session.id)):
            await self._residence.attach(None)
            return
        entries = self._store.audit.unfinished(self._session.id)
        for record in unfinished:
            record.audit = entries.get(record.id)
        first, *queued = unfinished
        execution = Execution(first, self._cancel)
        cell = self._cell_of(execution)
        had_sandbox = self._session.sandbox_id is not None
        attached = await self._residence.attach(cell)
        execution._running = True
        if cell.result.cancelled() or not had_sandbox:
            queued = unfinished
        elif attached:
            self._enqueue(first, (execution, cell))
        else:
            message = f"The server stopped while this cell ran. {self._session.loss}"
            self._finish(execution, SandboxLostError(message))
        for record in queued:
            message = "The server stopped before this cell's turn came. Send it again."
            self._finish(Execution(record), ServerStoppedError(message))

    def _with_key(self, key: str) -> ExecutionRecord | None:
        self._store_unsaved()
        return self._store.execution_with_key(self._session.id, key)

    def _store_unsaved(self) -> None:
        for earlier in list(self._unsaved.values()):
            self._store.finish_execution(earlier._record, self._session)
            del self._unsaved[earlier.id]

    def _enqueue(
        self, record: ExecutionRecord, resumed: tuple[Execution, Cell] | None
    ) -> Execution:
        execution, cell = resumed or (Execution(record, self._cancel), None)
        self._open[record.id] = execution
        self._residence.enter()
        self._hosting.spawn(self._take_turn(execution, cell))
        return execution

    async def _take_turn(self, execution: Execution, cell: Cell | None) -> None:
        try:
            async with self._turn:
                if not execution.done:
                    await self._run(execution, cell)
        except Exception:
            logger.exception("The execution %s failed on the host", execution.id)
            if not execution.done:
                message = "The server failed to run this cell, and its log says why. Try again."
                self._finish(execution, FumehoodError(message))
        finally:
            self._residence.leave()

    async def _run(self, execution: Execution, cell: Cell | None) -> None:
        try:
            async with self._residence.sandbox(wake=cell is None) as sandbox:
                if execution.done:  # Cancelled while a sandbox was being started.
                    return
                cell = cell or self._send(execution, sandbox)
                execution._running = True
                result = await cell.result
        except FumehoodError as error:
            if execution._running and self._residence.detached:
                # Unfinished in the store, so that the next server takes it up.
                execution._record.outcome = ServerStoppedError(
                    "The server is restarting, and the cell runs on. "
                    f"Once it is back, ask for the execution {execution.id}."
                )
                execution._notify()
            elif not execution.done:
                self._finish(execution, error)
        else:
            self._finish(execution, self._complete(result))

    def _send(self, execution: Execution, sandbox: Sandbox) -> Cell:
        refuse_if_revoked()
        self._store_unsaved()  # The sandbox keeps its last result only until the next cell.
        cell = self._cell_of(execution)
        sandbox.run(cell, host_states=self._session.host_states, **execution._record.request)
        return cell

    def _cell_of(self, execution: Execution) -> Cell:
        on_call = functools.partial(
            answer_cell, self._hosting, self._session, execution._record, acting.get()
        )
        seconds = execution._record.timeout_seconds
        return Cell(execution.id, seconds, execution._add_output, on_call=on_call)

    def _complete(self, result: ExecutionResult) -> ExecutionResult:
        """Add what only the host knows, and drop the states that a sandbox cannot vouch for."""
        session = self._session
        known = self._hosting.catalogue.workflow.tool_states
        session.tool_states = sorted(known.intersection(result.states))
        result.states = self._residence.states
        result.notices += self._residence.notices
        self._residence.notices.clear()
        if session.loss:
            result.variables = "lost"
            result.notices.insert(0, session.loss)
            session.loss = None
        if session.pack_digest != self._hosting.pack_digest and not self._told_of_old_tools:
            self._told_of_old_tools = True
            result.notices.append(
                "The server's tools have changed since this session began, and it keeps the "
                "earlier ones. A new session has the new ones."
            )
        return result

    def _cancel(self, execution: Execution) -> None:
        if execution._running:
            self._residence.interrupt(execution.id)
            return
        error = ExecutionError(name="KeyboardInterrupt", message="Cancelled before it began.")
        states = self._residence.states
        self._finish(execution, ExecutionResult(status="interrupted", error=error, states=states))

    def _finish(self, execution: Execution, outcome: ExecutionResult | FumehoodError) -> None:
        record = execution._record
        record.outcome = outcome
        if isinstance(outcome, FumehoodError) and not execution._running:
            record.idempotency_key = None  # Nothing ran, so the same request may be sent again.
        record.finished_at = self._session.used_at = time.time()
        self._open.pop(execution.id, None)
        self._hosting.recorder.end_execution(record)
        try:
            self._store.finish_execution(record, self._session)
        except StorageError as error:
            self._unsaved[execution.id] = execution
            if isinstance(outcome, ExecutionResult):
                outcome.notices.append(f"This result is not in the history yet. {error.message}")
        execution._notify()
