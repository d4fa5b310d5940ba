"""The syntax tree of claims, and the four kinds of leaf that every claim is lowered to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CONNECTIVES = ("not", "and", "or", "implies", "iff")
GRAPH_CONDITIONS = ("connected", "separated", "adjusts", "parent", "ancestor")


@dataclass(frozen=True, slots=True)
class Op:
    """Arithmetic, a comparison or a connective. `+`, `*`, `and` and `or` take any number of arguments."""

    name: str
    args: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction


@dataclass(frozen=True, slots=True)
class Name:
    """A coefficient's label or a `let` name."""

    text: str


@dataclass(frozen=True, slots=True)
class Coef:
    tail: str
    head: str
    bidirected: bool


@dataclass(frozen=True, slots=True)
class EveryCoef:
    """`coef(*)`."""


Combination = tuple[tuple[Fraction, str], ...]
Operand = str | Combination


@dataclass(frozen=True, slots=True)
class Query:
    """A quantity such as `beta(Y,X|Z)`, or a graph condition."""

    name: str
    args: tuple[Operand, ...]
    given: tuple[Operand, ...] = ()


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str


@dataclass(frozen=True, slots=True)
class ErrorVariance:
    node: str


@dataclass(frozen=True, slots=True)
class Cov:
    """A partial covariance or variance. Build it with `cov`, which puts it in one canonical form."""

    a: str
    b: str
    given: frozenset[str]


@dataclass(frozen=True, slots=True)
class Effect:
    y: str
    x: str


Leaf = Parameter | ErrorVariance | Cov | Effect
Expr = Op | Number | Name | Coef | EveryCoef | Query | Leaf


@dataclass(frozen=True, slots=True)
class Claim:
    """A formula, with the names and the condition of its `forall` if it has one."""

    body: Expr
    nodes: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    where: Expr = Op("and", ())

    @property
    def is_quantified(self) -> bool:
        return bool(self.nodes or self.sets)


ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))
TRUE, FALSE = Op("and", ()), Op("or", ())


def op(name: str, *args: Expr) -> Op:
    return Op(name, args)


def joined(name: str, args: "list[Expr]") -> Expr:
    """A sum, product, conjunction or disjunction of any length."""
    if len(args) == 1:
        return args[0]
    return Op(name, tuple(args)) if args or name in CONNECTIVES else ZERO if name == "+" else ONE


def minus(a: Expr, b: Expr) -> Op:
    return op("+", a, op("neg", b))


def over(a: Expr, b: Expr) -> Op:
    return op("*", a, op("inv", b))


def power(base: Expr, exponent: int) -> Op:
    return op("^", base, Number(Fraction(exponent)))


def exponent_of(term: Op) -> int:
    assert isinstance(term.args[1], Number)
    return int(term.args[1].value)


def cov(a: str, b: str, given: frozenset[str] = frozenset()) -> Cov:
    return Cov(a, b, given) if a <= b else Cov(b, a, given)


def var(node: str, given: frozenset[str] = frozenset()) -> Cov:
    return Cov(node, node, given)


def is_formula(expr: Expr) -> bool:
    return isinstance(expr, Op | Query) and expr.name in (*COMPARISONS, *CONNECTIVES, *GRAPH_CONDITIONS)


def walk(expr: Expr) -> Iterator[Expr]:
    """Every subexpression, inner ones first."""
    if isinstance(expr, Op):
        for arg in expr.args:
            yield from walk(arg)
    yield expr


def leaves(*exprs: Expr) -> list[Leaf]:
    return list(dict.fromkeys(part for expr in exprs for part in walk(expr) if isinstance(part, Leaf)))


def divisors(expr: Expr) -> list[Expr]:
    """What the expression divides by, as it is written."""
    parts = (part for part in walk(expr) if isinstance(part, Op))
    return list(dict.fromkeys(p.args[0] for p in parts if p.name == "inv" or (p.name == "^" and exponent_of(p) < 0)))


def mapped(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`expr` with `change` applied to everything that is not an operation."""
    return Op(expr.name, tuple(mapped(arg, change) for arg in expr.args)) if isinstance(expr, Op) else change(expr)


def names_in(*operands: Operand) -> list[str]:
    return [name for o in operands for name in ([o] if isinstance(o, str) else [node for _, node in o])]


def nodes_in(expr: Expr) -> list[str]:
    """The nodes that an expression names itself, without looking inside an operation."""
    match expr:
        case Query():
            return names_in(*expr.args, *expr.given)
        case Coef():
            return [expr.tail, expr.head]
        case Cov():
            return [expr.a, expr.b, *sorted(expr.given)]
        case Effect():
            return [expr.y, expr.x]
        case ErrorVariance():
            return [expr.node]
    return []
