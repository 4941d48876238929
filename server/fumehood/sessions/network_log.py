"""Tells the audit log of each connection from a sandbox, and its caller of each that failed."""

from collections.abc import Callable

from ..network import ConnectionReport
from ..observability import Recorder
from ..storage import SessionRecord


async def log_connection(
    recorder: Recorder,
    session: SessionRecord,
    notify: Callable[[str], None],
    report: ConnectionReport,
) -> None:
    entry = recorder.begin(
        "connection", f"{report.host}:{report.port}", session.user_id, session.id
    )
    entry.detail["address"] = report.address
    if report.reason:
        entry.detail |= recorder.redactor.content("reason", report.reason)
        notify(report.reason)
    await recorder.conclude(entry, report.outcome)
