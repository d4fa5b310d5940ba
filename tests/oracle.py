"""A second implementation of the semantics, by matrix inversion. It shares only the parser with the product."""

import operator
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import reduce

from semproof import load
from semproof.language.parser import parse_formula, parse_term
from semproof.language.syntax import Coef, EveryCoef, Name, Number, Query, mapped, walk

TINY = Fraction(1, 10**60)
RELATIONS = {"==": [0], "!=": [-1, 1], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1]}


def inverse(matrix):
    size = len(matrix)
    rows = [[*map(Fraction, row), *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for i in range(size):
        pivot = next(k for k in range(i, size) if rows[k][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [x / rows[i][i] for x in rows[i]]
        rows = [row if k == i else [x - row[i] * y for x, y in zip(row, rows[i])] for k, row in enumerate(rows)]
    return [row[size:] for row in rows]


def times(*matrices):
    return reduce(lambda a, b: [[sum(map(operator.mul, row, col)) for col in zip(*b)] for row in a], matrices)


def transposed(matrix):
    return [list(column) for column in zip(*matrix)]


def is_positive_definite(matrix):
    while matrix and matrix[0][0] > 0:
        matrix = [[x - row[0] * y / matrix[0][0] for x, y in zip(row[1:], matrix[0][1:])] for row in matrix[1:]]
    return not matrix


def number(value):
    """A JSON number; an irrational one to 90 digits."""
    if not isinstance(value, dict):
        return Fraction(value)
    low, high = map(Fraction, value["interval"])

    def is_positive(x):
        return sum(Fraction(c) * x**k for k, c in enumerate(value["poly"])) > 0

    assert is_positive(low) != is_positive(high)
    for _ in range(300):
        middle = (low + high) / 2
        low, high = (middle, high) if is_positive(middle) == is_positive(low) else (low, middle)
    return low


class Model:
    def __init__(self, diagram, witness):
        self.diagram = diagram = load(diagram)
        self.values = values = {key: number(value) for key, value in witness.items()}
        self.is_exact = not any(isinstance(value, dict) for value in witness.values())
        self.nodes = nodes = list(diagram.nodes)
        structure = [[Fraction(a == b) for b in nodes] for a in nodes]
        self.omega = [[values[a] if a == b else Fraction(0) for b in nodes] for a in nodes]
        for edge in diagram.edges:
            tail, head = nodes.index(edge.tail), nodes.index(edge.head)
            if edge.bidirected:
                self.omega[tail][head] = self.omega[head][tail] = values[edge.key]
            else:
                structure[head][tail] = -values[edge.key]
        self.effects = inverse(structure)
        self.sigma = times(self.effects, self.omega, transposed(self.effects))
        self.labels = {edge.label: values[edge.key] for edge in diagram.edges if isinstance(edge.label, str)}

    def sign(self, x):
        return 0 if not self.is_exact and abs(x) < TINY else (x > 0) - (x < 0)

    def is_admissible(self, standardized=False, assume=()):
        edges = self.diagram.edges
        wanted = [self.labels.get(e.label, e.label) for e in edges]
        return (
            all(w is None or not self.sign(self.values[e.key] - w) for e, w in zip(edges, wanted))
            and all(e.optional or self.sign(self.values[e.key]) for e in edges)
            and is_positive_definite(self.omega)
            and not (standardized and any(self.sign(row[i] - 1) for i, row in enumerate(self.sigma)))
            and all(self.truth(text) for text in assume)
        )

    def row(self, operand):
        weights = {operand: 1} if isinstance(operand, str) else {node: weight for weight, node in operand}
        return [weights.get(node, 0) for node in self.nodes]

    def cov(self, a, b, given=()):
        left, right, controls = [self.row(a)], transposed([self.row(b)]), [*map(self.row, dict.fromkeys(given))]
        value = times(left, self.sigma, right)[0][0]
        if controls:
            across = times(self.sigma, transposed(controls))
            value -= times(left, across, inverse(times(controls, across)), controls, self.sigma, right)[0][0]
        return value

    def root(self, x):
        if self.sign(x) < 0:
            return None
        self.is_exact = False
        with localcontext(prec=120):
            return Fraction((Decimal(x.numerator) / x.denominator).sqrt()) if self.sign(x) else Fraction(0)

    def quantity(self, name, args, given):
        y, x = args[0], args[min(1, len(args) - 1)]
        formulas = {
            "errvar": lambda: self.values[y],
            "cov": lambda: self.cov(y, x, given),
            "var": lambda: self.cov(y, y, given),
            "corr": lambda: self.cov(y, x, given) / self.root(self.cov(x, x, given) * self.cov(y, y, given)),
            "beta": lambda: self.cov(y, x, given) / self.cov(x, x, given),
            "effect": lambda: times([self.row(y)], self.effects, transposed([self.row(x)]))[0][0],
            "bias": lambda: formulas["beta"]() - formulas["effect"](),
            "iv": lambda: self.divide(self.cov(args[2], y, given), self.cov(args[2], x, given)),
            "r2": lambda: 1 - self.cov(y, y, (*args[1:], *given)) / self.cov(y, y, given),
            "avar": lambda: self.cov(y, y, (x, *given)) / self.cov(x, x, given),
        }
        return formulas[name]()

    def divide(self, a, b):
        return a / (b if self.sign(b) else 0)

    def term(self, expr):
        match expr:
            case Number(value):
                return value
            case Name(text):
                return self.labels[text]
            case Coef(tail, head, bidirected):
                return self.values[self.diagram.edge(tail, head, bidirected=bidirected).key]
            case Query(name, args, given):
                return self.quantity(name, args, given)
        args = [self.term(arg) for arg in expr.args]
        if None in args:  # the square root of a negative number
            return None
        if expr.name == "sqrt":
            return self.root(args[0])
        unary = {"neg": operator.neg, "abs": abs, "sign": self.sign}
        if expr.name in unary:
            return Fraction(unary[expr.name](args[0]))
        if expr.name == "inv" or (expr.name == "^" and args[1] < 0):
            return self.divide(1, args[0]) ** (1 if expr.name == "inv" else -args[1])
        return reduce({"+": operator.add, "*": operator.mul, "^": pow, "min": min, "max": max}[expr.name], args)

    def kleene(self, expr):
        """1 for true, 0 for false and 1/2 for undefined."""
        if expr.name in RELATIONS and EveryCoef() in walk(expr):
            values = (Number(self.values[edge.key]) for edge in self.diagram.edges)
            return min(self.kleene(mapped(expr, lambda p, v=v: v if p == EveryCoef() else p)) for v in values)
        if expr.name in RELATIONS:
            try:
                left, right = map(self.term, expr.args)
            except ZeroDivisionError:
                return 0.5
            return int(None not in (left, right) and self.sign(left - right) in RELATIONS[expr.name])
        a, *rest = values = [self.kleene(arg) for arg in expr.args]
        if expr.name in ("and", "or"):
            return min(values) if expr.name == "and" else max(values)
        if expr.name == "not":
            return 1 - a
        return max(1 - a, rest[0]) if expr.name == "implies" else min(max(1 - a, rest[0]), max(a, 1 - rest[0]))

    def truth(self, text):
        return {1: True, 0: False, 0.5: None}[self.kleene(parse_formula(text))]

    def value(self, text):
        return self.term(parse_term(text))


def assert_counterexample(counterexample, witness):
    model = Model(counterexample["diagram"], witness)
    assert model.is_admissible(counterexample["standardized"], counterexample["assume"]), (counterexample, witness)
    assert model.truth(counterexample["claim"]) is False, (counterexample, witness)


def random_models(diagram, random, count, standardized=False, assume=(), sizes=None):
    """The admissible ones among `count` draws of simple numbers, which often cancel."""
    diagram = load(diagram)
    sizes = sizes or [Fraction(x) for x in ("1", "1/2", "1/2", "1/3", "1/4", "3/4", "1/10", "9/10", "2", "3")]
    for _ in range(count):
        labels, values = {}, {}
        for edge in diagram.edges:
            drawn = random.choice(sizes) * random.choice([1, -1, *[0] * edge.optional])
            is_fixed = isinstance(edge.label, Fraction)
            values[edge.key] = edge.label if is_fixed else labels.setdefault(edge.label or edge.key, drawn)
        values |= {node: Fraction(0) if standardized else random.choice(sizes) * 2 for node in diagram.nodes}
        for i, node in enumerate(diagram.nodes if standardized else ()):
            values[node] = 1 - Model(diagram, values).sigma[i][i]
        if (model := Model(diagram, values)).is_admissible(standardized, assume):
            yield model
