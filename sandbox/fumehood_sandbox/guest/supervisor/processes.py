"""Starting, finding and ending the sandbox's processes."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import sys
from collections.abc import Callable, Collection

from ..common import linux
from ..common.frames import Message
from .event_loop import EventLoop


class Process:
    def __init__(self, pid: int) -> None:
        fields = linux.read_small(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        self.pid = pid
        self.alive = fields[0] != b"Z"
        self.parent, self.session, self.threads = int(fields[1]), int(fields[3]), int(fields[17])
        self.ticks = sum(map(int, fields[11:15]))  # With those of the children that it reaped.
        self.pages = int(fields[21])


Table = dict[int, Process]


def _require_sandbox() -> None:
    if os.getpid() != 1:
        raise RuntimeError("only PID 1 of a sandbox may act on all processes")


def pids() -> set[int]:
    _require_sandbox()
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def table() -> Table:
    found = {}
    for pid in pids():
        with contextlib.suppress(OSError, IndexError):  # It ended meanwhile.
            found[pid] = Process(pid)
    return found


def descends(processes: Table, pid: int, ancestors: Collection[int]) -> bool:
    for _ in processes:
        if pid in ancestors:
            return True
        if pid not in processes:
            break
        pid = processes[pid].parent
    return False


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def send_to_all(number: int) -> None:
    _require_sandbox()
    send(-1, number)


def kill_chosen(choose: Callable[[Table], list[int]]) -> list[Process]:
    """Kill what `choose` picks, with everything frozen so that none escapes by forking."""
    send_to_all(signal.SIGSTOP)
    try:
        processes = table()
        chosen = [processes[pid] for pid in choose(processes)]
        for process in chosen:
            send(process.pid, signal.SIGKILL)
        return chosen
    finally:
        send_to_all(signal.SIGCONT)


class Children:
    """Forks the supervisor's children, and reaps every process that ends up as its own."""

    def __init__(self, loop: EventLoop, config: Message) -> None:
        self._rlimits: dict[str, int] = config["rlimits"]
        self._watchers: dict[int, Callable[[int], None]] = {}
        self._wakeup, wakeup_write = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wakeup_write, warn_on_full_buffer=False)
        loop.on_readable(self._wakeup, self._on_signal)
        self._set_rlimit(resource.RLIMIT_CORE, 0)
        if "pids" in self._rlimits:
            self._set_rlimit(resource.RLIMIT_NPROC, self._rlimits["pids"])

    def fork(self, main: Callable[[], None], fds: tuple[int, ...]) -> int:
        """Run `main` in a child that holds `fds`, as 0, 1, 2 and so on, and no other."""
        if pid := os.fork():
            return pid
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for target, fd in enumerate(fds):
                os.dup2(fd, target)
            for name in os.listdir("/proc/self/fd"):
                if int(name) >= len(fds):
                    with contextlib.suppress(OSError):  # The listing's own descriptor.
                        os.close(int(name))
            # Only now, with the channel closed, may other processes look into this one.
            linux.set_dumpable(True)
            linux.set_oom_priority(True)
            os.setsid()
            if "memory" in self._rlimits:
                self._set_rlimit(resource.RLIMIT_DATA, self._rlimits["memory"])
            main()
            os._exit(0)
        except BaseException as error:
            print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        finally:
            os._exit(1)

    def watch(self, pid: int, on_exit: Callable[[int], None]) -> None:
        """Call `on_exit` with the exit code, or minus the signal's number."""
        self._watchers[pid] = on_exit

    def unwatch(self, pid: int) -> None:
        self._watchers.pop(pid, None)

    def _on_signal(self) -> None:
        os.read(self._wakeup, 4096)
        _require_sandbox()
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if watcher := self._watchers.pop(pid, None):
                watcher(os.waitstatus_to_exitcode(status))

    @staticmethod
    def _set_rlimit(which: int, value: int) -> None:
        hard = resource.getrlimit(which)[1]
        value = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(which, (value, value))
