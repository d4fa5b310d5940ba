"""Diagrams as DAGitty and lavaan text that reads back as the same model."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.formats.lavaan import STANDARDIZED, read_lavaan
from semproof.formats.lavaan_text import NAME
from semproof.language.parser import parse_formula, parse_term
from semproof.language.printer import show
from semproof.language.syntax import Coef, Expr, Name, Number, Op, Query, mapped, walk
from semproof.parsing import STRING
from semproof.text import KEYWORDS, quote, unquote

R_WORDS = {"NA", "NULL", "TRUE", "FALSE", "Inf", "NaN", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
R_WORDS |= {"if", "else", "for", "in", "while", "repeat", "function", "next", "break"}
BOUNDS = {">=": "lower", "<=": "upper"}

Parameter = Edge | str  # a coefficient, or a node's error variance


def decimal_text(value: Fraction) -> str | None:
    """The exact decimal, without an exponent, if there is one."""
    with localcontext(prec=2000):
        text = format(Decimal(value.numerator) / value.denominator, "f")
    return text if len(text) < 600 else None


def write_dagitty(diagram: Diagram) -> tuple[str, list[str]]:
    """The text, and what its user should know."""
    if diagram.constraints:
        raise InputError(f"DAGitty cannot hold the constraint {diagram.constraints[0]}; export to lavaan")
    roles = {"exposure": diagram.exposures, "outcome": diagram.outcomes, "adjusted": diagram.adjusted}
    eps = dict(map(_eps, diagram.scale_constraints))
    lines = []
    for node in diagram.nodes:
        attributes = [role for role, nodes in roles.items() if node in nodes] + ["latent"] * (node in diagram.latent)
        attributes += [f"eps={_dagitty_value(eps[node], node)}"] if node in eps else []
        attributes += ['pos="{:.3f},{:.3f}"'.format(*diagram.positions[node])] if node in diagram.positions else []
        lines.append(_dagitty_name(node) + _bracketed(attributes))
    for edge in diagram.edges:
        attributes = [f"beta={_dagitty_value(edge.label, edge.key)}"] if edge.label else []
        attributes += ["optional"] * edge.optional
        lines.append(f"{_dagitty_name(edge.tail)} {edge.arrow} {_dagitty_name(edge.head)}{_bracketed(attributes)}")
    notes = ["DAGitty has no defined quantities, so they are left out"] * bool(diagram.definitions)
    notes += ["DAGitty draws a named coefficient at random"] * any(isinstance(e.label, str) for e in diagram.edges)
    has_numbers = any(isinstance(edge.label, Fraction) for edge in diagram.edges)
    if has_numbers and not diagram.standardized:
        notes.append("the numbers are not standardized, so there is no dag { } frame; in R, pass standardized=FALSE")
        return "\n".join([*lines, ""]), notes
    if diagram.standardized and not has_numbers:
        notes.append("without a fixed coefficient the text does not read back as standardized; pass --standardized")
    return "\n".join(["dag {", *lines, "}", ""]), notes


def _eps(constraint: str) -> tuple[str, Fraction]:
    """The node and the number of `errvar(X) == eps + ...`, as the DAGitty reader writes it."""
    match = re.match(rf"errvar\(({STRING}|[\w.]+)\) == (\S+)", constraint)
    assert match
    return unquote(match[1]), Fraction(match[2])


def _dagitty_name(name: str) -> str:
    is_bare = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name) and name.lower() not in ("graph", "node", "edge", "dag")
    return name if is_bare else '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def _dagitty_value(value: str | Fraction, owner: str) -> str:
    if not (text := decimal_text(value) if isinstance(value, Fraction) else _dagitty_name(value)):
        raise InputError(f"DAGitty reads decimals only, and so cannot hold {value} on {owner}; export to lavaan")
    return text


def _bracketed(attributes: list[str]) -> str:
    return f" [{','.join(attributes)}]" if attributes else ""


def write_lavaan(diagram: Diagram) -> tuple[str, list[str]]:
    """The text, and what its user should know. `sem()` adds nothing to it."""
    if edge := next((edge for edge in diagram.edges if edge.optional), None):
        raise InputError(f"lavaan cannot mark an edge as optional: {edge}")
    writer = _LavaanWriter(diagram)
    lines = writer.lines()
    stated = {frozenset((writer.names[e.tail], writer.names[e.head])) for e in diagram.edges if e.bidirected}
    implied = read_lavaan("\n".join(lines)).edges
    lines += [f"{e.tail} ~~ 0*{e.head}" for e in implied if e.bidirected and frozenset((e.tail, e.head)) not in stated]
    renamed = [*writer.names.items(), *writer.labels.items()]
    notes = [f"{new} stands for {old!r}" for old, new in renamed if old != new]
    if diagram.exposures or diagram.outcomes or diagram.adjusted:
        notes.append("lavaan has no exposure, outcome or adjusted marks, so they are left out")
    head = [f"# {note}" for note in notes] + [STANDARDIZED] * diagram.standardized
    notes += ["lavaan will not hold the variances at 1; only a comment says so"] * diagram.standardized
    return "\n".join([*head, *lines, ""]), notes


class _LavaanWriter:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        labels = dict.fromkeys([*(e.label for e in diagram.edges if isinstance(e.label, str)), *diagram.definitions])
        self.taken = {*diagram.nodes, *labels, *R_WORDS}
        self.names = {node: node if _is_r_name(node) else self._fresh(node) for node in diagram.nodes}
        self.labels = {n: n if _is_r_name(n) and quote(n) == n else self._fresh(n) for n in labels}
        self.values: dict[Parameter, Expr] = {}  # a constant or a label
        for edge in diagram.edges:
            if edge.label:
                self.values[edge] = Name(self.labels[edge.label]) if isinstance(edge.label, str) else Number(edge.label)
        self.bounds: dict[Parameter, list[str]] = defaultdict(list)

    def _fresh(self, wish: str) -> str:
        name = re.sub(r"^(?![^\W\d_])", "v", re.sub(r"[^\w.]+", "_", wish))
        while name in self.taken or name in KEYWORDS:
            name += "_"
        self.taken.add(name)
        return name

    def _parameter(self, part: Expr) -> Parameter | None:
        if isinstance(part, Coef):
            return self.diagram.edge(part.tail, part.head, bidirected=part.bidirected)
        return str(part.args[0]) if isinstance(part, Query) and part.name == "errvar" else None

    def _labelled(self, part: Expr) -> Expr:
        """lavaan's constraints know parameters by their labels only."""
        if isinstance(part, Name):
            return Name(self.labels[part.text])
        if isinstance(part, Number):
            return part
        if not (parameter := self._parameter(part)):
            raise InputError(f"lavaan cannot hold {show(part)} in a constraint")
        if parameter not in self.values:
            wish = f"b_{parameter.tail}_{parameter.head}" if isinstance(parameter, Edge) else f"v_{parameter}"
            self.values[parameter] = Name(self._fresh(wish))
        return self.values[parameter]

    def _constraint(self, text: str) -> list[str]:
        """Its line, or none if a modifier can say it."""
        formula = parse_formula(text)
        if isinstance(formula, Op) and formula.name in ("==", "<", ">", *BOUNDS):
            parameter, value = self._parameter(formula.args[0]), formula.args[1]
            if parameter and all(isinstance(part, Op | Number) for part in walk(value)):
                if formula.name in BOUNDS:
                    self.bounds[parameter].append(f"{BOUNDS[formula.name]}({show(value)})")
                    return []
                if formula.name == "==" and parameter not in self.values:
                    self.values[parameter] = value
                    return []
            if formula.name not in BOUNDS:
                return [show(mapped(formula, self._labelled))]
        raise InputError(f"lavaan cannot hold the constraint {text}")

    def _formula(self, left: str, operator: str, right: str, parameter: Parameter) -> str:
        value = self.values.get(parameter)
        modifiers = ["NA"] * (operator == "=~" and not isinstance(value, Op | Number))
        modifiers += [*([_modifier(value)] if value else []), *self.bounds[parameter]]
        terms = [f"{modifier}*{self.names[right]}" for modifier in modifiers] or [self.names[right]]
        return f"{self.names[left]} {operator} {' + '.join(terms)}"

    def lines(self) -> list[str]:
        diagram = self.diagram
        stated = (*diagram.constraints, *(() if diagram.standardized else diagram.scale_constraints))
        constraints = [line for text in stated for line in self._constraint(text)]
        definitions = [
            f"{self.labels[name]} := {show(mapped(parse_term(text), self._labelled))}"
            for name, text in diagram.definitions.items()
        ]
        lines = [f"{self.names[n]} =~ 0" for n in diagram.ordered(diagram.latent) if not diagram.children[n]]
        for edge in diagram.edges:
            if edge.bidirected or edge.tail in diagram.latent:
                lines.append(self._formula(edge.tail, "~~" if edge.bidirected else "=~", edge.head, edge))
            else:
                lines.append(self._formula(edge.head, "~", edge.tail, edge))
        lines += [self._formula(node, "~~", node, node) for node in diagram.nodes]
        return [*lines, *definitions, *constraints]


def _is_r_name(name: str) -> bool:
    return bool(re.fullmatch(NAME, name)) and name not in R_WORDS


def _modifier(value: Expr) -> str:
    if isinstance(value, Number):
        return decimal_text(value.value) or f"({value.value})"
    return value.text if isinstance(value, Name) else f"({show(value)})"


def with_numbers(diagram: Diagram, numbers: dict[str, Fraction], *, standardized: bool) -> Diagram:
    """The diagram with every edge fixed; and every error variance, unless it is standardized."""
    edges = tuple(replace(edge, label=numbers[edge.key], optional=False) for edge in diagram.edges if numbers[edge.key])
    variances = () if standardized else tuple(f"errvar({quote(node)}) == {numbers[node]}" for node in diagram.nodes)
    return replace(
        diagram, edges=edges, standardized=standardized, constraints=variances, scale_constraints=(), definitions={}
    )
