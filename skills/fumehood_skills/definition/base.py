"""The two ways to write a function skill as a class."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, runtime_checkable

from .skill_definition import SkillDefinition
from .validation import ParameterValidator


@runtime_checkable
class SkillProtocol(Protocol):
    """The interface of a function skill, for classes that do not inherit `AbstractSkill`."""

    @property
    def definition(self) -> SkillDefinition:
        """The skill's name, schemas and rules. A registry reads it once."""

    async def execute(self, *args: Any, **kwargs: Any) -> Any:
        """Do the work, given the validated parameters as keywords.

        Return the output, a `SkillResult`, or either in an `Ok`. To fail with a message for the
        caller, raise a `SkillError` or return it in an `Err`. Any other exception is logged, and
        the caller is told only that the skill crashed. The call is cancelled at its deadline.
        """


class AbstractSkill(ABC):
    """The base class of function skills that keep state, such as a connection."""

    @property
    @abstractmethod
    def definition(self) -> SkillDefinition:
        """The skill's name, schemas and rules. A registry reads it once."""

    # `*args` is only here so that type checkers let an override name its own parameters.
    @abstractmethod
    async def execute(self, *args: Any, **kwargs: Any) -> Any:
        """Do the work, given the validated parameters as keywords.

        Return the output, a `SkillResult`, or either in an `Ok`. To fail with a message for the
        caller, raise a `SkillError` or return it in an `Err`.
        """

    def validate(self, params: dict[str, Any]) -> list[str]:
        """Return what is wrong with the parameters, by the schema.

        Override it for rules that a schema cannot state. The executor checks the schema first,
        whatever the override does.
        """
        return [str(fault) for fault in ParameterValidator(self.definition).faults(params)]
