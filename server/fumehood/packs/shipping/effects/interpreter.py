"""Follows statements and expressions over stand-ins, taking every branch."""

import ast
import builtins
from collections.abc import Callable, Iterable

from ..module import Module
from ..names import dotted
from ..statements import Import, imports_of
from .heap import CONSTANT, Arguments, Heap, Kind, Object, Values, of_kind, union
from .library_calls import LibraryCalls
from .scope import Scope

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_METHOD_TAGS = {"cached_property", "classmethod", "property", "setter", "staticmethod"}
# Variables that the interpreter keeps for itself, under names that no code can use.
_RETURNED, _YIELDED, _RECEIVER, _RAISED = "<returned>", "<yielded>", "<receiver>", "<raised>"


class Interpreter:
    """Records in the heap what a syntax tree may read and change.

    Args:
        load: Follows the import of a module by its absolute name, and returns its stand-in.
    """

    def __init__(self, heap: Heap, load: Callable[[str, Module], Object]) -> None:
        self._heap = heap
        self._load = load
        self._do = LibraryCalls(heap)

    def follow(self, node: ast.AST | None, scope: Scope) -> Values:
        """Follow a statement or an expression. Return the values that an expression may have."""
        if node is None or isinstance(node, ast.Constant):
            return {CONSTANT}
        outer, self._heap.site = self._heap.site, node
        if isinstance(node, ast.expr):
            values = self._expression(node, scope)
        else:
            values = self._statement(node, scope)
        self._heap.site = outer
        self._heap.spend(3 + len(values) // 10)
        return values

    def _each(self, nodes: Iterable[ast.AST | None], scope: Scope) -> Values:
        return union([self.follow(node, scope) for node in nodes])

    def _statement(self, node: ast.AST, scope: Scope) -> Values:
        match node:
            case ast.Expr(value=ast.Call() as call):
                self._call(call, scope, is_statement=True)
            case ast.Assign(targets=targets, value=value):
                values = self.follow(value, scope)
                for target in targets:
                    self._assign(target, values, scope)
                return values
            case ast.AnnAssign():
                self.follow(node.annotation, scope)
                values = self.follow(node.value, scope)
                if node.value or scope.namespace.kind is Kind.CLASS:
                    self._assign(node.target, values, scope)
            case ast.AugAssign():
                before, operands = self.follow(node.target, scope), self.follow(node.value, scope)
                self._assign(node.target, self._do.operate_in_place(before, operands), scope)
            case ast.Delete():
                for target in node.targets:
                    self._assign(target, set(), scope)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._assign(node.target, self._do.iterate(self.follow(node.iter, scope)), scope)
                if isinstance(node, ast.comprehension):
                    self._do.inspect(self._each(node.ifs, scope))
                else:
                    self._each([*node.body, *node.orelse], scope)
            case ast.withitem():
                self._enter(node, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._define(node, self._function(node, scope), scope)
            case ast.ClassDef():
                self._define(node, self._class(node, scope), scope)
            case ast.Import() | ast.ImportFrom():
                for each in imports_of(node, scope.module.package):
                    self._import(each, scope)
            case ast.Global():
                scope.outer_names |= {name: scope.globals.variable(name) for name in node.names}
            case ast.Nonlocal() if scope.parent:
                scope.outer_names |= {name: scope.parent.sources(name)[-1] for name in node.names}
            case ast.Return():
                self._bind(_RETURNED, self.follow(node.value, scope), scope)
            case ast.Raise():
                raised = self._each([node.exc, node.cause], scope)
                self._heap.add(self._heap.new(Kind.OPAQUE, key=_RAISED).items, raised)
            case ast.ExceptHandler(name=str(name)):
                self._bind(name, {self._heap.new(Kind.OPAQUE, key=_RAISED)}, scope)
                self._each([node.type, *node.body], scope)
            case ast.Match():
                subject = self.follow(node.subject, scope)
                for case in node.cases:
                    self._capture(case.pattern, subject, scope)
                    self._each([case.guard, *case.body], scope)
            case ast.If() | ast.While() | ast.Assert():
                self._do.inspect(self._each(ast.iter_child_nodes(node), scope))
            case _:
                self._each(ast.iter_child_nodes(node), scope)
        return set()

    def _expression(self, node: ast.expr, scope: Scope) -> Values:
        match node:
            case ast.Name(id=name):
                return self._read(name, scope)
            case ast.Attribute():
                return self._do.attribute(self.follow(node.value, scope), node.attr)
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                return self._do.attribute({scope.globals}, name)
            case ast.Subscript() if dotted(node.value) == "sys.modules":
                return {scope.globals}
            case ast.Subscript():
                owners, keys = self.follow(node.value, scope), self.follow(node.slice, scope)
                if isinstance(node.slice, ast.Slice):
                    copied = of_kind(owners, Kind.TUPLE, Kind.CONTAINER)
                    return self._do.operate(copied) | self._do.item(owners - copied, keys)
                return self._do.item(owners, keys)
            case ast.Call():
                return self._call(node, scope)
            case ast.Starred():
                return self._do.iterate(self.follow(node.value, scope))
            case ast.Tuple():
                return {self._heap.new(Kind.TUPLE, self._each(node.elts, scope))}
            case ast.List() | ast.Set():
                return {self._heap.new(Kind.CONTAINER, self._each(node.elts, scope))}
            case ast.Dict():
                items = self._each(node.keys, scope)
                for key, value in zip(node.keys, node.values, strict=True):
                    values = self.follow(value, scope)
                    items |= values if key else self._do.item(values, set())
                return {self._heap.new(Kind.CONTAINER, items)}
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return {self._comprehension(node, scope)}
            case ast.Lambda():
                return {self._function(node, scope)}
            case ast.NamedExpr():
                values = self.follow(node.value, scope)
                while scope.is_comprehension and scope.parent:
                    scope = scope.parent
                self._bind(node.target.id, values, scope)
                return values
            case ast.Yield() | ast.YieldFrom():
                values = self.follow(node.value, scope)
                is_one = isinstance(node, ast.Yield)
                self._bind(_YIELDED, values if is_one else self._do.iterate(values), scope)
                return self._read(_YIELDED, scope)
        operands = self._each(ast.iter_child_nodes(node), scope)
        if isinstance(node, ast.BinOp | ast.UnaryOp):
            return self._do.operate(operands)
        self._do.inspect(operands)
        if isinstance(node, ast.Compare):
            self._do.iterate(of_kind(operands, Kind.ITERATOR, Kind.INSTANCE))  # For `in`.
        return operands if isinstance(node, ast.BoolOp | ast.IfExp | ast.Await) else {CONSTANT}

    def _read(self, name: str, scope: Scope) -> Values:
        values = union(map(self._heap.read, scope.sources(name)))
        if not values and hasattr(builtins, name) and not name.startswith("__"):
            return {self._heap.library(name)}
        if not values:  # It may come from a library's `import *`, or be stored through `globals()`.
            return self._do.attribute(scope.globals.links, name) | scope.globals.items | {CONSTANT}
        return values

    def _bind(self, name: str, values: Values, scope: Scope) -> None:
        variable = scope.target(name)
        self._heap.write(variable)
        self._heap.add(variable.items, values)

    def _assign(self, target: ast.expr, values: Values, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                self._bind(name, values, scope)
            case ast.Attribute():
                self._do.set_attribute(self.follow(target.value, scope), target.attr, values)
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name))):
                self._do.set_attribute({scope.globals}, name, values)
            case ast.Subscript():
                owners, keys = self.follow(target.value, scope), self.follow(target.slice, scope)
                is_slice = isinstance(target.slice, ast.Slice)
                stored = keys | (self._do.iterate(values) if is_slice else values)
                self._do.change(owners, stored)
                self._do.call_special(owners, ["__setitem__", "__delitem__"], stored)
            case ast.Starred():
                rest = self._heap.new(Kind.CONTAINER, values, key=target)
                self._assign(target.value, {rest}, scope)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                items = self._do.iterate(values)
                for each in targets:
                    self._assign(each, items, scope)

    def _capture(self, pattern: ast.pattern, subject: Values, scope: Scope) -> None:
        """Bind each name in a `case` to something that may be any part of the subject."""
        part = self._heap.new(Kind.OPAQUE, subject, key=pattern)
        for node in ast.walk(pattern):
            if name := getattr(node, "name", None) or getattr(node, "rest", None):
                self._bind(name, {part}, scope)

    def _enter(self, item: ast.withitem, scope: Scope) -> None:
        managers = self.follow(item.context_expr, scope)
        methods = ["__enter__", "__exit__", "__aenter__", "__aexit__"]
        entered = self._do.call_special(managers, methods, set())
        entered |= {self._do.hand_to_library({each}) for each in of_kind(managers, Kind.OPAQUE)}
        if item.optional_vars:
            self._assign(item.optional_vars, managers | entered, scope)

    def _import(self, each: Import, scope: Scope) -> None:
        module = self._load(each.module, scope.module)
        if each.name is None:
            self._bind(each.alias, {self._load(each.target, scope.module)}, scope)
        elif each.name != "*":
            if module.kind is Kind.MODULE and not module.variable(each.name).items:
                self._load(each.target, scope.module)  # It may be a submodule.
            self._bind(each.alias, self._do.attribute({module}, each.name), scope)
        elif module.kind is Kind.MODULE:
            self._heap.add(scope.globals.links, module.links)
            for name, variable in list(module.fields.items()):
                self._heap.add(scope.target(name).items, variable.items)
        else:
            self._heap.add(scope.globals.links, {module})

    def _call(self, node: ast.Call, scope: Scope, *, is_statement: bool = False) -> Values:
        callees = self.follow(node.func, scope)
        positional: list[Values] = []
        unpacked: Values = set()
        for argument in node.args:
            values = self.follow(argument, scope)
            if unpacked or isinstance(argument, ast.Starred):
                unpacked |= values | {CONSTANT}
            else:
                positional.append(values)
        keywords = {}
        for keyword in node.keywords:
            values = self.follow(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = values
            else:
                unpacked |= self._do.item(values, set())
        name = getattr(node.func, "attr", None) or dotted(node.func)
        arguments = Arguments(tuple(positional), keywords, unpacked, name, is_statement)

        # These built-ins depend on where they are called, or on a name that is written out.
        match [each.name for each in callees if each.kind is Kind.LIBRARY], node.args:
            case ["globals" | "locals" | "vars"], []:
                return {scope.globals}
            case ["exec" | "eval"], _:
                self._do.change({scope.globals}, set())
                everything = self._do.item({scope.globals}, set()) | arguments.values
                return {self._do.hand_to_library(everything)}
            case ["super"], _:
                receivers = self._read(_RECEIVER, scope)
                return receivers | union(map(self._do.inherited_from_library, receivers))
            case ["getattr"], [_, ast.Constant(value=str(attribute)), *_]:
                return self._do.attribute(arguments.at(0), attribute) | arguments.at(2)
            case ["importlib.import_module"], _:
                named = imports_of(node, scope.module.package)
                return {CONSTANT, *(self._load(each.module, scope.module) for each in named)}
        return self._do.call(callees, arguments)

    def _comprehension(self, node: _Comprehension, scope: Scope) -> Object:
        inner = scope.child(self._heap.new(Kind.LOCALS), is_comprehension=True)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]

        def produce(_: Arguments) -> Values:
            self._assign(first.target, self._do.iterate(source), inner)
            self._do.inspect(self._each(first.ifs, inner))
            return self._each([*rest, *parts], inner)

        # The first iterable is evaluated at once and outside, even for a generator.
        first, *rest = node.generators
        source = self.follow(first.iter, scope)
        if not isinstance(node, ast.GeneratorExp):
            return self._heap.new(Kind.CONTAINER, produce(Arguments()))
        generator = self._heap.new(Kind.ITERATOR)
        generator.run = produce
        self._heap.add(generator.links, source | _closure(scope))
        return generator

    def _define(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
        made: Object,
        scope: Scope,
    ) -> None:
        values = {made}
        for decorator in reversed(node.decorator_list):
            if (tag := dotted(decorator).rpartition(".")[2]) in _METHOD_TAGS:
                made.name = tag
            outer, self._do.in_decorator = self._do.in_decorator, True
            try:
                decorators = self.follow(decorator, scope)
            finally:
                self._do.in_decorator = outer
            values = self._do.decorate(decorators, values)
        self._bind(node.name, values, scope)

    def _class(self, node: ast.ClassDef, scope: Scope) -> Object:
        kind = self._heap.new(Kind.CLASS, key=(node, scope.namespace))
        bases = self._each(node.bases, scope)
        options = self._each([keyword.value for keyword in node.keywords], scope)
        self._heap.add(kind.bases, bases)
        self._each(node.body, scope.child(kind))
        self._do.complete_class(kind, options)
        return kind

    def _function(self, node: _Function, scope: Scope) -> Object:
        signature = node.args
        by_position = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        by_keyword = [each.arg for each in signature.kwonlyargs]
        with_default = [*by_position[len(by_position) - len(signature.defaults) :], *by_keyword]
        given = [self.follow(each, scope) for each in (*signature.defaults, *signature.kw_defaults)]
        defaults = dict(zip(with_default, given, strict=True))
        hints = [each.annotation for each in ast.walk(signature) if isinstance(each, ast.arg)]
        self._each([*hints, getattr(node, "returns", None)], scope)
        function = self._heap.new(Kind.FUNCTION, key=(node, scope.namespace))
        self._heap.add(function.links, union(given) | _closure(scope))

        def call(arguments: Arguments) -> Values:
            inner = scope.child(self._heap.new(Kind.LOCALS, key=function))
            passed = dict(zip(by_position, arguments.positional, strict=False)) | arguments.keywords
            for name in (*by_position, *by_keyword):
                values = passed.pop(name, None) or defaults.get(name, {CONSTANT})
                self._bind(name, values | arguments.unpacked, inner)
            extra = union([*arguments.positional[len(by_position) :], *passed.values()])
            for rest in filter(None, (signature.vararg, signature.kwarg)):
                packed = self._heap.new(Kind.CONTAINER, extra | arguments.unpacked, key=rest)
                self._bind(rest.arg, {packed}, inner)
            self._bind(_RECEIVER, arguments.at(0), inner)
            return self._run(node, inner)

        function.run = call
        return function

    def _run(self, node: _Function, scope: Scope) -> Values:
        """Follow a function's body. Calls within one statement share its variables."""
        variables = scope.namespace

        def follow_body(_: Arguments) -> Values:
            if self._heap.first_visit(variables):
                if isinstance(node, ast.Lambda):
                    self._bind(_RETURNED, self.follow(node.body, scope), scope)
                else:
                    self._each(node.body, scope)
            return set(variables.fields[_YIELDED].items) if _YIELDED in variables.fields else set()

        follow_body(Arguments())
        if _YIELDED not in variables.fields:
            return variables.variable(_RETURNED).items | {CONSTANT}
        generator = self._heap.new(Kind.ITERATOR, key=variables)
        generator.run = follow_body
        self._heap.add(generator.links, {variables} | _closure(scope))
        return {generator}


def _closure(scope: Scope) -> Values:
    return of_kind((each.namespace for each in scope.enclosing), Kind.LOCALS)
