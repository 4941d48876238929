import asyncio
import contextlib
import gc
import weakref

import pytest

from fumehood import (
    BackendUnavailableError,
    Limits,
    SessionEndedError,
    SessionNotFoundError,
    StorageError,
)
from fumehood.sessions.expiry import SWEEP_SECONDS
from fumehood.storage import AuditLog, SessionStore
from fumehood.storage.sqlite import SqliteDatabase

from .conftest import sandbox_of, statuses
from .virtual_time import in_virtual_time

HOUR = 3600


@in_virtual_time
async def test_a_session_is_parked_when_idle_and_expires_when_parked(new_server, tmp_path):
    async with new_server(limits=Limits(idle_seconds=HOUR), parked_seconds=2 * HOUR) as server:
        session = await server.create_session()
        await asyncio.sleep(HOUR - 10)
        await session.execute("x")
        await asyncio.sleep(HOUR - 10)
        assert await statuses(session) == ["idle"]
        await asyncio.sleep(2 * HOUR)
        assert await statuses(await server.get_session(session.id)) == ["parked"]
        await asyncio.sleep(SWEEP_SECONDS + 20)
        with pytest.raises(SessionEndedError, match="expired: it was parked for more than"):
            await server.get_session(session.id)
        assert [*tmp_path.glob("parked/*")] == []


@in_virtual_time
async def test_a_session_is_kept_for_its_whole_time_after_a_long_pause(new_server):
    async with new_server(parked_seconds=HOUR) as server:
        session = await server.create_session()
        asyncio.get_running_loop().pause(100 * HOUR)
        await asyncio.sleep(HOUR - 10)
        assert await statuses(await server.get_session(session.id)) == ["parked"]


@pytest.mark.parametrize("error", [RuntimeError("once"), StorageError("once")], ids=repr)
@pytest.mark.parametrize(
    ("store", "query"),
    [(AuditLog, "expire"), (SessionStore, "expiry_started_before"), (SessionStore, "parked_bytes")],
)
@in_virtual_time
async def test_a_sweep_that_fails_is_logged_and_runs_again(
    new_server, monkeypatch, caplog, store, query, error
):
    def fail_once(*arguments):
        patch.undo()
        raise error

    async with new_server(limits=Limits(idle_seconds=1), parked_seconds=HOUR) as server:
        await server.create_session()
        with monkeypatch.context() as patch:
            patch.setattr(store, query, fail_once)
            await asyncio.sleep(HOUR + 2 * SWEEP_SECONDS)
        assert "will be tried again" in caplog.text and "once" in caplog.text
        assert await server.list_sessions() == []


@in_virtual_time
async def test_the_room_that_an_expired_session_frees_counts_for_those_that_stay(new_server):
    async with new_server(max_sessions=1, parked_quota="3MiB", parked_seconds=HOUR) as server:
        old = await server.create_session(Limits(idle_seconds=1), "ada")
        await old.write_file("data", bytes(750_000))  # The simulated archive doubles it.
        await asyncio.sleep(HOUR + 10)
        new = await server.create_session(user_id="bob")
        await new.write_file("data", bytes(1_000_000))
        third = await server.create_session()
        assert await server.list_sessions() == [new, third]


@in_virtual_time
async def test_a_session_that_alone_passes_the_quota_is_not_parked_only_to_expire(new_server):
    async with new_server(max_sessions=1, parked_quota="2MiB") as server:
        session = await server.create_session()
        await session.write_file("data", bytes(750_000))
        await session.execute("x" * 900_000)
        with pytest.raises(StorageError, match="parked_quota"):
            await server.create_session()
        assert await statuses(session) == ["idle"]


@in_virtual_time
async def test_a_parked_session_that_nobody_holds_takes_no_memory(new_server):
    async with new_server(max_sessions=1) as server:
        session = await server.create_session()
        await session.write_file("notes", b"kept")
        await session.execute("x")
        assert await server.get_session(session.id) is session
        id, held = session.id, weakref.ref(session)
        del session
        await server.create_session()
        await asyncio.sleep(1)
        gc.collect()
        assert held() is None
        assert await (await server.get_session(id)).read_file("notes") == b"kept"


