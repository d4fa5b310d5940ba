"""What every reader collects on its way to a Diagram."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import MAX_EDGES, MAX_NODES, InputError
from semproof.text import normalized, number

ROLES = ("latent", "exposure", "outcome", "adjusted", "selected")
NO = ("no", "false", "0")


def coefficient(text: str) -> str | Fraction:
    """What `beta=` sets: a fixed value or a label."""
    if (fixed := number(text)) is not None:
        return fixed
    if not re.fullmatch(r"(?!\.?\d)[\w.]+", text):
        raise InputError(f"beta={text[:60]} is neither a number nor a name")
    return text


def require_room(edges: int) -> None:
    if edges > MAX_EDGES:
        raise InputError(f"the diagram is past the limit of {MAX_EDGES:,} edges")


@dataclass
class Builder:
    roles: dict[str, set[str]] = field(default_factory=dict)
    edges: dict[tuple[str, str, bool], Edge] = field(default_factory=dict)
    positions: dict[str, tuple[float, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    stated: int = 0  # edges with their repeats, which groups can multiply

    def node(self, name: str, *roles: str) -> str:
        name = normalized(name)
        if not name.strip() or any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in name):
            raise InputError(f"the node name {name[:60]!r} is blank or holds a control character")
        self.roles.setdefault(name, set()).update(roles)
        if len(self.roles) > MAX_NODES:
            raise InputError(f"the diagram is past the limit of {MAX_NODES:,} nodes")
        return name

    def edge(self, edge: Edge) -> None:
        """Add the edge. A repeated edge is merged, and its later label wins."""
        edge = replace(edge, tail=self.node(edge.tail), head=self.node(edge.head))
        if edge.tail == edge.head:
            raise InputError(f"{edge} joins a node to itself")
        self.stated += 1
        require_room(self.stated)
        first, second = sorted((edge.tail, edge.head)) if edge.bidirected else (edge.tail, edge.head)
        old = self.edges.get((first, second, edge.bidirected), edge)
        label = old.label if edge.label is None else edge.label
        if old.label not in (None, label):
            self.notes.append(f"{old} is replaced by the later {edge}")
        self.edges[first, second, edge.bidirected] = replace(old, label=label, optional=old.optional or edge.optional)

    def having(self, role: str) -> tuple[str, ...]:
        return tuple(node for node, roles in self.roles.items() if role in roles)

    def diagram(self) -> Diagram:
        if not self.roles:
            raise InputError("the diagram is empty")
        edges = tuple(edge for edge in self.edges.values() if edge.label != 0)
        keys = Counter([*self.roles, *(edge.key for edge in edges)])
        if clashes := [key for key, count in keys.items() if count > 1]:
            raise InputError(f"{clashes[0]!r} would name two things in a witness; rename the node with the arrow")
        selected = [
            f"{node} is marked selected: quantities are of the whole population unless they condition on it"
            for node in self.having("selected")
        ]
        return Diagram(
            nodes=tuple(self.roles),
            edges=edges,
            latent=frozenset(self.having("latent")),
            exposures=self.having("exposure"),
            outcomes=self.having("outcome"),
            adjusted=self.having("adjusted"),
            positions=self.positions,
            notes=tuple(dict.fromkeys([*self.notes, *selected])),
        )
