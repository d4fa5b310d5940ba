"""The text of a lavaan model: its formulas, names and R arithmetic."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from semproof.errors import MAX_DIGITS, InputError
from semproof.language.parser import FUNCTIONS, parse_term
from semproof.language.syntax import Expr, Name, Number, Op, walk
from semproof.text import DECIMAL, quote

OPERATOR = re.compile(r"=~|~\*~|<~|:~|~~|:=|[=!<>]=|[~<>|%]|^(group|level|class|block)\s*:(?![=~])")
NAME = r"(?:[^\W\d_]|\.(?![0-9]))[\w.]*"


def formulas(text: str) -> Iterator[tuple[int, str]]:
    """Each formula with its first line. A formula runs on until a line brings a second operator."""
    first, parts, has_operator = 0, list[str](), False
    for place, line in enumerate(text.split("\n"), 1):
        for part in filter(None, map(str.strip, re.split("#|!(?!=[^=])", line)[0].split(";"))):
            operator = find_operator(part)
            if parts and operator and (has_operator or not (parts[-1].endswith("+") or operator.start() == 0)):
                yield first, " ".join(parts)
                parts, has_operator = [], False
            first, has_operator = first if parts else place, has_operator or bool(operator)
            parts.append(part)
    if parts:
        yield first, " ".join(parts)


def find_operator(formula: str) -> re.Match[str] | None:
    return OPERATOR.search(re.sub(r"\"[^\"]*\"|'[^']*'", lambda quoted: "_" * len(quoted[0]), formula))


def split(text: str, separator: str) -> list[str]:
    """Split outside parentheses and numbers."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(rf"{NAME}|{DECIMAL}|\*\*|\S", text):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == separator and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


def arithmetic(text: str) -> str:
    """An R expression in the claim language."""

    def translated(word: re.Match[str]) -> str:
        if word["call"] and word["name"] not in FUNCTIONS:
            raise InputError(f"{word['name']}() cannot be honoured; the known functions are {', '.join(FUNCTIONS)}")
        return quote(word["name"]) if word["name"] and not word["call"] else word[0]

    term = re.sub(rf"{DECIMAL}|(?P<name>{NAME})(?P<call>\s*\()?", translated, text.strip()).replace("**", "^")
    try:
        parse_term(term)
    except InputError as error:  # its column counts from the expression, not from the line
        raise InputError(re.sub(r"^column \d+: ", "", str(error))) from None
    return term


def constant(text: str) -> str:
    """A constant R expression in the claim language, worked out if it is rational."""
    if len(text) > 3 * MAX_DIGITS:
        raise InputError(f"a constant is past the limit of {3 * MAX_DIGITS} characters")
    term = parse_term(translated := arithmetic(text))
    if any(isinstance(part, Name) for part in walk(term)):
        raise InputError(f"{text[:60]!r} is neither a label nor a constant")
    try:
        value = rational(term)
    except ZeroDivisionError:
        raise InputError(f"{text[:60]} divides by zero") from None
    return translated if value is None else str(value)


def rational(term: Expr) -> Fraction | None:
    if not isinstance(term, Op):
        return term.value if isinstance(term, Number) else None
    values = [value for arg in term.args if (value := rational(arg)) is not None]
    if len(values) < len(term.args) or term.name in FUNCTIONS:
        return None
    bits = sum(value.numerator.bit_length() + value.denominator.bit_length() for value in values)
    if bits * (abs(values[1]) if term.name == "^" else 1) > 12 * MAX_DIGITS:
        raise InputError(f"a constant is past the limit of {MAX_DIGITS} digits")
    match term.name:
        case "+":
            return Fraction(sum(values))
        case "*":
            return Fraction(math.prod(values))
        case "^":
            return values[0] ** int(values[1])
    return -values[0] if term.name == "neg" else 1 / values[0]


def variable(name: str) -> str:
    if ":" in name:
        raise InputError(f"the product term {name[:60]} cannot be honoured: models here are linear")
    if call := re.match(rf"({NAME})\s*\(", name):
        raise InputError(f"{call[1]}() cannot be honoured")
    if not re.fullmatch(NAME, name):
        raise InputError(f"expected a variable's name, not {name[:60]!r}")
    return name
