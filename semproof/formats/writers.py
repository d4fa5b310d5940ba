"""Diagrams as DAGitty and lavaan text that reads back as the same model."""

import re
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError
from semproof.formats.lavaan import NAME, STANDARDIZED, read_lavaan
from semproof.language.parser import parse_formula, parse_term
from semproof.language.printer import show
from semproof.language.syntax import COMPARISONS, Coef, Expr, Name, Number, Op, Query, mapped, walk
from semproof.text import quote

R_WORDS = (
    "NA",
    "NULL",
    "TRUE",
    "FALSE",
    "Inf",
    "NaN",
    "if",
    "else",
    "for",
    "in",
    "while",
    "repeat",
    "function",
    "next",
    "break",
)


def decimal_text(value: Fraction) -> str | None:
    """The exact decimal, without an exponent, if there is one."""
    with localcontext(prec=2000):
        text = format(Decimal(value.numerator) / value.denominator, "f")
    return text if len(text) < 600 else None


def write_dagitty(diagram: Diagram) -> tuple[str, list[str]]:
    """The text, and what its user should know."""
    if stated := (*diagram.constraints, *diagram.scale_constraints):
        raise InputError(f"DAGitty cannot hold the constraint {stated[0]}; export to lavaan")

    def name(node: str) -> str:
        return (
            node
            if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", node) and node not in ("graph", "node", "dag")
            else f'"{quote(" " + node)[2:]}'
        )

    roles = {
        "exposure": diagram.exposures,
        "outcome": diagram.outcomes,
        "latent": diagram.latent,
        "adjusted": diagram.adjusted,
    }
    lines = []
    for node in diagram.nodes:
        attributes = [role for role, nodes in roles.items() if node in nodes]
        attributes += ['pos="{:.3f},{:.3f}"'.format(*diagram.positions[node])] if node in diagram.positions else []
        lines.append(name(node) + f" [{','.join(attributes)}]" * bool(attributes))
    for edge in diagram.edges:
        label = decimal_text(edge.label) if isinstance(edge.label, Fraction) else edge.label and name(edge.label)
        if label is None and edge.label is not None:
            raise InputError(f"DAGitty reads decimals only, and so cannot hold {edge} exactly; export to lavaan")
        attributes = [f"beta={label}"] * bool(label) + ["optional"] * edge.optional
        lines.append(
            f"{name(edge.tail)} {edge.arrow} {name(edge.head)}" + f" [{','.join(attributes)}]" * bool(attributes)
        )
    notes = ["DAGitty has no defined quantities, so they are left out"] * bool(diagram.definitions)
    notes += ["DAGitty draws a named coefficient at random"] * any(isinstance(e.label, str) for e in diagram.edges)
    if any(isinstance(edge.label, Fraction) for edge in diagram.edges) and not diagram.standardized:
        notes.append("the numbers are not standardized, so there is no dag { } frame; in R, pass standardized=FALSE")
        return "\n".join([*lines, ""]), notes
    return "\n".join(["dag {", *lines, "}", ""]), notes


def write_lavaan(diagram: Diagram) -> tuple[str, list[str]]:
    """The text, and what its user should know. `sem()` adds nothing to it."""
    if edge := next((edge for edge in diagram.edges if edge.optional), None):
        raise InputError(f"lavaan cannot mark an edge as optional: {edge}")
    if node := next((node for node in diagram.nodes if node in diagram.latent and not diagram.children[node]), None):
        raise InputError(f"lavaan defines a latent variable by its children, and {node} has none")
    writer = _LavaanWriter(diagram)
    lines = writer.lines()
    stated = {frozenset((writer.names[e.tail], writer.names[e.head])) for e in diagram.edges if e.bidirected}
    added = [
        e for e in read_lavaan("\n".join(lines)).edges if e.bidirected and frozenset((e.tail, e.head)) not in stated
    ]
    notes = [f"{new} stands for {old!r}" for old, new in writer.names.items() if old != new]
    head = [f"# {note}" for note in notes] + [STANDARDIZED] * diagram.standardized
    return "\n".join([*head, *lines, *(f"{edge.tail} ~~ 0*{edge.head}" for edge in added), ""]), notes


