"""A statement that may change what a tool uses is sent or refused. A harmless one stays behind."""

import importlib
import runpy
import textwrap

import pytest

from fumehood.packs.shipping.effects import analysis
from fumehood.packs.shipping.shipment import ship_tools
from fumehood_skills import ConfigError

HEAD = """\
from fumehood import CodeExecutionServer, ServerConfig, ToolRegistry, skill
PASSWORD = "hunter2"
PRICES = {"default": 10, "a": 1}
registry = ToolRegistry()
"""
FIRST_LINE = HEAD.count("\n") + 1
REGISTER = "from fumehood import ToolRegistry\nregistry = ToolRegistry()\nregistry.add(answer)\n"
TOOLS = """
    PRICES = {"default": 10, "a": 1}
    RATE = 1
    def configure(rate):
        global RATE
        RATE = rate
    def answer(): return [PRICES, RATE]
"""


def source(body, answer="PRICES"):
    return f"{HEAD}{textwrap.dedent(body)}\ndef answer(): return {answer}\nregistry.add(answer)\n"


def load(project, body, answer="PRICES"):
    project({"pack.py": source(body, answer)})
    return importlib.import_module("pack")


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ('FALLBACK = PRICES.pop("default")', "PRICES"),
        ('if PRICES.pop("default"): pass', "PRICES"),
        *(
            (f"import collections, string\nD = collections.defaultdict(int)\nX = {text}", "dict(D)")
            for text in (
                '"%(k)s" % D',
                '"{k}".format_map(D)',
                '"{0[k]}".format(D)',
                'string.Template("$k").substitute(D)',
            )
        ),
        (
            "import enum\nclass E(enum.Enum):\n    A = 1\n"
            '    def __init__(self, value): PRICES["e"] = value',
            "PRICES",
        ),
        ('assert PRICES.pop("default")', "PRICES"),
        ('print(f"{PRICES.popitem()}")', "PRICES"),
        ('take = PRICES.pop\nFALLBACK = take("default")', "PRICES"),
        ('KEYS = PRICES.keys()\nFALLBACK = PRICES.pop("default")', "list(KEYS)"),
        ("ROWS = iter([1, 2])\nHEADER = next(ROWS)", "list(ROWS)"),
        ("ROWS = iter([1, 2])\nFOUND = 1 in ROWS", "list(ROWS)"),
        ("import io\nTEXT = io.StringIO('a\\nb')\nHEADER = TEXT.readline()", "TEXT.read()"),
        ("import random\nrandom.seed(1)\nA = random.random()\nB = random.random()", "B"),
        ("from random import seed, random\nseed(1)\nB = random()", "B"),
        ("import csv\ncsv.register_dialect('lab')", "'lab' in csv.list_dialects()"),
        ("def size(): pass\nsize.unit = 'g'", "size.unit"),
        ("def load():\n    global LATE\n    LATE = 5\nDONE = load()", "LATE"),
        ("[LAST := each for each in PRICES]", "LAST"),
        ("for name in ['LATE']:\n    globals()[name] = 5", "LATE"),
        ("import sys\nsetattr(sys.modules[__name__], 'LATE', 5)", "LATE"),
        ("len = sum\nOTHER = 1\ndel len, OTHER", "len([5])"),
        ("N = 1\nif __name__ == '__main__':\n    N = PASSWORD\nelse:\n    N = 2", "N"),
        ("N = 1\nfor each in [0]:\n    if each: N = 2\n    M = N", "M"),
        ("class Rule: pass\nclass Veber(Rule): pass", "len(Rule.__subclasses__())"),
        (
            """
            class Listed(type):
                def __init__(cls, name, *rest): PRICES[name] = 0
            class Rule(metaclass=Listed): pass
            class Veber(Rule): pass
            """,
            "PRICES",
        ),
        (
            """
            class Table(dict):
                def take(self, key): return super().pop(key)
            TABLE = Table(a=1, b=2)
            A = TABLE.take("a")
            """,
            "TABLE",
        ),
        (
            """
            class Scale:
                @property
                def tare(self): return 0
                @tare.setter
                def tare(self, grams): PRICES["tare"] = grams
            Scale().tare = 3
            """,
            "PRICES",
        ),
    ],
)
def test_a_statement_that_changes_what_a_tool_uses_is_sent(project, evaluate, body, answer):
    pack = load(project, body, answer)
    shipment = ship_tools(pack.registry)
    assert evaluate(shipment, "answer()") == pack.answer()
    assert b"hunter2" not in shipment.files["pack.py"]


def test_an_environment_variable_is_set_only_if_a_tool_names_it(project, evaluate, monkeypatch):
    for name in ("LAB_UNIT", "LAB_LOGIN"):
        monkeypatch.setenv(name, "")
    body = "import os\nos.environ['LAB_UNIT'] = 'g'\nos.environ['LAB_LOGIN'] = PASSWORD"
    shipment = ship_tools(load(project, body, "os.getenv('LAB_UNIT')").registry)
    monkeypatch.delenv("LAB_UNIT")
    assert evaluate(shipment, "answer()") == "g"
    assert b"hunter2" not in shipment.files["pack.py"]


