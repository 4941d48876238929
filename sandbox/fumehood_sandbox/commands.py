"""The host's side of programs that run in a sandbox: a caller's, and the workspace archiver."""

import asyncio
import io
import signal
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import TypeAdapter

from .channel import Channel, Reply
from .guest.common.frames import Fault
from .results import CommandResult
from .transfers import Data, pull, push

MAX_COMMAND_OUTPUT = 32 * 1024 * 1024
"""For each of stdout and stderr."""

Sink = Callable[[bytes], Awaitable[None]]
Reserve = Callable[[int], Awaitable[bool]]
"""Waits for room for so many more bytes of output in the host's memory. False means drop them."""

_INTEGER = TypeAdapter(int)
_TICK_SECONDS = 0.25


class Command:
    """A program with its stdin, stdout and stderr at `handle` and the two handles after it."""

    def __init__(
        self, channel: Channel, handle: int, seconds: float, reserve: Reserve | None = None
    ) -> None:
        self._channel = channel
        self._handle = handle
        self._seconds = seconds
        self._reserve = reserve
        self._killed = self._truncated = False
        self._streams_held_up = 0

    async def run(
        self, op: str, stdin: Data, sink: Sink | None = None, **fields: Any
    ) -> CommandResult:
        """Run to the end. With a `sink`, stdout goes there and not into the result."""
        channel, handle = self._channel, self._handle
        tasks: list[asyncio.Task[Any]] = []
        try:
            await channel.ask(op, handle=handle, **fields)
            exit_ = channel.ask("wait", handle=handle, takes=None)
            jobs = (self._collect(handle + 1, sink), self._collect(handle + 2), self._feed(stdin))
            tasks = [asyncio.create_task(job) for job in (*jobs, self._enforce_timeout(exit_))]
            stdout, stderr, _ = await asyncio.gather(*tasks[:3])
            returncode = channel.parse(_INTEGER, (await exit_)[0].get("returncode"))
        finally:
            for task in tasks:
                task.cancel()
            channel.send("release", handle=handle)
        return CommandResult(
            returncode=returncode,
            stdout=stdout,
            stderr=stderr,
            # It may have ended by itself while the news of that was delayed.
            timed_out=self._killed and returncode == -signal.SIGKILL,
            truncated=self._truncated,
        )

    async def _enforce_timeout(self, exit_: asyncio.Future[Reply]) -> None:
        """Time does not count while the host is paused, or keeps the program waiting to write."""
        loop, left = asyncio.get_running_loop(), self._seconds
        while left > 0:
            began = loop.time()
            await asyncio.sleep(min(left, _TICK_SECONDS))
            if not self._streams_held_up:
                left -= min(loop.time() - began, 2 * _TICK_SECONDS) + 1e-9
        if not exit_.done():
            self._killed = True
            self._channel.send("kill", handle=self._handle)
        deadline = self._channel.deadline(0, "the kill of a command")
        deadline.is_host_behind = lambda: self._streams_held_up > 0
        try:
            await asyncio.Future()
        finally:
            deadline.cancel()

    async def _feed(self, stdin: Data) -> bytes:
        try:
            await push(self._channel, self._handle, stdin, takes=None)
        except Fault as fault:
            if fault.code != "closed":  # A program need not read all of its input.
                raise
        self._channel.send("close", handle=self._handle)
        return b""

    async def _collect(self, handle: int, sink: Sink | None = None) -> bytes:
        kept, room = io.BytesIO(), MAX_COMMAND_OUTPUT
        # Chunks that are read ahead take memory that nothing has reserved.
        async for chunk in pull(self._channel, handle, takes=None, read_ahead=sink is not None):
            self._streams_held_up += 1
            try:
                if sink:
                    await sink(chunk)
                    continue
                if room and self._reserve and not await self._reserve(min(len(chunk), room)):
                    room = 0
            finally:
                self._streams_held_up -= 1
            self._truncated |= len(chunk) > room
            room -= kept.write(chunk[:room])
        return kept.getvalue()
