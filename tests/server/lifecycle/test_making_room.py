"""Parking on a full server, when it works, fails or is slow."""

import asyncio

import pytest

from fumehood import BusyError, Limits, StorageError
from fumehood.sessions.admission import SLOW_SECONDS, WAIT_SECONDS
from fumehood.storage.blobs import FolderBlobStore

from .conftest import sandbox_of, statuses
from .virtual_time import in_virtual_time, now

TROUBLES = {"fails": {"archiver_fails": True}, "is slow": {"archiver_seconds": 500}}


async def troubled_session(server, engine, trouble, **options):
    session = await server.create_session(**options)
    await session.execute("x")
    vars(await sandbox_of(engine, session)).update(TROUBLES[trouble])
    return session


async def keeps_its_variables(session):
    result = await session.execute("x?")
    return (result.value, result.variables) == ("True", "kept")


@pytest.mark.parametrize("trouble", TROUBLES)
@in_virtual_time
async def test_a_session_that_cannot_be_parked_stays_and_another_makes_room(
    new_server, engine, trouble
):
    async with new_server(max_sessions=2, keep_sessions=True) as server:
        stuck = await troubled_session(server, engine, trouble, user_id="ada")
        other = await server.create_session(user_id="ada")
        began = now()
        bobs = await server.create_session(user_id="bob")
        assert now() - began < SLOW_SECONDS + 1
        assert await statuses(stuck, other) == ["idle", "parked"]

        began = now()  # It is not tried first a second time.
        await server.create_session(user_id="bob")
        assert now() - began < 1 and await statuses(stuck, bobs) == ["idle", "parked"]
        assert await keeps_its_variables(stuck)
        await stuck.close()


@pytest.mark.parametrize("trouble", TROUBLES)
@in_virtual_time
async def test_with_no_other_to_park_the_caller_is_told_to_wait(new_server, engine, trouble):
    async with new_server(max_sessions=1) as server:
        stuck = await troubled_session(server, engine, trouble)
        began = now()
        with pytest.raises(BusyError, match="parking an idle session is slow or has failed"):
            await server.create_session()
        assert await keeps_its_variables(stuck)
        assert now() - began < WAIT_SECONDS + 1
        assert await server.list_sessions() == [stuck]
        await stuck.close()


@in_virtual_time
async def test_a_large_workspace_goes_on_being_parked_for_the_next_try(new_server, engine):
    async with new_server(max_sessions=1) as server:
        large = await server.create_session()
        (await sandbox_of(engine, large)).archiver_seconds = 1.5 * WAIT_SECONDS
        with pytest.raises(BusyError):
            await server.create_session()
        await server.create_session()
        assert await statuses(large) == ["parked"]


@in_virtual_time
async def test_a_failing_blob_store_costs_no_sandbox(new_server, monkeypatch):
    async def fail(*arguments):
        raise StorageError("The disk is full.")

    async with new_server(max_sessions=1, limits=Limits(idle_seconds=60)) as server:
        session = await server.create_session()
        await session.execute("x")
        with monkeypatch.context() as patch:
            patch.setattr(FolderBlobStore, "put", fail)
            with pytest.raises(StorageError, match="disk is full"):
                await server.create_session()
            await asyncio.sleep(600)
            assert await statuses(session) == ["idle"]
        await asyncio.sleep(61)
        assert await statuses(session) == ["parked"]


@in_virtual_time
async def test_a_call_calls_off_the_parking_of_an_idle_session(new_server, engine):
    async with new_server(limits=Limits(idle_seconds=60)) as server:
        session = await troubled_session(server, engine, "is slow")
        await asyncio.sleep(70)
        began = now()
        assert await keeps_its_variables(session) and now() - began < 1
        await session.close()


@in_virtual_time
async def test_closing_does_not_wait_for_a_slow_parking(new_server, engine, tmp_path):
    async with new_server(limits=Limits(idle_seconds=60)) as server:
        session = await troubled_session(server, engine, "is slow")
        await asyncio.sleep(70)
        began = now()
        await session.close()
        assert now() - began < 1
        assert (engine.sandboxes, [*tmp_path.glob("parked/*")]) == ({}, [])


@in_virtual_time
async def test_a_sandbox_that_cannot_be_parked_at_a_stop_is_left_running(new_server, engine):
    async with new_server() as server:
        session = await troubled_session(server, engine, "fails")
    async with new_server() as server:
        assert await keeps_its_variables(await server.get_session(session.id))


