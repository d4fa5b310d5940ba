"""The closed form of a term in the parameters, with the sign of each factor. This runs inside a worker."""

from contextlib import suppress

from semproof.algebra.ratios import Ratio, TooLarge
from semproof.errors import InputError
from semproof.features.check.narration import SIGN_WORDS
from semproof.features.explain.formulas import Writer, surface
from semproof.kernel.translation import Translation
from semproof.language.case import Domain, Problem
from semproof.language.lowering import lower
from semproof.language.syntax import ZERO, Expr, Op, op
from semproof.search.focus import Focus
from semproof.search.positivity import SignProver
from semproof.search.rewriting import Rewriter

BUDGET = 6_000_000
SIGN_BUDGET = 1_000_000
MAX_LENGTH = 50_000  # terms times degree, over the factors
ALWAYS_IN_FULL = 12  # nodes


def translation_for(domain: Domain, *terms: Expr) -> Translation:
    """The domain in the parameters that these core terms can see, with the terms' leaves evaluated."""
    mention = op("or", op("and"), *(op("==", term, ZERO) for term in terms))
    focus = Focus(Problem(domain.models.diagram, domain.standardized, (*domain.models.conditions, mention))).problem
    return Translation(focus, Rewriter(focus, "prune").uses, budget=BUDGET * (200 if _is_small_tree(focus) else 1))


def _is_small_tree(problem: Problem) -> bool:
    return len(problem.diagram.edges) < len(problem.diagram.nodes) <= ALWAYS_IN_FULL


def writer_for(translation: Translation, values: list[Ratio]) -> Writer:
    """A writer that knows what signs can quickly be proved for the factors of these values."""
    translation.ring.budget = float("inf")
    prover = SignProver(translation.system.knowledge, 1)
    translation.ring.budget = SIGN_BUDGET
    with suppress(TooLarge):
        for factor in sorted({f for value in values for f in value.powers}):
            prover.settle_sign(translation.ring.factors[factor], 30)
    translation.ring.budget = float("inf")
    return Writer(prover.knowledge, [surface(leaf, translation.problem.diagram) for leaf in translation.variables])


def closed_form(domain: Domain, term: Expr) -> tuple[Expr, list[tuple[Expr, str]]] | None:
    """None if it is too large to work out."""
    core = lower(term, domain.diagram)
    values: dict[Expr, Ratio] = {}

    def collect(part: Expr) -> None:
        if (value := translation.plain_value(part)) is not None:
            values[part] = value
        elif isinstance(part, Op):
            for arg in part.args:
                collect(arg)
            if part.name == "inv" and part.args[0] in values:
                raise InputError("the quantity divides by zero in every model")

    try:
        translation = translation_for(domain, core)
        if translation.system.is_closed:
            raise InputError("the domain is empty: no model meets the assumptions")
        collect(core)
    except TooLarge:
        return None
    polynomials = [translation.ring.factors[factor] for value in values.values() for factor in value.powers]
    if sum(len(p) * p.total_degree() for p in polynomials) > MAX_LENGTH and not _is_small_tree(translation.problem):
        return None
    writer = writer_for(translation, list(values.values()))

    def written(part: Expr) -> Expr:
        if part in values:
            return writer.ratio(values[part])
        assert isinstance(part, Op)
        return Op(part.name, tuple(map(written, part.args)))

    factors = [p for value in values.values() for p, _ in writer.factors(value)[1]]
    signs = {writer.polynomial(p): SIGN_WORDS.get(writer.sign(p), "not known") for p in factors}
    return written(core), list(signs.items())
