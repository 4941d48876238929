"""All the sessions of a running server: how they begin, are found again, and end."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from fumehood_sandbox import Fault, Limits, parse_size
from fumehood_skills import FumehoodError

from ..errors import (
    ServerStoppedError,
    SessionEndedError,
    SessionNotFoundError,
    StorageError,
    faults_as_errors,
)
from ..observability import current_origin
from ..storage import SessionRecord
from .capacity import Capacity
from .hosting import Hosting, logger
from .pool import Pool
from .residence import Residence
from .session import Session

_MAX_REMEMBERED_ENDS = 1000
_SWEEP_SECONDS = 300
_LEAST_PARKED_BYTES = 1 << 20
"""What an empty parked session counts for, so that the quota bounds their number too."""


class SessionTable:
    def __init__(self, hosting: Hosting) -> None:
        self._hosting = hosting
        self._store = hosting.state.store
        self._capacity = Capacity(hosting.config)
        self.pool = Pool(hosting, self._live_limits)
        self._sessions: dict[str, Session] = {}
        self._ends: dict[str, tuple[str | None, str]] = {}
        self._sweep_timer: asyncio.TimerHandle | None = None
        self._stopping = False

    async def recover(self) -> None:
        """Take up the stored sessions, and remove the sandboxes that belong to none of them."""
        few = asyncio.Semaphore(8)

        async def recover(session: Session) -> None:
            async with few:
                await session._queue.recover()

        sessions = [self._add(record) for record in self._store.sessions()]
        outcomes = await asyncio.gather(*map(recover, sessions), return_exceptions=True)
        for error in filter(None, outcomes):
            raise error
        await self._sweep()
        self.pool.refill()

    async def create(self, limits: Limits | None, user_id: str | None) -> Session:
        if self._stopping:
            raise ServerStoppedError("The server is stopping. Try again once it is back.")
        with faults_as_errors():
            limits = self._hosting.config.limits.lowered(limits)
        now = time.time()
        record = SessionRecord(f"s-{secrets.token_hex(8)}", user_id, limits, now, now)
        self._store.add_session(record)
        session = self._add(record)
        try:
            entry = self._hosting.recorder.begin("session", "start", user_id, record.id)
            with self._hosting.recorder.watching(entry, runs_code=False):
                async with session._residence.sandbox():
                    return session
        except BaseException:
            self._end(record.id, None)
            raise

    def get(self, id: str, user_id: str | None) -> Session:
        """Find a session. With a `user_id`, anyone else's does not exist."""
        session = self._sessions.get(id)
        if session and user_id in (None, session.user_id):
            return session
        if id in self._ends and user_id in (None, self._ends[id][0]):
            raise SessionEndedError(self._ends[id][1])
        raise _not_found(id)

    def list(self, user_id: str | None) -> list[Session]:
        return [each for each in self._sessions.values() if user_id in (None, each.user_id)]

    async def stop(self) -> None:
        self._stopping = True
        if self._sweep_timer:
            self._sweep_timer.cancel()
        for session in self._sessions.values():
            self._hosting.spawn(session._residence.stop())
        self._hosting.spawn(self.pool.stop())
        await self._hosting.settle()
        # By the store, since a start that failed has not taken up all that is kept there.
        await self._remove_orphans(self._store.sessions if self._hosting.state.lasting else tuple)

    def _add(self, record: SessionRecord) -> Session:
        async def close() -> None:
            if not self._stopping and (removal := self._end(record.id, None)):
                await asyncio.shield(removal)

        def on_ended(reason: FumehoodError) -> None:
            self._end(record.id, reason.message)

        residence = Residence(
            self._hosting, self._capacity, self.pool, record, self._expire, on_ended
        )
        self._sessions[record.id] = Session(self._hosting, residence, close)
        return self._sessions[record.id]

    def _end(self, id: str, reason: str | None) -> asyncio.Task[None] | None:
        if not (session := self._sessions.pop(id, None)):
            return None
        if reason:
            self._ends[id] = (session.user_id, reason)
            if len(self._ends) > _MAX_REMEMBERED_ENDS:
                del self._ends[next(iter(self._ends))]
        self._record_end(session, reason)
        refusal = SessionEndedError(reason) if reason else _not_found(id)
        return self._hosting.spawn(self._remove(session, refusal))

    def _record_end(self, session: Session, reason: str | None) -> None:
        recorder, origin = self._hosting.recorder, current_origin.get()
        entry = recorder.begin("session", "end", session.user_id, session.id)
        if reason:
            entry.request_id = None
            entry.detail |= recorder.redactor.content("reason", reason)
        elif origin:
            entry.detail["closed_by"] = origin.user_id
        recorder.conclude(entry, "ok")

    async def _remove(self, session: Session, refusal: FumehoodError) -> None:
        await session._residence.close(refusal)
        try:
            self._hosting.state.archives.delete(session.id)
            self._store.delete_session(session.id)
        except StorageError as error:  # Closing is how a full disk is relieved, so it succeeds.
            logger.warning("The record of the session %s remains. %s", session.id, error)

    def _expire(self) -> None:
        """End the parked sessions that are too old, and the oldest of those past the quota."""
        config, archives = self._hosting.config, self._hosting.state.archives
        parked = [each._residence for each in self._sessions.values() if each._residence.parked]
        room = parse_size(config.parked_quota)
        # Ranked by what its user has parked since, so that who stores most gives way first.
        stored: Counter[str | None] = Counter()
        ranked = []
        for record in sorted((each.record for each in parked), key=lambda each: -each.used_at):
            size = (archives.size(record.id) or 0) + self._store.history_bytes(record.id)
            size = max(size, _LEAST_PARKED_BYTES)
            stored[record.user_id] += size
            ranked.append((stored[record.user_id], size, record))
        for _, size, record in sorted(ranked, key=lambda each: each[0]):
            if time.time() - record.used_at > record.limits.idle_seconds + config.parked_seconds:
                why = f"it was parked for more than {config.parked_seconds / 86400:g} days"
            elif size > room:
                why = f"newer parked sessions filled the quota of {config.parked_quota}"
            else:
                room -= size
                continue
            self._end(record.id, f"The session {record.id} expired: {why}. Start a new session.")

    async def _sweep(self) -> None:
        self._hosting.recorder.expire()
        self._expire()
        await self._remove_orphans(
            lambda: (session._residence.record for session in self._sessions.values())
        )
        if not self._stopping:
            seconds = min(_SWEEP_SECONDS, self._hosting.config.parked_seconds)
            self._sweep_timer = asyncio.get_running_loop().call_later(
                seconds, lambda: self._hosting.spawn(self._sweep())
            )

    def _live_limits(self) -> Sequence[Limits]:
        residences = (session._residence for session in self._sessions.values())
        return [each.record.limits for each in residences if not each.parked]

    async def _remove_orphans(self, records: Callable[[], Iterable[SessionRecord]]) -> None:
        backend = self._hosting.backend
        # With the engine away, leases and later sweeps do it.
        with contextlib.suppress(Fault, StorageError):
            found = await backend.list()
            wanted = {record.sandbox_id for record in records()} | self.pool.started
            await asyncio.gather(*(backend.destroy(id) for id in found if id not in wanted))


def _not_found(id: str) -> SessionNotFoundError:
    return SessionNotFoundError(
        f"There is no session {id!r:.80}: it was closed, has expired, or never existed. "
        "Check the id, or start a new session."
    )
