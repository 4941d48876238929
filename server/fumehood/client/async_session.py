"""A session and an execution on a server, for asyncio."""

import contextlib
from collections.abc import AsyncIterable, AsyncIterator, Generator, Mapping, Sequence
from typing import Any, Literal, Self

from fumehood_sandbox import CommandResult, Download, ExecutionResult, FileInfo, Output, Usage

from ..errors import SessionNotFoundError
from ..models import ExecutionInfo, SessionInfo
from .calls import PathLike
from .connection import AsyncConnection
from .transfers import Source, Upload, check_download, download_size
from .views import POLL_SECONDS, ExecutionView, SessionView


class AsyncRemoteExecution(ExecutionView):
    """A cell that runs to its end whether or not anyone waits."""

    def __init__(self, session: "AsyncRemoteSession", info: ExecutionInfo) -> None:
        super().__init__(session, info)
        self._connection = session._connection

    async def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, after waiting at most `wait_seconds` for it to end."""
        return self._note_info(await self._connection.send(self._calls.poll(self.id, wait_seconds)))

    async def wait(self) -> ExecutionResult:
        """Return the result. Giving up the wait does not stop the cell."""
        while self._result is None and not (await self.poll(wait_seconds=POLL_SECONDS)).failure:
            pass
        return self._outcome()

    def __await__(self) -> Generator[Any, None, ExecutionResult]:
        return self.wait().__await__()

    async def cancel(self) -> None:
        """Interrupt it, or take it out of the queue. Its result then has status `interrupted`."""
        await self._connection.send(self._calls.cancel(self.id))

    async def stream(self) -> AsyncIterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. A slow reader misses some output."""
        async for event in self._connection.events(self._calls.events(self.id)):
            if isinstance(event, ExecutionResult):
                self._note_result(event)
            yield event


class AsyncRemoteSession(SessionView):
    """An interpreter and a workspace in a sandbox of their own. `async with` closes it."""

    def __init__(self, connection: AsyncConnection, info: SessionInfo) -> None:
        super().__init__(info)
        self._connection = connection

    async def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""
        return self._note_info(await self._connection.send(self._calls.info()))

    async def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. This is no activity either."""
        return await self._connection.send(self._calls.usage())

    async def export_notebook(self) -> dict[str, Any]:
        """The history as a Jupyter notebook. Write it to a `.ipynb` file with `json.dump`."""
        return await self._connection.send(self._calls.export_notebook())

    async def execute(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Run a cell, after those before it. If the call is given up, the cell runs on."""
        call = self._calls.execute(code, language, timeout_seconds, idempotency_key)
        return self._note_result(await self._connection.send(call))

    async def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> AsyncRemoteExecution:
        """Queue a cell and return at once. A repeated `idempotency_key` returns the first one."""
        call = self._calls.start(code, language, timeout_seconds, idempotency_key)
        return AsyncRemoteExecution(self, await self._connection.send(call))

    async def stream(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
    ) -> AsyncIterator[Output | ExecutionResult]:
        """Run a cell. Yield its output as it is written, then its result."""
        call = self._calls.stream(code, language, timeout_seconds)
        async for event in self._connection.events(call):
            yield self._note_result(event) if isinstance(event, ExecutionResult) else event

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        timeout_seconds: float | None = None,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Call a tool with JSON arguments. Its return value, as JSON, is the result's `data`."""
        call = self._calls.call_tool(name, arguments, timeout_seconds, idempotency_key)
        return self._note_result(await self._connection.send(call))

    async def get_execution(self, id: str) -> AsyncRemoteExecution:
        """Find an execution, whether it is running or in the history."""
        return AsyncRemoteExecution(self, await self._connection.send(self._calls.poll(id)))

    async def list_executions(self, *, last: int = 100) -> list[AsyncRemoteExecution]:
        """The newest executions, oldest first."""
        infos = await self._connection.send(self._calls.list_executions(last))
        return [AsyncRemoteExecution(self, info) for info in infos]

    async def interrupt(self) -> None:
        """Interrupt the running cell, if there is one."""
        await self._connection.send(self._calls.interrupt())

    async def run_command(
        self,
        argv: Sequence[str],
        stdin: bytes | str | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> CommandResult:
        """Run a program, with no shell, beside any cell. `stdin` has at most 5 MiB."""
        call = self._calls.run_command(argv, stdin, cwd, env, timeout_seconds, idempotency_key)
        return await self._connection.send(call)

    async def write_file(
        self, path: PathLike, data: Source | AsyncIterable[bytes], *, size: int | None = None
    ) -> None:
        """Write a file whole or not at all. An open file or an iterable is streamed.

        `size`, for data that is streamed, lets a file that cannot fit be refused at once.
        """
        upload = Upload(path, self.limits.bytes_of("disk"), size)
        await self._connection.send(self._calls.write_file(path, upload.async_content(data)))

    async def read_file(self, path: PathLike, *, max_bytes: int | None = None) -> bytes:
        """Read a whole file into memory. For a large one, use `open_file`."""
        async with self.open_file(path) as download:
            check_download(path, download.size, max_bytes)
            return b"".join([chunk async for chunk in download.chunks])

    @contextlib.asynccontextmanager
    async def open_file(self, path: PathLike) -> AsyncIterator[Download]:
        """Stream a file out: the download has its `size` and its `chunks`."""
        async with self._connection.open(self._calls.read_file(path)) as response:
            yield Download(download_size(response), response.aiter_bytes())

    async def list_files(self, path: PathLike = ".") -> list[FileInfo]:
        """List the files in a folder and all below it, by their path in the workspace."""
        return await self._connection.send(self._calls.list_files(path))

    async def delete_file(self, path: PathLike) -> None:
        """Delete a file, or a folder with all that is in it."""
        await self._connection.send(self._calls.delete_file(path))

    async def close(self) -> None:
        """End the session, and delete its sandbox, files and history."""
        with contextlib.suppress(SessionNotFoundError):
            await self._connection.send(self._calls.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
