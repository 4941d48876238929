"""The supervisor's event loop. asyncio would double a sandbox's start-up time and memory."""

from __future__ import annotations

import select
import time
from collections.abc import Callable

Callback = Callable[[], None]


class Timer:
    def __init__(self, timers: set[Timer], seconds: float, callback: Callback) -> None:
        self.due = time.monotonic() + seconds
        self.callback = callback
        self._timers = timers
        timers.add(self)

    def cancel(self) -> None:
        self._timers.discard(self)


class EventLoop:
    def __init__(self) -> None:
        self._poll = select.poll()
        self._readers: dict[int, Callback] = {}
        self._writers: dict[int, Callback] = {}
        self._timers: set[Timer] = set()

    def on_readable(self, fd: int, callback: Callback | None) -> None:
        self._watch(self._readers, fd, callback)

    def on_writable(self, fd: int, callback: Callback | None) -> None:
        self._watch(self._writers, fd, callback)

    def forget(self, fd: int) -> None:
        self.on_readable(fd, None)
        self.on_writable(fd, None)

    def later(self, seconds: float, callback: Callback) -> Timer:
        return Timer(self._timers, seconds, callback)

    def run(self) -> None:
        while True:
            due = min((timer.due for timer in self._timers), default=time.monotonic() + 3600)
            wait = min(max(due - time.monotonic(), 0), 3600)
            for fd, events in self._poll.poll(wait * 1000):
                if events != select.POLLOUT and fd in self._readers:
                    self._readers[fd]()
                if events != select.POLLIN and fd in self._writers:
                    self._writers[fd]()
            now = time.monotonic()
            for timer in [timer for timer in self._timers if timer.due <= now]:
                if timer in self._timers:
                    timer.cancel()
                    timer.callback()

    def _watch(self, table: dict[int, Callback], fd: int, callback: Callback | None) -> None:
        if callback is not None:
            table[fd] = callback
        elif table.pop(fd, None) is None:
            return
        mask = select.POLLIN * (fd in self._readers) | select.POLLOUT * (fd in self._writers)
        if mask:
            self._poll.register(fd, mask)
        else:
            self._poll.unregister(fd)
