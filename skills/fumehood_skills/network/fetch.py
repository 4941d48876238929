"""Requests a URL that an agent chose, and checks each redirect against the allow-list."""

from collections.abc import Mapping

import httpx

from ..errors import SkillError
from .exchange import DEFAULT_HEADERS, REDIRECTS, Reply, exchange
from .guard import CONNECT_SECONDS, HostGuard, HostUnreachableError

_PORTS = {"http": 80, "https": 443}
# A credential can travel under any name, so only these follow a redirect to another origin.
_HARMLESS = frozenset(
    {"accept", "accept-encoding", "accept-language", "content-type", "range", "user-agent"}
)


async def fetch(
    guard: HostGuard,
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    *,
    max_bytes: int,
    max_redirects: int,
) -> tuple[str, Reply]:
    """Make a request and follow its redirects. Return the last URL and its reply."""
    sent = httpx.Headers(DEFAULT_HEADERS)
    sent.update(headers)
    target = _locate(url)
    for _ in range(max_redirects + 1):
        reply = await _hop(guard, method, target, sent, body, max_bytes)
        if reply.status not in REDIRECTS or "location" not in reply.headers:
            return str(target), reply
        previous, target = target, _locate(reply.headers["location"], target)
        if (target.scheme, target.netloc) != (previous.scheme, previous.netloc):
            sent = httpx.Headers({name: sent[name] for name in sent if name in _HARMLESS})
        if (reply.status == 303 and method != "HEAD") or (reply.status < 303 and method == "POST"):
            method, body = "GET", None
            sent.pop("content-type", None)
    raise SkillError(
        f"The request was redirected more than {max_redirects} times, last to "
        f"{str(target)[:300]}. Request that URL if it is the one you want.",
        code="too-many-redirects",
        status=502,
    )


def _locate(text: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = httpx.URL(text) if base is None else base.join(text)
        if url.scheme not in _PORTS or not url.raw_host:
            raise ValueError("it must start with http:// or https:// and a host")
        if url.userinfo:
            raise ValueError("credentials belong in an Authorization header")
        url.host  # noqa: B018 - Raises for a malformed xn-- name.
    except (httpx.InvalidURL, ValueError) as error:
        subject = "The URL" if base is None else "The URL that the server redirected to"
        raise SkillError(
            f"{subject} cannot be requested: {str(error)[:200]}. Use another.", code="invalid-url"
        ) from None
    return url


async def _hop(
    guard: HostGuard,
    method: str,
    url: httpx.URL,
    headers: httpx.Headers,
    body: bytes | None,
    max_bytes: int,
) -> Reply:
    host = url.raw_host.decode("ascii")
    port = _PORTS[url.scheme] if url.port is None else url.port
    cause = ""
    for address in await guard.check(host, port):
        request = httpx.Request(
            method,
            url.copy_with(host=address),
            headers=[(b"Host", url.netloc), *headers.raw],
            content=body,
            extensions={
                "sni_hostname": host.removesuffix("."),
                "timeout": {"connect": CONNECT_SECONDS},
            },
        )
        try:
            return await exchange(request, max_bytes=max_bytes)
        except (httpx.TransportError, OSError) as error:
            cause = str(error)[:200] or type(error).__name__
            if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                break  # The request may have been acted on, so it is not sent again.
    raise HostUnreachableError(
        f"The request to {host} on port {port} failed ({cause}). Check the URL, or try again later."
    )
