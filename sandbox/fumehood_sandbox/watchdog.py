"""Decides when a sandbox has stopped answering, without blaming it for anyone else's delay.

An answer can be late because the host was paused, the engine hangs or the network is slow. So a
missed deadline only starts a watch, which counts the grace period in ticks. A tick counts once
however late it comes, and only if the backend answered a ping and the sandbox sent nothing.
"""

import asyncio
from collections.abc import Awaitable, Callable

from .guest.common.frames import Fault

_TICKS = 10
"""In one grace period."""
_MOST_TICKS = 60 * _TICKS
"""No excuse holds for longer, or a sandbox could put its deadlines off for good by chattering."""


class Deadline:
    """An answer that is due. Cancel it when the answer has come."""

    def __init__(
        self, seconds: float, on_missed: Callable[["Deadline"], None], reason: str
    ) -> None:
        self.reason = reason
        self.is_host_behind: Callable[[], bool] = lambda: False
        """Whether the sandbox is waiting for the host to read."""
        self.ticks_late = 0
        self.met = False
        self._timer = asyncio.get_running_loop().call_later(seconds, on_missed, self)

    def cancel(self) -> None:
        self.met = True
        self._timer.cancel()


class Watchdog:
    """Watches one channel's missed deadlines, and gives `on_silent` the reason to give it up."""

    def __init__(
        self,
        grace_seconds: float,
        ping: Callable[[], Awaitable[None]],
        on_silent: Callable[[str], object],
    ) -> None:
        self._grace_seconds = grace_seconds
        self._tick_seconds = grace_seconds / _TICKS
        self._ping = ping
        self._on_silent = on_silent
        self._missed: list[Deadline] = []
        self._silent_ticks = 0
        self._watch: asyncio.Task[None] | None = None
        self._stopped = False

    def expect(self, seconds: float, what: str) -> Deadline:
        reason = f"it did not answer {what} within {seconds + self._grace_seconds:g} s"
        return Deadline(seconds + self._tick_seconds, self._on_missed, reason)

    def heard(self) -> None:
        """Note that bytes have come. A late answer may be on its way behind them."""
        self._silent_ticks = 0

    def stop(self) -> None:
        self._stopped = True
        if self._watch:
            self._watch.cancel()

    def _on_missed(self, deadline: Deadline) -> None:
        self._missed.append(deadline)
        if not (self._watch or self._stopped):
            self._watch = asyncio.create_task(self._keep_watch())

    async def _keep_watch(self) -> None:
        self._silent_ticks = 0
        ping = asyncio.create_task(self._fault_of_ping())
        try:
            while True:
                await asyncio.sleep(self._tick_seconds)
                self._missed = [each for each in self._missed if not each.met]
                if not self._missed:
                    return
                if not (owed := [each for each in self._missed if not each.is_host_behind()]):
                    self._silent_ticks = 0
                    continue
                if ping.done():
                    if (fault := ping.result()) and fault.code == "sandbox-lost":
                        self._on_silent(str(fault))
                        return
                    self._silent_ticks = 0 if fault else self._silent_ticks + 1
                    ping = asyncio.create_task(self._fault_of_ping())
                for each in owed:
                    each.ticks_late += 1
                if self._silent_ticks >= _TICKS or owed[0].ticks_late >= _MOST_TICKS:
                    self._on_silent(owed[0].reason)
                    return
        finally:
            ping.cancel()
            self._watch = None

    async def _fault_of_ping(self) -> Fault | None:
        try:
            await self._ping()
        except Fault as fault:
            return fault
        return None
