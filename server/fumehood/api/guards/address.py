"""Checks Host and Origin, so that a web page elsewhere cannot use a browser to reach the server."""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from fumehood_skills.network.addresses import is_loopback

from ..problems import Refusal, problem_response

_AUTHORITY = re.compile(r"(?:https?://)?(?:\[([0-9a-f:.]+)\]|([^:/\[\]]+))(?::[0-9]*)?/?")


class AddressGuard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._app = app
        self._names = set(map(_name, hosts))
        self._origins = set(origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            await problem_response(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name, (bound, _) = _name(host), scope.get("server") or (None, None)
        if not (name in self._names or name == bound or is_loopback(name)):
            return Refusal(
                421,
                "host-not-allowed",
                f"This server does not answer to the name {name[:100]!r}. Use its own address, "
                "or have the operator add the name to public_hosts.",
            )
        for origin in map(str.lower, headers.getlist("origin")):
            # Either scheme, because a proxy may have ended TLS.
            if origin not in (f"http://{host}", f"https://{host}", *self._origins):
                return Refusal(
                    403,
                    "origin-not-allowed",
                    f"Pages from {origin[:100]!r} may not call this server. "
                    "Have the operator add the origin to allowed_origins.",
                )
        return None


def _name(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority.lower())
    return (match[1] or match[2]).removesuffix(".") if match else authority.lower()
