"""Counts the calls under way in a session, and tells when it has had none for `idle_seconds`."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator


class Activity:
    def __init__(self, used_at: float, on_idle: Callable[[], object]) -> None:
        self.used_at = used_at
        self._on_idle = on_idle
        self._calls = 0
        self._idle_seconds: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def busy(self) -> bool:
        return self._calls > 0

    @contextlib.contextmanager
    def call(self) -> Iterator[None]:
        """Count a caller's request. Nothing else resets the idle time."""
        self._calls += 1
        self.used_at = time.time()
        try:
            yield
        finally:
            self._calls -= 1
            self.used_at = time.time()
            self._set_timer()

    def watch(self, idle_seconds: float, *, at_least: float = 0) -> None:
        """Call `on_idle` after `idle_seconds` without a call, and no sooner than in `at_least`."""
        self.stop()
        self._idle_seconds = idle_seconds
        self._set_timer(at_least)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._idle_seconds = self._timer = None

    def _set_timer(self, at_least: float = 0) -> None:
        """A timer that is set is left alone, and checks the time again when it fires."""
        if self._idle_seconds is not None and not self._timer:
            seconds = max(self._seconds_left(), at_least)
            self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _seconds_left(self) -> float:
        return self.used_at + (self._idle_seconds or 0) - time.time()

    def _on_timer(self) -> None:
        self._timer = None
        if self.busy:
            return
        if self._seconds_left() > 0.001:
            self._set_timer()
        else:
            self._on_idle()
