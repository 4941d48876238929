"""Turns what a caller uploads into chunks, and checks the sizes of files both ways."""

from collections.abc import AsyncIterable, Iterable, Iterator
from typing import IO, Any

from fumehood_sandbox import format_size

from ..errors import DiskFullError, InvalidRequestError, TooLargeError
from ..models import arguments as checked
from .encoding import PathLike
from .transports import Content

_CHUNK = 256 * 1024
_WHOLE = (bytes, str, bytearray, memoryview)

Source = bytes | str | IO[Any] | Iterable[bytes]


class Upload:
    """Stops at the workspace's size, since httpx reads a refusal only after it has sent all."""

    def __init__(self, path: PathLike, disk: int, size: int | None) -> None:
        self._path, self._disk = path, disk
        self._sent = 0
        self._check(size or 0)

    def content(self, data: Source | AsyncIterable[bytes]) -> Content:
        """The request's content. A file or an iterable is read only as that is sent."""
        if isinstance(data, _WHOLE):
            return self._count(data)
        if isinstance(data, AsyncIterable):
            return (self._count(chunk) async for chunk in data)
        return map(self._count, _chunks(data))

    def _count(self, piece: object) -> bytes:
        if not isinstance(piece, _WHOLE):
            raise InvalidRequestError(f"The data yields a {type(piece).__name__}. Yield bytes.")
        chunk = checked.content(piece)
        assert isinstance(chunk, bytes)
        self._sent += len(chunk)
        self._check(self._sent)
        return chunk

    def _check(self, size: int) -> None:
        if size > self._disk:
            raise DiskFullError(
                f"{str(self._path)!r} is larger than the workspace, which holds at most "
                f"{format_size(self._disk)}. Send less, or use a session with a larger disk limit."
            )


def check_download(path: PathLike, size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise TooLargeError(
            f"{str(path)!r} has {size:,} bytes, and this call returns at most "
            f"{format_size(max_bytes)}. Stream it with open_file."
        )


def _chunks(data: Any) -> Iterator[bytes]:
    if hasattr(data, "read"):  # By size, because a file's own iterator looks for line ends.
        return iter(lambda: data.read(_CHUNK) or b"", b"")
    if isinstance(data, Iterable):
        return iter(data)
    raise InvalidRequestError(
        f"The data is a {type(data).__name__}. Pass bytes, text, an open file or an iterable of "
        "bytes."
    )
