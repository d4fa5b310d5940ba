"""Textbook identities and inequalities between quantities, each with the graph condition that licenses it."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from semproof.diagrams.paths import adjusts, descendants, separated
from semproof.kernel.rejection import Json, Rejected, entry, known_nodes, only, require
from semproof.language.case import Problem
from semproof.language.lowering import coefficient
from semproof.language.syntax import (
    ONE,
    ZERO,
    Effect,
    ErrorVariance,
    Expr,
    Number,
    Op,
    cov,
    joined,
    minus,
    op,
    over,
    power,
    var,
)


@dataclass(frozen=True)
class Use:
    """One use of a rule on cov(a,b|given) or effect(a,b). `node` and `others` are as each rule says."""

    rule: str
    a: str
    b: str
    given: frozenset[str] = frozenset()
    node: str | None = None
    others: frozenset[str] = frozenset()
    minus: frozenset[str] = frozenset()
    sign_only: bool = False  # keep only the sign of the right-hand side

    def write(self) -> Json:
        fields = {"rule": self.rule, "of": [self.a] if self.a == self.b else [self.a, self.b]}
        fields |= {"given": sorted(self.given), "node": [self.node] if self.node else [], "others": sorted(self.others)}
        fields |= {"minus": sorted(self.minus)}
        return {key: value for key, value in fields.items() if value} | ({"sign_only": True} if self.sign_only else {})

    @classmethod
    def read(cls, step: Json, problem: Problem) -> "Use":
        only(step, "rule", "of", "given", "node", "others", "minus", "sign_only")
        of, node = (known_nodes(step, key, problem.diagram.position) for key in ("of", "node"))
        given, others, minus = (
            frozenset(known_nodes(step, k, problem.diagram.position)) for k in ("given", "others", "minus")
        )
        require(1 <= len(of) <= 2 and len(node) <= 1 and given.isdisjoint(of), "a rule names no quantity")
        rule, sign_only = entry(step, "rule", str), entry(step, "sign_only", bool, False)
        return cls(rule, of[0], of[-1], given, node[0] if node else None, others, minus, sign_only)


def conclusion(use: Use, problem: Problem) -> Op:
    """The formula that holds in every model of the diagram. An identity has the quantity on its left."""
    if use.rule not in RULES:
        raise Rejected(f"unknown rule {use.rule!r}")
    if (formula := RULES[use.rule](use, problem)) is None:
        raise Rejected(f"the rule {use.rule!r} does not apply to {use.a} and {use.b} given {sorted(use.given)}")
    return formula


def _equals(use: Use, term: Expr) -> Op:
    return op("==", cov(use.a, use.b, use.given), term)


def _standardized(use: Use, problem: Problem) -> Op | None:
    return _equals(use, ONE) if problem.standardized and use.a == use.b and not use.given else None


def _separated(use: Use, problem: Problem) -> Op | None:
    return _equals(use, ZERO) if separated(problem.diagram, use.a, [use.b], use.given) else None


def _irrelevant(use: Use, problem: Problem) -> Op | None:
    """Controls that are separated from a by the rest leave a's residual, and so its covariances, unchanged."""
    rest = use.given - use.others
    if use.others <= use.given and separated(problem.diagram, use.a, use.others, rest):
        return _equals(use, cov(use.a, use.b, rest))
    return None


def _same_slope(use: Use, problem: Problem) -> Op | None:
    """Controls that are separated from a by b and the rest leave the slope of a on b unchanged."""
    a, b, rest = use.a, use.b, use.given - use.others
    if a != b and use.others <= use.given and separated(problem.diagram, a, use.others, rest | {b}):
        return _equals(use, op("*", cov(a, b, rest), over(var(b, use.given), var(b, rest))))
    return None


def _adjustment(use: Use, problem: Problem) -> Op | None:
    """Given a valid adjustment set, the slope of a on b is the total effect."""
    if adjusts(problem.diagram, use.a, use.b, use.given):
        return _equals(use, op("*", Effect(use.a, use.b), var(use.b, use.given)))
    return None


