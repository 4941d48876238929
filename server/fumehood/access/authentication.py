"""Finds out whose a bearer token is: the server's own, a stored one, or an issuer's."""

import functools
import hmac
from typing import TYPE_CHECKING, get_args

from fumehood_skills import ConfigError

from ..models.identity import OWNER, Identity, TokenRejected
from ..server import CodeExecutionServer
from .actions import SandboxSkill
from .caller import is_enabled
from .tokens import PREFIX

if TYPE_CHECKING:
    from .oauth import ProtectedResource

_OWNER = Identity(OWNER, admin=True)


class Authentication:
    def __init__(self, server: CodeExecutionServer, own_token: str) -> None:
        self._own_token = own_token.encode()
        self._tokens = server.storage.tokens
        self._basic = frozenset(
            permission
            for skill in get_args(SandboxSkill)
            if is_enabled(server, skill)
            for permission in server.executor.registry.resolve(skill).definition.permissions
        )
        self.oauth: ProtectedResource | None = None
        if bool(server.config.oauth_issuer) != bool(server.config.oauth_resource):
            raise ConfigError(
                "OAuth needs both oauth_issuer and oauth_resource, which is this server's "
                "address as clients use it, such as https://lab.example/mcp. Set the other too."
            )
        if server.config.oauth_issuer:
            from . import oauth

            self.oauth = oauth.ProtectedResource(server.config, self._basic)

    async def identify(self, secret: str) -> Identity:
        if hmac.compare_digest(secret.encode("latin-1"), self._own_token):
            return _OWNER
        if secret.startswith(PREFIX) and (token := await self._tokens.find(secret)):
            if token.status != "active":
                raise TokenRejected(f"The token {token.id} is {token.status}.")
            return Identity(
                token.user_id,
                token.admin,
                self._basic.union(token.permissions),
                is_revoked=functools.partial(self._tokens.is_revoked, token.id),
            )
        if self.oauth and secret.count(".") == 2:
            return await self.oauth.identify(secret)
        raise TokenRejected("The token is not this server's.")
