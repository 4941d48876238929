"""Follows what the tools need, from statement to statement and from module to module."""

import builtins
import sys
from collections import deque
from collections.abc import Sequence
from functools import cache

from ...models import ToolDefinition
from .changes import Changes
from .locator import Locator
from .module import Module
from .refusals import check_available, check_defined, needs_host
from .statements import Import, Statement

# The statements by which a tool came to need something, the tool's own first.
_Trail = tuple[tuple[Module, Statement], ...]


def select(tools: Sequence[tuple[ToolDefinition, Module]], locator: Locator) -> dict[Module, bytes]:
    """Return the source to ship for each module: all of it, or a slice where it runs the server."""
    for tool, module in tools:
        check_defined(tool, module)
    sliced: set[Module] = set()
    while True:
        selection = _Selection(locator, sliced)
        for tool, module in tools:
            trail = selection.add(tool, module)
            if trail is None:
                continue
            # A module that takes, say, the registry from its pack is host code at one remove.
            whole = [module for module, _ in trail if not selection.is_sliced(module)]
            if not whole:
                raise needs_host(tool, trail)
            sliced.add(whole[-1])
            break
        else:
            return selection.sources()


class _Selection:
    def __init__(self, locator: Locator, sliced: set[Module]) -> None:
        self._locator = locator
        self._sliced = sliced
        self._kept: dict[Module, set[Statement]] = {}
        self._wanted: set[tuple[Module, str, int]] = set()
        self._pending: deque[_Trail] = deque()
        self._changes = cache(self._find_changes)

    def add(self, tool: ToolDefinition, module: Module) -> _Trail | None:
        """Take in all that a tool needs. If that includes fumehood, stop and return how."""
        self._ship(module, ())
        self._want(module, tool.function, ())
        while self._pending:
            trail = self._pending.popleft()
            if trail[-1][1].imports_host:
                return trail
            self._follow(tool, trail)
        return None

    def is_sliced(self, module: Module) -> bool:
        is_top_package = module.is_package and module.parent is None
        return is_top_package or module.is_script or module.imports_host or module in self._sliced

    def sources(self) -> dict[Module, bytes]:
        return {
            module: module.excerpt(kept) if self.is_sliced(module) else module.source
            for module, kept in self._kept.items()
        }

    def _ship(self, module: Module, trail: _Trail) -> None:
        if module in self._kept:
            return
        self._kept[module] = set()
        if module.parent:
            self._ship(module.parent, trail)
        if not self.is_sliced(module):
            for statement in module.statements:
                self._keep(module, statement, trail)

    def _keep(self, module: Module, statement: Statement, trail: _Trail) -> None:
        if statement not in self._kept[module]:
            self._kept[module].add(statement)
            self._pending.append((*trail, (module, statement)))

    def _want(self, module: Module, name: str, trail: _Trail, before: int = sys.maxsize) -> None:
        """Keep the statements that give `name` its value, as of the position `before`."""
        if (module, name, before) in self._wanted:
            return
        self._wanted.add((module, name, before))
        self._ship(module, trail)
        if self.is_sliced(module):
            binders = module.binders(name)
            earlier = [each for each in binders if each.position < before]
            for statement in [*(earlier or binders), *self._changers(module, name)]:
                self._keep(module, statement, trail)
        if module.star_imports and not module.binders(name) and not hasattr(builtins, name):
            for statement, star in module.star_imports:
                if star.is_host and not hasattr(sys.modules.get(star.module), name):
                    continue
                self._keep(module, statement, trail)
                if target := self._locator.resolve(star.module, module):
                    self._want(target, name, (*trail, (module, statement)))

    def _follow(self, tool: ToolDefinition, trail: _Trail) -> None:
        module, statement = trail[-1]
        for each in statement.imports:
            self._import(module, each, trail)
        if self.is_sliced(module) or module.star_imports:
            for name in sorted(statement.names.reads):
                check_available(tool, module, name)
                is_late = name in statement.names.reads_later
                self._want(module, name, trail, sys.maxsize if is_late else statement.position)
        for first, *rest in statement.attributes:
            imports = [*statement.imports]
            if first in statement.names.reads:
                imports += [each for binder in module.binders(first) for each in binder.imports]
            for each in imports:
                if each.alias == first:
                    self._reach(module, each.target, rest, trail)

    def _import(self, importer: Module, each: Import, trail: _Trail) -> None:
        module = self._locator.resolve(each.module, importer)
        if module is None:
            return
        self._ship(module, trail)
        if each.name is None or each.name == "*":
            return
        child = self._locator.resolve(each.target, importer)
        if child and {i.target for i in self._imported(module, each.name)} == {each.target}:
            self._ship(child, trail)  # The package's own `from . import child` adds nothing.
        else:
            self._reach(importer, each.module, [each.name], trail)

    def _reach(self, importer: Module, base: str, attributes: list[str], trail: _Trail) -> None:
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

    def _changers(self, module: Module, name: str) -> list[Statement]:
        # A library's settings, such as os.environ or a client's key, are the host's own business.
        if self._imported(module, name) and not self._is_own(module, name):
            return []
        changes = self._changes(module)
        by_call = [each for each in changes.by_call[name] if not _runs_on_host(module, each)]
        return changes.direct[name] + by_call

    def _find_changes(self, module: Module) -> Changes:
        return Changes(module, lambda name: self._is_own(module, name))

    def _imported(self, module: Module, name: str) -> list[Import]:
        return [i for binder in module.binders(name) for i in binder.imports if i.alias == name]

    def _is_own(self, module: Module, name: str) -> bool:
        """Say whether `name` is an object, and not a module, that comes from the same pack."""
        return any(
            self._locator.resolve(each.module, module)
            and not self._locator.resolve(each.target, module)
            for each in self._imported(module, name)
        )


def _runs_on_host(module: Module, statement: Statement) -> bool:
    """Spot a statement, such as `main()`, that leads to fumehood within its own module."""
    seen, pending = {statement}, [statement]
    while pending:
        statement = pending.pop()
        if statement.imports_host:
            return True
        found = {each for name in statement.names.reads for each in module.binders(name)} - seen
        seen |= found
        pending += found
    return False
