"""Moves a large answer to a temporary file, so that a client that does not read holds no memory."""

import asyncio
import contextlib
import functools
import tempfile
from collections import Counter
from collections.abc import Callable
from typing import IO

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import BusyError

PIECE_BYTES = 256 * 1024
"""A larger part of a body is spooled, and is sent in pieces of this size."""
USER_BYTES = 1024 * 1024 * 1024
"""What may be waiting in files for one user to read it."""


class SpoolGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._waiting: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = scope.get("state", {}).get("caller")
        if scope["type"] != "http" or caller is None:  # The open routes have no user's data.
            return await self._app(scope, receive, send)

        def count(size: int) -> None:
            if size > 0:
                check_room()
            self._waiting[caller.user_id] += size
            if not self._waiting[caller.user_id]:
                del self._waiting[caller.user_id]

        def check_room() -> None:
            if self._waiting[caller.user_id] > USER_BYTES:
                raise BusyError(
                    "Over 1 GiB of answers is waiting for you to read it. Read or close those "
                    "connections, and send this again."
                )

        check_room()
        answer = _SpoolingSender(send, count)
        try:
            await self._app(scope, receive, answer.send)
            await answer.finish()
        finally:
            answer.abandon()


class _SpoolingSender:
    """`send` returns once a large part is in its file, so that the app can let go of it."""

    def __init__(self, send: Send, count: Callable[[int], None]) -> None:
        self._send = send
        self._count = count
        self._sending: asyncio.Task[None] | None = None
        self._ending: Message | None = None

    async def send(self, message: Message) -> None:
        body, more = message.get("body", b""), message.get("more_body", False)
        if self._sending:
            if not (body or more):
                self._ending = message
                return
            await self.finish()
        if (size := len(body)) > PIECE_BYTES:
            self._count(size)
            file = None
            try:
                file = await asyncio.to_thread(_spool, body)
            finally:
                if file is None:
                    self._count(-size)
            if file:
                self._sending = asyncio.create_task(self._send_file(file, size, more))
                self._sending.add_done_callback(functools.partial(self._on_sent, file, size))
                return
        await self._send(message)

    async def finish(self) -> None:
        """Wait until all that was given to `send` has been sent."""
        if self._sending:
            await self._sending
            self._sending = None
        if self._ending:
            await self._send(self._ending)

    def abandon(self) -> None:
        if self._sending and not self._sending.cancel() and not self._sending.cancelled():
            self._sending.exception()  # The app's own failure is the one that is reported.

    def _on_sent(self, file: IO[bytes], size: int, sending: object) -> None:
        file.close()
        self._count(-size)

    async def _send_file(self, file: IO[bytes], left: int, more: bool) -> None:
        while left and (piece := await asyncio.to_thread(file.read, PIECE_BYTES)):
            left -= len(piece)
            message = {"type": "http.response.body", "body": piece, "more_body": more or left > 0}
            await self._send(message)


def _spool(body: bytes) -> IO[bytes] | None:
    """Return None if the disk does not take it. It is then better sent from memory than not."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile())
        file.write(body)
        file.seek(0)
        stack.pop_all()
        return file
    return None
