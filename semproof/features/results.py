"""What the features return. Each result prints as text, displays in Jupyter and converts to JSON."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from semproof.errors import InputError
from semproof.features.models import Model
from semproof.language.case import Case
from semproof.language.syntax import Query, names_in, walk
from semproof.text import FilePath, quote, write_file
from semproof.workers.pool import WorkerFailed, call

DEFAULT_TIMEOUT = 60.0
Verdict = Literal["proved", "refuted", "unknown", "vacuous"]
Trust = Literal["certificate", "solver"]
Json = dict[str, Any]
EXIT_CODES = {"proved": 0, "refuted": 1, "unknown": 3, "vacuous": 4}


class Outcome:
    """The parts that all results share."""

    JSON_FIELDS: ClassVar[tuple[str, ...]]

    @property
    def exit_code(self) -> int:
        raise NotImplementedError

    def to_json(self) -> Json:
        return {name: value for name in self.JSON_FIELDS if (value := getattr(self, name)) is not None}

    def __bool__(self) -> bool:
        """True only where the command would exit 0, so that `assert check(...)` cannot pass on `unknown`."""
        return self.exit_code == 0

    def __repr__(self) -> str:
        from semproof.outputs.plain import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from semproof.outputs.html import as_fragment

        return as_fragment(self)

    def write_report(self, path: FilePath) -> None:
        """One self-contained HTML page."""
        from semproof.outputs.html import as_page

        write_file(path, as_page([self]))


@dataclass(frozen=True, repr=False)
class Result(Outcome):
    """The verdict on one claim about one diagram."""

    JSON_FIELDS = ("verdict", "seconds", "trust", "witness", "counterexample", "reason", "domain", "notes")

    verdict: Verdict
    case: Case
    seconds: float = 0.0
    trust: Trust | None = None
    reason: str | None = None
    failure: Case | None = None  # the instance that the model refutes
    model: Model | None = None
    caveats: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # what the graph says about the failing instance
    certificate: Json | None = field(default=None, compare=False)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def witness(self) -> Json | None:
        return self.model.witness if self.model else None

    @property
    def counterexample(self) -> Json | None:
        return self.failure.fields() if self.failure else None

    @property
    def domain(self) -> str:
        return str(self.case.domain)

    @property
    def notes(self) -> list[str]:
        diagram, claim = self.case.domain.diagram, self.case.claim
        controls = {node for part in walk(claim.body) if isinstance(part, Query) for node in names_in(*part.given)}
        hidden = diagram.ordered(controls & diagram.latent - {*claim.nodes, *claim.sets})
        warnings = (f"the control {quote(node)} is latent, so no data can adjust for it" for node in hidden)
        return [*self.caveats, *warnings, *diagram.notes]

    def smtlib(self) -> str:
        """The question "is there a counterexample?", for any solver of QF_NRA."""
        try:
            return str(call("semproof.features.check.exporting:script_for", self.case, seconds=DEFAULT_TIMEOUT))
        except WorkerFailed as error:
            raise InputError(f"cannot write the question in SMT-LIB: {error}") from None

    @cached_property
    def steps(self) -> list[str]:
        """The proof in words. Leading spaces show the nesting of cases."""
        if self.certificate is None or "proof" not in self.certificate:
            return []
        try:
            job = "semproof.features.check.narration:narrate"
            return list(call(job, self.case, self.certificate["proof"], seconds=max(10, 3 * self.seconds)))
        except WorkerFailed as error:
            return [f"The proof could not be put into words: {error}."]
