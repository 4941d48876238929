"""A session as it is reported."""

from typing import Literal

from fumehood_sandbox import Backend, Limits

from ..models import SessionInfo
from ..storage import SessionRecord
from . import losses
from .lifecycle import SessionLifecycle
from .states import State

Status = Literal["idle", "busy", "parked"]


def status_of(session: SessionLifecycle) -> Status:
    if session.busy or session.state is State.STARTING:
        return "busy"
    return "idle" if session.record.sandbox_id else "parked"


def enforced(limits: Limits, backend: Backend) -> Limits:
    """Leave out the limit on CPU time where nothing enforces it."""
    if "cpus" in backend.capabilities.enforces:
        return limits
    return limits.model_copy(update={"cpus": None})


def describe(session: SessionLifecycle, backend: Backend) -> SessionInfo:
    info = describe_parked(session.record, session.limits, backend)
    info.status, info.used_at = status_of(session), session.used_at
    return info


def describe_parked(record: SessionRecord, limits: Limits, backend: Backend) -> SessionInfo:
    whole = backend.capabilities.enforces
    return SessionInfo(
        id=record.id,
        backend=backend.name,
        sandbox_id=record.sandbox_id,
        limits=enforced(limits, backend),
        enforced_by={
            "memory": "cgroup" if "memory" in whole else "rlimit",
            "pids": "cgroup" if "pids" in whole else "rlimit",
            "cpus": "cgroup" if "cpus" in whole and limits.cpus else None,
        },
        states=record.states,
        status="parked",
        user_id=record.user_id,
        created_at=record.created_at,
        used_at=record.used_at,
        notice=record.loss and losses.notice(record.loss),
    )
