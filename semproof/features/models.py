"""One exact model of a diagram: a witness, or numbers that the user chose."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from semproof.errors import InputError
from semproof.formats.load import DiagramSource, load
from semproof.kernel.rejection import Json, Rejected
from semproof.language.case import Domain
from semproof.language.lowering import lower
from semproof.text import number


@dataclass(frozen=True)
class Model:
    """One exact model of a domain. `values` pairs each term of interest with its value there, as text."""

    domain: Domain
    witness: Json
    values: tuple[tuple[str, str], ...] = ()
    exact: tuple[str | Json | None, ...] = ()  # the same values as JSON numbers

    def value(self, term: str) -> Fraction | float | None:
        """A fraction, or a float if the value is irrational, or None if there is no real value."""
        from semproof.algebra.reals import Root, approximate
        from semproof.kernel.points import point_of

        core = lower(self.domain.term(term), self.domain.diagram)
        value = point_of(self.domain.models, self.witness, core).real(core)
        return None if value is None else approximate(value) if isinstance(value, Root) else Fraction(str(value))


def model(diagram: DiagramSource, witness: Mapping[str, str | float | Fraction | Json]) -> Model:
    """The model with these numbers, keyed as in a witness: one for each edge, and each node's error variance.

    >>> model("X -> Y", {"X->Y": 0.5, "X": 1, "Y": 1}).value("var(Y)")
    Fraction(5, 4)
    """
    from semproof.kernel.points import check_witness

    domain = Domain.read(load(diagram), standardized=False)
    numbers = {key: None if isinstance(value, dict) else number(str(value)) for key, value in witness.items()}
    exact = {key: witness[key] if value is None else str(value) for key, value in numbers.items()}
    try:
        check_witness(domain.models, exact)
    except Rejected as error:
        raise InputError(f"not a model of the diagram: {error}") from None
    return Model(domain, exact)
