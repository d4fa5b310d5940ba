"""What is said about a check, a suite and a sweep."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import singledispatch

from semproof.diagrams.diagram import Diagram
from semproof.features.check.api import Verification
from semproof.features.models import Model
from semproof.features.results import Json, Result
from semproof.features.suites import CaseResult
from semproof.features.sweep.results import SweepResult
from semproof.formats.load import load
from semproof.language.case import Domain
from semproof.language.printer import show_claim
from semproof.outputs.blocks import Block, Line, Listing, Pictures, Table, Title
from semproof.text import as_float, plural, quote

TRUST = {
    "certificate": "the kernel checked every step in exact arithmetic",
    "solver": "z3's word for part of it, which has no proof object; exact sample points agree",
}
BRIEF_PROOF = 14
BRIEF_LIST = 40
MAX_PICTURES = 30
LONGEST_FRACTION = 16  # characters


@singledispatch
def tell(subject: object) -> Iterator[Block]:
    raise NotImplementedError(type(subject))


def exact_text(value: str | Json) -> str:
    if isinstance(value, str):
        return value
    terms = (f"{c}{'*t' * (k > 0)}{f'^{k}' * (k > 1)}" for k, c in enumerate(value["poly"]) if c != "0")
    low, high = value["interval"]
    return f"(the root of {' + '.join(terms).replace('+ -', '- ')} between {low} and {high})"


def _variance_text(node: str, value: str | Json, standardized: bool) -> str:
    """Standardized, it follows from the coefficients, and a long fraction would only be in the way."""
    if standardized and isinstance(value, str) and len(value) > LONGEST_FRACTION:
        return f"{node} is about {as_float(Fraction(value)):.6g}"
    return f"{node} = {exact_text(value)}"


def domain_lines(domain: Domain) -> Iterator[Block]:
    yield Line("Domain", str(domain))
    yield from (Line("Note", note) for note in domain.diagram.notes)


def model_lines(model: Model, prefix: str = "") -> Iterator[Block]:
    diagram, witness = model.domain.diagram, model.witness
    named = {
        edge.key: f"{edge.label} ({edge.key})" if isinstance(edge.label, str) else edge.key for edge in diagram.edges
    }
    yield Pictures(prefix.strip(), [diagram], witness)
    if named:
        yield Line(
            f"{prefix}coefficients".capitalize(), ", ".join(f"{n} = {exact_text(witness[k])}" for k, n in named.items())
        )
    variances = (_variance_text(node, witness[node], model.domain.standardized) for node in diagram.nodes)
    yield Line(f"{prefix}error variances".capitalize(), ", ".join(variances))
    if model.values:
        yield Listing("There", [f"{term} = {value}".replace("= about", "is about") for term, value in model.values])


def suite_case(fields: Json) -> list[str]:
    listed = {"name": "counterexample", **{k: v for k, v in fields.items() if v != []}, "expect": "refuted"}
    return ["[[claim]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in listed.items())]


def refutation_lines(result: Result, *, with_diagram: bool) -> Iterator[Block]:
    assert result.model
    assert result.counterexample
    if with_diagram:
        yield Line("Counterexample", result.counterexample["diagram"])
    if result.case.claim.is_quantified:
        yield Line("Failing instance", result.counterexample["claim"])
    yield from model_lines(result.model)
    if result.remarks:
        yield Listing("In the graph", list(result.remarks))
    yield Listing("As a suite case", suite_case(result.counterexample))


@tell.register
def _(result: Result) -> Iterator[Block]:
    yield Title(result.verdict, ", ".join([show_claim(result.case.claim), *result.caveats]))
    yield Line("Domain", result.domain)
    yield from (Line("Note", note) for note in result.notes if note not in result.caveats)
    if result.model:
        yield from refutation_lines(result, with_diagram=False)
        return
    yield Pictures("", [result.case.domain.diagram])
    if result.trust:
        yield Listing("Proof", result.steps, BRIEF_PROOF)
        yield Line("Trust", f"{result.trust}: {TRUST[result.trust]}")
    if result.reason:
        yield Line("Reason", result.reason)


@tell.register
def _(checked: Verification) -> Iterator[Block]:
    statement = checked.statement or {}
    yield Title(checked.verdict, statement["claim"])
    yield Line("Diagram", statement["diagram"])
    yield Line(
        "Domain", ", ".join(["standardized" if statement["standardized"] else "not standardized", *statement["assume"]])
    )
    yield Line("Reason", checked.reason) if checked.reason else Line("Trust", f"certificate: {TRUST['certificate']}")


@tell.register
def _(case: CaseResult) -> Iterator[Block]:
    yield Line("Case", f"{case.name} ({case.entry.place}), expected {case.expect}")
    if case.result is None:
        yield Title("error", case.error or "")
    else:
        yield from tell(case.result)


@tell.register
def _(result: SweepResult) -> Iterator[Block]:
    yield Title(result.verdict, show_claim(result.case.claim))
    counts = ", ".join(f"{count:,} with {size} nodes" for size, count in result.diagrams.items())
    instances = f"; {plural(result.instances, 'instance')} without a counterexample" if result.instances else ""
    yield Line("Scope", result.scope)
    yield Line(
        "Also checked" if result.steps else "Checked",
        f"{plural(sum(result.diagrams.values()), 'diagram')} ({counts}){instances}",
    )
    yield from domain_lines(result.case.domain)
    if result.reason:
        yield Line("Reason", result.reason)
    if result.steps and result.invariant:
        yield Listing("Proof by induction", result.steps)
        yield Listing("Invariant", result.invariant)
    if result.trust:
        basis = "the branch summaries and path steps of the tree algebra" if result.steps else "the sweep's reductions"
        yield Line("Trust", f"{basis}; beyond them, {TRUST[result.trust]}")
    if result.census is not None:
        yield from _census(result)
    if result.edges:
        for verdict, label in (
            ("refuted", "Edges that break the claim"),
            ("unknown", "Undecided"),
            ("vacuous", "Vacuous with"),
        ):
            edges = [row["edge"] for row in result.edges if row["verdict"] == verdict]
            if edges or verdict == "refuted":
                yield Listing(label, edges or ["none found" if result.verdict == "unknown" else "none"])
    if result.undecided:
        yield Listing("Undecided", result.undecided, BRIEF_LIST)
    if result.refutation is not None:
        yield from refutation_lines(result.refutation, with_diagram=True)


def _census(result: SweepResult) -> Iterator[Block]:
    counts = {(row["nodes"], row["singly_connected"], row["verdict"]): row["count"] for row in result.census or ()}
    verdicts = [
        v
        for v in ("proved", "refuted", "unknown", "vacuous")
        if v in ("proved", "refuted", *(key[2] for key in counts))
    ]
    groups = sorted({key[:2] for key in counts}, key=lambda group: (group[0], not group[1]))
    rows = [
        [str(n), "yes" if tree else "no", *(f"{counts.get((n, tree, v), 0):,}" for v in verdicts)] for n, tree in groups
    ]
    yield Table(["nodes", "singly-connected", *verdicts], rows)
    if result.survivors:
        yield Listing(f"Proved although there is a cycle ({len(result.survivors):,})", result.survivors, BRIEF_LIST)
    for row, texts in result.examples.items():
        size, kind, verdict = row.split()
        total, shown = counts[int(size), kind == "tree", verdict], [load(text) for text in texts[:MAX_PICTURES]]
        label = f"{size} nodes, {'singly-connected' if kind == 'tree' else 'with a cycle'}, {verdict}"
        yield Pictures(f"{label}: {f'the first {len(shown)} of ' * (total > len(shown))}{total:,}", shown)


@tell.register
def _(diagram: Diagram) -> Iterator[Block]:
    both = sum(edge.bidirected for edge in diagram.edges)
    sizes = (
        plural(len(diagram.nodes), "node"),
        plural(len(diagram.edges) - both, "directed edge"),
        plural(both, "bidirected edge"),
    )
    yield Title("diagram", ", ".join(sizes))
    yield Pictures("", [diagram])
    roles = {"Nodes": diagram.nodes, "Latent": diagram.ordered(diagram.latent), "Exposure": diagram.exposures}
    roles |= {"Outcome": diagram.outcomes, "Adjusted": diagram.adjusted}
    yield from (Line(label, ", ".join(map(quote, nodes))) for label, nodes in roles.items() if nodes)
    if diagram.edges:
        yield Listing("Edges", [*map(str, diagram.edges)])
    yield from (Line("Defined", f"{name} = {text}") for name, text in diagram.definitions.items())
    yield from domain_lines(Domain.read(diagram))
