"""Progress notifications: a cell's output as it is written, and a heartbeat while all is quiet."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Awaitable, Callable

from .text import readable

HEARTBEAT_SECONDS = 10.0
_GATHER_SECONDS = 0.1
_MAX_MESSAGE = 4000


class Progress:
    """Holds only the newest output, so a slow client costs nothing and delays nobody."""

    def __init__(self) -> None:
        self._unsent = ""
        self._written = asyncio.Event()

    def write(self, text: str) -> None:
        self._unsent += text
        if len(self._unsent) > _MAX_MESSAGE:
            self._unsent = f"[...]{self._unsent[-_MAX_MESSAGE:]}"
        self._written.set()

    async def send_with(self, report: Callable[[float, None, str], Awaitable[None]]) -> None:
        """Send notifications until cancelled."""
        started = time.monotonic()
        for count in itertools.count(1):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self._written.wait()
                await asyncio.sleep(_GATHER_SECONDS)
            text, self._unsent = readable(self._unsent), ""
            self._written.clear()
            await report(count, None, text or f"Working for {time.monotonic() - started:.0f} s.")
