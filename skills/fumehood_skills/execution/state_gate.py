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
from ..threads import StartedThreads
from .state_store import StateStoreProtocol


class Caller(NamedTuple):
    """Whose states a call reads and changes."""

    user_id: str | None
    session_id: str | None


@dataclass(eq=False)
class _Claim:
    """A running call's hold on the states that it both requires and invalidates."""

    name: str
    states: frozenset[str]
    threads: StartedThreads
    has_returned: bool = False
    recording: "asyncio.Task[None] | None" = None

    @property
    def is_released(self) -> bool:
        """Whether the call has returned, its states are recorded, and its threads have ended.

        A sync skill that timed out is still running, so it keeps its claim until it ends.
        """
        recorded = self.recording is None or self.recording.done()
        return self.has_returned and recorded and all(thread.done() for thread in self.threads)


_enclosing: ContextVar[tuple[_Claim, ...]] = ContextVar("fumehood_state_claims", default=())


class StateGate:
    """Enforces skills' `requires`, `produces` and `invalidates` on one store, in one process."""

    def __init__(self, store: StateStoreProtocol) -> None:
        self.store = store
        self._claims: dict[Caller, list[_Claim]] = {}
        self._with_returned_calls: set[Caller] = set()

    @contextlib.asynccontextmanager
    async def guard(
        self, definition: SkillDefinition, caller: Caller, threads: StartedThreads
    ) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Check the required states on entry, and record the new ones if the block succeeds.

        Yields a function that repeats the check.

        Raises:
            SkillStateError: A required state is missing, or another call has claimed it.
        """
        check = functools.partial(self._check, definition, caller)
        if not (definition.requires or definition.produces or definition.invalidates):
            yield check
            return
        self._refuse_claimed(definition, caller)
        used_up = frozenset(definition.requires).intersection(definition.invalidates)
        claim = _Claim(definition.name, used_up, threads)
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
                # Shielded, or a caller who cancels now would keep a state that was used up.
                await asyncio.shield(claim.recording)
        finally:
            _enclosing.reset(token)
            claim.has_returned = True
            self._with_returned_calls.add(caller)
            self._drop_released_claims()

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
            if taken and not claim.is_released and claim not in _enclosing.get():
                raise SkillStateError(
                    f"The skill {definition.name} needs the state {', '.join(taken)}, which a "
                    f"running call of {claim.name} is using up. Wait for that call to end.",
                    missing=taken,
                )

    def _drop_released_claims(self) -> None:
        for caller in tuple(self._with_returned_calls):
            claims = self._claims[caller] = [c for c in self._claims[caller] if not c.is_released]
            if not any(claim.has_returned for claim in claims):
                self._with_returned_calls.remove(caller)
            if not claims:
                del self._claims[caller]
