"""What is stored of a session and of each execution."""

from dataclasses import dataclass, field
from typing import Any

from fumehood_sandbox import ExecutionResult, Limits
from fumehood_skills import FumehoodError

from .audit import AuditRecord


@dataclass
class SessionRecord:
    id: str
    user_id: str | None
    limits: Limits
    created_at: float
    used_at: float
    sandbox_id: str | None = None
    pack_digest: str = ""
    """Of the tools that the sandbox was started with."""
    tool_states: list[str] = field(default_factory=list)
    host_states: list[str] = field(default_factory=list)
    loss: str | None = None
    """What was lost with the last sandbox, until a result has told the caller."""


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
