"""A path diagram: nodes, `->` and `<->` edges, and what its file says about them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from semproof.errors import MAX_EDGES, MAX_NODES, InputError
from semproof.text import quote


@dataclass(frozen=True, slots=True)
class Edge:
    tail: str
    head: str
    bidirected: bool = False
    label: str | Fraction | None = None
    optional: bool = False

    @property
    def arrow(self) -> str:
        return "<->" if self.bidirected else "->"

    @property
    def key(self) -> str:
        """The edge's name in a witness."""
        return f"{self.tail}{self.arrow}{self.head}"

    @property
    def parameter(self) -> str | None:
        """The name of the free coefficient, which edges with one label share; None if it is fixed."""
        return None if isinstance(self.label, Fraction) else self.label or self.key

    def __str__(self) -> str:
        label = quote(self.label) if isinstance(self.label, str) else self.label
        attributes = [f"beta={label}"] * (label is not None) + ["optional"] * self.optional
        return f"{quote(self.tail)} {self.arrow} {quote(self.head)}" + f" [{', '.join(attributes)}]" * bool(attributes)


Neighbours = Mapping[str, Mapping[str, Edge]]


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """An acyclic mixed graph. `nodes` is kept in topological order."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    latent: frozenset[str] = frozenset()
    exposures: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    adjusted: tuple[str, ...] = ()
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    standardized: bool = False  # the default that the file implies
    constraints: tuple[str, ...] = ()  # assumptions that the file makes, in the claim language
    scale_constraints: tuple[str, ...] = ()  # those that apply only when not standardized
    definitions: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the reader added or passed over

    def __post_init__(self) -> None:
        if len(self.nodes) > MAX_NODES or len(self.edges) > MAX_EDGES:
            raise InputError(f"the diagram is past the limit of {MAX_NODES:,} nodes or {MAX_EDGES:,} edges")
        position = {node: i for i, node in enumerate(self.nodes)}
        if all(edge.bidirected or position[edge.tail] < position[edge.head] for edge in self.edges):
            return
        try:
            object.__setattr__(self, "nodes", tuple(TopologicalSorter(self.parents).static_order()))
        except CycleError as error:
            raise InputError(f"directed cycle: {' -> '.join(map(quote, error.args[1]))}") from None

    @classmethod
    def of(cls, edges: Iterable[Edge], nodes: Iterable[str] = ()) -> "Diagram":
        edges = tuple(edges)
        return cls(tuple(dict.fromkeys([*nodes, *(end for e in edges for end in (e.tail, e.head))])), edges)

    def _neighbours(self, links: Iterable[tuple[str, str, Edge]]) -> Neighbours:
        table: dict[str, dict[str, Edge]] = {node: {} for node in self.nodes}
        for node, other, edge in links:
            table[node][other] = edge
        return table

    @cached_property
    def parents(self) -> Neighbours:
        return self._neighbours((e.head, e.tail, e) for e in self.edges if not e.bidirected)

    @cached_property
    def children(self) -> Neighbours:
        return self._neighbours((e.tail, e.head, e) for e in self.edges if not e.bidirected)

    @cached_property
    def spouses(self) -> Neighbours:
        edges = [e for e in self.edges if e.bidirected]
        return self._neighbours([(e.tail, e.head, e) for e in edges] + [(e.head, e.tail, e) for e in edges])

    @cached_property
    def position(self) -> Mapping[str, int]:
        return {node: i for i, node in enumerate(self.nodes)}

    @cached_property
    def parameters(self) -> Mapping[str, bool]:
        """Each free coefficient, and whether it may be zero."""
        may_vanish: dict[str, bool] = {}
        for edge in self.edges:
            if edge.parameter is not None:
                may_vanish[edge.parameter] = may_vanish.get(edge.parameter, True) and edge.optional
        return may_vanish

    @cached_property
    def bare(self) -> "Diagram":
        """The graph alone, in a node order that survives printing it and reading it back."""
        ends = (end for edge in self.edges for end in (edge.tail, edge.head))
        return Diagram.of(self.edges, [*ends, *sorted(self.nodes)])

    @property
    def observed(self) -> tuple[str, ...]:
        return tuple(node for node in self.bare.nodes if node not in self.latent)

    def edge(self, tail: str, head: str, *, bidirected: bool) -> Edge | None:
        return (self.spouses if bidirected else self.children)[tail].get(head)

    def ordered(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(nodes), key=self.position.__getitem__))

    def induced(self, nodes: Collection[str]) -> "Diagram":
        return Diagram(self.ordered(nodes), tuple(e for e in self.edges if e.tail in nodes and e.head in nodes))

    def with_edges(self, edges: Iterable[Edge]) -> "Diagram":
        return replace(self, edges=tuple(edges))

    def __str__(self) -> str:
        """Plain text, one edge a statement, which reads back as the same graph."""
        joined = {end for edge in self.edges for end in (edge.tail, edge.head)}
        declared = [node for node in self.nodes if node in self.latent or node not in joined]
        return "; ".join([*map(str, self.edges), *(quote(n) + " [latent]" * (n in self.latent) for n in declared)])

    def to_json(self) -> dict[str, object]:
        return {
            "nodes": list(self.nodes),
            "latent": list(self.ordered(self.latent)),
            "directed": [[edge.tail, edge.head] for edge in self.edges if not edge.bidirected],
            "bidirected": [[edge.tail, edge.head] for edge in self.edges if edge.bidirected],
            "exposures": list(self.exposures),
            "outcomes": list(self.outcomes),
            "diagram": str(self),
            "standardized": self.standardized,
            "assume": [*self.constraints, *(() if self.standardized else self.scale_constraints)],
            "let": dict(self.definitions),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"Diagram({str(self)!r})"

    def _repr_svg_(self) -> str | None:
        from semproof.outputs.drawing import MAX_DRAWN, diagram_svg

        return diagram_svg(self) if len(self.nodes) <= MAX_DRAWN else None
