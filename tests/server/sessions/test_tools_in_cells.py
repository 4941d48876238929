import pytest

from fumehood import (
    CodeExecutionServer,
    ConfigError,
    InvalidRequestError,
    StateTransition,
    ToolCall,
    ToolDefinition,
    ToolNotFoundError,
    ToolRegistry,
)
from fumehood.packs.loading import load_pack

from .. import lab
from ..conftest import make_server, value


@pytest.fixture(scope="module")
async def server(backend_name):
    async with make_server(backend_name, lab.registry()) as started:
        yield started


async def test_a_tool_has_its_real_signature_and_docstring(session):
    result = await session.execute("import inspect; print(inspect.signature(weigh), weigh.__doc__)")
    assert result.stdout == "(grams: float, unit: str = 'g') -> dict Weigh the sample.\n"


async def test_a_tool_called_too_early_gets_the_shortest_plan(session):
    code = "try: await report()\nexcept StateError as error: print(error.missing, error.plan)"
    assert (await session.execute(code)).stdout == "['lab.dried'] ['weigh', 'dry', 'report']\n"
    result = await session.execute("weigh(1)\nawait report()")
    assert result.error.name == "StateError"
    assert result.error.message.endswith("in order: dry -> report.")
    assert "fumehood" not in result.error.traceback


async def test_states_are_produced_only_on_success(session):
    failed = await session.execute("weigh(-1)")
    assert (failed.states, failed.tool_calls) == ([], [ToolCall(name="weigh", count=1, failed=1)])
    assert (await session.execute("weigh(1); dry()")).states == ["lab.dried", "lab.weighed"]
    assert (await session.execute("spill()")).states == session.states == []


async def test_states_belong_to_one_session(server, session):
    await session.execute("weigh(1)")
    async with await server.create_session() as other:
        assert (await other.execute("dry()")).error.name == "StateError"


async def test_states_roll_back_with_the_variables(session):
    await session.execute("weigh(1)")
    crashed = await session.execute("dry(); import os; os.abort()")
    assert (crashed.variables, crashed.states) == ("rolled_back", ["lab.weighed"])
    assert (await session.execute("await report()")).error.name == "StateError"


async def test_many_calls_are_summarised(session):
    result = await session.execute("for i in range(100_000): weigh(i)\ndry()")
    assert result.tool_calls == [
        ToolCall(name="weigh", count=100_000),
        ToolCall(name="dry", count=1),
    ]


async def test_a_tool_can_be_handed_to_a_process_pool(session):
    code = "import multiprocessing as mp\nwith mp.Pool(2) as p: r = p.map(weigh, [3])\nr[0]['mass']"
    assert await value(session, code) == "3"


async def test_call_tool_takes_and_returns_json(session):
    assert (await session.call_tool("weigh", {"grams": 2})).data == {"mass": 2, "unit": "g"}
    await session.call_tool("dry")
    assert (await session.call_tool("report")).data == {"purity": None, "peaks": [1, 2]}


async def test_call_tool_passes_text_as_text(session):
    text = "'); raise SystemExit('\n\\"
    assert (await session.call_tool("weigh", {"grams": 1, "unit": text})).data["unit"] == text


async def test_call_tool_names_what_is_wrong_with_a_call(session):
    with pytest.raises(ToolNotFoundError, match="Did you mean weigh"):
        await session.call_tool("weight")
    with pytest.raises(
        InvalidRequestError, match=r"grams is missing; gram is unknown\. Call weigh"
    ):
        await session.call_tool("weigh", {"gram": 1})
    with pytest.raises(InvalidRequestError, match="not a JSON object"):
        await session.call_tool("weigh", {"grams": object()})


async def test_an_edit_to_a_tool_takes_effect_at_the_next_start(backend_name, tmp_path):
    pack = tmp_path / f"edited_{backend_name}.py"
    pack.write_text(
        "from fumehood import CodeExecutionServer, ToolRegistry\n"
        "PASSWORD = 'hunter2'\n"
        "def answer():\n    return 41\n"
        "registry = ToolRegistry()\nregistry.add(answer)\n"
        "server = CodeExecutionServer(tool_registry=registry)\n"
    )
    server = load_pack(str(pack), CodeExecutionServer).configured(backend=backend_name)
    async with server:
        pack.write_text(pack.read_text().replace("41", "42"))
        assert await value(await server.create_session(), "answer()") == "41"
    async with server:
        session = await server.create_session()
        assert await value(session, "answer()") == "42"
        found = await session.run_command(["grep", "-rlE", "hunter2|return 42", "/tmp", "-o", "-h"])
        shipped = await session.read_file(found.stdout.decode().strip())
        assert b"return 42" in shipped
        assert b"hunter2" not in shipped


async def test_a_tool_can_be_declared_without_importing_it(backend_name):
    registry = ToolRegistry()
    transition = StateTransition(produces={"stats.known"})
    registry.register_tool(ToolDefinition("median", "The middle.", "statistics", transition))
    async with make_server(backend_name, registry) as server:
        result = await (await server.create_session()).execute("median([1, 2, 9])")
    assert (result.value, result.states) == ("2", ["stats.known"])


async def test_a_pack_that_fails_to_import_in_the_sandbox_stops_the_start(backend_name):
    registry = ToolRegistry()
    registry.register_tool(ToolDefinition("fold", "Fold it.", "not_in_the_image"))
    with pytest.raises(ConfigError, match="No module named 'not_in_the_image'"):
        await make_server(backend_name, registry).start()
