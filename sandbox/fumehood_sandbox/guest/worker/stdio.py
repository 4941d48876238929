"""The worker's standard streams, which a cell may close or replace."""

from __future__ import annotations

import contextlib
import io
import os
import sys

from ..common.linux import dup_high, libc


class Stdio:
    def __init__(self) -> None:
        self._spares = [dup_high(fd) for fd in range(3)]
        for fd, name in enumerate(("stdin", "stdout", "stderr")):
            stream = _open(fd)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)

    def flush(self) -> None:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(Exception):  # A cell can put anything there.
                stream.flush()  # type: ignore[union-attr]
        libc.fflush(None)

    def repair(self) -> None:
        for fd, name in enumerate(("stdin", "stdout", "stderr")):
            os.dup2(self._spares[fd], fd)
            if not _usable(getattr(sys, f"__{name}__", None)):
                setattr(sys, f"__{name}__", _open(fd))
            if not _usable(getattr(sys, name, None)):
                setattr(sys, name, getattr(sys, f"__{name}__"))


def _open(fd: int) -> io.TextIOWrapper:
    # Each line leaves the process at once, so it keeps its order among what child processes
    # write, and outlives a crash.
    return open(
        fd, "w" if fd else "r", 1, encoding="utf-8", errors="backslashreplace", closefd=False
    )


def _usable(stream: object) -> bool:
    try:
        return stream is not None and not getattr(stream, "closed", False)
    except ValueError:  # Detached.
        return False
