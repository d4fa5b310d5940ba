"""From a problem to constraints on polynomials, such that every model of the problem satisfies them.

The variables are either the model's parameters or the quantities that the rules leave unexpanded.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from semproof.algebra.moments import Moments
from semproof.algebra.ratios import NOUGHT, Ratio, Ring
from semproof.diagrams.paths import components
from semproof.kernel.constraints import ALWAYS, NEVER, Constraint, System, junction
from semproof.kernel.meaning import Evaluation, Undefined, square_roots
from semproof.kernel.points import free_leaves, moments_at
from semproof.kernel.rejection import Rejected
from semproof.kernel.rules import Use, conclusion
from semproof.kernel.signs import NONZERO, POS, Atom, Knowledge
from semproof.language.case import Problem
from semproof.language.printer import show
from semproof.language.syntax import Cov, ErrorVariance, Expr, Leaf, Op, Parameter, leaves, walk


class _Undecided(Exception):
    def __init__(self, atom: Atom) -> None:
        self.atom = atom


class Translator:
    """Turns core formulas into constraints, once each leaf has a rational function for its value."""

    def __init__(self, variables: Sequence[Leaf], formulas: Iterable[Expr], budget: float = math.inf) -> None:
        self.variables = list(variables)
        self.roots = {term: len(variables) + i for i, term in enumerate(square_roots(*formulas))}
        self.ring = Ring(len(variables) + len(self.roots), budget)
        self.values = {leaf: self.ring.factor(i) for i, leaf in enumerate(variables)}
        self.system = System(Knowledge(self.ring))

    def value(self, leaf: Leaf) -> Ratio:
        return self.values[leaf]

    def state(self, ratios: Iterable[Ratio], signs: int) -> None:
        self.system = self.system.given(junction(True, [Atom.of(ratio, signs) for ratio in ratios]))

    def add(self, *formulas: Expr) -> None:
        for formula in formulas:
            if not self.system.is_closed:
                self.system = self.system.given(self.constraint(formula))

    def constraint(self, formula: Expr) -> Constraint:
        assert isinstance(formula, Op)
        if formula.name in ("and", "or"):
            return junction(formula.name == "and", map(self.constraint, formula.args))
        comparison = formula.args[0] if formula.name == "not" else formula
        assert isinstance(comparison, Op)
        wanted = formula.name != "not"
        return self._branch(self.system.knowledge, lambda evaluation: evaluation.compare(comparison) is wanted)

    def evaluation(self, knowledge: Knowledge) -> Evaluation:
        def ask(ratio: Ratio, signs: int) -> bool:
            if (truth := knowledge.truth(atom := Atom.of(ratio, signs))) is None:
                raise _Undecided(knowledge.reduced(atom))
            return truth

        return Evaluation(self.ring, self.value, self.roots, ask)

    def plain_value(self, term: Expr) -> Ratio | None:
        """The rational function that the term equals wherever it is defined, if there is one."""
        is_rational = all(part.name in ("+", "*", "neg", "inv", "^") for part in walk(term) if isinstance(part, Op))
        if not is_rational or not all(leaf in self.values for leaf in leaves(term)):
            return None
        with suppress(Undefined):
            return Evaluation(self.ring, self.value, {}, lambda ratio, signs: not ratio).term(term)
        return None

    def _branch(self, knowledge: Knowledge, test: Callable[[Evaluation], bool]) -> Constraint:
        """Run the test, following both answers to each question about a sign that is not yet known."""
        self.ring.spend(300)
        try:
            return ALWAYS if not knowledge.is_contradictory and test(self.evaluation(knowledge)) else NEVER
        except _Undecided as undecided:
            answers = undecided.atom, ~undecided.atom
        outcomes = []
        for answer in answers:
            narrowed = knowledge.copy()
            narrowed.assume(answer)
            narrowed.settle()
            outcomes.append(self._branch(narrowed, test))
        if outcomes[0] == outcomes[1]:
            return outcomes[0]
        return junction(False, (junction(True, pair) for pair in zip(answers, outcomes)))


class Translation(Translator):
    """`pinned` restricts the problem to a slice, for finding a model. A proof never has it."""

    def __init__(
        self,
        problem: Problem,
        uses: Sequence[Use] = (),
        *,
        in_parameters: bool = True,
        budget: float = math.inf,
        pinned: Mapping[Leaf, Ratio] | None = None,
    ) -> None:
        self.problem = problem
        self.conclusions = [conclusion(use, problem) for use in uses]
        identities = [(use, formula) for use, formula in zip(uses, self.conclusions) if formula.name == "=="]
        inequalities = [formula for formula in self.conclusions if formula.name != "=="]
        if in_parameters:
            variables = [leaf for leaf in free_leaves(problem) if leaf not in (pinned or {})]
        else:
            expanded = {formula.args[0] for use, formula in identities if not use.sign_only}
            variables = [leaf for leaf in leaves(*problem.conditions, *self.conclusions) if leaf not in expanded]
        super().__init__(variables, problem.conditions, budget)
        self.values |= pinned or {}
        self.moments: Moments[Ratio] | None = None
        may_vanish = problem.diagram.parameters
        self.state((self.values[p] for p in variables if isinstance(p, Parameter) and not may_vanish[p.name]), NONZERO)
        self.state((self.values[leaf] for leaf in variables if _is_variance(leaf)), POS)
        if in_parameters:
            self._state_positive_definite()
        # Conditions on the parameters go first, since the signs of rewritten quantities may rest on them.
        simple = [formula for formula in problem.conditions if all(isinstance(p, Parameter) for p in leaves(formula))]
        self.add(*simple)
        for use, formula in identities:
            self._define(formula, use.sign_only)
        rest = [*inequalities, *(formula for formula in problem.conditions if formula not in simple)]
        self._evaluate(leaves(*rest))
        self.add(*rest)

    def _state_positive_definite(self) -> None:
        self.moments = moments_at(self.problem, self.ring.field, dict(self.values))
        has_blocks = any(len(block) > 1 for block in components(self.problem.diagram.spouses))
        for reverse in (False, True)[: 1 + has_blocks]:
            self.state((pivot for _, pivot in self.moments.pivots(reverse=reverse)), POS)
        self.state((self.moments.value(ErrorVariance(node)) for node in self.problem.diagram.nodes), POS)
        pairs = (edge for edge in self.problem.diagram.edges if edge.bidirected)
        self.state((self.moments.errors(edge.head, edge.head, (edge.tail,)) or NOUGHT for edge in pairs), POS)

    def _evaluate(self, wanted: Iterable[Leaf]) -> None:
        """Give these leaves their values, and state that each variance met on the way is positive."""
        missing = [leaf for leaf in wanted if leaf not in self.values]
        if self.system.is_closed or not missing:
            return
        if self.moments is None:
            raise Rejected(f"{show(missing[0])} is used before the rule that rewrites it")
        self.values |= {leaf: self.moments.value(leaf) for leaf in missing}
        known = self.moments.partial.known.items()
        self.state((value or NOUGHT for (a, b, _), value in known if a == b), POS)

    def _define(self, identity: Op, sign_only: bool) -> None:
        leaf, term = identity.args
        assert isinstance(leaf, Leaf)
        self._evaluate([*leaves(term), *[leaf] * sign_only])
        if self.system.is_closed:
            return
        # A rule divides by variances only, so its right-hand side is defined in every model.
        value = self.plain_value(term)
        if value is None:
            raise Rejected(f"the rule for {show(leaf)} divides by zero")
        if sign_only:
            self.state([self.values[leaf]], self.system.knowledge.of_ratio(value))
        else:
            self.values[leaf] = value
            self.state([value] * _is_variance(leaf), POS)


def _is_variance(leaf: Leaf) -> bool:
    return isinstance(leaf, ErrorVariance) or (isinstance(leaf, Cov) and leaf.a == leaf.b)
