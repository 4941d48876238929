"""Steps in a row, each fed the output of the one before."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from ..definition.registry import SkillRegistry
from .composition import Composition, Options, Step
from .parameters import Params, Schema, from_output
from .run import CompositionRun, schema_of


class SkillChain(Composition):
    """Runs steps in order, stops at the first failure, and returns the last output.

    A step written as `(step, {"old": "new"})` has those keys of its output renamed.
    """

    def __init__(
        self, steps: Iterable["Step | tuple[Step, Mapping[str, str]]"], **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        pairs = [each if isinstance(each, tuple) else (each, {}) for each in self._listed(steps)]
        self._steps = [(self._checked(step), dict(renames)) for step, renames in pairs]

    def _infer_schema(self, registry: SkillRegistry | None) -> Schema:
        return schema_of(self._steps[0][0], registry)

    async def _run(self, run: CompositionRun, params: Params) -> Any:
        output: Any = None
        for position, (step, renames) in enumerate(self._steps):
            with run.naming_failures(step):
                given = from_output(output, run.schema(step)) if position else params
                output = await run.call(step, given)
            if isinstance(output, dict):
                kept = {key: value for key, value in output.items() if key not in renames}
                output = kept | {new: output[old] for old, new in renames.items() if old in output}
        return output
