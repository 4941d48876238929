"""Relays a cell's function skill calls to the host, within the limits on their number and size."""

from __future__ import annotations

import itertools
from collections import deque

from ..common.frames import MAX_CALL_BYTES, MAX_CALLS_AT_ONCE, Message, dumps
from .framed_connection import FramedConnection
from .request import Request


class SkillCalls:
    def __init__(self, host: FramedConnection, per_cell: int) -> None:
        self._host = host
        self._per_cell = per_cell
        self._execution: str | None = None
        self._made = 0
        self._numbers = itertools.count(1)
        self._asked: dict[int, FramedConnection] = {}
        self._waiting: deque[tuple[FramedConnection, Message]] = deque()

    def begin(self, execution: str) -> None:
        self._execution, self._made = execution, 0

    def end(self) -> None:
        self._execution = None
        while self._waiting:
            _refuse(
                self._waiting.popleft()[0], "no-cell", "The cell ended before this call's turn."
            )

    def make(self, caller: FramedConnection, message: Message) -> None:
        call = {"name": str(message["name"])[:200], "arguments": dict(message["arguments"])}
        if self._execution is None:
            _refuse(caller, "no-cell", "Function skills can be called only while a cell runs.")
        elif self._made >= self._per_cell:
            advice = "Ask for more in each call, or go on in another cell."
            _refuse(caller, "too-many-calls", f"A cell may make {self._per_cell} calls. {advice}")
        elif len(dumps(call)) > MAX_CALL_BYTES:
            _refuse(caller, "too-large", "The arguments are over 1 MiB. Send less at once.")
        else:
            self._made += 1
            self._waiting.append((caller, call))
            self._ask()

    def answer(self, request: Request) -> None:
        if caller := self._asked.pop(request.args["call"], None):
            caller.send(request.args)
        self._ask()

    def abandon(self) -> None:
        """Fail the calls that were sent to a host that has gone."""
        for caller in self._asked.values():
            message = "The server restarted during this call, which may or may not have run."
            _refuse(caller, "server-stopped", message)
        self._asked.clear()
        self._ask()

    def _ask(self) -> None:
        while self._waiting and len(self._asked) < MAX_CALLS_AT_ONCE:
            caller, call = self._waiting.popleft()
            number = next(self._numbers)
            self._asked[number] = caller
            self._host.send({"op": "call", "execution": self._execution, "call": number, **call})


def _refuse(caller: FramedConnection, code: str, message: str) -> None:
    caller.send({"op": "answer", "error": {"code": code, "message": message}})
