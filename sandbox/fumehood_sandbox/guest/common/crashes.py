"""How the supervisor learns why a worker died: its exit code and its `faulthandler` log."""

from __future__ import annotations

import faulthandler
import os

from .. import RUNTIME_PACKAGE
from . import linux

OUT_OF_MEMORY_EXIT = 77
"""The worker's exit code when an rlimit, not the OOM killer, stopped it."""

_WORKERS_FD = 3
_MAX_BYTES = 16 * 1024


def enable_crash_log() -> None:
    """In a new worker, move the log out of a cell's way and have Python write to it."""
    faulthandler.enable(linux.dup_high(_WORKERS_FD), False)
    os.close(_WORKERS_FD)


class CrashLog:
    def __init__(self) -> None:
        self.fd = linux.memory_file()

    def clear(self) -> None:
        if os.lseek(self.fd, 0, os.SEEK_END):
            os.ftruncate(self.fd, 0)
            os.lseek(self.fd, 0, os.SEEK_SET)

    def traceback(self) -> str:
        """The newest stack, outermost call first, without the runtime's frames."""
        text = os.pread(self.fd, _MAX_BYTES, 0).decode("utf-8", "replace")
        lines = text.rpartition("Fatal Python error")[2].splitlines()
        frames = [line for line in reversed(lines) if line.startswith('  File "')]
        ours = (f'  File "<{RUNTIME_PACKAGE}', '  File "<string>"', '  File "<frozen')
        frames = [frame for frame in frames if not frame.startswith(ours)]
        return "\n".join(["Traceback (most recent call last):", *frames, ""]) if frames else ""
