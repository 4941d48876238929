"""Runs the steps that change one session, one at a time, in the task that owns it."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from fumehood_skills import FumehoodError

from ..tasks import BackgroundTasks

T = TypeVar("T")
Step = Callable[[], Awaitable[T]]

logger = logging.getLogger("fumehood")


class Mailbox:
    """The task begins with the first step, and ends when there is none and `keep_running` is false.

    So a parked session costs no task, and nothing of it need stay in memory. `on_task` gets True
    when the task begins, and False when it ends.
    """

    def __init__(
        self,
        tasks: BackgroundTasks,
        keep_running: Callable[[], bool],
        on_task: Callable[[bool], None],
    ) -> None:
        self._tasks = tasks
        self._keep_running = keep_running
        self._on_task = on_task
        self._steps: deque[tuple[Step[Any], asyncio.Future[Any]]] = deque()
        self._posted = asyncio.Event()
        self.is_running = False

    def post(self, step: Step[T]) -> asyncio.Future[T]:
        """Queue a step, and return the future of its outcome. Cancelling that does not stop it."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._steps.append((step, outcome))
        self._posted.set()
        if not self.is_running:
            self.is_running = True
            self._on_task(True)
            self._tasks.spawn(self._run(), for_caller=False)
        return outcome

    async def _run(self) -> None:
        try:
            while self._steps or self._keep_running():
                if self._steps:
                    await _take(*self._steps.popleft())
                else:
                    self._posted.clear()
                    await self._posted.wait()
        finally:
            self.is_running = False
            self._on_task(False)


async def _take(step: Step[T], outcome: asyncio.Future[T]) -> None:
    try:
        value = await step()
    except Exception as error:
        if not isinstance(error, FumehoodError):
            logger.exception("A change to a session failed")
        if not outcome.done():
            outcome.set_exception(error)
            outcome.exception()  # A step that a timer posted has nobody waiting.
    else:
        if not outcome.done():
            outcome.set_result(value)


async def unless_set(called_off: asyncio.Event, work: Coroutine[Any, Any, T]) -> T | None:
    """Do the slow part of a step. If `called_off` is set first, cancel it and return None."""
    working, watching = asyncio.create_task(work), asyncio.create_task(called_off.wait())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        if working.cancel():
            await asyncio.wait([working])
    return None if working.cancelled() else working.result()
