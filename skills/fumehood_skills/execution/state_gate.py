"""Checks a call's states, and changes them when it succeeds.

A call that uses a state up (requires and invalidates it) claims it while it runs, and other calls
find it missing. Nobody waits for a claim, so no nesting of calls can deadlock.
"""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from ..definition.skill_definition import SkillDefinition
from ..errors import SkillStateError
from ..threads import Work
from .state_store import StateStoreProtocol


class Caller(NamedTuple):
    """Whose states a call reads and changes."""

    user_id: str | None
    session_id: str | None


@dataclass(eq=False)
class _Claim:
    name: str
    states: frozenset[str]
    work: Work
    left: bool = False
    recording: "asyncio.Task[None] | None" = None

    @property
    def over(self) -> bool:
        """A thread past its deadline is still doing what the state allowed once."""
        recorded = self.recording is None or self.recording.done()
        return self.left and recorded and all(thread.done() for thread in self.work)


_enclosing: ContextVar[tuple[_Claim, ...]] = ContextVar("fumehood_state_claims", default=())


class Gate:
    """Guards the states of one store, within one process."""

    def __init__(self, store: StateStoreProtocol) -> None:
        self.store = store
        self._claims: dict[Caller, list[_Claim]] = {}
        self._lingering: set[Caller] = set()

    @contextlib.asynccontextmanager
    async def passage(
        self, definition: SkillDefinition, caller: Caller, work: Work
    ) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Check on entry, and record on a clean exit. Yields a function that checks again."""
        check = functools.partial(self._check, definition, caller)
        if not (definition.requires or definition.produces or definition.invalidates):
            yield check
            return
        self._refuse_claimed(definition, caller)
        used_up = frozenset(definition.requires).intersection(definition.invalidates)
        claim = _Claim(definition.name, used_up, work)
        self._claims.setdefault(caller, []).append(claim)
        token = _enclosing.set((*_enclosing.get(), claim))
        try:
            await check()
            yield check
            if definition.produces or definition.invalidates:
                claim.recording = asyncio.create_task(
                    self.store.change(
                        caller.session_id,
                        caller.user_id,
                        add=definition.produces,
                        remove=definition.invalidates,
                    )
                )
                # The work is done, so a caller who leaves now must not keep the state.
                await asyncio.shield(claim.recording)
        finally:
            _enclosing.reset(token)
            claim.left = True
            self._lingering.add(caller)
            self._sweep()

    async def _check(self, definition: SkillDefinition, caller: Caller) -> None:
        if not definition.requires:
            return
        held = await self.store.held(caller.session_id, caller.user_id)
        if missing := [state for state in definition.requires if state not in held]:
            raise SkillStateError(
                f"The skill {definition.name} needs the state {', '.join(missing)}. "
                f"{self.store.advice(definition.name, held)}",
                missing=missing,
            )

    def _refuse_claimed(self, definition: SkillDefinition, caller: Caller) -> None:
        for claim in self._claims.get(caller, ()):
            taken = sorted(claim.states.intersection(definition.requires))
            if taken and not claim.over and claim not in _enclosing.get():
                raise SkillStateError(
                    f"The skill {definition.name} needs the state {', '.join(taken)}, which a "
                    f"running call of {claim.name} is using up. Wait for that call to end.",
                    missing=taken,
                )

    def _sweep(self) -> None:
        for key in tuple(self._lingering):
            claims = self._claims[key] = [c for c in self._claims[key] if not c.over]
            if not any(claim.left for claim in claims):
                self._lingering.remove(key)
            if not claims:
                del self._claims[key]
