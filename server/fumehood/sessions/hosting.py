"""What all of a running server's sessions share."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fumehood_sandbox import Backend, Pack
from fumehood_skills import SkillExecutor

from ..config import ServerConfig
from ..observability import Recorder
from ..packs.catalogue import Catalogue
from ..storage import StateFolder

T = TypeVar("T")
logger = logging.getLogger("fumehood")


@dataclass
class Hosting:
    config: ServerConfig
    backend: Backend
    state: StateFolder
    catalogue: Catalogue
    executor: SkillExecutor
    recorder: Recorder
    pack: Pack
    pack_digest: str
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    _open_ended: set[asyncio.Task[Any]] = field(default_factory=set)

    @property
    def timing(self) -> dict[str, float]:
        config = self.config
        return {"lease_seconds": config.lease_seconds, "grace_seconds": config.grace_seconds}

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work that must reach its end, even if whoever asked for it is cancelled."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    def cancel_at_stop(self) -> None:
        """Let the current task outlive its session, but not the server."""
        if task := asyncio.current_task():
            self._open_ended.add(task)
            task.add_done_callback(self._open_ended.discard)

    async def settle(self) -> None:
        """Wait for all spawned work, then cancel the work that might never end."""
        while self._tasks:
            await asyncio.wait(self._tasks)
        if cancelled := [task for task in self._open_ended if task.cancel()]:
            await asyncio.wait(cancelled, timeout=5)

    def _on_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not hasattr(error, "code"):  # An error of ours has gone to its caller.
            logger.error("Background work failed", exc_info=error)
