"""What is said about a reversal, an explanation, a range and a condition."""

import math
from collections.abc import Iterator
from fractions import Fraction

from semproof.features.explain.results import Explanation, Structure, TheoremCheck
from semproof.features.ranges.results import Conditions, Estimate, Range, Side
from semproof.features.simpson.results import Reversal
from semproof.language.printer import show, show_claim
from semproof.outputs.blocks import Block, Line, Listing, Pictures, Table, Title
from semproof.outputs.telling import TRUST, domain_lines, model_lines, tell
from semproof.text import as_float, plural

READABLE = 700  # characters of a formula
FEW = 12


@tell.register
def _(result: Reversal) -> Iterator[Block]:
    if not result.x:
        yield Title(result.verdict, result.reason or "the smallest diagrams on which adjusting can reverse a slope")
        rows = [
            [str(r.domain.diagram), r.x, r.y, ", ".join(r.given or ()), *(value for _, value in r.model.values[:2])]
            for r in result.smallest
            if r.model
        ]
        yield Table(["diagram", "X", "Y", "given", "slope", "adjusted"], rows)
        yield Pictures("", [r.domain.diagram for r in result.smallest])
    else:
        controls = f" by adjusting for {', '.join(result.given)}" if result.given else ""
        yield Title(result.verdict, f"reversing the slope of {result.y} on {result.x}{controls}")
    yield from domain_lines(result.domain)
    if result.model:
        yield from model_lines(result.model)
        slopes = [term for term, _ in result.model.values]
        causal = [
            f"{s} ({'in every model' if valid else 'in this model only'})"
            for s, c, valid in zip(slopes, result.causal, result.valid)
            if c
        ]
        yield Line(
            "Causal effect", ", ".join(causal) or ("neither slope" if len(result.stages) == 2 else "none of the slopes")
        )
    elif result.x and result.reason:
        yield Line("Reason", result.reason)


@tell.register
def _(result: Explanation) -> Iterator[Block]:
    formula, structure = result.formula or "", result.structure
    is_readable = 0 < len(formula) <= READABLE
    yield Title("", f"{result.quantity} = {formula}" if is_readable else result.quantity)
    yield from domain_lines(result.domain)
    yield Pictures("", [result.domain.diagram])
    if not formula:
        yield Line("Closed form", result.reason or "it is too long to write out")
    elif not is_readable:
        yield Listing(f"Closed form, of {len(formula):,} characters", [formula], 0)
    if signs := [[row["sign"], row["factor"]] for row in result.signs if len(row["factor"]) <= READABLE]:
        yield Table(["sign", "factor"], signs)
    if structure.remarks:
        yield Listing("In the graph", structure.remarks)
    if structure.left_open is not None:
        yield Listing("Paths that the controls leave open", structure.left_open or ["none"], FEW)
    elif structure.covariance:
        x, y = structure.covariance.args
        count = f"{'more than ' * structure.has_more_paths}{plural(len(structure.paths), 'open path')}"
        width = max((len(path) for path, _ in structure.paths[:FEW]), default=0)
        lines = [f"{path:{width}}   {show(product)}" for path, product in structure.paths]
        rule = f"Wright's rule: cov({x},{y}) is"
        yield Listing(f"{rule} the sum over {count}", lines, FEW) if lines else Line("", f"{rule} 0, with no open path")
    if structure.path and structure.covariance:
        yield from _factorization(structure)
    if result.factorization and len(result.factorization) <= READABLE and structure.term_count <= FEW:
        yield Line("Factorization", result.factorization)


