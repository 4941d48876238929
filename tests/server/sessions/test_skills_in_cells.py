import asyncio
import threading

import pytest

from fumehood import (
    CodeExecutionServer,
    ConfigError,
    SandboxLostError,
    ServerConfig,
    SkillError,
    SkillsConfig,
    ToolRegistry,
    current_call,
    discover_skills,
    skill,
)

from .. import lab
from ..conftest import make_server, running, value
from .altered_guest import TAKEN_OVER, altered_guest

together = threading.Barrier(4, timeout=30)
hanging = asyncio.Event()


@skill
def scale(values: list[float], factor: float = 2) -> list[float]:
    """Multiply each value."""
    return [each * factor for each in values]


@skill
async def whoami() -> list[str | None]:
    return [current_call().user_id, current_call().session_id]


@skill
def meet() -> int:
    return together.wait()


@skill
async def fail(planned: bool) -> None:
    raise SkillError("Out of reagent.") if planned else RuntimeError("password=hunter2")


@skill(timeout_seconds=None)
async def hang() -> None:
    hanging.set()
    await asyncio.Future()


@skill
async def huge() -> str:
    return "x" * (9 << 20)


@skill
async def square(n: int) -> int:
    return n * n


@skill(permissions={"vault.open"})
async def open_vault() -> str:
    return "open"


@skill
async def run_for_me(code: str) -> object:
    call = current_call()
    result = await call.executor.execute(
        "code_execute", {"code": code}, call.user_id, call.session_id
    )
    return result.unwrap().output["value"]


@skill(requires_confirmation=True, produces={"order.approved"})
async def approve() -> None: ...


@skill(requires={"order.approved"}, invalidates={"order.approved"}, produces={"order.placed"})
async def order() -> str:
    return "placed"


SKILLS = [scale, whoami, meet, fail, hang, huge, square, open_vault, run_for_me, approve, order]


def registry():
    tools = ToolRegistry()
    tools.add(lab.dry, requires={"order.placed"})
    return tools


@pytest.fixture(scope="module")
async def server(backend_name):
    async with make_server(backend_name, registry(), SKILLS) as started:
        started.permissions.grant("ada", {"code.execute", "vault.open"})
        yield started


async def approved(server, session):
    call = server.executor.execute("approve", {}, session.user_id, session.id, confirmed=True)
    (await call).unwrap()


async def test_a_function_skill_is_a_plain_function_in_a_cell(session):
    assert await value(session, "scale((1, 2)), scale([1], factor=3)") == "([2.0, 4.0], [3.0])"
    shown = await value(session, "import inspect; str(inspect.signature(scale)), scale.__doc__")
    assert shown == "('(values, factor=2)', 'Multiply each value.')"
    assert (await session.execute("scale()")).error.name == "TypeError"
    assert "values[0]" in (await session.execute("scale(['a'])")).error.message


async def test_the_call_is_made_as_the_sessions_user(server, session):
    assert (await session.execute("open_vault()")).error.name == "SkillError"
    async with await server.create_session(user_id="ada") as adas:
        assert await value(adas, "whoami(), open_vault()") == f"(['ada', '{adas.id}'], 'open')"


async def test_threads_and_child_processes_can_call_at_once(session):
    threads = "from concurrent.futures import ThreadPoolExecutor as T\nwith T(12) as t: r = "
    assert await value(session, threads + "t.map(lambda _: meet(), range(4))\nsum(r)") == "6"
    many = threads + "t.map(lambda n: scale([n])[0] == 2 * n, range(300))\nall(r)"
    assert await value(session, many) == "True"
    forked = "import multiprocessing as mp\nwith mp.Pool(2) as p: r = p.map(scale, [[1], [2]])\nr"
    assert await value(session, forked) == "[[2.0], [4.0]]"


async def test_a_skill_error_reaches_the_cell_and_another_exception_does_not(session):
    caught = "try: fail(True)\nexcept SkillError as error: print(error, error.code)"
    assert (await session.execute(caught)).stdout == "Out of reagent. skill-failed\n"
    unplanned = await session.execute("fail(False)")
    assert "failed unexpectedly" in unplanned.error.message
    assert "hunter2" not in unplanned.model_dump_json()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("huge()", "over 8 MiB"),
        ("scale([1.5] * 400_000)", "over 1 MiB"),
        ("square(10**3000)", "4,300 digits"),
        ("square(10**5000)", "4,300 digits"),
        ("import sys; sys.set_int_max_str_digits(0); square(10**5000)", "4,300 digits"),
    ],
)
async def test_a_call_is_bounded_in_size(session, code, words):
    assert words in (await session.execute(code)).error.message


async def test_calls_are_bounded_in_number(server, monkeypatch):
    monkeypatch.setattr("fumehood_sandbox.launch.MAX_CALLS_PER_CELL", 5)
    async with await server.create_session() as session:
        result = await session.execute("for n in range(9): scale([n])")
        assert "A cell may make 5 calls" in result.error.message
        assert await value(session, "n, scale([1])") == "(5, [2.0])"


