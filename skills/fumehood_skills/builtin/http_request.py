"""The skill `http_request`, which calls the hosts that the operator allows."""

import base64
import json
import re
from email.message import Message
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ..errors import SkillError
from ..network import HostGuard, Resolver
from .config import SkillsConfig
from .encoding import Encoding
from .host_skill import HostSkill

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
# Callers may not set these headers. With them, a request could reach another site at the checked
# address, or smuggle a second request.
_RESERVED = frozenset({"host", "content-length", "transfer-encoding", "connection", "upgrade"})
_MAX_HEADER_BYTES = 32 * 2**10


class HTTPReply(TypedDict):
    status: int
    url: str
    headers: dict[str, str]
    body: str
    encoding: str


class HTTPRequestSkill(HostSkill):
    """Makes HTTP requests to the hosts in `http_allow_hosts`."""

    name = "http_request"
    category = "web"
    permissions = ("http.request",)

    def __init__(
        self, config: SkillsConfig | None = None, *, resolver: Resolver | None = None
    ) -> None:
        super().__init__(config)
        if not self._config.http_allow_hosts:
            raise self._missing_service("a list of the hosts that it may reach", "http_allow_hosts")
        self._guard = HostGuard(self._config.http_allow_hosts, resolver=resolver)
        self._timeout_seconds = self._config.http_timeout_seconds

    async def execute(
        self,
        url: Annotated[str, Field(max_length=8192)],
        method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] = "GET",
        headers: dict[str, str] | None = None,
        body: str | dict[str, Any] | list[Any] | None = None,
    ) -> HTTPReply:
        """Make an HTTP request to a host that the operator allows. A binary reply is in base64.

        Args:
            url: An http or https URL.
            method: The HTTP method.
            headers: Headers to send.
            body: Text to send as it is, or an object or array to send as JSON.
        """
        from ..network.fetch import fetch

        sent = self._headers(headers or {})
        if isinstance(body, dict | list):
            body = json.dumps(body)
            sent.setdefault("content-type", "application/json")
        final_url, reply = await fetch(
            self._guard,
            method,
            url,
            sent,
            None if body is None else self._bytes(body),
            max_bytes=self._config.http_max_bytes,
            max_redirects=self._config.http_max_redirects,
        )
        text, encoding = _decode(reply.body, reply.headers.get("content-type", ""))
        return {
            "status": reply.status,
            "url": final_url,
            "headers": dict(reply.headers),
            "body": text,
            "encoding": encoding,
        }

    def _headers(self, headers: dict[str, str]) -> dict[str, str]:
        if sum(len(name) + len(value) for name, value in headers.items()) > _MAX_HEADER_BYTES:
            raise self._invalid("headers", "together they are over 32 KiB")
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                raise self._invalid("headers", f"{name[:100]!r} must be one line of ASCII text")
            if name.lower() in _RESERVED:
                raise self._invalid("headers", f"{name} is set for you, so leave it out")
        return {name.lower(): value.strip() for name, value in headers.items()}

    def _bytes(self, body: str) -> bytes:
        try:
            content = body.encode()
        except UnicodeError:
            raise self._invalid("body", "it holds a lone surrogate, which is not text") from None
        if len(content) > self._config.http_max_bytes:
            raise self._invalid("body", f"it is over {self._config.http_max_bytes:,} bytes")
        return content


def _decode(body: bytes, content_type: str) -> tuple[str, str]:
    message = Message()
    message["content-type"] = content_type
    for charset in (message.get_content_charset("utf-8"), "utf-8"):
        try:
            text = Encoding(charset).to_text(body, "The reply")
        except SkillError:
            continue
        if "\0" not in text:
            return text, charset
    return base64.b64encode(body).decode("ascii"), "base64"
