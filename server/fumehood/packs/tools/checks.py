"""Checks at start that a server's tools, function skills and guides fit together."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from fumehood_sandbox.guest.common.planner import shortest_plan
from fumehood_skills.markdown import Skill

from ...suggestions import near_names, suggest

Steps = list[dict[str, Any]]


def find_faults(tools: Steps, skills: Steps, guides: list[Skill]) -> list[str]:
    """Describe every fault, each with its fix."""
    return [
        *_duplicate_names(tools, skills, guides),
        *_mixed_states(tools, skills),
        *_unproduced_states(tools + skills),
        *_unreachable_steps(tools + skills),
        *_unknown_guide_states(tools + skills, guides),
    ]


def changed_states(steps: Steps) -> frozenset[str]:
    """Return the states that the steps produce or invalidate."""
    return _states(steps, "produces", "invalidates")


def _states(steps: Steps, *roles: str) -> frozenset[str]:
    return frozenset(state for step in steps for role in roles for state in step[role])


def _duplicate_names(tools: Steps, skills: Steps, guides: list[Skill]) -> Iterator[str]:
    for name, count in Counter(step["name"] for step in tools + skills).items():
        if count > 1:
            owners = ["a tool" for step in tools if step["name"] == name]
            owners += ["a function skill" for step in skills if step["name"] == name]
            yield f"{name} is the name of {' and of '.join(owners)}. Rename all but one."
    for name, count in Counter(guide.name for guide in guides).items():
        if count > 1:
            places = " and ".join(_place(guide) for guide in guides if guide.name == name)
            yield f"{count} guides are named {name}: {places}. Rename all but one."


def _mixed_states(tools: Steps, skills: Steps) -> Iterator[str]:
    def changers(steps: Steps, state: str) -> str:
        return ", ".join(step["name"] for step in steps if state in changed_states([step]))

    tool_states, host_states = changed_states(tools), changed_states(skills)
    for state in sorted(tool_states & host_states):
        yield (
            f"{state} is changed both by a tool ({changers(tools, state)}) and by a function skill "
            f"({changers(skills, state)}). The sandbox keeps a tool's states and the host keeps a "
            "function skill's, so give each kind a state of its own."
        )
    for step in skills:
        for state in sorted(tool_states.intersection(step["requires"]) - host_states):
            yield (
                f"The function skill {step['name']} requires {state}, the state of a tool "
                f"({changers(tools, state)}), which code in the sandbox could forge. "
                "Require a state that a function skill produces."
            )


def _unproduced_states(steps: Steps) -> Iterator[str]:
    produced = _states(steps, "produces")
    for state in sorted(_states(steps, "requires") - produced):
        users = ", ".join(step["name"] for step in steps if state in step["requires"])
        advice = suggest(near_names(state, produced), "Add it to the produces= of a tool.")
        yield f"{state} is required by {users}, but nothing produces it. {advice}"


def _unreachable_steps(steps: Steps) -> Iterator[str]:
    # States that nothing produces are taken as held, so that one typo is reported once.
    granted = _states(steps, "requires") - _states(steps, "produces")
    steps = [{**step, "requires": set(step["requires"]) - granted} for step in steps]

    # Calling every ready step in turn proves most steps reachable, with no search for each.
    held: set[str] = set()
    left = list(steps)
    while ready := next((step for step in left if step["requires"] <= held), None):
        held = held.difference(ready["invalidates"]).union(ready["produces"])
        left = [step for step in left if step is not ready]

    reachable: dict[frozenset[str], bool] = {}
    for step in left:
        wanted = frozenset(step["requires"])
        if wanted not in reachable:
            reachable[wanted] = shortest_plan(steps, held, wanted) is not None
        if not reachable[wanted]:
            yield (
                f"{step['name']} can never be called: no order of calls reaches "
                f"{' together with '.join(sorted(wanted))}. Look for requires= that form a circle, "
                "or a call on the way that invalidates a state it needs."
            )


def _unknown_guide_states(steps: Steps, guides: list[Skill]) -> Iterator[str]:
    known = _states(steps, "requires", "produces", "invalidates")
    for guide in guides:
        for state in sorted(set(guide.states) - known):
            advice = suggest(near_names(state, known), "Remove it, or add a tool that produces it.")
            yield (
                f"The guide {guide.name} ({_place(guide)}) lists the state {state}, "
                f"which no tool or function skill knows. {advice}"
            )


def _place(guide: Skill) -> str:
    return str(guide.path or "built in code")
