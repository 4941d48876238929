"""A session, as its caller sees it."""

import asyncio
import contextlib
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Self

from fumehood_sandbox import (
    CommandResult,
    Download,
    ExecutionResult,
    FileInfo,
    Limits,
    Output,
    Usage,
    format_size,
)

from ..errors import DiskFullError, TooLargeError, faults_as_errors
from ..models import SessionInfo
from ..models import arguments as checked
from .execution import Execution
from .hosting import Hosting
from .notebook import notebook
from .queue import ExecutionQueue
from .residence import Residence


class Session:
    """An interpreter and a workspace in a sandbox of their own. `async with` closes it."""

    def __init__(
        self, hosting: Hosting, residence: Residence, close: Callable[[], Awaitable[None]]
    ) -> None:
        self.id = residence.record.id
        self.user_id = residence.record.user_id
        self.backend = hosting.backend.name
        self._hosting = hosting
        self._residence = residence
        self._queue = ExecutionQueue(hosting, residence)
        self._close = close

    @property
    def limits(self) -> Limits:
        """The limits that are really enforced."""
        limits = self._residence.record.limits
        if "cpu" in self._hosting.backend.controllers:
            return limits
        return limits.model_copy(update={"cpus": None})

    @property
    def states(self) -> list[str]:
        """The workflow states held now."""
        return self._residence.states

    async def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""
        residence, controllers = self._residence, self._hosting.backend.controllers
        record = residence.record
        return SessionInfo(
            id=self.id,
            backend=self.backend,
            sandbox_id=record.sandbox_id,
            limits=self.limits,
            enforced_by={
                "memory": "cgroup" if "memory" in controllers else "rlimit",
                "pids": "cgroup" if "pids" in controllers else "rlimit",
                "cpus": "cgroup" if "cpu" in controllers and record.limits.cpus else None,
            },
            states=self.states,
            status="busy" if residence.busy else "parked" if residence.parked else "idle",
            user_id=self.user_id,
            created_at=record.created_at,
            used_at=record.used_at,
            notice=record.loss,
        )

    async def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. This is no activity either."""
        return await self._residence.usage()

    async def execute(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Run a cell, after those before it. Cancelling the call interrupts it."""
        started = await self.start(code, language, timeout_seconds, idempotency_key=idempotency_key)
        return await _own(started, idempotency_key)

    async def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Execution:
        """Queue a cell and return at once. A repeated `idempotency_key` returns the first one."""
        return self._submit(checked.cell(code, language), timeout_seconds, idempotency_key)

    async def stream(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
    ) -> AsyncIterator[Output | ExecutionResult]:
        """Run a cell. Yield its output as it is written, then its result."""
        async for event in (await self.start(code, language, timeout_seconds)).stream():
            yield event

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        timeout_seconds: float | None = None,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Call a tool with JSON arguments. Its return value, as JSON, is the result's `data`."""
        request = checked.tool_call(self._hosting.catalogue.registry.get(name), arguments)
        return await _own(self._submit(request, timeout_seconds, idempotency_key), idempotency_key)

    async def get_execution(self, id: str) -> Execution:
        """Find an execution, whether it is running or in the history."""
        return self._queue.get(id)

    async def list_executions(self, *, last: int = 100) -> list[Execution]:
        """The newest executions, oldest first."""
        return self._queue.history(max(last, 0))

    async def export_notebook(self) -> dict[str, Any]:
        """The history as a Jupyter notebook. Write it to a `.ipynb` file with `json.dump`."""
        history = [execution._record for execution in self._queue.history(-1)]
        pack = self._hosting.config.name
        return await asyncio.to_thread(notebook, self._residence.record, history, pack)

    async def interrupt(self) -> None:
        """Interrupt the running cell, if there is one."""
        self._queue.interrupt()

    async def run_command(
        self,
        argv: Sequence[str],
        stdin: bytes | str | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
    ) -> CommandResult:
        """Run a program, with no shell, beside any cell. `env` adds to the sandbox's own."""
        checked.command(argv, cwd, env or {})
        seconds = self._deadline(timeout_seconds)
        data, recorder = checked.content(stdin or b""), self._hosting.recorder
        # A shell or an interpreter may take its program from stdin, so that is recorded too.
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        command = {"argv": list(argv), "cwd": cwd, "env": list(env or ()), "stdin": text}
        detail = recorder.redactor.content("command", command)
        entry = recorder.begin("command", argv[0], self.user_id, self.id, **detail)
        with recorder.watching(entry, runs_code=True):
            async with self._residence.sandbox() as sandbox:
                result = await sandbox.run_command(argv, data, cwd, env or {}, seconds)
            entry.detail["returncode"] = result.returncode
            if result.timed_out or result.returncode:
                entry.outcome = "timeout" if result.timed_out else "error"
        return result

    async def write_file(
        self, path: str, data: bytes | str | AsyncIterable[bytes], *, size: int | None = None
    ) -> None:
        """Write a file whole or not at all, making its folders.

        `size`, for data that is streamed, lets a file that cannot fit be refused at once.
        """
        content = checked.content(data)
        size = len(content) if isinstance(content, bytes) else size
        if size and size > (disk := self.limits.bytes_of("disk")):
            raise DiskFullError(
                f"{path!r} has {size:,} bytes, and the workspace holds at most "
                f"{format_size(disk)}. Send less, or use a session with a larger disk limit."
            )
        path = checked.path(path)
        with self._file_change("write", path, bytes=size or None):
            async with self._residence.sandbox() as sandbox:
                await sandbox.upload(path, content)

    async def read_file(self, path: str, *, max_bytes: int | None = None) -> bytes:
        """Read a whole file into memory. For a large one, use `open_file`."""
        async with self.open_file(path) as download:
            if max_bytes is not None and download.size > max_bytes:
                raise TooLargeError(
                    f"{path!r} has {download.size:,} bytes, and this call returns at most "
                    f"{format_size(max_bytes)}. Read a part from a cell, or download it over REST."
                )
            return b"".join([chunk async for chunk in download.chunks])

    @contextlib.asynccontextmanager
    async def open_file(self, path: str) -> AsyncIterator[Download]:
        """Stream a file out: the download has its `size` and its `chunks`."""
        path = checked.path(path)
        async with (
            self._residence.sandbox(writes=False) as sandbox,
            sandbox.download(path) as download,
        ):
            # A sandbox can claim any size, and a sparse file really has any.
            if download.size > (most := self.limits.bytes_of("memory")):
                raise TooLargeError(
                    f"{path!r} has {download.size:,} bytes, more than the session's "
                    f"{format_size(most)} can hold, so it is mostly holes. Compress it in a cell."
                )
            yield download

    async def list_files(self, path: str = ".") -> list[FileInfo]:
        """List the files in a folder and all below it, by their path in the workspace."""
        path = checked.path(path or ".")
        async with self._residence.sandbox(writes=False) as sandbox:
            return await sandbox.list_files(path)

    async def delete_file(self, path: str) -> None:
        """Delete a file, or a folder with all that is in it."""
        path = checked.path(path)
        with self._file_change("delete", path):
            async with self._residence.sandbox() as sandbox:
                await sandbox.delete_file(path)

    async def close(self) -> None:
        """End the session, and delete its sandbox, files and history."""
        await self._close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<Session {self.id}>"

    def _file_change(
        self, name: str, path: str, **detail: Any
    ) -> contextlib.AbstractContextManager[None]:
        recorder = self._hosting.recorder
        detail |= recorder.redactor.content("path", path)
        entry = recorder.begin("file", name, self.user_id, self.id, **detail)
        return recorder.watching(entry, runs_code=False)

    def _deadline(self, timeout_seconds: float | None) -> float:
        with faults_as_errors():
            return self._residence.record.limits.deadline(checked.seconds(timeout_seconds))

    def _submit(
        self, request: dict[str, Any], timeout_seconds: float | None, key: str | None
    ) -> Execution:
        return self._queue.submit(request, self._deadline(timeout_seconds), checked.key(key))


async def _own(execution: Execution, key: str | None) -> ExecutionResult:
    """Wait for an execution that nobody else can ask for, unless it has a key."""
    try:
        return await execution
    except asyncio.CancelledError:
        if key is None:
            await execution.cancel()
        raise
