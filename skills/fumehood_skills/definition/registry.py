"""The function skills that an executor can run, by name."""

import difflib
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import ConfigError, ParameterFault, SkillNotFoundError, SkillValidationError
from .adapter import ToolSkillAdapter
from .base import AbstractSkill, SkillProtocol
from .decorator import FunctionSkill, is_marked
from .discovery import find_skills, warn_not_loaded
from .provider_formats import Format, function_schema
from .skill_definition import SkillDefinition, permission_set
from .validation import ParameterValidator


@dataclass(frozen=True)
class Registration:
    """A skill, with what was read from it when it was registered."""

    skill: SkillProtocol
    definition: SkillDefinition
    validator: ParameterValidator

    def validate(self, params: dict[str, Any]) -> None:
        """Check the schema, then the skill's own rules if it has any."""
        faults = self.validator.faults(params)
        own = getattr(self.skill, "validate", None)
        if not faults and own and getattr(own, "__func__", None) is not AbstractSkill.validate:
            faults = [ParameterFault("", str(problem)) for problem in own(params) or ()]
        if faults:
            raise SkillValidationError.of(self.definition.name, faults)


class SkillRegistry:
    """Holds function skills, in the order that they were registered."""

    def __init__(self) -> None:
        self._registrations: dict[str, Registration] = {}

    def register(self, skill: SkillProtocol | Callable[..., Any]) -> None:
        """Add a `@skill` function, an `AbstractSkill`, or any object that fits `SkillProtocol`.

        Raises:
            ConfigError: It is not a skill, its schema is invalid, or its name is taken.
        """
        self._add(self._read(skill))

    def register_tool(self, tool: Any, **options: Any) -> None:
        """Add an object with `name`, `description`, `parameters_schema` and `execute`.

        `options` are further fields of `SkillDefinition`, such as `permissions`.
        """
        self.register(ToolSkillAdapter(tool, **options))

    def discover(self, folder: str | Path) -> list[str]:
        """Import a folder's `.py` files and packages, add their skills, and return the names.

        This runs the code on the host. A broken file gets a `SkillWarning`, and the rest load.

        Raises:
            ConfigError: The folder is missing, or a name is taken. Nothing is added then.
        """
        before = dict(self._registrations)
        # Compositions go last, since they read their steps' definitions.
        found = sorted(find_skills(Path(folder)), key=lambda f: hasattr(type(f[0]), "as_skill"))
        for candidate, file in found:
            try:
                registration = self._read(candidate)
            except Exception as error:
                warn_not_loaded(file, error, candidate)
                continue
            try:
                self._add(registration)
            except ConfigError:
                self._registrations = before
                raise
        return [name for name in self._registrations if name not in before]

    def _read(self, skill: Any) -> Registration:
        # A composition converts itself, since its schema comes from the steps in this registry.
        as_skill = getattr(type(skill), "as_skill", None)
        adapted = _adapt(as_skill(skill, self) if as_skill else skill)
        definition = adapted.definition
        return Registration(adapted, definition, ParameterValidator(definition))

    def _add(self, registration: Registration) -> None:
        adapted, definition = registration.skill, registration.definition
        if earlier := self._registrations.get(definition.name):
            raise ConfigError(
                f"Two skills are named {definition.name}: {_source_location(earlier.skill)} and "
                f"{_source_location(adapted)}. Rename one of them."
            )
        self._registrations[definition.name] = registration

    def get(self, name: str) -> SkillProtocol | None:
        """Return the skill of that name, if there is one."""
        registration = self._registrations.get(name)
        return registration.skill if registration else None

    def resolve(self, name: str) -> Registration:
        """Find a skill, or raise `SkillNotFoundError` with the nearest names."""
        if registration := self._registrations.get(name):
            return registration
        shown = name[:100]
        near = difflib.get_close_matches(shown, self._registrations)
        advice = (
            f"Did you mean {' or '.join(near)}?" if near else "List the skills for their names."
        )
        raise SkillNotFoundError(f"No skill is named {shown!r}. {advice}", near=near)

    def list_skills(
        self, category: str | None = None, permissions: Collection[str] | None = None
    ) -> list[SkillDefinition]:
        """List definitions: all, those of a category, or those that `permissions` suffice for."""
        held = None if permissions is None else permission_set(permissions)
        return [
            definition
            for definition in (entry.definition for entry in self._registrations.values())
            if category in (None, definition.category)
            and (held is None or held.issuperset(definition.permissions))
        ]

    def get_schemas(
        self,
        *,
        format: Format = "openai",
        strict: bool = False,
        category: str | None = None,
        permissions: Collection[str] | None = None,
    ) -> list[dict[str, Any]]:
        """Describe the skills of `list_skills`, as the `tools` of a request to a model."""
        listed = self.list_skills(category, permissions)
        return [function_schema(definition, format, strict) for definition in listed]


def _adapt(candidate: Any) -> SkillProtocol:
    if inspect.isclass(candidate):
        name = candidate.__name__
        raise ConfigError(f"{name} is a class. Register an instance: {name}(...).")
    if is_marked(candidate):
        return FunctionSkill(candidate)
    if isinstance(candidate, SkillProtocol) and isinstance(candidate.definition, SkillDefinition):
        if not inspect.iscoroutinefunction(candidate.execute):
            raise ConfigError(
                f"{_source_location(candidate)} has a sync execute(). Make it `async def`."
            )
        return candidate
    raise ConfigError(
        f"{getattr(candidate, '__name__', type(candidate).__name__)} is not a function skill. "
        "Decorate a function with @skill, or subclass AbstractSkill."
    )


def _source_location(skill: SkillProtocol) -> str:
    source = skill.tool if isinstance(skill, ToolSkillAdapter) else skill
    owner = source.function if isinstance(source, FunctionSkill) else type(source)
    code = getattr(inspect.unwrap(getattr(owner, "execute", owner)), "__code__", None)
    where = f"{code.co_filename}:{code.co_firstlineno}" if code else owner.__module__
    return f"{getattr(owner, '__qualname__', owner)} ({where})"
