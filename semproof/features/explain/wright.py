"""Wright's rule: a covariance is the sum, over the paths without a collider, of each path's product."""

from collections.abc import Iterator

from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.paths import ancestors, descendants
from semproof.features.explain.formulas import surface
from semproof.language.lowering import coefficient
from semproof.language.syntax import Expr, Parameter, joined, var
from semproof.text import quote

Path = tuple[tuple[Edge, str], ...]  # each edge with the node that it leads to


def open_paths(diagram: Diagram, x: str, y: str) -> Iterator[Path]:
    """Up from x, across at most one `<->`, and down to y."""
    above_y = ancestors(diagram, [y])
    spouses = {spouse for node in above_y for spouse in diagram.spouses[node]}
    worth_climbing = descendants(diagram, above_y | spouses)
    pending: list[tuple[Path, str, bool]] = [((), x, True)]
    while pending:
        path, node, is_climbing = pending.pop()
        if node == y:
            yield path
            continue
        downward = [*diagram.children[node].items(), *(diagram.spouses[node].items() if is_climbing else ())]
        steps = [(other, edge, False) for other, edge in downward if other in above_y]
        steps += [(p, edge, True) for p, edge in diagram.parents[node].items() if is_climbing and p in worth_climbing]
        visited = {x, *(reached for _, reached in path)}
        pending += [((*path, (edge, other)), other, up) for other, edge, up in reversed(steps) if other not in visited]


def label(edge: Edge) -> Expr:
    term = coefficient(edge)
    return surface(term, Diagram.of([edge])) if isinstance(term, Parameter) else term


def root_of(x: str, path: Path) -> str | None:
    """The node without an arrowhead, on a path without a collider."""
    if any(edge.bidirected for edge, _ in path):
        return None
    return next((edge.tail for edge, node in path if edge.head == node), path[-1][1] if path else x)


def product_along(x: str, path: Path, standardized: bool) -> Expr:
    root = None if standardized else root_of(x, path)
    return joined("*", [*(label(edge) for edge, _ in path), *([var(root)] if root else [])])


def path_text(x: str, path: Path) -> str:
    arrows = ("<->" if edge.bidirected else "->" if edge.head == node else "<-" for edge, node in path)
    return " ".join([quote(x), *(f"{arrow} {quote(node)}" for arrow, (_, node) in zip(arrows, path))])
