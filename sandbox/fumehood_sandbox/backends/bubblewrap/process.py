"""One `bwrap` process. Watched through descriptors, so a sandbox costs the server no thread."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from collections.abc import Sequence

from ..base import Link
from . import pidfd


class Process:
    def __init__(self, program: str, arguments: Sequence[str], fds: Sequence[int]) -> None:
        self._socket, theirs = socket.socketpair()
        self._info, info = socket.socketpair()
        self._init_fd: int | None = None
        with theirs, info:
            for end in (self._socket, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
            try:
                self._popen = subprocess.Popen(
                    [program, "--info-fd", str(info.fileno()), *arguments],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.PIPE,
                    pass_fds=[info.fileno(), *fds],
                    env={},
                    start_new_session=True,
                )
            except OSError:
                self._socket.close()
                self._info.close()
                raise
        assert self._popen.stderr
        self._stderr = self._popen.stderr
        os.set_blocking(self._stderr.fileno(), False)

    async def init_pid(self) -> int | None:
        """The host's pid for the sandbox's PID 1, or None if bwrap failed before making it."""
        self._info.setblocking(False)
        text = b""
        with self._info:
            while b"}" not in text:
                if not (more := await asyncio.get_running_loop().sock_recv(self._info, 4096)):
                    return None
                text += more
        pid = int(json.loads(text)["child-pid"])
        try:
            self._init_fd = pidfd.of(pid)
        except ProcessLookupError:
            return None
        return pid

    async def link(self) -> Link:
        reader, writer = await asyncio.open_unix_connection(sock=self._socket.dup(), limit=1 << 20)
        self._socket.close()
        return _ProcessLink(reader, writer, self)

    def stderr_tail(self) -> str:
        said = b"" if self._stderr.closed else self._stderr.read(4000)
        return (said or b"").decode("utf-8", "replace")

    async def wait(self) -> int:
        if self._popen.poll() is None:
            loop, exited = asyncio.get_running_loop(), asyncio.Event()
            fd = pidfd.of(self._popen.pid)
            loop.add_reader(fd, exited.set)
            try:
                await exited.wait()
            finally:
                loop.remove_reader(fd)
                os.close(fd)
        return self._popen.wait()

    async def kill(self) -> None:
        """End PID 1, which takes the sandbox with it. bwrap exits once they have all gone."""
        if self._init_fd is None:
            if self._popen.returncode is None:  # Until it is reaped, the group's id is ours.
                # Its child too, which would wait for ever to be told to go on.
                os.killpg(self._popen.pid, signal.SIGKILL)
        else:
            pidfd.kill(self._init_fd)
            os.close(self._init_fd)
            self._init_fd = None
        self._socket.close()
        self._info.close()
        self._stderr.close()
        await self.wait()


class _ProcessLink(Link):
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, process: Process
    ) -> None:
        super().__init__(reader, writer)
        self._process = process

    def stderr_tail(self) -> str:
        return self._process.stderr_tail()
