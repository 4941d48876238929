"""Runs bash cells. Each is a new shell with the last one's variables, functions and folder."""

from __future__ import annotations

import os
import sys

from ..common import linux

# Bash keeps these itself; most cannot be assigned.
_OWN = (
    "BASH*|COMP_*|DIRSTACK|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|LINENO|OLDPWD|PIPESTATUS|PPID|PWD"
    "|IFS|RANDOM|SECONDS|SHELLOPTS|SHLVL|SRANDOM|UID|_|__fh*"
)
# The state is kept in the worker, so that it rolls back with the Python variables.
_DRIVER = (
    "__fh_dump() {{ local IFS=$'\\n' __fh; for __fh in $(compgen -v); do case $__fh in {own})"
    ' ;; *) printf "%s\\0" "$__fh"; declare -p "$__fh"; printf "\\0";; esac; done;'
    ' printf "\\0"; }};'
    " __fh_save() {{ __fh_dump; declare -f; printf 'cd %q\\n' \"$PWD\"; }};"
    " __fh_dump >&{state}; source /dev/fd/{earlier} 2>/dev/null;"
    " trap '{{ set +eux; __fh_save >&{state}; }} 2>/dev/null' EXIT;"
    " IFS= read -r -d '' __fh_code <&{code}; eval \"$__fh_code\""
)


class ExitStatus(Exception):
    """A bash cell whose last command failed."""


def shell_path() -> str:
    return next((path for path in ("/bin/bash", "/usr/bin/bash") if os.path.exists(path)), "sh")


class BashShell:
    def __init__(self) -> None:
        self._earlier = b""

    def run_cell(self, code: str) -> None:
        import subprocess

        from .notebook_syntax import unfence

        if shell_path() == "sh":
            raise FileNotFoundError("This sandbox's image has no bash. Use a Python cell.")
        contents = {"code": unfence(code).encode(), "earlier": self._earlier, "state": b""}
        fds = {name: _memory_file(data) for name, data in contents.items()}
        try:
            sys.stdout.flush()
            argv = [shell_path(), "-c", _DRIVER.format(own=_OWN, **fds), "bash"]
            status = subprocess.call(argv, pass_fds=list(fds.values()))
            self._take_state(os.pread(fds["state"], os.fstat(fds["state"]).st_size, 0))
        finally:
            for fd in fds.values():
                os.close(fd)
        if status:
            raise ExitStatus(f"exit status {status}")

    def _take_state(self, dump: bytes) -> None:
        """Keep what differs from a new shell, so that changes to os.environ still get through."""
        parts = dump.split(b"\0\0")
        if len(parts) != 3:  # The cell replaced the shell, or its EXIT trap.
            return
        new, now = (_declarations(part) for part in parts[:2])
        lines = [b"unset " + name + b"\n" for name in new.keys() - now.keys()]
        lines += [line for name, line in now.items() if new.get(name) != line]
        self._earlier = b"".join(lines) + parts[2]


def _declarations(dump: bytes) -> dict[bytes, bytes]:
    words = dump.split(b"\0")
    return dict(zip(words[::2], words[1::2], strict=False))


def _memory_file(data: bytes) -> int:
    import fcntl

    low = linux.memory_file()
    os.pwrite(low, data, 0)
    fd = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, 100)  # Scripts use the low numbers themselves.
    os.close(low)
    return fd
