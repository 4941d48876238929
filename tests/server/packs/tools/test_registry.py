from __future__ import annotations

import functools

import pytest

from fumehood.errors import ToolNotFoundError
from fumehood.models import StateTransition, ToolDefinition
from fumehood.packs.tools import ToolRegistry
from fumehood_skills import ConfigError


def weigh(sample: str, tare: float = 0.0) -> float:
    """Weigh a sample.

    Args:
        sample: The label on the jar.
    """
    return len(sample) - tare


@functools.cache
def dry(sample):
    return sample


class Balance:
    def read(self):
        return 1


def make_nested():
    def nested():
        return 1

    return nested


def test_a_function_is_described_by_its_hints_and_docstring():
    registry = ToolRegistry()
    registry.add(weigh, requires={"lab.dried"}, produces=["lab.weighed"])
    tool = registry.get("weigh")
    assert (tool.module, tool.function, tool.description) == (__name__, "weigh", "Weigh a sample.")
    assert tool.signature == "(sample: str, tare: float = 0.0) -> float"
    assert tool.parameters_schema["properties"]["sample"]["description"] == "The label on the jar."
    assert tool.returns_schema == {"type": "number"}
    assert tool.state_transition == StateTransition({"lab.dried"}, {"lab.weighed"})


def test_tools_are_listed_in_the_order_they_were_registered():
    registry = ToolRegistry()
    registry.add(weigh, name="mass")
    registry.register_tool(ToolDefinition(name="grind", description="", module="mill"))
    registry.add(dry)
    assert [(t.name, t.function) for t in registry] == [
        ("mass", "weigh"),
        ("grind", "grind"),
        ("dry", "dry"),
    ]
    assert len(registry) == 3
    assert "mass" in registry
    assert "weigh" not in registry


def test_a_bare_string_is_one_state():
    assert StateTransition(requires="lab.dried").requires == frozenset({"lab.dried"})


@pytest.mark.parametrize("states", [None, 3, [""], [["a"]]])
def test_a_state_must_be_text(states):
    with pytest.raises(ConfigError, match=r"produces holds .* not a state"):
        StateTransition(produces=states)


def test_an_unknown_tool_gets_near_names():
    registry = ToolRegistry()
    registry.add(weigh)
    with pytest.raises(ToolNotFoundError, match="Did you mean weigh") as caught:
        registry.get("weight")
    assert (caught.value.code, caught.value.status) == ("tool-not-found", 404)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda: 1, "it is a lambda"),
        (make_nested(), "inside another function"),
        (Balance().read, "bound method"),
        (Balance.read, "it is a method"),
        (functools.partial(weigh, tare=1), "not a named function"),
        (functools.cache(weigh), "decorator on the def itself"),
        ("weigh", "not a named function"),
    ],
)
def test_what_the_sandbox_could_not_import_is_refused(function, cause):
    with pytest.raises(ConfigError, match=cause):
        ToolRegistry().add(function, name="tool")


@pytest.mark.parametrize("name", ["weigh-it", "class", "", "2x"])
def test_a_name_must_be_callable_from_python(name):
    with pytest.raises(ConfigError, match="Python identifier"):
        ToolRegistry().add(weigh, name=name)


def test_a_module_is_given_by_name_and_not_by_path():
    with pytest.raises(ConfigError, match="import statement"):
        ToolDefinition(name="grind", description="", module="lab/mill.py")


def test_a_duplicate_names_both_places():
    registry = ToolRegistry()
    registry.add(weigh)
    line = registry.registered_at("weigh").line
    with pytest.raises(ConfigError) as caught:
        registry.add(dry, name="weigh")
    assert f"{__file__}:{line}," in str(caught.value)
    assert f"{__file__}:{line + 3}." in str(caught.value)
    assert registry.get("weigh").function == "weigh"
