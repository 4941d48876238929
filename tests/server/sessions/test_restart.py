import asyncio
import contextlib

import docker
import pytest

from fumehood import (
    AsyncClient,
    ConfigError,
    FumehoodError,
    SandboxLostError,
    ServerStoppedError,
    SessionNotFoundError,
)
from fumehood.storage import ExecutionRecord, StateFolder
from fumehood_sandbox.guest.common.frames import encode

from ..cli.serving import serving
from ..conftest import eventually, make_server, running, value
from ..lab import registry
from .altered_guest import altered_guest

UNTIL_TOLD = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)\nx += 1; x"


@pytest.fixture
def engine(needs_docker):
    with contextlib.closing(docker.from_env()) as client:
        yield client


@pytest.fixture
async def restart(engine, tmp_path):
    """Makes servers on one state folder. The last is one that keeps no container."""

    def restart(**settings):
        settings = {"state_dir": tmp_path, "keep_sessions": True} | settings
        return make_server("docker", registry(), **settings)

    yield restart
    async with restart(keep_sessions=False):
        pass


def containers(engine, session, name=None):
    named = {"name": name or session.id}
    return engine.containers.list(all=True, filters=named, ignore_removed=True)


async def test_after_an_upgrade_a_session_is_as_it_was(restart):
    async with restart() as server:
        before = await server.create_session(user_id="ada")
        await before.execute("x = weigh(41)['mass']")
        await before.write_file("notes", b"kept")
        execution = await running(before, UNTIL_TOLD, idempotency_key="k")
        queued = await before.start("x = 0")
    with pytest.raises(ServerStoppedError, match=f"ask for the execution {execution.id}"):
        await execution
    async with restart() as server:
        with pytest.raises(SessionNotFoundError):
            await server.get_session(before.id, user_id="bob")
        session = await server.get_session(before.id, user_id="ada")
        assert session.states == ["lab.weighed"]
        assert await session.read_file("notes") == b"kept"
        repeated = await session.start(f"print('begun')\n{UNTIL_TOLD}", idempotency_key="k")
        assert (repeated.id, (await repeated.poll()).status) == (execution.id, "running")
        await session.write_file("go", b"")
        result = await repeated
        assert (result.stdout, result.value, result.variables) == ("begun\n", "42", "kept")
        with pytest.raises(ServerStoppedError):
            await (await session.get_execution(queued.id))
        assert await value(session, "dry(), x") == "(True, 42)"


async def test_after_sigkill_the_result_of_a_cell_that_ended_meanwhile_is_there(engine, tmp_path):
    with serving(tmp_path, "--backend", "docker") as served:
        async with AsyncClient(served.url, token=served.token) as client:
            session = await client.create_session()
            await session.execute("x = 41")
            execution = await running(session, f"{UNTIL_TOLD}; open('ended', 'w').close(); x")
            name = (await session.info()).sandbox_id
            served.process.kill()
            served.process.wait()
            with pytest.raises(FumehoodError):
                await execution.wait()
    [container] = containers(engine, session, name)
    wait = "touch go; until [ -e ended ]; do sleep 0.01; done"
    assert container.exec_run(["sh", "-c", wait], workdir="/workspace").exit_code == 0
    with serving(tmp_path, "--backend", "docker", "--no-keep-sessions") as served:
        async with AsyncClient(served.url, token=served.token) as client:
            session = await client.get_session(session.id)
            result = await (await session.get_execution(execution.id)).wait()
            assert (result.status, result.stdout, result.value) == ("ok", "begun\n", "42")
            assert await value(session, "x") == "42"
    owner = {"label": f"fumehood.owner={container.labels['fumehood.owner']}"}
    assert engine.containers.list(all=True, filters=owner) == []


@pytest.mark.parametrize("cut", [1, 5, 20, 5000])
async def test_attaching_finds_the_frame_boundary_in_both_directions(restart, cut):
    async with restart() as server:
        session = await server.create_session()
        await session.write_file("notes", b"old")
        flood = "import os\nwhile not os.path.exists('go'): print('x' * 999)\n'done'"
        execution = await running(session, flood)
        sandbox = session._lifecycle.sandbox
        await sandbox._channel.ask("create", handle=999, path="notes")
        half = encode({"op": "write", "handle": 999, "id": 0}, b"new" * 9000)[:cut]
        detach = sandbox.detach
        sandbox.detach = lambda: (sandbox._channel._link.write(half), detach())
    async with restart() as server:
        session = await server.get_session(session.id)
        await session.write_file("go", b"")
        assert (await (await session.get_execution(execution.id))).value == "'done'"
        assert await session.read_file("notes") == b"old"
        assert (await session.execute("ls -A", "bash")).stdout == "go\nnotes\n"


