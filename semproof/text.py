"""Names, numbers and files as users type and save them."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from semproof.errors import MAX_CHARACTERS, MAX_DIGITS, InputError

FilePath = str | os.PathLike[str]
DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
KEYWORDS = frozenset({"and", "or", "not", "implies", "iff", "forall", "where"})
_NUMBER = re.compile(rf"([+-]?{DECIMAL})(?:/({DECIMAL}))?")


def number(text: str) -> Fraction | None:
    """The exact value of `0.5`, `-1/3` or `1e-3`; None if the text is no number."""
    if not (match := _NUMBER.fullmatch(text)):
        return None
    if len(text) > 2 * MAX_DIGITS or any(abs(int(e)) > MAX_DIGITS for e in re.findall(r"[eE]([+-]?\d+)", text)):
        raise InputError(f"the number {text[:20]} is past the limit of {2 * MAX_DIGITS} digits or 1e{MAX_DIGITS}")
    if not (divisor := Fraction(match[2] or 1)):
        raise InputError(f"the number {text} divides by zero")
    return Fraction(match[1]) / divisor


def as_float(value: Fraction) -> float:
    """Without overflow: a number past the range of floats becomes the largest."""
    return float(value) if abs(value) < 10**300 else 1e300 if value > 0 else -1e300


def quote(name: str) -> str:
    """A name as diagrams and claims spell it."""
    if re.fullmatch(r"[^\W\d][\w.]*", name) and name not in KEYWORDS:
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquote(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.startswith('"') else str(token)


def split_names(text: str) -> list[str]:
    """A list such as `Z, "Blood pressure"`."""
    return [unquote(part.strip()) for part in re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^,])+', text) if part.strip()]


def normalized(text: str) -> str:
    """One spelling for accents and line ends, so that equal-looking names are equal."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text is past the limit of {MAX_CHARACTERS:,} characters")
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def read_file(path: FilePath, *, limit: int = MAX_CHARACTERS) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(text) > limit:
        raise InputError(f"{path} is past the limit of {limit:,} characters")
    return text


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only once it is whole."""
    target = Path(path)
    is_device = target.exists() and not target.is_file()
    if not is_device:
        target = target.resolve()
    scratch = target if is_device else target.with_name(f".{os.getpid()}.{target.name}")
    try:
        yield scratch
        if not is_device:
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not is_device and scratch.exists():
            scratch.unlink()


def write_file(path: FilePath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Say which input an error is about."""
    try:
        yield
    except InputError as error:
        joint = ", " if str(error).startswith(("line ", "column ")) else ": "
        raise InputError(f"{place}{joint}{error}") from None
