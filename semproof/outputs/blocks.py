"""The pieces that a result is told in, whether on a terminal or on a page."""

from dataclasses import dataclass

from semproof.diagrams.diagram import Diagram
from semproof.features.results import Json


@dataclass(frozen=True)
class Title:
    verdict: str
    subject: str


@dataclass(frozen=True)
class Line:
    label: str
    text: str


@dataclass(frozen=True)
class Listing:
    """Lines whose indentation matters. A terminal shows only the first `brief` of them unless asked."""

    label: str
    lines: list[str]
    brief: int = 1000


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Pictures:
    """Only a page shows these."""

    label: str
    diagrams: list[Diagram]
    witness: Json | None = None


Block = Title | Line | Listing | Table | Pictures
