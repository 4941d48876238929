"""Decides from the bearer token who the user is."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from ...access.authentication import Authentication
from ...access.caller import Caller
from ...access.rate_limit import RequestRate
from ...models.identity import OWNER, Identity, TokenRejected, acting_as
from ...server import CodeExecutionServer
from ..rest import openapi
from ..rest.routes.oauth import METADATA
from .revocation import until_revoked

_OPEN_PATHS = {"/", "/healthz", "/readyz", openapi.PAGE, openapi.DESCRIPTION}


class TokenGuard:
    """Puts the `Caller` in `scope["state"]["caller"]`, or refuses the request."""

    def __init__(self, app: ASGIApp, server: CodeExecutionServer, users: Authentication) -> None:
        self._app = app
        self._server = server
        self._users = users
        per_second = server.config.user_requests_per_second
        self._rate = RequestRate(per_second) if per_second else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_open(scope):
            return await self._app(scope, receive, send)
        identity = await self._identify(Headers(scope=scope))
        scope["state"] = {**scope.get("state", {}), "caller": Caller(self._server, identity)}
        if identity.user_id != OWNER:
            if self._rate:
                self._rate.admit(identity.user_id)
            send = until_revoked(identity, scope, receive, send)
        with acting_as(identity):
            return await self._app(scope, receive, send)

    async def _identify(self, headers: Headers) -> Identity:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        cause, error = "The request has no token.", None
        if scheme.lower() == "bearer" and given:
            try:
                return await self._users.identify(given.strip())
            except TokenRejected as rejection:
                cause, error = rejection.message, "invalid_token"
        if oauth := self._users.oauth:
            source, challenge = self._server.config.oauth_issuer, oauth.challenge(error)
        else:
            source = "the file `token` of the server's state folder"
            challenge = 'Bearer realm="fumehood"' + (f', error="{error}"' if error else "")
        raise TokenRejected(
            f"{cause} Send the header `Authorization: Bearer <token>`, with the server's "
            f"FUMEHOOD_TOKEN, a token from `fumehood token create`, or one from {source}.",
            challenge,
        )


def _is_open(scope: Scope) -> bool:
    path: str = scope["path"]
    is_public = path in _OPEN_PATHS or path.startswith((f"{openapi.ASSETS}/", "/console/"))
    is_public = is_public or path == METADATA or path.startswith(f"{METADATA}/")
    return is_public and scope.get("method") in ("GET", "HEAD")
