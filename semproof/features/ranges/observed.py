"""A published correlation matrix, full or triangular, as assumptions."""

import csv
import re
from dataclasses import dataclass
from fractions import Fraction

from semproof.diagrams.diagram import Diagram
from semproof.errors import InputError, suggestion
from semproof.language.syntax import Expr, Number, Query, op
from semproof.text import FilePath, normalized, number, read_file, reading

BLANKS = ("", "-", "--", "\u2013", "\u2014", ".", "NA")


@dataclass(frozen=True)
class Correlation:
    a: str
    b: str
    value: Fraction
    places: int  # decimals printed

    def query(self, standardized: bool) -> Query:
        return Query("cov" if standardized else "corr", (self.a, self.b))

    def within(self, tolerance: Fraction, standardized: bool) -> Expr:
        query = self.query(standardized)
        if not tolerance:
            return op("==", query, Number(self.value))
        return op(
            "and", op("<=", Number(self.value - tolerance), query), op("<=", query, Number(self.value + tolerance))
        )


def rounding_error(correlations: list[Correlation]) -> Fraction:
    """Half a unit in the last place. A spreadsheet drops trailing zeros, so the longest number counts."""
    return Fraction(1, 2 * 10 ** max(2, *(c.places for c in correlations)))


def read_correlations(path: FilePath, diagram: Diagram) -> list[Correlation]:
    text = normalized(read_file(path))
    with reading(str(path)):
        try:
            tables = [list(csv.reader(text.split("\n"), delimiter=d, skipinitialspace=True)) for d in ",;\t"]
        except csv.Error as error:
            raise InputError(f"not valid CSV: {error}") from None
        # The right separator is the one that makes the most cells into node names.
        table = max(tables, key=lambda rows: sum(cell.strip() in diagram.position for row in rows for cell in row))
        rows = [(line, [cell.strip() for cell in row]) for line, row in enumerate(table, 1) if "".join(row).strip()]
        while rows and sum(map(bool, rows[0][1])) < 2 and not {*rows[0][1]} & diagram.position.keys():
            rows.pop(0)  # a title
        if len(rows) < 2:
            raise InputError("expected a row of node names, and rows of correlations below it")
        return _matrix(rows[0], rows[1:], diagram)


def _node(name: str, diagram: Diagram, line: int) -> str:
    if name not in diagram.position:
        raise InputError(f"line {line}: {name!r} is not a node of the diagram{suggestion(name, diagram.nodes)}")
    return name


def _matrix(header: tuple[int, list[str]], rows: list[tuple[int, list[str]]], diagram: Diagram) -> list[Correlation]:
    line, names = header
    while not names[-1]:
        names.pop()
    has_labels = any(row[0] in diagram.position or (row[0] not in BLANKS and _value(row[0]) is None) for _, row in rows)
    columns = [_node(name, diagram, line) for name in names[has_labels and names[0] not in diagram.position :]]
    if not has_labels and len(rows) != len(columns):
        raise InputError(f"{len(columns)} names but {len(rows)} rows; start each row with its node's name")
    found: dict[frozenset[str], Correlation] = {}
    for index, (line, row) in enumerate(rows):
        a, cells = (_node(row[0], diagram, line), row[1:]) if has_labels else (columns[index], row)
        if any(cells[len(columns) :]):
            raise InputError(f"line {line}: more cells than names")
        for b, cell in ((b, cell) for b, cell in zip(columns, cells) if cell not in BLANKS):
            value = _value(cell)
            if value is None or abs(value) > 1 or (a == b) != (value == 1):
                wanted = "1 (a ragged upper triangle needs its empty cells)" if a == b else "a correlation below 1"
                raise InputError(f"line {line}: {a} with {b} is {cell!r}, and should be {wanted}")
            places = len(re.sub(r"^[^.,]*[.,]?|\D.*", "", cell))
            if a != b and found.setdefault(frozenset((a, b)), Correlation(b, a, value, places)).value != value:
                raise InputError(f"line {line}: {a} with {b} is {cell}, which differs from its mirror image")
    if not found:
        raise InputError("the table holds no correlation")
    return list(found.values())


def _value(cell: str) -> Fraction | None:
    """Papers add significance stars and typeset the minus. Below 1 in size, a comma can only be a decimal mark."""
    return number(cell.rstrip("*\u2020 ").replace("\u2212", "-").replace(",", "."))
