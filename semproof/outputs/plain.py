"""Results as terminal text."""

from collections.abc import Iterator

from semproof.outputs import answers  # noqa: F401 (registers with `tell`)
from semproof.outputs.blocks import Block, Line, Listing, Table, Title
from semproof.outputs.telling import tell
from semproof.text import plural


def as_text(subject: object, *, full: bool = False) -> str:
    return "\n".join(line for block in tell(subject) for line in _lines(block, full))


def _lines(block: Block, full: bool) -> Iterator[str]:
    match block:
        case Title(label, text) | Line(label, text):
            yield f"{label}: {text}" if label else text
        case Listing(label, lines, brief):
            shown = lines if full or len(lines) <= brief + bool(brief) else lines[:brief]
            yield f"{label}:"
            yield from (f"  {line}" for line in shown)
            if len(shown) < len(lines):
                yield f"  ... {plural(len(lines) - len(shown), 'more line')}, which --full shows"
        case Table(header, rows):
            columns = list(zip(header, *rows))
            widths = [max(map(len, column)) for column in columns]
            is_count = [all(cell.replace(",", "").isdigit() for cell in column[1:]) for column in columns]
            for row in (header, *rows):
                cells = (cell.rjust(w) if right else cell.ljust(w) for cell, w, right in zip(row, widths, is_count))
                yield ("  " + "   ".join(cells)).rstrip()
