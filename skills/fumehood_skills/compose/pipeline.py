"""Stages in a row that read from, and add to, one context."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self, Unpack

from ..errors import SkillError
from .composition import Composition, Options, Step
from .parameters import Params, select
from .run import CompositionRun, label

Transform = Callable[[Params], Params | Awaitable[Params]]


@dataclass(frozen=True)
class Stage:
    """One stage of a `SkillPipeline`.

    Attributes:
        transform: Makes the skill's parameters from the context. Without it, the skill gets the
            keys of the context that it takes.
        output_key: Where the output goes. Without it, an object is merged into the context, and
            any other output goes under the skill's name.
    """

    skill: Step
    _: KW_ONLY
    transform: Transform | None = None
    output_key: str | None = None


class SkillPipeline(Composition):
    """Runs stages in order over a context that starts as the parameters, and returns it."""

    def __init__(self, stages: Iterable["Stage | Step"] = (), **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._stages: list[Stage] = []
        for each in self._listed(stages, may_be_empty=True):
            stage = each if isinstance(each, Stage) else Stage(each)
            self.add_stage(stage.skill, transform=stage.transform, output_key=stage.output_key)

    def add_stage(
        self, skill: Step, *, transform: Transform | None = None, output_key: str | None = None
    ) -> Self:
        """Add a `Stage` at the end."""
        self._stages.append(Stage(self._checked(skill), transform=transform, output_key=output_key))
        return self

    async def _run(self, run: CompositionRun, params: Params) -> Any:
        context = dict(params)
        for stage in self._stages:
            with run.naming_failures(stage.skill):
                output = await run.call(stage.skill, await _parameters(run, stage, context))
            if stage.output_key is None and isinstance(output, dict):
                context |= output
            else:
                context[stage.output_key or label(stage.skill)] = output
        return context


async def _parameters(run: CompositionRun, stage: Stage, context: Params) -> Params:
    if stage.transform is None:
        return select(context, run.schema(stage.skill))
    params = await run.evaluate(stage.transform, context, "transform")
    if not isinstance(params, dict):
        raise SkillError(
            f"Its transform returned {type(params).__name__}. Return a dict of parameters.",
            code="skill-crashed",
            status=500,
        )
    return params
