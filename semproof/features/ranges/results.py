"""What `bound` and `when` report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from semproof.features.models import Model
from semproof.features.results import Json, Outcome
from semproof.language.case import Case, Domain

Box = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Side:
    """One end of a range. `bound` is proved; `reached` is the value in the model `witness`."""

    status: str  # "tight", "unbounded" or "gap"
    bound: str
    model: Model | None = None
    gap: float | None = None
    trust: str | None = None
    reason: str | None = None

    @property
    def reached(self) -> str | Json | None:
        return self.model.exact[0] if self.model else None

    @property
    def witness(self) -> Json | None:
        return self.model.witness if self.model else None

    def to_json(self) -> Json:
        optional = {name: getattr(self, name) for name in ("status", "gap", "trust", "reason")}
        return {"bound": self.bound, "reached": self.reached, "witness": self.witness} | {
            k: v for k, v in optional.items() if v is not None
        }


@dataclass(frozen=True, repr=False)
class Range(Outcome):
    """The values that a quantity takes over the domain."""

    JSON_FIELDS = ("verdict", "seconds", "quantity", "reason", "workable_tolerance")

    domain: Domain
    quantity: str
    verdict: str  # "answered", "unknown" or "vacuous"
    lower: Side = Side("gap", "-inf")
    upper: Side = Side("gap", "inf")
    seconds: float = 0.0
    reason: str | None = None
    workable_tolerance: str | None = None  # for observed correlations that no model was found to fit

    @property
    def exit_code(self) -> int:
        return {"answered": 0, "unknown": 3, "vacuous": 4}[self.verdict]

    def to_json(self) -> Json:
        sides = {} if self.verdict == "vacuous" else {"lower": self.lower.to_json(), "upper": self.upper.to_json()}
        return super().to_json() | sides | {"domain": str(self.domain)}


@dataclass(frozen=True)
class Estimate:
    """Of `draws` uniform points in the box, `inside` are models in which the claim is defined; `failing` break it."""

    box: Box
    draws: int
    inside: int
    failing: int

    @property
    def share(self) -> float | None:
        return self.failing / self.inside if self.inside else None


@dataclass(frozen=True)
class Plane:
    axes: Box
    held: Mapping[str, float]
    outcomes: list[list[float]]


@dataclass(frozen=True, repr=False)
class Conditions(Outcome):
    """Whether a claim holds always, never or sometimes, and then exactly when."""

    JSON_FIELDS = ("verdict", "seconds", "trust", "reason")

    case: Case
    verdict: str
    condition: str | None = None
    seconds: float = 0.0
    trust: str | None = None
    reason: str | None = None
    holds: Model | None = None
    fails: Model | None = None
    estimate: Estimate | None = None
    box: Box = field(default_factory=dict)  # the ranges that the user stated
    caveats: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        is_answered = self.verdict in ("always", "never") or self.condition is not None
        return 0 if is_answered else 4 if self.verdict == "vacuous" else 3

    def to_json(self) -> Json:
        fields = super().to_json() | {"condition": self.condition, "domain": str(self.case.domain)}
        fields |= {name: model.witness for name, model in (("holds", self.holds), ("fails", self.fails)) if model}
        return fields | ({"estimate": {**vars(self.estimate), "share": self.estimate.share}} if self.estimate else {})
