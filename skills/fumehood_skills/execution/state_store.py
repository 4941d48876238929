"""Where the states that function skills produce are kept."""

from collections import OrderedDict
from collections.abc import Collection
from typing import Protocol

from ..definition.registry import SkillRegistry


class StateStoreProtocol(Protocol):
    """Keeps each session's states on the host."""

    async def held(self, session_id: str | None, user_id: str | None) -> Collection[str]:
        """Return the states that the session holds."""

    async def change(
        self,
        session_id: str | None,
        user_id: str | None,
        *,
        add: Collection[str],
        remove: Collection[str],
    ) -> None:
        """Record a skill's success."""

    def advice(self, name: str, held: Collection[str]) -> str:
        """Say what to do next, to a caller who lacks a state that the skill `name` requires."""


class MemoryStateStore:
    """Keeps the states of the sessions used last. One that is forgotten holds none."""

    def __init__(self, registry: SkillRegistry, *, max_sessions: int = 10_000) -> None:
        self._registry = registry
        self._max_sessions = max_sessions
        self._held: OrderedDict[tuple[str | None, str | None], frozenset[str]] = OrderedDict()

    async def held(self, session_id: str | None, user_id: str | None) -> frozenset[str]:
        if (key := (user_id, session_id)) not in self._held:
            return frozenset()
        self._held.move_to_end(key)
        return self._held[key]

    async def change(
        self,
        session_id: str | None,
        user_id: str | None,
        *,
        add: Collection[str],
        remove: Collection[str],
    ) -> None:
        key = (user_id, session_id)
        if states := self._held.pop(key, frozenset()).difference(remove).union(add):
            self._held[key] = states
        if len(self._held) > self._max_sessions:
            self._held.popitem(last=False)

    def advice(self, name: str, held: Collection[str]) -> str:
        skills = self._registry.list_skills()
        steps = []
        for state in self._registry.resolve(name).definition.requires:
            if state in held:
                continue
            if producers := " or ".join(each.name for each in skills if state in each.produces):
                steps.append(f"Call {producers} first.")
            else:
                steps.append(f"No skill produces {state}: register one that does.")
        return " ".join(dict.fromkeys(steps))
