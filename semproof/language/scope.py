"""Checking the names in an expression against a diagram, and expanding `let` names."""

import re
from collections.abc import Mapping

from semproof.diagrams.diagram import Diagram
from semproof.errors import MAX_EXPONENT, MAX_NESTING, MAX_TERMS, InputError, suggestion
from semproof.language.parser import parse_term
from semproof.language.printer import show
from semproof.language.syntax import (
    TRUE,
    Claim,
    Coef,
    Expr,
    Name,
    Op,
    Query,
    exponent_of,
    mapped,
    names_in,
    nodes_in,
    walk,
)
from semproof.text import normalized, quote, reading

SETS_ALLOWED = ("connected", "separated", "parent", "ancestor")


class Scope:
    """The nodes, coefficient labels and `let` names that an expression may use."""

    def __init__(self, diagram: Diagram, let: Mapping[str, str]) -> None:
        self.diagram = diagram
        self.labels = {edge.label for edge in diagram.edges if isinstance(edge.label, str)}
        self.definitions = {normalized(name): text for name, text in let.items()}
        for name in self.definitions:
            if name != quote(name):
                raise InputError(f"let: {name!r} is not a plain name")
            if name in self.labels or name in diagram.definitions:
                raise InputError(f"let: {name} is already a name in the diagram")
        self.definitions |= diagram.definitions
        self.expanded: dict[str, Expr] = {}
        for name in self.definitions:
            self._expand(Name(name), ())

    def resolve(self, expr: Expr, claim: Claim | None = None) -> Expr:
        """`expr` without `let` names, once every name in it is known. `claim` gives the bound names."""
        expr = _within_limits(self._expand(expr, ()))
        for part in walk(expr):
            self._check(part, claim or Claim(TRUE))
        return expr

    def _expand(self, expr: Expr, open_names: tuple[str, ...]) -> Expr:
        def definition(part: Expr) -> Expr:
            if not isinstance(part, Name) or part.text not in self.definitions:
                return part
            if part.text in open_names or len(open_names) > MAX_NESTING:
                raise InputError(f"{part.text} is defined in terms of itself, or through over {MAX_NESTING} names")
            if part.text not in self.expanded:
                with reading(f"the definition of {part.text}"):
                    term = parse_term(self.definitions[part.text])
                self.expanded[part.text] = _within_limits(self._expand(term, (*open_names, part.text)))
            return self.expanded[part.text]

        return mapped(expr, definition)

    def _check(self, part: Expr, claim: Claim) -> None:
        bound = (*claim.nodes, *claim.sets)
        for node in nodes_in(part):
            if node not in bound and node not in self.diagram.position:
                raise InputError(f"unknown node {node!r} in {show(part)}{self._advice(node, bound)}")
        if isinstance(part, Name) and part.text not in self.labels:
            if part.text in self.diagram.position or part.text in bound:
                raise InputError(f"{part.text} is a node, not a number; use a quantity such as var({show(part)})")
            raise InputError(f"unknown name {part.text!r}{suggestion(part.text, [*self.labels, *self.definitions])}")
        if isinstance(part, Coef):
            if {part.tail, part.head} & {*claim.sets}:
                raise InputError(f"{show(part)} needs single nodes, not a set")
            is_named = not {part.tail, part.head} & {*bound}
            if is_named and not self.diagram.edge(part.tail, part.head, bidirected=part.bidirected):
                raise InputError(f"{show(part)}: the diagram has no such edge")
        if isinstance(part, Query):
            _check_query(part, claim)

    def _advice(self, node: str, bound: tuple[str, ...]) -> str:
        if not self.diagram.nodes:
            return "; a sweep knows only the names that `forall` binds"
        for name in self.diagram.nodes:
            if "-" in name and node in re.split(r"\s*-\s*", name):
                return f"; put a name with a hyphen in double quotes: {quote(name)}"
        return suggestion(node, [*self.diagram.nodes, *bound])


def _check_query(query: Query, claim: Claim) -> None:
    combined = [o for o in (*query.args, *query.given) if not isinstance(o, str)]
    single = () if query.name in SETS_ALLOWED else query.args[:1] if query.name == "r2" else query.args
    if sets := {*names_in(*single, *combined)} & {*claim.sets}:
        raise InputError(f"{show(query)}: {min(sets)} is a set, and a single node belongs there")
    if both := [o for o in query.args if o in query.given]:
        raise InputError(f"{show(query)}: {names_in(both[0])[0]} is on both sides of the bar")


def _within_limits(expr: Expr) -> Expr:
    """Names and `iff` can multiply the size of an expression, and nested powers its degree."""
    size, level = 0, [(expr, 1)]
    for _ in range(MAX_NESTING + 2):
        size += len(level)
        if size > MAX_TERMS:
            raise InputError(f"written out, the expression is past the limit of {MAX_TERMS:,} terms")
        if any(degree > MAX_EXPONENT for _, degree in level):
            raise InputError(f"nested exponents multiply to more than the limit of {MAX_EXPONENT}")
        level = [
            (arg, degree * max(1, abs(exponent_of(part))) if part.name == "^" else degree)
            for part, degree in level
            if isinstance(part, Op)
            for arg in part.args * (2 if part.name == "iff" else 1)
        ]
    if level:
        raise InputError(f"nesting is past the limit of {MAX_NESTING} levels")
    return expr
