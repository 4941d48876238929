"""The states of a server's tools and function skills, and the ways between them."""

from collections.abc import Iterable
from typing import Any

from fumehood_sandbox.guest.common.planner import shortest_plan
from fumehood_skills.errors import ConfigError
from fumehood_skills.markdown import Skill

from ...errors import GoalNotFoundError, GoalUnreachableError
from ...models import Plan
from ...suggestions import near_names, suggest
from .checks import changed_states, find_faults


class Workflow:
    """Planner steps that are known to fit together.

    The sandbox keeps `tool_states`. The host keeps `host_states`, those of function skills.

    Raises:
        ConfigError: The steps and guides do not fit together. It lists every fault.
    """

    def __init__(
        self,
        tool_steps: Iterable[dict[str, Any]],
        skill_steps: Iterable[dict[str, Any]] = (),
        guides: Iterable[Skill] = (),
    ) -> None:
        tools, skills = list(tool_steps), list(skill_steps)
        if faults := find_faults(tools, skills, list(guides)):
            listed = "".join(f"\n- {fault}" for fault in faults)
            raise ConfigError(f"The server's tools and skills do not fit together:{listed}")
        self.steps = tools + skills
        self.tool_states = changed_states(tools)
        self.host_states = changed_states(skills)
        self._by_name = {step["name"]: step for step in self.steps}

    def plan(self, goal: str, held: Iterable[str] = ()) -> Plan:
        """Plan the calls to a tool, a function skill or a state, whose prefix may be left out.

        A plan for a tool or function ends with it. One for a state that is held is empty.
        """
        goal, held = self._resolve(goal.strip()), sorted(set(held))
        step = self._by_name.get(goal)
        calls = shortest_plan(self.steps, held, step["requires"] if step else [goal])
        if calls is None:
            raise GoalUnreachableError(
                f"No order of calls was found that reaches {goal}. "
                "Choose another goal, or ask the server's operator for a tool that produces it."
            )
        return Plan(goal=goal, steps=[*calls, goal] if step else calls, held=held)

    def _resolve(self, goal: str) -> str:
        states = self.tool_states | self.host_states
        if goal in self._by_name or goal in states:
            return goal
        near = sorted(state for state in states if state.endswith(f".{goal}"))
        if len(near) == 1:
            return near[0]
        if near:
            cause = f"More than one state is named {goal!r}."
        else:
            cause = f"There is no tool, function or state named {goal!r}."
            near = near_names(goal, states.union(self._by_name))
        advice = suggest(near, "Search the server's tools, and give one's name as the goal.")
        raise GoalNotFoundError(f"{cause} {advice}", near=near)
