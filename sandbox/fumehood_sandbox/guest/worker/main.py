"""The worker's entry point: it runs the cells that the supervisor sends, one at a time."""

from __future__ import annotations

import _socket  # `socket` builds enums that every idle session would pay for.
import _thread
import contextlib
import os
import signal
from collections.abc import Callable

from ..common import crashes
from ..common.frames import CHUNK, Decoder, FrameError, Message, encode
from ..common.paths import SUPERVISOR_SOCKET, WORKSPACE
from ..common.truncation import truncate
from . import display, library_patches, pool_patches
from .interpreter import Interpreter
from .parsing import parse_python
from .standby import Standby
from .stdio import Stdio
from .tools import Toolbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


class Worker:
    def __init__(self, config: Message) -> None:
        self._config = config
        self._stdio = Stdio()
        self._interpreter = Interpreter()
        self._toolbox = Toolbox(config["tools"], config["skill_steps"])
        self._standby = Standby(config["standby_bytes"], self._disconnect)
        self._in_cell = False
        self._sending = False
        self._interrupt_deferred = False
        self._main_thread = _thread.get_ident()
        display.publish_with(self._publish)
        library_patches.install()
        if config["network"]:
            from ..common import session_venv

            session_venv.activate()

    def serve(self) -> None:
        problem = None
        try:
            self._toolbox.load(self._config["preload"], self._interpreter.namespace)
        except Exception as error:
            from .tracebacks import describe

            problem = "Loading the pack failed:\n" + describe(error)["traceback"]
        self._connect(problem)
        last_op = None
        while True:
            if (message := self._receive(_socket.MSG_DONTWAIT)) is None:
                if last_op == "checkpoint":
                    _prefault()
                self._standby.reap_old()
                message = self._receive(0)
            if message is None:
                return
            last_op = message["op"]
            if last_op == "run":
                self._send(self._run(message))
            elif last_op == "checkpoint":
                self._checkpoint(message["reap"])

    def _connect(self, problem: str | None = None) -> None:
        self._pid = os.getpid()
        self._lock = _thread.allocate_lock()
        self._decoder = Decoder()
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._socket.setblocking(True)  # Whatever default time-out a cell has set.
        self._socket.connect(SUPERVISOR_SOCKET)
        signal.signal(signal.SIGINT, self._on_interrupt)
        self._send({"op": "hello", "pid": self._pid, "problem": problem})

    def _disconnect(self) -> None:
        self._socket.close()

    def _checkpoint(self, reap: list[int]) -> None:
        if self._standby.replace(reap):
            pool_patches.after_takeover()
            self._interpreter.count += 1  # For the cell that crashed.
            self._connect()
        elif self._standby.pid:
            self._send({"op": "standby", "pid": self._standby.pid})

    def _receive(self, flags: int) -> Message | None:
        while (frame := self._decoder.next()) is None:
            try:
                data = self._socket.recv(CHUNK // 4, flags)
            except BlockingIOError:
                return None
            except Exception as error:
                if isinstance(error, OSError) and error.errno is not None:
                    raise
                continue  # Raised by a signal handler that a cell left behind.
            if not data:
                return None
            self._decoder.feed(data)
        return frame[0]

    def _send(self, message: Message) -> None:
        frame = encode(message)
        with self._lock:
            # An interrupt in mid-frame would garble the connection, so it waits its turn.
            self._sending = _thread.get_ident() == self._main_thread
            try:
                self._socket.sendall(frame)
            finally:
                self._sending = False
        if self._interrupt_deferred and _thread.get_ident() == self._main_thread:
            self._interrupt_deferred = False
            raise KeyboardInterrupt

    def _publish(self, bundle: Message) -> None:
        if os.getpid() != self._pid:
            print(bundle["text/plain"])
            return
        try:
            self._send({"op": "display", "bundle": bundle})
        except FrameError:
            text = "[An output was too large to show. Save it as a file.]"
            self._send({"op": "display", "bundle": {"text/plain": text}})

    def _on_interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._in_cell and self._sending:
            self._interrupt_deferred = True
        elif self._in_cell:
            raise KeyboardInterrupt

    def _guard(self, work: Callable[[], None]) -> BaseException | None:
        """Run agent code, open to interrupts, and return what it raised."""
        try:
            try:
                self._in_cell = True
                if self._receive(_socket.MSG_DONTWAIT):
                    raise KeyboardInterrupt
                work()
            finally:
                self._in_cell = False
        except BaseException as error:
            return error
        finally:
            if os.getpid() != self._pid:  # The cell forked, and this child ran off its end.
                self._stdio.flush()
                os._exit(0)
            library_patches.repair()
        return None

    def _run(self, request: Message) -> Message:
        done: Message = {"op": "done", "value": None, "data": None, "error": None}
        limit = self._config["output"]
        self._toolbox.begin(request["host_states"])

        def work() -> None:
            if "tool" in request:
                value = self._toolbox.call(request["tool"], request["arguments"])
                value = self._interpreter.settle(value)
                from .json_data import tool_result

                done["data"] = tool_result(value)
            elif request["language"] == "bash":
                self._interpreter.shell.run_cell(request["code"])
                return
            else:
                value = self._interpreter.run_cell(request["code"])
            if value is not None:
                done["value"] = display.show_value(value)

        failure = self._guard(work)
        if isinstance(failure, SystemExit) and failure.code in (None, 0):
            failure = None
        if isinstance(failure, MemoryError) and self._rolls_back_on_memory_error():
            self._stdio.flush()
            os._exit(crashes.OUT_OF_MEMORY_EXIT)
        if display.has_figures():
            drawing_failure = self._guard(display.show_figures)
            failure = failure or drawing_failure
            if display.has_figures():  # A cell that was stopped has no time left to draw them.
                self._guard(display.close_figures)
        display.end_cell()
        self._interpreter.count -= request.get("rehearsal", False)
        cuts = []
        if done["value"] is not None:
            done["value"], cut = truncate(done["value"], limit, "value")
            cuts.append(cut)
        if failure is not None:
            from .tracebacks import describe

            done["error"] = describe(failure)
            for part in ("message", "traceback"):
                done["error"][part], cut = truncate(done["error"][part], limit, part)
                cuts.append(cut)
            failure.__traceback__ = None  # Its frames would keep the cell's data alive.
        self._stdio.flush()
        self._stdio.repair()
        signal.signal(signal.SIGINT, self._on_interrupt)
        done["truncated"] = any(cuts)
        done["out_of_memory"] = isinstance(failure, MemoryError)
        done["states"], done["tool_calls"] = self._toolbox.report()
        return done

    def _rolls_back_on_memory_error(self) -> bool:
        """Under an rlimit nothing kills a hog, and what it holds would fail every later cell."""
        return "memory" in self._config["rlimits"] and bool(self._standby.pid)


def _prefault() -> None:
    """Take the copy-on-write page faults that follow a fork now, and not in the next cell."""
    with contextlib.suppress(Exception):  # Raised by a signal handler that a cell left behind.
        decoder = Decoder()
        decoder.feed(encode({"op": "run", "code": "x = [1]", "timeout_seconds": 1.0}))
        decoder.next()
        exec(compile(parse_python("x = len([1])", "<none>"), "<none>", "exec"), {})


def main(config: Message) -> None:
    os.chdir(WORKSPACE)
    crashes.enable_crash_log()
    try:
        Worker(config).serve()
    except MemoryError:
        os._exit(crashes.OUT_OF_MEMORY_EXIT)
