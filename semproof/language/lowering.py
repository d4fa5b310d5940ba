"""The meaning of each quantity and connective, in terms of the four core leaves.

A core formula is built from `and` and `or` over comparisons and negated comparisons.
"""

from fractions import Fraction
from functools import cache
from itertools import product

from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.paths import adjusts, descendants, separated
from semproof.errors import InputError
from semproof.language.printer import show
from semproof.language.syntax import (
    COMPARISONS,
    FALSE,
    GRAPH_CONDITIONS,
    ONE,
    TRUE,
    ZERO,
    Coef,
    Combination,
    Effect,
    ErrorVariance,
    EveryCoef,
    Expr,
    Name,
    Number,
    Op,
    Operand,
    Parameter,
    Query,
    cov,
    divisors,
    joined,
    mapped,
    minus,
    names_in,
    op,
    over,
    walk,
)

MAX_COMBINED_CONTROLS = 4


def lower(expr: Expr, diagram: Diagram) -> Expr:
    match expr:
        case Op("not", (inner,)):
            return negation(lower(inner, diagram))
        case Op("implies", (premise, conclusion)):
            return op("or", negation(lower(premise, diagram)), lower(conclusion, diagram))
        case Op("iff", (left, right)):
            a, b = lower(left, diagram), lower(right, diagram)
            return op("and", op("or", negation(a), b), op("or", negation(b), a))
        case Op(name) if name in COMPARISONS and EveryCoef() in walk(expr):
            return Op("and", tuple(lower(_about(expr, edge), diagram) for edge in diagram.edges))
        case Op("<" | "<=" | ">" | ">=") if (parts := _without_extreme(expr)) is not None:
            return lower(parts, diagram)
        case Op(name, args):
            return Op(name, tuple(lower(arg, diagram) for arg in args))
        case Name(text):
            return Parameter(text)
        case Coef(tail, head, bidirected):
            edge = diagram.edge(tail, head, bidirected=bidirected)
            return coefficient(edge) if edge else ZERO
        case EveryCoef():
            raise InputError("coef(*) belongs inside a comparison")
        case Query(name) if name in GRAPH_CONDITIONS:
            return TRUE if graph_fact(expr, diagram) else FALSE
        case Query():
            return quantity(expr)
    return expr


def _about(comparison: Expr, edge: Edge) -> Expr:
    return mapped(comparison, lambda part: coefficient(edge) if part == EveryCoef() else part)


def _without_extreme(comparison: Op) -> Op | None:
    """max(a, b) < c as a < c and b < c, which spares a proof the cases of which is larger."""
    for side, extreme in enumerate(comparison.args):
        if isinstance(extreme, Op) and extreme.name in ("min", "max") and is_always_real(extreme):
            is_smaller = (side == 0) == ("<" in comparison.name)
            sides = ((arg, comparison.args[1]) if side == 0 else (comparison.args[0], arg) for arg in extreme.args)
            parts = (Op(comparison.name, pair) for pair in sides)
            return op("and" if is_smaller == (extreme.name == "max") else "or", *parts)
    return None


def is_always_real(expr: Expr) -> bool:
    """Judged by its form, which has to give one answer for 0.25 and for 1/4."""
    is_partial = any(isinstance(part, Op | Query) and part.name in ("sqrt", "iv") for part in walk(expr))
    return not is_partial and all(map(_is_nonzero_constant, divisors(expr)))


def _is_nonzero_constant(term: Expr) -> bool:
    if isinstance(term, Op):
        return term.name in ("*", "inv", "neg") and all(map(_is_nonzero_constant, term.args))
    return isinstance(term, Number) and term != ZERO


def coefficient(edge: Edge) -> Expr:
    return Number(edge.label) if isinstance(edge.label, Fraction) else Parameter(edge.label or edge.key)


def negation(formula: Expr) -> Expr:
    """The core formula that is true exactly where this one is false."""
    assert isinstance(formula, Op)
    if formula.name in ("and", "or"):
        return Op("or" if formula.name == "and" else "and", tuple(map(negation, formula.args)))
    return formula.args[0] if formula.name == "not" else op("not", formula)


def not_false(formula: Expr) -> Expr:
    """The core formula that is true where this one is true or undefined, and false elsewhere."""
    assert isinstance(formula, Op)
    if formula.name in ("and", "or"):
        return Op(formula.name, tuple(map(not_false, formula.args)))
    return joined("or", [formula, *(op("==", divisor, ZERO) for divisor in divisors(formula))])


