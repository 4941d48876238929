"""An entry of the audit log, as it is reported."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Kind = Literal["code", "tool", "command", "function", "session", "file", "connection"]

STARTED = "started"
"""The outcome of what is under way, or was when the server died."""


class AuditEntry(BaseModel):
    """Something that a user did, or tried to."""

    number: int = Field(description="Rises with each entry. Pass the last as `before` for more.")
    at: float = Field(description="When it began, in seconds since the epoch.")
    user_id: str | None
    session_id: str | None
    request_id: str | None
    kind: Kind
    name: str
    outcome: str = Field(description="`started` until it has ended.")
    detail: dict[str, Any]
