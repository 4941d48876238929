import functools
import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from typing_extensions import is_typeddict

import fumehood
from fumehood.lazy_names import declared_imports

ROOT = Path(__file__).parents[1]
REFERENCE, INTERNAL_SECTION = (ROOT / "docs/reference.md").read_text().split("## Internal members")
INTERNAL = {
    f"{owner}.{member}"
    for owner, listed in re.findall(r"^\| `(\w+)` \|(.*)", INTERNAL_SECTION, re.MULTILINE)
    for member in re.findall(r"\w+", listed)
}
PUBLIC = {name: getattr(fumehood, name) for name in fumehood.__all__}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("fumehood")


def members():
    """Yield each public method and property by name, with the class that defines it."""
    for name, kind in CLASSES.items():
        for owner in filter(is_ours, kind.__mro__):
            shown = owner.__name__ if owner in CLASSES.values() else name
            for member, value in vars(owner).items():
                if isinstance(value, property):
                    value = value.fget
                elif isinstance(value, functools.cached_property):
                    value = value.func
                value = getattr(value, "__func__", value)
                if inspect.isfunction(value) and is_ours(value) and not member.startswith("_"):
                    yield f"{shown}.{member}", value


def hints_of(value):
    return typing.get_type_hints(value, localns=PUBLIC)


def classes_in(hint):
    origin = typing.get_origin(hint)
    if inspect.isclass(origin or hint):
        yield origin or hint
    for part in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from classes_in(part)


def test_all_is_exactly_what_the_package_offers():
    offered = {
        name
        for name, value in vars(fumehood).items()
        if not name.startswith("_") and not inspect.ismodule(value) and name != "TYPE_CHECKING"
    }
    assert offered <= set(fumehood.__all__)
    assert set(fumehood.__all__) <= set(dir(fumehood))


def test_the_reference_has_each_public_name_once_and_no_other():
    listed = re.findall(r"^\| `(\w+)` \|", REFERENCE, re.MULTILINE)
    assert sorted(listed) == sorted(fumehood.__all__)


def test_each_public_class_and_function_has_its_own_docstring():
    defined = CLASSES | FUNCTIONS
    # A dataclass with no docstring is given its signature for one.
    assert [n for n, v in defined.items() if (v.__doc__ or f"{n}(").startswith(f"{n}(")] == []


def test_each_public_method_and_property_has_its_own_docstring():
    assert [name for name, function in members() if not function.__doc__] == []


def test_each_type_that_a_user_meets_is_public():
    met = [(name, hints_of(f).values()) for name, f in (*FUNCTIONS.items(), *members())]
    for name, kind in CLASSES.items():
        if is_ours(kind.__init__) and not name.endswith(("Session", "Execution")):
            given = hints_of(kind.__init__)
            met += [(f"{name}.{each}", [hint]) for each, hint in given.items()]
        fields = {key: each.annotation for key, each in getattr(kind, "model_fields", {}).items()}
        met += [(f"{name}.{key}", [hint]) for key, hint in (fields or hints_of(kind)).items()]
    hidden = {
        (name, kind.__name__)
        for name, hints in met
        for kind in classes_in(list(hints))
        if is_ours(kind) and kind not in CLASSES.values() and not is_typeddict(kind)
        if name not in INTERNAL
    }
    assert hidden == {("CodeExecutionServer.executor", "AuditedExecutor")}


def test_the_internal_members_exist():
    assert INTERNAL
    for name in INTERNAL:
        owner, member = name.split(".")
        assert hasattr(CLASSES[owner], member), name


@pytest.mark.parametrize(
    ("name", "positional"),
    {
        "AsyncClient": "url token",
        "AsyncClient.call_function": "name params",
        "AsyncClient.plan": "goal",
        "Client": "url token",
        "Client.call_function": "name params",
        "Client.plan": "goal",
        "CodeExecutionServer": "server_config tool_registry skills",
        "CodeExecutionServer.create_session": "limits user_id",
        "CodeExecutionServer.get_session": "id",
        "CodeExecutionServer.list_sessions": "",
        "Skill": "name description domain states content path",
        "SkillExecutor": "registry permission_checker cache confirm",
        "SkillExecutor.execute": "name params user_id session_id",
        "SkillResultCache": "ttl_seconds backend",
        "StateTransition": "requires produces invalidates",
        "ToolDefinition": "name description module state_transition",
        "ToolRegistry.add": "function requires produces invalidates",
        "check_examples": "executor",
        "discover_skills": "folder domain",
        **{
            f"{session}.{method}": positional
            for session in ("Session", "SessionLike", "RemoteSession", "AsyncRemoteSession")
            for method, positional in {
                "call_tool": "name arguments",
                "execute": "code language timeout_seconds",
                "read_file": "path",
                "run_command": "argv stdin cwd env timeout_seconds",
                "write_file": "path data",
            }.items()
        },
    }.items(),
)
def test_positional_parameters_are_fixed_and_further_options_are_keywords(name, positional):
    parameters = inspect.signature(functools.reduce(getattr, name.split("."), fumehood)).parameters
    found = [key for key, each in parameters.items() if each.kind < each.KEYWORD_ONLY]
    assert [key for key in found if key != "self"] == positional.split()


def test_the_docs_import_only_public_names():
    text = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    imports = re.findall(r"^ *from (fumehood\S*) import (\([^)]*\)|.*)", text, re.MULTILINE)
    imported = {
        name
        for module, names in imports
        if module != "fumehood.inspect_provider"
        for name in re.findall(r"\w+", names)
    }
    assert imported - PUBLIC.keys() == set()


def modules_loaded_by(statement):
    code = f"import sys; before = {{*sys.modules}}; {statement}; print(*{{*sys.modules}} - before)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_importing_the_package_and_its_entry_point_loads_nothing_else():
    assert modules_loaded_by("import fumehood.__main__") == {"fumehood", "fumehood.__main__"}


def test_a_pack_loads_no_interface():
    loaded = modules_loaded_by("from fumehood import CodeExecutionServer, ToolRegistry, skill")
    assert loaded & {"fastapi", "mcp", "httpx", "docker", "uvicorn", "jsonschema"} == set()


def test_a_client_loads_nothing_of_the_server():
    loaded = modules_loaded_by("from fumehood import Client, Limits, SessionLike, BusyError")
    ours = {name.split(".")[1] for name in loaded if name.startswith("fumehood.")}
    assert ours == {"client", "errors", "lazy_names", "models"}


def test_a_star_import_gives_every_name_and_a_wrong_name_is_an_error():
    names = {}
    exec("from fumehood import *", names)
    assert names.keys() - {"__builtins__"} == set(fumehood.__all__)
    with pytest.raises(ImportError, match="Clint"):
        exec("from fumehood import Clint")


def test_type_checkers_see_the_same_names():
    assert sorted(declared_imports("fumehood")) == sorted(fumehood.__all__)
