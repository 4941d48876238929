"""Ends a sandbox whose host has gone silent, so that none outlives its server for good."""

from __future__ import annotations

import os
import time

from .event_loop import EventLoop
from .framed_connection import FramedConnection

_FROZEN_SECONDS = 1.0
"""A timer that is this late shows that the sandbox itself was not running."""


class Lease:
    """Exits the process once the host has sent no byte for the length of the lease."""

    def __init__(self, loop: EventLoop, host: FramedConnection, seconds: float) -> None:
        self._loop = loop
        self._host = host
        self._seconds = seconds
        self._timer = loop.later(seconds, self._check)

    def restart(self, seconds: float) -> None:
        """Begin a new lease of this length."""
        self._seconds = seconds
        self._check_in(seconds)

    def _check_in(self, seconds: float) -> None:
        self._timer.cancel()
        self._timer = self._loop.later(seconds, self._check)

    def _check(self) -> None:
        now = time.monotonic()
        if now - self._timer.due > _FROZEN_SECONDS:
            # The host may have been frozen too, as in a paused virtual machine, and sent nothing.
            self._check_in(self._seconds)
            return
        self._host.receive()  # What is waiting unread counts.
        left = self._host.last_received + self._seconds - now
        if left <= 0:
            os._exit(0)
        self._check_in(left)
