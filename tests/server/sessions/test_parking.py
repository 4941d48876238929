import asyncio
import os

import pytest

from fumehood import BusyError, Limits, SandboxError, SessionEndedError
from fumehood_sandbox import Sandbox

from ..conftest import eventually, make_server, running, value
from ..lab import registry

ODD_FILES = """
import os, socket
os.makedirs("a/empty"); os.makedirs("shut"); open("shut/in", "w").write("in"); os.chmod("shut", 0)
open("a/run.sh", "w").write("echo hi"); os.chmod("a/run.sh", 0o755); os.utime("a/run.sh", (5, 5))
os.symlink("/etc/passwd", "out"); os.link("a/run.sh", "twin"); os.mkfifo("pipe")
open("secret", "w").write("s"); os.chmod("secret", 0)
open(b"latin-\\xb5", "w").write("u"); open("é " + "n" * 200, "w").close()
socket.socket(socket.AF_UNIX).bind("sock")
open("holes", "w").truncate(10**11)
"""
LISTING = (
    "chmod u+rx shut; find . -mindepth 1 ! -name holes ! -name sock -printf '%p %y %m %n %l\n'"
)


async def is_parked(session):
    return (await session.info()).status == "parked"


async def test_an_idle_session_is_parked_and_its_files_come_back(backend_name):
    async with make_server(backend_name, registry()) as server:
        session = await server.create_session(Limits(idle_seconds=0.5))
        data = os.urandom(3_000_000)
        await session.write_file("data/blob", data)
        await session.execute("x = weigh(1)")

        async def is_freed():
            return await is_parked(session) and not await server.backend.list()

        await eventually(is_freed)  # Asking after it does not reset its idle clock.
        assert await (await server.get_session(session.id)).read_file("data/blob") == data
        result = await session.execute("x")
        assert (result.error.name, result.variables, result.states) == ("NameError", "lost", [])
        assert "files are back" in result.notices[0]


async def test_a_running_cell_keeps_a_session_from_going_idle(backend_name):
    async with make_server(backend_name) as server:
        session = await server.create_session(Limits(idle_seconds=0.3))
        result = await session.execute("import time; time.sleep(1); 'awake'")
        assert result.value == "'awake'"


async def test_every_kind_of_file_comes_back_as_it_was(backend_name):
    async with make_server(backend_name, max_sessions=1) as server:
        session = await server.create_session()
        await value(session, ODD_FILES)
        before = await session.run_command(["sh", "-c", LISTING + "; chmod 0 shut"])
        await server.create_session()
        assert await is_parked(session)
        result = await session.execute("stat -c '%a %Y' shut a/run.sh; ./twin", "bash")
        after = await session.run_command(["sh", "-c", LISTING])
    assert sorted(after.stdout.splitlines()) == sorted(before.stdout.splitlines())
    assert len(before.stdout.splitlines()) == 11
    assert result.stdout.startswith("0 ")
    assert result.stdout.endswith("755 5\nhi\n")
    assert "could not be kept: holes" in result.notices[0]


async def test_a_session_at_its_process_limit_can_still_be_parked(backend_name):
    fill = (
        "import subprocess\nopen('kept', 'w').write('yes')\ntry:\n"
        "    while True: subprocess.Popen(['sleep', '500'])\nexcept OSError: pass"
    )
    async with make_server(backend_name, max_sessions=1) as server:
        session = await server.create_session(Limits(pids=16))
        await session.execute(fill)
        await server.create_session()
        assert await session.read_file("kept") == b"yes"


async def test_at_the_cap_the_longest_idle_session_makes_room(backend_name):
    async with make_server(backend_name, max_sessions=2) as server:
        first, second = await server.create_session(), await server.create_session()
        await first.execute("x = 1")
        await server.create_session()
        assert (await is_parked(first), await is_parked(second)) == (False, True)
        assert len(await server.backend.list()) == 2
        assert await value(first, "x") == "1"


async def test_when_all_are_busy_a_new_session_is_told_to_wait(backend_name):
    async with make_server(backend_name, max_sessions=1) as server:
        session = await server.create_session()
        execution = await running(session)
        with pytest.raises(BusyError, match="All 1 sandboxes") as refusal:
            await server.create_session()
        assert (refusal.value.status, refusal.value.retry_after) == (429, 5)
        assert await server.list_sessions() == [session]
        await execution.cancel()
        await execution
        await server.create_session()


