"""The supervisor's entry point: it dispatches the host's requests."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Callable

from ..common import linux
from ..common.frames import CHUNK, VERSION, Fault, Message
from ..common.paths import HOME, RUNTIME
from . import commands, files, processes, usage
from .cells import Cells
from .event_loop import EventLoop
from .framed_connection import FramedConnection
from .lease import Lease
from .proxy import Proxy
from .request import Request
from .streams import Streams

_BOOT_LEASE_SECONDS = 600.0


class Supervisor:
    def __init__(self, read_fd: int, write_fd: int) -> None:
        self.loop = EventLoop()
        self._host = FramedConnection(
            self.loop, read_fd, write_fd, self._on_message, lambda _: os._exit(0)
        )
        self._attachment = 0
        self._lease = Lease(self.loop, self._host, _BOOT_LEASE_SECONDS)
        self._handlers: dict[str, Callable[[Request], None]] = {
            "install": self._install,
            "start": self._start,
        }

    def _on_message(self, host: FramedConnection, message: Message, payload: bytes) -> None:
        self._attachment += message["op"] == "resume"
        attachment = self._attachment

        def send(answer: Message, data: bytes) -> None:
            # A later host numbers its requests afresh, and must not get an earlier one's answers.
            if attachment == self._attachment and answer["id"] is not None:
                host.send(answer, data)

        message.setdefault("id", None)
        request = Request(message, payload, send)
        try:
            if message["op"] not in self._handlers:
                raise Fault("unsupported", f"This sandbox does not know {message['op']!r}.")
            self._handlers[message["op"]](request)
        except Fault as fault:
            request.refuse(fault)
        except OSError as error:
            request.refuse(files.explain(error, message.get("path", ""), self._config["disk"]))
        except RecursionError:
            request.refuse(Fault("invalid-path", "The path is nested too deeply. Use a cell."))

    def _install(self, request: Request) -> None:
        offset = 0
        for name, size in request.args["files"]:
            path = os.path.join(RUNTIME, name)
            try:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "ab") as file:
                    if not file.tell() and request.payload.startswith(b"#!", offset, offset + size):
                        os.chmod(path, 0o755)
                    file.write(request.payload[offset : offset + size])
            except OSError as error:
                raise Fault(
                    "pack",
                    f"The pack's file {name} could not be stored in the sandbox "
                    f"({error.strerror}). Raise the memory limit, or ship fewer files.",
                ) from None
            offset += size
        request.reply()

    def _start(self, request: Request) -> None:
        config = self._config = request.args
        self._lease.restart(request.args["lease_seconds"])
        os.environ.update(config["environment"])
        os.makedirs(HOME, exist_ok=True)
        self._streams = Streams(self.loop, config["disk"])
        self._proxy = Proxy(self.loop, self._streams, config["network"])
        if config["network"]:
            from ..common import session_venv

            session_venv.create()
        children = processes.Children(self.loop, config)
        self._changes = files.ChangeTracker()
        self._commands = commands.Commands(children, self._streams, config)
        self._cells = Cells(self.loop, self._host, children, self._commands, self._changes, request)
        self._handlers = {
            "resume": self._resume,
            "ping": Request.reply,
            "run": self._cells.run,
            "interrupt": self._cells.interrupt,
            "answer": self._cells.calls.answer,
            "lowered": self._lowered,
            "usage": lambda request: request.reply(**usage.measure()),
            "accept": self._proxy.accept,
            "shut_proxy": self._proxy.shut,
            "open": self._open,
            "create": self._create,
            "read": lambda request: self._streams.get(request.args["handle"]).read(request),
            "write": lambda request: self._streams.get(request.args["handle"]).write(request),
            "close": self._close,
            "commit": self._commit,
            "list": lambda request: request.reply(files=files.listing(request.args["path"])),
            "delete": self._delete,
            "spawn": self._spawn,
            "pack": self._archive,
            "unpack": self._archive,
            "wait": self._commands.wait,
            "kill": lambda request: self._commands.kill(request.args["handle"]),
            "release": lambda request: self._commands.release(request.args["handle"]),
        }

    def _resume(self, request: Request) -> None:
        self._lease.restart(request.args["lease_seconds"])
        self._proxy.pause()
        self._commands.release_all()
        self._streams.close_all()
        self._host.send({"op": "resumed", "nonce": request.args["nonce"]})
        request.reply(version=VERSION, execution=self._cells.latest)
        if request.args["execution"] == self._cells.latest:
            self._cells.resend()
        self._cells.calls.abandon()

    def _lowered(self, request: Request) -> None:
        self._config["pids"] = request.args["pids"]
        request.reply()

    def _open(self, request: Request) -> None:
        fd, size = files.open_for_reading(request.args["path"])
        self._streams.add(request.args["handle"], fd, request.args["path"])
        request.reply(size=size)

    def _create(self, request: Request) -> None:
        upload = files.Upload(request.args["path"])
        self._streams.add(request.args["handle"], upload.fd, request.args["path"]).upload = upload
        request.reply()

    def _close(self, request: Request) -> None:
        self._streams.close(request.args["handle"])

    def _commit(self, request: Request) -> None:
        self._streams.close(request.args["handle"], keep=True)
        with contextlib.suppress(OSError, Fault):  # A cell has moved it already.
            self._changes.leave_out(request.args["path"])
        request.reply()

    def _delete(self, request: Request) -> None:
        files.delete(request.args["path"])
        request.reply()

    def _spawn(self, request: Request) -> None:
        args = request.args
        self._commands.start(
            args["handle"], lambda: commands.execute(args["argv"], args["cwd"], args["env"])
        )
        request.reply()

    def _archive(self, request: Request) -> None:
        def main() -> None:
            from . import archive

            {"pack": archive.create, "unpack": archive.extract}[request.args["op"]]()

        def start(tries: int) -> None:
            try:
                self._commands.start(request.args["handle"], main)
            except Fault as fault:
                if not tries:
                    request.refuse(fault)
                    return
                # At the process limit. The files matter more than what is running.
                processes.send_to_all(signal.SIGKILL)
                self.loop.later(0.2, lambda: start(tries - 1))
            else:
                request.reply()

        start(3)


def main() -> None:
    linux.set_dumpable(False)
    linux.set_title(b"fumehood")
    # With no handler, PID 1 is deaf to every signal from inside the sandbox.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    linux.release_free_memory()  # Loading the runtime left the form that it did not use.
    os.umask(0o022)
    os.chdir("/")
    read_fd, write_fd = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1):
        os.dup2(null, fd)
    os.close(null)
    for fd in (read_fd, write_fd):
        linux.widen_pipe(fd, 4 * CHUNK)
    Supervisor(read_fd, write_fd).loop.run()
