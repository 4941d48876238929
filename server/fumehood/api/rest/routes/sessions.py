"""Starting, finding and closing sessions."""

from typing import Annotated

from fastapi import Query, Request, Response

from ....access.actions import Action
from ....models import SessionInfo
from ..bodies import SessionRequest
from ..idempotency import Answer, once
from ..inputs import Key, User, new_router
from ..listings import JsonListing

router = new_router("/v1/sessions", "sessions")


@router.post("", status_code=201, response_model=SessionInfo)
async def create_session(
    request: Request, caller: User, body: SessionRequest | None = None, key: Key = None
) -> Response:
    """Start a session in a sandbox of its own."""
    await caller.require(Action.START_SESSION)  # Also of a request that gets an earlier answer.

    async def create() -> Answer:
        session = await caller.create_session(body.limits if body else None)
        return Answer.of(await session.info(), 201)

    return await once(request, key, create)


@router.get("", response_model=list[SessionInfo])
async def list_sessions(
    request: Request, caller: User, of_everyone: Annotated[bool, Query(alias="all")] = False
) -> Response:
    """List your sessions, parked ones too. With `all`, an admin gets every user's."""
    return JsonListing(request, await caller.describe_sessions(of_everyone=of_everyone))


@router.get("/{id}")
async def get_session(id: str, caller: User) -> SessionInfo:
    """Describe a session. This neither wakes it nor resets its idle clock."""
    session = await caller.session(id, Action.SEE_SESSIONS)
    return await session.info()


@router.delete("/{id}", status_code=204)
async def close_session(id: str, caller: User) -> None:
    """End a session, and delete its sandbox, files and history."""
    session = await caller.session(id, Action.CLOSE_SESSION)
    await session.close()
