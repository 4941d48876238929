"""The tools of one server."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fumehood_skills.definition.schema import describe
from fumehood_skills.errors import ConfigError

from ...errors import ToolNotFoundError
from ...models import StateTransition, ToolDefinition
from ...models.source_location import SourceLocation
from ...suggestions import near_names, suggest
from .signature import written_signature


class ToolRegistry:
    """Tools by name. Iterating gives their definitions, in the order they were registered."""

    def __init__(self) -> None:
        self._tools: dict[str, ToolDefinition] = {}
        self._places: dict[str, SourceLocation] = {}

    def add(
        self,
        function: Callable[..., Any],
        requires: Iterable[str] = (),
        produces: Iterable[str] = (),
        invalidates: Iterable[str] = (),
        *,
        name: str | None = None,
        invalidates_on_failure: bool = False,
    ) -> ToolDefinition:
        """Register a module-level function, described by its hints and docstring."""
        origin = _importable_origin(function)
        schema = describe(function)
        definition = ToolDefinition(
            name=function.__name__ if name is None else name,
            description=schema.description,
            module=function.__module__ or origin.module,
            state_transition=StateTransition(
                requires, produces, invalidates, invalidates_on_failure=invalidates_on_failure
            ),
            function=function.__name__,
            parameters_schema=schema.parameters_schema,
            returns_schema=schema.returns_schema,
            signature=written_signature(function, origin.namespace),
            origin=origin,
        )
        return self._register(definition)

    def register_tool(self, definition: ToolDefinition) -> ToolDefinition:
        """Register a tool by its definition. The host never imports its module."""
        if not isinstance(definition, ToolDefinition):
            raise ConfigError(
                f"register_tool takes a ToolDefinition, not {definition!r}. "
                "For a function, call add(function)."
            )
        return self._register(definition)

    def get(self, name: str) -> ToolDefinition:
        """Return the tool of that name, or raise `ToolNotFoundError`."""
        if name not in self._tools:
            near = near_names(name, self._tools)
            advice = suggest(near, "List or search the server's tools to find its name.")
            raise ToolNotFoundError(f"There is no tool named {name!r}. {advice}", near=near)
        return self._tools[name]

    def registered_at(self, name: str) -> SourceLocation:
        """Return the line that registered a tool."""
        return self._places[self.get(name).name]

    def __iter__(self) -> Iterator[ToolDefinition]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def __contains__(self, name: object) -> bool:
        return name in self._tools

    def _register(self, definition: ToolDefinition) -> ToolDefinition:
        caller = inspect.currentframe()
        for _ in range(2):  # Up through `add` or `register_tool`, to the code that called it.
            caller = caller and caller.f_back
        assert caller
        place = SourceLocation.at(caller.f_code, caller.f_lineno, caller.f_globals)
        if first := self._tools.get(definition.name):
            raise ConfigError(
                f"Two tools are named {first.name}: {first.module}.{first.function}, registered at "
                f"{self._places[first.name]}, and {definition.module}.{definition.function}, "
                f"registered at {place}. Remove one, or give it another name with name=."
            )
        self._tools[definition.name] = definition
        self._places[definition.name] = place
        return definition


def _importable_origin(function: Callable[..., Any]) -> SourceLocation:
    """Refuse what the sandbox could not get by importing a module and reading one attribute."""
    name = getattr(function, "__name__", None)
    qualified = getattr(function, "__qualname__", name) or ""
    fix = "Write a function with def at the top level of a module, and add that."
    if not callable(function) or name is None:
        raise ConfigError(f"{function!r} cannot be a tool: it is not a named function. {fix}")
    origin = SourceLocation.of(function)
    module = sys.modules.get(getattr(function, "__module__", ""))
    if name == "<lambda>":
        fault = "it is a lambda"
    elif inspect.ismethod(function):
        fault = "it is a bound method, and its object stays on the host"
    elif origin.namespace.get(name) is function or getattr(module, name, None) is function:
        return origin
    elif "<locals>" in qualified:
        fault = "it is defined inside another function"
        fix += " If a decorator made it, use functools.wraps in the decorator."
    elif "." in qualified:
        fault = "it is a method"
    else:
        fault = f"its module's {name} is not this function"
        fix = "Put any decorator on the def itself, and call add(function) on a line below it."
    raise ConfigError(f"{qualified} cannot be a tool: {fault}. {fix}")
