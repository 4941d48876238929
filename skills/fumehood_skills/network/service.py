"""Calls a JSON API that the operator configured, to which the allow-list does not apply."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import SkillError

_MAX_BYTES = 8 * 2**20


class ServiceReply(NamedTuple):
    """`data` is None where the body is not JSON. Header names are in lower case."""

    status: int
    headers: Mapping[str, str]
    data: Any

    def find(self, *path: str | int) -> Any:
        """Return what is at a path in the data, or None."""
        value = self.data
        for step in path:
            try:
                value = value[step]
            except (LookupError, TypeError):
                return None
        return value


class Service(NamedTuple):
    """A service, by the name that errors give it and the setting that holds its URL.

    Errors quote neither its URL nor its replies, as either may hold a key.
    """

    name: str
    setting: str

    async def call(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, str | int] | None = None,
        body: object = None,
    ) -> ServiceReply:
        """GET the URL, or POST `body` to it as JSON."""
        import httpx

        from .exchange import DEFAULT_HEADERS, exchange

        request = httpx.Request(
            "GET" if body is None else "POST",
            url,
            params=params,
            content=None if body is None else json.dumps(body),
            headers={
                **DEFAULT_HEADERS,
                "Accept": "application/json",
                **({} if body is None else {"Content-Type": "application/json"}),
                **(headers or {}),
            },
        )
        if request.url.userinfo:
            next(httpx.BasicAuth(request.url.username, request.url.password).auth_flow(request))
        try:
            reply = await exchange(request, max_bytes=_MAX_BYTES)
        except (httpx.TransportError, OSError) as error:
            raise self.failure(f"could not be reached ({type(error).__name__})") from error
        try:
            data = json.loads(reply.body)
        except (ValueError, RecursionError):
            data = None
        return ServiceReply(reply.status, dict(reply.headers), data)

    def failure(self, cause: str, setting: str | None = None) -> SkillError:
        """Make the error for a failed call. `cause` follows the service's name in the message."""
        return SkillError(
            f"{self.name} {cause}. If that lasts, ask the operator to check "
            f"{setting or self.setting}.",
            code="service-failed",
            status=502,
        )

    def rate_limit(self, seconds: str | None) -> SkillError:
        """Make the error for a 429, given the wait that the service asked for."""
        known = seconds and seconds.isdecimal() and len(seconds) < 10
        return SkillError(
            f"{self.name} is over its rate limit or quota. "
            f"Try again {f'in {seconds} s' if known else 'later'}.",
            code="rate-limited",
            status=429,
        )

    def require_success(self, reply: ServiceReply) -> None:
        """Raise `SkillError` unless the status is 200."""
        if reply.status == 429:
            raise self.rate_limit(reply.headers.get("retry-after"))
        if reply.status != 200:
            raise self.failure(f"answered with status {reply.status}")
