"""Splits a module into the top-level statements from which a slice is made."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .names import Names, dotted, global_names

HOST_PACKAGES = frozenset({"fumehood", "fumehood_sandbox", "fumehood_skills"})


@dataclass(frozen=True)
class Import:
    """`import module` or `from module import name`, made absolute. It binds `alias` to `target`."""

    module: str
    name: str | None = None
    alias: str = ""
    target: str = ""

    @property
    def is_host(self) -> bool:
        return self.module.partition(".")[0] in HOST_PACKAGES


@dataclass(eq=False)
class Statement:
    """A top-level statement.

    Attributes:
        node: The part of it that runs, which leaves out `if TYPE_CHECKING` blocks.
        position: Its index among the module's statements.
        package: Where its relative imports start.
    """

    node: ast.stmt
    text: str
    line: int
    position: int
    package: str

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of its syntax tree. Walking the tree is most of the cost of shipping."""
        return list(ast.walk(self.node))

    @cached_property
    def names(self) -> Names:
        return global_names(self.node, self.nodes)

    @cached_property
    def imports(self) -> list[Import]:
        """Every import in the statement, those inside functions too."""
        return [each for node in self.nodes for each in imports_of(node, self.package)]

    @property
    def imports_host(self) -> bool:
        return any(each.is_host for each in self.imports)

    @cached_property
    def is_main_block(self) -> bool:
        return _is_main_guard(self.node)

    @cached_property
    def strings(self) -> set[str]:
        """Its string literals, other than docstrings."""
        docstrings = {node.value for node in self.nodes if isinstance(node, ast.Expr)}
        constants = [node for node in self.nodes if isinstance(node, ast.Constant)]
        literals = [n.value for n in constants if n not in docstrings]
        return {
            each if isinstance(each, str) else each.decode("latin-1")
            for each in literals
            if each and isinstance(each, str | bytes)
        }

    @cached_property
    def attributes(self) -> list[list[str]]:
        """Each dotted name that the statement uses, in parts."""
        found = {dotted(node) for node in self.nodes if isinstance(node, ast.Attribute)}
        return [name.split(".") for name in sorted(found) if name]


def split(tree: ast.Module, text: str, package: str) -> list[Statement]:
    """Cut `text` into statements. `package` is where its relative imports start."""
    lines = text.encode().split(b"\n")  # Columns in a syntax tree count bytes.
    statements: list[Statement] = []
    for node in tree.body:
        first = node.lineno
        if decorators := getattr(node, "decorator_list", None):
            first = decorators[0].lineno
            while not lines[first - 1].lstrip().startswith(b"@"):
                first -= 1
        own = lines[first - 1 : node.end_lineno]
        own[-1] = own[-1][: node.end_col_offset]
        own[0] = own[0][node.col_offset :]
        pieces = [(ast.copy_location(part, node), ast.unparse(part)) for part in _parts(node)]
        for part, source in pieces or [(_drop_type_checking(node), b"\n".join(own).decode())]:
            statements.append(Statement(part, source, first, len(statements), package))
    return statements


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) in (
        "__name__ == '__main__'",
        "'__main__' == __name__",
    )


def _parts(node: ast.stmt) -> list[ast.stmt]:
    """Take apart a statement that does several things, so that one can be sent alone."""
    match node:
        case ast.If(orelse=[_, *_]) if _is_main_guard(node):
            on_import = ast.If(ast.Constant(True), node.orelse, [])
            return [ast.If(node.test, node.body, []), ast.fix_missing_locations(on_import)]
        case ast.Delete(targets=[_, _, *_]):
            return [ast.Delete([target]) for target in node.targets]
        case ast.Import(names=[_, _, *_]):
            return [ast.Import([alias]) for alias in node.names]
        case ast.ImportFrom(names=[_, _, *_]):
            return [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)) if (
            len(targets) == len(values)
            and all(isinstance(target, ast.Name) for target in targets)
            and all(isinstance(value, ast.Constant) for value in values)
        ):
            pairs = zip(targets, values, strict=True)
            return [ast.Assign([target], value, lineno=node.lineno) for target, value in pairs]
    return []


def _drop_type_checking(statement: ast.stmt) -> ast.stmt:
    for node in ast.walk(statement):
        if isinstance(node, ast.If) and dotted(node.test).rpartition(".")[2] == "TYPE_CHECKING":
            node.body = [ast.copy_location(ast.Pass(), node)]
    return statement


def imports_of(node: ast.AST, package: str) -> Iterator[Import]:
    """Yield what one node imports. `package` is where relative imports start."""
    match node:
        case ast.Import():
            for alias in node.names:
                target = alias.name if alias.asname else alias.name.partition(".")[0]
                yield Import(alias.name, None, alias.asname or target, target)
        case ast.ImportFrom():
            module = _absolute(node.module or "", node.level, package)
            for alias in node.names:
                target = f"{module}.{alias.name}"
                yield Import(module, alias.name, alias.asname or alias.name, target)
        case ast.Call(args=[ast.Constant(value=str(name)), *_]) if (
            dotted(node.func).rpartition(".")[2] in ("import_module", "files")
            and name.replace(".", "").isidentifier()
        ):
            yield Import(_absolute(name.lstrip("."), len(name) - len(name.lstrip(".")), package))


def _absolute(module: str, level: int, package: str) -> str:
    if not level:
        return module
    parts = package.split(".") if package else []
    if level > len(parts):
        return ""
    return ".".join(filter(None, [*parts[: len(parts) - level + 1], module]))
