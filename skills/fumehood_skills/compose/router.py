"""One step out of several, chosen by the parameters."""

from collections.abc import Callable, Iterable
from typing import Any, Self, Unpack

from ..errors import SkillError
from .composition import Composition, Options, Step
from .parameters import Params, select
from .run import CompositionRun, label

Condition = Callable[[Params], object]


class SkillRouter(Composition):
    """Runs the first `(step, condition)` whose condition holds, or else the fallback."""

    def __init__(
        self,
        routes: Iterable[tuple[Step, Condition]] = (),
        *,
        fallback: "Step | None" = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self._fallback = None if fallback is None else self._checked(fallback)
        self._routes: list[tuple[Step, Condition]] = []
        for step, condition in self._listed(routes, may_be_empty=True):
            self.add_route(step, condition)

    def add_route(self, skill: Step, condition: Condition) -> Self:
        """Add a route, to be tried after the others. The condition may be async."""
        self._routes.append((self._checked(skill), condition))
        return self

    async def _run(self, run: CompositionRun, params: Params) -> Any:
        step = await self._choose(run, params)
        with run.naming_failures(step):
            return await run.call(step, select(params, run.schema(step)))

    async def _choose(self, run: CompositionRun, params: Params) -> Step:
        for step, condition in self._routes:
            # A condition that breaks is an error: going on would run a skill nobody chose.
            with run.naming_failures(step):
                if await run.evaluate(condition, params, "condition"):
                    return step
        if self._fallback is None:
            tried = ", ".join(label(step) for step, _ in self._routes) or "it has none"
            raise SkillError(
                f"No route of {self.label} fits these parameters ({tried}). Change them, or give "
                "the router a fallback.",
                code="no-route",
            )
        return self._fallback
