"""How often one user may send a request."""

import math
import time
from collections.abc import Callable

from ..errors import QuotaError

BURST_SECONDS = 5
_MIN_REMEMBERED = 1024


class RequestRate:
    """A bucket for each user, kept as the time at which it will be full again."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._slack = (max(1, math.floor(per_second * BURST_SECONDS)) - 1) / per_second
        self._clock = clock
        self._full_at: dict[str, float] = {}
        self._prune_at = _MIN_REMEMBERED

    def admit(self, user_id: str) -> None:
        now = self._clock()
        full_at = max(self._full_at.get(user_id, now), now)
        if (wait := full_at - now - self._slack) > 1e-6:
            error = QuotaError(
                f"You are over your quota of {self._per_second:g} requests a second. Wait "
                f"{math.ceil(wait)} s, or have the operator raise user_requests_per_second."
            )
            error.retry_after = math.ceil(wait)
            raise error
        self._full_at[user_id] = full_at + 1 / self._per_second
        if len(self._full_at) > self._prune_at:
            self._full_at = {user: at for user, at in self._full_at.items() if at > now}
            self._prune_at = max(_MIN_REMEMBERED, 2 * len(self._full_at))
