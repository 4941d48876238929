"""A registry and an executor, ready for a test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from ..cache import SkillResultCache
from ..definition.base import SkillProtocol
from ..definition.registry import SkillRegistry
from .confirmation import Confirm
from .executor import SkillExecutor
from .permissions import PermissionChecker


@dataclass(frozen=True)
class SkillModule:
    """A registry, an executor and a permission checker that are wired together."""

    registry: SkillRegistry
    executor: SkillExecutor
    permissions: PermissionChecker

    @classmethod
    def stub(
        cls, *skills: SkillProtocol | Callable[..., Any], confirm: Confirm | None = None
    ) -> Self:
        """Make real parts that live in memory and share nothing. Retries do not wait."""
        registry, permissions = SkillRegistry(), PermissionChecker()
        for each in skills:
            registry.register(each)
        executor = SkillExecutor(
            registry, permissions, SkillResultCache(), confirm, backoff_seconds=0
        )
        return cls(registry, executor, permissions)
