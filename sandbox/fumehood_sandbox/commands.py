"""The host's side of programs that run in a sandbox: a caller's, and the workspace archiver."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import TypeAdapter

from .channel import Channel
from .guest.common.frames import Fault
from .results import CommandResult
from .transfers import Data, pull, push

MAX_COMMAND_OUTPUT = 32 * 1024 * 1024
_INTEGER = TypeAdapter(int)


class Command:
    """A program with its stdin, stdout and stderr at `handle` and the two handles after it."""

    def __init__(self, channel: Channel, handle: int, seconds: float) -> None:
        self._channel = channel
        self._handle = handle
        self._seconds = seconds
        self._timed_out = False
        self._truncated = False

    async def run(
        self,
        op: str,
        stdin: Data,
        sink: Callable[[bytes], Awaitable[None]] | None = None,
        **fields: Any,
    ) -> CommandResult:
        """Run to the end. With a `sink`, stdout goes there and not into the result."""
        channel, handle = self._channel, self._handle
        timer = asyncio.get_running_loop().call_later(self._seconds, self._time_out)
        deadline = channel.deadline(self._seconds, "for a command")
        tasks: list[asyncio.Task[bytes]] = []
        try:
            await channel.ask(op, handle=handle, **fields)
            exit_ = channel.ask("wait", handle=handle, takes=self._seconds)
            exit_.add_done_callback(lambda _: timer.cancel())
            jobs = (self._collect(handle + 1, sink), self._collect(handle + 2), self._feed(stdin))
            tasks = [asyncio.create_task(job) for job in jobs]
            stdout, stderr, _ = await asyncio.gather(*tasks)
            returncode = channel.parse(_INTEGER, (await exit_)[0].get("returncode"))
        finally:
            timer.cancel()
            deadline.cancel()
            for task in tasks:
                task.cancel()
            channel.send("release", handle=handle)
        return CommandResult(
            returncode=returncode,
            stdout=stdout,
            stderr=stderr,
            timed_out=self._timed_out,
            truncated=self._truncated,
        )

    def _time_out(self) -> None:
        self._timed_out = True
        self._channel.send("kill", handle=self._handle)

    async def _feed(self, stdin: Data) -> bytes:
        try:
            await push(self._channel, self._handle, stdin, self._seconds)
        except Fault as fault:
            if fault.code != "closed":  # A program need not read all of its input.
                raise
        self._channel.send("close", handle=self._handle)
        return b""

    async def _collect(
        self, handle: int, sink: Callable[[bytes], Awaitable[None]] | None = None
    ) -> bytes:
        kept = bytearray()
        async for chunk in pull(self._channel, handle, self._seconds):
            if sink:
                await sink(chunk)
            else:
                room = MAX_COMMAND_OUTPUT - len(kept)
                kept += chunk[:room]
                self._truncated |= len(chunk) > room
        return bytes(kept)
