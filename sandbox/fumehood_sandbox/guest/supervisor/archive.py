"""Archives the workspace as a tar stream, and extracts one. Both run in a child process."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import tarfile
from collections.abc import Iterator

from ..common.frames import CHUNK
from ..common.paths import WORKSPACE
from .files import UPLOAD_PREFIX

_GONE = (FileNotFoundError, NotADirectoryError)
"""Threads and background processes go on changing the workspace while it is archived."""
_MAX_PATH = 4095 - len(WORKSPACE) - 1
"""The longest that the kernel takes when it is extracted."""


def create() -> None:
    """Write the archive to stdout, and to stderr a line for each file that is left out."""
    space = os.statvfs(WORKSPACE)
    room = space.f_bavail * space.f_frsize
    os.chdir(WORKSPACE)
    with (
        open(1, "wb", CHUNK) as out,
        tarfile.open(fileobj=out, mode="w|", bufsize=CHUNK) as tar,
    ):
        tar.copybufsize = CHUNK  # type: ignore[attr-defined]
        folders = ["."]
        while folders:
            try:
                entries = list(os.scandir(folders.pop()))
            except _GONE:
                continue
            for entry in entries:
                if entry.name.startswith(UPLOAD_PREFIX):
                    continue
                if len(os.fsencode(entry.path)) > _MAX_PATH:
                    print(f"{entry.path[2:60]}... (nested too deeply)", file=sys.stderr, flush=True)
                    continue
                try:
                    room -= _add(tar, entry.path, room)
                except _GONE:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def _add(tar: tarfile.TarFile, path: str, room: int) -> int:
    """Add one entry. Return the room that its holes will take, since they come back as zeros."""
    info = os.lstat(path)
    holes = max(info.st_size - info.st_blocks * 512, 0) if stat.S_ISREG(info.st_mode) else 0
    if holes > room:
        print(f"{path[2:]} (a sparse file larger than the disk)", file=sys.stderr, flush=True)
        return 0
    member = tar.gettarinfo(path)
    if member is None:  # A socket.
        return 0
    if member.isdir() and member.mode & 0o500 != 0o500:
        os.chmod(path, member.mode | 0o500)
    if member.isreg():
        with _readable(path, member.mode), open(path, "rb") as file:
            tar.addfile(member, _Padded(file.fileno()))
    else:
        tar.addfile(member)
    return holes


@contextlib.contextmanager
def _readable(path: str, mode: int) -> Iterator[None]:
    if mode & stat.S_IRUSR:
        yield
        return
    os.chmod(path, mode | stat.S_IRUSR)
    try:
        yield
    finally:
        os.chmod(path, mode)


class _Padded:
    """Reads a file that a background process may be shortening, without breaking the archive."""

    def __init__(self, fd: int) -> None:
        self._fd = fd

    def read(self, size: int = CHUNK, /) -> bytes:
        return os.read(self._fd, size).ljust(size, b"\0")


def extract() -> None:
    """Extract the archive on stdin into the workspace."""
    with (
        open(0, "rb", CHUNK) as source,
        tarfile.open(fileobj=source, mode="r|", bufsize=CHUNK) as tar,
    ):
        tar.copybufsize = CHUNK  # type: ignore[attr-defined]
        # The archive can do nothing here that the session's own code could not.
        tar.extraction_filter = lambda member, _: member
        tar.extractall(WORKSPACE)
