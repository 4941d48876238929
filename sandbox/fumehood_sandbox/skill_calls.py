"""Calls from a cell to the host's function skills."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, Field

from .channel import Channel
from .guest.common.frames import (
    MAX_CALL_BYTES,
    MAX_CALLS_AT_ONCE,
    Fault,
    FrameError,
    Message,
    dumps,
)

MAX_CALLS_PER_CELL = 10_000

CallHandler = Callable[[str, dict[str, Any]], Awaitable[Message]]
"""Answers a call with `output` or an `error` (`code`, `message`), and the host's `states`."""


class _Call(BaseModel):
    call: int = Field(ge=0, lt=1 << 53)
    name: str = Field(max_length=200)
    arguments: dict[str, Any]


class SkillCalls:
    """A call runs to its end even if its cell does not, since it may have effects."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._running: set[asyncio.Task[None]] = set()
        self._unanswered = 0

    def begin(self, message: Message, handler: CallHandler | None, count: int) -> None:
        call = _Call.model_validate(message)
        too_many = count > MAX_CALLS_PER_CELL or self._unanswered >= MAX_CALLS_AT_ONCE
        if handler is None or too_many or len(dumps(call.arguments)) > MAX_CALL_BYTES:
            raise FrameError("calls past their bounds")
        self._unanswered += 1
        task = asyncio.create_task(self._answer(call, handler))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _answer(self, call: _Call, handler: CallHandler) -> None:
        try:
            answer = await handler(call.name, call.arguments)
            # A sandbox that asks and does not read would otherwise fill the host's memory.
            await self._channel.drain()
        finally:
            self._unanswered -= 1
        try:
            self._channel.send("answer", call=call.call, **answer)
        except Fault:
            message = f"{call.name} ran, but its result is over 8 MiB. Ask for less at once."
            error = {"code": "too-large", "message": message}
            self._channel.send("answer", call=call.call, error=error, states=answer["states"])
