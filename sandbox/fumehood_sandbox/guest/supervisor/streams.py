"""Files and pipes that the host reads and writes, a chunk for each request.

The host asks for every chunk, so it is never sent more than it is ready for, and a transfer
never holds up other traffic for longer than a few chunks.
"""

from __future__ import annotations

import os
from collections import deque

from ..common.frames import CHUNK, Fault
from . import files
from .event_loop import EventLoop
from .request import Request


class Stream:
    def __init__(self, loop: EventLoop, fd: int, name: str, disk: str) -> None:
        self.name = name
        self.upload: files.Upload | None = None
        self._loop = loop
        self._fd = fd
        self._disk = disk
        self._reads: deque[Request] = deque()
        self._writes: deque[Request] = deque()
        self._failure: Fault | None = None
        self._left: int | None = None
        os.set_blocking(fd, False)

    def read(self, request: Request) -> None:
        self._reads.append(request)
        self._serve_reads()

    def write(self, request: Request) -> None:
        self._writes.append(request)
        self._serve_writes()

    def end_within(self, size: int) -> None:
        """End the stream once it runs dry or `size` more bytes were read, whoever holds it open."""
        self._left = size
        self._serve_reads()

    def close(self, keep: bool) -> None:
        self._loop.forget(self._fd)
        for request in (*self._reads, *self._writes):
            request.reply()
        if self._left is None:
            os.close(self._fd)
        else:
            # A process left running on purpose would die of SIGPIPE at its next write.
            self._loop.on_readable(self._fd, self._discard)
        if self.upload:
            self.upload.finish(keep and self._failure is None)
        if keep and self._failure:
            raise self._failure

    def _serve_reads(self) -> None:
        while self._reads:
            try:
                data = os.read(self._fd, CHUNK if self._left is None else min(CHUNK, self._left))
            except BlockingIOError:
                if self._left is None:
                    break
                data = b""
            except ConnectionError:
                data = b""
            if self._left is not None:
                self._left = self._left - len(data) if data else 0
            self._reads.popleft().reply(data)
        self._loop.on_readable(self._fd, self._serve_reads if self._reads else None)

    def _serve_writes(self) -> None:
        while self._writes:
            request = self._writes[0]
            try:
                while request.payload and not self._failure:
                    request.payload = request.payload[os.write(self._fd, request.payload) :]
            except BlockingIOError:
                break
            except ConnectionError:
                self._failure = Fault("closed", f"{self.name} is no longer read.")
            except OSError as error:
                self._failure = files.explain(error, self.name, self._disk)
            self._writes.popleft()
            if self._failure:
                request.refuse(self._failure)
            else:
                request.reply()
        self._loop.on_writable(self._fd, self._serve_writes if self._writes else None)

    def _discard(self) -> None:
        try:
            if os.read(self._fd, CHUNK):
                return
        except BlockingIOError:
            return
        self._loop.forget(self._fd)
        os.close(self._fd)


class Streams:
    """The open streams, by the handle that the host chose for each."""

    def __init__(self, loop: EventLoop, disk: str) -> None:
        self._loop = loop
        self._disk = disk
        self._open: dict[int, Stream] = {}

    def add(self, handle: int, fd: int, name: str) -> Stream:
        self._open[handle] = Stream(self._loop, fd, name, self._disk)
        return self._open[handle]

    def get(self, handle: int) -> Stream:
        if handle not in self._open:
            raise Fault("closed", "The stream is closed.")
        return self._open[handle]

    def close(self, handle: int, keep: bool = False) -> None:
        if stream := self._open.pop(handle, None):
            stream.close(keep)

    def close_all(self) -> None:
        for handle in list(self._open):
            self.close(handle)
