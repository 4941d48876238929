"""Reads code as notebooks and models write it: fenced, indented, or with magics.

Valid Python is never rewritten. A line is taken for a magic only where the parser stops at it, so
a `%` or `!` that starts a line inside a string or brackets stays what it is.
"""

from __future__ import annotations

import ast
import re
import textwrap

from .parsing import parse_python

_FENCE = re.compile(r"\A\s*(`{3,}|~{3,})[\w+-]*[ \t]*\n(.*?)\n?[ \t]*\1\s*\Z", re.DOTALL)
_CELL_MAGIC = re.compile(r"\A\s*%%(\w+)[ \t]*([^\n]*)\n?(.*)\Z", re.DOTALL)
_LINE_MAGIC = re.compile(r"(\s*(?:[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?)(?:%(\w+)|!)\s*(.*)")
_HELP = re.compile(r"(\s*)(?:\?{1,2}([\w.]+)|([\w.]+)\?{1,2})\s*")
_BARE_PIP = re.compile(r"(\s*)pip3? +(install .*)")


def unfence(code: str) -> str:
    match = _FENCE.match(code)
    return match[2] if match else code


def parse_notebook(code: str, name: str) -> tuple[ast.Module, str]:
    try:
        tree = parse_python(code, name)
    except SyntaxError:
        tree = None
    if tree is None:
        code = textwrap.dedent(unfence(code.removeprefix("\ufeff").replace("\r\n", "\n")))
        tree = _parse_magics(code, name)
    for node in ast.walk(tree):
        # IPython's own `display` would only print, as there is no notebook for it to talk to.
        if isinstance(node, ast.ImportFrom) and node.module in (
            "IPython.display",
            "IPython.core.display",
        ):
            node.module = f"{__package__}.ipython_display"
    return tree, code


def _parse_magics(code: str, name: str) -> ast.Module:
    if cell := _CELL_MAGIC.match(code):
        return parse_python(f"__magic__({cell[1]!r}, {cell[2]!r}, {cell[3]!r})", name)
    lines = code.split("\n")
    while True:
        try:
            return parse_python("\n".join(lines), name)
        except SyntaxError as error:
            index = (error.lineno or 0) - 1
            if not (0 <= index < len(lines) and _rewrite(lines, index)):
                raise


def _rewrite(lines: list[str], index: int) -> bool:
    line = lines[index]
    if magic := _LINE_MAGIC.fullmatch(line):
        rest, end = magic[3], index
        while rest.endswith("\\") and end + 1 < len(lines):
            end += 1
            rest, lines[end] = rest[:-1] + lines[end], ""
        shell = "sx" if magic[1].strip() else "system"
        lines[index] = f"{magic[1]}__magic__({magic[2] or shell!r}, {rest!r})"
    elif question := _HELP.fullmatch(line):
        lines[index] = f"{question[1]}help({question[2] or question[3]})"
    elif pip := _BARE_PIP.fullmatch(line):
        lines[index] = f"{pip[1]}__magic__('pip', {pip[2]!r})"
    else:
        return False
    return True
