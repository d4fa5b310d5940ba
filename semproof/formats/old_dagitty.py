"""DAGitty's old line-based code: a block of nodes, a blank line, a block of parents and their children."""

import re
from urllib.parse import unquote

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError, suggestion
from semproof.formats.arrows import position
from semproof.formats.builder import Builder
from semproof.text import reading

NODE_LINE = re.compile(r"(.*\S)\s+(1|[EOAUS]+)(?:\s+@(\S+))?")
STATUS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}


def looks_old(text: str) -> bool:
    """The old code has no arrows, and each line of its first block ends in a status."""
    block = re.split(r"\n\s*\n", text.strip())[0].splitlines()
    has_statuses = all(NODE_LINE.fullmatch(line.strip()) for line in block)
    return not re.search(r"->|<-|[{\[;]", text) and ((has_statuses and len(block) > 1) or "@" in text)


def read_old_dagitty(text: str) -> Diagram:
    builder = Builder()
    lines = [(place, line.strip()) for place, line in enumerate(text.splitlines(), 1) if line.strip()]
    # A blank line ends the nodes, unless the next line plainly declares a new one.
    declared = 0
    for place, line in lines:
        match = NODE_LINE.fullmatch(line)
        after_gap = declared > 0 and place > lines[declared - 1][0] + 1
        if after_gap and (not match or _starts_an_edge_list(line, builder)):
            break
        with reading(f"line {place}"):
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
    listed = set(pairs)
    for a, b in pairs:
        builder.edge(Edge(a, b, bidirected=(b, a) in listed))
        if (b, a) in listed and a < b:
            builder.notes.append(f"{a} and {b} list each other, which DAGitty reads as {a} <-> {b}")
    return builder.diagram()


def _name(text: str) -> str:
    return unquote(" ".join(text.split()))


def _starts_an_edge_list(line: str, builder: Builder) -> bool:
    return any(_name(line).startswith(node + " ") for node in builder.roles) or {*line.split()} <= {"0", "1"}


def _declared_names(words: list[str], builder: Builder) -> list[str]:
    """Older files keep raw spaces in names, so take the longest declared name at each point."""
    names = []
    while words:
        length = next((n for n in range(min(len(words), 20), 0, -1) if _name(" ".join(words[:n])) in builder.roles), 0)
        if not length:
            raise InputError(f"{_name(words[0])!r} is not a declared node{suggestion(words[0], builder.roles)}")
        names.append(_name(" ".join(words[:length])))
        words = words[length:]
    return names
