"""Keeps a worker running. When it dies, the standby is promoted or a new worker is started."""

from __future__ import annotations

import _socket
import contextlib
import os
import signal
from collections.abc import Callable

from ..common import linux
from ..common.frames import FrameError, Message
from ..common.paths import SUPERVISOR_SOCKET
from ..worker import main as worker
from . import processes
from .event_loop import EventLoop
from .framed_connection import FramedConnection
from .processes import Children

_MAX_CONNECTIONS = 512
_RETRY_SECONDS = 0.2
_STOPPED_SECONDS = 0.05
_TAKEOVER_SECONDS = 5


class WorkerRestarter:
    """Reports each message of the worker's, and each death with whether the standby took over."""

    def __init__(
        self,
        loop: EventLoop,
        children: Children,
        config: Message,
        fds: tuple[int, ...],
        on_message: Callable[[Message], None],
        on_death: Callable[[int, bool], None],
        on_call: Callable[[FramedConnection, Message], None],
    ) -> None:
        self.pid = 0
        self.standby = 0
        self.connection: FramedConnection | None = None
        self._loop = loop
        self._children = children
        self._config = config
        self._fds = fds
        self._on_message, self._on_death, self._on_call = on_message, on_death, on_call
        self._unreported: int | None = None
        self._connections: set[FramedConnection] = set()
        self._listener = _socket.socket(_socket.AF_UNIX)
        self._listener.bind(SUPERVISOR_SOCKET)
        self._listener.listen(_MAX_CONNECTIONS)
        self._listener.setblocking(False)
        loop.on_readable(self._listener.fileno(), self._accept)
        self._start_fresh()

    def signal(self, number: int) -> None:
        if self.pid:
            processes.send(self.pid, number)

    def checkpoint(self, reap: list[int]) -> None:
        """Replace the standby, which a finished cell has made stale."""
        if self.standby:
            processes.send(self.standby, signal.SIGKILL)
            self._children.unwatch(self.standby)
            self.standby = 0
        if self.connection:
            self.connection.send({"op": "checkpoint", "reap": reap})

    def _start_fresh(self) -> None:
        try:
            self.pid = self._children.fork(lambda: worker.main(self._config), self._fds)
        except OSError:
            # The variables are lost already, so nothing that is running has an owner left.
            processes.send_to_all(signal.SIGKILL)
            self._loop.later(_RETRY_SECONDS, self._start_fresh)
        else:
            self._children.watch(self.pid, self._on_exit)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            fd = self._listener._accept()[0]  # type: ignore[attr-defined]  # noqa: SLF001
            if len(self._connections) >= _MAX_CONNECTIONS:
                os.close(fd)
                return
            self._connections.add(
                FramedConnection(self._loop, fd, fd, self._receive, self._on_close)
            )

    def _receive(self, connection: FramedConnection, message: Message, payload: bytes) -> None:
        # A cell shares the worker's process, so it can write anything here.
        try:
            if message["op"] == "call":
                self._on_call(connection, message)
                return
            if message["op"] == "hello" and message["pid"] == self.pid and self.connection is None:
                self.connection = connection
                self._report(True)
                # Only now, or the clean-up after the dead worker would take its standby too.
                self.checkpoint([])
            elif connection is not self.connection:
                raise FrameError("not the worker")
            if message["op"] != "standby":
                self._on_message(message)
            elif 1 < (pid := int(message["pid"])) < 2**22:
                self.standby = pid
                linux.set_oom_priority(False, pid)
                self._loop.later(_STOPPED_SECONDS, lambda: self._continue_standby(pid))
                self._children.watch(pid, self._on_standby_exit)
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
            raise FrameError("a malformed message") from None

    def _on_close(self, connection: FramedConnection) -> None:
        self._connections.discard(connection)
        if connection is self.connection:
            self.signal(signal.SIGKILL)

    def _continue_standby(self, pid: int) -> None:
        """Until it has run, it holds the worker's connection open, which hides an `exec`."""
        if pid == self.standby:
            processes.send(pid, signal.SIGCONT)

    def _on_standby_exit(self, returncode: int) -> None:
        self.standby = 0

    def _on_exit(self, returncode: int) -> None:
        self.pid = 0
        if self.connection:
            for _ in range(64):  # Its last messages may name a new standby, or finish the cell.
                if not self.connection.receive():
                    break
            self.connection.close()
            self._connections.discard(self.connection)
        was_up, self.connection = self.connection is not None, None
        if self._unreported is None:
            self._unreported = returncode
        standby, self.standby = self.standby, 0
        if standby and self._is_our_child(standby):
            self.pid = standby
            self._children.watch(standby, self._on_exit)
            self.signal(signal.SIGCONT)
            self.signal(signal.SIGUSR1)
            self._loop.later(_TAKEOVER_SECONDS, lambda: self._give_up_on(standby))
            return
        self._report(False)
        self._loop.later(0 if was_up else _RETRY_SECONDS, self._start_fresh)

    def _give_up_on(self, standby: int) -> None:
        """A standby can be stuck in a hook that a cell registered for forks."""
        if self.pid == standby and self.connection is None:
            self.signal(signal.SIGKILL)

    def _report(self, rolled_back: bool) -> None:
        returncode, self._unreported = self._unreported, None
        if returncode is not None:
            self._on_death(returncode, rolled_back)

    @staticmethod
    def _is_our_child(pid: int) -> bool:
        try:
            return processes.Process(pid).parent == 1
        except OSError:
            return False