class _LavaanWriter:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram = diagram
        labels = [edge.label for edge in diagram.edges if isinstance(edge.label, str)]
        self.taken = {*diagram.nodes, *labels, *diagram.definitions, *R_WORDS}
        self.names = {node: self._r_name(node) for node in diagram.nodes}
        self.labels = {label: self._r_name(label) for label in dict.fromkeys([*labels, *diagram.definitions])}
        self.modifiers: dict[Edge | str, str] = {}  # for an edge, or for a node's error variance

    def _r_name(self, name: str) -> str:
        return name if re.fullmatch(NAME, name) and name not in R_WORDS else self._fresh(name)

    def _fresh(self, wish: str) -> str:
        name = re.sub(r"^(?![^\W\d_])", "v", re.sub(r"[^\w.]+", "_", wish))
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def _modifier(self, edge: Edge) -> str | None:
        if isinstance(edge.label, Fraction):
            return _constant(edge.label)
        return self.labels[edge.label] if edge.label else self.modifiers.get(edge)

    def _labelled(self, part: Expr) -> Expr:
        """lavaan's constraints know parameters by their labels only."""
        if isinstance(part, Name):
            return Name(self.labels[part.text])
        if isinstance(part, Coef) and (edge := self.diagram.edge(part.tail, part.head, bidirected=part.bidirected)):
            if isinstance(edge.label, Fraction):
                return Number(edge.label)
            self.modifiers[edge] = self._modifier(edge) or self._fresh(f"b_{edge.tail}_{edge.head}")
            return Name(self.modifiers[edge])
        if isinstance(part, Query) and part.name == "errvar":
            node = str(part.args[0])
            return parse_term(self.modifiers.get(node) or self.modifiers.setdefault(node, self._fresh(f"v_{node}")))
        if not isinstance(part, Number):
            raise InputError(f"lavaan cannot hold {show(part)} in a constraint")
        return part

    def lines(self) -> list[str]:
        diagram, constraints = self.diagram, []
        for text in (*diagram.constraints, *(() if diagram.standardized else diagram.scale_constraints)):
            match formula := parse_formula(text):
                case Op("==", (Query("errvar", (str(node),)), value)) if node not in self.modifiers and all(
                    isinstance(part, Op | Number) for part in walk(value)
                ):
                    self.modifiers[node] = f"({show(value)})" if isinstance(value, Op) else show(value)
                case Op(name) if name in COMPARISONS and name != "!=":
                    constraints.append(formula)
                case _:
                    raise InputError(f"lavaan cannot hold the constraint {text}")
        extra = [
            f"{self.labels[n]} := {show(mapped(parse_term(t), self._labelled))}" for n, t in diagram.definitions.items()
        ]
        extra += [show(mapped(formula, self._labelled)) for formula in constraints]
        lines = []
        for edge in diagram.edges:
            tail, head, modifier = self.names[edge.tail], self.names[edge.head], self._modifier(edge)
            if edge.tail in diagram.latent and not edge.bidirected:
                freed = f"NA*{head}" + f" + {modifier}*{head}" * bool(modifier)
                lines.append(f"{tail} =~ {f'{modifier}*{head}' if isinstance(edge.label, Fraction) else freed}")
            else:
                left, operator, right = (tail, "~~", head) if edge.bidirected else (head, "~", tail)
                lines.append(f"{left} {operator} {f'{modifier}*' * bool(modifier)}{right}")
        variances = [
            f"{name} ~~ {f'{self.modifiers[n]}*' if n in self.modifiers else ''}{name}"
            for n, name in self.names.items()
        ]
        return [*lines, *variances, *extra]


def _constant(value: Fraction) -> str:
    return decimal_text(value) or f"({value})"


def with_numbers(diagram: Diagram, numbers: dict[str, Fraction], *, standardized: bool) -> Diagram:
    """The diagram with every edge fixed; and every error variance, unless it is standardized."""
    edges = tuple(replace(edge, label=numbers[edge.key], optional=False) for edge in diagram.edges if numbers[edge.key])
    variances = () if standardized else tuple(f"errvar({quote(node)}) == {numbers[node]}" for node in diagram.nodes)
    return replace(
        diagram, edges=edges, standardized=standardized, constraints=variances, scale_constraints=(), definitions={}
    )
