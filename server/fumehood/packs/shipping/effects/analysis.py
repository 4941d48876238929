"""Follows the import of a whole pack, and answers which statements may change what."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fumehood_skills.errors import ConfigError

from ..locator import Locator
from ..module import Module
from ..statements import HOST_PACKAGES, Statement
from .heap import FUMEHOOD, MUTABLE, Effects, Heap, Kind, Object, TooComplexError, Values, reachable
from .interpreter import Interpreter
from .operations import SUBCLASSES
from .scope import Scope

# Bounds on the work, so that no pack can stall a server's start. Every statement gets enough
# steps for its own text, and draws on a shared reserve, worth a few seconds, for what it calls.
_STEPS_PER_CHARACTER = 20
_MOST_STEPS_DRAWN = 100_000
_RESERVE_STEPS = 1_000_000


class Change(NamedTuple):
    """A top-level statement that may change an object.

    Attributes:
        is_certain: Whether the pack's own code makes the change to one of the pack's objects. If
            not, a library is given the object, or the change is to a library's settings.
    """

    module: Module
    statement: Statement
    is_certain: bool


class ImportEffects:
    """What each top-level statement does when the host imports `roots`, in that order."""

    def __init__(self, roots: Iterable[Module], locator: Locator) -> None:
        self._locator = locator
        self._heap = Heap()
        self._interpreter = Interpreter(self._heap, self._load)
        self._reserve = _RESERVE_STEPS
        self._clock = itertools.count()
        self._namespaces: dict[Module, Object] = {}
        self._effects: dict[Statement, Effects] = {}
        self._changes: dict[Object, list[Change]] = defaultdict(list)
        self._under_way: list[tuple[Module, Statement]] = []
        self._importers: dict[Module, dict[tuple[Module, Statement], None]] = defaultdict(dict)
        self._named_by: dict[Module, set[Module]] = defaultdict(set)
        # Stands for whatever a statement that was too complex to follow made or changed.
        self._unknown = Object(Kind.OPAQUE)
        for module in roots:
            self._import(module)
        self._lists_subclasses = any(b"__subclasses__" in each.source for each in self._namespaces)

    def changes_to(self, module: Module, name: str) -> list[Change]:
        """List the statements that may change a global or its contents, other than its binders."""
        namespace = self._import(module)
        return list(self._changing(module, {namespace, namespace.variable(name)}))

    def changes_seen_by(self, module: Module, statement: Statement) -> list[Change]:
        """List the statements that may change what this one reads as it runs, or its libraries."""
        namespace = self._import(module)
        effects = self._effects[statement]
        earlier = [
            change
            for change in self._changing(module, {namespace, *effects.reads})
            if self._effects[change.statement].order < effects.order
        ]
        libraries = [each.module.partition(".")[0] for each in statement.imports]
        settings = [*libraries, *map(_environment_variable, statement.strings)]
        return earlier + [c for name in settings for c in self._changes[self._heap.library(name)]]

    def importers_of(self, module: Module) -> list[tuple[Module, Statement]]:
        """List the top-level statements that import a module."""
        return list(self._importers[module])

    def _changing(self, module: Module, values: Values) -> Iterator[Change]:
        reached = set(reachable(values))
        for each in reached & self._changes.keys():
            if each.kind is not Kind.LIBRARY and (
                each.name != SUBCLASSES or self._lists_subclasses
            ):
                yield from self._changes[each]
        # A statement that could not be followed may change all that its module can get at.
        if self._changes[self._unknown] and any(
            each.kind in MUTABLE or each.name in module.bound_by_functions for each in reached
        ):
            dependents = {module}
            while more := {m for each in dependents for m in self._named_by[each]} - dependents:
                dependents |= more
            yield from (each for each in self._changes[self._unknown] if each.module in dependents)

    def _load(self, name: str, importer: Module) -> Object:
        if name.partition(".")[0] in HOST_PACKAGES:
            return FUMEHOOD
        # A module that cannot be read is reported only if a tool turns out to need it.
        with suppress(ConfigError):
            if module := self._locator.resolve(name, importer):
                self._named_by[module].add(importer)
                imported: Module | None = module
                while imported:
                    self._importers[imported][self._under_way[-1]] = None
                    imported = imported.parent
                return self._import(module)
        return self._heap.library(name)

    def _import(self, module: Module) -> Object:
        parent = self._import(module.parent) if module.parent else None
        if module in self._namespaces:
            return self._namespaces[module]
        statements = module.run_on_host
        namespace = self._namespaces[module] = Object(Kind.MODULE)
        if parent:
            self._heap.add(parent.variable(module.name.rpartition(".")[2]).items, {namespace})
        scope = Scope(module, namespace)
        for statement in statements:
            self._under_way.append((module, statement))
            self._record(statement, scope, self._follow(statement, scope))
            self._under_way.pop()
        return namespace

    def _follow(self, statement: Statement, scope: Scope) -> Effects:
        """Follow a statement. A name that is used again does not keep its earlier objects."""
        drawn = min(self._reserve, _MOST_STEPS_DRAWN)
        node, effects = statement.node, Effects(drawn + _STEPS_PER_CHARACTER * len(statement.text))
        hidden: dict[Object, Values] = {}
        if isinstance(node, ast.For | ast.With):
            own = statement.names.binds - statement.names.reads_now - scope.module.read_by_functions
            for variable in map(scope.target, own):
                hidden[variable], variable.items = variable.items, set()
        assigned: Values = set()
        try:
            self._heap.record(
                effects, lambda: assigned.update(self._interpreter.follow(node, scope))
            )
        except (TooComplexError, RecursionError):
            effects.writes[self._unknown] = False
            for name in statement.names.binds:
                scope.target(name).items.add(self._unknown)
        else:
            for target in node.targets if isinstance(node, ast.Assign) else ():
                if isinstance(target, ast.Name):
                    scope.target(target.id).items = set(assigned)
        self._reserve = max(self._reserve - max(drawn - effects.steps_left, 0), 0)
        for variable, values in hidden.items():
            variable.items |= values  # The loop may not have run.
            effects.reads.discard(variable)
        return effects

    def _record(self, statement: Statement, scope: Scope, effects: Effects) -> None:
        effects.order = next(self._clock)
        self._effects[statement] = effects
        writes = dict(effects.writes)
        if not statement.is_main_block:
            for name in statement.names.binds:
                writes.pop(scope.target(name), None)
        if self._heap.library("os.environ") in writes:
            # The rest of the environment is the host's own, so only a variable that sent code
            # names is set in the sandbox too.
            names = [_environment_variable(text) for text in statement.strings if text.isupper()]
            writes |= dict.fromkeys(map(self._heap.library, names), False)
        for target, is_certain in writes.items():
            self._changes[target].append(Change(scope.module, statement, is_certain))


def _environment_variable(name: str) -> str:
    return f"${name}"
