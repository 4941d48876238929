"""The interface of a shared cache, and a circuit breaker for when it fails."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

logger = logging.getLogger("fumehood.skills")

T = TypeVar("T")

_DEADLINE_SECONDS = 0.5
_RETRY_AFTER_SECONDS = 5.0


class CacheBackendProtocol(Protocol):
    """A cache that several processes share. If it fails or hangs, skills run without it."""

    async def get(self, key: str) -> bytes | None:
        """Return the bytes last set for the key, or `None` if there are none or they expired."""

    async def set(self, key: str, value: bytes, ttl_seconds: float) -> None:
        """Store the bytes for `ttl_seconds`, replacing any earlier value. It may drop them."""


class CircuitBreaker:
    """Skips a backend for a few seconds after it fails, so that not every call waits for it."""

    def __init__(self, backend: CacheBackendProtocol | None) -> None:
        self._backend = backend
        self._open_until = 0.0

    async def attempt(self, use: Callable[[CacheBackendProtocol], Awaitable[T]]) -> T | None:
        """Return what `use` does, or `None` if the backend is absent, skipped, slow or failing."""
        if self._backend is None or time.monotonic() < self._open_until:
            return None
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                return await use(self._backend)
        except Exception as error:
            self._open_until = time.monotonic() + _RETRY_AFTER_SECONDS
            logger.warning(
                "The cache backend failed (%r). Skills run without it for %g s. "
                "Check that it is up.",
                error,
                _RETRY_AFTER_SECONDS,
            )
            return None
