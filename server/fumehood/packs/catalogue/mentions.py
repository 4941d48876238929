"""Finds the tools and states that a guide names and the server does not have."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterator
from difflib import get_close_matches

from fumehood_skills import Skill

from ...suggestions import near_names, suggest
from .catalogue import Catalogue
from .passages import Passage, passages

_IN_EVERY_CELL = {*dir(builtins), *keyword.kwlist, "display", "get_ipython", "StateError"}
_FILE_TYPES = "csv|gz|html|jpg|json|log|md|pdf|png|py|sdf|smi|svg|toml|tsv|txt|xlsx|ya?ml|zip"
_NAME_IN_PROSE = re.compile(r"(\b(?i:call|tool) )?`([a-z_][a-z0-9_]*)(\([^`]*)?`")
_TOOL_COLUMN = re.compile(r"\s*\|\s*tools?\s*\|", re.IGNORECASE)


def unknown_mentions(catalogue: Catalogue) -> Iterator[str]:
    """Yield a message, with its file and line, for each unknown tool or state in a guide."""
    for guide in catalogue.guides:
        yield from _GuideCheck(catalogue, guide).faults()


class _GuideCheck:
    """Checks the names in one guide against the server's tools and states."""

    def __init__(self, catalogue: Catalogue, guide: Skill) -> None:
        self._guide = guide
        self._passages = list(passages(guide))
        self._tools = {step["name"] for step in catalogue.workflow.steps}
        self._states = {*catalogue.workflow.tool_states, *catalogue.workflow.host_states}
        nodes = [node for each in self._passages for node in each.nodes]
        self._callable = self._tools | _IN_EVERY_CELL | {_bound(node) for node in nodes}
        # Prose also names arguments, keys of results and libraries' methods.
        about = [f"{tool.signature} {tool.description}" for tool in catalogue.registry]
        about += [str(each.parameters_schema) for each in catalogue.functions.list_skills()]
        about += [node.attr for node in nodes if isinstance(node, ast.Attribute)]
        about += [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        self._words = self._callable | set(re.findall(r"\w+", " ".join([*about, *self._states])))

    def faults(self) -> Iterator[str]:
        for passage in self._passages:
            tools = self._calls(passage) if passage.is_code else self._names(passage)
            for kind, known, found in (
                ("tool", self._tools, tools),
                ("state", self._states, self._unknown_states(passage)),
            ):
                for line, name in sorted(set(found)):
                    advice = suggest(near_names(name, known), "Correct the guide, or add it.")
                    yield (
                        f"guide {self._guide.name}, {passage.file}:{passage.line + line}: "
                        f"there is no {kind} {name}. {advice}"
                    )

    def _calls(self, passage: Passage) -> Iterator[tuple[int, str]]:
        for node in passage.nodes:
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                name = node.func.id
                # After `import *`, any name may be the library's.
                if name not in self._callable and (
                    "*" not in self._callable or self._is_typo(name)
                ):
                    yield node.lineno - 1, name

    def _names(self, passage: Passage) -> Iterator[tuple[int, str]]:
        in_tool_table = False
        for line, text in enumerate(passage.text.split("\n")):
            in_tool_table = "|" in text and (in_tool_table or bool(_TOOL_COLUMN.match(text)))
            for match in _NAME_IN_PROSE.finditer(text):
                verb, name, arguments = match.groups()
                listed = in_tool_table and text.count("|", 0, match.start()) == 1
                called = "_" in name and (verb or arguments)
                if name not in self._words and (listed or called or self._is_typo(name)):
                    yield line, name

    def _is_typo(self, name: str) -> bool:
        return bool(get_close_matches(name, self._tools, cutoff=0.85))

    def _unknown_states(self, passage: Passage) -> Iterator[tuple[int, str]]:
        prefixes = {state.rpartition(".")[0] for state in self._states} - {""}
        if not prefixes:
            return
        pattern = (
            rf"(?<![\w./-])(?:{'|'.join(map(re.escape, prefixes))})"
            rf"\.(?!(?:{_FILE_TYPES})\b)\w+(?:[.-]\w+)*+(?![(\[/*])"
        )
        texts = [
            (node.lineno - 1, node.value)
            for node in passage.nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        for line, text in texts if passage.is_code else enumerate(passage.text.split("\n")):
            for name in re.findall(pattern, text):
                is_attribute = name.partition(".")[0] in self._callable - self._tools
                if name not in self._states and not (is_attribute and self._is_used(name)):
                    yield line, name

    def _is_used(self, attribute: str) -> bool:
        return any(
            isinstance(node, ast.Attribute) and ast.unparse(node) == attribute
            for each in self._passages
            for node in each.nodes
        )


def _bound(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
    return None
