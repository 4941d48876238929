"""What a token stands for, and how the executor learns of it."""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from fumehood_skills import FumehoodError, PermissionChecker, SkillPermissionDeniedError

OWNER = "owner"
"""The user behind the server's own token, and behind stdio."""


async def _never() -> bool:
    return False


@dataclass(frozen=True)
class Identity:
    """`permissions` are the token's own. The user's other tokens add nothing to them."""

    user_id: str
    admin: bool = False
    permissions: frozenset[str] = frozenset()
    is_revoked: Callable[[], Awaitable[bool]] = field(default=_never, compare=False)
    step_up: Callable[[Collection[str]], str | None] | None = field(default=None, compare=False)
    """For an issuer's token: from missing permissions to the challenge that asks for them."""


class TokenRejected(FumehoodError):
    """The request has no token that the server takes."""

    status = 401

    def __init__(self, message: str, challenge: str | None = None) -> None:
        super().__init__(message)
        self.code = "unauthenticated"
        self.challenge = challenge or 'Bearer realm="fumehood", error="invalid_token"'


class InsufficientScopeError(SkillPermissionDeniedError):
    """A token with more scopes would have the permissions that are missing."""

    challenge: str


acting: ContextVar[Identity | None] = ContextVar("fumehood_acting", default=None)
"""The token that the current work is done for."""


@contextlib.contextmanager
def acting_as(identity: Identity) -> Iterator[None]:
    before = acting.set(identity)
    try:
        yield
    except SkillPermissionDeniedError as denial:
        if not (identity.step_up and (challenge := identity.step_up(denial.missing))):
            raise
        error = InsufficientScopeError(
            f"The token's scopes do not give the permission {', '.join(denial.missing)}. Sign in "
            "again, with the scopes that the WWW-Authenticate header names.",
            missing=denial.missing,
        )
        error.challenge = challenge
        raise error from None
    finally:
        acting.reset(before)


class TokenPermissions(PermissionChecker):
    """Adds the acting token's permissions to those that a program has granted to its user."""

    def __init__(self, granted: PermissionChecker) -> None:
        self._granted = granted

    def grant(self, user_id: str, permissions: Collection[str]) -> None:
        self._granted.grant(user_id, permissions)

    def revoke(self, user_id: str, permissions: Collection[str]) -> None:
        self._granted.revoke(user_id, permissions)

    def check(self, user_id: str, permissions: Collection[str]) -> bool:
        identity = acting.get()
        if identity and identity.user_id == user_id and identity.permissions:
            permissions = set(permissions) - identity.permissions
            if not permissions:
                return True
        return self._granted.check(user_id, permissions)