async def test_a_sandbox_ends_itself_when_its_lease_runs_out(engine, restart):
    async with restart(lease_seconds=1) as server:
        session = await server.create_session()
        await session.write_file("notes", b"kept")
        assert await value(session, "import time; time.sleep(1.5); 'renewed'") == "'renewed'"
        execution = await running(session, "while True: pass")

    async def is_gone():
        return not containers(engine, session)

    await eventually(is_gone)
    async with restart() as server:
        session = await server.get_session(session.id)
        with pytest.raises(SandboxLostError, match="ended while the server was down"):
            await (await session.get_execution(execution.id))
        result = await session.execute("open('notes').read()")
        assert (result.value, result.variables) == ("'kept'", "lost")


async def test_a_starting_server_removes_its_own_orphans_and_no_others(engine, restart, tmp_path):
    async with make_server("docker") as neighbour:
        theirs = await neighbour.create_session()
        async with restart() as server:
            kept, orphan = await server.create_session(), await server.create_session()
        async with StateFolder(tmp_path).hold() as storage:
            await storage.sessions.delete(orphan.id)
        assert len(containers(engine, orphan)) == 1
        async with restart():
            assert [len(containers(engine, each)) for each in (orphan, kept, theirs)] == [0, 1, 1]


async def test_a_sandbox_of_an_older_release_is_parked_cleanly(engine, restart):
    with altered_guest("common/frames.py", "\nVERSION = 0\n"):
        async with restart() as server:
            session = await server.create_session()
            await session.write_file("notes", b"kept")
    async with restart() as server:
        assert containers(engine, session) == []
        result = await (await server.get_session(session.id)).execute("open('notes').read()")
        assert (result.value, result.variables) == ("'kept'", "lost")
        assert "upgraded" in result.notices[0]


async def test_a_kept_session_is_told_that_the_tools_have_changed(restart, tmp_path):
    async with make_server("docker", state_dir=tmp_path, keep_sessions=True) as server:
        session = await server.create_session()
    async with restart() as server:
        result = await (await server.get_session(session.id)).execute("1")
        assert "A new session has the new ones" in result.notices[0]


async def test_without_keep_sessions_a_stop_parks_them(backend_name, tmp_path):
    keep = backend_name == "bubblewrap"  # Which cannot keep them, even when asked to.
    async with make_server(backend_name, state_dir=tmp_path, keep_sessions=keep) as server:
        session = await server.create_session(user_id="ada")
        await session.execute("x = 1; open('notes', 'w').write('kept')")
        await running(session)
    async with make_server(backend_name, state_dir=tmp_path) as server:
        assert await server.backend.list() == []
        session = await server.get_session(session.id, user_id="ada")
        result = await session.execute("open('notes').read(), 'x' in globals()")
        assert (result.value, result.variables) == ("('kept', False)", "lost")
        history = [await each.poll() for each in await session.list_executions()]
        assert [each.status for each in history] == ["finished", "failed", "finished"]
        assert history[0].request["code"].startswith("x = 1")
        assert history[0].created_at <= history[0].finished_at <= history[1].created_at


async def test_a_bubblewrap_sandbox_dies_with_its_server(needs_bubblewrap, tmp_path):
    async def spinners():
        search = await asyncio.create_subprocess_exec("pgrep", "-f", marker, stdout=-1)
        return (await search.communicate())[0].split()

    marker = f"spinner-{tmp_path.name}"
    with serving(tmp_path, "--backend", "bubblewrap") as served:
        async with AsyncClient(served.url, token=served.token) as client:
            session = await client.create_session()
            await session.execute(f"(exec -a {marker} sleep 600) &", "bash")
            await eventually(spinners)
            served.process.kill()

    async def are_gone():
        return not await spinners()

    await eventually(are_gone)
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        result = await (await server.get_session(session.id)).execute("1")
        assert "variables, files and tool states are lost" in result.notices[0]


async def test_a_second_server_on_one_folder_refuses_to_start(needs_bubblewrap, tmp_path):
    async with make_server("bubblewrap", state_dir=tmp_path) as first:
        session = await first.create_session()
        with pytest.raises(ConfigError, match="Another server is using the state folder"):
            await make_server("bubblewrap", state_dir=tmp_path).start()
        assert await value(session, "1") == "1"


async def test_a_cell_that_was_waiting_for_a_sandbox_can_be_sent_again(needs_bubblewrap, tmp_path):
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        session = await server.create_session()
    async with StateFolder(tmp_path).hold() as storage:  # As a killed server leaves it.
        request = {"code": "7", "language": "python"}
        await storage.executions.add(ExecutionRecord("e-1", session.id, request, 60, "k", 0))
    async with make_server("bubblewrap", state_dir=tmp_path) as server:
        session = await server.get_session(session.id)
        with pytest.raises(ServerStoppedError, match="Send it again"):
            await (await session.get_execution("e-1"))
        assert (await session.execute("7", idempotency_key="k")).value == "7"


async def test_a_start_that_fails_leaves_kept_sessions_running(restart):
    async with restart() as server:
        session = await server.create_session()
        await session.execute("x = 1")
    with pytest.raises(ConfigError, match="not_installed"):
        await restart(preload=["not_installed"]).start()
    async with restart() as server:
        assert await value(await server.get_session(session.id), "x") == "1"
