"""networkx graphs, and GML through networkx."""

import re
from typing import Any

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.formats.builder import NO, ROLES, Builder, coefficient
from semproof.text import normalized, reading


def read_gml(text: str) -> Diagram:
    import networkx as nx

    # networkx wants ASCII, and trips over the `directed 1node[` that DoWhy has written.
    spaced = re.sub(r'("[^"]*")|[^\S\n]|(?<=directed 1)(?=node)', lambda found: found[1] or " ", text)
    plain = spaced.encode("ascii", "xmlcharrefreplace").decode()
    try:
        graph = nx.parse_gml(plain, label=None)
        names = {node: str(data.get("label", node)) for node, data in graph.nodes(data=True)}
    except (nx.NetworkXError, RecursionError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(f"not valid GML: {str(error)[:200]}") from None
    if len(set(names.values())) < len(names):
        raise InputError("two nodes have the same label")
    return read_graph(nx.relabel_nodes(graph, names))


def read_graph(graph: Any) -> Diagram:
    """A directed networkx graph. Its attributes have the names and the meanings of the text syntax."""
    if not graph.is_directed():
        raise InputError("the graph is undirected; a path diagram needs directions (in GML, `directed 1`)")
    if len({normalized(str(node)) for node in graph}) < len(graph):
        raise InputError("two nodes of the graph print as the same name")
    builder = Builder()
    for node, data in graph.nodes(data=True):
        is_hidden = str(data.get("observed")).lower() in NO
        builder.node(str(node), *(role for role in ROLES if _is_set(data, role)), *["latent"] * is_hidden)
    for tail, head, data in graph.edges(data=True):
        with reading(f"the edge from {tail} to {head}"):
            label = None if data.get("beta") is None else coefficient(str(data["beta"]))
        builder.edge(Edge(str(tail), str(head), _is_set(data, "bidirected"), label, _is_set(data, "optional")))
        if "weight" in data:
            builder.notes.append("edge weights are not read as coefficients; set beta to fix one")
    return builder.diagram()


def _is_set(data: dict[str, Any], flag: str) -> bool:
    return str(data.get(flag)).lower() in ("true", "yes", "1")
