import pytest

from fumehood import ToolDefinition, ToolRegistry, skill
from fumehood.api.listener import listening
from fumehood.packs.catalogue import Catalogue

from ...conftest import make_server
from .conftest import NEW, OLD, connect


async def test_the_tools_have_their_fixed_names_and_parameters(agent):
    tools = (await agent.client.list_tools()).tools
    assert {tool.name: [*tool.input_schema["properties"]] for tool in tools} == {
        "execute_lab_code": ["code", "session_id", "language", "timeout_seconds"],
        "wait_lab_execution": ["execution_id", "session_id", "cancel"],
        "search_lab_tools": ["query"],
        "load_lab_skill": ["name", "file", "page"],
        "plan_lab_workflow": ["goal", "session_id"],
        "read_lab_file": ["path", "session_id", "encoding"],
        "write_lab_file": ["path", "content", "session_id", "encoding"],
        "close_lab_session": ["session_id"],
        "price": ["grams", "session_id"],
        "leak": ["session_id"],
    }


async def test_a_model_is_told_of_the_tools_the_network_and_the_limits(connected):
    execute = (await connected.client.list_tools()).tools[0]
    for text in (execute.description, connected.client.instructions):
        for fact in ("plain functions", "weigh, dry", "no network", "256MiB", "60 s"):
            assert fact in text


async def test_the_list_stays_small_for_a_thousand_tools(needs_bubblewrap):
    registry = ToolRegistry()
    for number in range(1000):
        registry.register_tool(ToolDefinition(f"tool_{number}", "Add.", "math", function="fsum"))
    server = make_server("bubblewrap", registry, name="n" * 40, description="Long. " * 999, port=0)
    async with server, listening(server) as listener, connect(listener, NEW) as agent:
        listing = await agent.client.list_tools()
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 6000
    assert max(len(tool.name) for tool in listing.tools) <= 60


async def test_a_function_whose_name_is_taken_or_too_long_gets_another(needs_bubblewrap):
    def named(name):
        return skill(name=name, description="Say its name.")(lambda: name)

    names = ["execute_lab_code", "x" * 63 + "a", "x" * 63 + "b"]
    server = make_server("bubblewrap", skills=map(named, names), name="lab", port=0)
    async with server, listening(server) as listener, connect(listener, OLD) as agent:
        listed = [tool.name for tool in (await agent.client.list_tools()).tools]
        assert len(set(listed)) == len(listed)
        assert max(map(len, listed)) <= 60
        assert [(await agent.call(name)).text for name in listed[-3:]] == names
        assert listed[-1] in (await agent.call("search_lab_tools", query=names[-1])).text


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("execute_lab_code", {}, "code: is required"),
        ("execute_lab_code", {"code": 1}, "code: 1 is not of type 'string'"),
        ("execute_lab_code", {"code": "", "language": "r"}, "['python', 'bash']"),
        ("execute_lab_code", {"code": "", "timeout": 5}, "it takes: code, session_id"),
        ("execute_lab_code", {"code": "", "timeout_seconds": 1e6}, "at most 3600"),
        ("write_lab_file", {"path": "a", "content": "", "encoding": "zip"}, "not a text encoding"),
        ("load_lab_skill", {"name": "dryin"}, "Did you mean drying?"),
        ("load_lab_skill", {"name": "drying", "file": "../x"}, "oven.md"),
        ("plan_lab_workflow", {"goal": "reprot"}, "Did you mean report?"),
        ("weigh", {"grams": 1}, "Call weigh(...) in the code of execute_lab_code"),
        ("execute_code", {}, "Did you mean execute_lab_code"),
        ("code_execute", {"code": ""}, "There is no MCP tool"),
        ("price", {"grams": "a"}, "grams: 'a' is not of type 'number'"),
        ("price", {"grams": -1}, "A mass cannot be negative."),
        ("price", {"grams": 1, "session_id": 7}, "session_id must be text"),
    ],
)
async def test_a_wrong_call_is_explained_and_starts_nothing(
    server, connected, tool, arguments, cause
):
    answer = await connected.call(tool, **arguments)
    assert answer.failed
    assert cause in answer.text
    assert not await server.list_sessions()


async def test_null_stands_for_a_parameter_that_is_left_out(connected):
    assert not (await connected.run("1", session_id=None, language=None)).failed


async def test_a_search_gives_signatures_docs_and_states(agent):
    text = (await agent.call("search_lab_tools", query="dry")).text
    assert text.startswith(
        "tool dry() -> bool\nDry the sample.\nrequires: lab.weighed\nproduces: lab.dried"
    )
    assert "skill drying (read it with load_lab_skill)" in text
    assert "weigh, dry" in (await agent.call("search_lab_tools", query="zebra")).text


async def test_a_skill_is_loaded_with_its_files(connected):
    text = (await connected.call("load_lab_skill", name="drying")).text
    assert text.startswith("Weigh first.")
    assert "oven.md" in text
    page = await connected.call("load_lab_skill", name="drying", file="oven.md")
    assert page.text == "One hour in the oven."
    assert (await connected.call("load_lab_skill", name="drying", file="oven.png")).pictures


async def test_a_plan_starts_from_what_the_session_holds(agent):
    assert "1. weigh(" in (await agent.call("plan_lab_workflow", goal="report")).text
    id = (await agent.run("weigh(1)")).session_id
    assert "1. dry(" in (await agent.call("plan_lab_workflow", goal="report", session_id=id)).text
    assert "already" in (await agent.call("plan_lab_workflow", goal="weighed", session_id=id)).text


async def test_a_function_is_told_its_session(agent):
    assert (await agent.call("price", grams=2)).text == '{"euros": 4.0, "session": null}'
    id = (await agent.run("1")).session_id
    assert f'"session": "{id}"' in (await agent.call("price", grams=2, session_id=id)).text


async def test_the_details_of_an_unplanned_failure_stay_in_the_log(agent, monkeypatch, caplog):
    def fail(*arguments):
        raise RuntimeError("password=swordfish")

    monkeypatch.setattr(Catalogue, "search", fail)
    for answer in (await agent.call("leak"), await agent.call("search_lab_tools", query="a")):
        assert answer.failed
        assert "password" not in answer.text
    assert "hunter2" in caplog.text
    assert "swordfish" in caplog.text
