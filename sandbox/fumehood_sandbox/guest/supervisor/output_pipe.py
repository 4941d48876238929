"""Reads the worker's stdout or stderr."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable

from ..common import linux
from ..common.truncation import TruncatingBuffer
from .event_loop import EventLoop

_PIPE_SIZE = 1024 * 1024
_MAX_UNSENT = 64 * 1024
_PAUSE_SECONDS = 0.001


class OutputPipe:
    """Collects one stream for the cell's result, and keeps the newest part for streaming.

    It is read between cells too, so a background process never blocks; what that process wrote
    goes into the next result.
    """

    def __init__(self, loop: EventLoop, name: str, limit: int, on_data: Callable[[], None]) -> None:
        self.name = name
        self._loop = loop
        self._limit = limit
        self._on_data = on_data
        self._read_fd, self.write_fd = os.pipe()
        os.set_blocking(self._read_fd, False)
        linux.widen_pipe(self._read_fd, _PIPE_SIZE)
        self._capture = TruncatingBuffer(limit, name)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unsent = b""
        self._skipped = 0
        self._listen()

    def read(self) -> int:
        """Take in all that the pipe holds."""
        total = 0
        while total < _PIPE_SIZE:
            try:
                # Small enough for malloc to use the same memory again, and not map it afresh.
                data = os.read(self._read_fd, _MAX_UNSENT)
            except BlockingIOError:
                break
            total += len(data)
            self._capture.add(data)
            self._skipped += max(len(self._unsent) + len(data) - _MAX_UNSENT, 0)
            full = len(data) == _MAX_UNSENT
            self._unsent = data if full else (self._unsent + data)[-_MAX_UNSENT:]
            if not full:
                break
        return total

    def take_unsent(self, final: bool) -> str:
        text = self._decoder.decode(self._unsent, final)
        if self._skipped:
            text = f"\n[... {self._skipped:,} bytes not streamed ...]\n{text}"
        self._unsent = b""
        self._skipped = 0
        return text

    def finish(self) -> tuple[str, bool]:
        """Return the text since the last call, and whether it was cut."""
        capture, self._capture = self._capture, TruncatingBuffer(self._limit, self.name)
        return capture.finish(), capture.truncated

    def _listen(self) -> None:
        self._loop.on_readable(self._read_fd, self._on_readable)

    def _on_readable(self) -> None:
        size = self.read()
        self._on_data()
        if size < _MAX_UNSENT // 2:
            # Waking for each line would spend the cell's own share of the CPU.
            self._loop.on_readable(self._read_fd, None)
            self._loop.later(_PAUSE_SECONDS, self._listen)
