"""Finds the calls that lead from the states a session holds to the states it wants.

A step is a dict with `name`, `requires`, `produces` and `invalidates`. A call drops the states
it invalidates and then adds those it produces. The host imports this module too, so that both
sides give the same advice.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any

    Step = Mapping[str, Any]

_FIRST_WIDTH = 1_000
"""How many calls are tried at each level."""
_MAX_TRIES = 200_000
"""Planning with invalidation is PSPACE-complete, so the search gives up after this many."""


def shortest_plan(
    steps: Sequence[Step], held: Iterable[str], wanted: Iterable[str]
) -> list[str] | None:
    """Name the fewest calls after which all of `wanted` is held at once, or return None.

    Of equally short plans, the one that calls earlier steps first wins. Where there are too many
    orders to try, the plan is valid but may not be the shortest.
    """
    held, wanted = frozenset(held), frozenset(wanted)
    costs = _estimate_costs(steps, held)
    if not wanted <= costs.keys():
        return None
    # A set of states is a bit mask. A state that is held and never invalidated needs no bit.
    lasting = held.difference(*(step["invalidates"] for step in steps))
    bits = {state: 1 << n for n, state in enumerate(sorted(costs.keys() - lasting))}

    def mask(states: Iterable[str]) -> int:
        return sum(bits.get(state, 0) for state in set(states))

    calls = [
        (index, mask(step["requires"]), mask(step["produces"]), mask(step["invalidates"]))
        for index, step in enumerate(steps)
        if all(state in costs for state in step["requires"])
    ]
    by_cost: dict[int, int] = {}
    for state, bit in bits.items():
        by_cost[costs[state]] = by_cost.get(costs[state], 0) | bit

    def distance(goal: int) -> int:
        return sum(
            cost * (goal & group).bit_count() for cost, group in by_cost.items() if goal & group
        )

    plan = _beam_search(calls, mask(held), mask(wanted), distance)
    return None if plan is None else [steps[index]["name"] for index in plan]


def too_early(
    step: Step, steps: Sequence[Step], held: Iterable[str]
) -> tuple[list[str], list[str] | None, str]:
    """Return the states `step` lacks, a plan that ends with it, and both as a message."""
    name, held = step["name"], set(held)
    missing = sorted(set(step["requires"]) - held)
    if not missing:
        return [], [name], f"{name} can be called now."
    states = "state" if len(missing) == 1 else "states"
    cause = f"{name} was called too early: it needs the {states} {', '.join(missing)}."
    plan = shortest_plan(steps, held, step["requires"])
    if plan is None:
        advice = "No order of calls was found that gets there. Tell the server's operator."
        return missing, None, f"{cause} {advice}"
    plan.append(name)
    return missing, plan, f"{cause} Call these in order: {' -> '.join(plan)}."


def _beam_search(
    calls: list[tuple[int, int, int, int]], held: int, wanted: int, distance: Callable[[int], int]
) -> tuple[int, ...] | None:
    """Search backwards from `wanted`, and return the indexes of the steps to call.

    A level maps each goal that is one more call away to the plan from there. Where it is too large
    to try whole, only the goals nearest to `held` are tried. If those all lead nowhere, the search
    starts again with a wider beam.
    """
    level: dict[int, tuple[int, ...]] = {wanted: ()}
    seen, tries, width, cut = {wanted}, 0, _FIRST_WIDTH, False
    while level and tries < _MAX_TRIES:
        if plans := [plan for goal, plan in level.items() if not goal & ~held]:
            return min(plans)
        # Of two equally near, the plan that ends with later steps keeps the steps in their order.
        ranked = list(level.items())
        if len(ranked) > 1:
            ranked.sort(key=lambda entry: (distance(entry[0]), -sum(entry[1])))
        level, limit = {}, tries + width
        for goal, plan in ranked:
            if level and tries >= limit:
                cut = True
                break
            for index, requires, produces, invalidates in calls:
                if goal & produces:
                    tries += 1
                    rest = goal & ~produces
                    if not rest & invalidates and (before := rest | requires) not in seen:
                        longer = (index, *plan)
                        level[before] = min(longer, level.get(before, longer))
        seen.update(level)
        if cut and not level:
            level, seen, width, cut = {wanted: ()}, {wanted}, width * 4, False
    return None


def _estimate_costs(steps: Sequence[Step], held: frozenset[str]) -> dict[str, int]:
    """About how many calls each state takes, if nothing were invalidated.

    A state that is missing from the result cannot be reached at all.
    """
    costs = dict.fromkeys(held, 0)
    left = [(frozenset(step["requires"]), step["produces"]) for step in steps]
    while True:
        reached = frozenset(costs)
        ready = [step for step in left if step[0] <= reached]
        if not ready:
            return costs
        left = [step for step in left if not step[0] <= reached]
        for requires, produces in ready:
            for state in produces:
                costs.setdefault(state, 1 + sum(costs[each] for each in requires))
