import itertools
import subprocess
import sys
import time
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood_sandbox.guest.common import planner
from fumehood_sandbox.guest.common.planner import shortest_plan, too_early


def step(name, requires=(), produces=(), invalidates=()):
    return {
        "name": name,
        "requires": list(requires),
        "produces": list(produces),
        "invalidates": list(invalidates),
    }


def reaches(steps, plan, held, wanted):
    by_name, held = {each["name"]: each for each in steps}, set(held)
    for call in map(by_name.get, plan):
        if not held >= set(call["requires"]):
            return False
        held = held - set(call["invalidates"]) | set(call["produces"])
    return held >= set(wanted)


def brute_force(steps, held, wanted):
    """Try every sequence, shortest and earliest first. None is over 6 calls long here."""
    names = [each["name"] for each in steps]
    for length in range(7):
        for plan in itertools.product(names, repeat=length):
            if reaches(steps, plan, held, wanted):
                return list(plan)
    return None


def states(at_least, at_most):
    return st.sets(st.sampled_from("abcd"), min_size=at_least, max_size=at_most)


workflows = st.lists(
    st.tuples(states(0, 1), states(1, 2), states(0, 2)), min_size=2, max_size=4
).map(lambda effects: [step(f"t{index}", *effect) for index, effect in enumerate(effects)])


@settings(max_examples=400)
@given(workflows, states(0, 2), states(1, 3))
def test_the_plan_is_the_one_brute_force_finds_first(steps, held, wanted):
    assert shortest_plan(steps, held, wanted) == brute_force(steps, held, wanted)


@settings(max_examples=400)
@given(workflows, states(0, 2), states(1, 3))
def test_with_the_narrowest_beam_a_valid_plan_is_found_whenever_there_is_one(steps, held, wanted):
    exact = shortest_plan(steps, held, wanted)
    with mock.patch.object(planner, "_FIRST_WIDTH", 1):
        plan = shortest_plan(steps, held, wanted)
    assert plan is None if exact is None else reaches(steps, plan, held, wanted)


def test_a_call_that_invalidates_a_wanted_state_comes_first():
    steps = [step("solve", produces="s"), step("edit", produces="e", invalidates="s")]
    assert shortest_plan(steps, "", "se") == ["edit", "solve"]
    assert shortest_plan(steps, "s", "se") == ["edit", "solve"]


def test_a_state_both_invalidated_and_produced_is_held_afterwards():
    assert shortest_plan([step("reload", produces="a", invalidates="a")], "", "a") == ["reload"]


THIRTY = [f"s{n}" for n in range(30)]
LARGE = {
    "independent states": ([step(s, produces=[s]) for s in THIRTY], THIRTY, 30),
    "states that must come in reverse": (
        [step(s, produces=[s], invalidates=THIRTY[:n]) for n, s in enumerate(THIRTY)],
        THIRTY,
        30,
    ),
    "a short chain to each state": (
        [step(f"load {s}", produces=[f"raw {s}"]) for s in THIRTY]
        + [step(s, [f"raw {s}"], [s]) for s in THIRTY],
        THIRTY,
        60,
    ),
    "analyses that an edit makes stale": (
        [step(s, ["solved"], [s]) for s in THIRTY]
        + [step("solve", ["loaded"], ["solved"]), step("load", [], ["loaded"], ["solved"])]
        + [step("edit", ["loaded"], ["edited"], ["solved", *THIRTY])],
        ["edited", *THIRTY],
        33,
    ),
    "a long chain": (
        [step(f"t{n}", [f"s{n - 1}"] if n else [], [f"s{n}"]) for n in reversed(range(1000))],
        ["s999"],
        1000,
    ),
    "many ways to each state": (
        [step(f"t{n}", [], [f"s{n % 30}", f"own{n}"]) for n in range(1000)],
        THIRTY,
        30,
    ),
}


@pytest.mark.parametrize(("steps", "wanted", "length"), LARGE.values(), ids=LARGE)
def test_large_workflows_are_planned_quickly(steps, wanted, length):
    started = time.process_time()
    plan = shortest_plan(steps, (), wanted)
    assert time.process_time() - started < 1
    assert reaches(steps, plan, (), wanted)
    assert len(plan) == length


def test_independent_calls_keep_the_order_of_their_steps_in_a_large_workflow():
    assert shortest_plan([step(s, produces=[s]) for s in THIRTY], (), THIRTY) == THIRTY


def test_a_large_search_with_no_answer_ends():
    steps = [step(s, produces=[s]) for s in THIRTY]
    steps += [step("on", [], "a", "b"), step("off", [], "b", "a")]
    started = time.process_time()
    assert shortest_plan(steps, (), [*THIRTY, "a", "b"]) is None
    assert time.process_time() - started < 3


def test_a_call_made_too_early_is_told_what_is_missing_and_the_calls_in_order():
    steps = [
        step("parse", produces=["parsed"]),
        step("describe", ["parsed"], ["described"]),
        step("screen", ["described"]),
    ]
    assert too_early(steps[2], steps, []) == (
        ["described"],
        ["parse", "describe", "screen"],
        "screen was called too early: it needs the state described. "
        "Call these in order: parse -> describe -> screen.",
    )
    assert too_early(steps[2], steps, ["parsed"])[1] == ["describe", "screen"]
    assert too_early(steps[2], steps, ["described"])[:2] == ([], ["screen"])


def test_a_call_that_nothing_leads_to_has_no_plan():
    missing, plan, message = too_early(step("screen", "ba"), [], [])
    assert (missing, plan) == (["a", "b"], None)
    assert "No order of calls" in message


def test_the_planner_loads_without_typing_or_dataclasses():
    code = "import sys; exec(open(sys.argv[1]).read()); print(*sys.modules)"
    command = [sys.executable, "-IS", "-c", code, planner.__file__]
    assert not {"typing", "dataclasses", "re"} & set(
        subprocess.check_output(command, text=True).split()
    )
