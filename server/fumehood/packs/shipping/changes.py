"""Finds the statements that change an object, such as a table, while its module is imported."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from .module import Module
from .names import dotted
from .statements import Statement

_Function = ast.FunctionDef | ast.AsyncFunctionDef

_LOGGING = {"debug", "info", "warning", "warn", "error", "exception", "critical", "log", "print"}
_CHANGES_ARGUMENT = {"setattr", "shuffle", "heapify", "heappush", "insort"}
_RUNS_WITH_CLASS = {"__init__", "__new__", "__post_init__", "__init_subclass__"}


class Changes:
    """For each global name, the statements that change its object.

    Those in `direct` do so in plain sight, and those in `by_call` through a function. `is_own` says
    whether a name is imported from the pack, in which case a call to it may change its arguments.
    """

    def __init__(self, module: Module, is_own: Callable[[str], bool]) -> None:
        self._module = module
        self._is_own = is_own
        self._effects: dict[tuple[_Function, int], tuple[bool, set[str]]] = {}
        self.direct: dict[str, list[Statement]] = defaultdict(list)
        self.by_call: dict[str, list[Statement]] = defaultdict(list)
        aliases: dict[str, set[str]] = {}
        for statement in module.statements:
            if isinstance(statement.node, ast.Assert) or _is_output(statement.node):
                continue
            nodes = list(_running([statement.node]))
            known = aliases | _aliases(nodes)
            own_variables = statement.names.binds - statement.names.reads_now
            for name in _through(known, _changed(nodes)) - own_variables:
                self.direct[name].append(statement)
            given, reached = self._changed_by_calls(nodes)
            for name in (_through(known, given) - own_variables) | reached:
                self.by_call[name].append(statement)
            if isinstance(statement.node, ast.Assign):
                aliases = known

    def _changed_by_calls(self, nodes: list[ast.AST]) -> tuple[set[str], set[str]]:
        """Return the arguments that the calls in `nodes` change, and the globals that they do."""
        given: set[str] = set()
        reached: set[str] = set()
        discarded = set(map(_discarded_call, nodes))
        for callee, arguments, depth in _calls(nodes):
            name, _, method = callee.partition(".")
            if callee in discarded and not method and self._is_own(name):
                given.update(map(_root, arguments))
            for binder in self._module.binders(name):
                for function in _functions(binder.node, method):
                    changes_arguments, changed = self._effect(binder, function, depth)
                    reached |= changed
                    if changes_arguments:
                        given.update(map(_root, arguments))
        return given, reached

    def _effect(self, binder: Statement, function: _Function, depth: int) -> tuple[bool, set[str]]:
        """Say whether a call changes its arguments, and which globals it changes."""
        key = function, depth
        if key not in self._effects:
            self._effects[key] = False, set()  # What a recursive call sees.
            body = list(_running(function.body, depth))
            passed_on, reached = self._changed_by_calls(body)
            changed = _through(_aliases(body), _changed(body) | passed_on)
            reached |= changed & binder.names.reads_later
            reached |= {name for n in body if isinstance(n, ast.Global) for name in n.names}
            if "cls" in changed and isinstance(binder.node, ast.ClassDef):
                reached.add(binder.node.name)
            parameters = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
            self._effects[key] = bool(changed & (parameters - {"self", "cls"})), reached
        return self._effects[key]


def _running(nodes: Iterable[ast.AST], depth: int = 0) -> Iterator[ast.AST]:
    """Walk the code that runs at once, and the bodies of functions nested up to `depth` deep."""
    pending = [(node, depth) for node in nodes]
    while pending:
        node, depth = pending.pop()
        yield node
        if isinstance(node, _Function):
            pending += [(each, depth) for each in (node.args, *node.decorator_list)]
            pending += [(each, depth - 1) for each in node.body if depth]
        elif not isinstance(node, ast.Lambda):
            pending += [(each, depth) for each in ast.iter_child_nodes(node)]


def _changed(nodes: list[ast.AST]) -> set[str]:
    changed = set()
    for node in nodes:
        match node:
            case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                changed.add(_root(node))
            case ast.Expr(value=ast.Call() as call) if not _is_output(node):
                if dotted(call.func).rpartition(".")[2] in _CHANGES_ARGUMENT:
                    changed.update(map(_root, call.args[:1]))
                elif isinstance(call.func, ast.Attribute):
                    changed.add(_root(call.func))
        for decorator in getattr(node, "decorator_list", ()):
            applied = decorator.func if isinstance(decorator, ast.Call) else decorator
            if isinstance(applied, ast.Attribute):
                changed.add(_root(applied))
    return changed - {""}


def _calls(nodes: list[ast.AST]) -> Iterator[tuple[str, list[ast.expr], int]]:
    """Yield each callee with its arguments, and how deep its nested functions are run too."""
    for node in nodes:
        if isinstance(node, ast.Call):
            yield dotted(node.func), [*node.args, *(each.value for each in node.keywords)], 0
        for decorator in getattr(node, "decorator_list", ()):
            if isinstance(decorator, ast.Call):
                yield dotted(decorator.func), decorator.args, 1
            else:
                yield dotted(decorator), [], 0
        if isinstance(node, ast.ClassDef):
            yield from ((f"{dotted(base)}.__init_subclass__", [], 0) for base in node.bases)


def _functions(node: ast.stmt, method: str) -> list[_Function]:
    """Return the functions that run when a def or a class, or one of its methods, is called."""
    if isinstance(node, ast.ClassDef):
        names = {method} if method else _RUNS_WITH_CLASS
        return [each for each in node.body if isinstance(each, _Function) and each.name in names]
    return [node] if isinstance(node, _Function) and not method else []


def _aliases(nodes: list[ast.AST]) -> dict[str, set[str]]:
    """Map names to those whose object they are, or are part of, as `row` in `for row in TABLE`."""
    aliases: dict[str, set[str]] = {}
    for node in nodes:
        match node:
            case ast.For(target=target, iter=items):
                wrapped = items.args if isinstance(items, ast.Call) else []
                for each in ast.walk(target):
                    if isinstance(each, ast.Name):
                        aliases[each.id] = set(map(_root, [items, *wrapped]))
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                aliases[name] = set() if isinstance(value, ast.Call) else {_root(value)}
    return aliases


def _through(aliases: dict[str, set[str]], names: set[str]) -> set[str]:
    found = set(names)
    while more := {name for each in found for name in aliases.get(each, ())} - found:
        found |= more
    return found - {""}


def _root(node: ast.AST) -> str:
    """Return `a` for an expression such as `a.b[c].d()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _discarded_call(node: ast.AST) -> str:
    """Name the callee of a statement that is only a call, and so is there for its effect."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return dotted(node.value.func)
    return ""


def _is_output(node: ast.AST) -> bool:
    return _discarded_call(node).rpartition(".")[2] in _LOGGING
