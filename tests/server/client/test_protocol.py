"""The contracts of `SessionLike` and `ExecutionLike`, on the embedded server and both clients."""

import contextlib
from pathlib import Path

import nbformat
import pytest

import fumehood
from fumehood import ExecutionResult, Limits, Output

from ..api.rest.test_files import NAMES
from ..api.serving import GATED
from .conftest import CLIENTS


@pytest.fixture(params=["embedded", *CLIENTS])
async def server(request, served):
    if request.param == "embedded":
        yield served.server
    else:
        async with CLIENTS[request.param](served.url, served.token) as client:
            yield client


@pytest.fixture
async def session(server):
    async with await server.create_session(Limits(disk="8MiB")) as session:
        yield session


async def gated(session, **options):
    """Start a cell that waits for the file `go`, and leave its stream once it has begun."""
    execution = await session.start(GATED, **options)
    async with contextlib.aclosing(execution.stream()) as events:
        assert isinstance(await anext(events), Output)
    return execution


async def test_the_attributes_agree_with_the_description(session):
    info = await session.info()
    for name in ("id", "user_id", "backend", "limits", "states"):
        assert getattr(session, name) == getattr(info, name)
    assert (info.status, info.limits.disk) == ("idle", "8MiB")
    await session.execute("1")
    assert isinstance(await session.usage(), fumehood.Usage)


async def test_leaving_the_block_closes_it_and_closing_again_does_nothing(server):
    async with await server.create_session() as session:
        assert (await server.get_session(session.id)).id == session.id
    await session.close()
    with pytest.raises(fumehood.SessionNotFoundError):
        await session.execute("1")
    with pytest.raises(fumehood.SessionNotFoundError):
        await session.read_file("a")


async def test_cells_share_variables_and_code_that_fails_is_a_result(session):
    await session.execute("x = 6")
    assert (await session.execute("x / 0")).error.name == "ZeroDivisionError"
    assert (await session.execute("x * 7")).value == "42"
    assert (await session.execute("echo $((6 * 7))", "bash")).stdout == "42\n"
    assert (await session.execute("sleep 60", "bash", 0.05)).status == "timeout"


async def test_a_wrong_argument_is_an_error(session):
    with pytest.raises(fumehood.InvalidRequestError, match="python or bash"):
        await session.execute("1", "ruby")
    with pytest.raises(fumehood.LimitError):
        await session.start("1", timeout_seconds=10**6)
    with pytest.raises(fumehood.InvalidRequestError, match="argv"):
        await session.run_command("ls -l")
    with pytest.raises(fumehood.ToolNotFoundError):
        await session.call_tool("wiegh")
    with pytest.raises(fumehood.ExecutionNotFoundError):
        await session.get_execution("nope")


async def test_a_repeated_key_runs_nothing_and_covers_no_other_request(session):
    await session.execute("n = 0")
    first = await session.execute("n += 1; n", idempotency_key="k")
    assert await session.execute("n += 1; n", idempotency_key="k") == first
    with pytest.raises(fumehood.ConflictError):
        await session.execute("n += 2", idempotency_key="k")
    assert (await session.execute("n")).value == "1"


async def test_a_tool_needs_its_states_and_gives_data(session):
    assert (await session.call_tool("dissolve")).error.name == "StateError"
    assert (await session.call_tool("weigh", {"grams": 2.5})).data == {"grams": 2.5}
    assert session.states == ["lab.weighed"]
    assert (await session.call_tool("dissolve", {"litres": 0})).error.name == "ZeroDivisionError"


async def test_a_stream_yields_exact_output_and_then_the_result(session):
    text = "a\u2028b\x85c\r\n\ndata: d\n"
    events = session.stream(f"print({text!r}, end='')")
    assert await session.list_executions() == []
    *outputs, result = [event async for event in events]
    assert "".join(output.text for output in outputs) == result.stdout == text
    assert isinstance(result, ExecutionResult)


async def test_a_cell_runs_on_when_its_stream_is_left(session):
    execution = await gated(session)
    assert (await execution.poll(wait_seconds=0.01)).status == "running"
    assert (execution.session_id, execution.done) == (session.id, False)
    await session.write_file("go", "")
    assert (await execution).value == "'through'"
    await execution.cancel()
    assert execution.done
    assert (await execution.wait()).status == "ok"


async def test_an_execution_is_cancelled_interrupted_and_found_again(session):
    running = await gated(session, idempotency_key="clé 1")
    cancelled, queued = await session.start("1"), await session.start("2")
    assert (await session.start(GATED, idempotency_key="clé 1")).id == running.id
    await cancelled.cancel()
    assert (await cancelled.wait()).status == "interrupted"
    await session.interrupt()
    assert [event async for event in running.stream()][-1].status == "interrupted"
    assert running.done
    assert (await (await session.get_execution(queued.id)).wait()).value == "2"
    history = [running.id, cancelled.id, queued.id]
    assert [each.id for each in await session.list_executions()] == history
    assert [each.id for each in await session.list_executions(last=2)] == history[1:]


async def test_a_stream_raises_when_its_session_is_closed(session):
    with pytest.raises(fumehood.SessionNotFoundError):
        async for _ in session.stream(GATED):
            await session.close()


async def test_the_history_is_a_notebook(session):
    await session.execute("6 * 7")
    notebook = nbformat.from_dict(await session.export_notebook())
    nbformat.validate(notebook)
    assert "".join(notebook.cells[-1].source) == "6 * 7"


async def test_a_command_has_exact_bytes_a_folder_and_an_environment(session):
    data = bytes(range(256))
    argv = ["sh", "-c", "cat; echo $A $PWD >&2; exit 3"]
    done = await session.run_command(argv, stdin=data, cwd="/tmp", env={"A": "é"})
    assert (done.returncode, done.stdout, done.stderr) == (3, data, "é /tmp\n".encode())
    assert (await session.run_command(["sleep", "60"], timeout_seconds=0.05)).timed_out
    assert (await session.run_command(["no-such-program"])).returncode == 127


async def test_files_keep_any_ordinary_name(session):
    for name in NAMES:
        await session.write_file(name, name)
        assert await session.read_file(Path(name)) == name.encode()
    await session.delete_file("line\n")
    assert {file.path for file in await session.list_files()} == set(NAMES) - {"line\n"}
    assert [file.path for file in await session.list_files("データ")] == ["データ/é.csv"]


async def test_a_file_streams_out_and_one_too_large_is_refused_both_ways(session):
    data = bytes(range(256)) * 8192
    await session.write_file("a", data)
    with pytest.raises(fumehood.DiskFullError):
        await session.write_file("a", bytes(9 << 20))
    with pytest.raises(fumehood.TooLargeError):
        await session.read_file("a", max_bytes=len(data) - 1)
    async with session.open_file("a") as download:
        assert download.size == len(data)
        assert b"".join([chunk async for chunk in download.chunks]) == data


async def test_a_path_that_names_no_file_is_an_error(session):
    await session.write_file("folder/a", "")
    with pytest.raises(fumehood.PathIsFolderError):
        await session.read_file("folder")
    await session.delete_file("folder")
    for call in (session.read_file, session.delete_file):
        with pytest.raises(fumehood.PathNotFoundError):
            await call("folder/a")


async def test_dots_in_a_path_reach_nothing_outside_the_workspace(session):
    for path in ("..", "../", "a/../..", "../executions", ""):
        with pytest.raises(fumehood.PathError):
            await session.delete_file(path)
        with pytest.raises(fumehood.PathError):
            await session.read_file(path)
    assert (await session.execute("1")).status == "ok"