def flattened(name: str, *formulas: Expr) -> list[Expr]:
    """The conjuncts or the disjuncts of core formulas."""
    parts: list[Expr] = []
    for formula in formulas:
        is_nested = isinstance(formula, Op) and formula.name in ("and", "or") and len(formula.args) == 1
        if isinstance(formula, Op) and (formula.name == name or is_nested):
            parts += flattened(name, *formula.args)
        else:
            parts.append(formula)
    return parts


def graph_fact(query: Query, diagram: Diagram) -> bool:
    (a, b), given = names_in(*query.args), names_in(*query.given)
    match query.name:
        case "parent":
            return a in diagram.parents[b]
        case "ancestor":
            return a != b and b in descendants(diagram, [a])
        case "adjusts":
            return adjusts(diagram, a, b, given)
    return separated(diagram, a, [b], given) == (query.name == "separated")


def quantity(query: Query) -> Expr:
    args, given = query.args, tuple(dict.fromkeys(query.given))
    y, x = args[0], args[min(1, len(args) - 1)]
    if not all(isinstance(operand, str) for operand in (*args, *given)):
        _require_independent(query, given)
    match query.name:
        case "errvar":
            return ErrorVariance(names_in(y)[0])
        case "cov" | "var":
            return _cov(y, x, given)
        case "corr":
            return over(_cov(y, x, given), op("sqrt", op("*", _cov(y, y, given), _cov(x, x, given))))
        case "beta":
            return over(_cov(y, x, given), _cov(x, x, given))
        case "effect":
            return joined("+", [_weighted(weight, Effect(node, names_in(x)[0])) for weight, node in _terms(y)])
        case "bias":
            return minus(quantity(Query("beta", args, given)), quantity(Query("effect", args)))
        case "iv":
            return over(_cov(args[2], y, given), _cov(args[2], x, given))
        case "r2":
            return minus(ONE, over(_cov(y, y, (*args[1:], *given)), _cov(y, y, given)))
    return over(_cov(y, y, (x, *given)), _cov(x, x, given))


def _terms(operand: Operand) -> Combination:
    return ((Fraction(1), operand),) if isinstance(operand, str) else operand


def _weighted(weight: Fraction, term: Expr) -> Expr:
    return term if weight == 1 else op("*", Number(weight), term)


def _cov(a: Operand, b: Operand, given: tuple[Operand, ...]) -> Expr:
    """Covariance is bilinear, and conditioning on a combination is one more Schur complement."""
    nodes = frozenset(o for o in given if isinstance(o, str))
    combined = [o for o in dict.fromkeys(given) if not isinstance(o, str)]
    if not combined:
        pairs = [(v * w, p, q) for (v, p), (w, q) in product(_terms(a), _terms(b)) if not {p, q} & nodes]
        return joined("+", [_weighted(weight, cov(p, q, nodes)) for weight, p, q in pairs])

    @cache
    def partial(p: Operand, q: Operand, count: int) -> Expr:
        if count == 0:
            return _cov(p, q, tuple(nodes))
        z = combined[count - 1]
        explained = over(op("*", partial(p, z, count - 1), partial(q, z, count - 1)), partial(z, z, count - 1))
        return minus(partial(p, q, count - 1), explained)

    return partial(a, b, len(combined))


def _require_independent(query: Query, given: tuple[Operand, ...]) -> None:
    """Combinations can put a variable on both sides of the bar without naming it twice."""
    from flint import fmpq, fmpq_mat

    regressors = query.args[1:] if query.name in ("r2", "avar") else ()
    controls = tuple(dict.fromkeys((*given, *regressors)))
    if sum(not isinstance(o, str) for o in controls) > MAX_COMBINED_CONTROLS:
        raise InputError(f"{show(query)}: past the limit of {MAX_COMBINED_CONTROLS} combinations among the controls")
    nodes = sorted(set(names_in(*query.args, *given)))
    for operands in [controls, *((*given, arg) for arg in query.args)]:
        weights = [{node: fmpq(w.numerator, w.denominator) for w, node in _terms(o)} for o in operands]
        if operands and fmpq_mat([[row.get(n, fmpq(0)) for n in nodes] for row in weights]).rank() < len(operands):
            raise InputError(f"{show(query)}: a combination here is determined by the controls")
