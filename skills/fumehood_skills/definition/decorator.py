"""`@skill` and `@skill_param`: make a function skill of a plain function."""

import copy
import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast, overload

from ..errors import ConfigError
from ..threads import run_in_thread
from .base import AbstractSkill
from .parameter_overrides import UNSET, ParameterOverride, apply_overrides
from .schema import describe
from .skill_definition import SkillDefinition

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "__fumehood_skill__"
_PARAMETERS = "__fumehood_parameters__"


@dataclass(frozen=True)
class _Options:
    declared: SkillDefinition
    input_schema: dict[str, Any] | None
    examples: Sequence[Mapping[str, Any]]


@overload
def skill(name: F, /) -> F: ...
@overload
def skill(
    name: str | None = None,
    description: str | None = None,
    category: str = "general",
    input_schema: dict[str, Any] | None = None,
    permissions: Collection[str] = (),
    cacheable: bool = False,
    max_retries: int = 0,
    timeout_seconds: float | None = 30,
    requires_confirmation: bool = False,
    examples: Sequence[Mapping[str, Any]] = (),
    requires: Collection[str] = (),
    produces: Collection[str] = (),
    invalidates: Collection[str] = (),
) -> Callable[[F], F]: ...
def skill(
    name: str | Callable[..., Any] | None = None,
    description: str | None = None,
    category: str = "general",
    input_schema: dict[str, Any] | None = None,
    permissions: Collection[str] = (),
    cacheable: bool = False,
    max_retries: int = 0,
    timeout_seconds: float | None = 30,
    requires_confirmation: bool = False,
    examples: Sequence[Mapping[str, Any]] = (),
    requires: Collection[str] = (),
    produces: Collection[str] = (),
    invalidates: Collection[str] = (),
) -> Any:
    """Mark a sync or async function as a skill. It stays a plain function that tests can call.

    Args:
        name: Defaults to the function's name.
        description: Defaults to the docstring.
        category: A label to list skills by.
        input_schema: A JSON Schema to use in place of the one read from the hints.
        permissions: The caller must hold every one.
        cacheable: Whether a result may answer the same user's equal calls.
        max_retries: How often to try again after a timeout or an unplanned exception.
        timeout_seconds: The deadline of each attempt, or `None` for no deadline.
        requires_confirmation: Whether the user must agree to each call.
        examples: Mappings of `params` and, optionally, the `output` that they give.
        requires: States that the session must hold.
        produces: States that success adds.
        invalidates: States that success removes.
    """
    given = name if isinstance(name, str) else None

    def mark(function: F) -> F:
        chosen = getattr(function, "__name__", "") if given is None else given
        declared = SkillDefinition(
            name=chosen,
            description=description or "",
            category=category,
            permissions=permissions,
            cacheable=cacheable,
            max_retries=max_retries,
            timeout_seconds=timeout_seconds,
            requires_confirmation=requires_confirmation,
            requires=requires,
            produces=produces,
            invalidates=invalidates,
        )
        marked = _wrapper(function)
        setattr(marked, _MARK, _Options(declared, input_schema, examples))
        return marked

    return mark(name) if callable(name) else mark


def skill_param(
    name: str,
    type: str | type | None = None,
    description: str | None = None,
    required: bool | None = None,
    default: Any = UNSET,
    enum: Sequence[Any] | None = None,
    min_value: float | None = None,
    max_value: float | None = None,
    max_length: int | None = None,
) -> Callable[[F], F]:
    """Add to what the hints say of one parameter. It goes above or below `@skill`.

    Args:
        name: A parameter of the function, or any name if it takes `**kwargs`.
        type: A JSON Schema type such as "integer", or the Python type for one.
        description: Replaces the docstring's.
        required: Defaults to whether the parameter lacks a default.
        default: Passed when a call through the executor leaves the parameter out.
        enum: The only values allowed.
        min_value: The least number allowed.
        max_value: The greatest number allowed.
        max_length: The most characters of a string, or items of a list.
    """
    parameter = ParameterOverride(
        name, type, description, required, default, enum, min_value, max_value, max_length
    )

    def mark(function: F) -> F:
        marked = _wrapper(function)
        setattr(marked, _PARAMETERS, (parameter, *getattr(function, _PARAMETERS, ())))
        return marked

    return mark


def _wrapper(function: F) -> F:
    """Return a wrapper to put the mark on.

    A bound method cannot take an attribute, and one function may serve as several skills.
    """
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ConfigError(
            f"{function.__name__} yields, and a skill gives one result. Return a list."
        )

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    wrapper = call_async if inspect.iscoroutinefunction(function) else call
    return cast(F, functools.wraps(function)(wrapper))


def is_marked(candidate: object) -> bool:
    """Whether `@skill` was applied to it."""
    return isinstance(getattr(candidate, _MARK, None), _Options)


class FunctionSkill(AbstractSkill):
    """A marked function, as the executor sees it.

    It is made at registration, so that decorators above `@skill` apply, methods are bound, and
    hints may name classes that the module defines further down.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        options: _Options = getattr(function, _MARK)
        self.function = function
        self._schema = schema = describe(function)
        self._is_async = inspect.iscoroutinefunction(function)
        parameters: tuple[ParameterOverride, ...] = getattr(function, _PARAMETERS, ())
        self._defaults = {p.name: p.default for p in parameters if p.default is not UNSET}
        base = schema.parameters_schema if options.input_schema is None else options.input_schema
        self._definition = replace(
            options.declared,
            description=options.declared.description or schema.description,
            parameters_schema=apply_overrides(options.declared.name, base, schema, parameters),
            returns_schema=schema.returns_schema,
            examples=options.examples,
        )

    @property
    def definition(self) -> SkillDefinition:
        return self._definition

    async def execute(self, /, **params: Any) -> Any:
        if self._defaults:
            params = copy.deepcopy(self._defaults) | params
        kwargs = self._schema.coerce(params)
        args = self._schema.take_positional(kwargs)
        call = functools.partial(self.function, *args, **kwargs)
        output = call() if self._is_async else await run_in_thread(call, self._definition.name)
        return await output if inspect.isawaitable(output) else output
