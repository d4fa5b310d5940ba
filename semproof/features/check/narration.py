"""A proof as a few steps in words. This runs inside a worker."""

import re
from collections.abc import Iterator

from semproof.algebra.ratios import Ratio
from semproof.features.explain.formulas import Writer
from semproof.kernel.constraints import Constraint, Junction, System, junction
from semproof.kernel.proofs import after, factored, read_product, translation_of
from semproof.kernel.rejection import Json
from semproof.kernel.relaxations import cases
from semproof.kernel.rules import Use
from semproof.kernel.signs import ANY, NEG, NONZERO, POS, RELATIONS, ZERO, Atom
from semproof.kernel.translation import Translation
from semproof.language.case import Case, Instance, Problem
from semproof.language.instances import instances
from semproof.language.lowering import lower
from semproof.language.printer import show
from semproof.language.syntax import COMPARISONS, Expr, Op, Query, walk

RELATION_NAMES = {signs: name for name, signs in RELATIONS.items()}
SIGN_WORDS = {POS: "positive", NEG: "negative", ZERO: "zero", NONZERO: "non-zero", POS | ZERO: "at least 0"}
SIGN_WORDS |= {NEG | ZERO: "at most 0"}
REASONS = {
    "standardized": "the model is standardized",
    "separated": "d-separation",
    "irrelevant": "d-separation of the other controls",
    "same-slope": "the other controls do not change the slope",
    "adjustment": "the controls are a valid adjustment set",
    "schur": "a Schur complement",
    "proxies": "the other controls act through one node",
    "equation": "a structural equation",
    "paths": "the directed paths",
    "more-controls": "more controls leave less variance",
    "positive-definite": "the errors are positive definite",
}
LONGEST_POLYNOMIAL = 160  # characters
MOST_TERMS = 60


def narrate(case: Case, proofs: list[Json]) -> list[str]:
    lines: list[str] = []
    if case.claim.is_quantified:
        lines.append(f"The claim has {len(proofs):,} instances, each with its own proof. The last:")
    pairs = list(zip(instances(case.claim, case.domain.diagram), proofs))
    for binding, proof in pairs[-1:]:
        instance = case.instance(binding)
        lines += [f"Claim: {show(instance.body)}."] * case.claim.is_quantified
        lines += _never_false(instance, proof["never_false"])
    if any("points" in proof for proof in proofs):
        lines.append("The claim is not vacuous: it is true in an exact model that the certificate lists.")
    return lines


def _never_false(instance: Instance, proofs: list[Json]) -> Iterator[str]:
    if not proofs:
        yield "The graph alone makes the claim true."
    for index, (part, proof) in enumerate(zip(cases(instance.is_false), proofs), 1):
        if len(proofs) > 1:
            yield f"Part {index} of {len(proofs)}."
        yield from ("  " * (len(proofs) > 1) + line for line in _case(instance, part, proof))


def _case(instance: Instance, problem: Problem, proof: Json) -> Iterator[str]:
    if proof.get("unstandardize"):
        yield "Standardized models are a special case, so let the variances be free."
    if hidden := proof.get("marginalize"):
        yield f"Marginalize {_some(hidden)}, which the claim does not mention."
    if step := proof.get("regress"):
        given = f", given {_some(step['given'])}" * bool(step["given"])
        yield f"Keep only the independences among {_some(step['order'])}{given}: regress each on the earlier ones."
    if "solver" in proof:
        yield "z3 finds that no real numbers break the claim. It gives no proof object."
        return
    translation = translation_of(problem, proof)
    for rule, formula in zip(proof.get("rules", ()), translation.conclusions):
        reason = REASONS[Use.read(rule, translation.problem).rule]
        yield f"{_clipped(show(formula))}  ({reason}{'; keep only its sign' * ('sign_only' in rule)})."
    assumed = len(instance.domain.models.conditions) - len(proof.get("ignore", ()))
    yield from _Narrator(translation, instance).claim(proof["steps"], max(0, assumed))


def _some(nodes: list[str]) -> str:
    return ", ".join(nodes[:8]) + f" and {len(nodes) - 8} more" * (len(nodes) > 8)


def _clipped(text: str) -> str:
    return text if len(text) <= 2 * LONGEST_POLYNOMIAL else text[: 2 * LONGEST_POLYNOMIAL] + " ..."


