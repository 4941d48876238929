"""Where a session lives: in a sandbox, parked on the host, or for the moment nowhere."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Collection

from fumehood_sandbox import VERSION, Cell, Fault, Sandbox, Usage
from fumehood_skills import FumehoodError

from ..errors import (
    SandboxLostError,
    ServerStoppedError,
    SessionEndedError,
    StorageError,
    faults_as_errors,
    from_fault,
)
from ..network import Gateway
from ..storage import SessionRecord
from . import connections, workspace
from .capacity import Capacity
from .hosting import Hosting, logger
from .idle_clock import IdleClock
from .pool import Pool

_ALL_LOST = "Its variables, files and tool states are lost."
_VARIABLES_LOST = "Its files are back; its variables and tool states are lost."
_COPY_RESTORED = (
    "Its files are back as they were when the server stopped; "
    "later changes, its variables and tool states are lost."
)


class Residence:
    """Every change of sandbox happens under one lock, and runs to its end once begun."""

    def __init__(
        self,
        hosting: Hosting,
        capacity: Capacity,
        pool: Pool,
        record: SessionRecord,
        on_parked: Callable[[], None],
        on_ended: Callable[[FumehoodError], None],
    ) -> None:
        self.record = record
        self.detached = False
        self.notices: list[str] = []
        """For the next result."""
        self._hosting = hosting
        self._archives = hosting.state.archives
        self._capacity = capacity
        self._pool = pool
        self._on_parked, self._on_ended = on_parked, on_ended
        self._sandbox: Sandbox | None = None
        self._changing = asyncio.Lock()
        self._eviction: str | None = None
        self._parking: tuple[Sandbox, asyncio.Event] | None = None
        """The sandbox whose files are being saved or were, and the end of that."""
        self._idle = IdleClock(record, self._on_idle)
        self._refusal: FumehoodError | None = None

    @property
    def busy(self) -> bool:
        return self._idle.callers > 0

    @property
    def changing(self) -> bool:
        return self._changing.locked()

    @property
    def parked(self) -> bool:
        return self.record.sandbox_id is None and not self.busy

    @property
    def states(self) -> list[str]:
        return sorted({*self.record.tool_states, *self.record.host_states})

    def change_host_states(self, add: Collection[str], remove: Collection[str]) -> None:
        record = self.record
        kept = set(record.host_states).difference(remove)
        record.host_states = sorted(kept.union(add))
        try:
            self._hosting.state.store.save_session(record)
        except StorageError:
            record.host_states = sorted(kept)  # A gate closes at once, and opens only when stored.
            raise

    def check(self) -> None:
        if self._refusal:
            raise type(self._refusal)(self._refusal.message)

    def enter(self) -> None:
        """Count a caller's request, until `leave`. Nothing else resets the idle clock."""
        self._idle.count(1)

    def leave(self) -> None:
        self._idle.count(-1)
        self._watch_idleness()

    @contextlib.asynccontextmanager
    async def sandbox(self, *, wake: bool = True, writes: bool = True) -> AsyncIterator[Sandbox]:
        """Use the session's sandbox, which is started if there is none."""
        self.check()
        self.enter()
        try:
            if wake and (self.changing or not self._sandbox or self._sandbox.ended.done()):
                self.enter()  # For the start itself, which outlasts a cancelled caller.
                await asyncio.shield(self._hosting.spawn(self._wake()))
            if self._sandbox is None:
                raise Fault("sandbox-lost", "The sandbox was lost.")
            sandbox = self._sandbox
            try:
                yield sandbox
                if writes:
                    await self._fail_if_parked(sandbox)
            finally:
                self._notice_end(sandbox)
        except Fault as fault:
            raise self._explain(fault) from None
        finally:
            self.leave()

    async def usage(self) -> Usage | None:
        with contextlib.suppress(Fault):
            return await self._sandbox.usage() if self._sandbox else None
        return None

    def interrupt(self, execution_id: str) -> None:
        if self._sandbox:
            self._sandbox.interrupt(execution_id)

    async def attach(self, running: Cell | None) -> bool:
        """Take over the sandbox that an earlier server left. Return whether it was still there."""
        record = self.record
        if record.sandbox_id is None:
            return False
        try:
            sandbox = await Sandbox.attach(
                self._hosting.backend, record.sandbox_id, running, **self._hosting.timing
            )
        except Fault as fault:
            if fault.code != "sandbox-lost":
                raise from_fault(fault) from None
            saved = self._archives.size(record.id) is not None
            what = _COPY_RESTORED if saved else _ALL_LOST
            self._forget(f"The session's sandbox ended while the server was down. {what}")
            return False
        self._capacity.hold(self)
        self._move_in(sandbox)
        if sandbox.version != VERSION:
            await self.park("because the server was upgraded")
        return self._sandbox is not None

    async def park(self, why: str) -> None:
        """Save the workspace and free the sandbox. If the host cannot store it, nothing changes."""
        async with self._changing:
            if not self.busy:
                await self._park(why)

    async def evict(self, why: str) -> None:
        """Park the session although it is busy. The calls under way in it fail, and say why."""
        async with self._changing:
            earlier, self._eviction = self._eviction, why
            try:
                await self._park(why)
            except StorageError:
                self._eviction = earlier
                raise

    async def stop(self) -> None:
        """Leave the session as a stopping server should."""
        self._refusal = self._refusal or ServerStoppedError("The server has stopped.")
        config = self._hosting.config
        async with self._changing:
            try:
                if not self._sandbox or not self._hosting.state.lasting:
                    return
                if config.keep_sessions and self._hosting.backend.outlives_server:
                    await self._detach(self._sandbox)
                else:
                    await self._park("when the server stopped")
            except StorageError as error:
                logger.error("The files of the session %s are lost. %s", self.record.id, error)
            finally:
                await self._vacate()

    async def close(self, refusal: FumehoodError) -> None:
        self._refusal = refusal
        if self._sandbox:
            self._sandbox.detach()  # Ends a transfer that the lock would otherwise wait for.
        async with self._changing:
            await self._vacate()

    async def _fail_if_parked(self, sandbox: Sandbox) -> None:
        """What a call wrote while the files were being saved may have missed the archive."""
        if self._parking and self._parking[0] is sandbox:
            await self._parking[1].wait()
            if self._sandbox is not sandbox:
                raise Fault("sandbox-lost", "The sandbox was lost.")

    async def _wake(self) -> None:
        try:
            async with self._changing:
                if self._sandbox:
                    self._notice_end(self._sandbox)
                self.check()
                if self._sandbox is None:
                    await self._capacity.acquire(self)
                    try:
                        self._move_in(await self._start())
                    except BaseException:
                        self._capacity.release(self)
                        raise
            self.check()
        finally:
            self.leave()

    async def _start(self) -> Sandbox:
        hosting, record = self._hosting, self.record
        with faults_as_errors():
            # The operator may have lowered the limits since the session was made.
            record.limits = hosting.config.limits.capped(record.limits)
            sandbox = await self._pool.sandbox_for(record.id, record.limits)
            try:
                await workspace.restore(hosting, record, sandbox)
                record.sandbox_id, record.pack_digest = sandbox.id, hosting.pack_digest
                hosting.state.store.save_session(record)
            except BaseException:
                record.sandbox_id = None
                await self._destroy(sandbox)
                raise
        return sandbox

    def _move_in(self, sandbox: Sandbox) -> None:
        self._sandbox, self._eviction, self._parking = sandbox, None, None
        sandbox.ended.add_done_callback(lambda _: self._notice_end(sandbox))
        if self._hosting.pack.network:
            report = functools.partial(connections.report, self._hosting, self.record, self.notices)
            self._hosting.spawn(Gateway(self._hosting.config, report).serve(sandbox))
        self._archives.delete(self.record.id)  # From here on it would only grow stale.
        self._watch_idleness()

    async def _park(self, why: str) -> None:
        if not (sandbox := self._sandbox):
            return
        self._parking = sandbox, (saved := asyncio.Event())
        try:
            left_out = await workspace.save(self._hosting, self.record, sandbox)
        except StorageError:
            self._parking = None
            raise
        except Fault as fault:
            if sandbox.ended.done():
                self._notice_end(sandbox)
                return
            loss = f"The session's files could not be saved ({fault}). {_ALL_LOST}"
        else:
            loss = f"The session was parked {why}. {_VARIABLES_LOST}"
            if left_out:
                loss += f" These files could not be kept: {'; '.join(left_out)}."
        finally:
            saved.set()
        self._forget(loss)
        await self._vacate()
        self._on_parked()

    async def _detach(self, sandbox: Sandbox) -> None:
        # A copy of the files, in case no server comes before the lease runs out.
        with contextlib.suppress(Fault, StorageError):
            await workspace.save(self._hosting, self.record, sandbox)
        self._notice_end(sandbox)
        self._sandbox, self.detached = None, not sandbox.ended.done()
        sandbox.detach()
        self._save()

    def _notice_end(self, sandbox: Sandbox) -> None:
        """Take note of a sandbox that ended by itself."""
        if sandbox is not self._sandbox or not sandbox.ended.done() or self._refusal:
            return
        reason = sandbox.ended.result()
        logger.warning("The sandbox of the session %s was lost: %r", self.record.id, reason)
        self._sandbox = None
        self._capacity.release(self)
        self._hosting.spawn(self._destroy(sandbox))
        if sandbox.misbehaved:
            self._refusal = SessionEndedError(
                f"The session {self.record.id} was ended, because of its sandbox: {reason}. "
                "Start a new session."
            )
            self._on_ended(self._refusal)
        else:
            self._forget(f"The session's sandbox was lost: {reason}. {_ALL_LOST}")

    def _explain(self, fault: Fault) -> FumehoodError:
        if fault.code == "sandbox-lost":
            if self._refusal:
                return type(self._refusal)(self._refusal.message)
            if self._eviction:
                return SandboxLostError(
                    f"This call was stopped {self._eviction}. {self.record.loss or ''} "
                    "Run fewer sessions at once, and send it again."
                )
            return SandboxLostError(f"{fault} {_ALL_LOST} The next call gets a new sandbox.")
        if fault.code == "file-not-found" and self.record.loss:
            fault = Fault(fault.code, f"{fault} {self.record.loss}")
        return from_fault(fault)

    def _forget(self, loss: str) -> None:
        record = self.record
        # An earlier loss of files, if nobody has been told yet, is not hidden by a milder one.
        if not (record.loss and record.loss.endswith(_ALL_LOST)):
            record.loss = loss
        record.sandbox_id, record.tool_states = None, []
        self._save()

    def _save(self) -> None:
        try:
            self._hosting.state.store.save_session(self.record)
        except StorageError as error:  # The next server finds the sandbox gone, and says so.
            logger.warning("%s", error)

    async def _vacate(self) -> None:
        self._idle.stop()
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            await self._destroy(sandbox)
        self._capacity.release(self)
        self._pool.refill()

    async def _destroy(self, sandbox: Sandbox) -> None:
        try:
            await sandbox.destroy()
        except Fault as fault:  # Its lease ends it, or the next sweep for orphans does.
            logger.warning("The sandbox %s could not be removed: %s", sandbox.id, fault)

    def _watch_idleness(self, at_least: float = 0) -> None:
        if self._sandbox and not self._refusal:
            self._idle.watch(at_least)

    def _on_idle(self) -> None:
        if not self._refusal:
            self._hosting.spawn(self._park_when_idle())

    async def _park_when_idle(self) -> None:
        seconds = self.record.limits.idle_seconds
        try:
            await self.park(f"after {seconds:g} s without a call")
        except StorageError as error:
            logger.warning("The session %s stays in its sandbox. %s", self.record.id, error)
            self._watch_idleness(at_least=seconds)
