"""Caches results in memory and in a shared backend, and merges equal concurrent calls."""

import asyncio
import hashlib
import json
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

from ..errors import ConfigError
from ..result import SkillResult
from .backend import CacheBackendProtocol, CircuitBreaker


class SkillResultCache:
    """Keeps successful results by user, skill and parameters, in memory and in a backend.

    Args:
        ttl_seconds: How long a result lasts, from when it was made.
        backend: A second tier, shared between processes.
        max_entries: The most results in memory. The least recently used go first.
        max_bytes: The most JSON in memory.
    """

    def __init__(
        self,
        ttl_seconds: float = 300,
        backend: CacheBackendProtocol | None = None,
        *,
        max_entries: int = 1024,
        max_bytes: int = 64 * 2**20,
    ) -> None:
        if not 0 < ttl_seconds < math.inf or max_entries < 1 or max_bytes < 1:
            raise ConfigError(
                "A cache's ttl_seconds, max_entries and max_bytes must be positive and finite. "
                "To cache nothing, give the executor no cache."
            )
        self.ttl_seconds = ttl_seconds
        self._shared = CircuitBreaker(backend)
        self._max_entries, self._max_bytes = max_entries, max_bytes
        # Kept as JSON, so that a caller who changes a result changes nobody else's.
        self._entries: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0
        self._in_flight: dict[str, asyncio.Future[bytes | Exception | None]] = {}

    async def get_or_run(
        self,
        name: str,
        params: dict[str, Any],
        user_id: str | None,
        run: Callable[[], Awaitable[SkillResult]],
    ) -> SkillResult:
        """Return a kept result, that of an equal call under way, or else that of `run`."""
        if (key := _key(name, params, user_id)) is None:
            return await run()
        while True:
            if hit := _decode(name, self._entries.get(key)):
                self._entries.move_to_end(key)
                return hit
            if (flight := self._in_flight.get(key)) is None:
                return await self._fetch_or_run(name, key, run)
            # `None` means that the equal call was cancelled, so the loop lets this one run instead.
            outcome = await asyncio.shield(flight)
            if isinstance(outcome, Exception):
                raise outcome
            if hit := _decode(name, outcome):
                return hit

    async def _fetch_or_run(
        self, name: str, key: str, run: Callable[[], Awaitable[SkillResult]]
    ) -> SkillResult:
        flight = self._in_flight[key] = asyncio.get_running_loop().create_future()
        outcome: bytes | Exception | None = None
        try:
            shared = await self._shared.attempt(lambda backend: backend.get(key))
            if shared and (hit := _decode(name, shared)):
                self._keep(key, outcome := shared)
                return hit
            result = await run()
            expires = time.time() + self.ttl_seconds
            outcome = entry = json.dumps([expires, result.output, result.metadata]).encode()
            self._keep(key, entry)
            await self._shared.attempt(lambda backend: backend.set(key, entry, self.ttl_seconds))
            return result
        except Exception as error:
            outcome = error
            raise
        finally:
            del self._in_flight[key]
            flight.set_result(outcome)

    def _keep(self, key: str, entry: bytes) -> None:
        self._bytes -= len(self._entries.pop(key, b""))
        if len(entry) > self._max_bytes:
            return
        self._entries[key] = entry
        self._bytes += len(entry)
        while len(self._entries) > self._max_entries or self._bytes > self._max_bytes:
            self._bytes -= len(self._entries.popitem(last=False)[1])


def _key(name: str, params: dict[str, Any], user_id: str | None) -> str | None:
    """Return the cache key, or `None` if the parameters are not JSON and cannot be compared."""
    try:
        text = json.dumps([user_id, params], sort_keys=True)
    except (TypeError, ValueError):
        return None
    return f"{name}:{hashlib.sha256(text.encode()).hexdigest()}"


def _decode(name: str, entry: bytes | None) -> SkillResult | None:
    """An entry that has expired, or that something else wrote, is a miss."""
    if entry is None:
        return None
    try:
        expires, output, metadata = json.loads(entry)
        if expires <= time.time():
            return None
        return SkillResult(skill_name=name, output=output, cached=True, metadata=metadata)
    except (TypeError, ValueError):
        return None
