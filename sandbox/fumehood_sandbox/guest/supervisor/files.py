"""File operations on the workspace: read, upload, list, delete, and track changes."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections import deque
from collections.abc import Iterator

from ..common.frames import Fault, Message
from ..common.paths import HIDDEN_PREFIX, RUNTIME, WORKSPACE
from .path_resolution import open_folder, resolve

MAX_LISTED = 10_000
_MAX_LISTED_TEXT = 1_000_000
_MAX_CHANGED = 200
UPLOAD_PREFIX = HIDDEN_PREFIX + "upload-"

_FAULTS = {
    errno.ENOENT: ("file-not-found", "{path} does not exist. List the files to see what does."),
    errno.EISDIR: ("is-a-folder", "{path} is a folder. Name a file."),
    errno.ENOTDIR: ("invalid-path", "Part of {path} is not a folder. Check the path."),
    errno.ELOOP: ("invalid-path", "{path} is a link that leads nowhere. Name the file itself."),
    errno.ENAMETOOLONG: ("invalid-path", "{path} has a name over 255 bytes. Shorten it."),
    errno.EACCES: ("file-permission", "The mode of {path} forbids this. Change it with chmod."),
    errno.ENOSPC: (
        "disk-full",
        "{path} does not fit: the workspace holds at most {disk}. Any earlier file of that name "
        "is unchanged. Delete files, or use a session with a larger disk limit.",
    ),
}


def explain(error: OSError, path: str, disk: str) -> Fault:
    """Turn an error about `path` into a fault for the host. `disk` is the limit, as text."""
    code, text = _FAULTS.get(error.errno or 0, ("invalid-path", "{path}: {reason}."))
    return Fault(code, text.format(path=repr(path), disk=disk, reason=error.strerror))


@contextlib.contextmanager
def _folder(root: str, names: list[str]) -> Iterator[int]:
    fd = open_folder(root, names)
    try:
        yield fd
    finally:
        os.close(fd)


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def open_for_reading(path: str) -> tuple[int, int]:
    """Return a descriptor and the file's size. Cut output and guides may be read too."""
    root, names = resolve(path, (WORKSPACE, RUNTIME))
    with _folder(root, names[:-1]) as folder:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        fd = os.open(names[-1] if names else ".", flags, dir_fd=folder)
    info = os.fstat(fd)
    if stat.S_ISREG(info.st_mode):
        return fd, info.st_size
    os.close(fd)
    if stat.S_ISDIR(info.st_mode):
        raise _error(errno.EISDIR)
    raise Fault("invalid-path", f"{path!r} is a pipe or a socket. Name a regular file.")


class Upload:
    """A file that takes its name only once it is whole."""

    def __init__(self, path: str) -> None:
        root, names = resolve(path, (WORKSPACE,))
        if not names or path.endswith("/"):
            raise _error(errno.EISDIR)
        self._name = names[-1]
        self._temporary = UPLOAD_PREFIX + os.urandom(6).hex()
        self._folder = open_folder(root, names[:-1], create=True)
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            self.fd = os.open(self._temporary, flags, self._mode(), dir_fd=self._folder)
        except OSError:
            os.close(self._folder)
            raise

    def _mode(self) -> int:
        try:
            mode = os.lstat(self._name, dir_fd=self._folder).st_mode
        except FileNotFoundError:
            return 0o644
        if stat.S_ISDIR(mode):
            raise _error(errno.EISDIR)
        if not mode & stat.S_IWUSR:
            raise _error(errno.EACCES)
        return stat.S_IMODE(mode)

    def finish(self, keep: bool) -> None:
        folder = self._folder
        try:
            if keep:
                os.rename(self._temporary, self._name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(OSError):
                os.unlink(self._temporary, dir_fd=folder)
            os.close(folder)


def delete(path: str) -> None:
    """Remove a file, a link (not its target), or a folder with all in it."""
    root, names = resolve(path, (WORKSPACE,), follow=False)
    if not names:
        raise Fault("invalid-path", "The workspace itself cannot be deleted. Name a file in it.")
    with _folder(root, names[:-1]) as folder:
        if not stat.S_ISDIR(os.lstat(names[-1], dir_fd=folder).st_mode):
            os.unlink(names[-1], dir_fd=folder)
            return
        import shutil

        os.fchdir(folder)  # `rmtree` takes `dir_fd` only from Python 3.11.
        try:
            shutil.rmtree(names[-1])
        finally:
            os.chdir("/")


def _walk(start: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield what lies below `start`, shallowest first, and at most MAX_LISTED entries."""
    folders = deque([start])
    count = 0
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.name.startswith(HIDDEN_PREFIX):
                    continue
                try:
                    info = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                if stat.S_ISDIR(info.st_mode):
                    folders.append(entry.path)
                yield entry.path[len(WORKSPACE) + 1 :], info
                count += 1
                if count > MAX_LISTED:
                    return


def listing(path: str) -> list[Message]:
    root, names = resolve(path, (WORKSPACE,))
    os.close(open_folder(root, names))
    found = sorted(_walk("/".join([root, *names])), key=lambda item: item[0])
    if len(found) > MAX_LISTED or sum(len(name) for name, _ in found) > _MAX_LISTED_TEXT:
        raise Fault(
            "too-large",
            f"{path!r} holds more than a listing can ({MAX_LISTED:,} entries). "
            "List one of its folders, or search from a cell.",
        )
    return [
        {"path": name, "size": info.st_size, "modified": info.st_mtime}
        for name, info in found
        if not stat.S_ISDIR(info.st_mode)
    ]


class ChangeTracker:
    """Tells which files a cell created or changed."""

    def __init__(self) -> None:
        self._before: dict[str, tuple[int, int, int]] = {}

    def begin(self) -> None:
        self._before = self._scan()

    def end(self) -> list[str]:
        changed = [name for name, mark in self._scan().items() if self._before.get(name) != mark]
        return sorted(changed[:_MAX_CHANGED])

    def leave_out(self, path: str) -> None:
        """Do not count an upload as the work of the cell that is running meanwhile."""
        root, names = resolve(path, (WORKSPACE,))
        self._before["/".join(names)] = self._mark(os.lstat("/".join([root, *names])))

    def _scan(self) -> dict[str, tuple[int, int, int]]:
        return {
            name: self._mark(info)
            for name, info in _walk(WORKSPACE)
            if not stat.S_ISDIR(info.st_mode)
        }

    @staticmethod
    def _mark(info: os.stat_result) -> tuple[int, int, int]:
        return info.st_ino, info.st_size, info.st_mtime_ns
