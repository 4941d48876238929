import importlib
import importlib.util
import linecache
import math
import pickle
import runpy
import statistics
import subprocess
import sys

import pytest

from fumehood.models import ToolDefinition
from fumehood.packs.shipping.shipment import ship_tools
from fumehood.packs.tools import ToolRegistry
from fumehood_skills import ConfigError

REGISTER = "from fumehood.packs.tools import ToolRegistry\nregistry = ToolRegistry()\n"
ANSWER = "def answer():\n    return 42\n"


def ship(module, **options):
    registry = ToolRegistry()
    registry.add(importlib.import_module(module).answer)
    return ship_tools(registry, **options)


def declare(module, function="answer", **options):
    registry = ToolRegistry()
    registry.register_tool(ToolDefinition("answer", "", module, function=function))
    return ship_tools(registry, **options)


def installed(name, files, requires=""):
    info = f"{name}-1.0.dist-info"
    return files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}",
        f"{info}/RECORD": "".join(f"{file},,\n" for file in files),
    }


def test_a_tool_is_a_planner_step_with_its_module_and_function(project):
    project({"kit.py": ANSWER})
    registry = ToolRegistry()
    registry.add(importlib.import_module("kit").answer, "a", {"c", "b"}, name="ask")
    assert ship_tools(registry).tools == [
        {
            "name": "ask",
            "requires": ["a"],
            "produces": ["b", "c"],
            "invalidates": [],
            "module": "kit",
            "function": "answer",
        }
    ]


def test_only_the_modules_a_tool_imports_are_shipped(project, evaluate):
    project(
        {
            "kit/__init__.py": "from . import tools, first\nPASSWORD = 'hunter2'",
            "kit/tools.py": """
                import importlib
                from typing import TYPE_CHECKING
                from . import first
                if TYPE_CHECKING:
                    import fumehood
                    from . import private
                def answer():
                    import kit.deep.second
                    third = importlib.import_module(".third", __package__)
                    return first.N + kit.deep.second.N + third.N
            """,
            "kit/first.py": "N = 1",
            "kit/deep/second.py": "from ..first import *\nN = N + 1",
            "kit/third.py": "N = 4",
            "kit/private.py": "PASSWORD = 'hunter2'",
        }
    )
    shipment = ship("kit.tools")
    assert evaluate(shipment, "answer()") == 7
    assert "kit/private.py" not in shipment.files
    assert b"hunter2" not in b"".join(shipment.files.values())


def test_the_packs_init_is_shipped_empty(project):
    project(
        {
            "kit/__init__.py": f'"""A kit."""\nfrom . import tools, units\n{REGISTER}',
            "kit/tools.py": f"from . import units\n{ANSWER}",
            "kit/units.py": "",
        }
    )
    assert ship("kit.tools").files["kit/__init__.py"] == b""


@pytest.mark.parametrize(
    "use",
    [
        "from . import SCALE",
        "from kit import *",
        "from .app import SCALE",
        "from . import app\nSCALE = app.SCALE",
        "import kit.app as app\nSCALE = app.SCALE",
        "import kit\nSCALE = kit.SCALE",
    ],
)
def test_a_name_taken_from_host_code_is_shipped_alone(project, evaluate, use):
    host = f"{REGISTER}SCALE = 3\nPASSWORD = 'hunter2'"
    tools = f"{use}\ndef answer():\n    return SCALE"
    project({"kit/__init__.py": host, "kit/app.py": host, "kit/tools.py": tools})
    shipment = ship("kit.tools")
    assert evaluate(shipment, "answer()") == 3
    assert b"hunter2" not in b"".join(shipment.files.values())


def test_a_module_may_add_its_own_tools_to_the_packs_registry(project, evaluate):
    tools = f"from . import registry\n{ANSWER}registry.add(answer)"
    project({"kit/__init__.py": f"{REGISTER}from . import tools", "kit/tools.py": tools})
    assert evaluate(ship_tools(importlib.import_module("kit").registry), "answer()") == 42


def test_an_edit_takes_effect_at_the_next_shipment(project, evaluate):
    project({"kit.py": ANSWER})
    ship("kit")
    project({"kit.py": ANSWER.replace("42", "43")})
    assert evaluate(ship("kit"), "answer()") == 43


@pytest.mark.parametrize(
    ("edit", "message"),
    [("def answer(:", r"kit\.py is not valid Python.*line 1"), ("answers = 1", "mean answers")],
)
def test_an_edit_that_breaks_a_tool_is_reported(project, edit, message):
    project({"kit.py": ANSWER})
    ship("kit")
    project({"kit.py": edit})
    with pytest.raises(ConfigError, match=message):
        ship("kit")


SCRIPT = f"""
import pickle, sys
from fumehood.packs.shipping.shipment import ship_tools
{REGISTER}
PASSWORD = "hunter2"
def answer():
    return N
if __name__ == "__main__":
    registry.add(answer)
    sys.stdout.buffer.write(pickle.dumps(ship_tools(registry)))
"""


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("app.py", ["app.py"]),
        ("my-app.py", ["my-app.py"]),
        ("mailbox.py", ["mailbox.py"]),
        ("app", ["app"]),
        ("app.py", ["-m", "app"]),
        ("__main__.py", ["."]),
    ],
)
def test_a_script_is_shipped_as_a_slice_with_its_siblings(project, evaluate, file, command):
    files = {file: f"from units import N{SCRIPT}", "units.py": "N = 5", "other.py": ""}
    output = subprocess.check_output([sys.executable, *command], cwd=project(files))
    shipment = pickle.loads(output)
    assert evaluate(shipment, "answer()") == 5
    assert shipment.tools[0]["module"] not in ("__main__", "mailbox")
    assert len(shipment.files) == 2
    assert b"hunter2" not in b"".join(shipment.files.values())


