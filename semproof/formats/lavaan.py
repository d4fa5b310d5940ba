"""lavaan model syntax, with what `sem()` adds by default."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.formats.builder import Builder
from semproof.text import DECIMAL, number, quote, reading

OPERATOR = re.compile(r"=~|~\*~|<~|:~|~~|:=|==|<=|>=|~|<|>|\||%|:(?=\s*[\w.]*\s*$)")
REFUSED = {
    "~*~": "a scaling factor (~*~)",
    "<~": "a composite (<~)",
    ":~": "the operator :~",
    "|": "a threshold (|)",
    "%": "the operator %",
    ":": "a group, level or class block",
}
STANDARDIZED = "# semproof: every variance is 1"  # lavaan itself has no way to say so
NAME = r"(?:[^\W\d_]|\.(?![0-9]))[\w.]*"


@dataclass
class Row:
    """One parameter, as in lavaan's parameter table."""

    left: str
    operator: str
    right: str
    line: int
    label: str | None = None
    value: str | None = None  # a fixed value, in the claim language
    freed: bool = False
    start: str | None = None
    bounds: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return f"{self.left}{self.operator}{self.right}"

    @property
    def edge(self) -> Edge:
        tail, head = (self.right, self.left) if self.operator == "~" else (self.left, self.right)
        return Edge(tail, head, self.operator == "~~")

    @property
    def is_variance(self) -> bool:
        return self.operator == "~~" and self.left == self.right


def looks_like_lavaan(text: str) -> bool:
    return "~" in re.sub(r'"[^"\n]*"|(#|//).*', "", text)


def read_lavaan(text: str) -> Diagram:
    model = _Model()
    for line, formula in _formulas(text):
        with reading(f"line {line}"):
            model.read(line, formula)
    model.fix_first_loadings()
    model.add_covariances()
    return replace(model.diagram(), standardized=STANDARDIZED in text.splitlines())


def _formulas(text: str) -> Iterator[tuple[int, str]]:
    """Each formula with its first line. A line without an operator continues the one before."""
    first, formula = 0, ""
    for place, line in enumerate(text.splitlines(), 1):
        for part in filter(None, map(str.strip, re.split("[#!]", line)[0].split(";"))):
            is_open = formula.endswith("+") and not _operator(formula)
            if formula and _operator(part) and not is_open:
                yield first, formula
                formula = ""
            first = first if formula else place
            formula = f"{formula} {part}".strip()
    if formula:
        yield first, formula


def _operator(formula: str) -> re.Match[str] | None:
    return OPERATOR.search(re.sub(r"\"[^\"]*\"|'[^']*'", lambda quoted: "_" * len(quoted[0]), formula))