def _factorization(structure: Structure) -> Iterator[Block]:
    assert structure.covariance
    assert structure.sign
    quantity = show(structure.covariance)
    yield Line("Singly-connected", f"{quantity} has the one open path {structure.path}")
    if deflations := [
        [node, factor if causes else "1", ", ".join(causes)] for node, factor, causes in structure.deflations
    ]:
        theorem = "Theorem 2" if "<->" in (structure.path or "") else "Theorem 1"
        lines = [f"{node}: {factor}{f', because of {causes}' * bool(causes)}" for node, factor, causes in deflations]
        yield Listing(f"Deflation of the covariance at each path node (Peña's {theorem})", lines, 2 * FEW)
    if structure.openers:
        lines = [f"{collider} is opened by {', '.join(openers)}" for collider, openers in structure.openers.items()]
        yield Listing("Colliders (Peña's Theorem 8)", lines, 2 * FEW)
        listed = f", the first {len(structure.terms):,} listed" * (len(structure.terms) < structure.term_count)
        label = f"Equation 7: {plural(structure.term_count, 'term')}, one for each choice of openers{listed}"
        yield Listing(
            label,
            structure.terms,
            FEW if structure.term_count <= FEW and len("".join(structure.terms)) < 4 * READABLE else 0,
        )
    yield Line("Sign rule", f"{show(structure.sign)}, whichever set opens the path")


@tell.register
def _(result: TheoremCheck) -> Iterator[Block]:
    size = max(map(int, result.diagrams), default=0)
    yield Title(
        result.verdict, f"Peña's theorems on {plural(sum(result.diagrams.values()), 'tree')} of up to {size} nodes"
    )
    yield Table(["statement", "identities proved"], [[name, f"{count:,}"] for name, count in result.identities.items()])
    if result.failures:
        yield Listing("False", result.failures, FEW)
    if result.reason:
        yield Line("Reason", result.reason)


def _bound_text(side: Side) -> str:
    return f"{side.bound} ({as_float(Fraction(side.bound)):.6g})" if "/" in side.bound else side.bound


@tell.register
def _(result: Range) -> Iterator[Block]:
    is_bounded = result.verdict != "vacuous" and result.lower.model
    extent = f"{_bound_text(result.lower)} <= {result.quantity} <= {_bound_text(result.upper)}"
    yield Title("" if result.verdict == "answered" else result.verdict, extent if is_bounded else result.quantity)
    yield from domain_lines(result.domain)
    if result.reason:
        yield Line("Reason", result.reason)
    elif result.verdict == "unknown":
        yield Line("Reason", "the deadline came before the gap closed; a larger --tolerance or --timeout may close it")
    for name, side in (("Lower", result.lower), ("Upper", result.upper)):
        if side.status == "unbounded":
            yield Line(name, f"unbounded, {side.reason}")
        elif side.model:
            proof = f"{_bound_text(side)} is proved ({side.trust})" if side.trust else "no bound was proved"
            gap = f"; a gap of {side.gap:.3g} is left" if side.status == "gap" and side.gap else ""
            yield Line(name, f"{proof}, and {side.model.values[0][1]} is reached{gap}")
            yield from (
                block for block in model_lines(side.model, f"{name} witness, ") if not isinstance(block, Listing)
            )
        elif side.reason:
            yield Line(name, side.reason)


def _estimate(estimate: Estimate) -> Iterator[Block]:
    if (share := estimate.share) is None:
        yield Line("Estimate", f"none of {estimate.draws:,} uniform draws from the box is a model")
    else:
        error = math.sqrt(share * (1 - share) / estimate.inside)
        sample = f"{estimate.inside:,} models among {estimate.draws:,} uniform draws"
        yield Line(
            "Estimate, not a proof", f"it fails on {share:.1%} of the box (standard error {error:.1%}; {sample})"
        )
    yield Line("Box", ", ".join(f"{name} in [{low:g}, {high:g}]" for name, (low, high) in estimate.box.items()))


@tell.register
def _(result: Conditions) -> Iterator[Block]:
    yield Title(result.verdict, ", ".join([show_claim(result.case.claim), *result.caveats]))
    yield from domain_lines(result.case.domain)
    if result.condition:
        yield Line("Exactly when", result.condition)
    if result.trust:
        yield Line("Trust", f"{result.trust}: {TRUST[result.trust]}")
    if result.reason:
        yield Line("Reason", result.reason)
    if result.estimate:
        yield from _estimate(result.estimate)
    for prefix, model in (("holds with ", result.holds), ("fails with ", result.fails)):
        yield from model_lines(model, prefix) if model else ()
