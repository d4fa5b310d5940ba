"""What a sweep sends to its workers, gets back, and reports."""

from dataclasses import dataclass, field

from semproof.features.results import EXIT_CODES, Json, Outcome, Result, Trust, Verdict
from semproof.language.case import Case


@dataclass(frozen=True)
class Order:
    """What to do with each diagram of one size."""

    case: Case
    size: int
    is_census: bool
    needs_substance: bool  # tell proved from vacuous, and do not just rule out counterexamples
    switched_off: tuple[str, ...] = ()  # fields of `sieve.Shortcuts`
    use_sieve: bool = True


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    instances: int = 0
    on_solver: bool = False
    refutation: Result | None = None
    reason: str | None = None


@dataclass(frozen=True, repr=False)
class SweepResult(Outcome):
    """The verdict on one claim over a family of diagrams, or over a diagram and its neighbours."""

    JSON_FIELDS = (
        *("verdict", "seconds", "scope", "diagrams", "instances", "trust", "witness", "counterexample", "reason"),
        *("census", "survivors", "undecided", "edges", "breaking_edges", "invariant", "steps", "domain"),
    )

    verdict: Verdict
    case: Case
    scope: str
    diagrams: dict[str, int]
    seconds: float = 0.0
    instances: int | None = None  # on the diagrams that were not refuted
    trust: Trust | None = None
    reason: str | None = None
    refutation: Result | None = None
    census: list[Json] | None = None
    survivors: list[str] | None = None  # diagrams with a cycle on which the claim is proved
    undecided: list[str] | None = None
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first diagrams of each row of the census
    edges: list[Json] | None = None  # each edge that was added, with its verdict
    invariant: list[str] | None = None
    steps: list[str] | None = None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def witness(self) -> Json | None:
        return None if self.refutation is None else self.refutation.witness

    @property
    def counterexample(self) -> Json | None:
        return None if self.refutation is None else self.refutation.counterexample

    @property
    def breaking_edges(self) -> list[str] | None:
        return None if self.edges is None else [row["edge"] for row in self.edges if row["verdict"] == "refuted"]

    @property
    def domain(self) -> str:
        return str(self.case.domain)


def combined(verdicts: set[str]) -> Verdict:
    """Refuted if one is, else unknown if one is, else vacuous if all are or there is none, else proved."""
    ranked: tuple[Verdict, ...] = ("refuted", "unknown", "proved")
    return next((verdict for verdict in ranked if verdict in verdicts), "vacuous")
