"""Answers that are sent piece by piece: a cell's events, and a file."""

import asyncio
import contextlib
import re
from collections.abc import AsyncGenerator
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from fumehood_sandbox import Output
from fumehood_skills import FumehoodError

from ...sessions import Execution, Session
from ..problems import problem_json

KEEP_ALIVE_SECONDS = 15.0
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


class EventStream(StreamingResponse):
    """An execution's `output` events, then its `result` or an `error`."""

    def __init__(self, execution: Execution) -> None:
        self._events = _events(execution)
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(self._events, headers=headers, media_type=_EVENT_STREAM)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with contextlib.aclosing(self._events):
            await super().__call__(scope, receive, send)


class FileStream(Response):
    """A file of a workspace, which is open for exactly as long as it is being sent."""

    def __init__(self, session: Session, path: str) -> None:
        super().__init__()
        self._session, self._path = session, path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._session.open_file(self._path) as download:
            headers = attachment_headers(self._path) | {"Content-Length": str(download.size)}
            await StreamingResponse(download.chunks, headers=headers)(scope, receive, send)


async def _events(execution: Execution) -> AsyncGenerator[str]:
    stream = execution.stream()
    while True:
        upcoming = asyncio.ensure_future(anext(stream))
        try:
            while not (await asyncio.wait([upcoming], timeout=KEEP_ALIVE_SECONDS))[0]:
                yield ": keep-alive\n\n"
            event = upcoming.result()
        except FumehoodError as error:
            yield _event("error", problem_json(error))
            return
        finally:
            upcoming.cancel()
        if not isinstance(event, Output):
            yield _event("result", event.model_dump_json())
            return
        yield _event("output", event.model_dump_json())


def _event(name: str, json: str) -> str:
    line = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", json)
    return f"event: {name}\ndata: {line}\n\n"
