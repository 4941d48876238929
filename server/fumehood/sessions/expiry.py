"""Ends the parked sessions that are too old or past the quota, and does other periodic chores."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence

from fumehood_sandbox import Fault, parse_size

from ..errors import StorageError
from ..storage import SessionRecord, SessionStore
from ..tasks import BackgroundTasks

SWEEP_SECONDS = 300

Chore = Callable[[], Awaitable[object]]
Expire = Callable[[SessionRecord, str], Awaitable[bool]]
"""Ends a session for a reason, unless it has been used since its record was read."""

logger = logging.getLogger("fumehood")


class Expiry:
    """Picks the sessions to `expire`. Those that are `exempt` neither count nor give way."""

    def __init__(
        self,
        sessions: SessionStore,
        expire: Expire,
        exempt: Callable[[], Collection[str]],
        parked_seconds: float,
        parked_quota: str,
    ) -> None:
        self._sessions = sessions
        self._expire = expire
        self._exempt = exempt
        self._seconds = parked_seconds
        self._quota = parked_quota

    async def by_age(self) -> None:
        reason = f"it was parked for more than {self._seconds / 86400:g} days"
        async for page in self._sessions.expiry_started_before(time.time() - self._seconds):
            for record in page:
                await self._expire(record, reason)

    async def by_quota(self) -> None:
        if await self._is_over_quota():
            await self.by_age()  # The room that this frees may be enough.
        while await self._is_over_quota():
            record = await self._sessions.next_to_give_way(self._exempt())
            reason = f"newer parked sessions filled the quota of {self._quota}"
            if not (record and await self._expire(record, reason)):
                return

    async def _is_over_quota(self) -> bool:
        return await self._sessions.parked_bytes(self._exempt()) > parse_size(self._quota)


class Sweeper:
    """Does `chores` every so often, and `on_request` besides. One that fails is tried again."""

    def __init__(self, chores: Sequence[Chore], on_request: Chore, seconds: float) -> None:
        self._chores = [*chores, on_request]
        self._on_request = on_request
        self._seconds = min(seconds, SWEEP_SECONDS)
        self._requested = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def start(self, tasks: BackgroundTasks) -> None:
        """Return after the first sweep."""
        await _do(self._chores)
        self._task = tasks.spawn(self._run(), for_caller=False)

    def request(self) -> None:
        self._requested.set()

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _run(self) -> None:
        while True:
            due = asyncio.get_running_loop().time() + self._seconds
            while await self._is_requested_before(due):
                await _do([self._on_request])
            await _do(self._chores)

    async def _is_requested_before(self, moment: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(moment):
                await self._requested.wait()
        self._requested.clear()
        return asyncio.get_running_loop().time() < moment - 0.001


async def _do(chores: Sequence[Chore]) -> None:
    for chore in chores:
        try:
            await chore()
        except (Fault, StorageError) as error:
            logger.warning("A periodic chore failed, and will be tried again. %s", error)
        except Exception:
            logger.exception("A periodic chore failed, and will be tried again")
