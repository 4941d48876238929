"""Starts, attaches to and destroys the sandboxes of one pack on one backend."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection

from fumehood_sandbox import Backend, Cell, Fault, Limits, Pack, Sandbox

_NO_LEASE_SECONDS = 365 * 24 * 3600

logger = logging.getLogger("fumehood")


class Launcher:
    """Joins a backend to the pack that its sandboxes are started with."""

    def __init__(
        self,
        backend: Backend,
        pack: Pack,
        pack_digest: str,
        *,
        lease_seconds: float,
        grace_seconds: float,
    ) -> None:
        self.backend = backend
        self.pack_digest = pack_digest
        self.grace_seconds = grace_seconds
        # A lease would only end the sandboxes of a server that was paused for long.
        ends_anyway = backend.capabilities.dies_with_server
        self.lease_seconds = _NO_LEASE_SECONDS if ends_anyway else lease_seconds
        self._pack = pack
        self._started: set[str] = set()

    async def start(self, id: str, limits: Limits) -> Sandbox:
        self._started.add(id)
        try:
            sandbox = await Sandbox.start(self.backend, id, limits, self._pack, **self._timing)
        except BaseException:
            self._started.discard(id)
            raise
        sandbox.ended.add_done_callback(lambda _: self._started.discard(id))
        return sandbox

    async def attach(self, id: str, running: Cell | None) -> Sandbox:
        return await Sandbox.attach(self.backend, id, running, **self._timing)

    async def destroy(self, sandbox: Sandbox | str) -> None:
        """Destroy a sandbox, or the one with an id. If that fails, it is left as an orphan."""
        try:
            if isinstance(sandbox, Sandbox):
                await sandbox.destroy()
            # A stored id is another server's if the state folder is a copy of that server's.
            elif sandbox in await self.backend.list():
                await self.backend.destroy(sandbox)
        except Fault as fault:
            logger.warning("A sandbox could not be removed yet: %s", fault)

    async def remove_orphans(
        self, in_use: Callable[[], Awaitable[Collection[str]]] | None = None
    ) -> None:
        """Destroy the sandboxes that are neither `in_use` nor started here and still connected."""
        # In this order, so that a sandbox that is starting or changing hands is in one of the two.
        found = set(await self.backend.list()) - self._started
        found.difference_update(await in_use() if in_use else ())
        await asyncio.gather(*map(self.backend.destroy, found))

    @property
    def _timing(self) -> dict[str, float]:
        return {"lease_seconds": self.lease_seconds, "grace_seconds": self.grace_seconds}
