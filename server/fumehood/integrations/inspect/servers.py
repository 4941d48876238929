"""The embedded servers of a run: one for each distinct config, shared by its samples."""

import asyncio
from collections import Counter

import anyio
from pydantic import BaseModel

from ...server import CodeExecutionServer
from .config import server_for

Config = BaseModel | str | None


class Servers:
    """Inspect sets a config up once for each task folder that uses it, so uses are counted."""

    def __init__(self) -> None:
        self._running: dict[Config, CodeExecutionServer] = {}
        self._uses: Counter[Config] = Counter()

    def __getitem__(self, config: Config) -> CodeExecutionServer:
        return self._running[config]

    async def acquire(self, config: Config) -> None:
        if config not in self._running:
            server = server_for(config)
            await _start(server)
            self._running[config] = server
        self._uses[config] += 1

    async def release(self, config: Config) -> None:
        self._uses[config] -= 1
        if not self._uses[config]:
            del self._uses[config]
            await self._running.pop(config).stop()


async def _start(server: CodeExecutionServer) -> None:
    # anyio cancels again at every await, which would cut short the undoing of a half-made start.
    starting = asyncio.create_task(server.start())
    try:
        await asyncio.shield(starting)
    except asyncio.CancelledError:
        starting.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(starting, return_exceptions=True)
            await server.stop()
        raise
