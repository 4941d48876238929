"""Runs the examples that skills declare."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from ..definition.skill_definition import SkillDefinition
from .executor import SkillExecutor


@dataclass(frozen=True)
class ExampleOutcome:
    """How one example went. `index` counts from 0, and `problem` is `None` if it passed."""

    skill_name: str
    index: int
    problem: str | None


async def check_examples(
    executor: SkillExecutor, *, user_id: str | None = None, session_id: str | None = None
) -> list[ExampleOutcome]:
    """Really run every example, in order, as a confirmed call with its required states held.

    Permissions apply as usual. The session's states are as before when each example ends.
    """
    return [
        ExampleOutcome(each.name, index, await _problem(executor, each, case, user_id, session_id))
        for each in executor.registry.list_skills()
        for index, case in enumerate(each.examples)
    ]


async def _problem(
    executor: SkillExecutor,
    definition: SkillDefinition,
    example: Mapping[str, Any],
    user_id: str | None,
    session_id: str | None,
) -> str | None:
    states, params = executor.states, copy.deepcopy(example["params"])
    before = set(await states.held(session_id, user_id))
    if definition.requires:
        await states.change(session_id, user_id, add=definition.requires, remove=())
    try:
        result = await executor.execute(
            definition.name, params, user_id, session_id, confirmed=True
        )
    finally:
        if (after := set(await states.held(session_id, user_id))) != before:
            await states.change(session_id, user_id, add=before - after, remove=after - before)
    if result.is_err():
        return result.unwrap_err().message
    output = result.unwrap().output
    if "output" in example and not _same(to_jsonable_python(example["output"]), output):
        return f"expected {example['output']!r:.500}, got {output!r:.500}"
    return None


def _same(expected: Any, got: Any) -> bool:
    """Compare as JSON, where `true` is not 1, and allow for rounding in floats."""
    if isinstance(expected, dict) and isinstance(got, dict):
        return expected.keys() == got.keys() and all(_same(expected[k], got[k]) for k in got)
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(_same, expected, got))
    if isinstance(expected, bool) or isinstance(got, bool):
        return expected is got
    if isinstance(expected, int | float) and isinstance(got, float):
        return math.isclose(expected, got)
    return bool(expected == got)
