"""Patches thread and process pools, so that they work in cells and do not hang after a rollback."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from weakref import WeakSet

_GONE = "This pool's threads ended when the interpreter was rolled back. Make a new pool."

_watched: list[tuple[WeakSet[Any], Callable[[Any], None]]] = []


def after_takeover() -> None:
    """A standby has the pools but none of their threads, so work given to them would never end."""
    for pools, repair in _watched:
        for pool in list(pools):
            repair(pool)


def watch_thread_executors(module: Any) -> None:
    def start_afresh(pool: Any) -> None:
        pool._threads = set()
        pool._work_queue = module.queue.SimpleQueue()
        pool._idle_semaphore = module.threading.Semaphore(0)

    _watch(module.ThreadPoolExecutor, start_afresh)


def watch_process_executors(module: Any) -> None:
    _watch(module.ProcessPoolExecutor, lambda pool: setattr(pool, "_broken", _GONE))


def watch_pools(module: Any) -> None:
    def refuse() -> None:
        raise ValueError(_GONE)

    def retire(pool: Any) -> None:
        pool._state, pool._check_running = module.TERMINATE, refuse

    _watch(module.Pool, retire)


def prefer_fork(module: Any) -> None:
    """Only a forked child has the functions that cells defined, so cells get no other kind."""
    default = module.context._default_context
    default._default_context = default.get_context("fork")  # Python 3.14 no longer forks unasked.

    def forking(choose: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(choose)
        def chosen(method: str | None = None, *args: object, **kwargs: object) -> object:
            in_cell = sys._getframe(1).f_globals.get("__name__") == "__main__"
            fresh = method in ("spawn", "forkserver")
            return choose("fork" if in_cell and fresh else method, *args, **kwargs)

        return chosen

    module.get_context = forking(module.get_context)
    module.set_start_method = forking(module.set_start_method)


def _watch(kind: Any, repair: Callable[[Any], None]) -> None:
    from weakref import WeakSet

    pools: WeakSet[Any] = WeakSet()
    initialise = kind.__init__

    @functools.wraps(initialise)
    def tracked(self: object, *args: object, **kwargs: object) -> None:
        initialise(self, *args, **kwargs)
        pools.add(self)

    kind.__init__ = tracked
    _watched.append((pools, repair))
