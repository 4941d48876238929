"""Runs programs for the host, apart from the worker, each with its own stdin, stdout and stderr."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable

from ..common import linux
from ..common.frames import CHUNK, Fault, Message
from ..common.paths import WORKSPACE
from . import processes
from .processes import Children
from .request import Request
from .streams import Streams


class _Command:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None
        self.waiter: Request | None = None


class Commands:
    """A command with handle n has its stdin, stdout and stderr at n, n + 1 and n + 2."""

    def __init__(self, children: Children, streams: Streams, config: Message) -> None:
        self._children = children
        self._streams = streams
        self._config = config
        self._commands: dict[int, _Command] = {}

    @property
    def running(self) -> set[int]:
        return {command.pid for command in self._commands.values() if command.returncode is None}

    def start(self, handle: int, main: Callable[[], None]) -> None:
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        try:
            command = _Command(self._children.fork(main, (stdin, stdout, stderr)))
        except OSError:
            for fd in (feed, out, err):
                os.close(fd)
            raise Fault(
                "process-limit",
                f"The session is at its limit of {self._config['pids']} processes. "
                "End some, and try again.",
            ) from None
        finally:
            for fd in (stdin, stdout, stderr):
                os.close(fd)
        self._commands[handle] = command
        linux.widen_pipe(feed, CHUNK)
        linux.widen_pipe(out, CHUNK)
        self._streams.add(handle, feed, "stdin")
        outputs = (
            self._streams.add(handle + 1, out, "stdout"),
            self._streams.add(handle + 2, err, "stderr"),
        )

        def on_exit(returncode: int) -> None:
            command.returncode = returncode
            self._streams.close(handle)
            if handle in self._commands:
                for stream in outputs:
                    stream.end_within(4 * CHUNK)
            if command.waiter:
                command.waiter.reply(returncode=returncode)

        self._children.watch(command.pid, on_exit)

    def wait(self, request: Request) -> None:
        command = self._commands.get(request.args["handle"])
        if command is None:
            raise Fault("closed", "The command is closed.")
        if command.returncode is None:
            command.waiter = request
        else:
            request.reply(returncode=command.returncode)

    def kill(self, handle: int) -> None:
        command = self._commands.get(handle)
        if command and command.returncode is None:
            root = {command.pid}
            processes.kill_chosen(
                lambda table: [pid for pid in table if processes.descends(table, pid, root)]
            )

    def release(self, handle: int) -> None:
        self.kill(handle)
        self._commands.pop(handle, None)
        for offset in range(3):
            self._streams.close(handle + offset)

    def release_all(self) -> None:
        for handle in list(self._commands):
            self.release(handle)


def execute(argv: list[str], cwd: str | None, env: dict[str, str]) -> None:
    """Become the program. Failure to do so is told as a shell tells it: 127 or 126."""
    linux.adopt_orphans()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    subject = f"cannot change to the folder {cwd}"
    try:
        os.chdir(os.path.join(WORKSPACE, cwd or "."))
        subject = argv[0]
        os.execvpe(argv[0], argv, {**os.environ, **env})
    except OSError as error:
        os.write(2, os.fsencode(f"{subject}: {error.strerror}\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