async def test_sessions_that_take_turns_at_the_cap_keep_their_files(needs_bubblewrap):
    async def work(session):
        for turn in range(4):
            while True:
                try:
                    await session.execute(f"open('log', 'a').write('{turn}')")
                    break
                except BusyError:
                    await asyncio.sleep(0.01)

    async with make_server("bubblewrap", max_sessions=2) as server:
        sessions = [await server.create_session() for _ in range(4)]
        await asyncio.gather(*map(work, sessions))
        assert len(await server.backend.list()) <= 2
        assert [await each.read_file("log") for each in sessions] == [b"0123"] * 4


async def test_a_parked_session_expires(needs_bubblewrap):
    async with make_server("bubblewrap", parked_seconds=0.2) as server:
        session = await server.create_session(Limits(idle_seconds=0.1))

        async def is_gone():
            return not await server.list_sessions() and not [
                *server.state_folder.path.glob("parked/*")
            ]

        await eventually(is_gone)
        with pytest.raises(SessionEndedError, match="expired: it was parked for more than"):
            await server.get_session(session.id)


async def test_past_the_quota_the_oldest_parked_session_gives_way(needs_bubblewrap):
    async with make_server("bubblewrap", max_sessions=1, parked_quota="3MiB") as server:
        sessions = []
        for _ in range(3):
            sessions.append(await server.create_session())
            await sessions[-1].write_file("data", bytes(2_000_000))
        with pytest.raises(SessionEndedError, match="quota of 3MiB"):
            await sessions[0].read_file("data")
        await sessions[2].close()
        assert len(await sessions[1].read_file("data")) == 2_000_000


@pytest.mark.parametrize(
    ("code", "kept"), [("1", 3), ("#" * 1_000_000, 1)], ids=["empty", "history"]
)
async def test_sessions_with_no_files_count_against_the_quota(needs_bubblewrap, code, kept):
    async with make_server("bubblewrap", max_sessions=1, parked_quota="3MiB") as server:
        sessions = []
        for _ in range(5):
            sessions.append(await server.create_session())
            for _ in range(2):
                await sessions[-1].execute(code)
        assert await server.list_sessions() == sessions[-kept - 1 :]


async def test_a_request_that_was_told_to_wait_can_be_repeated_with_its_key(needs_bubblewrap):
    async with make_server("bubblewrap", max_sessions=1) as server:
        parked = await server.create_session()
        execution = await running(await server.create_session())
        with pytest.raises(BusyError):
            await parked.execute("7", idempotency_key="k")
        await execution.cancel()
        await execution
        assert (await parked.execute("7", idempotency_key="k")).value == "7"


async def test_a_folder_that_is_removed_while_parking_does_not_cost_the_other_files(
    needs_bubblewrap, monkeypatch
):
    pack = Sandbox.archive_workspace

    async def pack_and_remove(sandbox, sink):
        async def watch(chunk):
            if b"./scratch/" in chunk:
                await sandbox.delete_file("scratch")
            await sink(chunk)

        return await pack(sandbox, watch)

    monkeypatch.setattr(Sandbox, "archive_workspace", pack_and_remove)
    async with make_server("bubblewrap", max_sessions=1) as server:
        session = await server.create_session()
        for name in ("a", "scratch/file", "z"):
            await session.write_file(name, bytes(6_000_000))
        await server.create_session()
        assert [each.path for each in await session.list_files()] == ["a", "z"]


async def test_folders_nested_too_deeply_to_park_do_not_cost_the_other_files(needs_bubblewrap):
    async with make_server("bubblewrap", max_sessions=1) as server:
        session = await server.create_session()
        await session.write_file("kept", b"yes")
        await value(
            session, "import os\nfor _ in range(50): os.mkdir('d' * 99); os.chdir('d' * 99)"
        )
        await server.create_session()
        assert await session.read_file("kept") == b"yes"
        assert "nested too deeply" in (await session.execute("1")).notices[0]


async def test_files_that_no_longer_fit_stay_stored_until_they_do(needs_bubblewrap, tmp_path):
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        session = await server.create_session()
        await session.write_file("data", bytes(3_000_000))
    async with make_server("bubblewrap", state_dir=tmp_path, limits=Limits(disk="1MiB")) as server:
        with pytest.raises(SandboxError, match=r"disk of 1MiB.*still stored"):
            await (await server.get_session(session.id)).read_file("data")
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        assert len(await (await server.get_session(session.id)).read_file("data")) == 3_000_000
