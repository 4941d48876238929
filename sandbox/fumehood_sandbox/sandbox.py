"""One sandbox, as the host uses it."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from . import launch
from .backends import Backend, Link
from .calls import CallHandler, Calls
from .channel import Channel
from .commands import Command
from .connections import UNHURRIED, Connection
from .guest.common.frames import VERSION, Fault, FrameError, Message
from .limits import Limits
from .results import CommandResult, ExecutionResult, FileInfo, Output, Usage
from .transfers import Data, Download, pull, push

_START_SECONDS = 120
_ARCHIVE_SECONDS = 600
_EVENTS_PER_SECOND = 100
"""More than twice what an honest sandbox sends."""
_INTEGER = TypeAdapter(int)
_USAGE = TypeAdapter(Usage)
_FILES = TypeAdapter(list[FileInfo])


@dataclass
class Cell:
    """A cell or tool call that a sandbox is running."""

    id: str
    timeout_seconds: float
    on_output: Callable[[Output], None]
    result: asyncio.Future[ExecutionResult] = field(default_factory=asyncio.Future)
    began: float = field(default_factory=time.monotonic)
    on_call: CallHandler | None = None
    events: int = 0
    calls: int = 0


class Sandbox:
    """Made by `start` or `attach`. Once `ended` resolves, every call raises `sandbox-lost`."""

    def __init__(
        self, backend: Backend, id: str, link: Link, lease_seconds: float, grace_seconds: float
    ) -> None:
        self.id = id
        self.version = VERSION
        self._backend = backend
        self._channel = Channel(link, self._on_event, grace_seconds)
        self.ended = self._channel.ended
        self.ended.add_done_callback(self._on_end)
        self._lease_seconds = lease_seconds
        self._handles = itertools.count(0, 3)
        self._cell: Cell | None = None
        self._calls = Calls(self._channel)
        self._timers: dict[str, asyncio.TimerHandle] = {}

    @classmethod
    async def start(
        cls,
        backend: Backend,
        id: str,
        limits: Limits,
        pack: launch.Pack,
        *,
        lease_seconds: float,
        grace_seconds: float,
    ) -> Self:
        link = await backend.start(id, limits, launch.command())
        link.write(launch.runtime_bundle())
        sandbox = cls(backend, id, link, lease_seconds, grace_seconds)
        try:
            for names, data in launch.file_batches(pack):
                await sandbox._channel.ask("install", data, files=names, takes=_START_SECONDS)
            settings = launch.settings(limits, pack, backend.controllers)
            await sandbox._channel.ask(
                "start", takes=_START_SECONDS, lease_seconds=lease_seconds, **settings
            )
        except BaseException:
            await sandbox.destroy()
            raise
        sandbox._renew_later()
        return sandbox

    @classmethod
    async def attach(
        cls,
        backend: Backend,
        id: str,
        running: Cell | None,
        *,
        lease_seconds: float,
        grace_seconds: float,
    ) -> Self:
        """Take over a sandbox that an earlier server started, and the cell that it was running.

        The result of a cell that never reached the sandbox is cancelled.
        """
        sandbox = cls(backend, id, await backend.attach(id), lease_seconds, grace_seconds)
        channel = sandbox._channel
        resumed = channel.resume(lease_seconds=lease_seconds, execution=running and running.id)
        if running:
            sandbox._await(running)
        reply, _ = await resumed
        sandbox.version = channel.parse(_INTEGER, reply.get("version"))
        if running and reply.get("execution") != running.id:
            sandbox._release().cancel()
        sandbox._renew_later()
        return sandbox

    @property
    def misbehaved(self) -> bool:
        """Whether it was ended for breaking the protocol or missing a deadline."""
        return self._channel.misbehaved

    async def lower(self, limits: Limits) -> None:
        """Take the `cpus` and `pids` of `limits`."""
        await self._backend.lower(self.id, limits)
        await self._channel.ask("lowered", pids=limits.pids)

    def detach(self) -> None:
        """Let go, and leave the sandbox running until its lease ends or a server attaches."""
        self._channel.end("the server let go of it", misbehaved=False)

    async def destroy(self) -> None:
        self._channel.end("its session was closed", misbehaved=False)
        await self._backend.destroy(self.id)

    def run(self, cell: Cell, **request: Any) -> None:
        """Begin `code` in a `language`, or a `tool` with `arguments`. One cell runs at a time."""
        self._channel.check()
        if self._cell:
            raise Fault("busy", "A cell is running already. Wait for it, or interrupt it.")
        self._channel.send(
            "run", execution=cell.id, timeout_seconds=cell.timeout_seconds, **request
        )
        self._await(cell)

    def interrupt(self, cell_id: str) -> None:
        if self._cell and self._cell.id == cell_id and "interrupt" not in self._timers:
            self._channel.send("interrupt", execution=cell_id)
            self._timers["interrupt"] = self._channel.deadline(1, "an interrupt")

    async def run_command(
        self,
        argv: Sequence[str],
        stdin: Data,
        cwd: str | None,
        env: Mapping[str, str],
        timeout_seconds: float,
    ) -> CommandResult:
        command = Command(self._channel, next(self._handles), timeout_seconds)
        return await command.run("spawn", stdin, argv=list(argv), cwd=cwd, env=dict(env))

    async def pack_workspace(self, sink: Callable[[bytes], Awaitable[None]]) -> list[str]:
        """Stream an archive of the workspace to `sink`. Return the files that it leaves out."""
        return (await self._archive("pack", b"", sink)).splitlines()

    async def unpack_workspace(self, archive: Data) -> None:
        await self._archive("unpack", archive, None)

    @contextlib.asynccontextmanager
    async def download(self, path: str) -> AsyncIterator[Download]:
        handle = next(self._handles)
        try:
            reply, _ = await self._channel.ask("open", handle=handle, path=path)
            size = max(self._channel.parse(_INTEGER, reply.get("size")), 0)
            yield Download(size, self._exactly(size, handle, path))
        finally:
            self._channel.send("close", handle=handle)

    async def upload(self, path: str, data: Data) -> None:
        """Write a file. Unless all of it arrives, the file that had the name stays as it was."""
        handle = next(self._handles)
        try:
            await self._channel.ask("create", handle=handle, path=path)
            await push(self._channel, handle, data)
        except BaseException:
            self._channel.send("close", handle=handle)
            raise
        await self._channel.ask("commit", handle=handle, path=path)

    async def usage(self) -> Usage:
        return self._channel.parse(_USAGE, (await self._channel.ask("usage"))[0])

    async def accept(self) -> Connection:
        """Wait for a program in the sandbox to connect to its proxy."""
        handle = next(self._handles)
        await self._channel.ask("accept", handle=handle, takes=UNHURRIED)
        return Connection(self._channel, handle)

    def shut_proxy(self) -> None:
        self._channel.send("shut_proxy")

    async def list_files(self, path: str) -> list[FileInfo]:
        reply, _ = await self._channel.ask("list", path=path)
        return self._channel.parse(_FILES, reply.get("files"))

    async def delete_file(self, path: str) -> None:
        await self._channel.ask("delete", path=path)

    async def _exactly(self, size: int, handle: int, path: str) -> AsyncIterator[bytes]:
        async with contextlib.aclosing(pull(self._channel, handle)) as chunks:
            while size and (chunk := (await anext(chunks, b""))[:size]):
                size -= len(chunk)
                yield chunk
        if size:
            raise Fault("file-changed", f"{path!r} shrank while it was read. Read it again.")

    async def _archive(
        self, op: str, stdin: Data, sink: Callable[[bytes], Awaitable[None]] | None
    ) -> str:
        command = Command(self._channel, next(self._handles), _ARCHIVE_SECONDS)
        done = await command.run(op, stdin, sink)
        said = done.stderr[-2000:].decode("utf-8", "replace").strip()
        if done.returncode:
            raise Fault("archive", said or f"the archiver ended with code {done.returncode}")
        return said

    def _await(self, cell: Cell) -> None:
        self._cell = cell
        self._timers["cell"] = self._channel.deadline(cell.timeout_seconds + 1, "for a cell")

    def _release(self) -> asyncio.Future[ExecutionResult]:
        """Stop waiting for the cell, and return the future to settle."""
        assert self._cell
        result, self._cell = self._cell.result, None
        for name in ("cell", "interrupt"):
            if timer := self._timers.pop(name, None):
                timer.cancel()
        return asyncio.Future() if result.done() else result

    def _on_event(self, message: Message) -> None:
        cell = self._cell
        if cell is None or message.get("execution") != cell.id:
            raise FrameError("a message about no running cell")
        if message["op"] == "result":
            result = ExecutionResult.model_validate(message)
            self._release().set_result(result)
        elif message["op"] == "output":
            cell.events += 1
            if cell.events > _EVENTS_PER_SECOND * (1 + time.monotonic() - cell.began):
                raise FrameError("a flood of messages")
            cell.on_output(Output.model_validate(message))
        elif message["op"] == "call":
            cell.calls += 1
            self._calls.begin(message, cell.on_call, cell.calls)
        else:
            raise FrameError("a message of an unknown kind")

    def _renew_later(self) -> None:
        if not self.ended.done():
            loop = asyncio.get_running_loop()
            self._timers["lease"] = loop.call_later(self._lease_seconds / 3, self._renew)

    def _renew(self) -> None:
        if not self.ended.done():
            self._channel.ask("ping")
            self._renew_later()

    def _on_end(self, ended: asyncio.Future[str]) -> None:
        if self._cell:
            result = self._release()
            result.set_exception(self._channel.end(ended.result()))
            result.exception()  # A cell of a sandbox that failed to attach has nobody waiting.
        for timer in self._timers.values():
            timer.cancel()
