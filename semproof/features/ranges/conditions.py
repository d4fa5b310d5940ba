"""When a claim holds: a short condition on the parameters, proved equivalent. This runs inside a worker."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from semproof.algebra.ratios import UNIT, Polynomial, TooLarge
from semproof.errors import InputError
from semproof.features.check.deciding import decide
from semproof.features.check.describing import caveats, describe_model
from semproof.features.check.narration import RELATION_NAMES
from semproof.features.explain.closed_form import translation_for, writer_for
from semproof.features.explain.formulas import Writer, size_of
from semproof.features.ranges.results import Conditions
from semproof.kernel.constraints import Constraint, Junction, atoms, simplified
from semproof.kernel.signs import NONZERO, POS, ZERO, negated
from semproof.language.case import Case, Instance
from semproof.language.instances import instances
from semproof.language.lowering import flattened, is_always_real, lower, negation, not_false
from semproof.language.printer import show
from semproof.language.syntax import ZERO as NOUGHT
from semproof.language.syntax import Expr, Op, joined, leaves, op
from semproof.search.clock import Clock, OutOfTime
from semproof.search.margins import Batch
from semproof.search.portfolio import Found, NoModel, satisfy
from semproof.search.sampling import Sampler
from semproof.workers.pool import out_of_time

MAX_INSTANCES = 256
MAX_SHORTENED = 30  # comparisons


def instance_bodies(case: Case) -> list[Expr]:
    bindings = list(islice(instances(case.claim, case.domain.diagram), MAX_INSTANCES + 1))
    if len(bindings) > MAX_INSTANCES:
        raise InputError(f"`when` is limited to a `forall` of {MAX_INSTANCES} instances")
    return [case.instance(binding).body for binding in bindings]


def whole_claim(case: Case) -> Instance:
    """A `forall` holds in a model if no instance is false there and some instance is true."""
    bodies = instance_bodies(case)
    if len(bodies) < 2 or all(map(is_always_real, bodies)):
        return Instance(case.domain, joined("and", bodies))
    cores = [lower(body, case.domain.diagram) for body in bodies]
    return Instance(case.domain, op("and", *map(not_false, cores), op("or", *cores)))


def find_conditions(case: Case, seconds: float) -> Conditions:
    return replace(_conditions(case, seconds), caveats=caveats(case))


def _conditions(case: Case, seconds: float) -> Conditions:
    clock, instance, domain = Clock(seconds * 0.95), whole_claim(case), case.domain
    checked = decide(case, clock.left)
    if checked.verdict == "proved":
        return Conditions(case, "always", trust=checked.trust)
    if checked.model is None:
        return Conditions(case, "vacuous" if checked.verdict == "vacuous" else "unknown", reason=checked.reason)
    answer = Conditions(case, "unknown", fails=checked.model, reason=out_of_time(seconds))
    with suppress(OutOfTime):
        found = satisfy(instance.is_true, clock)
        if not isinstance(found, Found):
            return replace(
                answer, verdict="never", reason=None, trust="solver" if found and found.on_solver else "certificate"
            )
        holds = describe_model(domain, found.witness, *instance_bodies(case))
        answer = replace(answer, verdict="sometimes", holds=holds, reason="no equivalent condition was proved in time")
        try:
            for condition, on_solver in _Shortener(instance, clock).proved_conditions():
                answer = replace(
                    answer, condition=show(condition), reason=None, trust="solver" if on_solver else "certificate"
                )
        except TooLarge:
            answer = replace(answer, reason="the condition is too long to work out")
    return answer


class _Shortener:
    def __init__(self, instance: Instance, clock: Clock) -> None:
        self.instance, self.clock, self.domain = instance, clock, instance.domain
        sampler = Sampler(self.domain.models)
        self.batch = Batch(
            self.domain.models, np.hstack([sampler.grid(256), sampler.spread(1024, 1), sampler.spread(768, 3)])
        )
        inside = self.batch.scores > 0
        self.true, self.false = (inside & (self.batch.margin(f) > 0) for f in (instance.core, negation(instance.core)))

    def proved_conditions(self) -> Iterator[tuple[Expr, bool]]:
        """Ever shorter conditions, each with whether its equivalence rests on z3."""
        condition = self._literal()
        if (on_solver := self._equivalent(condition, None)) is not None:
            yield condition, on_solver
        refused: set[Expr] = set()
        while sum(1 for _ in _comparisons(condition)) <= MAX_SHORTENED:
            options = (c for c in _shorter(condition) if c not in refused and self._agrees(c))
            if (shorter := next(options, None)) is None:
                return
            refused.add(shorter)
            if (on_solver := self._equivalent(shorter, 2)) is not None:
                condition = shorter
                yield condition, on_solver

    def _literal(self) -> Expr:
        """The claim in the parameters, without the factors whose signs are known."""
        core = self.instance.core
        translation = translation_for(self.domain, *leaves(core), *(s for c in _comparisons(core) for s in c.args))
        constraint = translation.constraint(core)
        factors = {f for atom in atoms(constraint) for f in atom.odd | atom.even}
        writer = writer_for(translation, [*map(translation.ring.factor, factors)])
        return _formula(simplified(constraint, writer.knowledge), writer)

    def _agrees(self, condition: Expr) -> bool:
        holds = self.batch.margin(lower(condition, self.domain.diagram)) > 0
        return not (self.true & ~holds).any() and not (self.false & holds).any()

    def _equivalent(self, condition: Expr, rounds: int | None) -> bool | None:
        """Whether the proof rests on z3; None if there is no proof."""
        core, on_solver = lower(condition, self.domain.diagram), False
        for problem in (self.instance.is_true.where(negation(core)), self.instance.is_false.where(core)):
            found = None
            with suppress(OutOfTime):
                found = satisfy(problem, Clock(self.clock.left / 3), simplify=False, rounds=rounds)
            self.clock.check()
            if not isinstance(found, NoModel):
                return None
            on_solver |= found.on_solver
        return on_solver


def _comparisons(formula: Expr) -> Iterator[Op]:
    assert isinstance(formula, Op)
    if formula.name in ("and", "or", "not"):
        for arg in formula.args:
            yield from _comparisons(arg)
    else:
        yield formula


def _shorter(formula: Expr) -> Iterator[Expr]:
    """The formula without one part, or with one factor of a product's comparison with zero left out."""
    assert isinstance(formula, Op)
    args = list(formula.args)
    if formula.name in ("and", "or"):
        yield from (joined(formula.name, [*args[:i], *args[i + 1 :]]) for i in range(len(args)) if len(args) > 1)
        for i, arg in enumerate(args):
            for part in _shorter(arg):
                yield joined(formula.name, flattened(formula.name, *args[:i], part, *args[i + 1 :]))
    elif args[1] == NOUGHT and isinstance(args[0], Op) and args[0].name == "*":
        factors = args[0].args
        for i in range(len(factors)):
            rest = joined("*", [*factors[:i], *factors[i + 1 :]])
            yield from (op(formula.name, *sides) for sides in ((rest, NOUGHT), (NOUGHT, rest)))


