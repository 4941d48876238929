"""Tells when a session has gone without a caller's request for its `idle_seconds`."""

import asyncio
import time
from collections.abc import Callable

from ..storage import SessionRecord


class IdleClock:
    def __init__(self, session: SessionRecord, on_idle: Callable[[], None]) -> None:
        self.callers = 0
        self._session = session
        self._on_idle = on_idle
        self._timer: asyncio.TimerHandle | None = None

    def count(self, change: int) -> None:
        """Note that a request has begun (1) or ended (-1)."""
        self.callers += change
        self._session.used_at = time.time()

    def watch(self, at_least: float = 0) -> None:
        """A timer that is set is left alone, and looks again when it fires."""
        if not self._timer:
            seconds = max(self._seconds_left(), at_least)
            self._timer = asyncio.get_running_loop().call_later(seconds, self._look)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _seconds_left(self) -> float:
        return self._session.used_at + self._session.limits.idle_seconds - time.time()

    def _look(self) -> None:
        self._timer = None
        if self.callers:
            return
        if self._seconds_left() > 0:
            self.watch()
        else:
            self._on_idle()
