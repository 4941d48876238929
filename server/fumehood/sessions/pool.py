"""Sandboxes that are started ahead of need. None has run anyone's code, and none comes back."""

import asyncio
import contextlib
import logging
import math
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from fumehood_sandbox import Fault, Limits, Sandbox

from ..tasks import BackgroundTasks
from .capacity import Capacity, Slot
from .launcher import Launcher

_OTHER_SHAPES = 2
"""How many of the lowered limits last asked for get a spare of their own."""
_REFILL_DELAY_SECONDS = 0.05
_RETRY_SECONDS = 30

logger = logging.getLogger("fumehood")


def _shape(limits: Limits) -> tuple[object, ...]:
    """What is fixed once a sandbox runs: a tmpfs cannot shrink, nor a library's thread pool."""
    return limits.memory, limits.disk, limits.output, math.ceil(limits.cpus or 1)


class Pool:
    """Keeps `size` spares with the server's `limits`, as far as `capacity` has room for them."""

    def __init__(
        self,
        size: int,
        limits: Limits,
        launcher: Launcher,
        capacity: Capacity[Any],
        tasks: BackgroundTasks,
    ) -> None:
        self._size = size
        self._limits = limits
        self._launcher = launcher
        self._capacity = capacity
        self._tasks = tasks
        self._spares: dict[Sandbox, Limits] = {}
        self._lowered: dict[tuple[object, ...], Limits] = {}
        self._starting: tuple[Limits, asyncio.Task[Sandbox]] | None = None
        self._filler: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._settled = asyncio.Event()
        self._stopped = False

    async def sandbox_for(self, session_id: str, limits: Limits) -> Sandbox:
        """For a session that holds a slot: a spare if one fits, else a new sandbox."""
        try:
            if spare := await self._take(limits):
                return spare
            if self._size and _shape(limits) != _shape(self._limits):
                self._lowered.pop(_shape(limits), None)
                self._lowered[_shape(limits)] = limits
                self._lowered = dict([*self._lowered.items()][-_OTHER_SHAPES:])
            await self._give_way()
            return await self._launcher.start(f"{session_id}-{secrets.token_hex(3)}", limits)
        finally:
            self.refill()

    async def try_out(self, examine: Callable[[Sandbox], Awaitable[None]]) -> None:
        """Start a sandbox for the server's own checks. If it passes, it is the first spare."""
        trial = await self._start_spare(self._limits)
        await examine(trial)
        if not self._size:
            await self._discard(trial)

    def refill(self, after: float = _REFILL_DELAY_SECONDS) -> None:
        """Top the pool up, once the caller who emptied it has had its first answer."""
        if self._size and not (self._stopped or self._filler):
            self._settled.clear()
            if self._timer:
                self._timer.cancel()
            self._timer = asyncio.get_running_loop().call_later(after, self._begin_filling)

    async def filled(self) -> None:
        if self._timer or self._filler:
            await self._settled.wait()

    async def stop(self) -> None:
        self._stopped = True
        if self._timer:
            self._timer.cancel()
        if self._filler:
            await asyncio.wait([self._filler])
        self._settled.set()
        await asyncio.gather(*map(self._discard, list(self._spares)))

    async def _take(self, limits: Limits) -> Sandbox | None:
        starting = self._starting
        if starting and _shape(starting[0]) == _shape(limits) and not self._fitting(limits):
            await asyncio.wait([starting[1]])  # Sooner than a start from nothing.
        if not (spare := self._fitting(limits)):
            return None
        had = self._remove(spare)
        if had and (had.cpus, had.pids) == (limits.cpus, limits.pids):
            return spare
        try:
            await spare.lower(limits)
        except Fault:
            await self._discard(spare)
            return None
        return spare

    def _fitting(self, limits: Limits) -> Sandbox | None:
        can_lower_pids = "pids" in self._launcher.backend.capabilities.enforces
        for spare, had in self._spares.items():
            adjustable = had.pids == limits.pids or can_lower_pids
            if _shape(had) == _shape(limits) and adjustable and not spare.ended.done():
                return spare
        return None

    async def _give_way(self) -> None:
        if self._starting and self._capacity.spares_must_give_way:
            await asyncio.wait([self._starting[1]])
        while self._spares and self._capacity.spares_must_give_way:
            await self._discard(next(iter(self._spares)))

    def _begin_filling(self) -> None:
        self._timer = None
        self._filler = self._tasks.spawn(self._fill(), for_caller=False)

    async def _fill(self) -> None:
        """One start at a time, so that live sessions keep the other cores."""
        failed = True
        try:
            await self._give_way()
            while not self._stopped and (limits := await self._lacking()):
                self._starting = limits, asyncio.create_task(self._start_spare(limits))
                await self._starting[1]
            failed = False
        except Fault as fault:
            logger.warning("The pool cannot start a sandbox. %s", fault)
        finally:
            self._filler = self._starting = None
            if failed:
                self.refill(_RETRY_SECONDS)
            self._settled.set()

    async def _lacking(self) -> Limits | None:
        """Discard the spares that are no longer wanted, and name one that is missing."""
        wanted = [self._limits] * self._size + [*self._lowered.values()]
        shapes = set(map(_shape, wanted))
        for spare in [spare for spare, had in self._spares.items() if _shape(had) not in shapes]:
            if spare in self._spares:
                await self._discard(spare)
        for had in self._spares.values():
            with contextlib.suppress(ValueError):
                del wanted[[*map(_shape, wanted)].index(_shape(had))]
        return wanted[0] if wanted and self._capacity.has_room_for_spare(_slot(wanted[0])) else None

    async def _start_spare(self, limits: Limits) -> Sandbox:
        id = f"spare-{secrets.token_hex(8)}"
        self._capacity.spares[id] = _slot(limits)
        spare = None
        try:
            spare = await self._launcher.start(id, limits)
            await spare.rehearse()
        except BaseException:
            del self._capacity.spares[id]
            if spare:
                await self._launcher.destroy(spare)
            raise
        self._spares[spare] = limits
        spare.ended.add_done_callback(lambda _: self._on_end(spare))
        return spare

    def _on_end(self, spare: Sandbox) -> None:
        if spare in self._spares:
            self._tasks.spawn(self._discard(spare))
            self.refill(1)

    def _remove(self, spare: Sandbox) -> Limits | None:
        self._capacity.spares.pop(spare.id, None)
        return self._spares.pop(spare, None)

    async def _discard(self, spare: Sandbox) -> None:
        self._remove(spare)
        await self._launcher.destroy(spare)


def _slot(limits: Limits) -> Slot:
    return Slot(None, limits.bytes_of("memory"))
