"""The one count of sandboxes and their memory: the server's caps, and each user's quotas."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

from fumehood_sandbox import Limits, format_size, parse_size

from ..config import ServerConfig
from ..errors import BusyError, LimitError, QuotaError
from ..models.identity import OWNER

Holder = TypeVar("Holder")


@dataclass(frozen=True)
class Slot:
    """Room for one session's sandbox."""

    user_id: str | None
    memory: int


class Capacity(Generic[Holder]):
    """Which sessions and spares have room for a sandbox, and whether another would fit.

    Spares count only against other spares, since they give way to any session.
    """

    def __init__(self, config: ServerConfig) -> None:
        self._limits = config.limits
        self._max_sessions = config.max_sessions
        self._max_memory = parse_size(config.max_memory) if config.max_memory else None
        self._user_sessions = config.user_sessions
        self._user_memory = parse_size(config.user_memory) if config.user_memory else None
        self.sessions: dict[Holder, Slot] = {}
        self.spares: dict[str, Slot] = {}
        """By sandbox id, from before each is started."""

    def limits_for(self, user_id: str | None, asked: Limits) -> Limits:
        """What a session's next sandbox gets: the operator may have lowered a limit or quota."""
        return _within(asked, self._limits, self._user_memory if _has_quotas(user_id) else None)

    def check_possible(self, slot: Slot) -> None:
        """Refuse a session that no amount of waiting would make room for."""
        if self._user_memory and _has_quotas(slot.user_id) and slot.memory > self._user_memory:
            raise LimitError(
                f"A session with {format_size(slot.memory)} of memory is over your whole quota of "
                f"{format_size(self._user_memory)}. Ask for less in its limits, or have the "
                "operator raise user_memory."
            )

    def refusal(self, slot: Slot, beside: Collection[Slot]) -> BusyError | None:
        """Why a session does not fit beside those others, or None if it does."""
        return self._over_quota(slot, beside) or self._over_cap(slot, beside)

    def has_room_for_spare(self, slot: Slot) -> bool:
        return self._fits([slot, *self.sessions.values(), *self.spares.values()])

    @property
    def spares_must_give_way(self) -> bool:
        return not self._fits([*self.sessions.values(), *self.spares.values()])

    def _fits(self, slots: Collection[Slot]) -> bool:
        if self._max_memory and sum(each.memory for each in slots) > self._max_memory:
            return False
        return len(slots) <= self._max_sessions

    def _over_cap(self, slot: Slot, beside: Collection[Slot]) -> BusyError | None:
        if self._fits([slot, *beside]):
            return None
        setting = "max_sessions" if len(beside) >= self._max_sessions else "max_memory"
        return BusyError(
            f"All {len(beside)} sandboxes of this server are busy. Try again shortly, "
            f"close a session, or have the operator raise {setting}."
        )

    def _over_quota(self, slot: Slot, beside: Collection[Slot]) -> QuotaError | None:
        if not (_has_quotas(slot.user_id) and (self._user_sessions or self._user_memory)):
            return None
        own = [slot, *(each for each in beside if each.user_id == slot.user_id)]
        if self._user_sessions and len(own) > self._user_sessions:
            quota, setting = f"{self._user_sessions} running sessions", "user_sessions"
        elif self._user_memory and sum(each.memory for each in own) > self._user_memory:
            quota, setting = f"{format_size(self._user_memory)} of memory", "user_memory"
        else:
            return None
        return QuotaError(
            f"Your busy sessions fill your quota of {quota}. Let one finish, close one, or have "
            f"the operator raise {setting}."
        )


def _has_quotas(user_id: str | None) -> bool:
    return user_id not in (None, OWNER)


@functools.lru_cache(maxsize=256)
def _within(asked: Limits, most: Limits, memory: int | None) -> Limits:
    limits = most.capped(asked)
    if memory and memory < limits.bytes_of("memory"):
        try:
            return limits.lowered(Limits(memory=format_size(memory)))
        except ValueError:  # No sandbox is that small, and `check_possible` will say so.
            return limits
    return limits
