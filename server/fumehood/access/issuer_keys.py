"""An OAuth issuer's public keys, kept fresh without letting strangers drive the fetching."""

import asyncio
import contextlib
import json
import logging
import math
import time
from typing import Any

import httpx
import jwt

from fumehood_skills import FumehoodError

from ..models.urls import protected_url, well_known

FRESH_SECONDS = 300.0
USABLE_SECONDS = 3600.0
"""How long the last keys serve while the issuer is away."""
REFETCH_SECONDS = 10.0
_FETCH_SECONDS = 5
_MAX_BYTES = 1024 * 1024

logger = logging.getLogger("fumehood.oauth")

Jwk = dict[str, Any]


class IssuerUnavailableError(FumehoodError):
    """The issuer's keys cannot be had, so its tokens cannot be checked."""

    code = "issuer-unavailable"
    status = 503


class IssuerKeys:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: list[Jwk] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = asyncio.Lock()

    async def named(self, id: str | None) -> list[Jwk]:
        """The signing keys that a token's `kid` may mean. An unknown one may be a rotation."""
        # While one request renews the keys, those that know theirs do not queue behind it.
        good_for = USABLE_SECONDS if self._fetching.locked() else FRESH_SECONDS
        if not self._matching(id) or time.monotonic() - self._fetched_at > good_for:
            await self._refresh()
        if time.monotonic() - self._fetched_at > USABLE_SECONDS:
            raise IssuerUnavailableError(
                "The token cannot be checked, because the issuer's keys cannot be fetched. "
                "Try again shortly. The server's log has the cause."
            )
        return self._matching(id)

    def _matching(self, id: str | None) -> list[Jwk]:
        return [key for key in self._keys if id in (None, key.get("kid"))]

    async def _refresh(self) -> None:
        async with self._fetching:
            if time.monotonic() - self._tried_at < REFETCH_SECONDS:
                return
            try:
                async with asyncio.timeout(_FETCH_SECONDS):
                    self._keys = await self._fetch()
                self._fetched_at = time.monotonic()
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError) as error:
                logger.warning("The keys of %s cannot be fetched: %r", self._issuer, error)
            finally:
                self._tried_at = time.monotonic()

    async def _fetch(self) -> list[Jwk]:
        # In a thread, because a new client reads the system's certificates.
        direct = self._issuer.startswith("http://")
        async with await asyncio.to_thread(httpx.AsyncClient, trust_env=not direct) as http:
            metadata = await self._metadata(http)
            keys = (await _document(http, protected_url(str(metadata.get("jwks_uri"))))).get("keys")
        if not isinstance(keys, list):
            raise ValueError("its jwks_uri does not lead to a key set")
        return [key for key in keys if _is_public_signing_key(key)]

    async def _metadata(self, http: httpx.AsyncClient) -> dict[str, Any]:
        try:
            found = await _document(http, well_known(self._issuer, "oauth-authorization-server"))
        except (httpx.HTTPStatusError, ValueError):
            openid = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
            found = await _document(http, openid)
        if found.get("issuer") != self._issuer:
            raise ValueError(
                f"it calls itself {found.get('issuer')!r:.200}. Set oauth_issuer to exactly that"
            )
        return found


async def _document(http: httpx.AsyncClient, url: str) -> dict[str, Any]:
    body = bytearray()
    async with http.stream("GET", url) as response:
        async for chunk in response.raise_for_status().aiter_bytes():
            body += chunk
            if len(body) > _MAX_BYTES:
                raise ValueError(f"{url} is over 1 MiB")
    if not isinstance(document := json.loads(body), dict):
        raise ValueError(f"{url} is not a JSON object")
    return document


def _is_public_signing_key(key: object) -> bool:
    if not isinstance(key, dict) or key.get("use", "sig") != "sig" or "d" in key:
        return False
    with contextlib.suppress(jwt.PyJWTError, ValueError, TypeError):
        return jwt.PyJWK(key).key_type in ("RSA", "EC", "OKP")
    return False