@pytest.mark.parametrize(
    "line",
    [
        "host = connect(HOST, HERE / 'db', PASSWORD)",
        "host = connect(**PRICES, password=PASSWORD)",
        "host = connect(dict(PRICES), copy.deepcopy(PRICES), PRICES['a'], PASSWORD)",
        "host = {**PRICES}; host['key'] = PASSWORD",
        "host = [name.upper() + PASSWORD for name, price in sorted(PRICES.items()) if price]",
        "host = Client(PRICES, PASSWORD); host.log_in()",
        "host = new_table(); host['key'] = PASSWORD",
        "host = PRICES; host = {}; host['key'] = PASSWORD",
        "host = logging.getLogger('lab'); host.info('%s %s', PRICES, PASSWORD)",
        "host = json.dump(PRICES, io.StringIO(PASSWORD))",
        "host = ServerConfig(description=f'{len(PRICES)} of {json.dumps(PRICES)}')",
        "host = ServerConfig(description=LOADED['about'].strip())",
        "@skill\n@functools.cache\ndef host() -> None: PRICES.clear()",
        "@skill\ndef host(names: Annotated[dict, Field(examples=[PRICES])]) -> None: pass",
    ],
)
def test_a_statement_that_cannot_change_it_stays_on_the_host(project, line):
    body = """
        import copy, functools, io, json, logging, os
        from pathlib import Path
        from typing import Annotated
        from unittest.mock import Mock
        from pydantic import Field
        connect = Mock()
        HOST, HERE = os.getenv("LAB_HOST", "db").strip(), Path(__file__).parent
        def new_table():
            table = {}
            table["n"] = 1
            return table
        TABLE, LOADED = new_table(), json.loads('{"about": "A lab."}')
        class Client:
            def __init__(self, prices, password): self.prices, self.password = prices, password
            def log_in(self): self.user = self.password
    """
    pack = load(project, textwrap.dedent(body) + line, "PRICES, HOST, HERE, TABLE, LOADED, Client")
    sent = ship_tools(pack.registry).files["pack.py"]
    assert b"host" not in sent
    assert b"hunter2" not in sent


def test_a_change_after_the_last_read_stays_on_the_host(project, evaluate):
    pack = load(project, "COUNT = len(PRICES)\nPRICES['key'] = PASSWORD", "COUNT")
    shipment = ship_tools(pack.registry)
    assert evaluate(shipment, "answer()") == 2
    assert b"hunter2" not in shipment.files["pack.py"]


def test_a_change_on_a_line_that_needs_fumehood_is_refused_by_its_line(project):
    pack = load(project, 'config = ServerConfig(description=str(PRICES.pop("default")))')
    message = rf"needs fumehood.*pack\.py:{FIRST_LINE} may change.*Move the change"
    with pytest.raises(ConfigError, match=message):
        ship_tools(pack.registry)


@pytest.mark.parametrize(
    "line",
    [
        "db = connect(PRICES, PASSWORD)",
        "db = connect(PRICES.pop('a'), password='hunter2')",
        "db = connect(PRICES, 'postgresql://lab:hunter2@db')",
        "db = connect(PRICES, 'hunter2')\n@skill\ndef ask() -> str: return db.ask()",
        "print(PRICES.popitem(), PASSWORD)",
    ],
)
def test_a_side_effect_that_would_take_a_secret_along_is_refused(project, line):
    pack = load(project, f"from unittest.mock import Mock as connect; {line}")
    message = rf"may hold a secret.*pack\.py:{FIRST_LINE} may change.*copy\.deepcopy"
    with pytest.raises(ConfigError, match=message) as raised:
        ship_tools(pack.registry)
    assert "hunter2" not in str(raised.value)


def test_a_change_in_the_main_block_of_a_running_script_is_refused(project):
    folder = project({"pack.py": source("if __name__ == '__main__':\n    PRICES.clear()")})
    registry = runpy.run_path(str(folder / "pack.py"), run_name="__main__")["registry"]
    with pytest.raises(ConfigError, match=rf"pack\.py:{FIRST_LINE} changes.*__main__.*Move the"):
        ship_tools(registry)


@pytest.mark.parametrize(
    "change",
    [
        "FALLBACK = tools.PRICES.pop('default')",
        "tools.RATE = 2",
        "tools.configure(2)",
        "from . import discounts",
    ],
)
def test_a_package_may_change_the_module_of_its_tools(project, evaluate, change):
    imports = "from . import tools\nfrom .tools import answer"
    project(
        {
            "kit/__init__.py": f"{imports}\n{change}\n{REGISTER}",
            "kit/tools.py": TOOLS,
            "kit/discounts.py": "from .tools import PRICES\nPRICES['a'] = 0\nLOGIN = 'hunter2'",
        }
    )
    kit = importlib.import_module("kit")
    shipment = ship_tools(kit.registry)
    assert evaluate(shipment, "answer()") == kit.answer() != [{"default": 10, "a": 1}, 1]
    assert b"hunter2" not in b"".join(shipment.files.values())


def test_a_change_in_a_file_that_only_registers_the_tools_is_refused(project):
    pack = f"from tools import answer, configure\nconfigure(2)\n{REGISTER}"
    project({"pack.py": pack, "tools.py": TOOLS})
    with pytest.raises(ConfigError, match=r"pack\.py:2 changes.*not imported in the sandbox"):
        ship_tools(importlib.import_module("pack").registry)


def test_a_star_import_may_replace_a_name(project, evaluate):
    project({"overrides.py": "import fumehood\nPRICES = {}"})
    assert evaluate(ship_tools(load(project, "from overrides import *").registry), "answer()") == {}


def test_a_statement_too_complex_to_follow_is_sent(project, evaluate, monkeypatch):
    monkeypatch.setattr(analysis, "_RESERVE_STEPS", 0)
    body = "def prepare():\n" + "    len([])\n" * 100 + "    PRICES.clear()\nDONE = prepare()"
    assert evaluate(ship_tools(load(project, body).registry), "answer()") == {}
