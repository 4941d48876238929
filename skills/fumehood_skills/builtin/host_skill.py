"""The base class of the built-in skills that run on the host."""

from functools import cached_property
from typing import Any, ClassVar

from ..definition.base import AbstractSkill
from ..definition.schema import describe
from ..definition.skill_definition import SkillDefinition
from ..errors import ConfigError, ParameterFault, SkillValidationError
from .config import SkillsConfig


class HostSkill(AbstractSkill):
    """A skill that is set up by a `SkillsConfig`. Its schema is read from `execute`."""

    name: ClassVar[str]
    category: ClassVar[str]
    permissions: ClassVar[tuple[str, ...]] = ()

    def __init__(self, config: SkillsConfig | None = None) -> None:
        self._config = config or SkillsConfig()
        self._timeout_seconds: float | None = 30

    @cached_property
    def definition(self) -> SkillDefinition:
        """The skill's name, schemas and rules."""
        schema = describe(self.execute)
        properties: dict[str, Any] = schema.parameters_schema["properties"]
        if "text" in properties:
            properties["text"]["maxLength"] = self._config.max_text_length
        return SkillDefinition(
            name=self.name,
            description=schema.description,
            parameters_schema=schema.parameters_schema,
            returns_schema=schema.returns_schema,
            category=self.category,
            permissions=self.permissions,
            timeout_seconds=self._timeout_seconds,
        )

    def _invalid(self, parameter: str, message: str) -> SkillValidationError:
        return SkillValidationError.of(self.name, [ParameterFault(parameter, message)])

    def _missing_service(self, service: str, settings: str) -> ConfigError:
        return ConfigError(
            f"{self.name} needs {service}. Set {settings} in SkillsConfig ([skills] in "
            f"fumehood.toml), or take {self.name} out of builtin_skills."
        )
