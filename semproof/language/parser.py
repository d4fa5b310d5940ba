"""Text to syntax trees. Names are checked against a diagram later, in `scope`."""

import re
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from lark import Token

from semproof.errors import MAX_EXPONENT, InputError, error_at, suggestion
from semproof.language.syntax import (
    GRAPH_CONDITIONS,
    TRUE,
    Claim,
    Coef,
    EveryCoef,
    Expr,
    Name,
    Number,
    Op,
    Operand,
    Query,
    is_formula,
    joined,
    op,
    power,
    walk,
)
from semproof.parsing import Node, parse, start, subtrees, tokens
from semproof.text import normalized, number, unquote

GRAMMAR = r"""
start: [forall] iff
forall: "forall" binder ("," binder)* ["where" iff] ":"
binder: _name | "{" _name "}" -> set_binder
?iff: implies | iff "iff" implies
?implies: or | or "implies" implies
?or: and ("or" and)*
?and: not ("and" not)*
?not: comparison | "not" not -> not_
?comparison: sum (RELATION sum)*
?sum: product ((PLUS | MINUS) product)*
?product: unary ((TIMES | OVER) unary)*
?unary: power | MINUS unary -> negative | PLUS unary -> positive
?power: atom | atom "^" unary
?atom: _name -> word | "(" iff ")" | call | coef
call: WORD "(" arguments ("|" arguments?)? ")"
arguments: iff ("," iff)*
coef: _COEF (_name ARROW _name | TIMES) ")"
_name: WORD | STRING
_COEF.2: /coef\s*\(/
WORD: /([0-9]+(\.[0-9]*)?|\.[0-9]+)[eE][+-][0-9]+|[\w.]+/
RELATION: "==" | "!=" | "<=" | ">=" | "<" | ">"
ARROW: "<->" | "->" | "<-"
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
%ignore /\s+|#[^\n]*/
"""
NAMED_CLAIMS = {
    "sign-preservation": "forall X, Y, {Z}, {W} where connected(X,Y|Z) and connected(X,Y|Z,W): "
    "sign(cov(X,Y|Z)) == sign(cov(X,Y|Z,W))",
    "deflation": "forall X, Y, {Z} where connected(X,Y): abs(cov(X,Y|Z)) <= abs(cov(X,Y))",
}
# Each query with the form of its arguments.
QUERIES = {"cov": "X,Y|Z", "var": "X|Z", "corr": "X,Y|Z", "beta": "Y,X|Z", "effect": "Y,X", "bias": "Y,X|Z"}
QUERIES |= {"iv": "Y,X,Z|W", "r2": "Y,A|Z", "avar": "Y,X|Z", "errvar": "X"}
QUERIES |= {"connected": "X,Y|Z", "separated": "X,Y|Z", "adjusts": "Y,X|Z", "parent": "A,B", "ancestor": "A,B"}
FUNCTIONS = ("abs", "sign", "sqrt", "min", "max")
HINTS = {"=": "write == to compare", "*": "write ^ for a power", "&": "write and", "'": "names take double quotes"}

Part = Node | Token


@lru_cache(maxsize=1024)
def parse_claim(text: str) -> Claim:
    text = normalized(NAMED_CLAIMS.get(text.strip(), text))
    if re.fullmatch(r"\s*[A-Za-z]{4,}([-_ ][A-Za-z]{4,})?\s*", text):
        raise InputError(f"{text.strip()!r} is neither a comparison nor a named claim{suggestion(text, NAMED_CLAIMS)}")
    quantifier, body = _parse(text).children
    reader = _Reader(text)
    if not quantifier:
        return Claim(reader.formula(body))
    assert not isinstance(quantifier, Token)
    *binders, where = quantifier.children
    bound: dict[str, bool] = {}
    for binder in binders:
        assert not isinstance(binder, Token)
        if (name := unquote(tokens(binder)[0])) in bound:
            raise reader.error(binder, f"{name} is bound twice")
        bound[name] = binder.data == "set_binder"
    condition = reader.formula(where) if where else TRUE
    if where and not all(is_formula(part) for part in walk(condition)):
        raise reader.error(where, "`where` takes graph conditions only; put a comparison before `implies`")
    nodes, sets = (tuple(name for name in bound if bound[name] == is_set) for is_set in (False, True))
    return Claim(reader.formula(body), nodes, sets, condition)


def parse_formula(text: str) -> Expr:
    if (claim := parse_claim(text)).is_quantified:
        raise InputError("`forall` is not allowed here")
    return claim.body


@lru_cache(maxsize=1024)
def parse_term(text: str) -> Expr:
    text = normalized(text)
    quantifier, body = _parse(text).children
    if quantifier:
        raise InputError("expected a quantity such as bias(Y,X|Z), not a `forall`")
    return _Reader(text).term(body)


