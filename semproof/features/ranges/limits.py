"""Showing that a term is unbounded: a curve of models along which it grows without limit.

The curve is checked exactly, as one model whose numbers are rational functions of an infinitely large t.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from semproof.algebra.moments import rational
from semproof.algebra.ratios import UNIT, Ratio, Ring, TooLarge
from semproof.diagrams.diagram import Edge
from semproof.features.explain.formulas import Writer, surface
from semproof.kernel.meaning import Undefined, square_roots
from semproof.kernel.points import Point, free_leaves, moments_at
from semproof.kernel.signs import NEG, POS, ZERO, Knowledge
from semproof.language.case import Problem
from semproof.language.lowering import coefficient
from semproof.language.printer import show
from semproof.language.syntax import (
    Cov,
    Effect,
    ErrorVariance,
    Expr,
    Leaf,
    Name,
    Parameter,
    mapped,
    op,
    over,
    var,
)
from semproof.search.clock import Clock
from semproof.search.focus import edges_by_parameter
from semproof.search.margins import Batch
from semproof.search.sampling import Sampler

DRAWS = 4000
TRIES = 6
Curve = dict[Leaf, tuple[Fraction, Fraction, int]]  # each parameter is a + b * t^k


class AtInfinity(Point):
    def __init__(self, problem: Problem, curve: Curve, term: Expr) -> None:
        self.problem, self.irrational = problem, {}
        self.roots = {root: i for i, root in enumerate(square_roots(*problem.conditions, term), 1)}
        self.ring = ring = Ring(1 + len(self.roots), 5_000_000)
        self.t = ring.factor(0)
        self.values = {
            leaf: ring.sum([Ratio(rational(a)), Ratio(rational(b)) * self.t**k]) for leaf, (a, b, k) in curve.items()
        }
        self.moments = moments_at(problem, ring.field, self.values)

    def has(self, ratio: Ratio, signs: int) -> bool:
        """For all large t."""
        sign = ratio.scale
        for factor, exponent in ratio.powers.items():
            sign *= self.ring.factors[factor].leading_coefficient() ** exponent
        return bool(signs & (POS if sign > 0 else NEG if sign < 0 else ZERO))

    def grows(self, term: Expr) -> bool:
        """The term is positive, and its fourth power outgrows t."""
        evaluation = self.evaluation()
        value = evaluation.term(term)
        if value is None:
            return False
        return evaluation.has(value, POS) and evaluation.has(self.ring.sum([value**4, -self.t]), POS)


def unbounded_along(problem: Problem, term: Expr, clock: Clock) -> str | None:
    """The curve in words, if one is found on which the core term tends to plus infinity."""
    settings = [(problem, term, "")]
    if problem.standardized:
        settings.append((*_before_standardizing(problem, term), " (before standardizing)"))
    for setting, goal, remark in settings:
        for curve in (*_power_curves(setting, goal), *_curves_to_poles(setting, goal)):
            clock.check()
            with suppress(TooLarge, Undefined):
                point = AtInfinity(setting, curve, goal)
                if not point.fault() and point.grows(goal):
                    writer = Writer(Knowledge(point.ring), [Name("t")])
                    values = (
                        f"{show(surface(leaf, setting.diagram))} = {show(writer.ratio(v))}"
                        for leaf, v in point.values.items()
                    )
                    return f"as t grows in the models with {', '.join(values)}{remark}"
    return None


def _before_standardizing(problem: Problem, term: Expr) -> tuple[Problem, Expr]:
    """The same question about raw models, where the way to a singular model is a power of t."""
    edges = edges_by_parameter(problem.diagram)

    def deviation(node: str) -> Expr:
        return op("sqrt", var(node))

    def rescaled(edge: Edge) -> Expr:
        tail = op("inv", deviation(edge.tail)) if edge.bidirected else deviation(edge.tail)
        return over(op("*", Parameter(edge.key), tail), deviation(edge.head))

    def standardized(part: Expr) -> Expr:
        match part:
            case Cov(a, b):
                return over(part, op("*", deviation(a), deviation(b)))
            case Effect(y, x):
                return over(op("*", part, deviation(x)), deviation(y))
            case ErrorVariance(node):
                return over(part, var(node))
            case Parameter(name):
                return rescaled(edges[name][0])
        return part

    tied = [edge for name, group in edges.items() for edge in (group[1:] if name else group)]
    labels = [op("==", rescaled(edge), mapped(coefficient(edge), standardized)) for edge in tied]
    diagram = problem.diagram.with_edges(replace(edge, label=None) for edge in problem.diagram.edges)
    conditions = (*(mapped(formula, standardized) for formula in problem.conditions), *labels)
    return Problem(diagram, False, conditions), mapped(term, standardized)


def _exact(x: float) -> Fraction:
    return Fraction(x).limit_denominator(10**6)


@np.errstate(all="ignore")
def _power_curves(problem: Problem, term: Expr) -> Iterator[Curve]:
    """Simple models with each parameter times a small power of t, kept if the term grows in floating point."""
    sampler = Sampler(problem)
    base, random = sampler.grid(DRAWS), sampler.random
    powers = random.integers(-2, 3, base.shape) * (random.random(base.shape) < np.linspace(0.05, 0.9, DRAWS))
    near, far = (Batch(problem, base * t**powers) for t in (30.0, 900.0))
    grows = (near.scores > 0) & (far.scores > 0) & (near.term(term) > 0) & (far.term(term) > 4 * near.term(term))
    for column in sorted(np.flatnonzero(grows), key=lambda c: np.abs(powers[:, c]).sum())[:TRIES]:
        yield {
            leaf: (Fraction(0), _exact(x), int(k))
            for leaf, x, k in zip(sampler.leaves, base[:, column], powers[:, column])
        }


def _curves_to_poles(problem: Problem, term: Expr) -> Iterator[Curve]:
    """One parameter closes in on a rational value at which a denominator vanishes."""
    sampler = Sampler(problem)
    rows = sampler.grid(256)
    for column in rows.T[Batch(problem, rows).scores > 0][:TRIES]:
        still: Curve = {leaf: (_exact(x), Fraction(0), 0) for leaf, x in zip(sampler.leaves, column)}
        for leaf in free_leaves(problem)[:40]:
            with suppress(TooLarge, Undefined):
                line = AtInfinity(problem, still | {leaf: (Fraction(0), Fraction(1), 1)}, term)
                powers = (line.evaluation().term(term) or UNIT).powers
                factors = (line.ring.factors[f] for f, e in powers.items() if e < 0)
                for p in (p for p in factors if p.total_degree() == p.degrees()[0] == 1):
                    pole = Fraction(str(-p.subs({0: 0}).leading_coefficient() / p.leading_coefficient()))
                    yield from (still | {leaf: (pole, Fraction(side), -1)} for side in (1, -1))
