"""Follows what the tools need, from statement to statement and from module to module."""

import builtins
import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache

from ...models import ToolDefinition
from . import refusals
from .disclosure import HostSecrets, is_incidental
from .effects import Change, ImportEffects
from .locator import Locator
from .module import Module
from .statements import Import, Statement
from .trail import Trail

_END = sys.maxsize
"""The position after a module's last statement, where its functions see its globals."""

_Route = list[tuple[Module, Statement]]


def select(
    tools: Sequence[tuple[ToolDefinition, Module]], entry_points: Sequence[Module], locator: Locator
) -> dict[Module, bytes]:
    """Return the source to ship for each module: all of it, or a slice where it runs the server.

    A slice has the statements that bind the names which the tools use, and every statement that
    may change the objects behind those names.

    Args:
        tools: Each tool, with the module that defines it.
        entry_points: The modules that register the tools, where the host's import begins.
        locator: Finds the pack's other modules.

    Raises:
        ConfigError: A statement that the tools need cannot be sent.
    """
    for tool, module in tools:
        refusals.check_defined(tool, module)
    roots = [*entry_points, *(module for _, module in tools)]
    effects = cache(lambda: ImportEffects(roots, locator))
    sliced: set[Module] = set()
    while True:
        selection = _Selection(locator, effects, sliced)
        trail = selection.gather(tools)
        if trail is None:
            return selection.sources()
        # A whole module may reach fumehood indirectly, as by importing the pack's registry. Slicing
        # it may leave that import behind.
        whole = [module for module, _ in trail.steps if not selection.is_sliced(module)]
        if not whole:
            raise refusals.needs_host(trail)
        sliced.add(whole[-1])


