"""The instances of a `forall` on one diagram."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

from semproof.diagrams.diagram import Diagram
from semproof.language.lowering import graph_fact
from semproof.language.syntax import (
    ZERO,
    Claim,
    Coef,
    Expr,
    Op,
    Operand,
    Query,
    joined,
    mapped,
    nodes_in,
    walk,
)

Binding = Mapping[str, tuple[str, ...]]


def candidates(claim: Claim, diagram: Diagram) -> dict[str, list[str]]:
    """For each bound name, the observed nodes that share no quantity or graph condition with it."""
    bound = (*claim.nodes, *claim.sets)
    groups = [set(nodes_in(part)) for expr in (claim.where, claim.body) for part in walk(expr)]
    skipped = {name: {n for group in groups if name in group for n in group} - {*bound} for name in bound}
    return {name: [node for node in diagram.observed if node not in skipped[name]] for name in bound}


def bindings(claim: Claim, diagram: Diagram) -> Iterator[Binding]:
    """Every way to bind the names without overlap, those with the smallest sets first."""
    allowed = candidates(claim, diagram)
    pool = [node for node in diagram.observed if any(node in allowed[name] for name in claim.sets)]
    for size in range(len(pool) + 1):
        for nodes in _distinct([allowed[name] for name in claim.nodes], ()):
            single = {name: (node,) for name, node in zip(claim.nodes, nodes)}
            for members in combinations([node for node in pool if node not in nodes], size):
                for owners in product(*([s for s in claim.sets if m in allowed[s]] for m in members)):
                    yield single | {s: tuple(m for m, o in zip(members, owners) if o == s) for s in claim.sets}


def _distinct(choices: Sequence[list[str]], taken: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if len(taken) == len(choices):
        yield taken
        return
    for node in choices[len(taken)]:
        if node not in taken:
            yield from _distinct(choices, (*taken, node))


def instances(claim: Claim, diagram: Diagram) -> Iterator[Binding]:
    """The bindings that meet the claim's `where`. A claim without `forall` has one, the empty binding."""
    return (b for b in bindings(claim, diagram) if holds(bind(claim.where, b, diagram), diagram))


def holds(condition: Expr, diagram: Diagram) -> bool:
    if isinstance(condition, Query):
        return graph_fact(condition, diagram)
    assert isinstance(condition, Op)
    values = (holds(arg, diagram) for arg in condition.args)
    match condition.name:
        case "and":
            return all(values)
        case "or":
            return any(values)
        case "not":
            return not next(values)
        case "implies":
            return not next(values) or next(values)
    return next(values) == next(values)


def bind(expr: Expr, binding: Binding, diagram: Diagram) -> Expr:
    """`expr` with nodes in place of the bound names."""

    def members(operand: Operand) -> Sequence[Operand]:
        if isinstance(operand, str):
            return binding.get(operand, (operand,))
        return [tuple((weight, binding.get(node, (node,))[0]) for weight, node in operand)]

    def bound(part: Expr) -> Expr:
        if isinstance(part, Coef):
            tail, head = (binding.get(end, (end,))[0] for end in (part.tail, part.head))
            return Coef(tail, head, part.bidirected) if diagram.edge(tail, head, bidirected=part.bidirected) else ZERO
        if not isinstance(part, Query):
            return part
        given = tuple(member for operand in part.given for member in members(operand))
        if part.name == "r2":
            args = tuple(member for operand in part.args for member in members(operand))
            return Query("r2", args, given) if len(args) > 1 else ZERO
        each: list[Expr] = [Query(part.name, args, given) for args in product(*map(members, part.args))]
        return joined("and" if part.name == "separated" else "or", each)

    return mapped(expr, bound) if binding else expr