def test_a_package_run_as_a_module_keeps_its_relative_imports(project, evaluate):
    main = f"from .units import N{SCRIPT}"
    folder = project({"kit/__init__.py": "", "kit/__main__.py": main, "kit/units.py": "N = 5"})
    output = subprocess.check_output([sys.executable, "-m", "kit"], cwd=folder)
    assert evaluate(pickle.loads(output), "answer()") == 5


def test_a_file_run_by_its_path_is_shipped_with_a_package_beside_it(project, evaluate):
    folder = project(
        {
            "pack.py": f"{REGISTER}from kit.tools import answer\nregistry.add(answer)",
            "kit/__init__.py": "",
            "kit/tools.py": "from units import N\ndef answer():\n    return N",
            "units.py": "N = 5",
        }
    )
    registry = runpy.run_path(str(folder / "pack.py"))["registry"]
    assert evaluate(ship_tools(registry), "answer()") == 5


@pytest.mark.parametrize("file", ["away/pack.py", "my-kit/__init__.py"])
def test_a_pack_loaded_under_a_made_up_name_is_shipped(project, evaluate, file):
    folder = project({file: f"{REGISTER}{ANSWER}registry.add(answer)"})
    spec = importlib.util.spec_from_file_location("made_up", folder / file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    assert evaluate(ship_tools(module.registry), "answer()") == 42


def run_cell(source, name, namespace):
    exec(compile(source, name, "exec"), namespace)
    registry = ToolRegistry()
    registry.add(namespace["answer"])
    return ship_tools(registry)


@pytest.mark.parametrize("name", ["<string>", __file__.replace("test_shipping.py", "gone.py")])
def test_a_tool_without_source_is_refused(name):
    with pytest.raises(ConfigError, match=r"no Python source.*Put it in a \.py file"):
        run_cell(ANSWER, name, {})


def test_a_notebook_cell_is_shipped_if_it_stands_alone(monkeypatch, evaluate):
    source = f"{REGISTER}def answer():\n    return N\n"
    monkeypatch.setitem(linecache.cache, "<cell 1>", (0, None, [source], "<cell 1>"))
    with pytest.raises(ConfigError, match="needs N, which is not defined in its own cell"):
        run_cell(source, "<cell 1>", {"N": 1})
    source += "N = 2\n"
    monkeypatch.setitem(linecache.cache, "<cell 2>", (0, None, [source], "<cell 2>"))
    assert evaluate(run_cell(source, "<cell 2>", {}), "answer()") == 2


def test_the_standard_library_is_imported_and_not_shipped(evaluate):
    registry = ToolRegistry()
    registry.add(statistics.mean)
    registry.add(math.sqrt)
    registry.register_tool(ToolDefinition("basename", "", "os.path"))
    shipment = ship_tools(registry)
    assert shipment.files == {}
    assert evaluate(shipment, "mean([1, 7]), sqrt(4), basename('a/b')") == [4, 2, "b"]


def test_a_third_party_library_is_imported_and_not_shipped():
    registry = ToolRegistry()
    registry.add(pytest.importorskip("numpy").linalg.det)
    shipment = ship_tools(registry)
    assert (shipment.files, shipment.tools[0]["module"]) == ({}, "numpy.linalg")


def test_an_installed_pack_is_shipped_unless_it_is_a_requirement(project):
    files = {"kit/__init__.py": "", "kit/tools.py": ANSWER}
    project(installed("lab_kit", files, "Requires-Dist: fumehood>=0.1"))
    assert set(ship("kit.tools").files) == set(declare("kit.tools").files) == set(files)
    assert ship("kit.tools", requirements=["Lab.Kit[fast]>=1"]).files == {}
    assert declare("kit.tools", requirements=["lab-kit"]).files == {}


def test_an_installed_single_file_pack_leaves_the_libraries_beside_it(project):
    pack = f"{REGISTER}from sums import answer\nregistry.add(answer)"
    project(installed("kit", {"kit.py": pack, "sums.py": f"import library\n{ANSWER}"}))
    project(installed("library", {"library/__init__.py": ""}))
    assert set(ship_tools(importlib.import_module("kit").registry).files) == {"sums.py"}


def test_a_declared_module_is_shipped_without_being_imported(project):
    project({"kit/__init__.py": "1 / 0", "kit/tools.py": f"import only_in_the_image\n{ANSWER}"})
    assert set(declare("kit.tools").files) == {"kit/__init__.py", "kit/tools.py"}
    assert "kit" not in sys.modules


def test_a_declared_module_that_the_host_lacks_is_left_to_the_image():
    shipment = declare("only_in_the_image.tools", "solve")
    assert shipment.files == {}
    assert shipment.tools[0]["module"] == "only_in_the_image.tools"


def test_two_modules_of_one_name_are_refused(project):
    pack = "def answer():\n    import units"
    folder = project({"a/one.py": pack, "a/units.py": "", "b/two.py": pack, "b/units.py": ""})
    registry = ToolRegistry()
    for name, file in (("one", "a/one.py"), ("two", "b/two.py")):
        spec = importlib.util.spec_from_file_location(name, folder / file)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        registry.add(module.answer, name=name)
    with pytest.raises(ConfigError, match="two modules named units"):
        ship_tools(registry)
