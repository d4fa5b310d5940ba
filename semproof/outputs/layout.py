"""Where the nodes of a diagram go, and how far each edge bends to pass them. Lengths are in inches."""

import textwrap
from functools import partial
from itertools import combinations

import numpy as np
from grandalf import graphs, layouts
from numpy.typing import NDArray

from semproof.diagrams.diagram import Diagram, Edge

Vector = NDArray[np.float64]
CHARACTER, LINE, PADDING = 0.088, 0.17, 0.2
BENDS = (0.0, 0.15, -0.15, 0.28, -0.28, 0.42, -0.42, 0.6, -0.6, 0.8, -0.8, 1.0, -1.0)
LONGEST_SIDE = 22.0


def wrapped(name: str) -> str:
    return textwrap.fill(name, 14, break_long_words=False, break_on_hyphens=False) if len(name) > 14 else name


def box(name: str) -> Vector:
    lines = wrapped(name).split("\n")
    return np.array([CHARACTER * max(map(len, lines)) + PADDING, LINE * len(lines) + PADDING])


def positions(diagram: Diagram) -> dict[str, Vector]:
    if all(node in diagram.positions for node in diagram.nodes):
        given = {node: np.array(diagram.positions[node]) * (1, -1) for node in diagram.nodes}
        if len({tuple(point) for point in given.values()}) == len(given):
            return _spaced(given)
    return _layered(diagram)


def _spaced(points: dict[str, Vector]) -> dict[str, Vector]:
    """The same arrangement, scaled until the labels have room."""
    span = np.ptp(list(points.values()), axis=0)
    unit = np.where(span > 0, span, 1) / (1.4, 1)
    unit = np.minimum(unit, 3 * unit.min()) if span.all() else np.full(2, unit.max())
    with np.errstate(divide="ignore"):
        needs = [
            ((box(a) + box(b)) / 2 + 0.3) * unit / np.abs(points[a] - points[b]) for a, b in combinations(points, 2)
        ]
    scale = np.clip(
        max((need.min() for need in needs), default=1),
        1.1 * len(points) ** 0.5,
        LONGEST_SIDE / (span / unit).max(initial=1),
    )
    return {node: point / unit * scale for node, point in points.items()}


class _View:
    def __init__(self, name: str) -> None:
        self.w, self.h = 100 * box(name)
        self.xy = (0.0, 0.0)


def _layered(diagram: Diagram) -> dict[str, Vector]:
    """Sugiyama's layout, from top to bottom. A `<->` edge holds its ends together by a hidden parent."""
    vertices = {node: graphs.Vertex(node) for node in diagram.nodes}
    links = [graphs.Edge(vertices[e.tail], vertices[e.head]) for e in diagram.edges if not e.bidirected]
    hidden = [(graphs.Vertex(""), e) for e in diagram.edges if e.bidirected and e.head not in diagram.children[e.tail]]
    hidden = hidden[: len(diagram.nodes)]
    links += [graphs.Edge(parent, vertices[end]) for parent, e in hidden for end in (e.tail, e.head)]
    everything = [*vertices.values(), *(parent for parent, _ in hidden)]
    for vertex in everything:
        vertex.view = _View(vertex.data)
    found: dict[str, Vector] = {}
    left = 0.0
    for component in sorted(graphs.Graph(everything, links).C, key=lambda c: min(map(everything.index, c.sV))):
        layout = layouts.SugiyamaLayout(component)
        layout.xspace, layout.yspace, layout.dw = 55, 55 + min(40, len(diagram.edges)), 12
        layout.init_all(
            roots=[v for v in everything if v in component.sV and not v.e_in()], inverted_edges=[], optimize=True
        )
        layout.draw(4)
        placed = {v.data: np.array(v.view.xy) * (0.01, -0.01) for v in component.sV if v.data}
        corner = (min(p[0] - box(n)[0] / 2 for n, p in placed.items()) - left, max(p[1] for p in placed.values()))
        found |= {node: point - corner for node, point in placed.items()}
        left = max(point[0] + box(node)[0] / 2 for node, point in found.items()) + 0.5
    return found


def arc(start: Vector, end: Vector, bend: float, steps: Vector) -> Vector:
    """Points along matplotlib's `arc3`."""
    control = (start + end) / 2 + bend * np.array([end[1] - start[1], start[0] - end[0]])
    t = steps[:, None]
    return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)


def bends(diagram: Diagram, places: dict[str, Vector]) -> dict[Edge, float]:
    """For each edge the gentlest bend that misses the other nodes. A `<->` always bends, away from the middle."""
    centres, sizes = (np.array([f(node) for node in diagram.nodes]) for f in (places.__getitem__, box))
    chosen: dict[Edge, float] = {}

    def cost(edge: Edge, bend: float) -> float:
        others = np.array([node not in (edge.tail, edge.head) for node in diagram.nodes])
        points = arc(places[edge.tail], places[edge.head], bend, np.linspace(0.05, 0.95, 31))
        hits = (np.abs(points[:, None] - centres[others]) < sizes[others] / 2 + 0.05).all(axis=2).any(axis=0).sum()
        twins = ((diagram.children[edge.tail].get(edge.head), 1), (diagram.children[edge.head].get(edge.tail), -1))
        overlaps = any(abs(bend - side * chosen[twin]) < 0.2 for twin, side in twins if twin and twin in chosen)
        return float(1.5 * hits + abs(bend) + 5 * overlaps - 0.02 * np.linalg.norm(points[15] - centres.mean(axis=0)))

    for edge in sorted(diagram.edges, key=lambda edge: edge.bidirected):
        chosen[edge] = min(BENDS[3:] if edge.bidirected else BENDS, key=partial(cost, edge))
    return chosen
