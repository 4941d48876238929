"""Runs blocking functions off the event loop."""

import asyncio
import contextvars
import functools
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

StartedThreads = list[Future[Any]]
_Inbox = queue.SimpleQueue[Callable[[], None]]

_IDLE_SECONDS = 10
_idle: list[_Inbox] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)

# One list for each enclosing skill call, outermost first. A new thread is added to all of them, so
# that a call can tell whether a thread is still running after its deadline.
thread_trackers: contextvars.ContextVar[tuple[StartedThreads, ...]] = contextvars.ContextVar(
    "fumehood_thread_watchers", default=()
)


async def run_in_thread(function: Callable[[], T], name: str) -> T:
    """Run `function` in an idle or new daemon thread, with the caller's context variables.

    A thread cannot be stopped at a deadline. In the loop's shared pool, a few stuck calls would
    starve everything else and keep the process from exiting.
    """
    future: Future[T] = Future()
    for threads in thread_trackers.get():
        threads[:] = [*(each for each in threads if not each.done()), future]

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function())
        except BaseException as error:
            if isinstance(error, StopIteration) or not isinstance(error, Exception):
                # asyncio cannot carry the first, and would stop the loop for the others.
                cause, error = error, RuntimeError(f"{name} raised {error!r}")
                error.__cause__ = cause
            future.set_exception(error)

    context = contextvars.copy_context()
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = queue.SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), name="fumehood-skill", daemon=True).start()
    inbox.put(functools.partial(context.run, run))
    return await asyncio.wrap_future(future)


def _serve(inbox: _Inbox) -> None:
    """Run calls until idle for a while. Starting a thread costs more than most calls."""
    while True:
        try:
            inbox.get(timeout=_IDLE_SECONDS)()
        except queue.Empty:
            try:
                _idle.remove(inbox)
            except ValueError:
                continue  # A caller has just taken this thread.
            return
        _idle.append(inbox)
