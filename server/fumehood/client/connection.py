"""Makes calls to the REST API, and turns their answers into results or errors."""

import contextlib
import functools
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from typing import Any, TypedDict, TypeVar, Unpack

import httpx
from httpx_sse import EventSource
from pydantic import TypeAdapter
from typing_extensions import TypeForm

from fumehood_sandbox import Download, ExecutionResult, Output
from fumehood_skills import FumehoodError

from .encoding import json_body, key_header, valid_text
from .errors import broken_off, from_problem, from_response, httpx_errors, not_understood
from .transports import Content, Request, Transport

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)
_EVENT_PARSERS: dict[str, Callable[[str], Output | ExecutionResult | FumehoodError]] = {
    "output": Output.model_validate_json,
    "result": ExecutionResult.model_validate_json,
    "error": lambda data: from_problem(json.loads(data)),
}


class RequestOptions(TypedDict, total=False):
    """What a call may send besides its method and route."""

    query: Mapping[str, str | float | None]
    """A parameter that is None is left out."""
    body: Mapping[str, Any]
    """Sent as JSON."""
    content: Content
    """Sent as it is, in place of `body`."""
    idempotency_key: str | None
    of_function: bool
    """Whether the route runs a function skill, whose own error codes become a `SkillError`."""


class RestConnection:
    """One server's REST API. A refusal or a network failure is raised as a `FumehoodError`."""

    def __init__(self, url: str, transport: Transport) -> None:
        self._url = url
        self._transport = transport

    async def call(
        self, answer: TypeForm[T], method: str, route: str, **options: Unpack[RequestOptions]
    ) -> T:
        """Make a call whose answer is the JSON of the type `answer`."""
        adapter: TypeAdapter[T] = _adapter(answer)
        return parse(await self.send(method, route, **options), adapter.validate_json)

    async def send(
        self, method: str, route: str, **options: Unpack[RequestOptions]
    ) -> httpx.Response:
        """Make a call, and return the response with its body read."""
        with httpx_errors(self._url):
            async with contextlib.aclosing(await self._open(method, route, options)) as response:
                await response.aread()
        return response

    async def events(
        self, method: str, route: str, **options: Unpack[RequestOptions]
    ) -> AsyncGenerator[Output | ExecutionResult]:
        """Yield an execution's output as it comes. Hang up, then yield its result."""
        result = None
        with httpx_errors(self._url):
            response = await self._open(method, route, options, {"Accept": "text/event-stream"})
            async with contextlib.aclosing(response), contextlib.aclosing(_read(response)) as read:
                async for event in read:
                    if isinstance(event, Output):
                        yield event
                    else:
                        result = event
        if result is None:
            raise broken_off(self._url, "the stream ended before the result")
        yield result

    @contextlib.asynccontextmanager
    async def download(self, route: str) -> AsyncIterator[Download]:
        """Open a file, whose chunks are fetched as they are asked for."""
        with httpx_errors(self._url):
            # A proxy that compressed the file would hide its size.
            response = await self._open("GET", route, {}, {"Accept-Encoding": "identity"})
        async with contextlib.aclosing(response):
            if not (size := response.headers.get("content-length", "")).isdecimal():
                raise not_understood(response)
            yield Download(int(size), self._chunks(response))

    async def close(self) -> None:
        await self._transport.close()

    async def _open(
        self,
        method: str,
        route: str,
        options: RequestOptions,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Return a successful response, unread. The caller closes it."""
        response = await self._transport.send(_request(method, route, options, headers or {}))
        if response.is_success:
            return response
        async with contextlib.aclosing(response):
            await response.aread()
        raise from_response(response, of_function=options.get("of_function", False))

    async def _chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        with httpx_errors(self._url):
            async for chunk in response.aiter_bytes():
                yield chunk


def parse(response: httpx.Response, parser: Callable[[bytes], T]) -> T:
    """Parse a response's body. One that `parser` refuses is not from a fumehood server."""
    try:
        return parser(response.content)
    except ValueError:
        raise not_understood(response) from None


def _request(
    method: str, route: str, options: RequestOptions, headers: Mapping[str, str]
) -> Request:
    headers = {**headers, **key_header(options.get("idempotency_key"))}
    content = options.get("content")
    if "body" in options:
        headers["Content-Type"] = "application/json"
        content = json_body(options["body"])
    given = options.get("query", {})
    query = {name: valid_text(value) for name, value in given.items() if value is not None}
    return Request(method, route, query, headers, content)


async def _read(response: httpx.Response) -> AsyncGenerator[Output | ExecutionResult]:
    """Parse server-sent events. Those of other names are skipped, so a server may add some."""
    if "text/event-stream" not in response.headers.get("content-type", ""):
        raise not_understood(response)
    response.encoding = "utf-8-sig"  # The format is always UTF-8, and allows a byte order mark.
    async with contextlib.aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            if event.event not in _EVENT_PARSERS or not event.data:
                continue
            try:
                parsed = _EVENT_PARSERS[event.event](event.data)
            except (ValueError, TypeError, KeyError):
                raise not_understood(response) from None
            if isinstance(parsed, FumehoodError):
                raise parsed
            yield parsed