def _parse(text: str) -> Node:
    return parse(GRAMMAR, text, lambda _, at: f"; {HINTS[text[at]]}" if text[at : at + 1] in HINTS else "")


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text

    def error(self, part: Part, cause: str) -> InputError:
        return error_at(self.text, start(part), cause)

    def formula(self, part: Part) -> Expr:
        if not is_formula(expr := self.read(part)):
            raise self.error(part, "this is a term where a claim belongs; compare it with something, as in `... > 0`")
        return expr

    def term(self, part: Part) -> Expr:
        if is_formula(expr := self.read(part)):
            raise self.error(part, "this is a claim where a term belongs")
        return expr

    def read(self, tree: Part) -> Expr:
        assert not isinstance(tree, Token)
        parts, marks = subtrees(tree), tokens(tree)
        match tree.data:
            case "iff" | "implies" | "or" | "and" | "not_":
                return Op(str(tree.data).rstrip("_"), tuple(map(self.formula, parts)))
            case "comparison":
                pairs = pairwise(map(self.term, parts))
                return joined("and", [Op(str(mark), pair) for mark, pair in zip(marks, pairs)])
            case "sum" | "product":
                name, inverse = ("+", "neg") if tree.data == "sum" else ("*", "inv")
                first, *rest = map(self.term, parts)
                return op(name, first, *(t if mark == name else op(inverse, t) for mark, t in zip(marks, rest)))
            case "negative":
                return op("neg", self.term(parts[0]))
            case "positive":
                return self.term(parts[0])
            case "power":
                return power(self.term(parts[0]), self.exponent(parts[1]))
            case "word":
                return self.word(marks[0])
            case "coef" if len(marks) == 1:
                return EveryCoef()
            case "coef":
                tail, arrow, head = map(unquote, marks)
                return Coef(head, tail, False) if arrow == "<-" else Coef(tail, head, arrow == "<->")
        return self.call(marks[0], [subtrees(arguments) for arguments in parts])

    def word(self, token: Token) -> Expr:
        try:
            value = number(token)
        except InputError as error:
            raise self.error(token, str(error)) from None
        return Name(unquote(token)) if value is None else Number(value)

    def exponent(self, part: Node) -> int:
        match self.term(part):
            case Number(value) if value.denominator == 1:
                exponent = int(value)
            case Op("neg", (Number(value),)) if value.denominator == 1:
                exponent = -int(value)
            case _:
                raise self.error(part, "an exponent is a whole number; use sqrt for a root")
        if abs(exponent) > MAX_EXPONENT:
            raise self.error(part, f"the exponent is past the limit of {MAX_EXPONENT}")
        return exponent

    def call(self, token: Token, sides: list[list[Node]]) -> Expr:
        name, args, given = str(token), sides[0], sides[1] if len(sides) > 1 else []
        if name in FUNCTIONS:
            if given or (len(args) > 1 and name not in ("min", "max")):
                raise self.error(token, f"{name} takes {'terms' if name in ('min', 'max') else 'one term'}, and no bar")
            return Op(name, tuple(map(self.term, args)))
        if name not in QUERIES:
            raise self.error(token, f"unknown function {name!r}{suggestion(name, [*QUERIES, *FUNCTIONS, 'coef'])}")
        form, bar, _ = QUERIES[name].partition("|")
        arity = form.count(",") + 1
        if (len(args) < arity if name == "r2" else len(args) != arity) or (given and not bar):
            raise self.error(token, f"write it as {name}({QUERIES[name]})")
        query = Query(name, tuple(map(self.operand, args)), tuple(map(self.operand, given)))
        # An intervention sets a node, and only a node has an error term or a place in the graph.
        single = {"effect": query.args[1:], "bias": query.args[1:], "errvar": query.args}.get(name, ())
        if not all(isinstance(o, str) for o in (query.args + query.given if name in GRAPH_CONDITIONS else single)):
            raise self.error(token, f"{name} needs a single node here, not a combination; quote a name with a hyphen")
        return query

    def operand(self, part: Node) -> Operand:
        if part.data == "word":
            return unquote(tokens(part)[0])
        weights = self.linear(self.term(part), part)
        combination = tuple((weight, node) for node, weight in weights.items() if node and weight)
        if not combination or weights.get(""):
            raise self.error(part, "expected a node or a combination of nodes, such as Y - 0.5*P")
        return combination

    def linear(self, expr: Expr, part: Node) -> dict[str, Fraction]:
        """The weight of each node, with the constant under the empty name."""
        forms = [self.linear(arg, part) for arg in expr.args] if isinstance(expr, Op) else []
        varying = [form for form in forms if form.keys() != {""}]
        match expr:
            case Number(value):
                return {"": value}
            case Name(text):
                return {text: Fraction(1)}
            case Op("+" | "neg" as name):
                total: dict[str, Fraction] = defaultdict(Fraction)
                for node, weight in (item for form in forms for item in form.items()):
                    total[node] += weight if name == "+" else -weight
                return total
            case Op("inv") if not varying and forms[0][""]:
                return {"": 1 / forms[0][""]}
            case Op("*") if len(varying) <= 1:
                scale = Fraction(1)
                for form in forms:
                    scale *= form[""] if form.keys() == {""} else 1
                return {node: weight * scale for node, weight in (varying or [{"": Fraction(1)}])[0].items()}
        raise self.error(part, "expected a node or a combination of nodes with numeric weights, such as Y - 0.5*P")
