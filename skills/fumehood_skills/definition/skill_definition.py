"""What a function skill declares about itself."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import ConfigError

# The strictest of the rules that model providers set for a function's name.
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class SkillDefinition:
    """A function skill's name, schemas and rules. `timeout_seconds=None` sets no deadline."""

    name: str
    description: str
    parameters_schema: dict[str, Any] = field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )
    returns_schema: dict[str, Any] | None = None
    category: str = "general"
    permissions: Collection[str] = ()
    cacheable: bool = False
    max_retries: int = 0
    timeout_seconds: float | None = 30
    requires_confirmation: bool = False
    examples: Sequence[Mapping[str, Any]] = ()
    requires: Collection[str] = field(default=(), kw_only=True)
    produces: Collection[str] = field(default=(), kw_only=True)
    invalidates: Collection[str] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.timeout_seconds is not None and not self.timeout_seconds > 0:
            raise ConfigError(
                f"The skill {self.name} has timeout_seconds={self.timeout_seconds}. "
                "Give a positive number, or None for no deadline."
            )
        if not isinstance(self.max_retries, int) or self.max_retries < 0:
            raise ConfigError(
                f"The skill {self.name} has max_retries={self.max_retries!r}. "
                "Give a whole number, 0 or more."
            )
        for names in ("permissions", "requires", "produces", "invalidates"):
            object.__setattr__(self, names, tuple(sorted(permission_set(getattr(self, names)))))
        if both := sorted({*self.produces} & {*self.invalidates}):
            raise ConfigError(
                f"The skill {self.name} both produces and invalidates {', '.join(both)}. "
                "Keep it in one of the two."
            )
        object.__setattr__(self, "examples", tuple(map(self._example, self.examples)))

    def _example(self, given: object) -> dict[str, Any]:
        """Bring an example to the form `{"params": ..., "output": ...}`, with output optional."""
        if not isinstance(given, Mapping):
            raise ConfigError(
                f"An example of the skill {self.name} is a {type(given).__name__}. "
                'Give a list of mappings such as {"params": {...}, "output": ...}.'
            )
        properties = self.parameters_schema.get("properties", {})
        for key in ("params", "input"):
            # A skill may have a parameter named `input`, so that key alone proves nothing.
            bare = key == "input" and given.keys() <= properties.keys()
            if isinstance(given.get(key), Mapping) and not bare:
                return {k: v for k, v in given.items() if k != key} | {"params": dict(given[key])}
        return {"params": dict(given)}


def check_name(name: str) -> None:
    """Refuse a name that a model provider would refuse later."""
    if not _NAME.fullmatch(name):
        raise ConfigError(
            f"{name!r} cannot name a skill: model providers accept 1 to 64 ASCII letters, digits, "
            "underscores and hyphens. Pass a name= that fits."
        )


def permission_set(permissions: Collection[str]) -> frozenset[str]:
    """Read a lone string as one permission, not as its letters."""
    return frozenset([permissions] if isinstance(permissions, str) else permissions)
