"""Measures the sandbox's use of memory, disk, CPU and processes."""

from __future__ import annotations

import contextlib
import os

from ..common import linux
from ..common.frames import Message
from ..common.paths import WORKSPACE
from . import processes

_MEMORY_FILES = ("memory.current", "memory/memory.usage_in_bytes")


def measure() -> Message:
    table = [process for process in processes.table().values() if process.alive]
    space = os.statvfs(WORKSPACE)
    disk = (space.f_blocks - space.f_bfree) * space.f_frsize
    # With no cgroup, the largest process stands for all: forks share most of their pages.
    memory = disk + max(process.pages for process in table) * os.sysconf("SC_PAGE_SIZE")
    for name in _MEMORY_FILES:
        with contextlib.suppress(OSError):
            memory = int(linux.read_small(f"/sys/fs/cgroup/{name}"))
    return {
        "memory_bytes": memory,
        "disk_bytes": disk,
        "cpu_seconds": sum(process.ticks for process in table) / os.sysconf("SC_CLK_TCK"),
        "processes": sum(process.threads for process in table),
    }
