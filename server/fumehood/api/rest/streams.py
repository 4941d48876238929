"""Answers that are sent piece by piece: a cell's events, a file, and a command's output."""

import asyncio
import base64
import contextlib
import json
import re
import weakref
from collections.abc import AsyncGenerator, AsyncIterator
from urllib.parse import quote

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from fumehood_sandbox import CommandResult, Output
from fumehood_skills import FumehoodError

from ...sessions import Execution, Session
from ..problems import problem_json

KEEP_ALIVE_SECONDS = 15.0
DOWNLOADS_AT_ONCE = 32
_BASE64_PIECE = 3 * 64 * 1024
_EVENT_STREAM = "text/event-stream"
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
"""JSON allows these in a string, and readers that use `splitlines` would cut an event at them."""


def wants_events(request: Request) -> bool:
    return _EVENT_STREAM in request.headers.get("accept", "").lower()


def attachment_headers(path: str) -> dict[str, str]:
    """Headers that make a browser save a file, and never show it with the server's origin."""
    name = path.rpartition("/")[2]
    plain = re.sub(r"[^A-Za-z0-9 ._-]", "_", name)
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }


class HeldResponse(Response):
    """A response that comes from a context manager, which is left only once it has been sent."""

    def __init__(self, opening: contextlib.AbstractAsyncContextManager[Response]) -> None:
        super().__init__()
        self._opening = opening

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._opening as response:
            await response(scope, receive, send)


class Downloads:
    """Each download holds a few chunks in memory, so a user's further ones wait their turn."""

    def __init__(self) -> None:
        self._by_user = weakref.WeakValueDictionary[str, asyncio.Semaphore]()

    @contextlib.asynccontextmanager
    async def open(self, user_id: str, session: Session, path: str) -> AsyncIterator[Response]:
        turns = self._by_user.setdefault(user_id, asyncio.Semaphore(DOWNLOADS_AT_ONCE))
        async with turns, session.open_file(path) as download:
            headers = attachment_headers(path) | {"Content-Length": str(download.size)}
            yield StreamingResponse(download.chunks, headers=headers)


def command_stream(result: CommandResult) -> Response:
    """The JSON of a `CommandAnswer`. Output is encoded as it is sent, and so never held twice."""
    fields = json.dumps(result.model_dump(exclude={"stdout", "stderr"}), separators=(",", ":"))
    parts = [(fields[:-1] + ',"stdout":"', result.stdout), ('","stderr":"', result.stderr)]
    parts.append(('"}', b""))
    size = sum(len(text) + (len(data) + 2) // 3 * 4 for text, data in parts)

    async def pieces() -> AsyncIterator[bytes]:
        for text, data in parts:
            yield text.encode()
            for start in range(0, len(data), _BASE64_PIECE):
                yield base64.b64encode(data[start : start + _BASE64_PIECE])
                await asyncio.sleep(0)  # A client that keeps up would never make this wait.

    headers = {"Content-Length": str(size)}
    return StreamingResponse(pieces(), headers=headers, media_type="application/json")


def event_stream(execution: Execution) -> Response:
    """An execution's `output` events, then its `result` or an `error`."""
    return EventSourceResponse(
        _events(execution),
        ping=KEEP_ALIVE_SECONDS,
        ping_message_factory=lambda: ServerSentEvent(comment="keep-alive", sep="\n"),
        sep="\n",
    )


async def _events(execution: Execution) -> AsyncGenerator[ServerSentEvent]:
    try:
        async for event in execution.stream():
            yield _event(
                "output" if isinstance(event, Output) else "result", event.model_dump_json()
            )
    except FumehoodError as error:
        yield _event("error", problem_json(error))


def _event(name: str, data: str) -> ServerSentEvent:
    line = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", data)
    return ServerSentEvent(line, event=name, sep="\n")
