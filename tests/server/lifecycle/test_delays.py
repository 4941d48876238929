"""A sandbox is never blamed for the host's or the network's delay, and one that hangs is found."""

import asyncio

import pytest

from fumehood import BackendUnavailableError, SandboxLostError

from .conftest import sandbox_of
from .virtual_time import in_virtual_time, now

CALLS = {
    "cell": lambda session: session.execute("sleep 1.5", timeout_seconds=2),
    "command": lambda session: session.run_command(["1.5", "1000000"], timeout_seconds=2),
    "upload": lambda session: session.write_file("big", bytes(2_000_000)),
    "download": lambda session: session.read_file("notes"),
}


async def pause_host(engine, seconds):
    asyncio.get_running_loop().pause(seconds)


async def stall_network(engine, seconds):
    engine.flowing.clear()
    await asyncio.sleep(seconds)
    engine.flowing.set()


async def working_session(server):
    session = await server.create_session()
    await session.execute("x")
    await session.write_file("notes", b"kept")
    return session


async def assert_whole(session):
    result = await session.execute("x?")
    assert (result.value, result.variables, result.notices) == ("True", "kept", [])
    assert await session.read_file("notes") == b"kept"


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("delay", [pause_host, stall_network])
@pytest.mark.parametrize("seconds", [23, 400])
@in_virtual_time
async def test_a_call_outlasts_a_delay_that_is_not_the_sandboxs(
    new_server, engine, call, delay, seconds
):
    engine.can_attach = False  # So that only patience can save it.
    async with new_server() as server:
        session = await working_session(server)
        under_way = asyncio.create_task(CALLS[call](session))
        await asyncio.sleep(0.0015 if "load" in call else 1)
        await delay(engine, seconds)
        result = await under_way
        assert getattr(result, "status", "ok") == "ok" and not getattr(result, "timed_out", False)
        await assert_whole(session)


@pytest.mark.parametrize("can_attach", [False, True])
@pytest.mark.parametrize("call", CALLS)
@in_virtual_time
async def test_a_sandbox_that_hangs_is_given_up_and_its_session_kept(
    new_server, engine, call, can_attach
):
    engine.can_attach = can_attach
    async with new_server(grace_seconds=5) as server:
        session = await working_session(server)
        hung, began = await sandbox_of(engine, session), now()
        hung.hangs = True
        with pytest.raises(SandboxLostError):
            await CALLS[call](session)
        assert 5 < now() - began < 17
        result = await session.execute("x?")
        assert result.variables == "lost" and "did not answer" in result.notices[0]
        assert hung not in engine.sandboxes.values()
        assert (await (await session.list_executions())[0]).status == "ok"


@in_virtual_time
async def test_a_command_that_runs_too_long_is_killed_on_time(new_server):
    async with new_server() as server:
        session, began = await server.create_session(), now()
        assert (await session.run_command(["60", "0"], timeout_seconds=3)).timed_out
        assert now() - began == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("after", [0.0005, 1, 2.001])
@pytest.mark.parametrize("outage", [0, 100])
@in_virtual_time
async def test_a_cell_runs_once_whenever_its_connection_breaks(new_server, engine, after, outage):
    async with new_server() as server:
        session = await working_session(server)
        execution = await session.start("sleep 2")
        await asyncio.sleep(after)
        engine.refuses = True
        engine.break_links()
        await asyncio.sleep(outage)
        engine.refuses = False
        assert (await execution).status == "ok"
        assert engine.cells_run[execution.id] == 1
        await assert_whole(session)


@in_virtual_time
async def test_during_an_outage_a_call_is_refused_and_an_interrupt_is_kept(new_server, engine):
    async with new_server() as server:
        session = await working_session(server)
        execution = await session.start("sleep 500", timeout_seconds=600)
        await asyncio.sleep(1)
        engine.refuses = True
        engine.break_links()
        await asyncio.sleep(1)
        with pytest.raises(BackendUnavailableError, match="nothing was sent"):
            await session.read_file("notes")
        await session.interrupt()
        engine.refuses = False
        assert (await execution).status == "interrupted"
        await assert_whole(session)


@in_virtual_time
async def test_a_sandbox_that_stays_out_of_reach_is_given_up_with_its_lease(new_server, engine):
    async with new_server(lease_seconds=100) as server:
        session = await working_session(server)
        execution = await session.start("sleep 50")
        await asyncio.sleep(1)
        engine.refuses, began = True, now()
        engine.break_links()
        with pytest.raises(SandboxLostError, match="No engine answers"):
            await execution
        assert 100 <= now() - began < 105
        engine.refuses = False
        assert (await session.execute("x?")).variables == "lost"
        await asyncio.sleep(301)
        assert [*engine.sandboxes] == [(await session.info()).sandbox_id]


@in_virtual_time
async def test_a_server_that_starts_during_an_outage_attaches_after_it(new_server, engine):
    async with new_server(keep_sessions=True) as server:
        first = await working_session(server)
        execution = await first.start("sleep 30")
        await asyncio.sleep(1)
    engine.refuses = True
    async with new_server() as server:
        session = await server.get_session(first.id)
        await asyncio.sleep(60)
        engine.refuses = False
        assert (await (await session.get_execution(execution.id))).status == "ok"
        await assert_whole(session)
