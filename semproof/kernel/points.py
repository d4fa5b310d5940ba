"""Witnesses: exact models of a diagram, and the truth of a formula in one."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from flint import fmpq

from semproof.algebra.moments import RATIONALS, Moments
from semproof.algebra.ratios import Ratio, Ring
from semproof.algebra.reals import Real, Root, exact_power, exact_sign, exact_value
from semproof.kernel.meaning import Evaluation, Undefined, square_roots
from semproof.kernel.rejection import Json, Rejected, entries, only, require, typed
from semproof.kernel.signs import NEG, POS, ZERO
from semproof.language.case import Problem
from semproof.language.printer import show
from semproof.language.syntax import ErrorVariance, Expr, Leaf, Op, Parameter

Witness = dict[str, Any]
Values = Mapping[Leaf, Real]


def free_leaves(problem: Problem) -> list[Leaf]:
    """What a model is free to choose."""
    variances = [] if problem.standardized else [ErrorVariance(node) for node in problem.diagram.nodes]
    return [*map(Parameter, problem.diagram.parameters), *variances]


def moments_at(problem: Problem, field: Any, values: Mapping[Leaf, Any]) -> Moments[Any]:
    coefficients = {leaf.name: value for leaf, value in values.items() if isinstance(leaf, Parameter)}
    variances = {leaf.node: value for leaf, value in values.items() if isinstance(leaf, ErrorVariance)}
    return Moments(problem.diagram, field, coefficients, None if problem.standardized else variances)


class Point:
    """The model with these values. `terms` names any expressions beyond the problem's that will be evaluated."""

    def __init__(self, problem: Problem, values: Values, *terms: Expr) -> None:
        self.problem = problem
        irrational = list(dict.fromkeys(value for value in values.values() if isinstance(value, Root)))
        self.irrational = dict(enumerate(irrational))
        self.roots = {term: len(irrational) + i for i, term in enumerate(square_roots(*problem.conditions, *terms))}
        self.ring = Ring(len(irrational) + len(self.roots))
        if irrational:
            self.moments = moments_at(problem, self.ring.field, {leaf: self.ratio(v) for leaf, v in values.items()})
        else:
            self.moments = moments_at(problem, RATIONALS, values)

    def ratio(self, value: Real | Ratio) -> Ratio:
        if isinstance(value, Root):
            return self.ring.factor(next(i for i, root in self.irrational.items() if root == value))
        return value if isinstance(value, Ratio) else Ratio(value)

    def value(self, leaf: Leaf) -> Ratio:
        return self.ratio(self.moments.value(leaf))

    def has(self, ratio: Ratio, signs: int) -> bool:
        sign = (ratio.scale > 0) - (ratio.scale < 0)
        for factor, exponent in ratio.powers.items():
            sign *= exact_sign(self.ring.factors[factor], self.irrational) ** abs(exponent)
        return bool(signs & (NEG, ZERO, POS)[sign + 1])

    def evaluation(self) -> Evaluation:
        return Evaluation(self.ring, self.value, self.roots, self.has)

    def holds(self, formula: Expr) -> bool:
        assert isinstance(formula, Op)
        if formula.name in ("and", "or"):
            return (all if formula.name == "and" else any)(map(self.holds, formula.args))
        comparison = formula.args[0] if formula.name == "not" else formula
        assert isinstance(comparison, Op)
        return self.evaluation().compare(comparison) is (formula.name != "not")

    def fault(self) -> str | None:
        """Why this is not a model of the problem, if it is not."""
        for name, may_vanish in self.problem.diagram.parameters.items():
            if not may_vanish and self.has(self.value(Parameter(name)), ZERO):
                return f"the coefficient {name} is zero"
        for node, pivot in self.moments.pivots():
            if not self.has(self.ratio(pivot), POS):
                return f"the error covariance matrix is not positive definite at {node}"
        failed = next((formula for formula in self.problem.conditions if not self.holds(formula)), None)
        return f"it is not true there that {show(failed)[:200]}" if failed else None

    def numbers(self) -> dict[str, Ratio]:
        """Every edge's coefficient and every node's error variance."""
        diagram = self.problem.diagram
        edges = {edge.key: self.ratio(self.moments.coefficient(edge)) for edge in diagram.edges}
        return edges | {node: self.value(ErrorVariance(node)) for node in diagram.nodes}

    def witness(self) -> Witness:
        return {key: write_real(self._real(value, self.irrational)) for key, value in self.numbers().items()}

    def real(self, term: Expr) -> Real | None:
        """The exact value of a core term. None where it is undefined or takes the root of a negative number."""
        evaluation, known = self.evaluation(), dict[int, Real](self.irrational)
        try:
            value = evaluation.term(term)
        except Undefined:
            return None
        for variable, radicand in sorted(evaluation.radicands.items()):
            known[variable] = exact_power(self._real(radicand, known), Fraction(1, 2))
        return None if value is None else self._real(value, known)

    def _real(self, ratio: Ratio, known: Mapping[int, Real]) -> Real:
        if not ratio.powers:
            return ratio.scale
        top, bottom = self.ring.expand(ratio), self.ring.expand(Ratio(fmpq(1), ratio.powers) ** -1)
        inverse = exact_power(exact_value(bottom, known), Fraction(-1))
        wider = self.ring.context.append_gens("inverse")
        *variables, last = wider.gens()
        return exact_value(top.compose(*variables, ctx=wider) * last, {**known, self.ring.size: inverse})


def write_real(value: Real) -> str | Json:
    if isinstance(value, Root):
        return {"poly": [str(c) for c in value.coefficients], "interval": [str(value.low), str(value.high)]}
    return str(value)


def read_real(value: object) -> Real:
    if isinstance(value, dict):
        only(value, "poly", "interval")
        coefficients, ends = ([_read_rational(x) for x in entries(value, key, str)] for key in ("poly", "interval"))
        require(len(ends) == 2, "an interval has two ends")
        root = Root(tuple(coefficients), *ends)
        require(root.is_isolated, "the interval does not isolate a root at which the polynomial changes sign")
        return root
    return _read_rational(typed(value, str, "an exact number"))


def _read_rational(text: str) -> fmpq:
    require(re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", text), f"{text[:40]!r} is not a fraction such as -3/4")
    return fmpq(text)


def point_of(problem: Problem, witness: object, *terms: Expr) -> Point:
    """The model that a witness describes. Rejected unless every number in it is that model's."""
    diagram = problem.diagram
    stated = {key: read_real(value) for key, value in typed(witness, dict, "a witness").items()}
    expected = {*diagram.nodes, *(edge.key for edge in diagram.edges)}
    require(stated.keys() == expected, f"the witness lacks or invents {min(stated.keys() ^ expected, default='')!r}")
    values: dict[Leaf, Real] = {ErrorVariance(node): stated[node] for node in diagram.nodes}
    values |= {Parameter(key): stated[key] for key in (edge.key for edge in diagram.edges)}
    values |= {Parameter(edge.parameter): stated[edge.key] for edge in diagram.edges if edge.parameter}
    point = Point(problem, values, *terms)
    for key, value in point.numbers().items():
        if not point.has(point.ring.sum([value, -point.ratio(stated[key])]), ZERO):
            raise Rejected(f"the witness gives {key} a value that its label or standardization rules out")
    return point


def check_witness(problem: Problem, witness: object) -> None:
    if fault := point_of(problem, witness).fault():
        raise Rejected(fault)
