"""One sandbox, as the host uses it."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from . import launch
from .backends import Backend, Link, SandboxSpec
from .channel import Channel, Ending
from .commands import Command, Reserve, Sink
from .guest.common.frames import VERSION, Fault, FrameError, Message
from .limits import Limits
from .proxy_connection import ProxyConnection
from .results import CommandResult, ExecutionResult, FileInfo, Output, Usage
from .skill_calls import CallHandler, SkillCalls
from .transfers import Data, Download, pull, push
from .watchdog import Deadline

_START_SECONDS = 120
_ARCHIVE_SECONDS = 600
_EVENTS_PER_SECOND = 100
"""More than twice what an honest sandbox sends."""
_INTEGER = TypeAdapter(int)
_USAGE = TypeAdapter(Usage)
_FILES = TypeAdapter(list[FileInfo])


def _now() -> float:
    return asyncio.get_running_loop().time()


@dataclass
class Cell:
    """A cell or tool call that a sandbox is running. It can outlive the channel that began it."""

    id: str
    timeout_seconds: float
    on_output: Callable[[Output], None]
    result: asyncio.Future[ExecutionResult] = field(default_factory=asyncio.Future)
    """Fails with `sandbox-lost`, or with `not-delivered` if the cell never reached the sandbox."""
    began: float = field(default_factory=_now)
    on_call: CallHandler | None = None
    interrupted: bool = False
    events: int = 0
    calls: int = 0
    times_overdue: int = 0

    def fail(self, fault: Fault) -> None:
        if not self.result.done():
            self.result.set_exception(fault)
            self.result.exception()  # Nobody may be waiting any more.


class Sandbox:
    """Made by `start` or `attach`. Once `ended` resolves, every call raises `sandbox-lost`."""

    def __init__(
        self, backend: Backend, id: str, link: Link, lease_seconds: float, grace_seconds: float
    ) -> None:
        self.id = id
        self.version = VERSION
        self.cell: Cell | None = None
        """The running cell. If the sandbox `may_be_running`, hand it to `attach`, or fail it."""
        self._backend = backend
        ping = functools.partial(backend.ping, id)
        self._channel = Channel(link, self._on_event, ping, grace_seconds)
        self.ended = self._channel.ended
        self.ended.add_done_callback(self._on_end)
        self._lease_seconds = lease_seconds
        self._handles = itertools.count(0, 3)
        self._calls = SkillCalls(self._channel)
        self._cell_deadlines: list[Deadline] = []
        self._renewal: asyncio.TimerHandle | None = None
        self._attaching = False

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
        spec = SandboxSpec(id, pack.environment, launch.command(), limits, pack.data)
        link = await backend.start(spec)
        link.write(launch.runtime_bundle())
        sandbox = cls(backend, id, link, lease_seconds, grace_seconds)
        try:
            for names, data in launch.file_batches(pack):
                await sandbox._channel.ask("install", data, files=names, takes=_START_SECONDS)
            settings = launch.settings(limits, pack, backend.capabilities.enforces)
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
        """Connect again to a running sandbox, and take up the cell that it was running.

        Raises `sandbox-lost` if the sandbox is gone, hangs or breaks the protocol. After any other
        fault it may still be there. Either way, a failure leaves the cell as it was.
        """
        sandbox = cls(backend, id, await backend.attach(id), lease_seconds, grace_seconds)
        await sandbox._resume(running)
        return sandbox

    @property
    def may_be_running(self) -> bool:
        """Whether `ended` may mean no more than a broken connection, so that attaching may help."""
        hangs = self.cell is not None and self.cell.times_overdue > 1
        return (
            self._backend.capabilities.can_attach
            and self._channel.ending in (Ending.BROKEN, Ending.SILENT)
            and not hangs
        )

    async def lower(self, limits: Limits) -> None:
        """Take the `cpus` and `pids` of `limits`."""
        await self._backend.lower(self.id, limits)
        await self._channel.ask("lowered", pids=limits.pids)

    async def rehearse(self) -> None:
        """Run a cell that leaves no trace, so that the first real one finds its code paged in."""
        cell = Cell(f"rehearsal-{self.id}", _START_SECONDS, lambda output: None)
        self.run(cell, code="_ = 0; del _", language="python", host_states=[], rehearsal=True)
        endings: list[asyncio.Future[Any]] = [cell.result, self.ended]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        self._channel.check()

    def detach(self) -> None:
        """Let go, and leave the sandbox running until its lease ends or a server attaches."""
        self._channel.end(Ending.CLOSED, "the server let go of it")

    async def destroy(self) -> None:
        self._channel.end(Ending.CLOSED, "its session was closed")
        await self._backend.destroy(self.id)

    def run(self, cell: Cell, **request: Any) -> None:
        """Begin `code` in a `language`, or a `tool` with `arguments`. One cell runs at a time."""
        self._channel.check()
        if self.cell:
            raise Fault("busy", "A cell is running already. Wait for it, or interrupt it.")
        self._channel.send(
            "run", execution=cell.id, timeout_seconds=cell.timeout_seconds, **request
        )
        self._await(cell)

    def interrupt(self, cell_id: str) -> None:
        if self.cell and self.cell.id == cell_id and not self.cell.interrupted:
            self.cell.interrupted = True
            self._send_interrupt(self.cell)

    async def run_command(
        self,
        argv: Sequence[str],
        stdin: Data,
        cwd: str | None,
        env: Mapping[str, str],
        timeout_seconds: float,
        reserve: Reserve | None = None,
    ) -> CommandResult:
        command = Command(self._channel, next(self._handles), timeout_seconds, reserve)
        return await command.run("spawn", stdin, argv=list(argv), cwd=cwd, env=dict(env))

    async def archive_workspace(self, sink: Sink) -> list[str]:
        """Stream an archive of the workspace to `sink`. Return the files that it leaves out."""
        return (await self._archive("pack", b"", sink)).splitlines()

    async def extract_archive(self, archive: Data) -> None:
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

    async def accept(self) -> ProxyConnection:
        """Wait for a program in the sandbox to connect to its proxy."""
        handle = next(self._handles)
        await self._channel.ask("accept", handle=handle, takes=None)
        return ProxyConnection(self._channel, handle)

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

    async def _archive(self, op: str, stdin: Data, sink: Sink | None) -> str:
        command = Command(self._channel, next(self._handles), _ARCHIVE_SECONDS)
        done = await command.run(op, stdin, sink)
        said = done.stderr[-2000:].decode("utf-8", "replace").strip()
        if done.returncode:
            raise Fault("archive", said or f"the archiver ended with code {done.returncode}")
        return said

    async def _resume(self, running: Cell | None) -> None:
        channel, self._attaching = self._channel, True
        try:
            resumed = channel.resume(
                lease_seconds=self._lease_seconds, execution=running and running.id
            )
            if running:
                self._await(running)
            reply, _ = await resumed
            self.version = channel.parse(_INTEGER, reply.get("version"))
        except BaseException as error:
            self.detach()
            self._release()
            if isinstance(error, Fault) and channel.ending is Ending.BROKEN:
                raise Fault("backend-unavailable", "The connection broke again.") from None
            if isinstance(error, Fault):
                raise Fault("sandbox-lost", self.ended.result()) from None
            raise
        finally:
            self._attaching = False
        if running and reply.get("execution") != running.id:
            self._release()
            running.fail(Fault("not-delivered", "The cell never reached the sandbox."))
        elif self.cell and self.cell.interrupted:
            self._send_interrupt(self.cell)
        self._renew_later()

    def _await(self, cell: Cell) -> None:
        self.cell = cell
        left = max(cell.began + cell.timeout_seconds - _now(), 0)
        self._cell_deadlines = [self._channel.deadline(round(left, 1) + 1, "for a cell")]

    def _send_interrupt(self, cell: Cell) -> None:
        if not self.ended.done():
            self._channel.send("interrupt", execution=cell.id)
            self._cell_deadlines.append(self._channel.deadline(1, "an interrupt"))

    def _release(self) -> None:
        """Stop waiting for the cell."""
        self.cell = None
        self._cancel_deadlines()

    def _cancel_deadlines(self) -> None:
        while self._cell_deadlines:
            self._cell_deadlines.pop().cancel()

    def _on_event(self, message: Message) -> None:
        cell = self.cell
        if cell is None or message.get("execution") != cell.id:
            raise FrameError("a message about no running cell")
        if message["op"] == "result":
            result = ExecutionResult.model_validate(message)
            self._release()
            if not cell.result.done():
                cell.result.set_result(result)
        elif message["op"] == "output":
            cell.events += 1
            if cell.events > _EVENTS_PER_SECOND * (1 + _now() - cell.began):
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
            self._renewal = loop.call_later(self._lease_seconds / 3, self._renew)

    def _renew(self) -> None:
        if not self.ended.done():
            self._channel.ask("ping")
            self._renew_later()

    def _on_end(self, ended: asyncio.Future[str]) -> None:
        self._cancel_deadlines()
        if self._renewal:
            self._renewal.cancel()
        if (cell := self.cell) and not self._attaching:
            if cell.interrupted or _now() > cell.began + cell.timeout_seconds:
                cell.times_overdue += self._channel.ending is Ending.SILENT
            if not self.may_be_running:
                cell.fail(self._channel.end(Ending.CLOSED, ended.result()))
