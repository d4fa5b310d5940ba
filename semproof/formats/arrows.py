"""DAGitty's current syntax and Graphviz DOT, which differ in a few conventions only."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from lark import Token

from semproof.diagrams.diagram import Diagram, Edge
from semproof.errors import InputError, error_at
from semproof.formats.builder import NO, ROLES, Builder, coefficient, require_room
from semproof.parsing import STRING, Node, parse, start, subtrees, tokens
from semproof.text import number, quote, unquote

GRAMMAR = rf"""
start: FRAME _statement* "}}" ";"* | _statement*
_statement: setting | chain | ";"
setting: _name "=" _value
chain: _item (ARROW _item)* attributes*
_item: names | group
names: _name port* ("," _name port*)*
port: ":" _name
group: (SUBGRAPH | "{{") _statement* "}}"
attributes: "[" (attribute | "," | ";")* "]"
attribute: _name ("=" _value)?
_name: NAME | STRING
_value: VALUE | TEXT | HTML
FRAME.2: /(strict\s+)?(dag|digraph|graph|pdag|mag|pag)(\s+[\w.]+|\s*{STRING})?\s*\{{/i
SUBGRAPH.2: /subgraph(\s+[\w.]+|\s*{STRING})?\s*\{{/i
ARROW: "<->" | "->" | "<-"
NAME: /[\w.]+/
VALUE: /[\w.+\/-]+/
TEXT: /"(?:[^"\\]|\\.)*"/s
HTML: /<([^<>]|<[^<>]*>)*>/
%ignore /\s+|(#|\/\/)[^\n]*|\/\*[\s\S]*?\*\//
"""
ALIASES = {"e": "exposure", "source": "exposure", "o": "outcome", "target": "outcome", "a": "adjusted"}
ALIASES |= {"l": "latent", "u": "latent", "unobserved": "latent", "s": "selected"} | {role: role for role in ROLES}
DECORATION = re.compile(
    r"pos|.*label.*|.*color|style|shape|font.*|pen.*|arrow.*|width|height|weight|dir|fixedsize|margin|peripheries"
    r"|constraint|minlen|group|tooltip|url|href|(head|tail)port"
)
DOT_DIRECTIONS = {"forward": "->", "back": "<-", "both": "<->"}

Attributes = dict[str, str]


def read_arrows(text: str, *, dot: bool = False) -> Diagram:
    tree = parse(GRAMMAR, text, _advice)
    frame = next(iter(tokens(tree)), "")
    kind = re.sub(r"^strict\s+|[\s{\"].*", "", frame.lower(), flags=re.DOTALL)
    if kind in ("mag", "pag"):
        raise error_at(text, text.index(frame), f"arrows in a {kind} are not path coefficients; give a dag")
    reader = _Reader(text, dot=dot or kind == "digraph")
    keywords = ("graph", "node", "edge") if reader.dot else ("graph", "node") if frame else ()
    reader.block(tree, {keyword: {} for keyword in keywords})
    diagram = reader.builder.diagram()
    fixes_a_number = any(isinstance(edge.label, Fraction) for edge in diagram.edges)
    return replace(
        diagram,
        standardized=kind == "dag" and fixes_a_number,
        scale_constraints=tuple(_error_variance(diagram, node, eps) for node, eps in reader.eps.items()),
    )


def _error_variance(diagram: Diagram, node: str, eps: Fraction) -> str:
    """DAGitty adds the size of each error covariance to `eps`."""
    shared = "".join(f" + abs(coef({quote(node)}<->{quote(spouse)}))" for spouse in diagram.spouses[node])
    return f"errvar({quote(node)}) == {eps}{shared}"


def _advice(text: str, offset: int) -> str:
    if text[offset:].startswith(("--", "@")):
        return "; only ->, <- and <-> edges have a meaning in a path diagram"
    if re.match(r"-\w", text[offset:]):
        before, after = re.split(r"[^\w.]", text[:offset])[-1], re.split(r"->|[^\w.-]", text[offset:])[0]
        return f'; put a name with a hyphen in double quotes: "{before}{after}"'
    return "; names take double quotes" if text[offset : offset + 1] in ("'", "\u201c") else ""


class _Reader:
    def __init__(self, text: str, *, dot: bool) -> None:
        self.text, self.dot = text, dot
        self.builder = Builder()
        self.eps: dict[str, Fraction] = {}

    def block(self, tree: Node, inherited: dict[str, Attributes]) -> list[str]:
        """Read the statements of a frame or group, and return its nodes."""
        defaults = {kind: dict(attributes) for kind, attributes in inherited.items()}
        for setting in (tokens(part)[0] for part in subtrees(tree) if part.data == "setting"):
            if setting in ("beta", "eps") or not (self.dot or setting == "bb"):
                self.builder.notes.append(f"{setting}= stands outside [...] and is ignored")
        chains = [statement for statement in subtrees(tree) if statement.data == "chain"]
        return list(dict.fromkeys(node for chain in chains for node in self.chain(chain, defaults)))

    def chain(self, chain: Node, defaults: dict[str, Attributes]) -> list[str]:
        items = [item for item in subtrees(chain) if item.data != "attributes"]
        listed = [tokens(a) for part in subtrees(chain) if part.data == "attributes" for a in subtrees(part)]
        attributes = {unquote(key).lower(): unquote(value[0]) if value else "" for key, *value in listed}
        arrows = tokens(chain)
        if not arrows and (keyword := "".join(tokens(items[0])).lower()) in defaults:
            defaults[keyword] |= attributes
            return []
        sides = [self.side(item, defaults, bool(arrows)) for item in items]
        try:
            for arrow, (left, right) in zip(arrows, pairwise(sides)):
                self.link(left, arrow, right, defaults.get("edge", {}) | attributes)
            for node in [] if arrows else sides[0]:
                self.describe(node, attributes)
        except InputError as error:
            raise error_at(self.text, start(chain), str(error)) from None
        return [node for side in sides for node in side]

    def side(self, item: Node, defaults: dict[str, Attributes], has_arrow: bool) -> list[str]:
        if item.data == "group":
            if not (nodes := self.block(item, defaults)) and has_arrow:
                raise error_at(self.text, start(item), "an arrow needs a node on each side, and this group is empty")
            return nodes
        names = tokens(item)
        if (ports := subtrees(item)) and not self.dot:
            raise error_at(self.text, start(ports[0]), "put a name with a colon in double quotes")
        if has_arrow and len(names) > 1 and not self.dot:
            raise error_at(self.text, start(names[1]), "separate edges with ';', and group nodes as {A B}")
        return [self.declare(name, defaults.get("node", {})) for name in names]

    def declare(self, name: Token, defaults: Attributes) -> str:
        try:
            if unquote(name) not in self.builder.roles:
                self.describe(self.builder.node(unquote(name)), defaults)
        except InputError as error:
            raise error_at(self.text, start(name), str(error)) from None
        return unquote(name)

    def describe(self, node: str, attributes: Attributes) -> None:
        for key, value in attributes.items():
            if key in ALIASES:
                self.builder.node(node, ALIASES[key])
                if value.lower() in NO:
                    self.builder.notes.append(f"{node} [{key}={value}] makes it {ALIASES[key]}, as in DAGitty")
            elif key == "observed":
                self.builder.roles[node].discard("latent")
                self.builder.node(node, *["latent"] * (value.lower() in NO))
            elif key == "eps":
                if (eps := number(value)) is None or eps <= 0:
                    raise InputError(f"eps={value} on {node}: an error variance is a positive number")
                self.eps[node] = eps
            elif key == "pos" and not self.dot:
                self.builder.positions[node] = position(value)
            else:
                self.pass_over(node, key, value)

    def link(self, left: list[str], arrow: str, right: list[str], attributes: Attributes) -> None:
        if "dir" in attributes:
            if arrow != "->" or attributes["dir"] not in DOT_DIRECTIONS:
                raise InputError(f"dir={attributes['dir']} leaves the edge without a direction")
            arrow = DOT_DIRECTIONS[attributes["dir"]]
            self.builder.notes.append(f"dir={attributes['dir']} is read as {arrow}")
        label = coefficient(attributes["beta"]) if "beta" in attributes else None
        if attributes.get("optional", "") not in ("", "true", "yes", "1"):
            raise InputError("optional takes no value; leave it out for a non-zero coefficient")
        if number(attributes.get("label", "")) is not None:
            self.builder.notes.append("numeric edge labels are not read as coefficients; write beta= to fix one")
        if "invis" in attributes.get("style", "") or attributes.get("arrowhead") == "none":
            self.builder.notes.append("an edge drawn invisible or without an arrowhead is still read as an edge")
        require_room(len(left) * len(right))
        pairs = [(b, a) if arrow == "<-" else (a, b) for a in left for b in right]
        for pair in pairs:
            edge = Edge(*pair, arrow == "<->")
            if self.dot or pair == pairs[-1]:
                edge = replace(edge, label=label, optional="optional" in attributes)
            self.builder.edge(edge)
        if len(pairs) > 1 and not self.dot and attributes.keys() & {"beta", "optional"}:
            self.builder.notes.append(f"as in DAGitty, attributes after a group apply to its last edge only: {edge}")
        for key in sorted(attributes.keys() - {"beta", "optional"}):
            self.pass_over(edge.key, key, attributes[key])

    def pass_over(self, owner: str, key: str, value: str) -> None:
        if key == "form":
            raise InputError(f"form={value!r} on {owner} cannot be honoured: models here are linear; use beta=")
        if not DECORATION.fullmatch(key):
            self.builder.notes.append(f"the attribute {key!r} on {owner} has no meaning here and is ignored")


def position(value: str) -> tuple[float, float]:
    try:
        x, y = map(float, value.split(","))
    except ValueError:
        x = y = math.nan
    if not (abs(x) < 1e9 and abs(y) < 1e9):
        raise InputError(f"the position {value!r} is not two numbers, x,y")
    return x, y
