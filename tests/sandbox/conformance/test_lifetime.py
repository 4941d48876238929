import asyncio
import os

import pytest

from fumehood_sandbox import Fault, Limits, Pack, Sandbox, paths
from tests.sandbox.driver import begin, started, under_way, value


async def test_a_sandbox_is_listed_until_it_is_destroyed(backend):
    async with started(backend) as sandbox:
        assert await backend.list() == [sandbox.id]
    assert await backend.list() == []
    await sandbox.destroy()


async def test_destroying_a_sandbox_fails_its_cell_and_every_later_call(backend):
    async with started(backend) as sandbox:
        cell = await under_way(sandbox, "print('going')\nwhile True: pass")
    for call in (cell.result, sandbox.list_files(".")):
        with pytest.raises(Fault, match="its session was closed"):
            await call
    with pytest.raises(Fault, match="its session was closed"):
        begin(sandbox, "1")


async def test_a_sandbox_that_is_killed_from_outside_is_noticed(backend):
    async with started(backend) as sandbox:
        await backend.destroy(sandbox.id)
        assert "ended or was killed" in await sandbox.ended


async def test_a_sandbox_ends_by_itself_when_its_lease_is_not_renewed(backend, monkeypatch):
    monkeypatch.setattr(Sandbox, "_renew", lambda self: None)
    async with started(backend, lease_seconds=0.5) as sandbox:
        async with asyncio.timeout(60):
            assert "ended or was killed" in await sandbox.ended


async def test_a_pack_arrives_whole_and_is_loaded_before_the_first_cell(backend):
    files = {f"{paths.TOOLS}/shipped.py": b"ANSWER = 42", f"{paths.TOOLS}/big": b"ab" * (5 << 20)}
    async with started(backend, Pack(files, preload=["shipped"])) as sandbox:
        assert await value(sandbox, "import sys\nsys.modules['shipped'].ANSWER") == 42
        assert await value(sandbox, f"open('{paths.TOOLS}/big').read() == 'ab' * (5 << 20)")


async def test_a_pack_that_fails_to_load_says_why_and_leaves_no_sandbox(backend):
    with pytest.raises(Fault, match="No module named 'absent'") as caught:
        async with started(backend, Pack(preload=["absent"])):
            pass
    assert caught.value.code == "pack"
    assert await backend.list() == []


@pytest.mark.parametrize("turns", [1, 2, 4, 8])
async def test_a_start_that_is_cancelled_leaves_no_sandbox(backend, turns):
    id = f"cancelled-{os.urandom(6).hex()}"
    start = asyncio.create_task(
        Sandbox.start(
            backend,
            id,
            Limits(),
            Pack(environment=backend.environment),
            lease_seconds=60,
            grace_seconds=30,
        )
    )
    for _ in range(turns):
        await asyncio.sleep(0)
    start.cancel()
    with pytest.raises(asyncio.CancelledError):
        await start
    async with started(backend) as later:  # By now, whatever was under way has landed.
        assert await backend.list() == [later.id]


async def test_the_smallest_limits_still_run_a_cell(backend):
    async with started(backend, memory="32MiB", disk="1MiB", pids=8, output=256) as sandbox:
        assert await value(sandbox, "import os\nos.system('true')") == 0
