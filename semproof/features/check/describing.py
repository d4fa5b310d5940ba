"""What a reader needs beside a verdict: the values at a witness, the caveats, the cause of vacuity."""

from contextlib import suppress
from math import prod

import numpy as np

from semproof.algebra.reals import Real, Root, approximate
from semproof.features.models import Model
from semproof.kernel.points import Witness, point_of, write_real
from semproof.kernel.rejection import Json
from semproof.language.case import Case, Domain, Problem
from semproof.language.lowering import lower
from semproof.language.printer import show
from semproof.language.syntax import (
    COMPARISONS,
    ZERO,
    Coef,
    EveryCoef,
    Expr,
    Name,
    Number,
    Op,
    Query,
    divisors,
    is_formula,
    nodes_in,
    walk,
)
from semproof.search.clock import Clock, OutOfTime
from semproof.search.margins import Batch
from semproof.search.optimizing import column_of
from semproof.search.portfolio import NoModel, satisfy
from semproof.search.sampling import Sampler

MAX_SHOWN = 12
MAX_EXACT_DIGITS = 40
MAX_EXACT_DEGREE = 4  # of the witness's numbers together; past it, exact values are slow and tell a reader nothing


def describe_model(domain: Domain, witness: Witness, *exprs: Expr) -> Model:
    """The model with the value of each of these terms, and of each side of each comparison in these formulas."""
    comparisons = [part for expr in exprs for part in walk(expr) if isinstance(part, Op) and part.name in COMPARISONS]
    asked = [expr for expr in exprs if not is_formula(expr)]
    sides = [*asked, *(side for comparison in comparisons for side in comparison.args)]
    # Under sign() or abs() the quantity itself says more, and a product is checked factor by factor.
    inner = [part for side in sides for part in walk(side) if isinstance(part, Query)]
    terms = [t for t in dict.fromkeys([*sides, *inner]) if not _is_constant(t) and EveryCoef() not in walk(t)]
    shown = terms[: max(MAX_SHOWN, len(asked))]
    cores = [lower(term, domain.diagram) for term in shown]
    degree = prod(len(number["poly"]) - 1 for number in witness.values() if isinstance(number, dict))
    if degree > MAX_EXACT_DEGREE and not asked:
        batch = Batch(domain.models, column_of(domain.models, witness))
        texts = ("undefined" if np.isnan(x := batch.term(core)[0]) else f"about {x:.6g}" for core in cores)
        return Model(domain, witness, tuple(zip(map(show, shown), texts)))
    values = [*map(point_of(domain.models, witness, *cores).real, cores)]
    exact = tuple(None if value is None else write_real(value) for value in values)
    return Model(domain, witness, tuple(zip(map(show, shown), map(number_text, values))), exact)


def _is_constant(term: Expr) -> bool:
    return isinstance(term, Number) or (isinstance(term, Op) and term.name == "neg" and _is_constant(term.args[0]))


def number_text(value: Real | None) -> str:
    """A fraction or the square root of one, if that is short, and a decimal where it helps."""
    if value is None:
        return "undefined"
    exact, decimal = str(value), f"{approximate(value):.6g}"
    if isinstance(value, Root):
        low, *middle, high = value.coefficients
        exact = f"{'-' * (approximate(value) < 0)}sqrt({-low / high})" if middle == [0] else ""
    if not exact or len(exact) > MAX_EXACT_DIGITS:
        return f"about {decimal}"
    return exact if len(exact) <= 5 or exact == decimal else f"{exact} ({decimal})"


def caveats(case: Case) -> tuple[str, ...]:
    """A claim with a ratio is proved only where the ratio is defined."""
    ratios = (part for part in walk(case.claim.body) if isinstance(part, Query) and part.name == "iv")
    denominators = [*divisors(case.claim.body), *(Query("cov", (iv.args[2], iv.args[1]), iv.given) for iv in ratios)]
    may_vanish = any(edge.optional for edge in case.domain.diagram.edges)

    def is_nonzero(term: Expr) -> bool:
        if isinstance(term, Op):
            return term.name in ("*", "neg", "inv", "^", "abs", "sqrt") and all(map(is_nonzero, term.args))
        if isinstance(term, Name | Coef):
            return not may_vanish and {*nodes_in(term)}.isdisjoint(case.claim.nodes)  # bound nodes may have no edge
        return (
            term != ZERO if isinstance(term, Number) else (isinstance(term, Query) and term.name in ("var", "errvar"))
        )

    conditions = [f"{show(term)} != 0" for term in dict.fromkeys(denominators) if not is_nonzero(term)]
    return (f"where {' and '.join(conditions)}",) * bool(conditions)


def vacuity_cause(case: Case, proofs: list[Json], clock: Clock) -> str:
    if not proofs:
        return "no choice of nodes meets the `forall`, so the claim has no instance"
    if cause := emptiness_cause(case.domain, clock):
        return cause
    causes = []
    if isinstance(body := case.claim.body, Op) and any("premise_never_true" in proof for proof in proofs):
        causes.append(f"the premise {show(body.args[0])} never holds")
    if any("never_true" in proof for proof in proofs):
        causes.append(f"the claim is undefined in every model{''.join(f': it needs {c[6:]}' for c in caveats(case))}")
    return ", or ".join(causes)


def emptiness_cause(domain: Domain, clock: Clock) -> str | None:
    """Why the domain has no model, if that is quickly shown."""

    def is_empty(assumptions: list[Expr]) -> bool:
        problem = Domain(domain.diagram, domain.standardized, tuple(assumptions), domain.scope).models
        with suppress(OutOfTime):
            return isinstance(satisfy(problem, Clock(clock.left / 2), simplify=False, rounds=2), NoModel)
        return False

    needed = list(domain.assumptions)
    if not is_empty(needed):
        return None
    for assumption in domain.assumptions[:MAX_SHOWN]:
        if is_empty(others := [other for other in needed if other is not assumption]):
            needed = others
    stated = " and ".join(show(assumption, 5) for assumption in needed)
    head = f"the domain is empty: no model has {stated}" if needed else "the domain is empty"
    return head + _failing_pivot(Domain(domain.diagram, domain.standardized, tuple(needed), domain.scope).models)


@np.errstate(all="ignore")
def _failing_pivot(problem: Problem) -> str:
    """Among numbers that meet the assumptions, where positive definiteness breaks."""
    sampler = Sampler(problem)
    rows = np.hstack([sampler.grid(256), sampler.spread(256, 1)])
    rows = rows[:, Batch(problem, rows).margin(Op("and", problem.conditions)) > 0]
    for node, pivot in Batch(problem, rows).moments.pivots() if rows.shape[1] else ():
        if (pivot <= 0).all():
            if problem.diagram.spouses[node]:
                return f"; the error covariances around {node} could not be positive definite"
            value = f"{pivot[0]:.4g}" if np.ptp(pivot) < 1e-9 else "zero or less"
            return f"; {node}'s error variance would be {value}"
    return ""
