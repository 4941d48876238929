"""What happened: a session's usage and notebook, and for admins the audit log and metrics."""

import json
from typing import Annotated

from fastapi import Query, Request, Response

from fumehood_sandbox import Usage

from ....access.actions import Action
from ....models.audit import AuditEntry, Kind
from ....sessions.notebook import MEDIA_TYPE
from ..inputs import User, new_router
from ..listings import JsonListing

router = new_router("", "records")


@router.get("/v1/sessions/{id}/usage")
async def get_usage(id: str, caller: User) -> Usage | None:
    """Report what a session's sandbox is using, or null while it has none. This is no activity."""
    session = await caller.session(id, Action.SEE_SESSIONS)
    return await session.usage()


@router.get(
    "/v1/sessions/{id}/notebook",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPE: {"schema": {"type": "object"}}}}},
)
async def export_notebook(id: str, request: Request, caller: User) -> Response:
    """Download a session's history as a Jupyter notebook."""
    history = await caller.history(id)
    notebook, cells = history.notebook()
    # Its last field is the list of cells, which is left open for the rest.
    opening = json.dumps(notebook, indent=1).rpartition("]")[0].rstrip().encode()
    headers = {
        "Content-Disposition": f'attachment; filename="{history.session_id}.ipynb"',
        "X-Content-Type-Options": "nosniff",
    }
    return JsonListing(
        request,
        cells,
        opening=opening,
        closing=b"\n ]\n}",
        indent=1,
        media_type=MEDIA_TYPE,
        headers=headers,
    )


@router.get("/v1/audit", response_model=list[AuditEntry])
async def read_audit_log(
    request: Request,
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
) -> Response:
    """List the audit log's entries, newest first. For admins."""
    pages = (await caller.audit_log()).find(
        user=user or None,
        session=session or None,
        kind=kind,
        outcome=outcome or None,
        since=since,
        before=before,
        limit=limit,
    )
    return JsonListing(request, pages)


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
)
async def read_metrics(request: Request, caller: User) -> Response:
    """Report counts and durations to Prometheus. For admins."""
    from ....observability import metrics

    await caller.require(Action.READ_METRICS)
    server = caller.server
    ready = await request.app.state.readiness.ready()
    statuses = await server.sessions.count_by_status()
    scrape = metrics.Scrape(server.recorder.counters, statuses, server.config.max_sessions, ready)
    return Response(scrape.text(), media_type=metrics.MEDIA_TYPE)
