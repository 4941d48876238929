"""The guest while the host, or the sandbox itself, is not running.

A test pauses the host by blocking its event loop. It sleeps only where time itself must pass.
"""

import asyncio
import contextlib
import os
import secrets
import select
import signal
import time
from pathlib import Path

import pytest

from ..driver import begin, opened, started, value

LEASE = 2


@pytest.fixture(scope="module")
async def backend(needs_bubblewrap):
    """Any user can see and signal the processes of their own bubblewrap sandbox."""
    async with opened("bubblewrap") as backend:
        yield backend


async def find_processes(sandbox):
    """The ids of the supervisor and the worker, as the host knows them."""
    name = secrets.token_hex(7)
    await value(sandbox, f"with open('/proc/self/comm', 'w') as file: file.write({name!r})")
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            pid, found, rest = stat.read_text(errors="replace").partition(f" ({name}) ")
            if found:
                parents[int(pid)] = int(rest.split()[1])
    # The standby has the name too, and is the worker's child.
    [pair] = [(parent, pid) for pid, parent in parents.items() if parent not in parents]
    return pair


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


async def test_a_cell_that_prints_a_lot_finishes_while_the_host_reads_nothing(backend):
    async with started(backend) as sandbox:
        _, worker = await find_processes(sandbox)
        outputs = []
        # Slowly enough to be streamed, so that it is far more than the channel's pipe holds.
        code = """
            import os, time
            for _ in range(50):
                for fd in (1, 2):
                    os.write(fd, b"x" * 65536)
                time.sleep(0.05)
            print("last line")
            display("shown")
            open("done", "w").close()
            42
            """
        cell = begin(sandbox, code, timeout=6, on_output=outputs.append)
        # Past the cell's timeout, which must not count the time that its result lay unread.
        time.sleep(6.5)
        assert Path(f"/proc/{worker}/root/workspace/done").exists()
        result = await cell.result
        assert (result.status, result.value, result.variables) == ("ok", "42", "kept")
        assert result.stdout.endswith("last line\n")
        assert result.outputs == [{"text/plain": "'shown'"}]
        assert result.duration_ms < 6000
        assert any("bytes not streamed" in output.text for output in outputs)


async def test_a_frozen_supervisor_reads_what_is_waiting_before_it_ends_its_lease(backend):
    async with started(backend, lease_seconds=LEASE) as sandbox:
        supervisor, _ = await find_processes(sandbox)
        with frozen(supervisor):
            # One read does not take in this frame, and the host's pings wait behind it.
            cell = begin(sandbox, "#" * (1 << 20) + "\n42")
            await asyncio.sleep(LEASE + 0.2)
        assert (await cell.result).value == "42"


async def test_a_sandbox_that_was_frozen_with_its_host_waits_for_the_host_to_wake(backend):
    async with started(backend, lease_seconds=LEASE) as sandbox:
        supervisor, _ = await find_processes(sandbox)
        await value(sandbox, "kept = 42")
        with frozen(supervisor):
            time.sleep(LEASE + 1.5)
        time.sleep(0.3)
        assert await value(sandbox, "kept") == 42


async def test_a_sandbox_that_was_frozen_still_ends_if_its_host_stays_silent(backend):
    async with started(backend, lease_seconds=LEASE) as sandbox:
        supervisor, _ = await find_processes(sandbox)
        ended = os.pidfd_open(supervisor)
        with frozen(supervisor):
            time.sleep(LEASE + 1.5)
        assert select.select([ended], [], [], 60)[0]
        os.close(ended)
