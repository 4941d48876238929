"""Bounds the host's memory that commands' output takes, for each session and in all.

A command whose output does not fit is not read until it does, so its program waits on a full pipe.
Commands that each hold a part could wait for each other for good. So a few at a time, and only one
for each user, may pass the budget and finish.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator

from fumehood_sandbox import Reserve

MIB = 1 << 20
FREE_BYTES = 256 * 1024
"""Ordinary commands print less, and so never wait."""
SESSION_BYTES = 32 * MIB
SERVER_BYTES = 128 * MIB
MOST_OVER_BUDGET = 4


class OutputBudget:
    """Counts the bytes of output that all of a server's commands hold."""

    def __init__(self) -> None:
        self._by_session: Counter[str] = Counter()
        self._total = 0
        self._users_over_budget: set[str | None] = set()
        self._freed = asyncio.Event()

    @contextlib.contextmanager
    def account(self, session_id: str, user_id: str | None, patience: float) -> Iterator[Reserve]:
        """Yield the way for one command to reserve bytes, which it holds until the block ends.

        A reservation is refused once the command has waited for `patience` seconds in all.
        """
        loop = asyncio.get_running_loop()
        free, held, is_over_budget = FREE_BYTES, 0, False

        def take(size: int) -> bool:
            nonlocal free, held, is_over_budget
            if is_over_budget:
                pass
            elif size <= free:
                free -= size
            elif self._fits(session_id, size):
                held += size
                self._add(session_id, size)
            elif self._may_pass(user_id):
                is_over_budget = True
                self._users_over_budget.add(user_id)
            else:
                return False
            return True

        async def reserve(size: int) -> bool:
            nonlocal patience
            while not take(size):
                began = loop.time()
                try:
                    await asyncio.wait_for(self._freed.wait(), patience)
                except TimeoutError:
                    return False
                finally:
                    patience -= loop.time() - began
            return True

        try:
            yield reserve
        finally:
            if is_over_budget:
                self._users_over_budget.remove(user_id)
            if held or is_over_budget:
                self._add(session_id, -held)
                self._freed.set()
                self._freed = asyncio.Event()

    def _fits(self, session_id: str, size: int) -> bool:
        within_session = self._by_session[session_id] + size <= SESSION_BYTES
        return within_session and self._total + size <= SERVER_BYTES

    def _may_pass(self, user_id: str | None) -> bool:
        users = self._users_over_budget
        return user_id not in users and len(users) < MOST_OVER_BUDGET

    def _add(self, session_id: str, size: int) -> None:
        self._total += size
        self._by_session[session_id] += size
        if not self._by_session[session_id]:
            del self._by_session[session_id]
