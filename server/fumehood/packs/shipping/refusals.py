"""The errors for a tool that cannot be sent to the sandbox, each with its fix."""

import builtins

from fumehood_skills.errors import ConfigError

from ...models import ToolDefinition
from ...suggestions import near_names, suggest
from .effects import Change
from .module import Module
from .trail import Trail

_COPY = "If it changes nothing, give it a copy (copy.deepcopy) in place of the object."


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


def needs_host(trail: Trail) -> ConfigError:
    """Make the error for a tool that leads to an import of fumehood."""
    advice = (
        "Keep the tool and what it uses free of fumehood, or make it a function skill, which runs "
        "on the host."
    )
    if trail.change:
        advice = f"{_why_sent(trail.change)} Move the change to a line without fumehood. {_COPY}"
    return ConfigError(
        f"The tool {trail.tool.name} needs fumehood, which the sandbox does not have. {advice} "
        f"Each of these needs the next:{trail}"
    )


def would_disclose(trail: Trail) -> ConfigError:
    """Make the error for a side effect that cannot be sent without what may be a secret."""
    assert trail.change
    module, statement = trail.steps[-1]
    return ConfigError(
        f"The tool {trail.tool.name} cannot be sent without {module}:{statement.line}, which may "
        f"hold a secret that an agent could then read. {_why_sent(trail.change)} Move the change "
        f"to a line of its own. {_COPY} Each of these needs the next:{trail}"
    )


def runs_only_on_host(trail: Trail, change: Change) -> ConfigError:
    """Make the error for a change in code that the sandbox never runs."""
    place = (
        'under `if __name__ == "__main__"`, which does not run'
        if change.statement.is_main_block
        else "in a module that is not imported"
    )
    return ConfigError(
        f"The tool {trail.tool.name} uses something that {change.module}:{change.statement.line} "
        f"changes. That is {place} in the sandbox, so the tool would answer differently there. "
        "Move the change to the top level of the tool's module, or make it on a copy "
        f"(copy.deepcopy). Each of these needs the next:{trail.to(change.module, change.statement)}"
    )


def _why_sent(change: Change) -> str:
    return (
        f"{change.module}:{change.statement.line} may change something that the tool uses, "
        "so it has to run in the sandbox too."
    )
