"""The reasons for which a tool cannot be shipped, each with its fix."""

import builtins
from collections.abc import Iterable

from fumehood_skills.errors import ConfigError

from ...models import ToolDefinition
from ...suggestions import near_names, suggest
from .module import Module
from .statements import Statement


def check_defined(tool: ToolDefinition, module: Module) -> None:
    """Refuse a tool that its module, as it is on disk now, cannot be offering."""
    check_available(tool, module, tool.function)
    if module.binders(tool.function) or module.star_imports:
        return
    if module.binders("__getattr__") or any("globals" in s.names.reads for s in module.statements):
        return
    advice = suggest(near_names(tool.function, module.bound), "Define it there with def.")
    raise ConfigError(
        f"The tool {tool.name} should be {tool.function} in {module}, "
        f"but the top level of that file has no such name. {advice}"
    )


def check_available(tool: ToolDefinition, module: Module, name: str) -> None:
    """Refuse a name that has a value on the host and would have none in the sandbox."""
    if module.binders(name) or hasattr(builtins, name):
        return
    if module.only_main_binds(name):
        raise ConfigError(
            f"The tool {tool.name} needs {name}, which {module} sets only under "
            '`if __name__ == "__main__"`. That block does not run in the sandbox, '
            "so move the definition above it."
        )
    if module.cell and not module.star_imports and name in module.cell[0].namespace:
        raise ConfigError(
            f"The tool {tool.name} needs {name}, which is not defined in its own cell, {module}. "
            "Define or import it in that cell, or move the tool to a .py file."
        )


def needs_host(tool: ToolDefinition, trail: Iterable[tuple[Module, Statement]]) -> ConfigError:
    lines = "".join(
        f"\n  {module}:{statement.line}: {', '.join(sorted(statement.names.binds)) or '...'}"
        for module, statement in dict.fromkeys(trail)
    )
    return ConfigError(
        f"The tool {tool.name} needs fumehood, which the sandbox does not have. Keep the tool and "
        "what it uses free of fumehood, or make it a function skill, which runs on the host. "
        f"Each of these needs the next:{lines}"
    )