async def test_a_cell_that_waits_for_a_skill_can_be_interrupted(session):
    hanging.clear()
    execution = await running(session, "hang()")
    await hanging.wait()
    await execution.cancel()
    assert ((await execution).status, (await execution).variables) == ("interrupted", "kept")
    assert await value(session, "scale([1])") == "[2.0]"


async def test_a_cell_never_reaches_the_sandbox_skills(server):
    direct = "from fumehood_guest.worker.host_functions import ask_host\n"
    direct += "ask_host('code_execute', {'code': '1'})['error']['code']"
    async with await server.create_session(user_id="ada") as session:
        assert await value(session, direct) == "'skill-permission-denied'"
        assert "cannot reach" in (await session.execute("run_for_me('1')")).error.message
        outside = await server.executor.execute("run_for_me", {"code": "7"}, "ada", session.id)
        assert outside.unwrap().output == "7"


async def test_a_host_kept_state_gates_a_step_whatever_the_sandbox_does(server, session):
    early = await session.execute("order()")
    assert (early.error.name, "approve -> order" in early.error.message) == ("StateError", True)
    assert "cannot give" in (await session.execute("approve()")).error.message
    forge = "import gc\nfor o in gc.get_objects():\n"
    forge += "    if type(o).__name__ == 'Toolbox': o._held.add('order.approved')\n"
    assert (await session.execute(forge)).states == []
    assert (await session.execute(forge + "order()")).error.name == "StateError"

    await approved(server, session)
    crashed = await session.execute("print(order(), dry()); import os; os.abort()")
    assert (crashed.stdout, crashed.variables) == ("placed True\n", "rolled_back")
    assert crashed.states == ["order.placed"]
    assert (await session.execute("order()")).error.name == "StateError"


async def test_host_kept_states_outlive_the_sandbox_and_the_server(needs_bubblewrap, tmp_path):
    async with make_server("bubblewrap", None, SKILLS, state_dir=tmp_path) as server:
        session = await server.create_session()
        await approved(server, session)
    async with make_server("bubblewrap", None, SKILLS, state_dir=tmp_path) as server:
        assert await value(await server.get_session(session.id), "order()") == "'placed'"


async def test_the_operators_callback_can_confirm_a_cells_call(needs_bubblewrap):
    asked = []
    config = ServerConfig(backend="bubblewrap")
    server = CodeExecutionServer(
        config, skills=SKILLS, confirm=lambda call: asked.append(call) is None
    )
    async with server:
        session = await server.create_session()
        assert await value(session, "approve(); order()") == "'placed'"
    assert [(call.name, call.session_id) for call in asked] == [("approve", session.id)]


async def test_a_sandbox_that_calls_past_the_bounds_is_ended(server):
    with altered_guest("supervisor/cells.py", TAKEN_OVER):
        session = await server.create_session()
    call = "{'op': 'call', 'execution': cell, 'call': n, 'name': 'hang', 'arguments': {}}"
    with pytest.raises(SandboxLostError, match="calls past their bounds"):
        await session.execute(f"#supervisor\nfor n in range(99): send({call})")


async def test_a_function_skill_cannot_require_a_tools_state():
    @skill(requires={"lab.weighed"})
    async def ship() -> None: ...

    with pytest.raises(ConfigError, match=r"lab\.weighed"):
        await make_server("auto", lab.registry(), [ship]).start()


async def test_an_enabled_built_in_is_the_owners_and_a_cells(needs_bubblewrap):
    skills = SkillsConfig(builtin_skills=["code_execute", "math_calculate"])
    config = ServerConfig(backend="bubblewrap", skills=skills)
    async with CodeExecutionServer(config) as server:
        assert server.permissions.check("owner", {"code.execute"})
        assert not server.permissions.check("owner", {"files.read"})
        assert "42" in await value(await server.create_session(), "math_calculate('6 * 7')")


async def test_a_guides_scripts_run_in_the_sandbox_alone(backend_name, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "SKILL.md").write_text("---\nname: weighing\ndescription: How.\n---\nWeigh twice.")
    (tmp_path / "scripts/id.sh").write_text("#!/bin/sh\nhostname 2>/dev/null || uname -n")
    (tmp_path / ".env").write_text("SECRET=1")
    [guide] = discover_skills(tmp_path)
    async with make_server(backend_name, skills=[guide]) as server:
        session, folder = await server.create_session(), server.catalogue.guide_folder(guide)
        result = await session.execute(f"cd {folder}; scripts/id.sh; ls -A", "bash")
        assert result.stdout == "sandbox\nSKILL.md\nscripts\n"
        assert b"Weigh twice." in await session.read_file(f"{folder}/SKILL.md")
