"""Graph facts: ancestry, d-separation, adjustment and single-connectedness."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from semproof.diagrams.diagram import Diagram


def closure(start: Iterable[str], step: Mapping[str, Iterable[str]], avoid: Collection[str] = ()) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        for node in step[pending.pop()]:
            if node not in found and node not in avoid:
                found.add(node)
                pending.append(node)
    return found


def ancestors(diagram: Diagram, nodes: Iterable[str]) -> set[str]:
    """The nodes themselves included."""
    return closure(nodes, diagram.parents)


def descendants(diagram: Diagram, nodes: Iterable[str]) -> set[str]:
    """The nodes themselves included."""
    return closure(nodes, diagram.children)


@lru_cache(maxsize=4096)
def reachable(diagram: Diagram, source: str, given: frozenset[str], cut: frozenset[str] = frozenset()) -> set[str]:
    """Nodes with an open path from `source`, without the edges from `source` to `cut` (Bayes ball).

    A member of `given` is in the result if it is connected given the other members.
    """
    seen = {(source, False)}
    pending = list(seen)
    while pending:
        node, by_arrowhead = pending.pop()
        steps = []
        if node not in given:
            steps += [(child, True) for child in diagram.children[node] if node != source or child not in cut]
        if (node in given) == by_arrowhead:
            steps += [(parent, False) for parent in diagram.parents[node] if parent != source or node not in cut]
            steps += [(spouse, True) for spouse in diagram.spouses[node]]
        for step in steps:
            if step not in seen:
                seen.add(step)
                pending.append(step)
    return {node for node, _ in seen}


def separated(diagram: Diagram, node: str, others: Iterable[str], given: Iterable[str]) -> bool:
    """d-separation of `node` from all of `others`. Neither side may be in `given`."""
    return reachable(diagram, node, frozenset(given)).isdisjoint(others)


def causal_nodes(diagram: Diagram, y: str, x: str) -> frozenset[str]:
    """Those after x on a directed path from x to y."""
    return frozenset(descendants(diagram, [x]) & ancestors(diagram, [y]) - {x})


def adjusts(diagram: Diagram, y: str, x: str, given: Iterable[str]) -> bool:
    """The complete adjustment criterion for the total effect of x on y."""
    given, causal = frozenset(given), causal_nodes(diagram, y, x)
    return x != y and given.isdisjoint(descendants(diagram, causal)) and y not in reachable(diagram, x, given, causal)


def skeleton(diagram: Diagram) -> dict[str, list[str]]:
    return {n: [*diagram.parents[n], *diagram.spouses[n], *diagram.children[n]] for n in diagram.nodes}


def components(step: Mapping[str, Iterable[str]]) -> list[set[str]]:
    found: list[set[str]] = []
    seen: set[str] = set()
    for node in step:
        if node not in seen:
            found.append(closure([node], step))
            seen |= found[-1]
    return found


def singly_connected(diagram: Diagram) -> bool:
    """The skeleton is a forest. A pair joined by both `->` and `<->` is a cycle."""
    return len(diagram.edges) == len(diagram.nodes) - len(components(skeleton(diagram)))
