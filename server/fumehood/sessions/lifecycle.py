"""Takes one session through its states: starting, parking, reconnecting, stopping and closing.

Every change is a step in the session's mailbox. The public methods only post steps, and the
private coroutines are the steps.
"""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from fumehood_sandbox import VERSION, Cell, Fault, Limits, Sandbox
from fumehood_skills import FumehoodError

from ..errors import ServerStoppedError, StorageError, faults_as_errors
from ..storage import Loss, LossCause, SessionRecord
from ..tasks import BackgroundTasks
from . import losses
from .activity import Activity
from .admission import Admission
from .archives import Archives
from .capacity import Slot
from .launcher import Launcher
from .mailbox import Mailbox, unless_set
from .pool import Pool
from .record_writer import RecordWriter
from .states import TRANSITIONS, State

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 2.0
_SAVE_AT_STOP_SECONDS = 60
"""For a sandbox that can be left running instead."""
_WITH_SANDBOX = (State.LIVE, State.SAVING, State.DISCONNECTED)

logger = logging.getLogger("fumehood")


@dataclass
class _Parking:
    """A request to park the sandbox with this id."""

    sandbox_id: str | None
    cause: LossCause
    a_call_cancels_it: bool
    called_off: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Future[None] = field(init=False)


@dataclass
class _Outage:
    """A broken connection to a sandbox, and the cell that was running in it."""

    cell: Cell | None
    cause: LossCause
    give_up_at: float
    retry_seconds: float = _FIRST_RETRY_SECONDS
    over: asyncio.Event = field(default_factory=asyncio.Event)


