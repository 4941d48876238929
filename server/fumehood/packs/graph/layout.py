"""Places a graph in columns, so that its edges are short and pass between its nodes."""

import unicodedata
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from .model import Edge, Graph, Node

FONT_SIZE = 13
NODE_HEIGHT = 30
MARGIN = 16
_LETTER_WIDTH = 0.61 * FONT_SIZE
_PADDING = 14
_ROW_GAP = 12
_COLUMN_GAP = 64
_SWEEPS = 8


@dataclass(eq=False)
class Box:
    """A node's place, or the lane by which an edge passes a column. `y` is its middle."""

    width: float = 0
    height: float = 0
    x: float = 0
    y: float = 0
    before: list["Box"] = field(default_factory=list, repr=False)
    after: list["Box"] = field(default_factory=list, repr=False)


class Layout:
    """The position of each node and edge.

    `routes` holds the boxes along each edge from left to right, whichever way it points.
    """

    def __init__(self, graph: Graph) -> None:
        self.boxes = {node: Box(_width(node), NODE_HEIGHT) for node in graph.depth}
        self.routes: dict[Edge, list[Box]] = {}
        columns: list[list[Box]] = [[] for _ in range(max(graph.depth.values(), default=0) + 1)]
        for node, depth in graph.depth.items():
            columns[depth].append(self.boxes[node])
        for edge in graph.edges:
            left, right = sorted((edge.source, edge.target), key=graph.depth.__getitem__)
            route = [self.boxes[left]]
            for column in columns[graph.depth[left] + 1 : graph.depth[right]]:
                column.append(Box())
                route.append(column[-1])
            self.routes[edge] = [*route, self.boxes[right]]
            for one, other in pairwise(self.routes[edge]):
                one.after.append(other)
                other.before.append(one)
        columns = [column for column in columns if column]
        self.width = _place_across(columns)
        self.height = _place_down(columns)


def _width(node: Node) -> float:
    cells = sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in node.label)
    return round(cells * _LETTER_WIDTH) + 2 * _PADDING


def _place_across(columns: list[list[Box]]) -> float:
    x: float = MARGIN
    for column in columns:
        width = max(box.width for box in column)
        for box in column:
            box.x, box.width = x, width
        x += width + _COLUMN_GAP
    return max(x - _COLUMN_GAP, MARGIN) + MARGIN


def _place_down(columns: list[list[Box]]) -> float:
    for column in columns:
        _stack(column, dict.fromkeys(column, 0))
    for _ in range(_SWEEPS):
        for column in reversed(columns):
            _stack(column, {box: _level(box.after or box.before or [box]) for box in column})
        for column in columns:
            _stack(column, {box: _level(box.before or box.after or [box]) for box in column})
    boxes = [box for column in columns for box in column]
    top = min((box.y - box.height / 2 for box in boxes), default=0)
    for box in boxes:
        box.y = round(box.y - top + MARGIN)
    return max((box.y + box.height / 2 for box in boxes), default=MARGIN) + MARGIN


def _level(boxes: list[Box]) -> float:
    return fmean(box.y for box in boxes)


def _stack(column: list[Box], wanted: dict[Box, float]) -> None:
    """Put each box as near to its wanted level as it can be without touching another."""
    column.sort(key=wanted.__getitem__)
    offsets = [0.0]
    for upper, lower in pairwise(column):
        offsets.append(offsets[-1] + (upper.height + lower.height) / 2 + _ROW_GAP)
    # Boxes that would overlap are grouped, and each group is centred on their wanted levels.
    runs: list[list[float]] = []
    for box, offset in zip(column, offsets, strict=True):
        runs.append([wanted[box] - offset])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    shifts = [shift for run in runs for shift in [fmean(run)] * len(run)]
    for box, offset, shift in zip(column, offsets, shifts, strict=True):
        box.y = offset + shift
