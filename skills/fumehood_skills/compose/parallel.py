"""Steps that run at once, on the same parameters."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ..definition.registry import SkillRegistry
from ..errors import ConfigError, ParameterFault, SkillError, SkillValidationError
from .composition import Composition, Options, Step
from .parameters import Params, Schema, merge, select
from .run import CompositionRun, label, schema_of


class ParallelSkills(Composition):
    """Runs steps at once, and returns their outputs by name, or by the keys of a mapping.

    A failure cancels no other step, which might be halfway through a write. Once all have ended,
    the first failure in the list is the error. With `partial=True`, failures go under `_errors`
    in the output, as long as one step succeeded.
    """

    def __init__(
        self,
        steps: "Iterable[Step] | Mapping[str, Step]",
        *,
        partial: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self._partial = partial
        given = self._listed(steps.values() if isinstance(steps, Mapping) else steps)
        checked = [self._checked(step) for step in given]
        keys = list(steps) if isinstance(steps, Mapping) else [label(step) for step in checked]
        self._steps = dict(zip(map(str, keys), checked, strict=True))
        if len(self._steps) < len(checked):
            raise ConfigError(
                f"Two steps of {self.label} share a name, so one output would be lost. Pass a "
                "mapping from output keys to steps."
            )

    def _infer_schema(self, registry: SkillRegistry | None) -> Schema:
        return merge([schema_of(step, registry) for step in self._steps.values()])

    async def _run(self, run: CompositionRun, params: Params) -> Any:
        taken = select(params, self.parameters_schema(run.executor.registry))
        if unused := [
            ParameterFault(key, "no step takes it") for key in params if key not in taken
        ]:
            raise SkillValidationError.of(self.label, unused)
        async with asyncio.TaskGroup() as group:
            tasks = {
                key: group.create_task(_attempt(run, step, params))
                for key, step in self._steps.items()
            }
        outcomes = {key: task.result() for key, task in tasks.items()}
        errors = {key: each for key, each in outcomes.items() if isinstance(each, SkillError)}
        outputs = {key: each for key, each in outcomes.items() if key not in errors}
        failures = {key: run.failure(self._steps[key], error) for key, error in errors.items()}
        if not failures:
            return outputs
        if not (self._partial and outputs):
            raise next(iter(failures.values()))
        report = {key: {"code": e.code, "message": e.message} for key, e in failures.items()}
        return outputs | {"_errors": report}


async def _attempt(run: CompositionRun, step: Step, params: Params) -> Any:
    try:
        return await run.call(step, select(params, run.schema(step)))
    except SkillError as error:
        return error
