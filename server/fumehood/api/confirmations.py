"""Calls that wait for their user's yes."""

import hashlib
import json
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fumehood_skills import SkillError

LIFETIME_SECONDS = 300
MAX_PENDING = 1000
"""For each user, so that nobody can push out another's."""


@dataclass(frozen=True)
class Intent:
    """Exactly what a user is asked to allow."""

    user_id: str
    skill: str
    params: dict[str, Any]
    session_id: str | None

    def digest(self) -> bytes:
        return hashlib.sha256(json.dumps(vars(self), sort_keys=True).encode()).digest()


class Confirmations:
    """Ids that each stand for one intent, once. They are in memory, so a restart voids them."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._by_user: defaultdict[str, dict[str, tuple[bytes, float]]] = defaultdict(dict)

    def issue(self, intent: Intent) -> str:
        pending = self._by_user[intent.user_id]
        if len(pending) >= MAX_PENDING:
            del pending[next(iter(pending))]
        id = f"c-{secrets.token_hex(16)}"
        pending[id] = (intent.digest(), self._clock() + LIFETIME_SECONDS)
        return id

    def redeem(self, id: str, intent: Intent) -> None:
        """Use the id up, whether or not it fits. Raise `SkillError` unless it does."""
        digest, deadline = self._by_user[intent.user_id].pop(id, (None, 0.0))
        if digest is None or self._clock() > deadline:
            cause = f"is unknown, was used already, or is over {LIFETIME_SECONDS} s old"
        elif digest != intent.digest():
            cause = "was for another function, other parameters or another session"
        else:
            return
        raise SkillError(
            f"The confirmation {cause}, so this call ran nothing. "
            "Make the call without it, to be asked anew.",
            code="confirmation-invalid",
            status=409,
        )
