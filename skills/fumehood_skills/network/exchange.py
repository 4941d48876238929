"""One HTTP request, with a cap on the reply's size. Import it lazily: httpx is slow to load."""

import ssl
import zlib
from collections.abc import AsyncIterator
from functools import cache
from typing import NamedTuple

import httpx

from ..errors import SkillError
from ..threads import run_in_thread

DEFAULT_HEADERS = {"User-Agent": "fumehood", "Accept": "*/*", "Accept-Encoding": "gzip"}
REDIRECTS = frozenset({301, 302, 303, 307, 308})
# A gzip stream may have several members, and starting each one copies all that is left.
_MAX_MEMBERS = 256


class Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def exchange(request: httpx.Request, *, max_bytes: int) -> Reply:
    """Send a request on a connection of its own, with no proxy, cookies or redirects.

    A pool would share a connection between names at one address, skipping a certificate check.
    """
    verify = await run_in_thread(_tls, "certificates")
    async with httpx.AsyncHTTPTransport(verify=verify) as transport:
        response = await transport.handle_async_request(request)
        try:
            moved = response.status_code in REDIRECTS and "location" in response.headers
            body = b"" if moved else await _read(response, max_bytes)
        finally:
            await response.aclose()
    return Reply(response.status_code, response.headers, body)


async def _read(response: httpx.Response, max_bytes: int) -> bytes:
    # httpx would inflate each chunk whole, before its size could be checked.
    packed = await _collect(response.aiter_raw(), max_bytes)
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if not packed or encoding in ("", "identity"):
        return packed
    if encoding not in ("gzip", "x-gzip", "deflate"):
        raise _unreadable(f"is compressed as {encoding[:40]!r}, and only gzip and deflate are read")
    return await run_in_thread(lambda: _inflate(packed, max_bytes), "inflate")


async def _collect(chunks: AsyncIterator[bytes], max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > max_bytes:
            raise _too_large(max_bytes)
    return bytes(body)


def _inflate(packed: bytes, max_bytes: int) -> bytes:
    body = bytearray()
    for _ in range(_MAX_MEMBERS):
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            body += inflater.decompress(packed, max_bytes + 1 - len(body))
        except zlib.error:
            raise _unreadable("is not compressed as its headers say") from None
        if len(body) > max_bytes:
            raise _too_large(max_bytes)
        if not inflater.eof:
            raise _unreadable("was cut short")
        if not (packed := inflater.unused_data):
            return bytes(body)
    raise _unreadable(f"is compressed in over {_MAX_MEMBERS} pieces")


def _too_large(max_bytes: int) -> SkillError:
    return SkillError(
        f"The reply is over the limit of {max_bytes:,} bytes. Ask for a smaller part.",
        code="too-large",
        status=413,
    )


def _unreadable(cause: str) -> SkillError:
    return SkillError(
        f"The reply {cause}. Ask for it uncompressed, with Accept-Encoding: identity.",
        code="bad-reply",
        status=502,
    )