def _formula(constraint: Constraint, writer: Writer) -> Expr:
    if isinstance(constraint, Junction):
        return joined("and" if constraint.is_and else "or", [_formula(part, writer) for part in constraint.parts])
    ring, product = writer.ring, UNIT
    for factor in [*constraint.odd, *constraint.even, *constraint.even]:
        product *= ring.factor(factor)
    possible = writer.knowledge.of_ratio(product)
    signs = constraint.signs & NONZERO if not possible & ZERO else constraint.signs
    scale, factors = writer.factors(product)
    if scale < 0:
        product, signs = -product, negated(signs)
    if len(factors) > 1 or factors[0][1] > 1 or len(factors[0][0]) == 1:
        return op(RELATION_NAMES[signs], writer.ratio(product), NOUGHT)
    p = factors[0][0]
    if signs in (POS, POS | ZERO):
        p, signs = -p, negated(signs)
    options = [
        op(RELATION_NAMES[signs], *(writer.ratio(ring.ratio(side)) for side in (part, part - p)))
        for part in _parts(p, writer)
    ]
    return min(options, key=lambda option: (size_of(option), show(option).count("-"), len(show(option))))


def _parts(p: Polynomial, writer: Writer) -> Iterator[Polynomial]:
    """Ways to put some terms on the left and the rest on the right: by sign, or by one variable."""
    ring = writer.ring
    yield ring.context.from_dict({exponents: c for exponents, c in p.terms() if c > 0})
    for variable in range(ring.size) if len(p) <= 40 else ():
        yield from (without := p.subs({variable: 0}), p - without)
