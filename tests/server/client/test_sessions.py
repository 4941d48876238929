import inspect
import io

import pytest

import fumehood
from fumehood import Limits


@pytest.mark.parametrize(
    ("embedded", "remote"),
    [
        (fumehood.SessionLike, fumehood.Session),
        (fumehood.ExecutionLike, fumehood.Execution),
        (fumehood.Session, fumehood.AsyncRemoteSession),
        (fumehood.Execution, fumehood.AsyncRemoteExecution),
        (fumehood.AsyncRemoteSession, fumehood.RemoteSession),
        (fumehood.AsyncRemoteExecution, fumehood.RemoteExecution),
        (fumehood.AsyncClient, fumehood.Client),
    ],
)
def test_the_clients_have_every_embedded_method_with_its_parameters(embedded, remote):
    def parameters(method):
        return [(p.name, p.kind, p.default) for p in inspect.signature(method).parameters.values()]

    for name, method in inspect.getmembers(embedded, inspect.isfunction):
        if not name.startswith("_"):
            wanted = parameters(method)
            assert parameters(getattr(remote, name))[: len(wanted)] == wanted


@pytest.mark.parametrize(
    ("embedded", "protocol"),
    [(fumehood.Session, fumehood.SessionLike), (fumehood.Execution, fumehood.ExecutionLike)],
)
def test_the_protocol_has_every_method_that_the_embedded_class_and_a_client_share(
    embedded, protocol
):
    remote = getattr(fumehood, f"AsyncRemote{embedded.__name__}")
    shared = {name for name in {*dir(embedded)} & {*dir(remote)} if not name.startswith("_")}
    assert shared - set(dir(protocol)) == set()


async def test_a_listing_describes_each_session_without_asking_again(client, session):
    assert await client.is_admin()
    (listed,) = await client.list_sessions(of_everyone=True)
    before = listed.last_info
    assert (before.id, before.status) == (session.id, "idle")
    await session.call_tool("weigh", {"grams": 1})
    assert (listed.last_info, listed.states) == (before, [])
    assert await listed.info() == listed.last_info != before
    assert listed.states == ["lab.weighed"]


async def test_reading_an_old_result_again_leaves_the_states(session):
    old = await session.start("1")
    await old.wait()
    await (await session.start("weigh(1)")).wait()
    await old.poll()
    assert session.states == ["lab.weighed"]


async def test_a_session_is_made_found_and_closed(client):
    session = await client.create_session(Limits(pids=50))
    assert (session.backend, session.limits.pids) == ("bubblewrap", 50)
    assert session.limits.memory == "512MiB"
    await session.execute("x = 6")
    assert (await (await client.get_session(session.id)).execute("x * 7")).value == "42"
    assert [each.id for each in await client.list_sessions()] == [session.id]
    assert (await session.info()).status == "idle"
    await session.close()
    await session.close()
    assert await client.list_sessions() == []


async def test_states_follow_tool_calls_and_shorten_the_plan(client, session):
    assert (await session.call_tool("dissolve")).error.name == "StateError"
    assert (await client.plan("dissolve")).steps == ["weigh", "dissolve"]
    assert (await session.call_tool("weigh", {"grams": 2.5})).data == {"grams": 2.5}
    assert (await session.call_tool("weigh", {"grams": float("nan")})).data == {"grams": None}
    assert session.states == ["lab.weighed"]
    assert (await client.plan("dissolve", session_id=session.id)).steps == ["dissolve"]


async def test_files_stream_from_file_objects_and_iterators(session):
    data = bytes(range(256)) * 4096
    for source in (io.BytesIO(data), iter([data[:5], b"", data[5:]]), bytearray(data)):
        await session.write_file("a", source)
        async with session.open_file("a") as download:
            assert download.size == len(data)
            assert b"".join([chunk async for chunk in download.chunks]) == data
    await session.write_file("a", io.StringIO("é"))
    assert await session.read_file("a") == "é".encode()


async def test_a_download_can_be_piped_into_an_upload(served):
    async with (
        fumehood.AsyncClient(served.url, served.token) as client,
        await client.create_session() as session,
    ):
        await session.write_file("a", "text")
        async with session.open_file("a") as download:
            await session.write_file("b", download.chunks, size=download.size)
        assert (await (await session.start("open('b').read()"))).value == "'text'"


async def test_the_catalogue_is_listed_and_its_functions_called(client, session):
    assert {tool.name for tool in await client.list_tools()} == {"weigh", "dissolve"}
    assert [skill.files for skill in await client.list_skills()] == [["safety sheet.txt"]]
    assert (await client.get_skill("weighing")).content == "Tare it."
    assert await client.read_skill_file("weighing", "safety sheet.txt") == b"Wear gloves."
    assert "next_ticket" in [function.name for function in await client.list_functions()]
    result = await client.call_function("code_execute", {"code": "6 * 7"}, session_id=session.id)
    assert result.output["value"] == "42"
