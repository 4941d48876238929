"""A session and an execution as they are reported."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from fumehood_sandbox import ExecutionResult, Limits


class SessionInfo(BaseModel):
    """A session at one moment."""

    id: str
    backend: str
    sandbox_id: str | None = Field(None, description="A container is named `fumehood-` and this.")
    limits: Limits
    enforced_by: dict[str, Literal["cgroup", "rlimit"] | None] = Field(
        description="For memory, pids and cpus. A memory rlimit bounds each process, not their sum."
    )
    states: list[str]
    status: Literal["idle", "busy", "parked"]
    user_id: str | None
    created_at: float
    used_at: float
    notice: str | None = Field(description="What was lost, until a result has said so.")


class ExecutionFailure(BaseModel):
    """The error that an execution met in place of a result."""

    code: str
    message: str


class ExecutionInfo(BaseModel):
    """An execution at one moment. `finished` has a `result`, and `failed` has a `failure`."""

    id: str
    session_id: str
    status: Literal["queued", "running", "finished", "failed"]
    request: dict[str, Any] = Field(description="`code` and `language`, or `tool` and `arguments`.")
    created_at: float
    finished_at: float | None = None
    stdout: str = Field("", description="The newest output, while the cell runs.")
    stderr: str = ""
    result: ExecutionResult | None = None
    failure: ExecutionFailure | None = None
