"""The global names that a statement binds and reads.

They are taken from its bytecode, so that scopes are the compiler's own: a parameter named
`password` is never mistaken for the global of that name.
"""

import ast
import dis
import inspect
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType

_LOADS = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS", "DELETE_NAME", "DELETE_GLOBAL")
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.Try, ast.Match)


@dataclass
class Names:
    """`reads_now` are read as the statement runs, and `reads_later` by functions in it."""

    binds: set[str] = field(default_factory=set)
    reads_now: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)

    @property
    def reads(self) -> set[str]:
        return self.reads_now | self.reads_later


def compile_module(source: str | ast.Module, name: str) -> CodeType:
    # A notebook or an async console may await at its top level.
    code: CodeType = compile(source, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
    return code


def global_names(statement: ast.stmt, nodes: list[ast.AST]) -> Names:
    """Find the globals of a statement, given with every node in it."""
    with warnings.catch_warnings(action="ignore"):
        code = compile_module(ast.Module([statement], []), "<statement>")
    # A loop that reads its own variable does not need other statements that bind the same name.
    is_block = isinstance(statement, ast.For | ast.With)
    names = _scan(code, in_order=is_block)
    if is_block:
        names.reads_now |= _scan(code, in_order=False).reads_now & _bound_in_branches(statement)
    names.reads_later.update(_quoted_hints(nodes), _looked_up(nodes))
    return names


def dotted(node: ast.AST) -> str:
    """Return `a.b.c` for such an expression, and nothing for any other."""
    if isinstance(node, ast.Attribute):
        return f"{base}.{node.attr}" if (base := dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def _scan(code: CodeType, *, in_order: bool) -> Names:
    """With `in_order`, a name that was stored before it is read counts as the code's own."""
    names = Names()
    for instruction in dis.get_instructions(code):
        operation, name = instruction.opname, instruction.argval
        if operation in ("STORE_NAME", "STORE_GLOBAL"):
            names.binds.add(name)
        elif operation in _LOADS and not (in_order and name in names.binds):
            names.reads_now.add(name)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            is_class = not inner.co_flags & inspect.CO_OPTIMIZED
            found = _scan(inner, in_order=is_class)
            names.reads_later |= found.reads_later
            if inner.co_name.endswith("comp>"):
                names.binds |= found.binds  # By `:=`.
                own = names.binds if in_order and code.co_name == "<module>" else set()
                names.reads_now |= found.reads_now - own
            else:
                names.reads_later |= found.reads_now
    return names


def _bound_in_branches(statement: ast.stmt) -> set[str]:
    """Find the names that a statement binds only sometimes, and so may leave as they were."""
    return {
        node.id
        for branch in ast.walk(statement)
        if branch is not statement and isinstance(branch, _BRANCHES)
        for node in ast.walk(branch)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }


def _looked_up(nodes: list[ast.AST]) -> Iterator[str]:
    """Find the names that are read as `globals()["name"]`."""
    for node in nodes:
        match node:
            case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name)), ast.Load()):
                yield name


def _quoted_hints(nodes: list[ast.AST]) -> Iterator[str]:
    """Find the names in hints written as strings, which libraries resolve at run time."""
    pending = [
        hint
        for node in nodes
        if (hint := getattr(node, "annotation", None) or getattr(node, "returns", None))
    ]
    while pending:
        match node := pending.pop():
            case ast.Subscript() if dotted(node.value).endswith("Literal"):
                pass
            case ast.Subscript(slice=ast.Tuple(elts=[hint, *_])) if dotted(node.value).endswith(
                "Annotated"
            ):
                pending.append(hint)
            case ast.Constant(value=str(text)):
                with suppress(SyntaxError, ValueError):
                    inner = ast.walk(ast.parse(text, mode="eval"))
                    yield from (each.id for each in inner if isinstance(each, ast.Name))
            case _:
                pending.extend(ast.iter_child_nodes(node))
