"""A session and an execution on a server, for the blocking client."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from fumehood_sandbox import CommandResult, ExecutionResult, FileInfo, Output, Usage

from ..errors import SessionNotFoundError
from ..models import ExecutionInfo, SessionInfo
from .calls import PathLike
from .connection import Connection
from .transfers import Source, Upload, check_download, download_size
from .views import POLL_SECONDS, ExecutionView, SessionView


@dataclass(frozen=True)
class BlockingDownload:
    """A file on its way from a server. `chunks` yields exactly `size` bytes, or raises."""

    size: int
    chunks: Iterator[bytes]


class RemoteExecution(ExecutionView):
    """A cell that runs to its end whether or not anyone waits."""

    def __init__(self, session: "RemoteSession", info: ExecutionInfo) -> None:
        super().__init__(session, info)
        self._connection = session._connection

    def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, after waiting at most `wait_seconds` for it to end."""
        return self._note_info(self._connection.send(self._calls.poll(self.id, wait_seconds)))

    def wait(self) -> ExecutionResult:
        """Return the result. Giving up the wait does not stop the cell."""
        while self._result is None and not self.poll(wait_seconds=POLL_SECONDS).failure:
            pass
        return self._outcome()

    def cancel(self) -> None:
        """Interrupt it, or take it out of the queue. Its result then has status `interrupted`."""
        self._connection.send(self._calls.cancel(self.id))

    def stream(self) -> Iterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. A slow reader misses some output."""
        for event in self._connection.events(self._calls.events(self.id)):
            if isinstance(event, ExecutionResult):
                self._note_result(event)
            yield event


class RemoteSession(SessionView):
    """An interpreter and a workspace in a sandbox of their own. `with` closes it."""

    def __init__(self, connection: Connection, info: SessionInfo) -> None:
        super().__init__(info)
        self._connection = connection

    def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""
        return self._note_info(self._connection.send(self._calls.info()))

    def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. This is no activity either."""
        return self._connection.send(self._calls.usage())

    def export_notebook(self) -> dict[str, Any]:
        """The history as a Jupyter notebook. Write it to a `.ipynb` file with `json.dump`."""
        return self._connection.send(self._calls.export_notebook())

    def execute(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Run a cell, after those before it. If the call is given up, the cell runs on."""
        call = self._calls.execute(code, language, timeout_seconds, idempotency_key)
        return self._note_result(self._connection.send(call))

    def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> RemoteExecution:
        """Queue a cell and return at once. A repeated `idempotency_key` returns the first one."""
        call = self._calls.start(code, language, timeout_seconds, idempotency_key)
        return RemoteExecution(self, self._connection.send(call))

    def stream(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
    ) -> Iterator[Output | ExecutionResult]:
        """Run a cell. Yield its output as it is written, then its result."""
        call = self._calls.stream(code, language, timeout_seconds)
        for event in self._connection.events(call):
            yield self._note_result(event) if isinstance(event, ExecutionResult) else event

    def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        timeout_seconds: float | None = None,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Call a tool with JSON arguments. Its return value, as JSON, is the result's `data`."""
        call = self._calls.call_tool(name, arguments, timeout_seconds, idempotency_key)
        return self._note_result(self._connection.send(call))

    def get_execution(self, id: str) -> RemoteExecution:
        """Find an execution, whether it is running or in the history."""
        return RemoteExecution(self, self._connection.send(self._calls.poll(id)))

    def list_executions(self, *, last: int = 100) -> list[RemoteExecution]:
        """The newest executions, oldest first."""
        infos = self._connection.send(self._calls.list_executions(last))
        return [RemoteExecution(self, info) for info in infos]

    def interrupt(self) -> None:
        """Interrupt the running cell, if there is one."""
        self._connection.send(self._calls.interrupt())

    def run_command(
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
        return self._connection.send(call)

    def write_file(self, path: PathLike, data: Source, *, size: int | None = None) -> None:
        """Write a file whole or not at all. An open file or an iterable is streamed.

        `size`, for data that is streamed, lets a file that cannot fit be refused at once.
        """
        upload = Upload(path, self.limits.bytes_of("disk"), size)
        self._connection.send(self._calls.write_file(path, upload.content(data)))

    def read_file(self, path: PathLike, *, max_bytes: int | None = None) -> bytes:
        """Read a whole file into memory. For a large one, use `open_file`."""
        with self.open_file(path) as download:
            check_download(path, download.size, max_bytes)
            return b"".join(download.chunks)

    @contextlib.contextmanager
    def open_file(self, path: PathLike) -> Iterator[BlockingDownload]:
        """Stream a file out: the download has its `size` and its `chunks`."""
        with self._connection.open(self._calls.read_file(path)) as response:
            yield BlockingDownload(download_size(response), response.iter_bytes())

    def list_files(self, path: PathLike = ".") -> list[FileInfo]:
        """List the files in a folder and all below it, by their path in the workspace."""
        return self._connection.send(self._calls.list_files(path))

    def delete_file(self, path: PathLike) -> None:
        """Delete a file, or a folder with all that is in it."""
        self._connection.send(self._calls.delete_file(path))

    def close(self) -> None:
        """End the session, and delete its sandbox, files and history."""
        with contextlib.suppress(SessionNotFoundError):
            self._connection.send(self._calls.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
