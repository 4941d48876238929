"""Ends a transfer that has stalled, which would otherwise keep its session busy for ever."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TypeVar

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..problems import Refusal

STALL_SECONDS = 60.0
MIN_BYTES_PER_SECOND = 1024

T = TypeVar("T")


class PaceGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            transfer = _Transfer(receive, send)
            receive, send = transfer.receive, transfer.send
        await self._app(scope, receive, send)


class _Transfer:
    """Waiting for the client uses up patience and bytes earn it back, so a trickle ends too."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self._patience = STALL_SECONDS
        self._more_body = True

    async def receive(self) -> Message:
        if not self._more_body:  # Only a disconnect can follow, and that may take any time.
            return await self._receive()
        message = await self._wait(self._receive())
        self._more_body = message.get("more_body", False)
        self._earn(message)
        return message

    async def send(self, message: Message) -> None:
        await self._wait(self._send(message))
        self._earn(message)

    async def _wait(self, step: Awaitable[T]) -> T:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._patience):
                return await step
        except TimeoutError:
            raise Refusal(
                408,
                "transfer-stalled",
                f"The transfer stalled for {STALL_SECONDS:g} s, and nothing was changed. "
                "Check the connection, and send the request again.",
            ) from None
        finally:
            self._patience -= time.monotonic() - began

    def _earn(self, message: Message) -> None:
        earned = len(message.get("body", b"")) / MIN_BYTES_PER_SECOND
        self._patience = min(self._patience + earned, STALL_SECONDS)
