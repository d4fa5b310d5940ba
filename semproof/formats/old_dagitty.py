"""DAGitty's old line-based code: a block of nodes, a blank line, a block of parents and their children."""

import re
from urllib.parse import unquote

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError, suggestion
from semproof.formats.arrows import position
from semproof.formats.builder import Builder, require_room
from semproof.text import normalized, reading

NODE_LINE = re.compile(r"(.*\S)\s+(1|[EOAUS]+)(?:\s+@(\S+))?")
STATUS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}
MAX_WORDS = 20  # in a name with raw spaces


def looks_old(text: str) -> bool:
    """The old code has no arrows, and starts with a node and its status. `A E` alone is two plain nodes."""
    lines = [line for _, line in _lines(text)]
    if not lines or any(re.search(r'->|<-|[{\[;"]', line) for line in lines):
        return False
    first, second = (NODE_LINE.fullmatch(line) for line in [*lines, ""][:2])
    return bool(first and (first[3] or second or (first[2] == "1" and lines[1:])))


def _lines(text: str) -> list[tuple[int, str]]:
    numbered = enumerate((" ".join(line.split()) for line in text.split("\n")), 1)
    return [(place, line) for place, line in numbered if line and not line.startswith("#")]


def read_old_dagitty(text: str) -> Diagram:
    builder, lines = Builder(), _lines(text)
    # A blank line ends the nodes, unless the next line plainly declares a new one.
    declared = 0
    for place, line in lines:
        match = NODE_LINE.fullmatch(line)
        after_gap = declared > 0 and place > lines[declared - 1][0] + 1
        with reading(f"line {place}"):
            if after_gap and (not match or _starts_an_edge_list(_name(line).split(), builder)):
                break
            if not match:
                raise InputError("expected a node as `name status @x,y`, or a blank line before the edges")
            node = builder.node(_name(match[1]), *(STATUS[s] for s in match[2] if s in STATUS))
            if match[3]:
                builder.positions[node] = position(match[3])
        declared += 1
    rows = [(place, [word for word in line.split() if word[0] != "@"]) for place, line in lines[declared:]]
    nodes = list(builder.roles)
    if len(rows) == len(nodes) and all(len(row) == len(nodes) and {*row} <= {"0", "1"} for _, row in rows):
        pairs = [(a, b) for a, (_, row) in zip(nodes, rows) for b, cell in zip(nodes, row) if cell == "1"]
    else:
        pairs = []
        for place, row in rows:
            with reading(f"line {place}"):
                names = _declared_names(row, builder)
            pairs += [(names[0], child) for child in names[1:]]
            require_room(len(pairs))
    listed = set(pairs)
    for a, b in pairs:
        builder.edge(Edge(a, b, bidirected=(b, a) in listed))
        if (b, a) in listed and a < b:
            builder.notes.append(f"{a} and {b} list each other, which DAGitty reads as {a} <-> {b}")
    return builder.diagram()


def _name(text: str) -> str:
    try:
        return normalized(unquote(text, errors="strict"))
    except UnicodeDecodeError:
        raise InputError(f"the percent-escapes in {text[:60]!r} are not UTF-8") from None


def _starts_an_edge_list(words: list[str], builder: Builder) -> bool:
    return bool(_leading_name(words[:-1], builder)) or {*words} <= {"0", "1"}


def _leading_name(words: list[str], builder: Builder) -> list[str]:
    """Older files keep raw spaces in names, so take the most words that spell a declared one."""
    starts = (words[:count] for count in range(min(len(words), MAX_WORDS), 0, -1))
    return next((start for start in starts if " ".join(start) in builder.roles), [])


def _declared_names(row: list[str], builder: Builder) -> list[str]:
    require_room(len(row))
    words, names, at = [*map(_name, row)], [], 0
    while at < len(words):
        if not (name := _leading_name(words[at : at + MAX_WORDS], builder)):
            raise InputError(f"{words[at]!r} is not a declared node{suggestion(words[at], builder.roles)}")
        names.append(" ".join(name))
        at += len(name)
    return names
