"""Caps the size of every request body but an upload's, which the workspace bounds."""

import re

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from fumehood_sandbox import format_size

from ...errors import TooLargeError
from ..body_replay import replaying
from ..mcp import endpoint

MAX_BODY_BYTES = 8 * 1024 * 1024
_UPLOAD = re.compile(r"/v1/sessions/[^/]+/files/")


class BodyGuard:
    """Reads the body before the route does, so that no route can mistake a refusal for a fault."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (scope["method"] == "PUT" and _UPLOAD.match(scope["path"])):
            return await self._app(scope, receive, send)
        # No memory is spent on a stranger's body: the open routes take none.
        body = await _read(Request(scope, receive)) if "caller" in scope.get("state", ()) else b""
        return await self._app(scope, replaying(body, receive), send)


async def _read(request: Request) -> bytes:
    most = endpoint.MAX_BODY_BYTES if request.scope["path"] == "/mcp" else MAX_BODY_BYTES
    _check(int(request.headers.get("content-length", 0)), most)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check(len(body), most)
    return bytes(body)


def _check(size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            f"The request's body is over {format_size(most)}. Upload large data as a "
            "file, with PUT /v1/sessions/{id}/files/{path}, and read it from there."
        )
