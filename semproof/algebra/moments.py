"""Total effects, covariances and partial covariances of a model, over any field of numbers.

Everything is computed on demand and remembered, so a query touches only the ancestors of its nodes.
A value that is zero is held as None, which keeps sparse diagrams sparse.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

from flint import fmpq

from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.paths import components
from semproof.language.syntax import Cov, Effect, ErrorVariance, Leaf, Parameter

T = TypeVar("T", bound=Any)
Cell = tuple[bool, str, str]  # (False, a, b) is a covariance and (True, y, x) a total effect


@dataclass(frozen=True)
class Field(Generic[T]):
    """A number type that has `*`, `/` and unary `-`."""

    constant: Callable[[Fraction], T]
    total: Callable[[Sequence[T]], T | None]


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


RATIONALS: Field[fmpq] = Field(rational, lambda terms: sum(terms, fmpq(0)) or None)


class Conditioning(Generic[T]):
    """Schur complements of a symmetric matrix, by a Cholesky factorization that is built on demand."""

    def __init__(self, entry: Callable[[str, str], T | None], field: Field[T]) -> None:
        self.entry, self.field = entry, field
        self.known: dict[tuple[str, str, tuple[str, ...]], T | None] = {}
        self.rows: dict[tuple[str, tuple[str, ...]], dict[str, tuple[T, T]]] = {}

    def __call__(self, a: str, b: str, given: tuple[str, ...]) -> T | None:
        key = (a, b, given) if a <= b else (b, a, given)
        if key not in self.known:
            value, other = self.entry(a, b), self._row(b, given)
            for z, (covariance, _) in self._row(a, given).items():
                if z in other:
                    explained = -(covariance * other[z][1])
                    value = self.field.total([explained] if value is None else [value, explained])
            self.known[key] = value
        return self.known[key]

    def _row(self, node: str, given: tuple[str, ...]) -> dict[str, tuple[T, T]]:
        """The node's covariance with, and slope on, each member of `given`, given the earlier members."""
        done = next((k for k in range(len(given), 0, -1) if (node, given[:k]) in self.rows), 0)
        row = self.rows.get((node, given[:done]), {})
        for k in range(done, len(given)):
            z, earlier = given[k], given[:k]
            if (covariance := self(node, z, earlier)) is not None:
                pivot = self(z, z, earlier)
                row = row | {z: (covariance, covariance if pivot is None else covariance / pivot)}
            self.rows[node, given[: k + 1]] = row
        return row


class Moments(Generic[T]):
    """One model of a diagram. Without `variances`, the error variances are those that standardize it."""

    def __init__(
        self, diagram: Diagram, field: Field[T], coefficients: Mapping[str, T], variances: Mapping[str, T] | None
    ) -> None:
        self.diagram, self.field, self.coefficients, self.variances = diagram, field, coefficients, variances
        self.zero, self.one = field.constant(Fraction(0)), field.constant(Fraction(1))
        self.cells: dict[Cell, T | None] = {}
        self.partial = Conditioning(lambda a, b: self._cell(self._covariance(a, b)), field)
        self.errors = Conditioning(self._error_covariance, field)

    def value(self, leaf: Leaf) -> T:
        match leaf:
            case Parameter(name):
                return self.coefficients[name]
            case ErrorVariance(node):
                value = self.errors(node, node, ())
            case Effect(y, x):
                value = self._cell((True, y, x))
            case Cov(a, b, given):
                value = self.partial(a, b, self.diagram.ordered(given))
        return self.zero if value is None else value

    def coefficient(self, edge: Edge) -> T:
        if isinstance(edge.label, Fraction):
            return self.field.constant(edge.label)
        return self.coefficients[edge.label or edge.key]

    def pivots(self, *, reverse: bool = False) -> Iterator[tuple[str, T]]:
        """The pivots of the error covariance matrix, which is positive definite exactly if all are positive."""
        for block in components(self.diagram.spouses):
            order = self.diagram.ordered(block)[:: -1 if reverse else 1]
            for k, node in enumerate(order):
                pivot = self.errors(node, node, order[:k])
                yield node, self.zero if pivot is None else pivot

    def _error_covariance(self, a: str, b: str) -> T | None:
        if a != b:
            edge = self.diagram.spouses[a].get(b)
            return self.coefficient(edge) if edge else None
        if self.variances is not None:
            return self.variances[a]
        explained = [(weight, self._cell(cell)) for weight, cell in self._equation(a, a)]
        return self.field.total([self.one, *(-(w * value) for w, value in explained if value is not None)])

    def _covariance(self, a: str, b: str) -> Cell:
        return (False, a, b) if self.diagram.position[a] >= self.diagram.position[b] else (False, b, a)

    def _equation(self, a: str, b: str) -> list[tuple[T, Cell]]:
        """cov(a, b) by a's structural equation, but for a's own error variance. b is not after a."""
        parents, spouses = self.diagram.parents[a].items(), self.diagram.spouses[a].items()
        terms = [(self.coefficient(edge), self._covariance(parent, b)) for parent, edge in parents]
        return terms + [(self.coefficient(edge), (True, b, spouse)) for spouse, edge in spouses]

    def _terms(self, cell: Cell) -> tuple[list[T], list[tuple[T, Cell]]]:
        is_effect, a, b = cell
        if a == b and (is_effect or self.variances is None):
            return [self.one], []
        if not is_effect:
            return [self.variances[a]] if a == b and self.variances else [], self._equation(a, b)
        parents = self.diagram.parents[a] if self.diagram.position[a] > self.diagram.position[b] else {}
        return [], [(self.coefficient(edge), (True, parent, b)) for parent, edge in parents.items()]

    def _cell(self, wanted: Cell) -> T | None:
        # A stack in place of recursion, since a chain may be thousands of nodes long.
        cells, pending = self.cells, [wanted]
        while pending:
            if pending[-1] in cells:
                pending.pop()
                continue
            terms, weighted = self._terms(pending[-1])
            if missing := [cell for _, cell in weighted if cell not in cells]:
                pending += missing
                continue
            terms += [weight * value for weight, cell in weighted if (value := cells[cell]) is not None]
            cells[pending.pop()] = self.field.total(terms) if len(terms) > 1 else terms[0] if terms else None
        return cells[wanted]
