"""Work that runs to its end even if whoever asked for it is cancelled."""

import asyncio
import contextvars
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from fumehood_skills import FumehoodError

T = TypeVar("T")

logger = logging.getLogger("fumehood")


class BackgroundTasks:
    """Keeps tasks alive, logs unplanned failures, and lets a stopping server wait for them."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._open_ended: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T], *, for_caller: bool = True) -> asyncio.Task[T]:
        """Unless it is `for_caller`, the task knows nothing of the current request and token."""
        task = asyncio.create_task(work, context=None if for_caller else contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._on_done)
        return task

    def cancel_at_stop(self) -> None:
        """Have `finish` cancel the current task, which might never end by itself."""
        if task := asyncio.current_task():
            self._open_ended.add(task)
            task.add_done_callback(self._open_ended.discard)

    async def finish(self) -> None:
        """Wait for the spawned tasks, and cancel the open-ended ones."""
        await self._drain()
        if cancelled := [task for task in self._open_ended if task.cancel()]:
            await asyncio.wait(cancelled, timeout=5)
        await self._drain()

    async def _drain(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def _on_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, FumehoodError):  # One of ours has gone to its caller.
            logger.error("Background work failed", exc_info=error)
