"""What is stored of a session, an execution and an audit entry."""

import enum
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from fumehood_sandbox import ExecutionResult, Limits
from fumehood_skills import FumehoodError

from ..models.audit import Kind


class LossCause(enum.StrEnum):
    """Why a session's sandbox ended. The values are stored, so they never change."""

    IDLE = "idle"
    SERVER_FULL = "server_full"
    USER_QUOTA = "user_quota"
    FAIR_SHARE = "fair_share"
    """It was parked in the middle of a call, for a user who had fewer sandboxes."""
    SERVER_STOPPED = "server_stopped"
    UPGRADE = "upgrade"
    SANDBOX_LOST = "sandbox_lost"
    LOST_WHILE_DOWN = "lost_while_down"
    ARCHIVE_MISSING = "archive_missing"
    AS_WORDED = "as_worded"
    """Schema 2 stored only a sentence, which is the `detail`."""


class Loss(BaseModel):
    """What a session lost with its sandbox. Its variables and tool states are always among it."""

    cause: LossCause
    files: Literal["kept", "older", "lost"]
    """`older` means as they were in an earlier archive."""
    detail: str = ""
    left_out: list[str] = []
    """The files that could not be archived, each with its reason."""


@dataclass
class SessionRecord:
    id: str
    user_id: str | None
    limits: Limits
    """As they were asked for. A server whose own are lower starts the sandbox with less."""
    created_at: float
    used_at: float
    sandbox_id: str | None = None
    sandbox_limits: Limits | None = None
    """Those that the sandbox was started with."""
    pack_digest: str = ""
    """Of the tools that the sandbox was started with."""
    tool_states: list[str] = field(default_factory=list)
    host_states: list[str] = field(default_factory=list)
    loss: Loss | None = None
    """Kept until a result has told the caller of it."""
    archive_bytes: int = 0
    expiry_starts_at: float = 0
    """When the time to its expiry begins to run, if it has no sandbox."""

    @property
    def states(self) -> list[str]:
        """The workflow states that it holds."""
        return sorted({*self.tool_states, *self.host_states})


@dataclass(slots=True)
class AuditRecord:
    """An audit entry as it is written. It has a number once it is stored."""

    at: float
    user_id: str | None
    session_id: str | None
    request_id: str | None
    kind: Kind
    name: str
    outcome: str
    detail: dict[str, Any]
    number: int | None = None
    span: Any = None


@dataclass
class ExecutionRecord:
    id: str
    session_id: str
    request: dict[str, Any]
    """`code` and `language`, or `tool` and `arguments`."""
    timeout_seconds: float
    idempotency_key: str | None
    created_at: float
    finished_at: float | None = None
    outcome: ExecutionResult | FumehoodError | None = None
    audit: AuditRecord | None = None
    """Its entry in the audit log, which is written in the same transactions."""
