"""A guide and its Markdown files, cut into prose and Python."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fumehood_skills import Skill
from fumehood_skills.text_files import decode_text

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*(\w*)[^\n]*\n(.*?)^[ \t]*\1", re.M | re.S)


@dataclass
class Passage:
    """A stretch of prose, or one block of Python, with the file and line where it starts."""

    file: str
    line: int
    text: str
    is_code: bool = False

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node of its code. Prose has none, and nor has a sketch that does not parse."""
        if not self.is_code:
            return []
        without_magics = re.sub(r"(?m)^([ \t]*)[%!]+[a-z].*", r"\1pass", self.text)
        try:
            return list(ast.walk(ast.parse(textwrap.dedent(without_magics))))
        except (SyntaxError, ValueError):
            return []


def passages(guide: Skill) -> Iterator[Passage]:
    """Yield the passages of a guide and its files. Code in other languages is left out."""
    content, name, line = guide.content, "SKILL.md", 1
    if guide.path and guide.path.is_file():
        name, whole = guide.path.name, _decoded(guide.path.read_bytes())
        line += whole.count("\n", 0, max(whole.rfind(content), 0))
    yield from _cut(name, content, line)
    for name in guide.files:
        if name.lower().endswith((".md", ".markdown")):
            yield from _cut(name, _decoded(guide.read_file(name)), 1)


def _decoded(data: bytes) -> str:
    return decode_text(data, "replace", utf_32=True)


def _cut(file: str, text: str, first_line: int) -> Iterator[Passage]:
    def passage(start: int, end: int, is_code: bool = False) -> Passage:
        return Passage(file, first_line + text.count("\n", 0, start), text[start:end], is_code)

    position = 0
    for fence in _FENCE.finditer(text):
        yield passage(position, fence.start())
        if fence[2].lower() in ("python", "python3", "py"):
            yield passage(*fence.span(3), is_code=True)
        position = fence.end()
    yield passage(position, len(text))
