"""Tells the audit log of each connection of a session's, and its caller of each that failed."""

from ..network import Verdict
from ..observability.recorder import caused_by
from ..storage import SessionRecord
from .hosting import Hosting

_MAX_NOTICES = 5


def report(hosting: Hosting, session: SessionRecord, notices: list[str], verdict: Verdict) -> None:
    recorder, name = hosting.recorder, f"{verdict.host}:{verdict.port}"
    with caused_by(None):  # A connection may be any process's, long after its cell.
        entry = recorder.begin("connection", name, session.user_id, session.id)
    entry.detail["address"] = verdict.address
    if verdict.reason:
        entry.detail |= recorder.redactor.content("reason", verdict.reason)
    recorder.conclude(entry, verdict.outcome)
    if verdict.reason and verdict.reason not in notices:
        notices[_MAX_NOTICES - 1 :] = [verdict.reason]
