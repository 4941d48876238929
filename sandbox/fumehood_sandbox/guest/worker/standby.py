"""Forks the standby: a paused copy of the worker, with the last finished cell's variables."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import signal
import sys
import warnings
from collections.abc import Callable

from ..common import linux

_ALL_SIGNALS = {int(number) for number in signal.valid_signals()}
# The public wrapper makes an enum member of each signal, which costs more than the fork.
_set_mask = sys.modules["_signal"].pthread_sigmask
_waitpid = os.waitpid


class Standby:
    def __init__(self, max_bytes: int, on_fork: Callable[[], None]) -> None:
        self.pid = 0
        self._dying: list[int] = []
        self._max_bytes = max_bytes
        self._on_fork = on_fork
        for name in ("wait", "wait3", "waitpid", "wait4"):
            setattr(os, name, self._hidden_from(getattr(os, name), name in ("waitpid", "wait4")))
        os.register_at_fork(after_in_child=lambda: setattr(self, "pid", 0))

    def replace(self, reap: list[int]) -> bool:
        """Fork a new standby, once the supervisor has killed the old one and those in `reap`.

        Returns False in the worker. In the standby it returns True, if and when it takes over.
        """
        self._dying += reap
        self.reap_old()
        self._dying, self.pid = [self.pid], 0
        # Past the cap, pages copied for the standby's sake would themselves exhaust the memory.
        if linux.private_memory() <= self._max_bytes:
            for _ in range(2):
                try:
                    if self._fork():
                        return True
                    break
                except OSError:
                    self.reap_old()  # At the process limit, the old one's place is needed.
        return False

    def reap_old(self) -> None:
        """Wait for the old standby to exit. It is put off while a cell is ready to run."""
        while self._dying:
            if pid := self._dying.pop():
                with contextlib.suppress(ChildProcessError):
                    _waitpid(pid, 0)

    def _fork(self) -> bool:
        random = sys.modules.get("random")  # It reseeds itself in every child.
        random_state = random.getstate() if random and hasattr(random, "getstate") else None
        mask = _set_mask(signal.SIG_BLOCK, _ALL_SIGNALS)
        try:
            self.pid = _fork_quietly()
            if self.pid:
                # What Python does in a new child costs a tenth of a cell. The supervisor continues
                # it a moment later, unless a quick cell has made it stale by then.
                os.kill(self.pid, signal.SIGSTOP)
                # Out of reach of a cell that signals its own process group.
                os.setpgid(self.pid, self.pid)
                return False
            self._on_fork()
            while signal.sigwaitinfo({signal.SIGUSR1}).si_pid != 1:
                pass
            while signal.sigtimedwait(_ALL_SIGNALS, 0):  # These were meant for the old worker.
                pass
        finally:
            _set_mask(signal.SIG_SETMASK, mask)
        linux.set_oom_priority(True)
        if random and random_state:
            random.setstate(random_state)
        return True

    def _hidden_from(self, wait: Callable[..., object], takes_pid: bool) -> Callable[..., object]:
        """Keep a wait for "any child" from waiting for ever on the standby."""

        @functools.wraps(wait)
        def guarded(*args: int) -> object:
            if not takes_pid or args[:1] == (-1,):
                self.reap_old()
                if self.pid and not _has_own_child():
                    raise ChildProcessError(errno.ECHILD, os.strerror(errno.ECHILD))
            return wait(*args)

        return guarded


def _has_own_child() -> bool:
    """Whether a cell started a child that is still to be waited for.

    The standby is alone in its process group, and a child that a cell started is in the worker's
    unless it left, in which case the kernel's list of children has it.
    """
    children = []
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError):
            children += linux.read_small(f"/proc/self/task/{thread}/children").split()
    if children:
        return len(children) > 1
    try:
        os.waitid(os.P_PGID, os.getpgrp(), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _fork_quietly() -> int:
    if sys.version_info < (3, 12):
        return os.fork()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About forking with threads.
        return os.fork()
