"""What a session and an execution offer, whether they are embedded or behind a client."""

from collections.abc import AsyncIterable, AsyncIterator, Generator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Literal, Protocol, Self

from fumehood_sandbox import (
    CommandResult,
    Download,
    ExecutionResult,
    FileInfo,
    Limits,
    Output,
    Usage,
)
from fumehood_skills import SessionProtocol

from .sessions import ExecutionInfo, SessionInfo


class ExecutionLike(Protocol):
    """An `Execution` or an `AsyncRemoteExecution`, as a type. Await it for its result.

    It is one cell or tool call, which runs to its end whether or not anyone waits.
    """

    @property
    def id(self) -> str:
        """What `get_execution` finds it by."""

    @property
    def session_id(self) -> str:
        """The session that it runs in."""

    @property
    def done(self) -> bool:
        """Whether it is known to have an outcome. A client learns that only from an answer."""

    async def poll(self, *, wait_seconds: float = 0) -> ExecutionInfo:
        """Report how it stands, once it ends or `wait_seconds` pass.

        An error that it met in place of a result is reported as `failure`, and not raised.
        """

    async def wait(self) -> ExecutionResult:
        """Return the result, or raise the error that it met in place of one, as often as asked.

        Cancelling the wait does not stop the cell.
        """

    def __await__(self) -> Generator[Any, None, ExecutionResult]:
        """The same as `wait()`."""

    async def cancel(self) -> None:
        """Interrupt it, or take it out of the queue, without waiting for it to end.

        Its result then has status `interrupted`. If it has ended already, nothing happens.
        """

    def stream(self) -> AsyncIterator[Output | ExecutionResult]:
        """Yield output as it is written, then the result. Raise where `wait()` would.

        A slow or late reader misses some output, and still gets the result. Leaving early does
        not stop the cell.
        """


class SessionLike(SessionProtocol, Protocol):
    """A `Session` or an `AsyncRemoteSession`, as a type. `async with` closes it.

    It extends `SessionProtocol`, the three methods that the built-in skills need, and it grows
    with each release: annotate with this, and implement that one.

    Code that fails is a result. An exception is a `FumehoodError`, and means that the request or
    the sandbox failed. Any call may raise `InvalidRequestError` for a wrong argument. One that
    needs the sandbox wakes a parked session, and may raise `BusyError` if there is no room for it,
    `SandboxError` if it fails, and `SessionNotFoundError` once the session is closed.
    """

    @property
    def id(self) -> str:
        """What `get_session` finds it by."""

    @property
    def user_id(self) -> str | None:
        """Its owner, or None if an embedded server made it for no user."""

    @property
    def backend(self) -> str:
        """The name of what isolates it."""

    @property
    def limits(self) -> Limits:
        """The limits that are really enforced. A client has them as of its last answer."""

    @property
    def states(self) -> list[str]:
        """The workflow states held. A client has them as of its last answer."""

    async def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""

    async def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. Like `info`, it wakes nothing."""

    async def execute(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Run a cell, after those before it, and return its result.

        `timeout_seconds` defaults to that of `limits`, and raises `LimitError` if it is over their
        most. A repeated `idempotency_key` gets the first call's outcome and runs nothing, or raises
        `ConflictError` if the request differs. Whether cancelling the call stops the cell is up to
        the implementation: to be sure, use `start` and `cancel`.
        """

    async def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionLike:
        """Queue a cell as `execute` does, and return at once. A full queue raises `BusyError`."""

    def stream(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
    ) -> AsyncIterator[Output | ExecutionResult]:
        """Start a cell when the first item is asked for, and yield as `ExecutionLike.stream`."""

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        timeout_seconds: float | None = None,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Call a tool with JSON arguments, queued as a cell is. `data` has its return value.

        An unknown name raises `ToolNotFoundError`. A tool that raises, or whose required states
        are not held, gives a result with an `error`.
        """

    async def get_execution(self, id: str) -> ExecutionLike:
        """Find an execution, queued, running or past, or raise `ExecutionNotFoundError`."""

    async def list_executions(self, *, last: int = 100) -> Sequence[ExecutionLike]:
        """The `last` newest executions, oldest first."""

    async def export_notebook(self) -> dict[str, Any]:
        """The history as the JSON data of a Jupyter notebook."""

    async def interrupt(self) -> None:
        """Interrupt the running cell, if there is one, without waiting. Queued cells still run."""

    async def run_command(
        self,
        argv: Sequence[str],
        stdin: bytes | str | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        timeout_seconds: float | None = None,
    ) -> CommandResult:
        """Run a program, with no shell, beside any cell. `env` adds to the sandbox's own.

        A program that fails, cannot start or times out is a result, with its exact bytes.
        """

    async def write_file(
        self, path: str, data: bytes | str | AsyncIterable[bytes], *, size: int | None = None
    ) -> None:
        """Write a file whole or not at all, making its folders. Text is written as UTF-8.

        An iterable is read as it is sent. A file that does not fit raises `DiskFullError`: at once,
        if `size` says so. Here and below, a path outside the workspace raises `PathError`.
        """

    async def read_file(self, path: str, *, max_bytes: int | None = None) -> bytes:
        """Read a whole file into memory. Raise as `open_file` does.

        A file of over `max_bytes` raises `TooLargeError`, and is not read.
        """

    def open_file(self, path: str) -> AbstractAsyncContextManager[Download]:
        """Stream a file out. The download's `chunks` can be read until the block is left.

        Entering it raises `PathNotFoundError` or `PathIsFolderError` if the path names no file.
        """

    async def list_files(self, path: str = ".") -> list[FileInfo]:
        """List the files in a folder and all below it, by their path in the workspace."""

    async def delete_file(self, path: str) -> None:
        """Delete a file, or a folder with all that is in it, or raise `PathNotFoundError`."""

    async def close(self) -> None:
        """End the session, and delete its sandbox, files and history. It may be called again."""

    async def __aenter__(self) -> Self:
        """Return the session."""

    async def __aexit__(self, *exception: object) -> None:
        """Close the session."""
