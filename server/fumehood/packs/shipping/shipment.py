"""Collects the files that a sandbox needs to run a registry's tools."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..tools.registry import ToolRegistry
from .data_files import named_data_files
from .image import SandboxImage
from .locator import Locator
from .selection import select


@dataclass(frozen=True)
class Shipment:
    """`files` go into a folder on the sandbox's `sys.path`, by their relative POSIX paths.

    `tools` are planner steps, each with the `module` to import and the `function` to take from it.
    """

    files: dict[str, bytes]
    tools: list[dict[str, Any]]


def ship_tools(registry: ToolRegistry, *, requirements: Iterable[str] = ()) -> Shipment:
    """Read from disk what the tools need, without importing any of it.

    What a distribution in `requirements` provides is left for the sandbox to import.

    Raises:
        ConfigError: A tool has no source, or needs something that must stay on the host.
    """
    locator = Locator(SandboxImage(requirements))
    tools, wanted = [], []
    for tool in registry:
        module = locator.locate(tool, registry.registered_at(tool.name))
        if module:
            wanted.append((tool, module))
        step = tool.state_transition.step(tool.name)
        if tool.state_transition.invalidates_on_failure:
            step["invalidates_on_failure"] = True
        tools.append(
            {**step, "module": module.name if module else tool.module, "function": tool.function}
        )
    entry_points = [locator.entry_point(t, registry.registered_at(t.name)) for t, _ in wanted]
    selected = select(wanted, list(filter(None, entry_points)), locator)
    files = {module.shipped_path: source for module, source in selected.items()}
    return Shipment(dict(sorted((named_data_files(selected) | files).items())), tools)
