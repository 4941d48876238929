"""Where the states that function skills produce are kept."""

from collections import OrderedDict
from collections.abc import Collection
from typing import Protocol

from ..definition.registry import SkillRegistry


class StateStoreProtocol(Protocol):
    """Stores each session's workflow states on the host.

    Either id is `None` for a call that names none. An exception from a method fails the call.
    """

    async def held(self, session_id: str | None, user_id: str | None) -> Collection[str]:
        """Return the states that the session holds: none, for a session that is not known."""

    async def change(
        self,
        session_id: str | None,
        user_id: str | None,
        *,
        add: Collection[str],
        remove: Collection[str],
    ) -> None:
        """Remove the states in `remove` and add those in `add`, in one step."""

    def advice(self, name: str, held: Collection[str]) -> str:
        """Return a sentence on how to get the states that the skill `name` needs beyond `held`."""


class MemoryStateStore:
    """The default store. Past `max_sessions`, the least recently used loses its states."""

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