class _Narrator:
    def __init__(self, translation: Translation, instance: Instance) -> None:
        self.translation, self.ring = translation, translation.ring
        self.names = [*map(show, translation.variables), *map(show, translation.roots)]
        self.abbreviations: dict[str, str] = {}
        queries = (part for part in walk(instance.body) if isinstance(part, Query))
        self.as_written = {lower(query, instance.domain.diagram): query for query in queries}

    def term(self, core: Expr) -> Expr:
        """The term with its quantities as the claim has them."""
        if core in self.as_written:
            return self.as_written[core]
        return Op(core.name, tuple(map(self.term, core.args))) if isinstance(core, Op) else core

    def polynomial(self, text: str) -> str:
        named = re.sub(r"x(\d+)", lambda match: self.names[int(match[1])], text)
        if len(named) <= LONGEST_POLYNOMIAL:
            return named
        terms = len(re.findall(" [+-] ", text)) + 1
        return self.abbreviations.setdefault(text, f"P{len(self.abbreviations) + 1}[{terms} terms]")

    def product(self, texts: list[str]) -> str:
        parts = []
        for text in dict.fromkeys(texts):
            count, shown = texts.count(text), self.polynomial(text)
            needs_brackets = re.search(r" [+-] |^-", shown) or (count > 1 and re.search(r"[*^/]", text))
            parts.append((f"({shown})" if needs_brackets and len(texts) > 1 else shown) + f"^{count}" * (count > 1))
        return "*".join(parts) or "1"

    def ratio(self, ratio: Ratio) -> str:
        if (terms := sum(len(self.ring.factors[factor]) for factor in ratio.powers)) > MOST_TERMS:
            return f"a product of {len(ratio.powers)} factors with {terms:,} terms in all"
        return _clipped(show(Writer(self.translation.system.knowledge, [*self.translation.variables]).ratio(ratio)))

    def constraint(self, constraint: Constraint) -> str:
        if isinstance(constraint, Atom):
            factors = sorted([*constraint.odd, *constraint.even, *constraint.even])
            return f"{self.product([self.ring.texts[f] for f in factors])} {RELATION_NAMES[constraint.signs]} 0"
        parts = [self.constraint(p) if isinstance(p, Atom) else f"({self.constraint(p)})" for p in constraint.parts]
        return (" and " if constraint.is_and else " or ").join(parts)

    def claim(self, steps: list[Json], assumed: int) -> Iterator[str]:
        yield from self.sides(assumed)
        system = self.translation.system
        if system.is_closed:
            yield "The domain gives each factor its sign, so the claim holds."
        else:
            needs = _clipped(self.constraint(self.essentials(system)))
            yield f"Suppose the claim false. With the domain, that takes {needs}."
            yield from self.steps(system, steps)

    def essentials(self, system: System) -> Constraint:
        whole = system.everything()
        parts = whole.parts if isinstance(whole, Junction) and whole.is_and else (whole,)
        dull = [p for p in parts if isinstance(p, Atom) and max(p.odd | p.even) < self.ring.size and len(p.odd) == 1]
        return junction(True, [part for part in parts if part not in dull] or parts)

    def sides(self, assumed: int) -> Iterator[str]:
        """Each quantity that the claim compares, as a product of factors."""
        translation = self.translation
        formulas = translation.problem.conditions[assumed:]
        comparisons = [p for f in formulas for p in walk(f) if isinstance(p, Op) and p.name in COMPARISONS]
        for comparison in comparisons[:4]:
            inner = [s.args[0] if isinstance(s, Op) and s.name in ("abs", "sign") else s for s in comparison.args]
            left, right = map(translation.plain_value, inner)
            if left is None or right is None:
                continue
            if inner != list(comparison.args):
                texts = [(_clipped(show(self.term(t))), self.ratio(value)) for t, value in zip(inner, (left, right))]
                yield from (f"{term} = {value}." for term, value in texts if term != value)
                if any(isinstance(side, Op) and side.name == "abs" for side in comparison.args):
                    squares = self.ring.sum([left, -right]) * self.ring.sum([left, right])
                    yield f"The left side squared less the right side squared is {self.ratio(squares)}."
            else:
                yield f"The left side less the right side is {self.ratio(self.ring.sum([left, -right]))}."

    def steps(self, system: System, steps: list[Json]) -> Iterator[str]:
        for step in steps:
            if "split" in step:
                atom = Atom.of(factored(self.ring, read_product(self.ring, step["split"])), RELATIONS[step["relation"]])
                for branch, key in ((atom, "then"), (~atom, "else")):
                    yield f"Case {self.constraint(branch)}:"
                    yield from ("  " + line for line in self.steps(system.given(branch), step[key]))
                return
            if "solve" in step:
                yield f"Solve {self.polynomial(step['solve'])} = 0 for {self.names[step['for']]}, and substitute."
            elif "enclose" in step:
                yield f"The known ranges give {self.polynomial(step['enclose'])} its sign, by interval arithmetic."
            else:
                yield self.identity(system, step)
            system = after(system, step)
        yield "This is a contradiction."

    def identity(self, system: System, step: Json) -> str:
        terms = [factored(self.ring, read_product(self.ring, term)) for term in step["sum"]]
        signs = {system.knowledge.of_ratio(term) for term in terms} - {ZERO}
        word = "zero" if not signs else "of unknown sign" if ANY in signs else SIGN_WORDS[max(signs, key=int.bit_count)]
        total = " + ".join(
            f"({text})" if (text := self.product(term)).startswith("-") else text for term in step["sum"]
        )
        return f"{self.product(step['product'])} = {_clipped(total)}, where each term is {word}."
