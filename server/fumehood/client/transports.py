"""Sends HTTP requests, either on the event loop or by blocking the calling thread.

This is all that differs between `AsyncClient` and `Client`.
"""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import httpx

from fumehood_skills import ConfigError
from fumehood_skills.network.addresses import is_loopback

from ..errors import InvalidRequestError

DEFAULT_URL = "http://127.0.0.1:8000"
_CONNECT_SECONDS = 10

Content = bytes | Iterator[bytes] | AsyncIterator[bytes]


@dataclass(frozen=True)
class Request:
    """An HTTP request. `route` is the encoded path below the server's URL."""

    method: str
    route: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    content: Content | None

    def build(
        self, http: httpx.Client | httpx.AsyncClient, content: Content | None
    ) -> httpx.Request:
        params = self.query or None  # For an empty query, httpx would parse the URL once more.
        return http.build_request(
            self.method, self.route, params=params, headers=self.headers, content=content
        )


class Transport(Protocol):
    """A pool of HTTP connections to one server."""

    async def send(self, request: Request) -> httpx.Response:
        """Send the request, and return once the headers of the response have come.

        The caller reads the response with its async methods, and must `aclose` it. Failures are
        httpx's, or those of the iterator that gives the content.
        """

    async def close(self) -> None:
        """Close every connection."""


class AsyncTransport:
    """A `Transport` that never blocks the event loop."""

    def __init__(self, url: str, token: str | None) -> None:
        self._http = httpx.AsyncClient(**_settings(url, token))

    async def send(self, request: Request) -> httpx.Response:
        content = request.content
        if isinstance(content, Iterator):
            content = _read_in_threads(content)
        return await self._http.send(request.build(self._http, content), stream=True)

    async def close(self) -> None:
        await self._http.aclose()


class BlockingTransport:
    """A `Transport` whose coroutines block and never suspend, so that they need no event loop."""

    def __init__(self, url: str, token: str | None) -> None:
        self._settings = _settings(url, token)
        self._http = httpx.Client(**self._settings)
        self._pid = os.getpid()

    async def send(self, request: Request) -> httpx.Response:
        if isinstance(request.content, AsyncIterable):
            raise InvalidRequestError(
                "The data is an async iterable, which Client cannot read. Use AsyncClient."
            )
        http = self._own_pool()
        response = http.send(request.build(http, request.content), stream=True)
        assert isinstance(response.stream, httpx.SyncByteStream)
        response.stream = _BlockingBody(response.stream)
        return response

    async def close(self) -> None:
        self._own_pool().close()

    def _own_pool(self) -> httpx.Client:
        # A forked child that used its parent's sockets could read answers meant for the parent.
        if self._pid != os.getpid() and not self._http.is_closed:
            self._http = httpx.Client(**self._settings)
            self._pid = os.getpid()
        return self._http


class _BlockingBody(httpx.AsyncByteStream):
    def __init__(self, body: httpx.SyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._body:
            yield chunk

    async def aclose(self) -> None:
        self._body.close()


async def _read_in_threads(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        yield chunk


def _settings(url: str, token: str | None) -> dict[str, Any]:
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
        raise ConfigError(f"{url!r:.100} is not a server's URL. Give one such as {DEFAULT_URL}.")
    if base.path.rstrip("/").endswith("/mcp"):
        raise ConfigError(f"{url!r:.100} is the address for MCP clients. Leave out /mcp.")
    token = (os.environ.get("FUMEHOOD_TOKEN", "") if token is None else token).strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError("The token has characters that no token has. Copy it again.")
    return {
        "base_url": base,
        "headers": {"Authorization": f"Bearer {token}"} if token else {},
        # The server ends every call at its deadline, and a cell may queue behind others.
        "timeout": httpx.Timeout(None, connect=_CONNECT_SECONDS),
        # An interrupt must never wait for a connection that a running cell holds.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        # HTTP_PROXY would carry the token to a machine that cannot reach this one's loopback.
        "trust_env": not is_loopback(base.host),
        # SSL_CERT_FILE holds on loopback too, where a proxy may have a private authority.
        "verify": httpx.create_ssl_context() if base.scheme == "https" else True,
    }
