"""A session, as its caller sees it."""

import asyncio
import contextlib
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, Self

from fumehood_sandbox import (
    Backend,
    CommandResult,
    Download,
    ExecutionResult,
    Fault,
    FileInfo,
    Limits,
    Output,
    Usage,
    format_size,
)

from ..errors import DiskFullError, TooLargeError
from ..models import SessionInfo
from ..models import arguments as checked
from ..observability import Recorder
from ..packs.tools import ToolRegistry
from .commands import Commands
from .description import describe, enforced
from .execution import Execution
from .history import History
from .lifecycle import SessionLifecycle
from .queue import ExecutionQueue
from .sandbox_access import using


class Session:
    """An interpreter and a workspace in a sandbox of their own. `async with` closes it."""

    def __init__(
        self,
        lifecycle: SessionLifecycle,
        *,
        queue: ExecutionQueue,
        history: History,
        commands: Commands,
        tools: ToolRegistry,
        backend: Backend,
        recorder: Recorder,
        close: Callable[[], Awaitable[None]],
    ) -> None:
        self.id = lifecycle.record.id
        self.user_id = lifecycle.record.user_id
        self.backend = backend.name
        self._lifecycle = lifecycle
        self._queue = queue
        self._history = history
        self._commands = commands
        self._tools = tools
        self._backend = backend
        self._recorder = recorder
        self._close = close

    @property
    def limits(self) -> Limits:
        """The limits that are really enforced."""
        return enforced(self._lifecycle.limits, self._backend)

    @property
    def states(self) -> list[str]:
        """The workflow states held now."""
        return self._lifecycle.record.states

    async def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""
        return describe(self._lifecycle, self._backend)

    async def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. This is no activity either."""
        with contextlib.suppress(Fault):
            return await sandbox.usage() if (sandbox := self._lifecycle.sandbox) else None
        return None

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
        return await _result_or_cancel(started, idempotency_key)

    async def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Execution:
        """Queue a cell and return at once. A repeated `idempotency_key` returns the first one."""
        return await self._submit(checked.cell(code, language), timeout_seconds, idempotency_key)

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
        request = checked.tool_call(self._tools.get(name), arguments)
        started = await self._submit(request, timeout_seconds, idempotency_key)
        return await _result_or_cancel(started, idempotency_key)

    async def get_execution(self, id: str) -> Execution:
        """Find an execution, whether it is running or in the history."""
        return await self._history.get(id)

    async def list_executions(self, *, last: int = 100) -> list[Execution]:
        """The newest executions, oldest first."""
        return [each async for page in self._history.executions(max(last, 0)) for each in page]

    async def export_notebook(self) -> dict[str, Any]:
        """The history as a Jupyter notebook. Write it to a `.ipynb` file with `json.dump`."""
        notebook, pages = self._history.notebook()
        async for cells in pages:
            notebook["cells"] += cells
        return notebook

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
        async with self._commands.run(argv, stdin, cwd, env, timeout_seconds) as result:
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
        entry = self._file_change("write", path, bytes=size or None)
        async with entry, using(self._lifecycle) as sandbox:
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
            using(self._lifecycle, writes=False) as sandbox,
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
        async with using(self._lifecycle, writes=False) as sandbox:
            return await sandbox.list_files(path)

    async def delete_file(self, path: str) -> None:
        """Delete a file, or a folder with all that is in it."""
        path = checked.path(path)
        async with self._file_change("delete", path), using(self._lifecycle) as sandbox:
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
    ) -> contextlib.AbstractAsyncContextManager[None]:
        self._lifecycle.check_open()
        recorder = self._recorder
        detail |= recorder.redactor.content("path", path)
        entry = recorder.begin("file", name, self.user_id, self.id, **detail)
        return recorder.watching(entry, runs_code=False)

    async def _submit(
        self, request: dict[str, Any], timeout_seconds: float | None, key: str | None
    ) -> Execution:
        seconds = checked.seconds(timeout_seconds, self._lifecycle.limits)
        progress = await self._queue.submit(request, seconds, checked.key(key))
        return Execution(progress, self._queue.cancel)


async def _result_or_cancel(execution: Execution, key: str | None) -> ExecutionResult:
    """Wait for an execution that nobody else can ask for, unless it has a key."""
    try:
        return await execution
    except asyncio.CancelledError:
        if key is None:
            await execution.cancel()
        raise
