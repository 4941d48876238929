import contextlib
import signal
import tempfile

import docker
import pytest

from fumehood import BackendUnavailableError, PathNotFoundError, SandboxLostError

from ..conftest import eventually, make_server, running, value
from ..lab import registry
from .relay import Relay


async def kill_sandbox(server, session):
    """Return once the server has noticed."""
    id = (await session.info()).sandbox_id
    if server.backend.name == "bubblewrap":
        signal.pidfd_send_signal(server.backend._processes[id]._init_fd, signal.SIGKILL)
    else:
        with contextlib.closing(docker.from_env()) as engine:
            engine.api.kill(f"fumehood-{id}")

    async def is_noticed():
        return (await session.info()).sandbox_id != id

    await eventually(is_noticed)


async def test_after_a_killed_sandbox_the_next_call_gets_a_new_one(backend_name):
    async with make_server(backend_name, registry()) as server:
        session, other = await server.create_session(), await server.create_session()
        await other.execute("x = 1")
        await session.execute("x = weigh(1); open('notes', 'w').close()")
        in_flight, queued = await running(session), await session.start("'x' in globals()")
        await kill_sandbox(server, session)
        with pytest.raises(SandboxLostError, match=r"was killed.*next call gets a new sandbox"):
            await in_flight
        result = await queued
        assert (result.value, result.variables, result.states) == ("False", "lost", [])
        assert "variables, files and tool states are lost" in result.notices[0]
        assert (await session.execute("1")).notices == []
        assert (await (await session.get_execution(in_flight.id)).poll()).status == "failed"
        assert await value(other, "x") == "1"


async def test_a_file_call_is_told_why_its_file_is_gone(backend_name):
    async with make_server(backend_name) as server:
        session = await server.create_session()
        await session.write_file("notes", b"x")
        await kill_sandbox(server, session)
        with pytest.raises(PathNotFoundError, match="sandbox was lost"):
            await session.read_file("notes")


async def test_sessions_go_on_after_the_engine_comes_back(needs_docker, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        relay = Relay(f"{folder}/docker.sock")
        await relay.up()
        monkeypatch.setenv("DOCKER_HOST", f"unix://{relay.path}")
        async with make_server("docker") as server:
            busy, idle = await server.create_session(), await server.create_session()
            in_flight = await running(busy)
            relay.down()
            with pytest.raises(SandboxLostError):
                await in_flight
            with pytest.raises(BackendUnavailableError, match="No Docker engine answers"):
                await idle.execute("1")
            await relay.up()
            for session in (busy, idle):
                result = await session.execute("1")
                assert (result.value, result.variables) == ("1", "lost")
        relay.down()


async def test_a_broken_connection_to_the_engine_costs_nothing(needs_docker, monkeypatch, tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        relay = Relay(f"{folder}/docker.sock")
        await relay.up()
        monkeypatch.setenv("DOCKER_HOST", f"unix://{relay.path}")
        async with make_server("docker", state_dir=tmp_path, grace_seconds=1) as server:
            session = await server.create_session()
            until_told = "import os\nwhile not os.path.exists('go'): pass\nx = 6"
            in_flight = await running(session, until_told)
            relay.down()
            with pytest.raises(
                (BackendUnavailableError, SandboxLostError), match=r"Try again|Check"
            ):
                await session.list_files()
            await relay.up()

            async def is_told():
                with contextlib.suppress(BackendUnavailableError):
                    await session.write_file("go", b"")
                    return True

            await eventually(is_told)
            result = await in_flight
            assert (result.status, result.stdout, result.variables) == ("ok", "begun\n", "kept")
            assert await value(session, "x * 7") == "42"
        relay.down()


async def test_a_lost_sandbox_leaves_the_files_of_the_last_parking(backend_name):
    async with make_server(backend_name, max_sessions=1) as server:
        session = await server.create_session()
        await session.write_file("old", b"kept")
        await server.create_session()
        await session.execute("open('new', 'w').close()")
        await kill_sandbox(server, session)
        result = await session.execute("import os; os.listdir()")
        assert result.value == "['old']"
        assert "as they were when it was last parked" in result.notices[0]
