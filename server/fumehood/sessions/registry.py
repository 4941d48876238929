"""All the sessions of a running server: how they begin, are found again, and end."""

import asyncio
import contextlib
import dataclasses
import secrets
import time
import weakref
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator

from fumehood_sandbox import Limits

from ..config import ServerConfig
from ..errors import ServerStoppedError, SessionEndedError, SessionNotFoundError, faults_as_errors
from ..models import SessionInfo
from ..models.audit import STARTED
from ..observability import Recorder, current_origin
from ..storage import SessionRecord, Storage
from .archives import archive_size
from .description import status_of
from .factory import SessionFactory, SessionParts
from .sandbox_access import using
from .session import Session
from .states import State

_MAX_REMEMBERED_ENDS = 1000
_TAKEN_OVER_AT_ONCE = 8


class SessionRegistry:
    """Parked sessions are in storage alone, and are read from it when somebody asks for one.

    A session is in memory for as long as its task runs or anybody holds it, and never twice.
    `on_parked` is called whenever the parked sessions may have come to take more room.
    """

    def __init__(
        self,
        factory: SessionFactory,
        storage: Storage,
        recorder: Recorder,
        config: ServerConfig,
        on_parked: Callable[[], None],
    ) -> None:
        self._factory = factory
        self._storage = storage
        self._recorder = recorder
        self._limits = config.limits.lowered(None)
        self._recently_lost: deque[tuple[str, float]] = deque(
            maxlen=min(config.max_sessions, 10_000)
        )
        """Each id with the time at which the session would have been parked for being idle."""
        self._changing: set[SessionParts] = set()
        """The sessions whose task is running."""
        self._on_parked = on_parked
        self._in_memory: weakref.WeakValueDictionary[str, SessionParts]
        self._in_memory = weakref.WeakValueDictionary()
        self._held_for_readers: dict[object, list[SessionParts]] = {}
        self._behind: set[SessionParts] = set()
        self._ends: dict[str, tuple[str | None, str]] = {}
        self._stopping = False

    async def create(self, limits: Limits | None, user_id: str | None) -> Session:
        if self._stopping:
            raise ServerStoppedError("The server is stopping. Try again once it is back.")
        with faults_as_errors():
            limits = self._limits.lowered(limits) if limits else self._limits
        now = time.time()
        record = SessionRecord(f"s-{secrets.token_hex(8)}", user_id, limits, now, now)
        parts = self._load(record, is_new=True)
        entry = self._recorder.begin("session", "start", user_id, record.id)
        try:
            async with using(parts.lifecycle):
                await self._recorder.conclude(entry, "ok")
        except BaseException as error:
            if entry.outcome == STARTED:
                self._recorder.conclude(entry, error)
            self._end(parts, None)
            raise
        return parts.session

    async def get(self, id: str, user_id: str | None) -> Session:
        """Find a session. With a `user_id`, anyone else's does not exist."""
        return (await self.parts(id, user_id)).session

    async def parts(self, id: str, user_id: str | None) -> SessionParts:
        """As `get`, for the server's own use."""
        parts = self._in_memory.get(id)
        if parts is None and isinstance(id, str) and id.isascii():
            with self._reading():
                record = await self._storage.sessions.get(id)
                parts = self._load(record) if record else None
        if parts and not parts.is_closed and user_id in (None, parts.session.user_id):
            return parts
        if id in self._ends and user_id in (None, self._ends[id][0]):
            raise SessionEndedError(self._ends[id][1])
        raise _not_found(id)

    async def all(self, user_id: str | None) -> list[Session]:
        """One user's sessions, or with None everyone's, oldest first."""
        with self._reading():
            pages = self._storage.sessions.of_user(user_id)
            found = [self._load(record) async for page in pages for record in page]
        return [parts.session for parts in found if not parts.is_closed]

    async def describe(self, user_id: str | None) -> AsyncIterator[list[SessionInfo]]:
        """As `all`, a page at a time, without bringing parked sessions into memory."""
        async for page in self._storage.sessions.of_user(user_id):
            known = [(record, self._in_memory.get(record.id)) for record in page]
            yield [
                await parts.session.info() if parts else self._factory.describe_parked(record)
                for record, parts in known
                if not (parts and parts.is_closed)
            ]

    @property
    def has_sandboxes(self) -> bool:
        return any(parts.lifecycle.record.sandbox_id for parts in self._changing)

    async def count_by_status(self) -> Counter[str]:
        total = await self._storage.sessions.count()
        counts = Counter[str](status_of(parts.lifecycle) for parts in self._changing)
        counts["parked"] = max(total - counts["idle"] - counts["busy"], 0)
        return counts

    async def take_over(self) -> None:
        """Attach to the sandboxes that an earlier server left, and settle its unfinished cells."""
        async for page in self._storage.sessions.unmeasured():
            for record in page:
                await self._storage.sessions.save(
                    dataclasses.replace(
                        record,
                        archive_bytes=await archive_size(self._storage.blobs, record.id) or 0,
                    )
                )
        few = asyncio.Semaphore(_TAKEN_OVER_AT_ONCE)

        async def take_over(parts: SessionParts) -> None:
            async with few:
                unfinished = await self._storage.executions.unfinished(parts.session.id)
                ids = [record.id for record in unfinished]
                entries = await self._storage.audit.unfinished(parts.session.id, ids)
                for record in unfinished:
                    record.audit = entries.get(record.id)
                await parts.queue.take_over(unfinished)

        sessions = [self._load(record) for record in await self._storage.sessions.interrupted()]
        for error in await asyncio.gather(*map(take_over, sessions), return_exceptions=True):
            if error:
                raise error

    def exempt_from_quota(self) -> set[str]:
        """The sessions that storage takes for parked, though they must cost none their place.

        They are waking or being deleted, or a fault has taken their sandbox while they were in use.
        """
        in_transit = [
            parts
            for parts in self._changing | self._behind
            if parts.is_closed or parts.lifecycle.state is State.STARTING
        ]
        lost = [id for id, until in self._recently_lost if until > time.time()]
        return {*lost, *(parts.session.id for parts in in_transit)}

    async def expire(self, record: SessionRecord, why: str) -> bool:
        """End a parked session, unless it has been used since `record` was read."""
        try:
            parts = await self.parts(record.id, None)
        except SessionNotFoundError:
            return False
        lifecycle = parts.lifecycle
        unchanged = lifecycle.record.used_at <= record.used_at and status_of(lifecycle) == "parked"
        reason = f"The session {record.id} expired: {why}. Start a new session."
        if ending := unchanged and self._end(parts, reason):
            await asyncio.shield(ending)
        return bool(ending)

    async def catch_up(self) -> None:
        """Store again what a failing storage did not take."""
        for parts in list(self._behind):
            await parts.lifecycle.mailbox.post(parts.writer.catch_up)

    async def stop(self, *, durable: bool, keep_running: bool) -> None:
        self._stopping = True
        stopping = [
            parts.lifecycle.stop(durable=durable, keep_running=keep_running)
            for parts in list(self._in_memory.values())
        ]
        await asyncio.gather(*stopping, return_exceptions=True)

    def _load(self, record: SessionRecord, *, is_new: bool = False) -> SessionParts:
        """Return the session that is in memory, or else make it from its record."""
        if known := self._in_memory.get(record.id):
            return known
        if self._stopping:
            raise ServerStoppedError("The server has stopped.")

        async def close() -> None:
            if ending := self._end(parts, None):
                await asyncio.shield(ending)

        # Through these two, whoever holds any part of a session holds all of it.
        parts = self._factory.make(
            record, close, lambda running: self._on_task(parts, running), is_new=is_new
        )
        self._in_memory[record.id] = parts
        return parts

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        """Keep in memory the sessions that change meanwhile, since what is read may be stale."""
        reader = object()
        self._held_for_readers[reader] = []
        try:
            yield
        finally:
            del self._held_for_readers[reader]

    def _on_task(self, parts: SessionParts, is_running: bool) -> None:
        if is_running:
            self._changing.add(parts)
            return
        self._changing.discard(parts)
        for held in self._held_for_readers.values():
            held.append(parts)
        (self._behind.add if parts.writer.is_behind else self._behind.discard)(parts)
        if (lifecycle := parts.lifecycle).state is State.PARKED:
            lost = parts.session.id, lifecycle.used_at + lifecycle.limits.idle_seconds
            by_fault = lifecycle.last_loss and lifecycle.last_loss.files != "kept"
            if by_fault and lost not in self._recently_lost:
                self._recently_lost.append(lost)
            self._on_parked()

    def _end(
        self, parts: SessionParts, reason: str | None
    ) -> asyncio.Future[tuple[None, None]] | None:
        """Close a session that is open. A `reason` is for one that its user did not close."""
        session, origin = parts.session, current_origin.get()
        if parts.lifecycle.refusal:
            return None
        entry = self._recorder.begin("session", "end", session.user_id, session.id)
        if reason:
            entry.detail |= self._recorder.redactor.content("reason", reason)
            self._ends[session.id] = (session.user_id, reason)
            if len(self._ends) > _MAX_REMEMBERED_ENDS:
                del self._ends[next(iter(self._ends))]
        elif origin:
            entry.detail["closed_by"] = origin.user_id
        refusal = SessionEndedError(reason) if reason else _not_found(session.id)
        return asyncio.gather(self._recorder.conclude(entry, "ok"), parts.lifecycle.close(refusal))


def _not_found(id: str) -> SessionNotFoundError:
    return SessionNotFoundError(
        f"There is no session {id!r:.80}: it was closed, has expired, or never existed. "
        "Check the id, or start a new session."
    )