class SessionLifecycle:
    """One session's state and sandbox, and the steps that change them.

    `on_connected` gets each new channel. `on_task` is told when the session's task begins or ends.
    """

    def __init__(
        self,
        writer: RecordWriter,
        limits: Limits,
        *,
        launcher: Launcher,
        pool: Pool,
        admission: Admission,
        archives: Archives,
        tasks: BackgroundTasks,
        on_connected: Callable[[Sandbox], None],
        on_task: Callable[[bool], None],
    ) -> None:
        self.state = State.PARKED
        self.sandbox: Sandbox | None = None
        self.refusal: FumehoodError | None = None
        """What calls get from the moment that the session is being closed or the server stopped."""
        self.last_loss: Loss | None = None
        """What was lost with the latest sandbox that ended, whether or not a caller was told."""
        self.activity = Activity(writer.record.used_at, self._on_idle)
        self.mailbox = Mailbox(tasks, self._needs_its_task, on_task)
        self._writer = writer
        self._next_limits = limits
        self._launcher = launcher
        self._pool = pool
        self._admission = admission
        self._archives = archives
        self._tasks = tasks
        self._on_connected = on_connected
        self._parking: _Parking | None = None
        self._outage: _Outage | None = None
        self._waking: asyncio.Future[None] | None = None
        self._refused = asyncio.Event()

    @property
    def record(self) -> SessionRecord:
        return self._writer.record

    @property
    def limits(self) -> Limits:
        """Those of its sandbox, or else those that the next one will get."""
        return self.record.sandbox_limits or self._next_limits

    # What admission needs to know.

    @property
    def used_at(self) -> float:
        return self.activity.used_at

    @property
    def busy(self) -> bool:
        return self.activity.busy

    @property
    def can_park(self) -> bool:
        return self.state not in (State.STARTING, State.DISCONNECTED) or self.refusal is not None

    @property
    def is_about_to_free_slot(self) -> bool:
        return self.state in (State.PARKED, State.CLOSED)

    @property
    def is_giving_up_slot(self) -> bool:
        return bool(self.is_about_to_free_slot or self.refusal or self._wanted_parking())

    def park(self, cause: LossCause) -> asyncio.Future[None]:
        """Archive the files and free the sandbox. If archiving fails, the sandbox stays.

        A session that is busy when its turn comes stays too, unless the cause is `FAIR_SHARE`.
        """
        parking = self._wanted_parking()
        if parking is None:
            parking = self._parking = _Parking(
                self.record.sandbox_id, cause, a_call_cancels_it=True
            )
            parking.done = self.mailbox.post(functools.partial(self._park_if_wanted, parking))
        parking.a_call_cancels_it &= cause is LossCause.IDLE
        return parking.done

    def stop_waiting(self, *, call_off: bool) -> None:
        if parking := self._wanted_parking():
            parking.a_call_cancels_it = parking.cause is not LossCause.FAIR_SHARE
            if call_off or (self.busy and parking.a_call_cancels_it):
                parking.called_off.set()

    # What calls need.

    def check_open(self) -> None:
        """Raise if the session is closed, or its server stopped."""
        if self.refusal:  # A copy, since each raise adds to an exception's traceback.
            raise type(self.refusal)(self.refusal.message)

    def wake(self) -> asyncio.Future[None]:
        """Start a sandbox if there is none. The session is then live or disconnected."""
        if self._parking and self._parking.a_call_cancels_it:
            self._parking.called_off.set()
        if self._waking is None or self._waking.done():  # Callers share one try, and its failure.
            self._waking = self.mailbox.post(self._wake)
        return asyncio.shield(self._waking)

    async def settle(self) -> None:
        """Wait for the changes under way, and for a grace period for a broken connection."""
        if not self._outage:
            await self.mailbox.post(self._check_channel)
        if self._outage:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._outage.over.wait(), self._launcher.grace_seconds)

    def interrupt(self, execution_id: str) -> None:
        if self.sandbox:
            self.sandbox.interrupt(execution_id)
        elif self._outage and (cell := self._outage.cell) and cell.id == execution_id:
            cell.interrupted = True

    # The beginning and the end.

    def take_over(self, running: Cell | None) -> asyncio.Future[None]:
        """Attach to the sandbox that an earlier server left. The future ends with the first try."""

        async def step() -> None:
            self._admission.hold(self, self._slot())
            self._disconnect(running, LossCause.LOST_WHILE_DOWN)
            await self._reconnect()

        return self.mailbox.post(step)

    def stop(self, *, durable: bool, keep_running: bool) -> asyncio.Future[None]:
        """Leave the session for the next server, which finds it only if storage is `durable`."""
        self._refuse(ServerStoppedError("The server has stopped."))
        return self.mailbox.post(functools.partial(self._stop, durable, keep_running))

    def close(self, refusal: FumehoodError) -> asyncio.Future[None]:
        """Destroy the sandbox, and delete all that the session stored."""
        self._refuse(refusal)
        return self.mailbox.post(self._close)

    # The steps.

    async def _wake(self) -> None:
        await self._check_channel()
        if self.state is not State.PARKED or self.refusal:
            return
        self._move_to(State.STARTING)
        try:
            if not self._admission.try_acquire(self, self._slot()):
                await unless_set(self._refused, self._admission.acquire(self, self._slot()))
            self.check_open()
            with faults_as_errors():
                sandbox = await self._start_sandbox()
        except BaseException:
            self._move_to(State.PARKED)
            self._free_slot()
            self.record.used_at = self.used_at  # A session that is asked for does not expire.
            await self._writer.save_or_retry()
            raise
        self._go_live(sandbox)

    async def _start_sandbox(self) -> Sandbox:
        record, limits = self.record, self._next_limits
        sandbox = await self._pool.sandbox_for(record.id, limits)
        try:
            started = dataclasses.replace(
                record,
                sandbox_id=sandbox.id,
                sandbox_limits=limits,
                pack_digest=self._launcher.pack_digest,
                used_at=self.used_at,
            )
            is_new = not self._writer.is_stored
            restored = not is_new and await self._archives.restore(record.id, sandbox, limits)
            if is_new:
                self.check_open()  # Its creator will not get its id, so it must not be stored.
            if record.archive_bytes and not restored:
                missing = Loss(cause=LossCause.ARCHIVE_MISSING, files="lost")
                started.loss, started.archive_bytes = losses.combine(record.loss, missing), 0
            await self._writer.save(started)
        except BaseException:
            await self._launcher.destroy(sandbox)
            raise
        return sandbox

    async def _park_if_wanted(self, parking: _Parking) -> None:
        try:
            await self._check_channel()
            same = self.state is State.LIVE and self.record.sandbox_id == parking.sandbox_id
            allowed = parking.cause is LossCause.FAIR_SHARE or not self.busy
            if same and allowed and not (self.refusal or parking.called_off.is_set()):
                await self._park(parking.cause, parking.called_off)
        finally:
            if self._parking is parking:
                self._parking = None
            await self._check_channel()

    async def _park(self, cause: LossCause, called_off: asyncio.Event) -> None:
        sandbox = self.sandbox
        assert sandbox
        self._move_to(State.SAVING)
        archive = None
        try:
            saving = self._archives.save(self.record.id, sandbox, self.limits)
            archive = await unless_set(called_off, saving)
        except (Fault, StorageError) as error:
            logger.warning("The session %s keeps its sandbox. %r", self.record.id, str(error))
            with faults_as_errors():
                raise
        finally:
            if archive is None:
                self._move_to(State.LIVE)
                self.activity.watch(self.limits.idle_seconds, at_least=self.limits.idle_seconds)
        if archive:
            self.record.archive_bytes = archive.size
            detail = f"{self.limits.idle_seconds:g}" if cause is LossCause.IDLE else ""
            loss = Loss(cause=cause, files="kept", detail=detail, left_out=archive.left_out)
            await self._go_parked(loss)
            await self._launcher.destroy(sandbox)
            self._free_slot()

    async def _check_channel(self) -> None:
        """Take note of a channel that has ended by itself."""
        if not ((sandbox := self.sandbox) and sandbox.ended.done()):
            return
        reason = sandbox.ended.result()
        if sandbox.may_be_running:
            logger.warning("The connection to the session %s broke: %r", self.record.id, reason)
            self._disconnect(sandbox.cell, LossCause.SANDBOX_LOST)
            self.mailbox.post(self._reconnect)
        else:
            await self._lose(LossCause.SANDBOX_LOST, reason)

    async def _reconnect(self) -> None:
        outage, id = self._outage, self.record.sandbox_id
        if not (outage and id) or self.refusal:
            return
        loop = asyncio.get_running_loop()
        try:
            sandbox = await unless_set(outage.over, self._launcher.attach(id, outage.cell))
        except Fault as fault:
            if fault.code == "sandbox-lost" or loop.time() > outage.give_up_at:
                await self._lose(outage.cause, str(fault).rstrip("."))
            else:
                loop.call_later(outage.retry_seconds, self._retry, outage)
                outage.retry_seconds = min(2 * outage.retry_seconds, _LONGEST_RETRY_SECONDS)
            return
        if sandbox:
            self._go_live(sandbox)
            if sandbox.version != VERSION:
                with contextlib.suppress(FumehoodError):
                    await self._park(LossCause.UPGRADE, asyncio.Event())

    async def _lose(self, cause: LossCause, reason: str) -> None:
        """Give the sandbox up. The session keeps its history, and the files of its last archive."""
        sandbox = self.sandbox or self.record.sandbox_id
        assert sandbox
        logger.warning("The sandbox of the session %s was lost: %r", self.record.id, reason)
        with contextlib.suppress(StorageError):  # A killed server may not have noted its archive.
            self.record.archive_bytes = await self._archives.size(self.record.id) or 0
        files: Literal["older", "lost"] = "older" if self.record.archive_bytes else "lost"
        await self._go_parked(Loss(cause=cause, files=files, detail=reason))
        self._tasks.spawn(self._launcher.destroy(sandbox))
        self._free_slot()

    async def _stop(self, durable: bool, keep_running: bool) -> None:
        await self._check_channel()
        can_stay = durable and self._launcher.backend.capabilities.can_attach
        if self.sandbox and durable:
            try:
                async with asyncio.timeout(_SAVE_AT_STOP_SECONDS if can_stay else None):
                    await self._save_at_stop(self.sandbox, stays=keep_running and can_stay)
            except (Fault, FumehoodError, TimeoutError) as error:
                logger.warning(
                    "The files of the session %s were not saved. %r", self.record.id, error
                )
            await self._check_channel()
        if self.sandbox and durable and not can_stay:
            await self._lose(
                LossCause.SANDBOX_LOST, "it could not be parked when the server stopped"
            )
        if self.state in _WITH_SANDBOX:
            self.record.used_at = self.used_at
            await self._writer.save_or_retry()
        else:
            await self._writer.catch_up_or_log()
        if self.state is not State.CLOSED:
            await self._end(State.RELEASED, destroy=not can_stay)

    async def _save_at_stop(self, sandbox: Sandbox, *, stays: bool) -> None:
        if stays:  # A copy of the files, in case no server comes before the lease runs out.
            copy = await self._archives.save(self.record.id, sandbox, self.limits)
            self.record.archive_bytes = copy.size
        else:
            await self._park(LossCause.SERVER_STOPPED, asyncio.Event())

    async def _close(self) -> None:
        if self.state not in (State.CLOSED, State.RELEASED):
            await self._end(State.CLOSED, destroy=True)
            await self._writer.delete()

    async def _end(self, state: State, *, destroy: bool) -> None:
        sandbox = self.sandbox or self.record.sandbox_id
        self._let_go(state)
        if sandbox and destroy:
            await self._launcher.destroy(sandbox)
        self._free_slot()

    # What the steps share.

    def _move_to(self, state: State) -> None:
        if state not in TRANSITIONS[self.state]:
            raise RuntimeError(f"A session cannot go from {self.state.name} to {state.name}.")
        self.state = state

    def _go_live(self, sandbox: Sandbox) -> None:
        self._move_to(State.LIVE)
        self.sandbox = sandbox
        self._end_outage()
        sandbox.ended.add_done_callback(lambda _: self._on_channel_end(sandbox))
        self._on_connected(sandbox)
        self.activity.watch(self.limits.idle_seconds)

    async def _go_parked(self, loss: Loss) -> None:
        self._let_go(State.PARKED)
        record, self.last_loss = self.record, loss
        record.loss = losses.combine(record.loss, loss)
        record.sandbox_id, record.sandbox_limits, record.tool_states = None, None, []
        record.used_at, record.expiry_starts_at = self.used_at, time.time()
        await self._writer.save_or_retry()

    def _disconnect(self, cell: Cell | None, cause: LossCause) -> None:
        self._move_to(State.DISCONNECTED)
        self.sandbox = None
        self.activity.stop()
        lease_ends_at = asyncio.get_running_loop().time() + self._launcher.lease_seconds
        self._outage = _Outage(cell, cause, lease_ends_at)

    def _let_go(self, state: State) -> None:
        """Close the channel, which fails the calls on it."""
        self._move_to(state)
        self.activity.stop()
        holder = self.sandbox or self._outage
        if self.sandbox:
            self.sandbox.detach()
        if holder and holder.cell:
            holder.cell.fail(Fault("sandbox-lost", "The sandbox was lost."))
        self.sandbox = None
        self._end_outage()

    def _end_outage(self) -> None:
        if self._outage:
            self._outage.over.set()
        self._outage = None

    def _refuse(self, refusal: FumehoodError) -> None:
        """Refuse further calls, and cut short the slow steps that are no longer of use."""
        self.refusal = self.refusal or refusal
        self._refused.set()
        if self._parking:
            self._parking.called_off.set()
        if self._outage:
            self._outage.over.set()

    def _slot(self) -> Slot:
        return Slot(self.record.user_id, self.limits.bytes_of("memory"))

    def _free_slot(self) -> None:
        self._admission.release(self)
        self._pool.refill()

    def _wanted_parking(self) -> _Parking | None:
        return self._parking if self._parking and not self._parking.called_off.is_set() else None

    def _needs_its_task(self) -> bool:
        return self.state in _WITH_SANDBOX

    def _on_channel_end(self, sandbox: Sandbox) -> None:
        if sandbox is self.sandbox:
            self.mailbox.post(self._check_channel)

    def _retry(self, outage: _Outage) -> None:
        if outage is self._outage:
            self.mailbox.post(self._reconnect)

    def _on_idle(self) -> None:
        if not self.refusal:
            self.park(LossCause.IDLE)
