"""Runs one cell at a time in the worker: its timeout, its clean-up, and its result."""

from __future__ import annotations

import signal
import time

from ..common import linux
from ..common.crashes import OUT_OF_MEMORY_EXIT, CrashLog
from ..common.frames import VERSION, Fault, FrameError, Message, dumps, encode
from . import error_messages, processes
from .commands import Commands
from .event_loop import EventLoop, Timer
from .files import ChangeTracker
from .framed_connection import FramedConnection
from .output_pipe import OutputPipe
from .request import Request
from .skill_calls import SkillCalls
from .worker_restarter import WorkerRestarter

_GRACE_SECONDS = 1.0
_STREAM_SECONDS = 0.05
_MAX_BACKLOG = 512 * 1024
_MAX_OUTPUTS = 64
_MAX_OUTPUTS_BYTES = 6 * 1024 * 1024
_WORKER_FIELDS = ("value", "data", "error", "tool_calls", "truncated")


class _Cell:
    def __init__(self, request: Message, timer: Timer) -> None:
        self.request = request
        self.timer = timer
        self.began = time.monotonic()
        self.dispatched = False
        self.stopped_as = ""
        self.error_before_rollback: Message | None = None
        self.older_pids: set[int] = set()
        self.refusals = 0
        self.outputs: list[Message] = []
        self.outputs_size = 0
        self.outputs_dropped = 0


