"""What happened: a session's usage and notebook, and for admins the audit log and metrics."""

import asyncio
import json
from typing import Annotated

from fastapi import Query, Request, Response

from fumehood_sandbox import Usage

from ....sessions.notebook import MEDIA_TYPE
from ....storage.audit import AuditEntry, Kind
from ..inputs import User, new_router

router = new_router("", "records")


@router.get("/v1/sessions/{id}/usage")
async def get_usage(id: str, caller: User) -> Usage | None:
    """Report what a session's sandbox is using, or null while it has none. This is no activity."""
    session = await caller.session(id)
    return await session.usage()


@router.get(
    "/v1/sessions/{id}/notebook",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPE: {"schema": {"type": "object"}}}}},
)
async def export_notebook(id: str, caller: User) -> Response:
    """Download a session's history as a Jupyter notebook."""
    session = await caller.session(id)
    text = await asyncio.to_thread(json.dumps, await session.export_notebook(), indent=1)
    headers = {
        "Content-Disposition": f'attachment; filename="{session.id}.ipynb"',
        "X-Content-Type-Options": "nosniff",
    }
    return Response(text, media_type=MEDIA_TYPE, headers=headers)


@router.get("/v1/audit")
async def read_audit_log(
    caller: User,
    user: str | None = None,
    session: str | None = None,
    kind: Kind | None = None,
    outcome: str | None = None,
    since: Annotated[
        float | None, Query(allow_inf_nan=False, description="Seconds since the epoch.")
    ] = None,
    before: Annotated[int | None, Query(ge=0, le=2**53, description="An entry's number.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[AuditEntry]:
    """List the audit log's entries, newest first. For admins."""
    caller.require_admin("read the audit log")
    return caller.server.state.store.audit.find(
        user=user or None,
        session=session or None,
        kind=kind,
        outcome=outcome or None,
        since=since,
        before=before,
        limit=limit,
    )


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def read_metrics(request: Request, caller: User) -> Response:
    """Report counts and durations to Prometheus. For admins."""
    from ....observability import metrics

    caller.require_admin("read the metrics")
    server = caller.server
    ready = await request.app.state.readiness.ready()
    statuses = [(await session.info()).status for session in await server.list_sessions()]
    scrape = metrics.Scrape(server.recorder.counters, statuses, server.config.max_sessions, ready)
    return Response(scrape.text(), media_type=metrics.MEDIA_TYPE)
