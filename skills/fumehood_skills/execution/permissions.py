"""Who holds which permissions."""

from collections.abc import Collection

from ..definition.skill_definition import permission_set


class PermissionChecker:
    """Keeps each user's permissions in memory. Override `check` to ask another source."""

    def __init__(self) -> None:
        self._held: dict[str, frozenset[str]] = {}

    def grant(self, user_id: str, permissions: Collection[str]) -> None:
        """Add to the user's permissions."""
        self._held[user_id] = self._of(user_id) | permission_set(permissions)

    def revoke(self, user_id: str, permissions: Collection[str]) -> None:
        """Take permissions away. Those that the user lacks are ignored."""
        self._held[user_id] = self._of(user_id) - permission_set(permissions)

    def check(self, user_id: str, permissions: Collection[str]) -> bool:
        """Whether the user holds every one of the permissions."""
        return permission_set(permissions) <= self._of(user_id)

    def _of(self, user_id: str) -> frozenset[str]:
        return self._held.get(user_id, frozenset())
