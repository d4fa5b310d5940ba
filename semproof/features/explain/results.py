"""What `explain` and `theorems` report."""

from dataclasses import dataclass, field
from functools import cached_property

from semproof.errors import MAX_CHARACTERS
from semproof.features.results import DEFAULT_TIMEOUT, Json, Outcome
from semproof.language.case import Domain
from semproof.language.latex import latex
from semproof.language.printer import show
from semproof.language.syntax import Expr, Query
from semproof.workers.pool import call


@dataclass
class Structure:
    factorization: Expr | None = None
    remarks: list[str] = field(default_factory=list)
    covariance: Query | None = None  # the one covariance that the quantity is made of
    paths: list[tuple[str, Expr]] = field(default_factory=list)
    has_more_paths: bool = False
    left_open: list[str] | None = None  # by the controls, where there is a cycle; for a bias, not the effect's paths
    path: str | None = None  # the open path, on a singly-connected diagram
    sign: Expr | None = None
    deflations: list[tuple[str, str, list[str]]] = field(default_factory=list)  # node, factor and its causes
    openers: dict[str, list[str]] = field(default_factory=dict)
    term_count: int = 0
    terms: list[str] = field(default_factory=list)


def _written(expr: Expr | None) -> str | None:
    text = "" if expr is None else show(expr)
    return text if 0 < len(text) <= MAX_CHARACTERS else None


@dataclass(frozen=True, repr=False)
class Explanation(Outcome):
    """A quantity in closed form, and where that form comes from."""

    JSON_FIELDS = ("quantity", "signs", "paths", "sign", "reason")

    domain: Domain
    term: Expr
    closed_form: Expr | None
    factor_signs: list[tuple[Expr, str]]
    structure: Structure
    reason: str | None = None  # why there is no closed form

    @property
    def exit_code(self) -> int:
        return 0

    @property
    def quantity(self) -> str:
        return show(self.term)

    @cached_property
    def formula(self) -> str | None:
        return _written(self.closed_form)

    @cached_property
    def factorization(self) -> str | None:
        return _written(self.structure.factorization)

    @property
    def latex(self) -> str | None:
        shown = self.closed_form if self.formula else self.structure.factorization if self.factorization else None
        return None if shown is None else f"{latex(self.term)} = {latex(shown)}"

    @property
    def signs(self) -> list[Json]:
        return [{"factor": show(factor), "sign": sign} for factor, sign in self.factor_signs if self.formula]

    @property
    def paths(self) -> list[Json]:
        return [{"path": path, "product": show(product)} for path, product in self.structure.paths]

    @property
    def sign(self) -> str | None:
        return _written(self.structure.sign)

    def to_json(self) -> Json:
        return {
            "formula": self.formula,
            "factorization": self.factorization,
            **super().to_json(),
            "domain": str(self.domain),
        }

    def evaluate(self, witness: Json, timeout: float = DEFAULT_TIMEOUT) -> str | Json | None:
        """The exact value in a model. On a tree this takes polynomial time, however many terms Equation 7 has."""
        job = "semproof.features.explain.structure:evaluate"
        value: str | Json | None = call(job, self.domain, self.term, witness, seconds=timeout)
        return value


@dataclass(frozen=True, repr=False)
class TheoremCheck(Outcome):
    JSON_FIELDS = ("verdict", "seconds", "diagrams", "identities", "failures", "reason")

    diagrams: dict[str, int]
    identities: dict[str, int]
    failures: list[str]
    seconds: float
    reason: str | None = None

    @property
    def verdict(self) -> str:
        return "refuted" if self.failures else "unknown" if self.reason else "proved"

    @property
    def exit_code(self) -> int:
        return 1 if self.failures else 3 if self.reason else 0
