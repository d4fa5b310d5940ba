"""Terms as LaTeX mathematics. Names are escaped, so they stay text."""

import re

from semproof.language.printer import show
from semproof.language.syntax import Coef, Cov, Effect, ErrorVariance, Expr, Name, Number, Op, Operand, Parameter, Query

GREEK = re.compile("alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|psi|omega")
ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def _name(name: str) -> str:
    match = re.fullmatch(r"([A-Za-z]+)_?([0-9]*)", name)
    if match and (len(match[1]) == 1 or GREEK.fullmatch(match[1])):
        return "\\" * (len(match[1]) > 1) + match[1] + f"_{{{match[2]}}}" * bool(match[2])
    return r"\textit{" + "".join(ESCAPES.get(c, c) for c in name) + "}"


def _operand(operand: Operand) -> str:
    if isinstance(operand, str):
        return _name(operand)
    terms = (f"{'-' if w < 0 else '+'} {latex(Number(abs(w))) * (abs(w) != 1)}{_name(node)}" for w, node in operand)
    return " ".join(terms).removeprefix("+ ")


def _grouped(expr: Expr, *loose: str) -> str:
    needs_brackets = (isinstance(expr, Op) and expr.name in loose) or (isinstance(expr, Number) and expr.value < 0)
    return rf"\left({latex(expr)}\right)" if needs_brackets else latex(expr)


def latex(expr: Expr) -> str:
    match expr:
        case Number(value):
            size = abs(value)
            return "-" * (value < 0) + (
                str(size) if size.denominator == 1 else rf"\tfrac{{{size.numerator}}}{{{size.denominator}}}"
            )
        case Name(text) | Parameter(text):
            return _name(text)
        case Coef(tail, head, bidirected):
            return (
                rf"\omega_{{{_name(tail)},{_name(head)}}}" if bidirected else rf"b_{{{_name(tail)} \to {_name(head)}}}"
            )
        case Query("errvar", (str(node),)) | ErrorVariance(node):
            return rf"\omega_{{{_name(node)}}}"
        case Query(name, args, given):
            controls = r" \mid " * bool(given) + ", ".join(map(_operand, given))
            return rf"\operatorname{{{name}}}({', '.join(map(_operand, args))}{controls})"
        case Cov(a, b, members):
            return latex(Query("var" if a == b else "cov", (a,) if a == b else (a, b), tuple(sorted(members))))
        case Effect(y, x):
            return latex(Query("effect", (y, x)))
        case Op():
            return _operation(expr)
    return show(expr)


def _operation(expr: Op) -> str:
    first, *rest = expr.args
    match expr.name:
        case "+":
            return latex(first) + "".join(f" - {t[1:]}" if (t := latex(arg))[0] == "-" else f" + {t}" for arg in rest)
        case "*" | "inv":
            factors = expr.args if expr.name == "*" else (expr,)
            bottom = [f.args[0] for f in factors if isinstance(f, Op) and f.name == "inv"]
            top = [f for f in factors if not (isinstance(f, Op) and f.name == "inv")]
            return rf"\frac{{{_product(top)}}}{{{_product(bottom)}}}" if bottom else _product(top)
        case "neg":
            return "-" + _grouped(first, "+", "neg")
        case "^":
            is_plain = isinstance(first, Name | Coef | Query | Cov)
            return (latex(first) if is_plain else rf"\left({latex(first)}\right)") + f"^{{{latex(rest[0])}}}"
        case "sqrt":
            return rf"\sqrt{{{latex(first)}}}"
        case "abs":
            return rf"\left|{latex(first)}\right|"
    return rf"\operatorname{{{expr.name}}}\left({', '.join(map(latex, expr.args))}\right)"


def _product(factors: list[Expr]) -> str:
    if len(factors) <= 1:
        return latex(factors[0]) if factors else "1"
    text = _grouped(factors[0], "+")
    for factor in factors[1:]:
        shown = _grouped(factor, "+", "neg")
        shown = rf"\left({shown}\right)" if shown[0] == "-" else shown
        text += (r" \cdot " if shown[0].isdigit() or shown.startswith(r"\tfrac") else r" \, ") + shown
    return text
