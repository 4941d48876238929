"""MCP over this process's stdin and stdout."""

import contextlib
import functools
import os
import sys
from collections.abc import AsyncIterator, Iterator
from typing import Any, cast

from mcp.server.stdio import stdio_server

from fumehood_skills.threads import run_in_thread

from ...access.caller import Caller
from ...models.identity import OWNER
from ...server import CodeExecutionServer
from .connection import McpConnection
from .protocol import mcp_server


async def serve_stdio(server: CodeExecutionServer) -> None:
    """Serve a started server, as its owner, until stdin closes.

    Meanwhile, whatever else the process or its children write to stdout goes to stderr.
    """
    connection = McpConnection(Caller(server, OWNER), lasting=True)
    app = mcp_server(server, lambda context: connection)
    with _claimed_wire() as wire:
        async with stdio_server(cast(Any, wire), cast(Any, wire)) as (incoming, outgoing):
            await app.run(incoming, outgoing, app.create_initialization_options())


class _Wire:
    """The part of an async text file that the SDK uses.

    The SDK's own files wait in threads that cannot be abandoned, so a silent client, or one that
    has stopped reading, would keep the server from stopping.
    """

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self._read_fd, self._write_fd = read_fd, write_fd

    async def __aiter__(self) -> AsyncIterator[str]:
        read = functools.partial(os.read, self._read_fd, 1 << 20)
        pending = bytearray()
        while chunk := await run_in_thread(read, "mcp-stdin"):
            pending += chunk
            if b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                for line in filter(bytearray.strip, lines):
                    yield line.decode(errors="replace")
        if pending.strip():
            yield pending.decode(errors="replace")

    async def write(self, text: str) -> None:
        with contextlib.suppress(ConnectionError):  # The client has gone, and stdin will say so.
            await run_in_thread(functools.partial(self._write_all, text.encode()), "mcp-stdout")

    async def flush(self) -> None:
        """Nothing is buffered."""

    def _write_all(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._write_fd, rest) :]


@contextlib.contextmanager
def _claimed_wire() -> Iterator[_Wire]:
    # Never closed: an abandoned thread may still use one, and its number must not be given out.
    read_fd, write_fd = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    try:
        yield _Wire(read_fd, write_fd)
    finally:
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
        os.dup2(read_fd, 0)
        os.dup2(write_fd, 1)