def _split(text: str, separator: str) -> list[str]:
    """Split outside parentheses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        in_exponent = separator == "+" and re.search(r"(?<![\w.])[0-9.]+[eE]$", parts[-1][-30:])
        if character == separator and not depth and not in_exponent:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _arithmetic(text: str) -> str:
    """An R expression in the claim language."""
    for function in re.findall(rf"({NAME})\s*\(", text):
        if function not in ("abs", "sqrt", "min", "max", "sign"):
            raise InputError(f"{function}() cannot be honoured: only polynomials, ratios, abs and sqrt can")
    return text.strip().replace("**", "^")


class _Model:
    def __init__(self) -> None:
        self.builder = Builder()
        self.rows: dict[tuple[str, str, bool], Row] = {}
        self.intercepts: set[str] = set()
        self.constraints: list[str] = []
        self.definitions: dict[str, str] = {}

    def read(self, line: int, formula: str) -> None:
        if not (match := _operator(formula)):
            raise InputError(f"{formula!r} has no lavaan operator")
        left, operator, right = formula[: match.start()].strip(), match[0], formula[match.end() :]
        if operator in REFUSED:
            raise InputError(f"{REFUSED[operator]} cannot be honoured")
        if operator == ":=":
            self.definitions[left] = _arithmetic(right)
        elif "~" not in operator:
            self.constraints.append(f"{_arithmetic(left)} {operator} {_arithmetic(right)}")
        else:
            for name in _split(left.replace(",", "+"), "+"):
                node = self.builder.node(self.variable(name), *["latent"] * (operator == "=~"))
                for term in _split(right, "+"):
                    self.read_term(line, node, operator, term)

    def variable(self, name: str) -> str:
        if ":" in name:
            raise InputError(f"the product term {name} cannot be honoured: models here are linear")
        if call := re.match(rf"({NAME})\s*\(", name):
            raise InputError(f"{call[1]}() cannot be honoured")
        if not re.fullmatch(NAME, name):
            raise InputError(f"expected a variable's name, not {name!r}")
        return name

    def read_term(self, line: int, left: str, operator: str, term: str) -> None:
        *modifiers, name = _split(re.sub(r"^(.*?)\?", r"start(\1)*", term), "*")
        if name == "1" and operator == "~":
            self.intercepts.add(left)
            self.builder.notes.append("intercepts do not affect covariances and are left out")
            return
        row = Row(left, operator, self.builder.node(self.variable(name)), line)
        edge = row.edge
        tail, head = sorted((edge.tail, edge.head)) if edge.bidirected else (edge.tail, edge.head)
        row = self.rows.setdefault((tail, head, edge.bidirected), row)
        if row.line != line:
            raise InputError(f"{left} {operator} {name} repeats line {row.line}")
        for modifier in modifiers:
            self.modify(row, modifier)

    def modify(self, row: Row, modifier: str) -> None:
        call = re.fullmatch(rf"({NAME})\s*\((.*)\)", modifier)
        function, argument = (call[1], call[2].strip()) if call else (None, modifier)
        if modifier == "NA":
            row.freed = True
        elif function == "c":
            raise InputError(f"{modifier} sets a value per group, which cannot be honoured")
        elif function == "start":
            row.start = argument
        elif function in ("lower", "upper"):
            row.bounds.append(f"{'>=' if function == 'lower' else '<='} {_arithmetic(argument)}")
        elif function in ("label", "equal") or re.fullmatch(rf"{NAME}|\".*\"|'.*'", modifier):
            if row.label not in (None, label := re.sub(r"[\"'\s]", "", argument)):
                raise InputError(f"{row.key} has two labels")
            row.label = label
        else:
            value = _arithmetic(modifier)
            if not value or re.search(NAME, re.sub(rf"{DECIMAL}|\b(sqrt|abs)\b", "", value)):
                raise InputError(f"the modifier {modifier!r} is neither a label nor a constant")
            row.value = value if row.value is None else f"{row.value}*{value}"

    def having(self, operator: str) -> list[Row]:
        return [row for row in self.rows.values() if row.operator == operator]

    def fix_first_loadings(self) -> None:
        for factor in self.builder.having("latent"):
            first, *others = (row for row in self.having("=~") if row.left == factor)
            if first.value is None and not first.freed:
                first.value = _arithmetic(first.start or "1")
                self.builder.notes.append(f"sem() fixes the first loading: {first.edge} [beta={first.value}]")
            is_alone = not others and sum(row.right == first.right for row in self.having("=~")) == 1
            if is_alone and first.right not in self.builder.having("latent") and (first.right,) * 2 not in self.pairs():
                raise InputError(
                    f"line {first.line}: sem() gives {first.right}, the only indicator of {factor}, a zero error "
                    f"variance, which cannot be honoured; set one, as in {first.right} ~~ 0.2*{first.right}"
                )

    def pairs(self) -> set[tuple[str, ...]]:
        return {tuple(sorted((row.left, row.right))) for row in self.having("~~")}

    def add_covariances(self) -> None:
        nodes, latent = list(self.builder.roles), set(self.builder.having("latent"))
        outcomes, predictors = {r.left for r in self.having("~")}, {r.right for r in self.having("~")}
        indicators = {row.right for row in self.having("=~")}
        stated = self.pairs()
        modelled = self.intercepts.union(*stated)
        groups = {
            "exogenous latent variables": latent - outcomes - indicators,
            "exogenous observed predictors": predictors - latent - outcomes - indicators - modelled,
            "pure outcomes": outcomes - predictors - indicators,
        }
        for reason, group in groups.items():
            pairs = combinations([node for node in nodes if node in group], 2)
            added = [Edge(a, b, bidirected=True) for a, b in pairs if tuple(sorted((a, b))) not in stated]
            self.rows |= {(e.tail, e.head, True): Row(e.tail, "~~", e.head, 0) for e in added}
            if added:
                self.builder.notes.append(f"sem() lets {reason} covary: {'; '.join(map(str, added))}")

    def share_labels(self) -> None:
        """`equal("y~x")` names another parameter, and a label on a fixed parameter fixes all that carry it."""
        by_key = {row.key: row for row in self.rows.values()}
        for row in self.rows.values():
            if row.label and "~" in row.label:
                if row.label not in by_key:
                    raise InputError(f"line {row.line}: equal() names {row.label}, which is not in the model")
                other = by_key[row.label]
                row.label = other.label = other.label or re.sub(r"\W+", "_", other.key)
        values = {row.label: row.value for row in self.rows.values() if row.label and row.value}
        for row in self.rows.values():
            if row.label in values and row.value not in (None, values[row.label]):
                raise InputError(f"line {row.line}: the label {row.label} is fixed at two values")
            row.value = values.get(row.label or "", row.value)

    def diagram(self) -> Diagram:
        self.share_labels()
        on_edges = {row.label for row in self.rows.values() if not row.is_variance and not row.value}
        for row in self.rows.values():
            with reading(f"line {row.line}"):
                self.add(row, on_edges)
        return replace(self.builder.diagram(), constraints=tuple(self.constraints), definitions=self.definitions)

    def add(self, row: Row, on_edges: set[str | None]) -> None:
        fixed = number(re.sub(r"^\((.*)\)$|\s", r"\1", row.value or ""))
        if row.is_variance:
            if fixed is not None and fixed <= 0:
                raise InputError(f"the error variance {fixed} of {row.left} cannot be honoured: it must be positive")
            term = f"errvar({quote(row.left)})"
        else:
            edge = row.edge
            label: str | Fraction | None = fixed if row.value else row.label
            self.builder.edge(replace(edge, label=label))
            term = f"coef({quote(edge.tail)}{edge.arrow}{quote(edge.head)})" if fixed is None else f"({fixed})"
        if row.value and (row.is_variance or fixed is None):
            self.constraints.append(f"{term} == {row.value}")
        self.constraints += [f"{term} {bound}" for bound in row.bounds]
        if row.label and (row.is_variance or row.value):
            if row.label in on_edges or row.label in self.definitions:
                self.constraints += [f"{term} == {quote(row.label)}"] * (not row.value)
            else:
                self.definitions[row.label] = term
