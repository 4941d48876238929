"""A tool's signature, for a reader who cannot see its module's aliases and imports."""

import ast
import enum
import inspect
import sys
import types
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ForwardRef, Literal, Union, get_args, get_origin

_UNKNOWN = object()


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def written_signature(function: Callable[..., Any], namespace: Mapping[str, Any]) -> str:
    """Spell out aliases and drop module prefixes. A name that cannot be found stays as written."""

    def written(hint: Any) -> Any:
        return hint if hint is inspect.Parameter.empty else _Verbatim(_Hints(namespace).text(hint))

    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        options["annotation_format"] = Format.STRING
    signature = inspect.signature(function, **options)
    parameters = [
        each.replace(annotation=written(each.annotation)) for each in signature.parameters.values()
    ]
    returns = written(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=returns))


class _Hints(ast.NodeTransformer):
    """Writes a hint, live or postponed. `within` holds the aliases that are being spelled out."""

    def __init__(self, namespace: Mapping[str, Any], within: tuple[str, ...] = ()) -> None:
        self._namespace = namespace
        self._within = within

    def text(self, hint: Any) -> str:
        if isinstance(hint, ForwardRef):
            hint = hint.__forward_arg__
        if isinstance(hint, str):
            try:
                return ast.unparse(self.visit(ast.parse(hint, mode="eval")))
            except (SyntaxError, ValueError):
                return hint
        if hint is None or hint is types.NoneType:
            return "None"
        if hint is ...:
            return "..."
        if isinstance(hint, list):
            return f"[{', '.join(map(self.text, hint))}]"
        if get_args(hint):
            return self._generic(get_origin(hint), get_args(hint))
        if type(hint).__name__ == "TypeAliasType":
            try:
                return self._alias(hint.__name__, hint.__value__)
            except NameError:
                return str(hint.__name__)
        return _name(hint)

    def _generic(self, origin: Any, arguments: tuple[Any, ...]) -> str:
        if origin is Annotated:
            return self.text(arguments[0])
        if origin in (Union, types.UnionType):
            return " | ".join(map(self.text, arguments))
        write = _value if origin is Literal else self.text
        return f"{_name(origin)}[{', '.join(map(write, arguments))}]"

    def _alias(self, name: str, value: Any) -> str:
        if name in self._within:
            return name
        return _Hints(self._namespace, (*self._within, name)).text(value)

    def _find(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and (owner := self._find(node.value)) is not _UNKNOWN:
            return getattr(owner, node.attr, _UNKNOWN)
        return self._namespace.get(node.id, _UNKNOWN) if isinstance(node, ast.Name) else _UNKNOWN

    def visit_Name(self, node: ast.expr) -> ast.expr:
        found = self._find(node)
        return node if found is _UNKNOWN else ast.Name(self._alias(ast.unparse(node), found))

    def visit_Attribute(self, node: ast.expr) -> ast.expr:
        return self.visit_Name(node)

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Name(self.text(node.value)) if isinstance(node.value, str) else node

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        found = self._find(node.value)
        is_plain = found is not _UNKNOWN and not get_args(found)
        name = _name(found) if is_plain else ast.unparse(node.value)
        if name == "Annotated" and isinstance(node.slice, ast.Tuple):
            return self.visit(node.slice.elts[0])
        inner = node.slice if name.endswith("Literal") else self.visit(node.slice)
        return ast.Subscript(ast.Name(name), inner)


def _name(hint: Any) -> str:
    return str(getattr(hint, "__name__", None) or hint)


def _value(value: Any) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, enum.Enum) else repr(value)
