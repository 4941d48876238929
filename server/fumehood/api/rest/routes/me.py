"""Who the token says that the caller is."""

from pydantic import BaseModel, Field

from ....access.actions import Action
from ..inputs import User, new_router

router = new_router("/v1", "users")


class UserInfo(BaseModel):
    """A user, as one of their tokens presents them."""

    user_id: str
    admin: bool = Field(description="An admin can read, interrupt and close anyone's session.")
    permissions: list[str]


@router.get("/me")
async def get_me(caller: User) -> UserInfo:
    """Say who you are, and what this token may do."""
    await caller.require(Action.BROWSE)
    return UserInfo(user_id=caller.user_id, admin=caller.is_admin, permissions=caller.permissions)