class _Selection:
    """One attempt at choosing statements, given which modules must be sliced."""

    def __init__(
        self, locator: Locator, effects: Callable[[], ImportEffects], sliced: set[Module]
    ) -> None:
        self._locator = locator
        self._effects = effects
        self._sliced = set(sliced)
        self._kept: dict[Module, set[Statement]] = {}
        self._wanted: set[tuple[Module, str, int]] = set()
        self._pending: deque[Trail] = deque()
        self._unchecked: list[tuple[Trail, Module, str | Statement]] = []
        self._changes: dict[Change, Trail] = {}
        # The strings that the tools need for themselves. Set once only incidental changes are left.
        self._needed_strings: set[str] | None = None
        self._secrets = cache(HostSecrets)

    def gather(self, tools: Sequence[tuple[ToolDefinition, Module]]) -> Trail | None:
        """Take in all that the tools need. If that includes fumehood, stop and return how."""
        for tool, module in tools:
            self._want(module, tool.function, Trail(tool))
        disclosures = []
        while self._pending:
            trail = self._pending.popleft()
            module, statement = trail.steps[-1]
            if statement.imports_host:
                return trail
            needed = self._needed_strings
            if needed is not None and self._secrets(module).may_be_in(statement, needed):
                disclosures.append(trail)
            self._follow(trail)
            if not self._pending:
                self._keep_changes()
        if disclosures:
            raise refusals.would_disclose(disclosures[0])
        for change, trail in self._changes.items():
            if change.is_certain and not self._is_kept(change):
                raise refusals.runs_only_on_host(trail, change)
        return None

    def is_sliced(self, module: Module) -> bool:
        is_top_package = module.is_package and module.parent is None
        return is_top_package or module.is_script or module.imports_host or module in self._sliced

    def sources(self) -> dict[Module, bytes]:
        return {
            module: module.excerpt(kept) if self.is_sliced(module) else module.source
            for module, kept in self._kept.items()
        }

    def _ship(self, module: Module, trail: Trail) -> None:
        if module in self._kept:
            return
        if self._needed_strings is not None:
            self._sliced.add(module)  # No tool imports it, so its author expects it on the host.
        self._kept[module] = set()
        if module.parent:
            self._ship(module.parent, trail)
        if not self.is_sliced(module):
            for statement in module.statements:
                self._keep(module, statement, trail)

    def _keep(self, module: Module, statement: Statement, trail: Trail) -> None:
        self._ship(module, trail)
        if statement not in self._kept[module]:
            self._kept[module].add(statement)
            self._pending.append(trail.to(module, statement))

    def _want(self, module: Module, name: str, trail: Trail, before: int = _END) -> None:
        """Keep the statements that give `name` its value, as of the position `before`."""
        if (module, name, before) in self._wanted:
            return
        self._wanted.add((module, name, before))
        self._ship(module, trail)
        if before == _END:
            self._unchecked.append((trail, module, name))
        binders = module.binders(name)
        for statement in [each for each in binders if each.position < before] or binders:
            self._keep(module, statement, trail)
        for statement, star in module.star_imports:
            if star.is_host and (
                name.startswith("_") or not hasattr(sys.modules.get(star.module), name)
            ):
                continue
            target = self._locator.resolve(star.module, module)
            if not (binders or hasattr(builtins, name)) or (target and target.binders(name)):
                self._keep(module, statement, trail)
                if target:
                    self._want(target, name, trail.to(module, statement))

    def _follow(self, trail: Trail) -> None:
        """Want all that the last statement of the trail imports and reads."""
        module, statement = trail.steps[-1]
        self._unchecked.append((trail, module, statement))
        for each in statement.imports:
            self._import(module, each, trail)
        for name in sorted(statement.names.reads):
            if self.is_sliced(module) or module.star_imports:
                refusals.check_available(trail.tool, module, name)
            is_late = name in statement.names.reads_later
            self._want(module, name, trail, _END if is_late else statement.position)
        for first, *rest in statement.attributes:
            imports = [*statement.imports]
            if first in statement.names.reads:
                imports += [each for binder in module.binders(first) for each in binder.imports]
            for each in imports:
                if each.alias == first:
                    self._reach(module, each.target, rest, trail)

    def _import(self, importer: Module, each: Import, trail: Trail) -> None:
        module = self._locator.resolve(each.module, importer)
        if module is None:
            return
        self._ship(module, trail)
        if each.name is None or each.name == "*":
            return
        child = self._locator.resolve(each.target, importer)
        binders = module.binders(each.name)
        targets = {i.target for binder in binders for i in binder.imports if i.alias == each.name}
        if child and targets == {each.target}:
            self._ship(child, trail)  # The package's own `from . import child` adds nothing.
        else:
            self._reach(importer, each.module, [each.name], trail)

    def _reach(self, importer: Module, base: str, attributes: list[str], trail: Trail) -> None:
        """Follow attributes from the module `base`, through submodules, to a name in one."""
        module = self._locator.resolve(base, importer)
        for attribute in attributes:
            if module is None:
                return
            child = self._locator.resolve(f"{module.name}.{attribute}", importer)
            if child is None or module.binders(attribute):
                self._want(module, attribute, trail)
            if child:
                self._ship(child, trail)
            module = child

    def _keep_changes(self) -> None:
        """Keep the statements that may change what is kept. Incidental ones come last."""
        self._find_changes()
        routes = {
            change: route
            for change in self._changes
            if not self._is_kept(change) and (route := self._route(change.module, change.statement))
        }
        deliberate = [c for c, route in routes.items() if len(route) == 1 and not is_incidental(c)]
        if routes and not deliberate and self._needed_strings is None:
            kept = [statement for each in self._kept.values() for statement in each]
            self._needed_strings = {text for statement in kept for text in statement.strings}
        for change in deliberate or routes:
            trail = self._changes[change].because_of(change)
            for module, statement in routes[change]:
                self._keep(module, statement, trail)
                trail = trail.to(module, statement)

    def _find_changes(self) -> None:
        effects = self._effects()
        for trail, module, used in self._unchecked:
            if isinstance(used, str):
                found = effects.changes_to(module, used)
            else:
                found = effects.changes_seen_by(module, used)
            for change in sorted(found, key=lambda c: (c.module.name, c.statement.position)):
                self._changes.setdefault(change, trail)
        self._unchecked.clear()

    def _is_kept(self, change: Change) -> bool:
        return change.statement in self._kept.get(change.module, ())

    def _route(self, module: Module, statement: Statement) -> _Route | None:
        """Return the statement and the imports by which the sandbox can come to run it, if any."""
        routes = deque([[(module, statement)]])
        seen = {module}
        while routes:
            route = routes.popleft()
            module, statement = route[-1]
            if statement.is_main_block:
                continue
            if module in self._kept:
                return route
            for importer, importing in self._effects().importers_of(module):
                if importer not in seen and not importing.is_main_block:
                    seen.add(importer)
                    routes.append([*route, (importer, importing)])
        return None
