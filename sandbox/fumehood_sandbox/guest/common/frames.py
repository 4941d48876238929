"""The frame codec, used by the host, the supervisor and the worker. See docs/protocol.md."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable

TYPE_CHECKING = False  # Importing `typing` would add to every sandbox's start and memory.
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]
else:
    Message = dict

VERSION = 1
MAX_FRAME = 8 * 1024 * 1024
CHUNK = 256 * 1024
"""The most bytes of a stream that one frame carries."""
MAX_CALLS_AT_ONCE = 8
MAX_CALL_BYTES = 1024 * 1024

_START = 0xF5
_END = 0x0A
_PREFIX = struct.Struct("!BII")
PADDING_SIZE = MAX_FRAME + _PREFIX.size + 1
"""This many zero bytes finish any frame that was cut short, and mark it as void."""

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class FrameError(Exception):
    """Bytes that are not a frame, or a message too large for one."""


class Fault(Exception):
    """A request that cannot be met. `code` is its kind; the message says what to do next."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def dumps(value: object) -> bytes:
    return _to_json(value).encode("utf-8", "replace")


def encode(message: Message, payload: bytes = b"") -> bytes:
    header = dumps(message)
    _check_size(len(header) + len(payload))
    return b"".join((_PREFIX.pack(_START, len(header), len(payload)), header, payload, b"\n"))


def _check_size(size: int) -> None:
    if size > MAX_FRAME:
        raise FrameError(f"a frame of {size} bytes, past the cap of {MAX_FRAME}")


class Decoder:
    """Turns a byte stream, fed in pieces of any size, into messages with their payloads."""

    def __init__(
        self, *, padded: bool = False, loads: Callable[[bytes], object] = json.loads
    ) -> None:
        self._buffer = bytearray()
        self._padded = padded
        self._loads = loads

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next(self) -> tuple[Message, bytes] | None:
        """Return the next whole frame, or None until more bytes are fed."""
        buffer = self._buffer
        while buffer:
            if self._padded and buffer[0] == 0:
                del buffer[: len(buffer) - len(buffer.lstrip(b"\0"))]
                continue
            if buffer[0] != _START:
                raise FrameError("bytes that do not start a frame")
            if len(buffer) < _PREFIX.size:
                break
            _, header_size, payload_size = _PREFIX.unpack_from(buffer)
            _check_size(header_size + payload_size)
            middle = _PREFIX.size + header_size
            end = middle + payload_size
            if len(buffer) <= end:
                break
            if self._padded and buffer[end] == 0:
                del buffer[: end + 1]
                continue
            if buffer[end] != _END:
                raise FrameError("a frame that does not end where its length says")
            with memoryview(buffer) as view:
                header, payload = bytes(view[_PREFIX.size : middle]), bytes(view[middle:end])
            del buffer[: end + 1]
            return self._parse(header), payload
        return None

    def _parse(self, header: bytes) -> Message:
        try:
            message = self._loads(header)
        except (ValueError, RecursionError):
            raise FrameError("a frame whose header is not JSON") from None
        if not isinstance(message, dict) or not isinstance(message.get("op"), str):
            raise FrameError("a frame whose header names no op")
        return message
