"""The server as an OAuth 2.1 protected resource: it checks an issuer's JWT access tokens."""

import functools
from collections.abc import Collection
from typing import Any

import jwt

from ..config import ServerConfig
from ..models.identity import Identity, TokenRejected
from ..models.urls import well_known
from .issuer_keys import IssuerKeys

LEEWAY_SECONDS = 5
_KEY_TYPES = {
    **dict.fromkeys(["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"], "RSA"),
    **dict.fromkeys(["ES256", "ES384", "ES512"], "EC"),
    "EdDSA": "OKP",
}
"""Public-key algorithms alone: with `none` or HMAC, anyone could sign."""
_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "was issued for another resource",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks one of the claims iss, sub, aud and exp",
}


class ProtectedResource:
    def __init__(self, config: ServerConfig, sandbox_permissions: Collection[str]) -> None:
        assert config.oauth_issuer and config.oauth_resource
        self._issuer, self._resource = config.oauth_issuer, config.oauth_resource
        self._audience = config.oauth_audience or self._resource
        self._admin_scope = config.oauth_admin_scope
        self._scopes = config.oauth_scopes or {name: [name] for name in sorted(sandbox_permissions)}
        self._basic = self._scopes_for(sandbox_permissions)
        self._keys = IssuerKeys(self._issuer)

    @property
    def metadata(self) -> dict[str, Any]:
        """RFC 9728. Clients ask for every scope in it, so it has only the basic ones."""
        return {
            "resource": self._resource,
            "authorization_servers": [self._issuer],
            "scopes_supported": sorted(self._basic),
            "bearer_methods_supported": ["header"],
        }

    def challenge(self, error: str | None, scopes: Collection[str] | None = None) -> str:
        """The `WWW-Authenticate` header that tells a client where to get a token, and which."""
        fields = {
            "realm": "fumehood",
            "error": error,
            "scope": " ".join(sorted(self._basic if scopes is None else scopes)),
            "resource_metadata": well_known(self._resource, "oauth-protected-resource"),
        }
        return "Bearer " + ", ".join(f'{name}="{text}"' for name, text in fields.items() if text)

    async def identify(self, token: str) -> Identity:
        try:
            claims = await self._claims(token)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            cause = _CAUSES.get(type(error), "is malformed, or not signed by the issuer")
            raise TokenRejected(f"The token {cause}.") from None
        subject = claims["sub"]
        if not (0 < len(subject) <= 255 and subject.isprintable()):
            raise TokenRejected("The token's subject cannot name a user.")
        given = claims.get("scope", claims.get("scp"))
        scopes = set(map(str, given) if isinstance(given, list) else str(given or "").split())
        held = scopes.intersection(self._scopes)
        return Identity(
            f"{self._issuer}#{subject}",  # No local user's name can hold an address.
            admin=self._admin_scope in scopes,
            permissions=frozenset(name for scope in held for name in self._scopes[scope]),
            step_up=functools.partial(self._step_up, held),
        )

    async def _claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        algorithm = str(header.get("alg"))
        if algorithm not in _KEY_TYPES:
            raise jwt.InvalidAlgorithmError
        for key in await self._keys.named(header.get("kid")):
            if key["kty"] == _KEY_TYPES[algorithm] and key.get("alg", algorithm) == algorithm:
                try:
                    return jwt.decode(
                        token,
                        jwt.PyJWK(key, algorithm).key,
                        [algorithm],
                        {"require": ["iss", "sub", "aud", "exp"]},
                        audience=self._audience,
                        issuer=[self._issuer],
                        leeway=LEEWAY_SECONDS,
                    )
                except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                    continue
        raise jwt.InvalidSignatureError

    def _step_up(self, held: set[str], missing: Collection[str]) -> str | None:
        """The held scopes are named too, or the client's next token would lose them."""
        wanted = self._scopes_for(missing)
        return self.challenge("insufficient_scope", held | wanted) if wanted else None

    def _scopes_for(self, permissions: Collection[str]) -> set[str]:
        """For each permission, the narrowest scope that gives it."""
        narrowest = sorted(self._scopes, key=lambda scope: len(self._scopes[scope]))
        found = (next((s for s in narrowest if p in self._scopes[s]), None) for p in permissions)
        return set(filter(None, found))
