"""Makes a function skill of another framework's tool object."""

import functools
import inspect
from typing import Any

from ..errors import ConfigError
from ..threads import run_in_thread
from .base import AbstractSkill
from .skill_definition import SkillDefinition

_NEEDED = ("name", "description", "parameters_schema", "execute")


class ToolSkillAdapter(AbstractSkill):
    """Wraps an object with `name`, `description`, `parameters_schema` and `execute(**params)`.

    `execute` may be sync or async. `options` are further fields of `SkillDefinition`.
    """

    def __init__(self, tool: Any, **options: Any) -> None:
        if lacking := [name for name in _NEEDED if not hasattr(tool, name)]:
            raise ConfigError(
                f"{type(tool).__name__} cannot be adapted to a skill. "
                f"Give it: {', '.join(lacking)}."
            )
        self.tool = tool
        own = {name: getattr(tool, name) for name in _NEEDED[:-1]}
        self._definition = SkillDefinition(**own | options)

    @property
    def definition(self) -> SkillDefinition:
        """The tool's name, description and schema, with the options laid over them."""
        return self._definition

    async def execute(self, /, **params: Any) -> Any:
        """Call the tool. A sync one runs in a thread."""
        call = functools.partial(self.tool.execute, **params)
        is_async = inspect.iscoroutinefunction(self.tool.execute)
        output = call() if is_async else await run_in_thread(call, self._definition.name)
        return await output if inspect.isawaitable(output) else output
