"""A lavaan model as a table of parameters, with what `sem()` adds by default."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError, suggestion
from semproof.formats.builder import Builder, require_room
from semproof.formats.lavaan_text import NAME, arithmetic, constant, find_operator, formulas, rational, split, variable
from semproof.language.parser import parse_term
from semproof.language.scope import Scope
from semproof.language.syntax import Name, walk
from semproof.text import quote, reading

REFUSED = {
    "~*~": "a scaling factor (~*~)",
    "<~": "a composite (<~)",
    ":~": "the operator :~",
    "|": "a threshold (|)",
    "%": "the operator %",
    "!=": "the operator !=, which lavaan takes for a comment,",
}
STANDARDIZED = "# semproof: every variance is 1"  # lavaan itself has no way to say so


@dataclass
class Row:
    """One parameter, as in lavaan's parameter table."""

    left: str
    operator: str
    right: str
    line: int = 0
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
    def place(self) -> tuple[str, str, bool]:
        """The same for every way to write this parameter."""
        edge = self.edge
        tail, head = sorted((edge.tail, edge.head)) if edge.bidirected else (edge.tail, edge.head)
        return tail, head, edge.bidirected

    @property
    def is_variance(self) -> bool:
        return self.operator == "~~" and self.left == self.right


def read_lavaan(text: str) -> Diagram:
    model = _Model()
    for line, formula in formulas(text):
        with reading(f"line {line}"):
            model.read(line, formula)
    model.fix_first_loadings()
    model.add_covariances()
    model.resolve_equal()
    model.share_values()
    is_standardized = any(line.split() == STANDARDIZED.split() for line in text.split("\n"))
    return replace(model.diagram(), standardized=is_standardized)


