"""Linux system calls and cgroup counters that the standard library does not wrap."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os

libc = ctypes.CDLL(None, use_errno=True)

_MFD_CLOEXEC = 1
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36


def set_dumpable(dumpable: bool) -> None:
    """Decide whether others of this uid may trace the process or open its /proc entries."""
    _prctl(_PR_SET_DUMPABLE, int(dumpable))


def adopt_orphans() -> None:
    """Keep this process the ancestor of all that it starts, daemons included. Survives exec."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def _prctl(option: int, value: int) -> None:
    if libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "prctl failed")


def set_oom_priority(first: bool, pid: int | str = "self") -> None:
    """Decide whether the OOM killer picks a process before the others."""
    # Some runtimes have no such file. The largest process is then chosen, nearly always the same.
    with contextlib.suppress(OSError):
        fd = os.open(f"/proc/{pid}/oom_score_adj", os.O_WRONLY)
        try:
            os.write(fd, b"1000" if first else b"0")
        finally:
            os.close(fd)


def set_title(title: bytes) -> None:
    """Replace the command line, which holds all of boot.py for `ps` to show and `pkill` to hit."""
    start, end = map(int, read_small("/proc/self/stat").rpartition(b")")[2].split()[45:47])
    if end - start > len(title) + 1:  # Some runtimes give no addresses.
        # When the last byte is not NUL, the kernel reads only up to the first that is.
        ctypes.memmove(start, title.ljust(end - start - 1, b"\0") + b" ", end - start)


def memory_file() -> int:
    """Return a file that takes no disk. A Python built for an old libc has no `os.memfd_create`."""
    fd: int = libc.memfd_create(b"fumehood", _MFD_CLOEXEC)
    if fd < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return fd


def dup_high(fd: int) -> int:
    """Copy `fd` to a number above those that a cell's code is likely to close or overwrite."""
    return fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 200)


def widen_pipe(fd: int, size: int) -> None:
    with contextlib.suppress(OSError):
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, size)


def read_small(path: str) -> bytes:
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, 8192)
    finally:
        os.close(fd)


def release_free_memory() -> None:
    """Give the heap's free pages back to the kernel. Only glibc keeps them, and has the call."""
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)


def private_memory() -> int:
    """The bytes of this process that a fork would come to copy."""
    _, resident, shared = read_small("/proc/self/statm").split()[:3]
    return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")


class CgroupCounter:
    """A count that the sandbox's cgroup keeps, in either cgroup version. 0 where there is none."""

    def __init__(self, key: bytes, *files: str) -> None:
        self._key = key
        self._fd = -1
        for name in files:
            with contextlib.suppress(OSError):
                self._fd = os.open("/sys/fs/cgroup/" + name, os.O_RDONLY)
                break

    def read(self) -> int:
        if self._fd < 0:
            return 0
        words = os.pread(self._fd, 1024, 0).split()
        return int(words[words.index(self._key) + 1]) if self._key in words else 0
