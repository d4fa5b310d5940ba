"""What `simpson` reports."""

from dataclasses import dataclass, field
from typing import Literal

from semproof.features.models import Model
from semproof.features.results import Json, Outcome
from semproof.language.case import Domain


@dataclass(frozen=True, repr=False)
class Reversal(Outcome):
    """Whether adjusting can reverse the slope of y on x, and a model in which it does."""

    JSON_FIELDS = ("verdict", "seconds", "x", "y", "given", "witness", "slopes", "reason", "diagrams")

    domain: Domain
    x: str
    y: str
    verdict: Literal["possible", "impossible", "unknown"] = "unknown"
    seconds: float = 0.0
    reason: str | None = None
    model: Model | None = None
    stages: list[tuple[str, ...]] = field(default_factory=list)  # the controls of each slope, starting with none
    causal: list[bool] = field(default_factory=list)  # which slopes equal the effect in this model
    valid: list[bool] = field(default_factory=list)  # which do so in every model
    smallest: list["Reversal"] = field(default_factory=list)  # when no diagram was given

    @property
    def exit_code(self) -> int:
        return {"possible": 0, "impossible": 1, "unknown": 3}[self.verdict]

    @property
    def given(self) -> list[str] | None:
        return list(self.stages[-1]) if self.stages else None

    @property
    def witness(self) -> Json | None:
        return self.model.witness if self.model else None

    @property
    def slopes(self) -> list[Json] | None:
        if self.model is None:
            return None
        rows = zip(self.stages, self.model.exact, self.causal)
        return [{"given": list(given), "slope": slope, "is_effect": causal} for given, slope, causal in rows]

    @property
    def diagrams(self) -> list[Json] | None:
        listed = [{"diagram": str(r.domain.diagram), **r.to_json()} for r in self.smallest]
        return [{key: value for key, value in row.items() if key != "seconds"} for row in listed] or None

    def to_json(self) -> Json:
        """A list of the smallest diagrams also has the fields of its first."""
        return (self.diagrams or [{}])[0] | {key: value for key, value in super().to_json().items() if value != ""}
