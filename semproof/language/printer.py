"""Syntax trees back to text that parses to the same meaning."""

from fractions import Fraction

from semproof.language.syntax import (
    COMPARISONS,
    TRUE,
    Claim,
    Coef,
    Cov,
    Effect,
    ErrorVariance,
    Expr,
    Name,
    Number,
    Op,
    Operand,
    Parameter,
    Query,
)
from semproof.text import quote

BINDING = {"iff": 1, "implies": 2, "or": 3, "and": 4, "not": 5, "+": 7, "*": 8, "inv": 8, "neg": 8, "^": 10}
BINDING |= dict.fromkeys(COMPARISONS, 6)
ATOM = 11


def show_claim(claim: Claim) -> str:
    if not claim.is_quantified:
        return show(claim.body)
    binders = ", ".join([*map(quote, claim.nodes), *("{" + quote(name) + "}" for name in claim.sets)])
    return f"forall {binders}{f' where {show(claim.where)}' * (claim.where != TRUE)}: {show(claim.body)}"


def show(expr: Expr, context: int = 0) -> str:
    """The text of `expr`, in parentheses if it binds more loosely than `context`."""
    match expr:
        case Op():
            text, binding = _operation(expr), BINDING.get(expr.name, ATOM) if expr.args else BINDING["=="]
        case Number(value):
            text = _number(value)
            binding = BINDING["*"] if value < 0 or "/" in text else ATOM
        case _:
            text, binding = _leaf(expr), ATOM
    return f"({text})" if binding < context else text


def _number(value: Fraction) -> str:
    """Decimals stay decimals where that is exact and the fraction would be the longer to read."""
    for places in range(1, 13):
        if value.denominator > 4 and (scaled := abs(value) * 10**places).denominator == 1:
            digits = str(scaled).rjust(places + 1, "0")
            decimal = f"{'-' * (value < 0)}{digits[:-places]}.{digits[-places:]}"
            return min(decimal, str(value), key=len)
    return str(value)


def _operation(expr: Op) -> str:
    name, args = expr.name, expr.args
    binding = BINDING.get(name, 0)
    if not args:
        return "0 == 0" if name == "and" else "0 != 0"
    match name:
        case "+":
            return show(args[0], binding) + "".join(_joint(arg, "neg", " - ", " + ", binding + 1) for arg in args[1:])
        case "*":
            return show(args[0], binding) + "".join(_joint(arg, "inv", "/", "*", binding + 1) for arg in args[1:])
        case "neg":
            return "-" + show(args[0], binding)
        case "inv":
            return "1/" + show(args[0], binding + 1)
        case "^":
            return f"{show(args[0], ATOM)}^{show(args[1])}"
        case "and" if len(args) == 2 and (chain := _chain(*args)):
            return chain
        case "not":
            return "not " + show(args[0], binding)
    if name in BINDING:
        return f" {name} ".join(show(arg, binding + 1) for arg in args)
    return f"{name}({', '.join(map(show, args))})"


def _chain(first: Expr, second: Expr) -> str | None:
    """a < b and b < c as a < b < c."""
    if isinstance(first, Op) and isinstance(second, Op) and {first.name, second.name} <= {*COMPARISONS}:
        last = show(second.args[1], BINDING["+"])
        return f"{show(first)} {second.name} {last}" if first.args[1] == second.args[0] else None
    return None


def _joint(arg: Expr, inverse: str, inverse_mark: str, mark: str, context: int) -> str:
    if isinstance(arg, Op) and arg.name == inverse:
        return inverse_mark + show(arg.args[0], context)
    return mark + show(arg, context)


def _leaf(expr: Expr) -> str:
    match expr:
        case Name(text):
            return quote(text)
        case Parameter(name):
            return f"coef({name})" if "->" in name else quote(name)
        case Coef(tail, head, bidirected):
            return f"coef({quote(tail)}{'<->' if bidirected else '->'}{quote(head)})"
        case Query(name, args, given):
            return f"{name}({','.join(map(_operand, args))}{'|' * bool(given)}{','.join(map(_operand, given))})"
        case Cov(a, b, members):
            return _leaf(Query("var" if a == b else "cov", (a,) if a == b else (a, b), tuple(sorted(members))))
        case Effect(y, x):
            return _leaf(Query("effect", (y, x)))
        case ErrorVariance(node):
            return _leaf(Query("errvar", (node,)))
    return "coef(*)"


def _operand(operand: Operand) -> str:
    if isinstance(operand, str):
        return quote(operand)
    terms = [f"{'-' if w < 0 else '+'} {f'{_number(abs(w))}*' * (abs(w) != 1)}{quote(node)}" for w, node in operand]
    return " ".join(terms).removeprefix("+ ")
