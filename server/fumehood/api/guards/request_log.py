"""Gives each request an id, and counts, logs and traces it."""

import logging
import re
import secrets
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...observability import Origin, Recorder, current_origin

_REQUEST_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:=-]{0,127}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_CLIENT_LEFT = 499

logger = logging.getLogger("fumehood.requests")


class RequestLog:
    def __init__(self, app: ASGIApp, recorder: Recorder) -> None:
        self._app = app
        self._recorder = recorder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, headers, spans = time.perf_counter(), Headers(scope=scope), self._recorder.spans
        method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
        id = self._request_id(headers.get("x-request-id", ""))
        origin = Origin(id, span=spans and spans.begin_request(method, id, headers))
        status = _CLIENT_LEFT

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", id.encode())]
            await send(message)

        token = current_origin.set(origin)
        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            seconds, route = time.perf_counter() - began, _route(scope)
            self._recorder.counters.requests[method, route, str(status)].add(seconds)
            if spans:
                spans.end_request(origin.span, method, route, status)
            if logger.isEnabledFor(logging.INFO):
                fields = {"method": method, "route": route, "status": status}
                fields["duration_ms"] = round(seconds * 1000, 2)
                path = self._recorder.redactor.text(scope["path"], 300)
                logger.info("%s %r %d", method, path, status, extra={"fields": fields})
            current_origin.reset(token)

    def _request_id(self, given: str) -> str:
        if _REQUEST_ID.fullmatch(given) and self._recorder.redactor.text(given, 128) == given:
            return given
        return f"r-{secrets.token_hex(8)}"


def _route(scope: Scope) -> str:
    """The route's template, since a path holds whatever the caller likes."""
    fallback = "/mcp" if scope["path"] == "/mcp" else "other"
    return getattr(scope.get("route"), "path_format", fallback)
