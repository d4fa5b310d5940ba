"""The one error that bad input raises, and the limits past which input is refused."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_CHARACTERS = 2_000_000
MAX_NODES = 5_000
MAX_EDGES = 20_000
MAX_NESTING = 100
MAX_EXPONENT = 1_000
MAX_DIGITS = 300
MAX_TERMS = 200_000


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the place."""


def error_at(text: str, offset: int, cause: str) -> InputError:
    """An error that quotes the line of `text` with a caret under `offset`."""
    start = text.rfind("\n", 0, offset) + 1
    line, column = text[start:].partition("\n")[0], offset - start
    place = f"line {text.count(chr(10), 0, offset) + 1}, " * ("\n" in text.strip()) + f"column {column + 1}"
    skipped = max(0, column - 60)
    shown = "".join(c if c.isprintable() else " " for c in line[skipped : column + 40])
    return InputError(f"{place}: {cause}\n    {shown}\n    {' ' * (column - skipped)}^")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = sorted(known)
    by_case = {n.strip().casefold(): n for n in names}
    if close := get_close_matches(name.casefold(), by_case, n=1):
        return f"; did you mean {by_case[close[0]]!r}?"
    return f"; known: {', '.join(names[:16])}{', ...' * (len(names) > 16)}" if names else ""
