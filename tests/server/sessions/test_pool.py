import pytest

from fumehood import Limits

from ..conftest import eventually, make_server, value
from ..lab import registry


@pytest.fixture(scope="module")
async def server(backend_name):
    async with make_server(backend_name, registry(), pool_size=2, preload=["random"]) as started:
        yield started


async def waiting(server):
    """The ids of the sandboxes that no session has."""
    await server.pool_filled()
    used = {(await each.info()).sandbox_id for each in await server.list_sessions()}
    return set(await server.backend.list()) - used


async def sandbox_of(session):
    return (await session.info()).sandbox_id


async def test_a_session_takes_a_spare_which_is_replaced_and_never_reused(server):
    spares = await waiting(server)
    assert len(spares) == 2
    async with await server.create_session() as session:
        taken = await sandbox_of(session)
        assert taken in spares
        assert (
            await value(session, "import sys; 'random' in sys.modules, weigh(1)['mass']")
            == "(True, 1)"
        )
    after = await waiting(server)
    assert (len(after), taken in after) == (2, False)


async def test_a_spares_rehearsal_leaves_no_trace(server):
    await server.pool_filled()
    async with await server.create_session() as session:
        result = await session.execute("_")
        assert result.error.name == "NameError" and '"<cell 1>"' in result.error.traceback


async def test_spares_share_no_random_seed(server):
    await server.pool_filled()
    draw = "import random; random.random(), hash('a')"
    async with await server.create_session() as one, await server.create_session() as other:
        first, second = [(await value(each, draw)).split(",") for each in (one, other)]
    assert first[0] != second[0]
    assert first[1] != second[1]


async def test_a_spare_is_held_to_a_sessions_lowered_limits(server):
    spares = await waiting(server)
    async with await server.create_session(Limits(pids=12, cpus=0.2, timeout_seconds=9)) as session:
        # An rlimit, which stands in where there is no cgroup, is set once at the start.
        assert (await sandbox_of(session) in spares) == (
            "pids" in server.backend.capabilities.enforces
        )
        many = "import subprocess; [subprocess.Popen(['sleep', '500']) for _ in range(20)]"
        assert "limit of 12 processes" in (await session.execute(many)).error.message
        if session.limits.cpus:
            spin = "import time\nw, c = time.time(), time.process_time()\n"
            spin += "while time.time() - w < 1: pass\ntime.process_time() - c"
            assert float(await value(session, spin)) < 0.4


async def test_a_smaller_memory_gets_its_own_spare_after_the_first_request(backend_name):
    async with make_server(backend_name, pool_size=1) as server:
        for pooled in (False, True):
            spares = await waiting(server)
            async with await server.create_session(Limits(memory="64MiB")) as session:
                assert (await sandbox_of(session) in spares) == pooled
                hog = await session.execute("bytearray(b'x') * 90_000_000;")
                assert hog.status == "out_of_memory"


@pytest.mark.parametrize("cap", [{"max_sessions": 2}, {"max_memory": "512MiB"}])
async def test_spares_give_way_to_sessions_under_the_caps(needs_bubblewrap, cap):
    async with make_server("bubblewrap", pool_size=3, **cap) as server:
        assert len(await waiting(server)) == 2
        sessions = [await server.create_session(Limits(disk=f"{n}MiB")) for n in (8, 9)]
        assert await waiting(server) == set()
        assert [(await each.info()).status for each in sessions] == ["idle", "idle"]
        await server.create_session()
        assert (await sessions[0].info()).status == "parked"
        assert len(await server.backend.list()) == 2


async def test_a_spare_that_dies_is_replaced(server):
    dead = (await waiting(server)).pop()
    await server.backend.destroy(dead)

    async def is_full_again():
        return len(await waiting(server)) >= 2

    await eventually(is_full_again)
    assert dead not in await waiting(server)


async def test_no_spare_outlives_the_server_even_when_sessions_do(needs_docker, tmp_path):
    async with make_server("docker", pool_size=2, state_dir=tmp_path, keep_sessions=True) as server:
        kept, backend = await sandbox_of(await server.create_session()), server.backend
        await server.pool_filled()
    try:
        assert await backend.list() == [kept]
    finally:
        await backend.destroy(kept)
        await backend.close()
