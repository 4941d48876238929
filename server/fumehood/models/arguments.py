"""Checks what a caller hands to a session, before anything is stored or sent."""

import json
import os
from collections.abc import AsyncIterable, Mapping, Sequence
from typing import Any

from fumehood_sandbox import Limits

from ..errors import InvalidRequestError, PathError, TooLargeError, faults_as_errors
from .tools import ToolDefinition

MAX_CODE_BYTES = 1024 * 1024
MAX_ARGUMENT_BYTES = 6 * 1024 * 1024
_MAX_PATH = 4000
_MAX_KEY = 255
_LANGUAGES = ("python", "bash")


def cell(code: str, language: str) -> dict[str, Any]:
    if language not in _LANGUAGES:
        raise InvalidRequestError(f"The language {language!r:.40} is unknown. Use python or bash.")
    if len(_utf8(code, "The code")) > MAX_CODE_BYTES:
        raise TooLargeError(
            "The code is over 1 MiB. Upload data as a file, and read it from there."
        )
    return {"code": code, "language": language}


def tool_call(tool: ToolDefinition, arguments: Mapping[str, Any] | None) -> dict[str, Any]:
    """Check the arguments' names. Their values are for the tool to judge, item by item."""
    try:
        text = json.dumps({**(arguments or {})}, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequestError(
            f"The arguments of {tool.name} are not a JSON object ({error}). "
            "Pass plain data by name, or call the tool from a cell."
        ) from None
    if len(_utf8(text, "An argument")) > MAX_ARGUMENT_BYTES:
        raise TooLargeError(
            "The arguments are over 6 MiB. Upload the data as a file, and use it from a cell."
        )
    given = json.loads(text, parse_constant=lambda _: None)
    schema = tool.parameters_schema or {}
    faults = [f"{name} is missing" for name in schema.get("required", ()) if name not in given]
    if schema.get("additionalProperties") is False:
        known = schema.get("properties", ())
        faults += [f"{name:.60} is unknown" for name in given if name not in known]
    if faults:
        raise InvalidRequestError(
            f"Wrong arguments: {'; '.join(faults[:10])}. Call {tool.name}{tool.signature}."
        )
    return {"tool": tool.name, "arguments": given}


def command(argv: Sequence[str], cwd: str | None, env: Mapping[str, str]) -> None:
    if isinstance(argv, str | bytes) or not argv or not argv[0]:
        raise InvalidRequestError(
            "argv must be a list that starts with a program, such as ['bash', '-c', 'ls | wc']."
        )
    for word in (*argv, cwd or "", *env, *env.values()):
        if b"\0" in _utf8(word, "Each of argv, cwd and env"):
            raise InvalidRequestError("argv, cwd or env has a NUL character. Use stdin for bytes.")
    if bad := [name for name in env if not name or "=" in name]:
        raise InvalidRequestError(f"{bad[0]!r:.60} cannot name an environment variable. Rename it.")


def path(given: str | os.PathLike[str]) -> str:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not 0 < len(_utf8(text, "The path")) <= _MAX_PATH:
        raise PathError(f"A path has 1 to {_MAX_PATH} bytes. Name a file, such as 'data/a.csv'.")
    return text


def content(data: object) -> bytes | AsyncIterable[bytes]:
    if isinstance(data, str):
        return _utf8(data, "The text")
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, AsyncIterable):
        return data
    raise InvalidRequestError(
        f"The data is a {type(data).__name__}. Pass bytes, text or an async iterable of bytes."
    )


def seconds(given: float | None, limits: Limits) -> float:
    """The time that a call gets when it asks for `given` seconds."""
    if isinstance(given, bool) or not isinstance(given, int | float | None):
        raise InvalidRequestError(f"timeout_seconds is {given!r:.40}. Pass a number of seconds.")
    with faults_as_errors():
        return limits.deadline(given)


def key(given: str | None) -> str | None:
    if given is not None and not 0 < len(_utf8(given, "The idempotency key")) <= _MAX_KEY:
        raise InvalidRequestError(f"An idempotency key has 1 to {_MAX_KEY} bytes. Use a UUID.")
    return given


def _utf8(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise InvalidRequestError(f"{what} must be text, not {type(text).__name__}.")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InvalidRequestError(
            f"{what} has half of a surrogate pair at position {error.start}. Remove it."
        ) from None
