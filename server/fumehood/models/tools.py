"""What is known about one tool."""

import keyword
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from fumehood_skills.errors import ConfigError

from .source_location import SourceLocation


@dataclass(frozen=True, init=False)
class StateTransition:
    """The states a tool needs, and those that a successful call adds and drops.

    With `invalidates_on_failure`, a call that starts and then fails drops its states too.
    """

    requires: frozenset[str]
    produces: frozenset[str]
    invalidates: frozenset[str]
    invalidates_on_failure: bool

    def __init__(
        self,
        requires: Iterable[str] = (),
        produces: Iterable[str] = (),
        invalidates: Iterable[str] = (),
        *,
        invalidates_on_failure: bool = False,
    ) -> None:
        object.__setattr__(self, "requires", _states("requires", requires))
        object.__setattr__(self, "produces", _states("produces", produces))
        object.__setattr__(self, "invalidates", _states("invalidates", invalidates))
        object.__setattr__(self, "invalidates_on_failure", invalidates_on_failure)

    def step(self, name: str) -> dict[str, Any]:
        """Return the planner's step for a call named `name` that makes this transition."""
        return {
            "name": name,
            "requires": sorted(self.requires),
            "produces": sorted(self.produces),
            "invalidates": sorted(self.invalidates),
        }


@dataclass(frozen=True)
class ToolDefinition:
    """A tool that the sandbox finds as the attribute `function` (by default `name`) of `module`.

    `signature` is the text that follows the name, such as `(smiles: str) -> dict`. `origin` is set
    by `ToolRegistry.add`, since a script cannot be found again by its module's name.
    """

    name: str
    description: str
    module: str
    state_transition: StateTransition = field(default_factory=StateTransition)
    _: KW_ONLY
    function: str = ""
    parameters_schema: dict[str, Any] | None = field(default=None, hash=False)
    returns_schema: dict[str, Any] | None = field(default=None, hash=False)
    signature: str = "(...)"
    origin: SourceLocation | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "function", self.function or self.name)
        for name in (self.name, self.function):
            if not _is_identifier(name):
                raise ConfigError(
                    f"{name!r} cannot name a tool, because code calls a tool by its name. "
                    "Use a Python identifier that is not a keyword, such as parse_molecule."
                )
        if self.origin is None and not _is_module_name(self.module):
            raise ConfigError(
                f"The module of the tool {self.name} is {self.module!r}. "
                "Give the name that an import statement would use, such as 'my_pack.tools'."
            )
        if not isinstance(self.state_transition, StateTransition):
            raise ConfigError(
                f"The state_transition of the tool {self.name} is {self.state_transition!r}. "
                "Pass StateTransition(requires=..., produces=...), or leave it out."
            )


def _is_identifier(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)


def _is_module_name(name: object) -> bool:
    return isinstance(name, str) and all(part.isidentifier() for part in name.split("."))


def _states(role: str, given: Iterable[str]) -> frozenset[str]:
    states = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for state in states:
        if not isinstance(state, str) or not state.strip():
            raise ConfigError(
                f"{role} holds {state!r}, which is not a state. "
                f"Name each state with text, such as {role}={{'chemistry.molecule_parsed'}}."
            )
    return frozenset(states)
