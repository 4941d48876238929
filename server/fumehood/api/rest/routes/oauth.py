"""Where an OAuth client learns who issues this server's tokens."""

from typing import Any

from fastapi import Request

from ....access.authentication import Authentication
from ...problems import Refusal
from ..inputs import new_router

METADATA = "/.well-known/oauth-protected-resource"

router = new_router(METADATA, "users")


@router.get("", include_in_schema=False)
@router.get("/{resource:path}", include_in_schema=False)
async def protected_resource_metadata(request: Request) -> dict[str, Any]:
    users: Authentication = request.app.state.users
    if users.oauth is None:
        raise Refusal(
            404,
            "route-not-found",
            "This server does not use OAuth. Ask the operator for a token, and send it in the "
            "header `Authorization: Bearer <token>`.",
        )
    return users.oauth.metadata
