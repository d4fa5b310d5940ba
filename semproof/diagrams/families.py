"""Connected diagrams of a given size, one for each isomorphism class, fewest edges first.

A diagram is a skeleton with a label on each of its edges. Two labellings of one skeleton are isomorphic exactly
if an automorphism of the skeleton maps one to the other, so each orbit is listed once, by its smallest code.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError, suggestion

Shape = tuple[tuple[int, int, bool], ...]  # tail, head and whether the edge is bidirected
Skeleton = tuple[tuple[int, int], ...]
# Each label as (forward, backward, bidirected).
LABELS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (0, 1, 1))
REVERSED = (1, 0, 2, 4, 3)


@dataclass(frozen=True)
class Family:
    name: str
    labels: int  # how many of LABELS it uses
    has_trees: bool
    has_cycles: bool
    default_size: int
    largest_size: int


FAMILIES = {
    family.name: family
    for family in (
        Family("singly-connected", 3, True, False, 6, 10),
        Family("polytree", 2, True, False, 7, 10),
        Family("dag", 2, True, True, 4, 7),
        Family("mixed", 5, True, True, 3, 5),
        Family("multiply-connected", 5, False, True, 3, 5),
    )
}


def family_named(name: str, size: int | None = None) -> Family:
    if name not in FAMILIES:
        raise InputError(f"unknown family {name!r}{suggestion(name, FAMILIES)}")
    if size is not None and not 2 <= size <= FAMILIES[name].largest_size:
        raise InputError(f"the {name} family runs from 2 to {FAMILIES[name].largest_size} nodes, not {size}")
    return FAMILIES[name]


def diagram_of(shape: Shape) -> Diagram:
    return Diagram.of(Edge(ascii_uppercase[tail], ascii_uppercase[head], both) for tail, head, both in shape)


def shapes(family: Family, size: int) -> Iterator[Shape]:
    import networkx as nx

    if family.has_cycles:
        graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == size and nx.is_connected(graph)]
    else:
        graphs = list(nx.nonisomorphic_trees(size))
    skeletons = sorted(tuple(sorted((min(edge), max(edge)) for edge in graph.edges)) for graph in graphs)
    for count in range(size - family.has_trees, size * size if family.has_cycles else size):
        for skeleton in skeletons:
            if (doubled := count - len(skeleton)) == 0 or (0 < doubled <= len(skeleton) and family.labels == 5):
                for labels in _labellings(skeleton, family.labels):
                    if sum(label > 2 for label in labels) == doubled:
                        yield _shape(skeleton, labels)


def _shape(skeleton: Skeleton, labels: bytes) -> Shape:
    options = (
        zip(LABELS[label], ((a, b, False), (b, a, False), (a, b, True))) for (a, b), label in zip(skeleton, labels)
    )
    return tuple(edge for pairs in options for is_there, edge in pairs if is_there)


@lru_cache(maxsize=32)
def _labellings(skeleton: Skeleton, base: int) -> list[bytes]:
    import networkx as nx
    import numpy as np

    graph, index = nx.Graph(skeleton), {edge: i for i, edge in enumerate(skeleton)}
    # For each automorphism, edge and label: what that label adds to the code of the image.
    images = np.array(
        [
            [(index[min(m[a], m[b]), max(m[a], m[b])], m[a] > m[b]) for a, b in skeleton]
            for m in nx.vf2pp_all_isomorphisms(graph, graph)
        ]
    )
    mapped = np.where(images[:, :, 1, None], REVERSED[:base], range(base))
    weights = (base ** images[:, :, 0, None] * mapped).astype(np.int32).transpose(1, 2, 0).copy()
    seen, found, code, edges = bytearray(base ** len(skeleton)), [], 0, np.arange(len(skeleton))
    marks, places = np.frombuffer(seen, np.uint8), base**edges
    while code >= 0:
        labels = code // places % base
        marks[weights[edges, labels].sum(axis=0)] = 1
        row = labels.astype(np.uint8).tobytes()
        if len(skeleton) < len(graph) or _is_acyclic(_shape(skeleton, row)):
            found.append(row)
        code = seen.find(0, code)
    return found


def _is_acyclic(shape: Shape) -> bool:
    arrows = [(tail, head) for tail, head, both in shape if not both]
    while arrows:
        heads = {head for _, head in arrows}
        if len(rest := [arrow for arrow in arrows if arrow[0] in heads]) == len(arrows):
            return False
        arrows = rest
    return True
