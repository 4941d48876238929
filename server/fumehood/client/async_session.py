"""A session on a server, for asyncio. A new call also gets a line in `blocking.py`."""

import base64
import contextlib
import json
from collections.abc import AsyncIterable, AsyncIterator, Mapping, Sequence
from typing import Any, Literal, Self

from fumehood_sandbox import CommandResult, Download, ExecutionResult, FileInfo, Output, Usage

from ..errors import InvalidRequestError, SessionNotFoundError
from ..models import ExecutionInfo, SessionInfo
from ..models import arguments as checked
from .async_execution import AsyncRemoteExecution
from .connection import RestConnection, parse
from .encoding import PathLike, name_segment, path_segment
from .transfers import Source, Upload, check_download


class AsyncRemoteSession:
    """An interpreter and a workspace in a sandbox of their own. `async with` closes it.

    `limits` and `states` are as of the last answer. `info()` refreshes them.
    """

    def __init__(self, rest: RestConnection, info: SessionInfo) -> None:
        self.id = info.id
        self.user_id = info.user_id
        self._rest = rest
        self._route = f"/v1/sessions/{name_segment(info.id)}"
        self._note_info(info)

    @property
    def last_info(self) -> SessionInfo:
        """The description from when it was made or found, or from the last `info()`."""
        return self._info

    async def info(self) -> SessionInfo:
        """Describe the session. This neither wakes it nor resets its idle clock."""
        return self._note_info(await self._rest.call(SessionInfo, "GET", self._route))

    async def usage(self) -> Usage | None:
        """What its sandbox is using, or None while it has none. This is no activity either."""
        return await self._rest.call(Usage | None, "GET", f"{self._route}/usage")

    async def export_notebook(self) -> dict[str, Any]:
        """The history as a Jupyter notebook. Write it to a `.ipynb` file with `json.dump`."""
        response = await self._rest.send("GET", f"{self._route}/notebook")
        notebook: dict[str, Any] = parse(response, json.loads)
        return notebook

    async def execute(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> ExecutionResult:
        """Run a cell, after those before it. If the call is given up, the cell runs on."""
        return await self._run("execute", _cell(code, language, timeout_seconds), idempotency_key)

    async def start(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> AsyncRemoteExecution:
        """Queue a cell and return at once. A repeated `idempotency_key` returns the first one."""
        route, body = f"{self._route}/executions", _cell(code, language, timeout_seconds)
        info = await self._rest.call(
            ExecutionInfo, "POST", route, body=body, idempotency_key=idempotency_key
        )
        return self._execution(info)

    async def stream(
        self,
        code: str,
        language: Literal["python", "bash"] = "python",
        timeout_seconds: float | None = None,
    ) -> AsyncIterator[Output | ExecutionResult]:
        """Run a cell. Yield its output as it is written, then its result."""
        route, body = f"{self._route}/execute", _cell(code, language, timeout_seconds)
        async with contextlib.aclosing(self._rest.events("POST", route, body=body)) as events:
            async for event in events:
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
        body = {"arguments": arguments, "timeout_seconds": timeout_seconds}
        return await self._run(f"tools/{name_segment(name)}", body, idempotency_key)

    async def get_execution(self, id: str) -> AsyncRemoteExecution:
        """Find an execution, whether it is running or in the history."""
        route = f"{self._route}/executions/{name_segment(id)}"
        return self._execution(await self._rest.call(ExecutionInfo, "GET", route))

    async def list_executions(self, *, last: int = 100) -> list[AsyncRemoteExecution]:
        """The newest executions, oldest first."""
        route, query = f"{self._route}/executions", {"last": max(last, 0)}
        infos = await self._rest.call(list[ExecutionInfo], "GET", route, query=query)
        return [self._execution(info) for info in infos]

    async def interrupt(self) -> None:
        """Interrupt the running cell, if there is one."""
        await self._rest.send("POST", f"{self._route}/interrupt")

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
        checked.command(argv, cwd, env or {})
        if not isinstance(data := checked.content(stdin or b""), bytes):
            raise InvalidRequestError("stdin cannot be streamed. Pass bytes or text.")
        body = {
            "argv": list(argv),
            "stdin": base64.b64encode(data).decode(),
            "cwd": cwd,
            "env": env,
            "timeout_seconds": timeout_seconds,
        }
        route = f"{self._route}/commands"
        return await self._rest.call(
            CommandResult, "POST", route, body=body, idempotency_key=idempotency_key
        )

    async def write_file(
        self, path: PathLike, data: Source | AsyncIterable[bytes], *, size: int | None = None
    ) -> None:
        """Write a file whole or not at all. An open file or an iterable is streamed.

        `size`, for data that is streamed, lets a file that cannot fit be refused at once.
        """
        content = Upload(path, self.limits.bytes_of("disk"), size).content(data)
        await self._rest.send("PUT", self._file_route(path), content=content)

    async def read_file(self, path: PathLike, *, max_bytes: int | None = None) -> bytes:
        """Read a whole file into memory. For a large one, use `open_file`."""
        async with self.open_file(path) as download:
            check_download(path, download.size, max_bytes)
            return b"".join([chunk async for chunk in download.chunks])

    @contextlib.asynccontextmanager
    async def open_file(self, path: PathLike) -> AsyncIterator[Download]:
        """Stream a file out: the download has its `size` and its `chunks`."""
        async with self._rest.download(self._file_route(path)) as download:
            yield download

    async def list_files(self, path: PathLike = ".") -> list[FileInfo]:
        """List the files in a folder and all below it, by their path in the workspace."""
        query = {"path": checked.path(path or ".")}
        return await self._rest.call(list[FileInfo], "GET", f"{self._route}/files", query=query)

    async def delete_file(self, path: PathLike) -> None:
        """Delete a file, or a folder with all that is in it."""
        await self._rest.send("DELETE", self._file_route(path))

    async def close(self) -> None:
        """End the session, and delete its sandbox, files and history."""
        with contextlib.suppress(SessionNotFoundError):
            await self._rest.send("DELETE", self._route)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    async def _run(self, route: str, body: dict[str, Any], key: str | None) -> ExecutionResult:
        result = await self._rest.call(
            ExecutionResult, "POST", f"{self._route}/{route}", body=body, idempotency_key=key
        )
        return self._note_result(result)

    def _execution(self, info: ExecutionInfo) -> AsyncRemoteExecution:
        return AsyncRemoteExecution(self._rest, info, self._note_result)

    def _file_route(self, path: PathLike) -> str:
        return f"{self._route}/files/{path_segment(path)}"

    def _note_info(self, info: SessionInfo) -> SessionInfo:
        self._info = info
        self.backend, self.limits, self.states = info.backend, info.limits, list(info.states)
        return info

    def _note_result(self, result: ExecutionResult) -> ExecutionResult:
        self.states = list(result.states)
        return result


def _cell(code: str, language: str, timeout_seconds: float | None) -> dict[str, Any]:
    return checked.cell(code, language) | {"timeout_seconds": timeout_seconds}