class _Model:
    def __init__(self) -> None:
        self.builder = Builder(notes=["read with the defaults of sem(); options such as std.lv are not in the text"])
        self.rows: dict[tuple[str, str, bool], Row] = {}
        self.intercepts: list[Row] = []
        self.phantoms: set[str] = set()  # factors without indicators
        self.constraints: list[str] = []
        self.definitions: dict[str, str] = {}
        self.defined_on: dict[str, int] = {}
        self.terms: list[tuple[int, str]] = []  # the sides of constraints and definitions, with their lines
        self.mentions = 0

    def read(self, line: int, formula: str) -> None:
        if not (match := find_operator(formula)):
            raise InputError(f"{formula[:60]!r} has no lavaan operator")
        left, operator, right = formula[: match.start()].strip(), match[0], formula[match.end() :]
        if match[1] or operator in REFUSED:
            raise InputError(f"{REFUSED.get(operator, f'a {match[1]}: block')} cannot be honoured")
        if operator == ":=":
            if variable(left) in self.definitions:
                raise InputError(f"{left} is already defined on line {self.defined_on[left]}")
            self.definitions[left], self.defined_on[left] = self.term(line, right), line
        elif "~" not in operator:
            self.constraints.append(f"{self.term(line, left)} {operator} {self.term(line, right)}")
        else:
            self.read_parameters(line, split(left.replace(",", "+"), "+"), operator, split(right, "+"))

    def term(self, line: int, text: str) -> str:
        self.terms.append((line, term := arithmetic(text)))
        return term

    def read_parameters(self, line: int, names: list[str], operator: str, terms: list[str]) -> None:
        """Within one formula, a repeated term adds modifiers to the same parameter."""
        self.mentions += len(names) * len(terms)
        require_room(self.mentions // 3)  # a parameter may be written once for each of its modifiers
        rows: dict[tuple[str, str, bool], Row] = {}
        for name in names:
            left = self.builder.node(variable(name), *["latent"] * (operator == "=~"))
            for term in terms:
                *modifiers, right = split(re.sub(r"^(.*?)\?", r"start(\1)*", term), "*")
                row = Row(left, operator, right, line)
                if (operator, term) == ("=~", "0"):
                    self.phantoms.add(left)
                elif operator == "~" and right in ("0", "1"):
                    self.intercepts.append(row)
                    self.builder.notes.append("intercepts do not affect covariances and are left out")
                elif row.place in self.rows:
                    raise InputError(f"{left} {operator} {right} repeats line {self.rows[row.place].line}")
                else:
                    self.builder.node(variable(right))
                    row = rows.setdefault(row.place, row)
                self.modify(row, modifiers)
        self.rows |= rows

    def modify(self, row: Row, modifiers: list[str]) -> None:
        factors = []
        for modifier in modifiers:
            call = re.fullmatch(rf"({NAME})\s*\((.*)\)", modifier)
            function, argument = (call[1], call[2].strip()) if call else (None, modifier)
            if modifier == "NA":
                row.freed = True
            elif function == "c":
                raise InputError(f"{modifier[:60]} sets a value per group, which cannot be honoured")
            elif function == "start":
                row.start = constant(argument)
            elif function in ("lower", "upper"):
                if argument.lstrip("+-") != "Inf":
                    row.bounds.append(f"{'>=' if function == 'lower' else '<='} {constant(argument)}")
            elif function in ("label", "equal") or re.fullmatch(rf"{NAME}|\".*\"|'.*'", modifier):
                if not re.fullmatch(rf"{NAME}(?:[=~]?~{NAME})?", label := re.sub(r"[\"'\s]", "", argument)):
                    raise InputError(f"the label {argument[:60]} is not a name")
                if row.label not in (None, label):
                    raise InputError(f"{row.key} has two labels")
                row.label = label
            else:
                factors.append(modifier)
        if factors:
            if row.value not in (None, value := constant("*".join(factors))):
                raise InputError(f"{row.key} is fixed at two values")
            row.value = value
        if row.value and row.freed:
            raise InputError(f"{row.key} is both fixed and freed by NA")
        if len(modifiers) > max(1, len(factors)):
            self.builder.notes.append(f"all the chained modifiers of {row.key} apply; lavaan 0.6 keeps only one")

    def having(self, operator: str) -> list[Row]:
        return [row for row in self.rows.values() if row.operator == operator]

    def fix_first_loadings(self) -> None:
        loadings = defaultdict(list)
        for row in self.having("=~"):
            loadings[row.left].append(row)
        factors_of = Counter(row.right for row in self.having("=~"))
        for factor, (first, *others) in loadings.items():
            if factor in self.phantoms:
                raise InputError(f"line {first.line}: {factor} has indicators, so {factor} =~ 0 cannot be honoured")
            if first.value is None and not first.freed:
                first.value = first.start or "1"
                self.builder.notes.append(f"sem() fixes the first loading: {first.edge} [beta={first.value}]")
            if not others and factors_of[first.right] == 1 and (first.right, first.right, True) not in self.rows:
                raise InputError(
                    f"line {first.line}: sem() gives {first.right}, the only indicator of {factor}, a zero error "
                    f"variance, which cannot be honoured; set one, as in {first.right} ~~ 0.2*{first.right}"
                )

    def add_covariances(self) -> None:
        nodes, latent = list(self.builder.roles), set(self.builder.having("latent"))
        outcomes, predictors = {r.left for r in self.having("~")}, {r.right for r in self.having("~")}
        indicators = {row.right for row in self.having("=~")} | self.phantoms
        modelled = {row.left for row in self.intercepts}.union(*((row.left, row.right) for row in self.having("~~")))
        groups = {
            "exogenous latent variables": latent - outcomes - indicators,
            "exogenous observed predictors": predictors - latent - outcomes - indicators - modelled,
            "pure outcomes": outcomes - predictors - indicators,
        }
        for reason, group in groups.items():
            require_room(math.comb(len(group), 2))
            pairs = (Row(a, "~~", b) for a, b in combinations([node for node in nodes if node in group], 2))
            if added := {row.place: row for row in pairs if row.place not in self.rows}:
                self.rows |= added
                edges = "; ".join(str(row.edge) for row in added.values())
                self.builder.notes.append(f"sem() lets {reason} covary: {edges}")

    def resolve_equal(self) -> None:
        """`equal("y~x")` names a parameter that has no label, so give the two a new one."""
        unlabelled = {row.key: row for row in self.rows.values() if not row.label}
        taken = {*self.definitions, *(row.label for row in self.rows.values())}
        for row in self.rows.values():
            if row.label and "~" in row.label:
                if not (other := unlabelled.get(row.label)):
                    raise InputError(f"line {row.line}: equal() names {row.label}, which is missing or has a label")
                if not other.label:
                    other.label = re.sub(r"\W+", "_", other.key)
                    while other.label in taken:
                        other.label += "_"
                    taken.add(other.label)
                    self.builder.notes.append(f"{other.key}, which equal() names, is given the label {other.label}")
                row.label = other.label

    def share_values(self) -> None:
        """A label on a fixed parameter fixes all that carry it."""
        values = {row.label: row.value for row in self.rows.values() if row.label and row.value}
        for row in self.rows.values():
            if row.label in values and row.value != values[row.label]:
                if row.value:
                    raise InputError(f"line {row.line}: the label {row.label} is fixed at two values")
                row.value = values[row.label]
                self.builder.notes.append(f"the shared label {row.label} fixes {row.key} at {row.value}")

    def check_names(self) -> None:
        labels = {row.label for row in self.rows.values() if row.label}
        if twice := sorted(labels & self.definitions.keys()):
            raise InputError(f"line {self.defined_on[twice[0]]}: {twice[0]} is already the label of a parameter")
        known = labels | self.definitions.keys()
        for line, term in self.terms:
            for name in (p.text for p in walk(parse_term(term)) if isinstance(p, Name) and p.text not in known):
                if any(row.label == name for row in self.intercepts):
                    raise InputError(f"line {line}: {name} is an intercept, which cannot be honoured")
                raise InputError(f"line {line}: {name} is not a label or a defined name{suggestion(name, known)}")

    def diagram(self) -> Diagram:
        self.check_names()
        on_edges = {row.label for row in self.rows.values() if not row.is_variance and not row.value}
        for row in self.rows.values():
            with reading(f"line {row.line}"):
                self.add(row, on_edges)
        # Labels come first, since lavaan works through an export's definitions in order.
        definitions = dict(sorted(self.definitions.items(), key=lambda item: item[0] in self.defined_on))
        diagram = replace(self.builder.diagram(), constraints=tuple(self.constraints), definitions=definitions)
        try:
            Scope(diagram, {})
        except InputError as error:  # a circle of definitions; the message starts with one of them
            line = self.defined_on.get(str(error).split()[0], min(self.defined_on.values(), default=1))
            raise InputError(f"line {line}: {error}") from None
        return diagram

    def add(self, row: Row, on_edges: set[str | None]) -> None:
        fixed = rational(parse_term(row.value)) if row.value else None
        if row.is_variance:
            if fixed is not None and fixed <= 0:
                raise InputError(f"the error variance {fixed} of {row.left} cannot be honoured: it must be positive")
            term = f"errvar({quote(row.left)})"
        else:
            edge = row.edge
            label: str | Fraction | None = fixed if row.value else row.label
            self.builder.edge(replace(edge, label=label))
            term = f"coef({quote(edge.tail)}{edge.arrow}{quote(edge.head)})" if fixed is None else str(fixed)
        if row.value and (row.is_variance or fixed is None):
            self.constraints.append(f"{term} == {row.value}")
        self.constraints += [f"{term} {bound}" for bound in row.bounds]
        if row.label and (row.is_variance or row.value):
            if row.label in on_edges or row.label in self.definitions:
                self.constraints += [f"{term} == {quote(row.label)}"] * (not row.value)
            else:
                self.definitions[row.label] = term