def _schur(use: Use, problem: Problem) -> Op | None:
    """Add `node` to the controls, or take it out. The remainder is left out if d-separation makes it zero."""
    a, b, node = use.a, use.b, use.node
    if node is None or node in (a, b):
        return None
    without, other = use.given - {node}, use.given ^ {node}
    through = over(op("*", cov(a, node, without), cov(node, b, without)), var(node, without))
    remainder: list[Expr] = [] if separated(problem.diagram, a, [b], other) else [cov(a, b, other)]
    return _equals(use, joined("+", [*remainder, op("neg", through) if node in use.given else through]))


def _proxies(use: Use, problem: Problem) -> Op | None:
    """Controls that bear on a and b only through `node` act by the variance of `node` that they explain."""
    a, b, node, rest = use.a, use.b, use.node, use.given - use.others
    if node is None or node in (a, b, *use.given) or not use.others <= use.given:
        return None
    if not all(separated(problem.diagram, end, use.others, rest | {node}) for end in (a, b)):
        return None
    explained = minus(var(node, rest), var(node, use.given))
    shift = over(op("*", cov(a, node, rest), cov(node, b, rest), explained), power(var(node, rest), 2))
    return _equals(use, op("neg", shift) if separated(problem.diagram, a, [b], rest) else minus(cov(a, b, rest), shift))


def _equation(use: Use, problem: Problem) -> Op | None:
    """Replace a by its structural equation, if a's error is uncorrelated with the controls."""
    diagram, a, b = problem.diagram, use.a, use.b
    if not use.given.isdisjoint(descendants(diagram, [a, *diagram.spouses[a]])):
        return None
    parents = [(p, edge) for p, edge in diagram.parents[a].items() if not (p in use.given or _zero(use, p, problem))]
    errors = [(a, ErrorVariance(a)), *((spouse, coefficient(edge)) for spouse, edge in diagram.spouses[a].items())]
    terms: list[Expr] = [op("*", coefficient(edge), cov(parent, b, use.given)) for parent, edge in parents]
    terms += [op("*", size, Effect(b, node)) for node, size in errors if b in descendants(diagram, [node])]
    return _equals(use, joined("+", terms))


def _zero(use: Use, parent: str, problem: Problem) -> bool:
    return separated(problem.diagram, use.b, [parent], use.given)


def _paths(use: Use, problem: Problem) -> Op | None:
    """A total effect is the sum over directed paths, here grouped by their last edge."""
    downstream = descendants(problem.diagram, [use.b])
    edges = [edge for parent, edge in problem.diagram.parents[use.a].items() if parent in downstream]
    terms: list[Expr] = [op("*", coefficient(e), *[Effect(e.tail, use.b)] * (e.tail != use.b)) for e in edges]
    return op("==", Effect(use.a, use.b), ONE if use.a == use.b else joined("+", terms))


def _more_controls(use: Use, problem: Problem) -> Op | None:
    """Better controls, `others`, leave less variance; strictly less if `node`, one of them, is correlated."""
    a, given, better = use.a, use.given, use.others
    if a != use.b or a in better or not separated(problem.diagram, a, given - better, better):
        return None
    if use.node is None:
        return op(">=", var(a, given), var(a, better))
    if use.node not in better - given:
        return None
    return op("or", op(">", var(a, given), var(a, better)), op("==", cov(a, use.node, given), ZERO))


def _positive_definite(use: Use, problem: Problem) -> Op | None:
    """The errors of a and `others`, less those of `minus`, add up to something with a positive variance."""
    signs = dict.fromkeys(sorted({use.a, *use.others}), 1) | dict.fromkeys(sorted(use.minus), -1)
    edges = [edge for edge in problem.diagram.edges if edge.bidirected and edge.tail in signs and edge.head in signs]
    crossed = [op("*", Number(Fraction(2 * signs[e.tail] * signs[e.head])), coefficient(e)) for e in edges]
    return op(">", op("+", *map(ErrorVariance, signs), *crossed), ZERO)


RULES: dict[str, Callable[[Use, Problem], Op | None]] = {
    "standardized": _standardized,
    "separated": _separated,
    "irrelevant": _irrelevant,
    "same-slope": _same_slope,
    "adjustment": _adjustment,
    "schur": _schur,
    "proxies": _proxies,
    "equation": _equation,
    "paths": _paths,
    "more-controls": _more_controls,
    "positive-definite": _positive_definite,
}
