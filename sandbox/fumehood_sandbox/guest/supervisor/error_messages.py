"""The error messages of a cell that timed out, crashed or hit a limit, with what to do next."""

from __future__ import annotations

import os
import signal

from ..common.frames import Message
from ..common.paths import WORKSPACE

_NO_NETWORK = (
    "Network is unreachable",
    "Temporary failure in name resolution",
    "Name or service not known",
    "Could not resolve host",
)


def error(name: str, message: str, traceback: str = "") -> Message:
    return {"name": name, "message": message, "traceback": traceback}


def stopped(status: str, seconds: float, traceback: str) -> Message:
    if status == "interrupted":
        return error("KeyboardInterrupt", "The cell was interrupted.", traceback)
    return error(
        "TimeoutError",
        f"The cell passed its time limit of {seconds:g} s. "
        "Split the work, or ask for more with timeout_seconds.",
        traceback,
    )


def out_of_memory(config: Message, traceback: str = "") -> Message:
    return error(
        "MemoryError",
        f"The session passed its memory limit of {config['memory']}, which files count toward. "
        "Work in smaller pieces, or delete variables and files.",
        traceback,
    )


def crash(returncode: int, traceback: str) -> Message:
    if returncode >= 0:
        return error("Crash", f"The interpreter exited with code {returncode}.")
    names = {member.value: member.name for member in signal.Signals}
    name = names.get(-returncode, f"signal {-returncode}")
    return error("Crash", f"The interpreter was killed by {name}.", traceback)


def process_limit(config: Message) -> str:
    return (
        f"The session reached its limit of {config['pids']} processes and threads, so those "
        "that this cell started were ended. Start fewer at a time."
    )


def hint_for(text: str, config: Message) -> str:
    """Explain the restriction or limit that an error's text points to, if any."""
    if "No space left on device" in text:
        for place in ("/tmp", "/dev/shm"):
            space = os.statvfs(place)
            if not space.f_bavail and os.statvfs(WORKSPACE).f_bavail:
                size = space.f_blocks * space.f_frsize >> 20
                return f"{place} holds at most {size} MiB. Delete files there, or use {WORKSPACE}."
        return f"The workspace holds at most {config['disk']}. Delete files to make room."
    if "Read-only file system" in text:
        return f"Only {WORKSPACE} and /tmp can be written."
    if any(sign in text for sign in _NO_NETWORK):
        if config["network"]:
            return "The only way out is the proxy in $https_proxy, to hosts the operator allows."
        return "This sandbox has no network. Upload the files that you need."
    return ""
