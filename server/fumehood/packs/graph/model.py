"""Planner steps as nodes and edges."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

Step = Mapping[str, Any]


class Node(NamedTuple):
    """A step or a state."""

    kind: Literal["step", "state"]
    name: str

    @property
    def label(self) -> str:
        """The name on one line, with no character that XML forbids."""
        return "".join(each if each.isprintable() else "\ufffd" for each in self.name)


class Edge(NamedTuple):
    """What a step does with a state."""

    kind: Literal["requires", "produces", "invalidates"]
    source: Node
    target: Node


class Graph:
    """The steps and states of a workflow, and the edges between them.

    `depth` maps each node to how soon a session can reach it. Steps are at even depths.
    """

    def __init__(self, steps: Iterable[Step]) -> None:
        steps = list(steps)
        self.edges: list[Edge] = []
        for step in steps:
            node = Node("step", step["name"])
            self.edges += [Edge("requires", each, node) for each in _states(step["requires"])]
            self.edges += [Edge("produces", node, each) for each in _states(step["produces"])]
            dropped = set(step["invalidates"]) - set(step["produces"])
            self.edges += [Edge("invalidates", node, each) for each in _states(dropped)]
        self.depth = _depths(steps)
        for edge in self.edges:
            for node in (edge.source, edge.target):
                self.depth.setdefault(node, 1)


def _states(names: Iterable[str]) -> list[Node]:
    return [Node("state", name) for name in sorted(set(names))]


def _depths(waiting: list[Step]) -> dict[Node, int]:
    depths: dict[Node, int] = {}
    depth = 0
    while waiting:
        ready = [step for step in waiting if depths.keys() >= set(_states(step["requires"]))]
        for step in ready or waiting:  # What nothing leads to is drawn last.
            depths[Node("step", step["name"])] = depth
            for state in _states(step["produces"]):
                depths.setdefault(state, depth + 1)
        waiting = [step for step in waiting if Node("step", step["name"]) not in depths]
        depth += 2
    return depths
