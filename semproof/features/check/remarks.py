"""What the graph alone says about the queries in a claim."""

from collections.abc import Iterator
from itertools import islice

from semproof.diagrams.diagram import Diagram
from semproof.diagrams.open_paths import biasing_paths, open_paths, path_text
from semproof.diagrams.paths import causal_nodes, descendants
from semproof.language.lowering import graph_fact
from semproof.language.printer import show
from semproof.language.syntax import GRAPH_CONDITIONS, Expr, Query, names_in, walk
from semproof.text import quote

MAX_REMARKS = 6


def graph_remarks(expr: Expr, diagram: Diagram) -> list[str]:
    """The truth of each graph condition, and a cause of each bias."""
    queries = dict.fromkeys(part for part in walk(expr) if isinstance(part, Query))
    return list(islice((remark for query in queries for remark in _remarks(query, diagram)), MAX_REMARKS))


def _remarks(query: Query, diagram: Diagram) -> Iterator[str]:
    if query.name in GRAPH_CONDITIONS:
        yield f"{show(query)} is {str(graph_fact(query, diagram)).lower()}"
    nodes, given = names_in(*query.args), names_in(*query.given)
    if len({*nodes}) != 2 or not all(isinstance(operand, str) for operand in (*query.args, *query.given)):
        return
    a, b = nodes[:2]
    if query.name in ("connected", "separated"):
        yield from (f"{show(query)}: {path_text(a, p)} is open" for p in islice(open_paths(diagram, a, b, given), 1))
    if query.name in ("adjusts", "bias"):
        yield from (f"{show(query)}: {path_text(b, p)} is open" for p in islice(biasing_paths(diagram, a, b, given), 1))
        if forbidden := diagram.ordered(descendants(diagram, causal_nodes(diagram, a, b)) & {*given}):
            yield f"{show(query)}: the control {quote(forbidden[0])} is on or below a directed path to {quote(a)}"
