"""Replaying a proof that a problem has no model."""

import math
from collections.abc import Sequence
from functools import cache

from semproof.algebra.ratios import UNIT, Polynomial, Ratio, Ring
from semproof.kernel.boxes import known_box, sign_in_box
from semproof.kernel.constraints import Constraint, System, junction
from semproof.kernel.rejection import Json, Rejected, entries, entry, only, require, typed
from semproof.kernel.relaxations import cases, relaxed
from semproof.kernel.rules import Use
from semproof.kernel.signs import ANY, NONZERO, RELATIONS, ZERO, Atom, Knowledge, sign_of_sum
from semproof.kernel.translation import Translation
from semproof.language.case import Problem

RELAXATIONS = ("ignore", "unstandardize", "marginalize", "regress")


def check_no_model(problem: Problem, proofs: Sequence[Json]) -> bool:
    """Check one proof for each case of the problem. Returns whether any of them rests on a solver's word."""
    parts = cases(problem)
    require(len(parts) == len(proofs), f"there should be {len(parts)} proofs, one for each way the claim can fail")
    return any([check_case(part, proof) for part, proof in zip(parts, proofs)])  # noqa: C419 (check them all)


def check_case(problem: Problem, proof: Json) -> bool:
    only(proof, *RELAXATIONS, "rules", "variables", "steps", "solver")
    if "solver" in proof:
        require(entry(proof, "solver", str) == "z3", "unknown solver")
        relaxed(problem, proof)
        return True
    check_steps(translation_of(problem, proof).system, entries(proof, "steps", dict))
    return False


def translation_of(problem: Problem, proof: Json, budget: float = math.inf) -> Translation:
    problem = relaxed(problem, proof)
    uses = [Use.read(step, problem) for step in entries(proof, "rules", dict)]
    variables = entry(proof, "variables", str)
    require(variables in ("parameters", "quantities"), "'variables' is either parameters or quantities")
    return Translation(problem, uses, in_parameters=variables == "parameters", budget=budget)


def check_steps(system: System, steps: Sequence[Json]) -> None:
    """Each identity adds a sign to what is known. A split, which comes last, has to close both its cases."""
    ring = system.knowledge.ring
    for index, step in enumerate(steps):
        if "split" in step:
            only(step, "split", "relation", "then", "else")
            relation = entry(step, "relation", str)
            require(relation in RELATIONS and index == len(steps) - 1, "a split comes last, and on a relation")
            atom = Atom.of(factored(ring, read_product(ring, step["split"])), RELATIONS[relation])
            check_steps(system.given(atom), entries(step, "then", dict))
            check_steps(system.given(~atom), entries(step, "else", dict))
            return
        system = after(system, step)
    require(system.is_closed, "the steps end without a contradiction")


def after(system: System, step: Json) -> System:
    if system.is_closed:
        return system
    if "solve" in step:
        return _solved(system, step)
    return system.given(_enclosed(system.knowledge, step) if "enclose" in step else _consequence(system, step))


def _enclosed(knowledge: Knowledge, step: Json) -> Atom:
    only(step, "enclose")
    (polynomial,) = read_product(knowledge.ring, [step["enclose"]])
    return Atom.of(knowledge.ring.ratio(polynomial), sign_in_box(polynomial, known_box(knowledge)))


def _solved(system: System, step: Json) -> System:
    """Solve a polynomial that is known to be zero for one variable, and substitute that everywhere."""
    only(step, "solve", "for")
    knowledge, ring = system.knowledge, system.knowledge.ring
    (equation,), variable = read_product(ring, [step["solve"]]), entry(step, "for", int)
    require(0 <= variable < ring.size and equation.degrees()[variable] == 1, "the equation is not linear there")
    offset, slope = map(ring.ratio, ring.coefficients(equation, variable))
    require(knowledge.of_ratio(ring.ratio(equation)) == ZERO, "the polynomial is not known to be zero")
    require(not knowledge.of_ratio(slope) & ZERO, "the variable's coefficient may be zero")

    @cache
    def substituted(factor: int) -> Ratio:
        if variable not in ring.variables[factor]:
            return ring.factor(factor)
        parts = ring.coefficients(ring.factors[factor], variable)
        return ring.sum([ring.ratio(part) * (-offset / slope) ** k for k, part in enumerate(parts)])

    def rewritten(constraint: Constraint) -> Constraint:
        if isinstance(constraint, Atom):
            factors = [*constraint.odd, *constraint.even, *constraint.even]
            return Atom.of(math.prod(map(substituted, factors), start=UNIT), constraint.signs)
        return junction(constraint.is_and, map(rewritten, constraint.parts))

    return System(Knowledge(ring)).given(rewritten(system.everything()))


def _consequence(system: System, step: Json) -> Constraint:
    """A product that equals a sum of products has the sign of that sum."""
    only(step, "product", "sum", "zeros")
    ring = system.knowledge.ring
    left = read_product(ring, entry(step, "product", list))
    right = [read_product(ring, term) for term in entry(step, "sum", list)]
    require(ring.product(left) == sum(map(ring.product, right), ring.context.constant(0)), "an identity is false")
    product, terms = factored(ring, left), [factored(ring, term) for term in right]
    signs = sign_of_sum(map(system.knowledge.of_ratio, terms))
    if not entry(step, "zeros", bool, False) or signs == ANY:
        return Atom.of(product, signs)
    # Terms of one sign add up to zero exactly if each is zero.
    all_zero = junction(True, (Atom.of(term, ZERO) for term in terms))
    if system.given(all_zero).is_closed:
        return Atom.of(product, signs & NONZERO)
    some_nonzero = junction(False, (Atom.of(term, NONZERO) for term in terms))
    outcomes = [(Atom.of(product, ZERO), all_zero), (Atom.of(product, signs & NONZERO), some_nonzero)]
    return junction(True, [Atom.of(product, signs), junction(False, (junction(True, pair) for pair in outcomes))])


def read_product(ring: Ring, texts: object) -> list[Polynomial]:
    try:
        return [ring.parse(typed(text, str, "a polynomial")) for text in typed(texts, list, "a product")]
    except ValueError as error:
        raise Rejected(f"bad polynomial: {error}") from None


def factored(ring: Ring, polynomials: Sequence[Polynomial]) -> Ratio:
    return math.prod(map(ring.ratio, polynomials), start=UNIT)
