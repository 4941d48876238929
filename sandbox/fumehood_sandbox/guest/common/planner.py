"""Finds the calls that lead from the states a session holds to the states it wants.

A step is a dict with `name`, `requires`, `produces` and `invalidates`. A call drops the states
it invalidates and then adds those it produces. The host imports this module too, so that both
sides give the same advice. It loads at every sandbox's start, and so imports next to nothing.
"""

from __future__ import annotations

from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    Step = Mapping[str, Any]

# Planning with invalidation is PSPACE-complete, so each search may look at only so many moves.
_EXACT_BUDGET = 200_000
_GREEDY_BUDGET = 100_000


def shortest_plan(
    steps: Sequence[Step], held: Iterable[str], wanted: Iterable[str]
) -> list[str] | None:
    """Name the fewest calls after which all of `wanted` is held at once, or return None.

    Of equally short plans, the one that calls earlier steps first wins. Where there are too many
    orders to try, the plan is valid but may not be the shortest.
    """
    held, wanted = set(held), set(wanted)
    if wanted <= held:
        return []
    moves, start, goal = _encode(steps, held, wanted)
    if _estimate(moves, start, goal) is None:
        return None
    plan, settled = _search_exactly(moves, start, goal)
    if not settled:
        plan = _search_greedily(moves, start, goal)
    return None if plan is None else [move.name for move in plan]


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


class _Move:
    """A step, with each set of states as a bit mask."""

    __slots__ = ("invalidates", "name", "produces", "requires")

    def __init__(self, name: str, requires: int, produces: int, invalidates: int) -> None:
        self.name = name
        self.requires = requires
        self.produces = produces
        self.invalidates = invalidates

    def after(self, held: int) -> int:
        return held & ~self.invalidates | self.produces


def _encode(
    steps: Sequence[Step], held: set[str], wanted: set[str]
) -> tuple[list[_Move], int, int]:
    """Keep the steps and states that can bear on `wanted`, as moves and masks."""
    lasting = held.difference(*(step["invalidates"] for step in steps))
    producers: dict[str, list[int]] = {}
    for index, step in enumerate(steps):
        for state in step["produces"]:
            producers.setdefault(state, []).append(index)

    bits: dict[str, int] = {}
    useful: set[int] = set()
    pending = sorted(wanted)
    while pending:
        state = pending.pop()
        if state in bits or state in lasting:
            continue
        bits[state] = 1 << len(bits)
        for index in producers.get(state, ()):
            if index not in useful:
                useful.add(index)
                pending.extend(sorted(steps[index]["requires"]))

    def mask(states: Iterable[str]) -> int:
        return sum(bits.get(state, 0) for state in set(states))

    moves: dict[tuple[int, int, int], _Move] = {}
    for index in sorted(useful):
        step = steps[index]
        effect = mask(step["requires"]), mask(step["produces"]), mask(step["invalidates"])
        moves.setdefault(effect, _Move(step["name"], *effect))
    return list(moves.values()), mask(held), mask(wanted)


def _search_exactly(moves: list[_Move], start: int, goal: int) -> tuple[list[_Move] | None, bool]:
    """Search breadth first. The flag is false when the budget ran out before an answer."""
    came_from: dict[int, tuple[int, _Move]] = {}
    frontier = deque([start])
    for _ in range(_EXACT_BUDGET // len(moves)):
        if not frontier:
            return None, True
        held = frontier.popleft()
        lacking = ~held
        for move in moves:
            if move.requires & lacking or not move.produces & lacking:
                continue
            reached = move.after(held)
            if reached in came_from:
                continue
            came_from[reached] = held, move
            if not goal & ~reached:
                plan = []
                while reached != start:
                    reached, last = came_from[reached]
                    plan.append(last)
                return plan[::-1], True
            frontier.append(reached)
    return None, False


def _search_greedily(moves: list[_Move], start: int, goal: int) -> list[_Move] | None:
    """Search depth first, trying at each point to follow the estimate as far as it holds."""
    seen = set()
    stack: list[tuple[int, list[_Move], list[_Move]]] = [(start, [], [])]
    budget = _GREEDY_BUDGET
    while stack and budget > 0:
        held, before, latest = stack.pop()
        if held in seen:
            continue
        seen.add(held)
        plan = before + latest
        if not goal & ~held:
            return _without_detours(plan, goal)
        budget -= len(moves)
        estimate = _estimate(moves, held, goal)
        if estimate is None:
            continue
        stack.extend(
            (move.after(held), plan, [move])
            for move in reversed(moves)
            if move.produces & ~held and not move.requires & ~held
        )
        followed = []
        for move in estimate:
            if not move.requires & ~held:
                held = move.after(held)
                followed.append(move)
        stack.append((held, plan, followed))
    return None


def _estimate(moves: list[_Move], held: int, goal: int) -> list[_Move] | None:
    """Plan as if nothing were ever invalidated. None proves that there is no real plan."""
    gains = []
    reached = held
    waiting: dict[int, list[_Move]] = {}
    ready = deque(moves)
    while ready and goal & ~reached:
        move = ready.popleft()
        lacking = move.requires & ~reached
        if lacking:
            waiting.setdefault(lacking & -lacking, []).append(move)
            continue
        gained = move.produces & ~reached
        gains.append((move, gained))
        reached |= gained
        while gained:
            ready.extend(waiting.pop(gained & -gained, ()))
            gained &= gained - 1
    if goal & ~reached:
        return None
    plan = []
    for move, gained in reversed(gains):
        if gained & goal:
            plan.append(move)
            goal = goal & ~move.produces | move.requires
    return plan[::-1]


def _without_detours(plan: list[_Move], needed: int) -> list[_Move]:
    """Drop the moves whose products no later move, and no goal, relies on."""
    kept = []
    for move in reversed(plan):
        if move.produces & needed:
            kept.append(move)
            needed = needed & ~move.produces | move.requires
    return kept[::-1]
