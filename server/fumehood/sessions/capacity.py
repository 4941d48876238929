"""Which sessions have a sandbox: the server's cap, each user's quotas, and a fair share of both."""

from collections import Counter
from typing import TYPE_CHECKING

from fumehood_sandbox import format_size, parse_size

from ..config import ServerConfig
from ..errors import BusyError, LimitError, QuotaError, StorageError
from ..models.identity import OWNER

if TYPE_CHECKING:
    from .residence import Residence


class Capacity:
    def __init__(self, config: ServerConfig) -> None:
        self._size = config.max_sessions
        self._memory = parse_size(config.max_memory) if config.max_memory else None
        self._user_sessions = config.user_sessions
        self._user_memory = parse_size(config.user_memory) if config.user_memory else None
        self._holders: set[Residence] = set()
        self._claims: dict[Residence, Residence] = {}
        """For each session that waits for a place, the one that is being parked to free it."""

    async def acquire(self, residence: "Residence") -> None:
        """Take a place, parking another session if the user or the server has none left."""
        unparkable: dict[Residence, StorageError] = {}
        while (over := self._over_quota(residence)) or not self._has_room(residence):
            user = residence.record.user_id
            holders = [each for each in self._holders if each not in unparkable]
            if over:
                holders = [each for each in holders if each.record.user_id == user]
            if not (choice := self._choose(user, holders)):
                raise next(iter(unparkable.values()), None) or over or self._full()
            leaving, by_force = choice
            self._claims[residence] = leaving
            try:
                if by_force:
                    await leaving.evict("to give another user their share of a full server")
                else:
                    await leaving.park(
                        "to keep you within your quota" if over else "to make room for another"
                    )
            except StorageError as error:
                unparkable[leaving] = error
            finally:
                del self._claims[residence]
        self.hold(residence)

    def hold(self, residence: "Residence") -> None:
        self._holders.add(residence)

    def release(self, residence: "Residence") -> None:
        self._holders.discard(residence)

    def _has_room(self, residence: "Residence") -> bool:
        if self._memory and sum(map(_memory, [residence, *self._holders])) > self._memory:
            return False
        return len(self._holders) < self._size

    def _choose(
        self, user: str | None, holders: list["Residence"]
    ) -> tuple["Residence", bool] | None:
        """The session that gives way, and whether it is busy. Who has most gives first."""
        claimed = set(self._claims.values())
        # A place that is changing hands counts as changed, or a burst would take them all.
        shares = Counter(each.record.user_id for each in [*self._holders - claimed, *self._claims])
        shares[user] += 1

        def share(each: "Residence") -> int:
            return shares[each.record.user_id]

        if idle := [each for each in holders if not each.busy and share(each) >= shares[user]]:
            # One that is on its way out already is making room for somebody else.
            return min(
                idle,
                key=lambda each: (
                    *(each.changing, -share(each)),
                    *(each.record.user_id != user, each.record.used_at),
                ),
            ), False
        # Only from a user who is left with no fewer, so that two never take turns at it.
        if busy := [each for each in holders if each not in claimed and share(each) > shares[user]]:
            # The newest call has the least work to lose.
            newest = max(busy, key=lambda e: (not e.changing, share(e), e.record.used_at))
            return newest, True
        return None

    def _over_quota(self, residence: "Residence") -> QuotaError | None:
        user = residence.record.user_id
        if user in (None, OWNER) or not (self._user_sessions or self._user_memory):
            return None
        wanted = _memory(residence)
        if self._user_memory and wanted > self._user_memory:
            raise LimitError(
                f"A session with {format_size(wanted)} of memory is over your whole quota of "
                f"{format_size(self._user_memory)}. Ask for less in its limits, or have the "
                "operator raise user_memory."
            )
        own = [each for each in self._holders if each.record.user_id == user]
        if self._user_sessions and len(own) >= self._user_sessions:
            quota, setting = f"{self._user_sessions} running sessions", "user_sessions"
        elif self._user_memory and wanted + sum(map(_memory, own)) > self._user_memory:
            quota, setting = f"{format_size(self._user_memory)} of memory", "user_memory"
        else:
            return None
        return QuotaError(
            f"Your busy sessions fill your quota of {quota}. Let one finish, close one, or have "
            f"the operator raise {setting}."
        )

    def _full(self) -> BusyError:
        setting = "max_sessions" if len(self._holders) >= self._size else "max_memory"
        return BusyError(
            f"All {len(self._holders)} sandboxes of this server are busy. Try again shortly, "
            f"close a session, or have the operator raise {setting}."
        )


def _memory(residence: "Residence") -> int:
    return residence.record.limits.bytes_of("memory")
