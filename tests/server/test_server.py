import asyncio

import docker
import pytest

from fumehood import (
    BackendUnavailableError,
    ConfigError,
    LimitError,
    Limits,
    ServerConfig,
    ServerStoppedError,
    SessionNotFoundError,
    Skill,
    ToolRegistry,
)

from . import lab
from .conftest import make_server, running, value


async def test_sessions_share_neither_variables_nor_files(server):
    async with await server.create_session() as one, await server.create_session() as other:
        await one.execute("x = 1; open('mine', 'w').close()")
        assert (await other.execute("x")).error.name == "NameError"
        assert await other.list_files() == []
        assert await value(one, "x") == "1"


async def test_a_session_does_not_exist_for_another_user(server):
    async with await server.create_session(user_id="ada") as session:
        assert await server.get_session(session.id, user_id="ada") is session
        assert await server.list_sessions(user_id="bob") == []
        with pytest.raises(SessionNotFoundError) as strangers:
            await server.get_session(session.id, user_id="bob")
    with pytest.raises(SessionNotFoundError) as unknown:
        await server.get_session(session.id, user_id="ada")
    assert str(strangers.value) == str(unknown.value)


async def test_a_caller_may_lower_a_limit_and_the_rest_are_the_servers(server):
    async with await server.create_session(Limits(memory="100MiB")) as session:
        limits = session.limits
        assert (limits.memory, limits.disk, limits.pids) == ("100MiB", "50MiB", 64)
        result = await session.execute("hog = bytearray(b'x') * 150_000_000")
        assert result.status == "out_of_memory"
        assert "100 MiB" in result.error.message


async def test_a_limit_above_the_servers_is_refused_and_starts_nothing(server):
    with pytest.raises(LimitError, match="memory of 1GiB is above this server's 256MiB"):
        await server.create_session(Limits(memory="1GiB"))
    assert await server.list_sessions() == []


async def test_closing_a_session_ends_its_running_cell(server):
    session = await server.create_session()
    execution = await running(session)
    await session.close()
    with pytest.raises(SessionNotFoundError, match="closed"):
        await execution
    with pytest.raises(SessionNotFoundError):
        await session.execute("1")
    assert await server.backend.list() == []


async def test_a_creation_that_is_cancelled_leaves_no_sandbox(backend_name):
    async with make_server(backend_name, max_sessions=1) as server:
        creation = asyncio.create_task(server.create_session())
        await asyncio.sleep(0)
        creation.cancel()
        await asyncio.wait([creation])
        session = await server.create_session()
        assert await server.list_sessions() == [session]
        assert await server.backend.list() == [(await session.info()).sandbox_id]


async def test_no_container_is_left_when_the_server_stops(needs_docker):
    engine = docker.from_env()
    async with make_server("docker") as server:
        mine = {"label": f"fumehood.owner={server.storage.owner}"}
        folder = server.state_folder.path
        await server.create_session()
        busy = await running(await server.create_session())
        assert len(engine.containers.list(filters=mine)) == 2
        starting = asyncio.create_task(server.create_session())
        await asyncio.sleep(0)
    assert engine.containers.list(all=True, filters=mine) == []
    assert not folder.exists()
    for unfinished in (busy, starting):
        with pytest.raises(ServerStoppedError):
            await unfinished
    engine.close()


async def test_a_server_that_is_not_running_says_how_to_start_it():
    with pytest.raises(ServerStoppedError, match="async with server"):
        await make_server("auto").create_session()


async def test_a_missing_engine_is_named_with_the_next_step(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with pytest.raises(BackendUnavailableError, match=r"none\.sock\. Start one"):
        await make_server("docker").start()


async def test_a_required_state_that_nothing_produces_stops_the_start():
    registry = ToolRegistry()
    registry.add(lab.dry, requires={"lab.weighed"})
    with pytest.raises(ConfigError, match=r"lab\.weighed"):
        await make_server("auto", registry).start()


async def test_a_guide_with_an_unknown_state_stops_the_start():
    guide = Skill("drying", "How to dry", states=["lab.dryed"])
    with pytest.raises(ConfigError, match=r"lab\.dryed"):
        await make_server("auto", lab.registry(), [guide]).start()


async def test_requirements_are_installed_once_with_progress(backend_name, tmp_path):
    settings = {"requirements": ["six==1.16.0"], "cache_dir": tmp_path}
    first, second = [], []
    async with make_server(backend_name, progress=first.append, **settings) as server:
        environment = server.config.sandbox_environment()
        image = backend_name == "docker" and server.backend.image_of(environment)
    async with make_server(backend_name, progress=second.append, **settings) as server:
        assert await value(await server.create_session(), "import six; six.__version__") == (
            "'1.16.0'"
        )
    if image:
        engine = docker.from_env()
        engine.images.remove(image)
        engine.close()
    assert any("Successfully installed six" in line for line in first)
    assert len(second) == 1
    assert backend_name in second[0].lower()


async def test_a_failed_install_shows_the_installers_own_error(backend_name, tmp_path):
    server = make_server(backend_name, requirements=["six==0.0.0.1"], cache_dir=tmp_path)
    with pytest.raises(ConfigError, match="No matching distribution found for six"):
        await server.start()


@pytest.mark.parametrize("requirement", ["--index-url=x", "six\n--pre", " "])
def test_a_requirement_cannot_be_an_installer_option(requirement):
    with pytest.raises(ValueError, match="is not a package"):
        ServerConfig(requirements=[requirement])


async def test_usage_follows_what_a_session_takes(session):
    before = await session.usage()
    await session.execute("import time\nwhile time.process_time() < 0.2: pass")
    await session.execute("data = b'x' * (60 << 20); open('f', 'wb').write(bytes(1 << 20))")
    after = await session.usage()
    assert after.memory_bytes - before.memory_bytes > 40 << 20
    assert after.cpu_seconds > before.cpu_seconds
    assert after.disk_bytes == 1 << 20