@pytest.mark.parametrize(
    "lowered",
    [{"limits": Limits(memory="512MiB"), "max_memory": "1GiB"}, {"user_memory": "512MiB"}],
    ids=["memory", "user_memory"],
)
@in_virtual_time
async def test_a_session_stored_with_more_memory_wakes_with_less(new_server, engine, lowered):
    roomy = {"limits": Limits(memory="2GiB")}
    async with new_server(**roomy) as server:
        stored = await server.create_session(user_id="ada")
        await stored.write_file("notes", b"kept")
    async with new_server(**roomy | lowered, keep_sessions=True) as server:
        other = await server.create_session(Limits(memory="512MiB"), "bob")
        session = await server.get_session(stored.id)
        assert session.limits.memory == "512MiB"
        assert await session.read_file("notes") == b"kept"
        assert (await sandbox_of(engine, session)).spec.limits.memory == "512MiB"
        assert await statuses(other) == ["idle"]
    async with new_server(**roomy) as server:  # It reports what its sandbox really has.
        assert (await server.get_session(stored.id)).limits.memory == "512MiB"
    async with new_server(**roomy) as server:
        assert (await server.get_session(stored.id)).limits.memory == "2GiB"


@in_virtual_time
async def test_nothing_is_parked_for_a_session_that_would_still_not_fit(new_server):
    async with new_server(limits=Limits(memory="2GiB"), max_memory="2GiB") as server:
        idle, busy = [await server.create_session(Limits(memory="1GiB")) for _ in range(2)]
        await busy.start("sleep 50")
        with pytest.raises(BusyError, match="max_memory"):
            await server.create_session()
        assert await statuses(idle) == ["idle"]


@in_virtual_time
async def test_a_burst_of_requests_each_gets_the_room_that_was_made_for_it(new_server, engine):
    async with new_server(max_sessions=8, pool_size=2) as server:
        old = await asyncio.gather(*(server.create_session() for _ in range(8)))
        new = await asyncio.gather(*(server.create_session() for _ in range(5)))
        assert (await statuses(*old)).count("parked") == 5
        assert set(await statuses(*new)) == {"idle"} and len(engine.sandboxes) == 8


@in_virtual_time
async def test_calls_that_wait_for_one_wake_share_its_failure(new_server, engine):
    async with new_server(max_sessions=1) as server:
        parked = await server.create_session()
        stuck, began = await troubled_session(server, engine, "is slow"), now()
        calls = [parked.read_file("notes") for _ in range(8)]
        errors = await asyncio.gather(*calls, return_exceptions=True)
        assert {type(each) for each in errors} == {BusyError} and now() - began < WAIT_SECONDS + 1
        await stuck.close()


@in_virtual_time
async def test_a_creation_that_is_cancelled_parks_nothing(new_server, engine):
    async with new_server(max_sessions=2) as server:
        sessions = [
            await troubled_session(server, engine, "is slow"),
            await server.create_session(),
        ]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(server.create_session(), SLOW_SECONDS / 2)
        await asyncio.sleep(600)
        assert await statuses(*sessions) == ["idle", "idle"]


@pytest.mark.parametrize("keep_sessions", [False, True])
@in_virtual_time
async def test_a_slow_archiver_holds_up_a_stop_for_a_minute_at_most(
    new_server, engine, keep_sessions
):
    async with new_server(limits=Limits(idle_seconds=60), keep_sessions=keep_sessions) as server:
        session = await troubled_session(server, engine, "is slow")
        await asyncio.sleep(70)
        began = now()
    assert now() - began < 61
    async with new_server() as server:
        assert await keeps_its_variables(await server.get_session(session.id))


@pytest.mark.parametrize("fault", ["kill", "break", "hang"])
@in_virtual_time
async def test_a_spare_that_fails_its_rehearsal_holds_nothing_up(new_server, engine, fault):
    def spoil(sandbox, message):
        if message.get("rehearsal"):
            sandbox.hangs = True
            {"kill": sandbox.kill, "break": sandbox.link.close, "hang": list}[fault]()

    engine.on_cell = spoil
    async with new_server(pool_size=1) as server:
        await asyncio.sleep(0.1)
        assert (await (await server.create_session()).execute("x")).status == "ok"
    assert engine.sandboxes == {}