@in_virtual_time
async def test_a_session_closed_while_storage_fails_stays_closed(new_server, monkeypatch, caplog):
    async def fail(*arguments):
        raise StorageError("The disk has failed.")

    async with new_server() as server:
        id = (await server.create_session()).id
        with monkeypatch.context() as patch:
            patch.setattr(SqliteDatabase, "write", fail)
            await (await server.get_session(id)).close()
        await asyncio.sleep(1)
        gc.collect()
        with pytest.raises(SessionNotFoundError):
            await server.get_session(id)
        await asyncio.sleep(SWEEP_SECONDS)
        assert await server.storage.sessions.count() == 0


@in_virtual_time
async def test_an_archive_that_has_gone_missing_is_not_passed_off_as_empty(new_server, tmp_path):
    async with new_server() as server:
        session = await server.create_session()
    (tmp_path / "parked" / f"{session.id}.tar").unlink()
    async with new_server() as server:
        [notice] = (await (await server.get_session(session.id)).execute("x")).notices
        assert "archive is missing" in notice and "files and tool states are lost" in notice


async def parked_with(server, user, mebibytes):
    """A session with an archive of about that size, once another has made it give way."""
    session = await server.create_session(user_id=user)
    await session.write_file("data", bytes(mebibytes * 500_000))
    return session


@in_virtual_time
async def test_a_session_that_is_waking_costs_no_other_its_place(new_server):
    async with new_server(max_sessions=1, parked_quota="8MiB") as server:
        sessions = [await parked_with(server, *each) for each in [("a", 2), ("a", 4), ("b", 3)]]
        await sessions[1].read_file("data")
        await asyncio.sleep(SWEEP_SECONDS + 1)
        assert await server.list_sessions() == sessions


@in_virtual_time
async def test_losing_a_sandbox_does_not_put_its_session_past_the_quota(new_server, engine):
    async with new_server(max_sessions=1, parked_quota="8MiB") as server:
        sessions = [await parked_with(server, "ada", 5), await parked_with(server, "bob", 4)]
        await sessions[0].execute("x")
        (await sandbox_of(engine, sessions[0])).kill()
        await asyncio.sleep(SWEEP_SECONDS + 1)
        assert await server.list_sessions() == sessions
        await asyncio.sleep(HOUR)  # By now it would have been parked anyway.
        assert await server.list_sessions() == sessions[1:]


@in_virtual_time
async def test_a_session_that_is_asked_for_during_an_outage_does_not_expire(new_server, engine):
    async with new_server(limits=Limits(idle_seconds=60), parked_seconds=HOUR) as server:
        session = await parked_with(server, "ada", 1)
        await asyncio.sleep(120)
        engine.refuses = True
        for _ in range(4):
            await asyncio.sleep(HOUR / 2)
            with pytest.raises(BackendUnavailableError):
                await session.read_file("data")


@in_virtual_time
async def test_a_gate_that_closed_while_storage_failed_stays_closed(new_server, monkeypatch):
    async def fail(*arguments):
        raise StorageError("The disk has failed.")

    async def gates():
        return (await server.sessions.parts(id, None)).host_states

    async with new_server(max_sessions=1) as server:
        id = (await server.create_session()).id
        await (await gates()).change(add=["approved"], remove=[])
        await server.create_session()
        with monkeypatch.context() as patch, contextlib.suppress(StorageError):
            patch.setattr(SqliteDatabase, "write", fail)
            await (await gates()).change(add=["shipped"], remove=["approved"])
        await asyncio.sleep(1)
        gc.collect()
        assert (await gates()).held == []
        await asyncio.sleep(SWEEP_SECONDS)
        assert (await server.storage.sessions.get(id)).host_states == []
