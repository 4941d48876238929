"""The host's end of the channel. Whatever arrives on it is treated as hostile."""

import asyncio
import enum
import functools
import itertools
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import pydantic_core
from pydantic import TypeAdapter, ValidationError

from .backends import Link
from .guest.common.frames import (
    MAX_FRAME,
    PADDING_SIZE,
    Decoder,
    Fault,
    FrameError,
    Message,
    encode,
)
from .watchdog import Deadline, Watchdog

T = TypeVar("T")
Reply = tuple[Message, bytes]

# A sandbox may refuse a request only in these ways. Other codes belong to the host.
_REFUSALS = frozenset(
    {"closed", "disk-full", "file-not-found", "file-permission", "invalid-path", "is-a-folder"}
    | {"pack", "process-limit", "too-large"}
)
_MAX_REASON = 8000
_MAX_SKIPPED = 4 * MAX_FRAME
_loads = functools.partial(pydantic_core.from_json, allow_inf_nan=False, cache_strings="keys")


class Ending(enum.Enum):
    """How a channel ended."""

    CLOSED = "the host closed it"
    BROKEN = "its stream ended, with or without the sandbox"
    SILENT = "an answer was overdue"
    BROKE_RULE = "the sandbox broke the protocol"


class Channel:
    """Requests with their replies, and events. It ends for good at the first broken rule.

    `ping` is the backend's, for this sandbox.
    """

    def __init__(
        self,
        link: Link,
        on_event: Callable[[Message], None],
        ping: Callable[[], Awaitable[None]],
        grace_seconds: float,
    ) -> None:
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Resolves to the reason why the channel ended."""
        self.ending: Ending | None = None
        self._watchdog = Watchdog(grace_seconds, ping, functools.partial(self.end, Ending.SILENT))
        self._link = link
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[asyncio.Future[Reply], Deadline | None]] = {}
        self._marker = b""
        self._reader = asyncio.create_task(self._read())

    def send(self, op: str, payload: bytes = b"", **fields: object) -> None:
        """Send a message that gets no reply."""
        try:
            frame = encode({"op": op, **fields}, payload)
        except FrameError:
            raise Fault(
                "too-large",
                f"The request is over {MAX_FRAME >> 20} MiB. Upload the data as a file instead.",
            ) from None
        if not self.ended.done():
            self._link.write(frame)

    def ask(
        self, op: str, payload: bytes = b"", *, takes: float | None = 0, **fields: object
    ) -> asyncio.Future[Reply]:
        """Send a request, whose reply is due within `takes` seconds, or with None at any time."""
        self.check()
        number = next(self._ids)
        self.send(op, payload, id=number, **fields)
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        future.add_done_callback(_mark_seen)
        deadline = None if takes is None else self.deadline(takes, f"a request ({op})")
        self._pending[number] = future, deadline
        return future

    def resume(self, **fields: Any) -> asyncio.Future[Reply]:
        """Take over from an earlier host, which may have left half a frame in each direction."""
        nonce = secrets.token_hex(16)
        self._marker = encode({"op": "resumed", "nonce": nonce})
        self._link.write(bytes(PADDING_SIZE))
        return self.ask("resume", nonce=nonce, **fields)

    async def drain(self) -> None:
        """Wait until the sandbox has read most of what was sent."""
        await self._link.drain()

    def deadline(self, seconds: float, what: str) -> Deadline:
        """End the channel if the sandbox stays silent past this and the grace period."""
        return self._watchdog.expect(seconds, what)

    def parse(self, shape: TypeAdapter[T], value: Any) -> T:
        """Validate part of a reply. A sandbox that sent something else is ended."""
        try:
            return shape.validate_python(value, strict=True)
        except ValidationError:
            raise self.end(Ending.BROKE_RULE, "it sent a malformed reply") from None

    def check(self) -> None:
        if self.ended.done():
            raise self._lost()

    def end(self, ending: Ending, reason: str) -> Fault:
        """End the channel, and return the fault that calls on it get from now on."""
        if not self.ended.done():
            self.ending = ending
            self._watchdog.stop()
            self.ended.set_result(reason)
            self._reader.cancel()
            self._link.close()
            for future, deadline in self._pending.values():
                if deadline:
                    deadline.cancel()
                if not future.done():
                    future.set_exception(self._lost())
            self._pending.clear()
        return self._lost()

    def _lost(self) -> Fault:
        return Fault("sandbox-lost", f"The sandbox was lost: {self.ended.result()}.")

    async def _read(self) -> None:
        decoder = Decoder(loads=_loads)
        try:
            while data := await self._link.read():
                self._watchdog.heard()
                decoder.feed(await self._skip_to_marker(data) if self._marker else data)
                while not self.ended.done() and (frame := decoder.next()):
                    self._dispatch(*frame)
        except FrameError as error:
            self.end(Ending.BROKE_RULE, f"it broke the protocol with {error}")
        except ValidationError:
            self.end(Ending.BROKE_RULE, "it broke the protocol with a malformed message")
        finally:
            said = self._link.stderr_tail().strip()
            reason = "its process ended or was killed" + (f" ({said})" if said else "")
            self.end(Ending.BROKEN, reason)

    async def _skip_to_marker(self, data: bytes) -> bytes:
        marker, self._marker, skipped = self._marker, b"", 0
        while (start := data.find(marker)) < 0:
            skipped += len(data)
            if skipped > _MAX_SKIPPED:
                raise FrameError("a flood of bytes in place of the handshake")
            more = await self._link.read()
            if not more:
                return b""
            data = data[-len(marker) :] + more
        return data[start + len(marker) :]

    def _dispatch(self, message: Message, payload: bytes) -> None:
        if message["op"] not in ("reply", "fault"):
            self._on_event(message)
            return
        number, code, reason = message.get("id"), message.get("code"), message.get("message")
        if type(number) is not int or number not in self._pending:
            raise FrameError("a reply to no request")
        refused = message["op"] == "fault"
        if refused and not (type(code) is str and code in _REFUSALS and type(reason) is str):
            raise FrameError("a malformed refusal")
        future, deadline = self._pending.pop(number)
        if deadline:
            deadline.cancel()
        if future.done():
            return
        if refused:
            future.set_exception(Fault(str(code), str(reason)[-_MAX_REASON:]))
        else:
            future.set_result((message, payload))


def _mark_seen(future: asyncio.Future[Reply]) -> None:
    """Requests are sent ahead, and those behind a failed one are never awaited."""
    if not future.cancelled():
        future.exception()
