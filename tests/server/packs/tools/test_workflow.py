import time

import pytest

from fumehood.errors import GoalNotFoundError, GoalUnreachableError
from fumehood.models import Plan, StateTransition
from fumehood.packs.tools import Workflow
from fumehood_skills import ConfigError, Skill


def step(name, requires=(), produces=(), invalidates=()):
    return StateTransition(requires, produces, invalidates).step(name)


TOOLS = [
    step("load", produces="grid.loaded"),
    step("solve", "grid.loaded", "grid.solved"),
    step("edit", "grid.loaded", invalidates="grid.solved"),
    step("apply", ["grid.solved", "ops.approved"]),
]
SKILLS = [step("approve", produces="ops.approved")]


def faults(*arguments):
    with pytest.raises(ConfigError) as caught:
        Workflow(*arguments)
    return str(caught.value).split("\n- ")[1:]


def test_states_are_sorted_by_who_keeps_them():
    workflow = Workflow(TOOLS, SKILLS, [Skill("ops", "", states=["grid.solved", "ops.approved"])])
    assert workflow.steps == TOOLS + SKILLS
    assert workflow.tool_states == {"grid.loaded", "grid.solved"}
    assert workflow.host_states == {"ops.approved"}


def test_the_plan_for_a_tool_ends_with_it():
    assert Workflow(TOOLS, SKILLS).plan("apply", {"grid.loaded"}) == Plan(
        goal="apply", steps=["solve", "approve", "apply"], held=["grid.loaded"]
    )


@pytest.mark.parametrize("goal", ["grid.solved", "solved", " solved "])
def test_a_state_is_a_goal_with_or_without_its_prefix(goal):
    workflow = Workflow(TOOLS, SKILLS)
    assert workflow.plan(goal) == Plan(goal="grid.solved", steps=["load", "solve"], held=[])
    assert workflow.plan(goal, ["grid.solved"]).steps == []


def test_an_unknown_or_ambiguous_goal_gets_near_names():
    workflow = Workflow([*TOOLS, step("read", produces="files.loaded")], SKILLS)
    with pytest.raises(GoalNotFoundError, match=r"files\.loaded or grid\.loaded"):
        workflow.plan("loaded")
    with pytest.raises(GoalNotFoundError, match="Did you mean apply") as caught:
        workflow.plan("aply")
    assert (caught.value.code, caught.value.status) == ("goal-not-found", 404)


def test_a_goal_that_nothing_leads_to_is_a_conflict():
    with pytest.raises(GoalUnreachableError, match="No order of calls") as caught:
        Workflow([step("spoil", invalidates="fresh")]).plan("fresh")
    assert caught.value.status == 409


def test_a_typo_in_a_state_is_reported_once_with_the_near_name():
    tools = [TOOLS[0], step("solve", "grid.laoded", "grid.solved"), step("draw", "grid.solved")]
    assert faults(tools) == [
        "grid.laoded is required by solve, but nothing produces it. Did you mean grid.loaded?"
    ]


def test_tools_that_wait_for_each_other_are_refused():
    first, second = faults([step("hen", "egg", "hen"), step("egg", "hen", "egg")])
    assert first.startswith("hen can never be called")
    assert second.startswith("egg can never be called")


def test_states_that_can_never_be_held_together_are_refused():
    (fault,) = faults(
        [
            step("heat", (), "hot", "cold"),
            step("cool", (), "cold", "hot"),
            step("x", ["hot", "cold"]),
        ]
    )
    assert "cold together with hot" in fault


def test_a_tool_that_needs_a_call_to_be_repeated_is_accepted():
    tools = [step("a", (), "a"), step("b", "a", "b", "a"), step("c", ["a", "b"])]
    assert Workflow(tools).plan("c").steps == ["a", "b", "a", "c"]


def test_every_fault_is_listed_in_one_error():
    skills = [
        *SKILLS,
        step("load"),
        step("reset", invalidates="grid.loaded"),
        step("publish", "grid.solved"),
    ]
    guides = [Skill("ops", "", path="a/SKILL.md"), Skill("ops", "", states=["solved"])]
    expected = [
        "load is the name of a tool and of a function skill",
        "2 guides are named ops: a/SKILL.md and built in code",
        "grid.loaded is changed both by a tool (load) and by a function skill (reset)",
        "publish requires grid.solved, the state of a tool (solve, edit)",
        "the state solved, which no tool or function skill knows. Did you mean grid.solved?",
    ]
    for fault, words in zip(faults(TOOLS, skills, guides), expected, strict=True):
        assert words in fault


def test_a_thousand_tools_are_checked_quickly():
    chain = [step(f"t{n}", f"s{n}", f"s{n + 1}", f"s{n}") for n in reversed(range(1000))]
    started = time.process_time()
    Workflow([*chain, step("start", produces="s0")])
    assert time.process_time() - started < 2