class Cells:
    """Gives each `run` request exactly one `result`, whatever becomes of the worker."""

    def __init__(
        self,
        loop: EventLoop,
        host: FramedConnection,
        children: processes.Children,
        commands: Commands,
        changes: ChangeTracker,
        start: Request,
    ) -> None:
        self.latest: str | None = None
        self._loop = loop
        self._host = host
        self._commands = commands
        self._changes = changes
        self._config = start.args
        self._start: Request | None = start
        self._cell: _Cell | None = None
        self._result = b""
        self._states: list[str] = []
        self._lost = False
        self._notices: list[str] = []
        self._stream_timer: Timer | None = None
        self._oom_kills = linux.CgroupCounter(
            b"oom_kill", "memory.events", "memory/memory.oom_control"
        )
        self._known_oom_kills = 0
        self._refusals = linux.CgroupCounter(b"max", "pids.events", "pids/pids.events")
        self._pipes = [
            OutputPipe(loop, name, self._config["output"], self._stream_soon)
            for name in ("stdout", "stderr")
        ]
        self._crash_log = CrashLog()
        fds = (0, self._pipes[0].write_fd, self._pipes[1].write_fd, self._crash_log.fd)
        self.calls = SkillCalls(host, self._config["calls_per_cell"])
        listeners = (self._on_worker_message, self._on_death, self.calls.make)
        self._worker = WorkerRestarter(loop, children, self._config, fds, *listeners)

    def run(self, request: Request) -> None:
        if self._cell:
            raise Fault("busy", "A cell is running already.")
        self._result = b""  # A new cell acknowledges the last result.
        self.latest = request.args["execution"]
        timer = self._loop.later(request.args["timeout_seconds"], lambda: self._stop("timeout"))
        self._cell = _Cell(request.args, timer)
        self._changes.begin()
        self.calls.begin(request.args["execution"])
        self._dispatch()

    def interrupt(self, request: Request) -> None:
        if request.args["execution"] == self.latest:
            self._stop("interrupted")

    def resend(self) -> None:
        """Send the last result, unless a new cell has begun since."""
        self._host.send_frame(self._result)

    def _dispatch(self) -> None:
        cell, connection = self._cell, self._worker.connection
        if cell and connection and not cell.dispatched:
            cell.dispatched = True
            cell.older_pids = processes.pids()
            self._known_oom_kills = self._oom_kills.read()
            cell.refusals = self._refusals.read()
            self._crash_log.clear()
            connection.send(cell.request)

    def _stop(self, status: str) -> None:
        """Interrupt the cell, and kill the worker if that does not end it."""
        cell = self._cell
        if cell is None or cell.stopped_as:
            return
        cell.stopped_as = status
        if not cell.dispatched:
            self._finish(cell, "ok", {})
            return
        if self._worker.connection:
            self._worker.connection.send({"op": "interrupt"})  # For a cell that has not begun yet.
        self._worker.signal(signal.SIGINT)
        for pid in self._started_by(cell, processes.table()):
            processes.send(pid, signal.SIGINT)
        cell.timer.cancel()
        cell.timer = self._loop.later(_GRACE_SECONDS, self._kill_worker)

    def _kill_worker(self) -> None:
        if self._worker.connection:
            self._worker.signal(signal.SIGKILL)

    def _started_by(self, cell: _Cell, table: processes.Table) -> list[int]:
        ours = {1, self._worker.pid}
        others = (cell.older_pids | self._commands.running | {self._worker.standby}) - ours - {0}
        return [
            pid for pid in table if pid not in ours and not processes.descends(table, pid, others)
        ]

    def _sweep(self, cell: _Cell) -> list[processes.Process]:
        return processes.kill_chosen(lambda table: self._started_by(cell, table))

    def _on_worker_message(self, message: Message) -> None:
        op, cell = message["op"], self._cell
        if op == "hello":
            if self._start:
                self._answer_start(self._start, message["problem"])
            self._dispatch()
        elif op == "display" and cell:
            self._keep_output(cell, dict(message["bundle"]))
        elif op == "done" and cell and cell.dispatched:
            self._on_done(cell, message)

    def _answer_start(self, start: Request, problem: str | None) -> None:
        self._start = None
        for pipe in self._pipes:  # What libraries print on import belongs to no cell.
            pipe.read()
            pipe.take_unsent(True)
            pipe.finish()
        if problem:
            start.refuse(Fault("pack", problem))
        else:
            start.reply(version=VERSION)

    def _keep_output(self, cell: _Cell, bundle: Message) -> None:
        size = len(dumps(bundle))
        if len(cell.outputs) >= _MAX_OUTPUTS or cell.outputs_size + size > _MAX_OUTPUTS_BYTES:
            cell.outputs_dropped += 1
        else:
            cell.outputs.append(bundle)
            cell.outputs_size += size

    def _on_done(self, cell: _Cell, message: Message) -> None:
        fields = {name: message[name] for name in _WORKER_FIELDS}
        states = [str(state) for state in message["states"]]
        error, status = fields["error"], "ok"
        swept = self._sweep(cell) if cell.stopped_as else []
        if error:
            status = "error"
            killed = self._oom_kills.read() > self._known_oom_kills
            if message["out_of_memory"] or killed:
                status = "out_of_memory"
                fields["error"] = error_messages.out_of_memory(self._config, error["traceback"])
            elif not cell.stopped_as and (tasks := self._tasks_if_at_limit(cell)):
                error["message"] += "\n" + error_messages.process_limit(self._config)
                swept = self._sweep(cell)
                left = tasks - sum(process.threads for process in swept)
                if left >= self._config["pids"] - 1 and self._worker.standby:
                    # Threads fill the limit, and only the worker's end ends them.
                    cell.error_before_rollback = error
                    self._kill_worker()
                    return
        self._states = states
        self._finish(cell, status, fields)
        self._worker.checkpoint([process.pid for process in swept])

    def _tasks_if_at_limit(self, cell: _Cell) -> int:
        tasks = sum(process.threads for process in processes.table().values())
        # Under an rlimit nothing counts refusals, and the backend's own process takes a place.
        at_limit = self._refusals.read() > cell.refusals or tasks >= self._config["pids"] - 1
        return tasks if at_limit else 0

    def _on_death(self, returncode: int, rolled_back: bool) -> None:
        oom_kills = self._oom_kills.read()
        killed = returncode == -signal.SIGKILL and oom_kills > self._known_oom_kills
        self._known_oom_kills = oom_kills
        if killed or (returncode == OUT_OF_MEMORY_EXIT and "memory" in self._config["rlimits"]):
            status, error = "out_of_memory", error_messages.out_of_memory(self._config)
        else:
            status, error = "crashed", error_messages.crash(returncode, self._crash_log.traceback())
        if not rolled_back:
            self._states, self._lost = [], True
        cell = self._cell
        if self._start:
            self._answer_start(self._start, f"Loading the pack failed. {error['message']}")
        elif cell and cell.dispatched:
            self._sweep(cell)
            if cell.error_before_rollback:
                status, error = "error", cell.error_before_rollback
            self._finish(cell, status, {"error": error, "variables": "rolled_back"})
        else:
            kept = "Variables were kept, threads were not" if rolled_back else "Variables are lost"
            self._notices = [f"The interpreter ended between cells. {error['message']} {kept}."]

    def _finish(self, cell: _Cell, status: str, fields: Message) -> None:
        for pipe in self._pipes:
            pipe.read()
        self._stream(final=True)
        result = {"op": "result", "execution": self.latest, "status": status, **fields}
        for pipe in self._pipes:
            result[pipe.name], cut = pipe.finish()
            result["truncated"] = result.get("truncated") or cut
        error = fields.get("error")
        if cell.stopped_as and status != "out_of_memory":
            seconds, where = cell.request["timeout_seconds"], error["traceback"] if error else ""
            result["status"] = cell.stopped_as
            result["error"] = error_messages.stopped(cell.stopped_as, seconds, where)
        elif error and status == "error":
            text = error["message"] + result["stderr"][-2000:]
            if advice := error_messages.hint_for(text, self._config):
                error["message"] += "\n" + advice
        if cell.outputs_dropped:
            result["truncated"] = True
            self._notices.append(
                f"{cell.outputs_dropped} rich outputs were left out: a cell keeps {_MAX_OUTPUTS}, "
                f"of {_MAX_OUTPUTS_BYTES >> 20} MiB in all. Save the others as files."
            )
        if self._lost:
            result["variables"] = "lost"
        result.update(
            outputs=cell.outputs,
            changed_files=self._changes.end(),
            states=self._states,
            notices=self._notices,
            duration_ms=(time.monotonic() - cell.began) * 1000,
        )
        cell.timer.cancel()
        self.calls.end()
        self._cell, self._lost, self._notices = None, False, []
        self._result = _frame(result)
        self.resend()

    def _stream_soon(self) -> None:
        if self._cell and not self._stream_timer:
            self._stream_timer = self._loop.later(_STREAM_SECONDS, self._stream)

    def _stream(self, final: bool = False) -> None:
        if self._stream_timer:
            self._stream_timer.cancel()
            self._stream_timer = None
        if not final and self._host.backlog > _MAX_BACKLOG:
            self._stream_soon()
            return
        for pipe in self._pipes:
            if text := pipe.take_unsent(final):
                event = {"op": "output", "execution": self.latest, "stream": pipe.name}
                self._host.send({**event, "text": text})


def _frame(result: Message) -> bytes:
    try:
        return encode(result)
    except FrameError:
        kept = ("op", "execution", "status", "variables", "duration_ms")
        small = {name: result[name] for name in kept if name in result}
        small.update({name: result[name][-32768:] for name in ("stdout", "stderr")})
        notice = "The result was too large to send whole. Write large data to a file."
        states = [state[:200] for state in result["states"][:5000]]
        return encode({**small, "states": states, "truncated": True, "notices": [notice]})
