"""Gives sessions room for a sandbox. On a full server it picks, fairly, which others to park."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import Protocol

from ..errors import BusyError, QuotaError, StorageError
from ..storage import LossCause
from .capacity import Capacity, Slot

SLOW_SECONDS = 2.0
"""When parking one session takes longer, another is parked beside it."""
WAIT_SECONDS = 20.0
"""The longest that a session waits for others to be parked."""


class Occupant(Protocol):
    """A session, as far as admission knows one."""

    @property
    def used_at(self) -> float:
        """When a call to it last began or ended."""

    @property
    def busy(self) -> bool:
        """Whether a call to it is under way."""

    @property
    def can_park(self) -> bool:
        """Whether `park` may free its slot."""

    @property
    def is_giving_up_slot(self) -> bool:
        """Whether it is on its way to freeing its slot already."""

    @property
    def is_about_to_free_slot(self) -> bool:
        """Whether all that is left of its leaving is to destroy its sandbox."""

    def park(self, cause: LossCause) -> asyncio.Future[None]:
        """Begin to park it. The future ends with the attempt, and fails if saving failed."""

    def stop_waiting(self, *, call_off: bool) -> None:
        """Say that nobody waits for its parking any more, and whether to call that off."""


@dataclass(eq=False)
class _Request:
    session: Occupant
    slot: Slot
    granted: asyncio.Future[None]
    parking: dict[Occupant, tuple[asyncio.Future[None], float]] = field(default_factory=dict)
    """The sessions that are being parked for it, each with the time at which that is slow."""
    failures: dict[Occupant, BaseException] = field(default_factory=dict)


class Admission:
    """Hands out the slots of a `Capacity`, and keeps the requests that wait for one."""

    def __init__(self, capacity: Capacity[Occupant]) -> None:
        self._capacity = capacity
        self._held = capacity.sessions
        self._waiting: list[_Request] = []
        self._hard_to_park: set[Occupant] = set()

    def try_acquire(self, session: Occupant, slot: Slot) -> bool:
        """Take a slot if there is one free."""
        self._capacity.check_possible(slot)
        if is_free := not self._capacity.refusal(slot, self._held.values()):
            self.hold(session, slot)
        return is_free

    async def acquire(self, session: Occupant, slot: Slot) -> None:
        """Take a slot, and park other sessions if the user or the server has none left."""
        if self.try_acquire(session, slot):
            return
        request = _Request(session, slot, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        gave_up = False
        try:
            await self._make_room(request)
        except BusyError:
            gave_up = True  # What is being parked then makes room for the caller's next try.
            raise
        finally:
            self._waiting.remove(request)
            for other in request.parking:
                other.stop_waiting(call_off=not gave_up)

    def hold(self, session: Occupant, slot: Slot) -> None:
        """Count a sandbox that runs already, whether or not it fits."""
        self._held[session] = slot

    def release(self, session: Occupant) -> None:
        """Free a session's slot. It goes first to whoever had that session parked."""
        self._held.pop(session, None)
        self._hard_to_park.discard(session)
        for request in sorted(self._waiting, key=lambda each: session not in each.parking):
            request.parking.pop(session, None)
            fits = not self._capacity.refusal(request.slot, self._held.values())
            if fits and not request.granted.done():
                self.hold(request.session, request.slot)
                request.granted.set_result(None)

    async def _make_room(self, request: _Request) -> None:
        loop = asyncio.get_running_loop()
        give_up_at = loop.time() + WAIT_SECONDS
        while not request.granted.done():
            now = loop.time()
            for other, (parked, slow_at) in list(request.parking.items()):
                if failure := parked.done() and parked.exception():
                    request.failures[other] = failure
                if failure or (_is_slow(other, slow_at, now) and not parked.done()):
                    self._hard_to_park.add(other)
                if parked.done():
                    del request.parking[other]
            if now < give_up_at:
                for other, cause in self._plan(request, now):
                    request.parking[other] = other.park(cause), now + SLOW_SECONDS
            if not request.parking or now >= give_up_at:
                raise self._refusal(request)
            attempts, slow_times = zip(*request.parking.values(), strict=True)
            await asyncio.wait(
                [request.granted, *attempts],
                timeout=min([give_up_at, *(at for at in slow_times if at > now)]) - now,
                return_when=asyncio.FIRST_COMPLETED,
            )

    def _plan(self, request: _Request, now: float) -> list[tuple[Occupant, LossCause]]:
        """The further sessions to park. None are, unless all of them together make enough room."""
        expected = {
            other for other, (_, at) in request.parking.items() if not _is_slow(other, at, now)
        }
        staying = {other: slot for other, slot in self._held.items() if other not in expected}
        taken = {other for each in self._waiting for other in each.parking}
        # A slot that is changing hands counts as changed, or a burst of requests would take all.
        shares = Counter(slot.user_id for other, slot in self._held.items() if other not in taken)
        shares.update(
            each.slot.user_id
            for each in self._waiting
            if each is request or (each.parking and not each.granted.done())
        )
        plan = []
        while refusal := self._capacity.refusal(request.slot, staying.values()):
            own_only = isinstance(refusal, QuotaError)
            candidates = {
                other: slot
                for other, slot in staying.items()
                if other.can_park and other not in taken and other not in request.failures
                if slot.user_id == request.slot.user_id or not own_only
            }
            if not (chosen := self._choose(request.slot.user_id, candidates, shares)):
                return []
            cause = LossCause.USER_QUOTA if own_only else LossCause.SERVER_FULL
            plan.append((chosen, LossCause.FAIR_SHARE if chosen.busy else cause))
            shares[staying.pop(chosen).user_id] -= 1
        return plan

    def _choose(
        self, user_id: str | None, candidates: dict[Occupant, Slot], shares: Counter[str | None]
    ) -> Occupant | None:
        """The user who has most sandboxes gives one up, an idle one if they can."""

        def share(other: Occupant) -> int:
            return shares[candidates[other].user_id]

        def rank(other: Occupant) -> tuple[object, ...]:
            return (
                other in self._hard_to_park,
                other.busy,
                not other.is_giving_up_slot,
                -share(other),
            )

        def idle_first(other: Occupant) -> tuple[object, ...]:
            if other.busy:  # The newest call has the least work to lose.
                return *rank(other), False, -other.used_at
            return *rank(other), candidates[other].user_id != user_id, other.used_at

        # Evict a busy session only if its user keeps at least as many sandboxes as the one who
        # asks, which prevents thrashing. The shares count the session that is asking.
        eligible = [
            other
            for other in candidates
            if share(other) >= shares[user_id] + other.busy or other.is_giving_up_slot
        ]
        return min(eligible, key=idle_first, default=None)

    def _refusal(self, request: _Request) -> Exception:
        for failure in request.failures.values():
            if isinstance(failure, StorageError):  # The operator must act, and waiting won't help.
                return StorageError(failure.message)
        if request.parking or request.failures:
            return BusyError(
                "There is no room for another sandbox yet, because parking an idle session is slow "
                "or has failed. Try again shortly, or close a session."
            )
        refusal = self._capacity.refusal(request.slot, self._held.values())
        assert refusal
        return refusal


def _is_slow(parking: Occupant, slow_at: float, now: float) -> bool:
    return now >= slow_at and not parking.is_about_to_free_slot
