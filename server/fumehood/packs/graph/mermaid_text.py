"""The graph as a Mermaid flowchart."""

import re
from collections.abc import Iterable

from .model import Graph, Step

_ARROWS = {"requires": "-->", "produces": "-->", "invalidates": "-. invalidates .->"}


def mermaid(steps: Iterable[Step]) -> str:
    """Return a flowchart in which calls are boxes and states are rounded."""
    graph = Graph(steps)
    ids = {node: f"n{index}" for index, node in enumerate(graph.depth)}
    lines = ["flowchart LR"]
    for node, id in ids.items():
        box = f'["{_as_text(node.label)}"]'
        lines.append(f"    {id}{box}" if node.kind == "step" else f"    {id}({box})")
    lines += [f"    {ids[source]} {_ARROWS[kind]} {ids[to]}" for kind, source, to in graph.edges]
    return "\n".join(lines) + "\n"


def _as_text(label: str) -> str:
    # Mermaid reads a label as Markdown and HTML, where an underscore is plain only within a word.
    return re.sub(r"[^\w. -]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"#{ord(match[0])};", label)
