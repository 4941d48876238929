"""The parts of the guest runtime that load only when they are needed."""

import pkgutil

from fumehood_sandbox import Cell, Pack, guest, paths
from tests.sandbox.driver import run, started, value

TOOLS = b"""
def load(): return {"rows": (1, float("nan"))}
def solve(): return 42
"""


def tool(name, requires=(), produces=()):
    states = {"requires": requires, "produces": produces, "invalidates": ()}
    return {"name": name, "module": "shipped", "function": name, **states}


PACK = Pack(
    {f"{paths.TOOLS}/shipped.py": TOOLS},
    tools=[tool("load", produces=["loaded"]), tool("solve", requires=["loaded"])],
)


async def test_every_module_of_the_runtime_can_be_imported(sandbox):
    found = pkgutil.walk_packages(guest.__path__, f"{guest.__name__}.")
    names = [each.name.replace(guest.__name__, "fumehood_guest") for each in found]
    names.remove("fumehood_guest.boot")
    code = f"import importlib\n[importlib.import_module(name).__name__ for name in {names}]"
    assert await value(sandbox, code) == names


async def test_a_plain_cell_loads_no_heavy_module(backend):
    heavy = {"ast", "asyncio", "dataclasses", "inspect", "socket", "subprocess"}
    heavy |= {"tarfile", "traceback", "typing"}
    async with started(backend) as sandbox:
        assert not heavy.intersection(await value(sandbox, "import sys; list(sys.modules)"))


async def test_a_tool_called_too_early_gets_a_plan_and_none_of_the_runtimes_names(backend):
    async with started(backend, PACK) as sandbox:
        traceback = (await run(sandbox, "solve()")).error.traceback
        assert "\nStateError: solve was called too early" in traceback
        assert "load -> solve" in traceback
        assert "fumehood_guest" not in traceback
        assert await value(sandbox, "load(); solve()") == 42


async def test_a_tool_that_the_host_calls_returns_json_data(backend):
    async with started(backend, PACK) as sandbox:
        cell = Cell("call", 60, lambda output: None)
        sandbox.run(cell, tool="load", arguments={}, host_states=[])
        result = await cell.result
    assert (result.data, result.states) == ({"rows": [1, None]}, ["loaded"])
