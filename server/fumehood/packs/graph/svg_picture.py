"""The graph as SVG.

Only presentation attributes style it, so a page may inline it under a strict content security
policy, and any rule of the page's own style sheet wins.
"""

from collections import defaultdict
from collections.abc import Iterable
from html import escape
from itertools import pairwise

from .layout import FONT_SIZE, Box, Layout
from .model import Edge, Graph, Node, Step

_INK, _LINE, _DROP = "#1f2933", "#7b8794", "#c2410c"
_PAINT = {
    "step": 'fill="#f5f7fa" stroke="#52606d"',
    "state": 'fill="#e6f0ff" stroke="#2f6fd0"',
    "state held": 'fill="#c9f2d5" stroke="#17803d" stroke-width="2"',
}
_ARROW = 8
_PORT_GAP = 8

Ports = dict[tuple[Edge, Box], float]


def svg(steps: Iterable[Step], held: Iterable[str] = ()) -> str:
    """Return a picture in which calls are boxes, states are rounded, and `held` ones are green.

    Its groups have the classes `step`, `state`, `held` and `edge`. A state's has `data-state`.
    """
    layout, held = Layout(Graph(steps)), set(held)
    ports = _ports(layout)
    width, height = f"{layout.width:g}", f"{layout.height:g}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="State graph" '
        f'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="{FONT_SIZE}">',
        f'<rect class="background" width="{width}" height="{height}" fill="#ffffff"/>',
        *(_edge(edge, layout, ports) for edge in layout.routes),
        *(_node(node, box, node.name in held) for node, box in layout.boxes.items()),
        "</svg>\n",
    ]
    return "\n".join(parts)


def _node(node: Node, box: Box, held: bool) -> str:
    classes = "state held" if held and node.kind == "state" else node.kind
    radius = box.height / 2 if node.kind == "state" else 3
    name = escape(node.label)
    return (
        f'<g class="{classes}" data-{node.kind}="{name}">'
        f'<rect x="{box.x:g}" y="{box.y - box.height / 2:g}" width="{box.width:g}" '
        f'height="{box.height:g}" rx="{radius:g}" {_PAINT[classes]}/>'
        f'<text x="{box.x + box.width / 2:g}" y="{box.y + FONT_SIZE / 3:g}" '
        f'text-anchor="middle" fill="{_INK}">{name}</text></g>'
    )


def _ports(layout: Layout) -> Ports:
    """Find where edges meet nodes. Those of one kind share a point on each side."""
    sides: dict[tuple[Box, bool], dict[str, list[tuple[float, Edge]]]] = defaultdict(dict)
    for edge, route in layout.routes.items():
        sides[route[0], True].setdefault(edge.kind, []).append((route[1].y, edge))
        sides[route[-1], False].setdefault(edge.kind, []).append((route[-2].y, edge))
    ports = {}
    for (box, _), kinds in sides.items():
        bundles = sorted(kinds.values(), key=lambda ends: sum(y for y, _ in ends) / len(ends))
        for index, bundle in enumerate(bundles):
            for _, edge in bundle:
                ports[edge, box] = box.y + (index - (len(bundles) - 1) / 2) * _PORT_GAP
    return ports


def _edge(edge: Edge, layout: Layout, ports: Ports) -> str:
    route = layout.routes[edge]
    points = [
        (x, ports.get((edge, box), box.y)) for box in route for x in (box.x, box.x + box.width)
    ][1:-1]
    way = 1 if route[0] is layout.boxes[edge.source] else -1
    *points, (tip, level) = points[::way]
    base = tip - way * _ARROW
    path = f"M{points[0][0]:g},{points[0][1]:g}"
    for (x0, y0), (x1, y1) in pairwise([*points, (base, level)]):
        middle = (x0 + x1) / 2
        path += f" C{middle:g},{y0:g} {middle:g},{y1:g} {x1:g},{y1:g}"
    colour, dash = (_DROP, ' stroke-dasharray="5 4"') if edge.kind == "invalidates" else (_LINE, "")
    step, state = (edge.target, edge.source) if edge.kind == "requires" else edge[1:]
    return (
        f'<g class="edge {edge.kind}">'
        f"<title>{escape(step.label)} {edge.kind} {escape(state.label)}</title>"
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="1.4"{dash}/>'
        f'<polygon points="{tip:g},{level:g} {base:g},{level - 4:g} {base:g},{level + 4:g}" '
        f'fill="{colour}"/></g>'
    )
