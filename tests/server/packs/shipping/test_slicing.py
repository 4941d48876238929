import importlib
import textwrap

import pytest

from fumehood.packs.shipping.shipment import ship_tools
from fumehood_skills import ConfigError

HEAD = """\
from fumehood.packs.tools import ToolRegistry
from fumehood_skills import skill
PASSWORD = "hunter2"
registry = ToolRegistry()
@skill
def query(sql: str) -> str:
    '''Ask the database.'''
    return PASSWORD
"""

BODIES = {
    "imports, constants and helpers": """
        import os, fumehood, math
        from math import (
            floor,
            pi,
        )
        SCALE: int = 2
        def double(x): return x * SCALE
        def answer(): return double(floor(pi)) + math.ceil(0.5)
    """,
    "a parameter that shadows a global": """
        def answer(PASSWORD=1, registry=2): return [PASSWORD + registry for query in "a"]
    """,
    "several statements on a line": """
        A = "é"; KEY = "hunter2"; B = 2  # hunter2
        C, TOKEN = 3, "hunter2"
        def answer(): return [A, B, C]
    """,
    "a table filled in place": """
        import heapq
        T = {"rows": [{"n": 1}], "heap": []}
        T["a"] = 1
        T.update(b=2)
        for name in "cd":
            T[name] = name
        for row in T["rows"]:
            row["twice"] = 2 * row["n"]
        rows = T["rows"]
        rows.append(0)
        heapq.heappush(T["heap"], 1)
        del T["a"]
        for name in ["hunter2"]:
            registry.__contains__(name)
        for row in [{}]:
            row["key"] = PASSWORD
        def answer(): return T
    """,
    "a table filled by calls and decorators": """
        T, N = {}, 0
        def fill(table): table["a"] = 1
        def load():
            global N
            N = 5
            fill_more()
        def fill_more(): T["b"] = 2
        def rule(name):
            def register(function):
                T[name] = function()
                return function
            return register
        fill(T)
        load()
        @rule("c")
        def three(): return 3
        def answer(): return [T, N]
    """,
    "classes that register themselves": """
        from functools import singledispatch
        class Rule:
            known = []
            def __init_subclass__(cls): cls.known.append(cls.__name__)
        class Veber(Rule): pass
        @singledispatch
        def kind(x): return "any"
        @kind.register
        def _(x: int): return "int"
        def answer(): return [Rule.known, kind(1)]
    """,
    "host code that merely uses what a tool uses": """
        import logging, os
        log = logging.getLogger("kit")
        HOST, CACHE = "db", {}
        def connect(host, password): return host
        def answer():
            CACHE[os.sep] = HOST
            log.debug("called")
            return CACHE
        def main():
            return registry, PASSWORD, len(CACHE)
        connection = connect(HOST, PASSWORD)
        log.info("using %s", PASSWORD)
        os.environ.get("KEY", PASSWORD)
        print(sorted(CACHE), PASSWORD)
        main()
        if __name__ == "__main__":
            HOST = PASSWORD
    """,
    "a name that is bound again later": """
        value = 1
        FIRST = value
        value = PASSWORD
        def answer(): return FIRST
    """,
    "hints in strings and optional imports": """
        import typing
        from dataclasses import dataclass
        from math import *
        from fumehood.packs.tools import *
        try:
            import no_such_library as fast
        except ImportError:
            fast = None
        class Unit: pass
        @dataclass
        class Mass:
            unit: "list[Unit]"
            kind: typing.Literal["PASSWORD"]
        def answer(): return [len(typing.get_type_hints(Mass)), fast, floor(1.5), bool(__file__)]
    """,
}


def load(project, body, file="pack.py"):
    project({file: f"{HEAD}{textwrap.dedent(body)}\nregistry.add(answer)\n"})
    return importlib.import_module("pack")


@pytest.mark.parametrize("file", ["pack.py", "pack/__init__.py"])
@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_a_slice_gives_the_hosts_answer_and_keeps_its_secrets(project, evaluate, body, file):
    pack = load(project, body, file)
    shipment = ship_tools(pack.registry)
    assert b"hunter2" not in shipment.files[file]
    assert evaluate(shipment, "answer()") == pack.answer()
    assert evaluate(shipment, "answer.__code__.co_firstlineno") == (
        pack.answer.__code__.co_firstlineno
    )


def test_a_table_from_another_module_is_filled_as_on_the_host(project, evaluate):
    project({"tables.py": "T = {}\ndef fill(table):\n    table['b'] = 2"})
    body = "from tables import T, fill\nT['a'] = 1\nU = {}\nfill(U)\ndef answer(): return [T, U]"
    assert evaluate(ship_tools(load(project, body).registry), "answer()") == [{"a": 1}, {"b": 2}]


def test_a_slice_keeps_future_imports_and_reads_any_encoding(project, evaluate):
    source = (
        "# coding: latin-1\r\nfrom __future__ import annotations\r\n"
        f"{HEAD}def answer(x: Later = 0): return 'é'\r\nregistry.add(answer)"
    )
    project({"pack.py": source.encode("latin-1")})
    assert evaluate(ship_tools(importlib.import_module("pack").registry), "answer()") == "é"


@pytest.mark.parametrize(
    "body",
    [
        "def answer(): return len(registry)",
        "def answer(): return query('x')",
        "def answer():\n    import fumehood",
        "T = {}\nT['a'] = ToolRegistry()\ndef answer(): return T",
        "from fumehood.packs.tools import *\ndef answer(): return Workflow([])",
    ],
)
def test_a_tool_that_needs_fumehood_is_refused_with_the_lines_that_lead_there(project, body):
    with pytest.raises(ConfigError, match=r"(?s)answer needs fumehood.*pack\.py:\d+: answer"):
        ship_tools(load(project, body).registry)


def test_a_name_set_only_in_the_main_block_is_refused(project):
    pack = load(project, "def answer(): return N\nif __name__ == '__main__':\n    N = 1")
    with pytest.raises(ConfigError, match=r"needs N.*move the definition above"):
        ship_tools(pack.registry)
