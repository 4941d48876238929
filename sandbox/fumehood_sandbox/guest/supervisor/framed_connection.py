"""A non-blocking connection that carries frames, to the host or to a process in the sandbox."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from ..common.frames import CHUNK, Decoder, FrameError, Message, encode
from .event_loop import EventLoop

_SMALL_READ = 16 * 1024
"""For ordinary messages. A buffer of a whole chunk is mapped and unmapped for each read."""


class FramedConnection:
    """Buffers what the other end has not read. A bad frame closes it, as the stream's end does."""

    def __init__(
        self,
        loop: EventLoop,
        read_fd: int,
        write_fd: int,
        on_message: Callable[[FramedConnection, Message, bytes], None],
        on_close: Callable[[FramedConnection], None],
    ) -> None:
        self.last_received = time.monotonic()
        """When bytes last arrived, whether or not they completed a frame."""
        self._loop = loop
        self._read_fd, self._write_fd = read_fd, write_fd
        self._on_message, self._on_close = on_message, on_close
        self._decoder = Decoder(padded=True)
        self._outbox = bytearray()
        self._read_size = _SMALL_READ
        self._closed = False
        os.set_blocking(read_fd, False)
        os.set_blocking(write_fd, False)
        loop.on_readable(read_fd, self._on_readable)

    @property
    def backlog(self) -> int:
        return len(self._outbox)

    def send(self, message: Message, payload: bytes = b"") -> None:
        self.send_frame(encode(message, payload))

    def send_frame(self, frame: bytes) -> None:
        if not self._closed:
            self._outbox += frame
            self._flush()

    def receive(self) -> bool:
        """Handle what has arrived. Return whether there was anything."""
        if self._closed:
            return False
        try:
            data = os.read(self._read_fd, self._read_size)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        self.last_received = time.monotonic()
        self._read_size = CHUNK if len(data) >= _SMALL_READ else _SMALL_READ
        self._decoder.feed(data)
        try:
            while not self._closed and (frame := self._decoder.next()):
                self._on_message(self, *frame)
        except FrameError:
            data = b""
        if not data and not self._closed:
            self.close()
            self._on_close(self)
        return bool(data)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            for fd in {self._read_fd, self._write_fd}:
                self._loop.forget(fd)
                os.close(fd)

    def _on_readable(self) -> None:
        self.receive()

    def _flush(self) -> None:
        try:
            del self._outbox[: os.write(self._write_fd, self._outbox)]
        except BlockingIOError:
            pass
        except OSError:
            self._outbox.clear()  # The other end is gone, which the read side reports.
        self._loop.on_writable(self._write_fd, self._flush if self._outbox else None)
