"""Encodes a call's arguments as parts of an HTTP request."""

import json
import os
import string
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from ..errors import InvalidRequestError
from ..models import arguments as checked

PathLike = str | os.PathLike[str]


def name_segment(name: str) -> str:
    """Encode a name so that, however wrong it is, it stays one segment of the URL's path."""
    return _segment(valid_text(name).replace("/", "%2F") or " ")


def path_segment(path: PathLike) -> str:
    """Encode a file's path, slashes included, as one segment of the URL's path."""
    return _segment(checked.path(path))


def key_header(idempotency_key: str | None) -> dict[str, str]:
    key = checked.key(idempotency_key)
    return {"Idempotency-Key": quote(key, safe=string.punctuation)} if key else {}


def json_body(body: Mapping[str, Any]) -> bytes:
    def mapping(value: object) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"a {type(value).__name__} has no JSON form")
        return dict(value)

    try:
        text = json.dumps(body, ensure_ascii=False, default=mapping)
        if "NaN" in text or "Infinity" in text:  # They become null, as in an embedded session.
            text = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
        return text.encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequestError(
            f"The arguments are not JSON ({error}). Pass plain data, with valid text."
        ) from None


def valid_text(given: object) -> str:
    """Replace lone surrogates, which no URL can carry."""
    return str(given).encode(errors="replace").decode()


def _segment(text: str) -> str:
    # With no slash and no bare dots left, nothing on the way can resolve `..` into another route.
    encoded = quote(text, safe="")
    return encoded if text.strip(".") else encoded.replace(".", "%2E")
