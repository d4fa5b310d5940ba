"""The paths between two nodes that a set of controls leaves open."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.paths import ancestors, causal_nodes
from semproof.text import quote

Path = tuple[tuple[Edge, str], ...]  # each edge with the node that it leads to
Arrival = tuple[str, bool]  # a node, and whether the path came in by an arrowhead


def open_paths(diagram: Diagram, x: str, y: str, given: Collection[str] = ()) -> Iterator[Path]:
    """A shortest one comes first, and at once."""
    opened = ancestors(diagram, given)

    def moves(node: str, by_arrowhead: bool) -> Iterator[tuple[Edge, Arrival]]:
        if node not in given:
            yield from ((edge, (child, True)) for child, edge in diagram.children[node].items())
        if (node in opened) if by_arrowhead else (node not in given):
            yield from ((edge, (spouse, True)) for spouse, edge in diagram.spouses[node].items())
            yield from ((edge, (parent, False)) for parent, edge in diagram.parents[node].items())

    sources: dict[Arrival, list[Arrival]] = defaultdict(list)
    for source in ((node, by_arrowhead) for node in diagram.nodes if node != x for by_arrowhead in (False, True)):
        for _, target in moves(*source):
            sources[target].append(source)
    distance = {(y, False): 0, (y, True): 0}
    for arrival in (queue := list(distance)):
        for source in (source for source in sources[arrival] if source not in distance):
            distance[source] = distance[arrival] + 1
            queue.append(source)

    pending: list[tuple[Path, Arrival]] = [((), (x, False))]
    while pending:
        path, arrival = pending.pop()
        if arrival[0] == y:
            yield path
            continue
        visited = {node for _, node in path}
        onward = [(edge, to) for edge, to in moves(*arrival) if to in distance and to[0] not in visited]
        onward.sort(key=lambda move: distance[move[1]])
        pending += [((*path, (edge, to[0])), to) for edge, to in reversed(onward)]


def biasing_paths(diagram: Diagram, y: str, x: str, given: Collection[str]) -> Iterator[Path]:
    """The open paths that do not start along an edge of the effect of x on y."""
    causal = causal_nodes(diagram, y, x)
    kept = (edge for edge in diagram.edges if edge.bidirected or edge.tail != x or edge.head not in causal)
    return open_paths(diagram.with_edges(kept), x, y, given)


def path_text(x: str, path: Path) -> str:
    arrows = ("<->" if edge.bidirected else "->" if edge.head == node else "<-" for edge, node in path)
    return " ".join([quote(x), *(f"{arrow} {quote(node)}" for arrow, (_, node) in zip(arrows, path))])
