"""Passing to a problem with more models. If that one has none, neither has the first; never the reverse."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.paths import adjusts, ancestors, separated
from semproof.kernel.rejection import Json, Rejected, entries, entry, known_nodes, only, require
from semproof.language.case import Problem
from semproof.language.lowering import flattened
from semproof.language.syntax import Cov, Effect, ErrorVariance, Expr, Parameter, cov, leaves, mapped, nodes_in, over


def cases(problem: Problem) -> list[Problem]:
    """The problem split by the disjuncts of its last condition. It has a model exactly if one of these has."""
    if not problem.conditions:
        return [problem]
    rest = replace(problem, conditions=problem.conditions[:-1])
    return [rest.where(disjunct) for disjunct in flattened("or", problem.conditions[-1])]


def relaxed(problem: Problem, proof: Json) -> Problem:
    ignored = set(entries(proof, "ignore", int))
    require(ignored <= set(range(len(problem.conditions))), "'ignore' names a condition that does not exist")
    conditions = tuple(formula for i, formula in enumerate(problem.conditions) if i not in ignored)
    standardized = problem.standardized and not entry(proof, "unstandardize", bool, False)
    problem = Problem(problem.diagram, standardized, conditions)
    if hidden := known_nodes(proof, "marginalize", problem.diagram.position):
        problem = marginalized(problem, hidden)
    return regressed(problem, entry(proof, "regress", dict)) if "regress" in proof else problem


def marginalized(problem: Problem, hidden: Sequence[str]) -> Problem:
    """Substitute the equations of the hidden nodes into their children's (latent projection)."""
    kept = problem.diagram.position.keys() - {*hidden}
    diagram = problem.diagram.induced(ancestors(problem.diagram, kept))
    edges = {_slot(edge): edge for edge in diagram.edges}
    touching: dict[str, list[Edge]] = defaultdict(list)
    for edge in diagram.edges:
        touching[edge.tail].append(edge)
        touching[edge.head].append(edge)
    changed: set[Expr] = set()
    for node in hidden:
        removed = [edges.pop(slot) for slot in map(_slot, touching.pop(node, [])) if slot in edges]
        outgoing = [edge for edge in removed if edge.tail == node and not edge.bidirected]
        routes = [(edge, out) for edge in removed if edge not in outgoing for out in outgoing]
        changed.update(ErrorVariance(out.head) for out in outgoing)
        for first, second in [*routes, *combinations(outgoing, 2)]:
            source = first.head if first.tail == node else first.tail
            edge = Edge(source, second.head, first.bidirected or first.tail == node)
            if source != second.head:
                # Two routes between one pair of nodes can cancel.
                edges[_slot(edge)] = replace(edge, optional=first.optional or second.optional or _slot(edge) in edges)
                touching[source].append(edge)
                touching[second.head].append(edge)
                changed.add(Parameter(edge.key))
    result = Diagram(diagram.ordered(kept), tuple(edges.values()))
    require(len({edge.key for edge in result.edges}) == len(result.edges), "two edges would share a name")
    for leaf in leaves(*problem.conditions):
        is_gone = isinstance(leaf, Parameter) and leaf.name not in result.parameters
        require(not is_gone and leaf not in changed and kept >= {*nodes_in(leaf)}, "marginalizing changes a condition")
    return replace(problem, diagram=result)


def _slot(edge: Edge) -> tuple[object, ...]:
    return (frozenset((edge.tail, edge.head)),) if edge.bidirected else (edge.tail, edge.head)


def regressed(problem: Problem, step: Json) -> Problem:
    """Keep only the independences: given the common controls, regress each node on those before it."""
    only(step, "order", "given", "effects")
    diagram = problem.diagram
    order, common = known_nodes(step, "order", diagram.position), {*known_nodes(step, "given", diagram.position)}
    require(common.isdisjoint(order), "a node is both regressed and controlled for")
    slopes: dict[Expr, Expr] = {}
    for effect in entries(step, "effects", dict):
        pair, given = (known_nodes(effect, key, diagram.position) for key in ("of", "given"))
        require(len(pair) == 2 and not {*pair} & {*given}, "an effect is between two nodes")
        y, x = pair
        require(adjusts(diagram, y, x, given), "the set is not a valid adjustment set")
        slopes[Effect(y, x)] = over(cov(y, x, frozenset(given)), cov(x, x, frozenset(given)))

    def conditional(part: Expr) -> Expr:
        if isinstance(part, Cov) and common <= part.given and {*nodes_in(part)} <= {*order, *common}:
            return Cov(part.a, part.b, part.given - common)
        if leaves(part):
            raise Rejected("regressing keeps covariances of the listed nodes only")
        return part

    edges = [
        Edge(earlier, node, optional=True)
        for k, node in enumerate(order)
        for earlier in order[:k]
        if not separated(diagram, node, [earlier], {*common, *order[:k]} - {earlier})
    ]
    require(len({edge.key for edge in edges}) == len(edges), "two edges would share a name")
    conditions = (mapped(mapped(formula, lambda p: slopes.get(p, p)), conditional) for formula in problem.conditions)
    return Problem(Diagram(tuple(order), tuple(edges)), False, tuple(conditions))
