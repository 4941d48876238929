"""A connection that a program in a sandbox has made to its proxy."""

import asyncio
from collections import deque

from .channel import Channel, Reply
from .guest.common.frames import CHUNK

_WRITES_IN_FLIGHT = 2


class ProxyConnection:
    """Calls raise `Fault` once the program has hung up, or the sandbox has gone.

    They have no deadline: a program that is slow to read or write is no fault of its sandbox's.
    """

    def __init__(self, channel: Channel, handle: int) -> None:
        self._channel = channel
        self._handle = handle
        self._writes: deque[asyncio.Future[Reply]] = deque()

    async def read(self) -> bytes:
        """The next bytes, or none once the program has sent all."""
        return (await self._channel.ask("read", handle=self._handle, takes=None))[1]

    async def write(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK):
            piece = data[start : start + CHUNK]
            self._writes.append(self._channel.ask("write", piece, handle=self._handle, takes=None))
            while len(self._writes) >= _WRITES_IN_FLIGHT:
                await self._writes.popleft()

    async def flush(self) -> None:
        while self._writes:
            await self._writes.popleft()

    async def close(self) -> None:
        """Return once the sandbox has answered all that was asked, so that nothing piles up."""
        self._channel.send("close", handle=self._handle)
        await self._channel.ask("ping")
