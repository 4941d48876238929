"""Calls the steps of a composition for one caller, and records how far it got."""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..definition.registry import SkillRegistry
from ..errors import FumehoodError, SkillError
from ..execution.executor import SkillExecutor
from ..result import Result, SkillResult
from .failure import SkillStepError
from .parameters import Params, Schema, copy_json, open_schema

logger = logging.getLogger("fumehood.skills")


class NestedStep(Protocol):
    """What a run needs of a composition that is a step of another."""

    label: str
    executor: SkillExecutor | None

    def parameters_schema(self, registry: SkillRegistry | None) -> Schema:
        """Return the JSON Schema of its parameters, looking its own steps up in `registry`."""

    async def execute(
        self,
        params: Params,
        /,
        user_id: str | None = None,
        session_id: str | None = None,
        *,
        executor: SkillExecutor | None = None,
    ) -> Result[SkillResult, SkillError]:
        """Run its steps for that user and session. A failure is returned as an `Err`."""


def label(step: str | NestedStep) -> str:
    """Return the name by which errors and outputs refer to a step."""
    return step if isinstance(step, str) else step.label


def schema_of(step: str | NestedStep, registry: SkillRegistry | None) -> Schema:
    """Return the parameters of a step. One that is not registered yet may take any."""
    if not isinstance(step, str):
        return step.parameters_schema(registry)
    if registry is None or registry.get(step) is None:
        return open_schema()
    return registry.resolve(step).definition.parameters_schema


@dataclass
class CompositionRun:
    """One call of a composition. `completed` names the steps that have finished."""

    composition: str
    executor: SkillExecutor
    user_id: str | None
    session_id: str | None
    completed: list[str] = field(default_factory=list)

    def schema(self, step: str | NestedStep) -> Schema:
        """Return the parameters of a step that is about to run, which must exist by now."""
        if isinstance(step, str):
            self.executor.registry.resolve(step)
        return schema_of(step, self.executor.registry)

    async def call(self, step: str | NestedStep, params: Params) -> Any:
        """Return the output of a step, or raise its error."""
        params = copy_json(params)
        if isinstance(step, str):
            result = await self.executor.execute(step, params, self.user_id, self.session_id)
        else:
            result = await step.execute(
                params, self.user_id, self.session_id, executor=step.executor or self.executor
            )
        output = result.unwrap().output
        self.completed.append(label(step))
        return output

    async def evaluate(self, function: Callable[[Params], Any], params: Params, role: str) -> Any:
        """Call a transform or a condition, and treat its faults as the executor would a skill's."""
        try:
            value = function(copy_json(params))
            return await value if inspect.isawaitable(value) else value
        except SkillError:
            raise
        except FumehoodError as error:
            raise SkillError(error.message, code=error.code, status=error.status) from error
        except Exception as error:
            logger.exception("A %s of %s failed", role, self.composition)
            message = f"Its {role} failed unexpectedly. The host's log has the cause."
            raise SkillError(message, code="skill-crashed", status=500) from error

    @contextmanager
    def naming_failures(self, step: str | NestedStep) -> Iterator[None]:
        """Turn any `SkillError` raised within into a `SkillStepError` that names the step."""
        try:
            yield
        except SkillError as error:
            raise self.failure(step, error) from error

    def failure(self, step: str | NestedStep, error: SkillError) -> SkillStepError:
        return SkillStepError(self.composition, label(step), error, self.completed)
