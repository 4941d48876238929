"""Moves a stream's bytes over the channel, with a few chunks in flight and no more in memory."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from dataclasses import dataclass

from .channel import Channel, Ending, Reply
from .guest.common.frames import CHUNK

_WINDOW = 4

Data = bytes | AsyncIterable[bytes]


@dataclass(frozen=True)
class Download:
    """A file on its way out of a sandbox. `chunks` yields exactly `size` bytes, or raises."""

    size: int
    chunks: AsyncIterator[bytes]


async def pull(
    channel: Channel, handle: int, *, takes: float | None = 0, read_ahead: bool = True
) -> AsyncGenerator[bytes]:
    """Yield a stream's chunks until it ends. `takes` is as for `Channel.ask`."""
    reads: deque[asyncio.Future[Reply]] = deque()
    window = 2 if read_ahead else 1
    while True:
        while len(reads) < window:
            reads.append(channel.ask("read", handle=handle, takes=takes))
        if not (chunk := (await reads.popleft())[1]):
            return
        if len(chunk) > CHUNK:
            raise channel.end(Ending.BROKE_RULE, "it sent a chunk past the size that was asked for")
        if read_ahead and len(chunk) == CHUNK:
            window = min(window + 1, _WINDOW)
        yield chunk


async def push(channel: Channel, handle: int, data: Data, *, takes: float | None = 0) -> None:
    """Write all of `data` to a stream."""
    writes: deque[asyncio.Future[Reply]] = deque()
    async for piece in _pieces(data):
        if len(writes) >= _WINDOW:
            await writes.popleft()
        writes.append(channel.ask("write", piece, handle=handle, takes=takes))
    while writes:
        await writes.popleft()


async def _pieces(data: Data) -> AsyncIterator[bytes]:
    if isinstance(data, bytes):
        for start in range(0, len(data), CHUNK):
            yield data[start : start + CHUNK]
    else:
        async for block in data:
            for start in range(0, len(block), CHUNK):
                yield block[start : start + CHUNK]
