"""A case: a domain of models and a claim about it, as the user stated them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from semproof.diagrams.diagram import Diagram
from semproof.language.instances import Binding, bind
from semproof.language.lowering import flattened, lower, negation
from semproof.language.parser import parse_claim, parse_formula, parse_term
from semproof.language.printer import show, show_claim
from semproof.language.scope import Scope
from semproof.language.syntax import Claim, Expr, Op
from semproof.text import reading

Assumptions = str | Iterable[str]


@dataclass(frozen=True)
class Problem:
    """Is there a model of the diagram in which all these core formulas are true?"""

    diagram: Diagram
    standardized: bool
    conditions: tuple[Expr, ...]

    def where(self, *formulas: Expr) -> "Problem":
        return replace(self, conditions=(*self.conditions, *flattened("and", *formulas)))


@dataclass(frozen=True)
class Domain:
    """The models that a claim is about."""

    diagram: Diagram
    standardized: bool
    assumptions: tuple[Expr, ...]
    scope: Scope

    @classmethod
    def read(
        cls,
        diagram: Diagram,
        assume: Assumptions = (),
        standardized: bool | None = None,
        let: Mapping[str, str] | None = None,
    ) -> "Domain":
        standardized = diagram.standardized if standardized is None else standardized
        if standardized and diagram.scale_constraints:
            diagram = replace(diagram, notes=(*diagram.notes, "eps is ignored when standardized, as in DAGitty"))
        scope = Scope(diagram, let or {})
        stated = [*diagram.constraints, *(() if standardized else diagram.scale_constraints)]
        assumptions = []
        for text in [*stated, *([assume] if isinstance(assume, str) else assume)]:
            with reading(f"assumption {text[:60]!r}"):
                assumptions.append(scope.resolve(parse_formula(text)))
        return cls(diagram, standardized, tuple(assumptions), scope)

    @cached_property
    def models(self) -> Problem:
        everything = Problem(self.diagram.bare, self.standardized, ())
        return everything.where(*(lower(assumption, self.diagram) for assumption in self.assumptions))

    def case(self, text: str) -> "Case":
        with reading("claim"):
            claim = parse_claim(text)
            body, where = (self.scope.resolve(expr, claim) for expr in (claim.body, claim.where))
        return Case(self, replace(claim, body=body, where=where))

    def term(self, text: str) -> Expr:
        with reading("quantity"):
            term = self.scope.resolve(parse_term(text))
            lower(term, self.diagram)
        return term

    def assuming(self, *formulas: Expr) -> "Domain":
        return replace(self, assumptions=(*self.assumptions, *formulas))

    def __str__(self) -> str:
        optional = any(edge.optional for edge in self.diagram.edges)
        parts = [
            "every variance 1" if self.standardized else "not standardized",
            "non-zero coefficients" + " (optional edges may be zero)" * optional,
            "positive definite errors",
        ]
        return ", ".join(parts) + f"; assuming {', '.join(map(show, self.assumptions))}" * bool(self.assumptions)


@dataclass(frozen=True)
class Instance:
    """A claim without a quantifier, and the three questions that settle its verdict."""

    domain: Domain
    body: Expr

    @cached_property
    def core(self) -> Expr:
        return lower(self.body, self.domain.diagram)

    @property
    def is_false(self) -> Problem:
        return self.domain.models.where(negation(self.core))

    @property
    def is_true(self) -> Problem:
        return self.domain.models.where(self.core)

    @property
    def premise(self) -> Expr | None:
        return self.body.args[0] if isinstance(self.body, Op) and self.body.name == "implies" else None

    @property
    def substance(self) -> list[Problem]:
        """The claim is vacuous unless each of these has a model."""
        premises = [lower(self.premise, self.domain.diagram)] if self.premise else []
        return [*map(self.domain.models.where, premises), self.is_true]

    @property
    def case(self) -> "Case":
        return Case(self.domain, Claim(self.body))


@dataclass(frozen=True)
class Case:
    domain: Domain
    claim: Claim

    def instance(self, binding: Binding) -> Instance:
        return Instance(self.domain, bind(self.claim.body, binding, self.domain.diagram))

    def on(self, diagram: Diagram) -> "Case":
        return Case(replace(self.domain, diagram=diagram), self.claim)

    def fields(self) -> dict[str, Any]:
        """The case as a suite or a certificate holds it."""
        return {
            "diagram": str(self.domain.diagram),
            "claim": show_claim(self.claim),
            "assume": [show(assumption) for assumption in self.domain.assumptions],
            "standardized": self.domain.standardized,
        }
