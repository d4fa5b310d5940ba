"""From whatever a user passes as a diagram to a Diagram."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from semproof.diagrams.diagram import Diagram
from semproof.errors import InputError, suggestion
from semproof.formats.arrows import read_arrows
from semproof.formats.graphs import read_gml, read_graph
from semproof.formats.lavaan import looks_like_lavaan, read_lavaan
from semproof.formats.old_dagitty import looks_old, read_old_dagitty
from semproof.text import FilePath, normalized, read_file, reading


class Graph(Protocol):
    """A networkx graph."""

    def is_directed(self) -> bool: ...


DiagramSource = Diagram | FilePath | Graph


def _read_dagitty(text: str) -> Diagram:
    return read_old_dagitty(text) if looks_old(text) else read_arrows(text)


def _read_any(text: str) -> Diagram:
    if "".join(text[:200].split()).startswith(("graph[directed", "graph[node", "graph[multigraph")):
        return read_gml(text)
    return read_lavaan(text) if looks_like_lavaan(text) else _read_dagitty(text)


READERS: dict[str, Callable[[str], Diagram]] = {
    "dagitty": _read_dagitty,
    "lavaan": read_lavaan,
    "dot": partial(read_arrows, dot=True),
    "gml": read_gml,
}
EXTENSIONS = {".dagitty": "dagitty", ".dag": "dagitty", ".lav": "lavaan", ".lavaan": "lavaan", ".gml": "gml"}
EXTENSIONS |= {".dot": "dot", ".gv": "dot", ".txt": ""}


def load(source: DiagramSource, *, format: str | None = None, folder: FilePath = "") -> Diagram:
    """Read a diagram from text, a file (relative to `folder`) or a directed networkx graph."""
    if isinstance(source, Diagram):
        return source
    if format is not None and format not in READERS:
        raise InputError(f"unknown format {format!r}{suggestion(format, READERS)}")
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "is_directed"):
            raise InputError(f"a diagram is text, a path or a networkx graph, not {type(source).__name__}")
        with reading("graph"):
            return read_graph(source)
    path = Path(folder, source)
    if isinstance(source, str) and not _is_path(source, path):
        place, text = "diagram", source
    else:
        place, text, format = str(path), read_file(path), format or EXTENSIONS.get(path.suffix.lower())
    with reading(place):
        return READERS.get(format or "", _read_any)(normalized(text))


def _is_path(text: str, path: Path) -> bool:
    if "\n" in text:
        return False
    has_edges = any(mark in text for mark in ("->", "<-", "=~", " ~"))
    return os.path.isfile(path) or (not has_edges and (path.suffix.lower() in EXTENSIONS or "/" in text))
