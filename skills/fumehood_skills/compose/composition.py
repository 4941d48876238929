"""The base class of chains, parallel groups, pipelines and routers."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypedDict, TypeVar, Union, Unpack

from ..definition.registry import SkillRegistry
from ..definition.skill_definition import SkillDefinition
from ..errors import ConfigError, ParameterFault, SkillError, SkillValidationError
from ..execution.executor import SkillExecutor, current_call
from ..result import Err, Ok, Result, SkillResult
from .parameters import Params, Schema, open_schema
from .run import CompositionRun

T = TypeVar("T")
Step: TypeAlias = Union[str, "Composition"]

_RULES = ("permissions", "requires_confirmation", "timeout_seconds")
_under_way: ContextVar[tuple["Composition", ...]] = ContextVar("fumehood_compositions", default=())


class Options(TypedDict, total=False):
    """The keywords of every composition. All but `executor` describe it as a skill."""

    executor: SkillExecutor | None
    name: str
    description: str
    category: str
    input_schema: Schema
    permissions: Collection[str]
    requires_confirmation: bool
    timeout_seconds: float | None


class Composition(ABC):
    """Steps that run as one: the base of chains, parallel groups, pipelines and routers."""

    def __init__(self, **options: Unpack[Options]) -> None:
        kind = type(self).__name__
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            known = ", ".join(Options.__annotations__)
            raise ConfigError(f"{kind} has no option {unknown[0]}. It takes: {known}.")
        self.executor = options.get("executor")
        self.label = options.get("name", kind)
        self._options = options
        if self.executor_rules and "name" not in options:
            raise ConfigError(
                f"Only an executor enforces {self.executor_rules[0]}. Give this {kind} a name= and "
                "a description=, and register it."
            )

    @property
    def executor_rules(self) -> list[str]:
        """The options given that apply only when an executor calls this as a registered skill."""
        return [rule for rule in _RULES if self._options.get(rule)]

    @property
    def definition(self) -> SkillDefinition:
        """The composition as a skill. Raises `ConfigError` without a name and a description."""
        options = self._options
        if not (options.get("name") and options.get("description")):
            raise ConfigError(f"{self.label} cannot be a skill yet. Pass name= and description=.")
        return SkillDefinition(
            name=options["name"],
            description=options["description"],
            parameters_schema=self.parameters_schema(None),
            category=options.get("category", "general"),
            permissions=options.get("permissions", ()),
            requires_confirmation=options.get("requires_confirmation", False),
            timeout_seconds=options.get("timeout_seconds"),
        )

    def parameters_schema(self, registry: SkillRegistry | None) -> Schema:
        """Return `input_schema`, or else what can be told from the steps that are registered."""
        own_registry = self.executor.registry if self.executor else registry
        return self._options.get("input_schema") or self._infer_schema(own_registry)

    def as_skill(self, registry: SkillRegistry) -> "ComposedSkill":
        """Return the form that a registry holds."""
        schema = self.parameters_schema(registry)
        return ComposedSkill(self, replace(self.definition, parameters_schema=schema))

    async def execute(
        self,
        params: Params,
        /,
        user_id: str | None = None,
        session_id: str | None = None,
        *,
        executor: SkillExecutor | None = None,
    ) -> Result[SkillResult, SkillError]:
        """Run the steps. Inside a running skill, the caller and executor default to that skill's.

        A step that fails comes back as a `SkillStepError` in an `Err`.
        """
        call = current_call()
        if user_id is None:
            user_id = call.user_id
        if session_id is None and user_id == call.user_id:
            session_id = call.session_id
        outer = _under_way.get()
        token = _under_way.set((*outer, self))
        started = time.perf_counter()
        try:
            executor = executor or self.executor or call.executor
            if executor is None:
                raise _misconfigured(f"{self.label} has no executor. Pass executor=.")
            if self in outer:
                loop = " > ".join(each.label for each in (*outer[outer.index(self) :], self))
                message = f"{self.label} leads back to itself ({loop}). Remove one of those steps."
                raise SkillError(message, code="skill-cycle", status=500)
            if not isinstance(params, dict):
                problem = f"they must be a JSON object, not {type(params).__name__}"
                raise SkillValidationError.of(self.label, [ParameterFault("", problem)])
            run = CompositionRun(self.label, executor, user_id, session_id)
            output = await self._run(run, params)
        except SkillError as error:
            return Err(error)
        finally:
            _under_way.reset(token)
        return Ok(
            SkillResult(
                skill_name=self.label,
                output=output,
                duration_ms=(time.perf_counter() - started) * 1000,
                metadata={"steps": run.completed},
            )
        )

    @abstractmethod
    async def _run(self, run: CompositionRun, params: Params) -> Any:
        """Call the steps through `run`, and return the composition's output.

        Raises:
            SkillError: A step failed, or `params` do not fit. `execute` returns it in an `Err`.
        """

    def _infer_schema(self, registry: SkillRegistry | None) -> Schema:
        """Derive the parameters from the steps. By default, any are accepted."""
        return open_schema()

    def _checked(self, step: Step) -> Step:
        """Return a step, or raise `ConfigError` if it cannot be one."""
        if not isinstance(step, str | Composition):
            raise ConfigError(
                f"{self.label} was given a {type(step).__name__} as a step. Register the skill, "
                "and pass its name."
            )
        if isinstance(step, Composition) and step.executor_rules:
            raise ConfigError(
                f"{step.label} has {step.executor_rules[0]}, which only an executor enforces. "
                f"Register it, and give {self.label} its name."
            )
        return step

    def _listed(self, steps: Iterable[T], *, may_be_empty: bool = False) -> list[T]:
        if isinstance(steps, str) or not ((listed := list(steps)) or may_be_empty):
            raise ConfigError(f'{self.label} needs a list of steps, such as ["first", "second"].')
        return listed


@dataclass(frozen=True)
class ComposedSkill:
    """A composition as a registry holds it.

    It passes the parameters as one dict, so one named `user_id` cannot change the caller.
    """

    composition: Composition
    definition: SkillDefinition

    async def execute(self, /, **params: Any) -> Result[SkillResult, SkillError]:
        return await self.composition.execute(params)


def _misconfigured(message: str) -> SkillError:
    return SkillError(message, code=ConfigError.code, status=ConfigError.status)
