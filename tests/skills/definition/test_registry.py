import inspect
import subprocess
import sys

import pytest

from fumehood_skills import CodeExecutionSkill, ConfigError, SkillRegistry, skill


@skill
def weigh(sample: str) -> float:
    """Weigh a sample."""
    return 1.5


@skill(name="dry", category="oven", permissions=["oven.use"])
async def dry_sample(hours: int = 1) -> int:
    return hours


@pytest.fixture
def registry():
    registry = SkillRegistry()
    registry.register(weigh)
    registry.register(dry_sample)
    return registry


async def test_a_decorated_function_stays_a_plain_function():
    assert weigh("a") == 1.5
    assert await dry_sample(2) == 2
    assert inspect.iscoroutinefunction(dry_sample)
    assert str(inspect.signature(weigh)) == "(sample: str) -> float"


def test_the_definition_comes_from_hints_and_docstring(registry):
    definition = registry.get("weigh").definition
    assert definition.description == "Weigh a sample."
    assert definition.parameters_schema["required"] == ["sample"]
    assert definition.returns_schema == {"type": "number"}
    assert registry.get("dry_sample") is None


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({}, ["weigh", "dry"]),
        ({"category": "oven"}, ["dry"]),
        ({"permissions": []}, ["weigh"]),
        ({"permissions": ["oven.use"]}, ["weigh", "dry"]),
    ],
)
def test_skills_are_listed_by_category_and_by_permissions_held(registry, filters, names):
    assert [definition.name for definition in registry.list_skills(**filters)] == names


def test_a_duplicate_name_is_refused_with_both_places(registry):
    with pytest.raises(ConfigError, match=r"weigh \(.*py:\d+\) and .*lambda.*py:\d+"):
        registry.register(skill(name="weigh")(lambda: 0))


@pytest.mark.parametrize("name", ["x" * 65, "", "two words", "lab.weigh", "weigh\n"])
def test_a_name_that_providers_refuse_is_refused_at_once(name):
    with pytest.raises(ConfigError, match="1 to 64"):
        skill(name=name)(lambda: 0)


@pytest.mark.parametrize(
    ("candidate", "advice"),
    [
        (lambda: 0, "@skill"),
        (CodeExecutionSkill, "an instance"),
        (skill(name="a", input_schema={"type": "objet"})(lambda: 0), "not valid JSON Schema"),
    ],
)
def test_what_cannot_run_is_refused_at_registration(registry, candidate, advice):
    with pytest.raises(ConfigError, match=advice):
        registry.register(candidate)


def test_a_generator_is_refused():
    def rows():
        yield 1

    with pytest.raises(ConfigError, match="Return a list"):
        skill(rows)


def test_importing_the_package_leaves_the_slow_libraries_for_later():
    code = "import sys, fumehood_skills; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jsonschema", "yaml", "frontmatter", "fumehood", "fumehood_sandbox"} & set(loaded)
