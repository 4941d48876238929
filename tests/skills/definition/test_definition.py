from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from fumehood_skills import (
    CodeExecutionSkill,
    ConfigError,
    FileReadSkill,
    FileWriteSkill,
    SkillModule,
    check_examples,
    skill,
    skill_param,
)


class Vial(BaseModel):
    label: str = "none"


@skill_param("times", min_value=1, max_value=3, default=2)
@skill
@skill_param("words", description="What to repeat.", max_length=2)
def repeat(words: list[str], times: int) -> list[str]:
    """Repeat words."""
    return words * times


async def test_skill_param_works_above_and_below_and_leaves_a_plain_function():
    executor = SkillModule.stub(repeat).executor
    assert repeat(["a"], 1) == ["a"]
    assert (await executor.execute("repeat", {"words": ["a"]})).unwrap().output == ["a", "a"]
    error = (await executor.execute("repeat", {"words": list("abc"), "times": 9})).unwrap_err()
    assert {fault.path for fault in error.faults} == {"words", "times"}


async def test_skill_param_declares_the_parameters_of_a_kwargs_function():
    function = skill("unit")(skill_param("to", type=str, enum=["g"])(lambda **params: params))
    executor = SkillModule.stub(function).executor
    calls = ({"to": "g"}, {"to": "kg"}, {})
    assert [(await executor.execute("unit", p)).is_ok() for p in calls] == [True, False, False]


@pytest.mark.parametrize("mark", [skill_param("m"), skill_param("n", required=False)])
def test_a_skill_param_that_the_function_cannot_honour_is_refused(mark):
    with pytest.raises(ConfigError):
        SkillModule.stub(mark(skill("a")(lambda n: n)))


@pytest.mark.parametrize(
    "options", [{"timeout_seconds": 0}, {"max_retries": -1}, {"produces": "s", "invalidates": "s"}]
)
def test_a_rule_that_makes_no_sense_is_refused_where_it_is_written(options):
    with pytest.raises(ConfigError):
        skill("a", **options)(lambda: 0)


async def test_a_tool_object_is_adapted():
    module, schema = SkillModule.stub(), {"type": "object"}
    tool = SimpleNamespace(name="t", description="", parameters_schema=schema, execute=dict)
    module.registry.register_tool(tool)
    assert (await module.executor.execute("t", {"self": 1})).unwrap().output == {"self": 1}
    with pytest.raises(ConfigError, match="parameters_schema"):
        module.registry.register_tool(object())


def test_schemas_come_in_each_providers_form():
    registry = SkillModule.stub(repeat).registry
    head = {"name": "repeat", "description": "Repeat words."}
    schema = registry.list_skills()[0].parameters_schema
    function = {**head, "parameters": schema}
    assert registry.get_schemas() == [{"type": "function", "function": function}]
    assert registry.get_schemas(format="anthropic") == [{**head, "input_schema": schema}]


def test_strict_mode_closes_every_object_or_says_that_it_cannot():
    @skill
    def fill(vial: Vial, title: str | None = None): ...

    @skill
    def tally(counts: dict[str, int]): ...

    schemas = SkillModule.stub(fill, tally).registry.get_schemas(strict=True)
    closed, opened = (each["function"] for each in schemas)
    assert (closed["strict"], opened["strict"]) == (True, False)
    assert closed["parameters"]["required"] == ["vial", "title"]
    vial = closed["parameters"]["properties"]["vial"]
    assert (vial["required"], vial["additionalProperties"]) == (["label"], False)


async def test_examples_of_every_form_are_checked_and_leave_no_states():
    examples = [
        {"params": {"n": 0.1}, "output": 0.3},
        {"input": {"n": 1}, "output": 4},
        {"n": 1},
        {"n": "x"},
    ]

    @skill(examples=examples, requires="ready", produces="done", requires_confirmation=True)
    def triple(n: float):
        return n * 3

    executor = SkillModule.stub(triple).executor
    problems = [each.problem for each in await check_examples(executor)]
    assert problems[:3] == [None, "expected 4, got 3.0", None] and "Invalid" in problems[3]
    assert not await executor.states.held(None, None)


@pytest.mark.parametrize("kind", [CodeExecutionSkill, FileReadSkill, FileWriteSkill])
def test_the_sandbox_skills_are_never_retried_or_cached(kind):
    definition = kind(sessions=lambda session_id, user_id: None).definition
    assert (definition.max_retries, definition.cacheable) == (0, False)
