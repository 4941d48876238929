import inspect
import io
from pathlib import Path

import pytest

import fumehood
from fumehood import ExecutionResult, Limits, Output

from ..api.rest.test_files import NAMES
from ..api.serving import GATED


@pytest.mark.parametrize(
    ("embedded", "remote"),
    [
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


async def test_a_stream_yields_exact_output_and_then_the_result(session):
    text = "a\u2028b\x85c\r\n\ndata: d\n"
    *outputs, result = [event async for event in session.stream(f"print({text!r}, end='')")]
    assert "".join(output.text for output in outputs) == result.stdout == text
    assert isinstance(result, ExecutionResult)


async def test_an_execution_is_streamed_interrupted_and_found_again(session):
    running = await session.start(GATED, idempotency_key="clé 1")
    queued = await session.start("1")
    assert (await session.start(GATED, idempotency_key="clé 1")).id == running.id
    assert not running.done
    await queued.cancel()
    assert (await queued.wait()).status == "interrupted"
    async for event in running.stream():
        if isinstance(event, Output) and "waiting" in event.text:
            assert (await running.poll()).status == "running"
            await session.interrupt()
    assert running.done
    assert (await (await session.get_execution(running.id)).wait()).status == "interrupted"
    assert [each.id for each in await session.list_executions()] == [running.id, queued.id]


async def test_a_command_has_exact_bytes_a_folder_and_an_environment(session):
    data = bytes(range(256))
    argv = ["sh", "-c", "cat; echo $A $PWD >&2; exit 3"]
    done = await session.run_command(argv, stdin=data, cwd="/tmp", env={"A": "é"})
    assert (done.returncode, done.stdout, done.stderr) == (3, data, "é /tmp\n".encode())
    assert (await session.run_command(["sleep", "60"], timeout_seconds=0.05)).timed_out


async def test_files_keep_any_ordinary_name(session):
    for name in NAMES:
        await session.write_file(name, name)
        assert await session.read_file(Path(name)) == name.encode()
    await session.delete_file("line\n")
    assert {file.path for file in await session.list_files()} == set(NAMES) - {"line\n"}
    assert [file.path for file in await session.list_files("データ")] == ["データ/é.csv"]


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
