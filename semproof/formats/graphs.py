"""networkx graphs, and GML through networkx."""

import re
from typing import Any

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.formats.arrows import read_arrows
from semproof.text import quote

NODE_ATTRIBUTES = ("latent", "exposure", "outcome", "adjusted")
EDGE_ATTRIBUTES = ("optional",)


def read_gml(text: str) -> Diagram:
    import networkx as nx

    # networkx wants ASCII, and trips over the `directed 1node[` that DoWhy has written.
    plain = re.sub(r"(directed\s+1)(?=node)", r"\1 ", text).encode("ascii", "xmlcharrefreplace").decode()
    try:
        graph = nx.parse_gml(plain, label=None)
        names = {node: str(data.get("label", node)) for node, data in graph.nodes(data=True)}
    except (nx.NetworkXError, RecursionError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(f"not valid GML: {error}") from None
    if len(set(names.values())) < len(names):
        raise InputError("two nodes have the same label")
    return read_graph(nx.relabel_nodes(graph, names))


def read_graph(graph: Any) -> Diagram:
    """A directed networkx graph. Its attributes have the names and the meanings of the text syntax."""
    if not graph.is_directed():
        raise InputError("the graph is undirected; a path diagram needs directions (in GML, `directed 1`)")
    if len({str(node) for node in graph}) < len(graph):
        raise InputError("two nodes of the graph print as the same name")
    lines = [f"{quote(str(n))} {_attributes(data, NODE_ATTRIBUTES, 'observed')}" for n, data in graph.nodes(data=True)]
    for tail, head, data in graph.edges(data=True):
        edge = Edge(str(tail), str(head), bidirected=_is_set(data.get("bidirected")))
        lines.append(f"{edge} {_attributes(data, EDGE_ATTRIBUTES, 'beta')}")
    return read_arrows(";\n".join(lines))


def _is_set(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "1")


def _attributes(data: dict[str, Any], flags: tuple[str, ...], valued: str) -> str:
    listed = [flag for flag in flags if _is_set(data.get(flag))]
    if valued in data:
        listed.append(f"{valued}={quote(str(data[valued]))}")
    return f"[{', '.join(listed)}]"
