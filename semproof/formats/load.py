"""From whatever a user passes as a diagram to a Diagram."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from semproof.diagrams.diagram import Diagram
from semproof.errors import InputError, error_at, suggestion
from semproof.formats.arrows import read_arrows
from semproof.formats.graphs import read_gml, read_graph
from semproof.formats.lavaan import read_lavaan
from semproof.formats.old_dagitty import looks_old, read_old_dagitty
from semproof.text import FilePath, normalized, read_file, reading

MAX_TOKENS = 300_000  # room for a diagram at the limit of edges, each with attributes
MAX_WORD = 1_000
COMMENT_OR_STRING = re.compile(r'"[^"\n]*"|(?:[#!]|//)[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
# A tilde also starts a home folder, and ends a short Windows name such as PROGRA~1.
MODEL_SYNTAX = re.compile(r'->|<-|[{\[";*]|(?<!\S)#|.~(?!\d+[\\/])')


class Graph(Protocol):
    """A networkx graph."""

    def is_directed(self) -> bool: ...


DiagramSource = Diagram | FilePath | Graph


def _read_dagitty(text: str) -> Diagram:
    return read_old_dagitty(text) if looks_old(text) else read_arrows(text)


def _read_any(text: str) -> Diagram:
    """The first mark that belongs to one format alone decides."""
    code = COMMENT_OR_STRING.sub(" ", text)
    mark = re.search(r"(?P<gml>\bgraph\s*\[[^]=]{0,200}?\b(directed\s+\d|node\s*\[))|(?P<lavaan>~|:=)|->|<-|\{", code)
    return READERS[(mark and mark.lastgroup) or "dagitty"](text)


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
        return READERS.get(format or "", _read_any)(_within_limits(normalized(text)))


def _is_path(text: str, path: Path) -> bool:
    """A missing file is still a path if it looks like one, so that a typo does not become a node."""
    if "\n" in text or "\r" in text:
        return False
    is_file_name = path.suffix.lower() in EXTENSIONS or re.search(r"[/\\]|^[\w.-]{1,250}\.[A-Za-z]\w{0,20}$", text)
    return os.path.isfile(path) or text in (".", "..") or bool(is_file_name and not MODEL_SYNTAX.search(text))


def _within_limits(text: str) -> str:
    """Refuse at once what a parser would take long to refuse."""
    for count, token in enumerate(re.finditer(r"[\w.]+|<?->|\S", text)):
        if len(token[0]) > MAX_WORD:
            raise error_at(text, token.start(), f"a word is past the limit of {MAX_WORD:,} characters")
        if count == MAX_TOKENS:
            raise InputError(f"the text is past the limit of {MAX_TOKENS:,} names and symbols")
    return text
