"""Parses plain Python without importing `ast`, which every idle session would pay for."""

from __future__ import annotations

import _ast


def parse_python(code: str, name: str) -> _ast.Module:
    tree = compile(code, name, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, _ast.Module)
    return tree


def ends_in_semicolon(code: str, last: _ast.Expr) -> bool:
    """Whether a semicolon follows the last expression, a notebook's way to hide its value."""
    if ";" not in code or last.end_lineno is None:
        return False
    lines = code.encode("utf-8", "replace").splitlines()
    rest = b"".join(lines[last.end_lineno - 1 : last.end_lineno])[last.end_col_offset :]
    return rest.lstrip().startswith(b";")
