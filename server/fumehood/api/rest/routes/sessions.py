"""Starting, finding and closing sessions."""

from typing import Annotated

from fastapi import Query, Request, Response

from ....models import SessionInfo
from ..bodies import SessionRequest
from ..idempotency import once
from ..inputs import Key, User, new_router

router = new_router("/v1/sessions", "sessions")


@router.post("", status_code=201, response_model=SessionInfo)
async def create_session(
    request: Request, caller: User, body: SessionRequest | None = None, key: Key = None
) -> Response:
    """Start a session in a sandbox of its own."""

    async def create() -> SessionInfo:
        session = await caller.create_session(body.limits if body else None)
        return await session.info()

    return await once(request, key, create, 201)


@router.get("")
async def list_sessions(
    caller: User, of_everyone: Annotated[bool, Query(alias="all")] = False
) -> list[SessionInfo]:
    """List your sessions, parked ones too. With `all`, an admin gets every user's."""
    return [await each.info() for each in await caller.list_sessions(of_everyone=of_everyone)]


@router.get("/{id}")
async def get_session(id: str, caller: User) -> SessionInfo:
    """Describe a session. This neither wakes it nor resets its idle clock."""
    session = await caller.session(id)
    return await session.info()


@router.delete("/{id}", status_code=204)
async def close_session(id: str, caller: User) -> None:
    """End a session, and delete its sandbox, files and history."""
    session = await caller.session(id)
    await session.close()
