"""The JSON bodies that only REST has."""

import base64
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, WithJsonSchema, field_validator

from fumehood_sandbox import CommandResult, Limits, format_size

from ...errors import TooLargeError

MAX_STDIN_BYTES = 5 * 1024 * 1024

# Pydantic's own encoding is the URL-safe one, which plain decoders corrupt without a word.
Base64 = Annotated[
    bytes,
    PlainSerializer(lambda data: base64.b64encode(data).decode()),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
Seconds = Annotated[
    float | None, Field(strict=True, description="With none, the session's `timeout_seconds`.")
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SessionRequest(_Body):
    """A session to start."""

    limits: Limits | None = Field(None, description="May lower the server's, never raise them.")


class CellRequest(_Body):
    """A cell to run."""

    code: str = Field(examples=["print('hello')"])
    language: Literal["python", "bash"] = "python"
    timeout_seconds: Seconds = None


class ToolRequest(_Body):
    """A call to a tool."""

    arguments: dict[str, Any] | None = None
    timeout_seconds: Seconds = None


class FunctionRequest(_Body):
    """A call to a function skill."""

    params: dict[str, Any] = Field(default_factory=dict)
    session_id: str | None = None
    confirmation_id: str | None = Field(
        None, description="From the 428 answer to the same call, once the user has agreed to it."
    )


class CommandRequest(_Body):
    """A program to run, with no shell."""

    argv: list[str] = Field(examples=[["ls", "-l"]], fail_fast=True)
    stdin: Base64 | None = Field(None, description="In base64. At most 5 MiB once decoded.")
    cwd: str | None = None
    env: dict[str, str] | None = None
    timeout_seconds: Seconds = None

    @field_validator("stdin", mode="before")
    @classmethod
    def _decode(cls, text: Any) -> bytes | None:
        if text is None:
            return None
        try:
            data = base64.b64decode(text, validate=True)
        except (TypeError, ValueError):
            raise ValueError("Input should be standard base64, with its padding") from None
        if len(data) > MAX_STDIN_BYTES:
            raise TooLargeError(
                f"stdin is over {format_size(MAX_STDIN_BYTES)}. Upload it as a file, and have the "
                "program read that."
            )
        return data


class CommandAnswer(CommandResult):
    """The outcome of a program. A negative `returncode` is the signal that ended it."""

    stdout: Base64
    stderr: Base64
