"""Files anywhere in a sandbox. Those that a session's file calls refuse go through commands."""

import contextlib
import errno
import os
import posixpath
from collections.abc import Iterator

from ...errors import (
    DiskFullError,
    PathError,
    PathIsFolderError,
    PathNotFoundError,
    PathPermissionError,
    TooLargeError,
)
from ...sessions import Session

_BLOCK = 1 << 20
_BLOCKS_A_COMMAND = 16
"""Fewer than a command's output can hold."""

_ERRNO_BY_ERROR: dict[type[Exception], int] = {
    DiskFullError: errno.ENOSPC,
    PathIsFolderError: errno.EISDIR,
    PathNotFoundError: errno.ENOENT,
    PathPermissionError: errno.EACCES,
}
_ERRNO_BY_REASON = {
    "Is a directory": errno.EISDIR,
    "No space left on device": errno.ENOSPC,
    "No such file or directory": errno.ENOENT,
    "Not a directory": errno.ENOTDIR,
    "Permission denied": errno.EACCES,
    "Read-only file system": errno.EACCES,  # Inspect shows a model PermissionError, but not EROFS.
}


async def read(session: Session, path: str, max_bytes: int) -> bytes:
    """Raises an `OSError`, or `TooLargeError` past `max_bytes`."""
    with contextlib.suppress(PathError), _as_os_errors(path):
        return await session.read_file(path, max_bytes=max_bytes)
    data = bytearray()
    while True:
        part = (f"skip={len(data) // _BLOCK}", f"count={_BLOCKS_A_COMMAND}", "iflag=fullblock")
        chunk = await _run(session, path, ["dd", f"if={path}", f"bs={_BLOCK}", *part])
        data += chunk
        if len(data) > max_bytes:
            raise TooLargeError(f"{path!r} has more than {max_bytes:,} bytes. Read a part of it.")
        if len(chunk) < _BLOCK * _BLOCKS_A_COMMAND:
            return bytes(data)


async def write(session: Session, path: str, data: str | bytes) -> None:
    """Raises an `OSError`."""
    with contextlib.suppress(PathError), _as_os_errors(path):
        await session.write_file(path, data)
        return
    await _run(session, path, ["mkdir", "-p", "--", posixpath.dirname(path) or "."])
    await _run(session, path, ["dd", f"of={path}", f"bs={_BLOCK}"], data)


@contextlib.contextmanager
def _as_os_errors(path: str) -> Iterator[None]:
    try:
        yield
    except tuple(_ERRNO_BY_ERROR) as error:
        number = _ERRNO_BY_ERROR[type(error)]
        raise OSError(number, os.strerror(number), path) from error


async def _run(session: Session, path: str, argv: list[str], stdin: str | bytes = b"") -> bytes:
    result = await session.run_command(argv, stdin, env={"LC_ALL": "C"})
    if result.timed_out:
        raise TimeoutError(f"Reading or writing {path!r} timed out. Name a regular file.")
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").partition("\n")[0]
        reason = complaint.rpartition(": ")[2] or f"{argv[0]} ended with {result.returncode}"
        raise OSError(_ERRNO_BY_REASON.get(reason, errno.EIO), reason, path)
    return result.stdout
