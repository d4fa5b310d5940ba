"""The truth value of a comparison, given a way to learn the sign of a rational function.

A witness answers those questions by exact arithmetic. A proof follows every possible answer.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from flint import fmpq

from semproof.algebra.ratios import NOUGHT, Ratio, Ring, constant
from semproof.kernel.signs import NEG, POS, RELATIONS, ZERO
from semproof.language.syntax import Expr, Leaf, Number, Op, exponent_of, walk

Ask = Callable[[Ratio, int], bool]


class Undefined(Exception):
    """A denominator is zero."""


def square_roots(*exprs: Expr) -> list[Op]:
    """Each needs a ring variable. Inner roots come first."""
    return list(dict.fromkeys(p for expr in exprs for p in walk(expr) if isinstance(p, Op) and p.name == "sqrt"))


class Evaluation:
    def __init__(self, ring: Ring, value: Callable[[Leaf], Ratio], roots: Mapping[Op, int], ask: Ask) -> None:
        self.ring, self.value, self.roots, self.ask = ring, value, roots, ask
        self.radicands: dict[int, Ratio] = {}

    def compare(self, comparison: Op) -> bool | None:
        """None where the comparison is undefined."""
        inner = [side.args[0] if isinstance(side, Op) and side.name == "abs" else side for side in comparison.args]
        try:
            left, right = map(self.term, inner)
        except Undefined:
            return None
        if left is None or right is None:
            return False
        signs, is_abs = RELATIONS[comparison.name], [a is not b for a, b in zip(inner, comparison.args)]
        if not any(is_abs):
            return self.has(self.ring.sum([left, -right]), signs)
        # Sides that are not negative compare as their squares do, which saves a split on each sign.
        for side, is_size, difference in zip((left, right), is_abs, (NEG, POS)):
            if not is_size and self.has(side, NEG):
                return bool(signs & difference)
        return self.has(self.ring.sum([left, -right]) * self.ring.sum([left, right]), signs)

    def term(self, expr: Expr) -> Ratio | None:
        """None if it takes the square root of a negative number. Such a term is no zero denominator."""
        if isinstance(expr, Number):
            return constant(expr.value)
        if isinstance(expr, Leaf):
            return self.value(expr)
        assert isinstance(expr, Op)
        args = [value for arg in expr.args if (value := self.term(arg)) is not None]
        if len(args) < len(expr.args):
            return None
        first, *rest = args
        match expr.name:
            case "+":
                return self.ring.sum(args)
            case "*":
                return math.prod(rest, start=first)
            case "neg":
                return -first
            case "inv" | "^":
                exponent = -1 if expr.name == "inv" else exponent_of(expr)
                if exponent < 0 and self.has(first, ZERO):
                    raise Undefined
                return first**exponent
            case "abs":
                return -first if self.has(first, NEG) else first
            case "sign":
                return constant(Fraction(0 if self.has(first, ZERO) else 1 if self.has(first, POS) else -1))
            case "sqrt":
                return self._root(self.roots[expr], first)
        for other in rest:
            if self.has(self.ring.sum([other, -first]), POS if expr.name == "max" else NEG):
                first = other
        return first

    def _root(self, variable: int, radicand: Ratio) -> Ratio | None:
        if self.has(radicand, ZERO):
            return NOUGHT
        if self.has(radicand, NEG):
            return None
        scale = radicand.scale
        if not radicand.powers and scale.p.is_square() and scale.q.is_square():
            return Ratio(fmpq(scale.p.isqrt(), scale.q.isqrt()))
        self.radicands[variable] = radicand
        return self.ring.factor(variable)

    def has(self, ratio: Ratio, signs: int) -> bool:
        return self.ask(self._without_roots(ratio), signs)

    def _without_roots(self, ratio: Ratio) -> Ratio:
        """A function of the same sign in which no square root is left."""
        for factor, exponent in sorted(ratio.powers.items() if self.radicands else (), key=self._text):
            if roots := self.radicands.keys() & self.ring.variables[factor]:
                same_sign = self._eliminate(factor, max(roots))
                ratio = ratio / self.ring.factor(factor) ** exponent * same_sign ** abs(exponent)
        return ratio

    def _text(self, power: tuple[int, int]) -> str:
        return self.ring.texts[power[0]]

    def _eliminate(self, factor: int, root: int) -> Ratio:
        """a + b*sqrt(r) has the sign of a if b agrees with it, and else that of a*(a^2 - b^2*r)."""
        ring, radicand = self.ring, self.radicands[root]
        coefficients = ring.coefficients(ring.factors[factor], root)
        terms = [ring.ratio(c) * radicand ** (k // 2) for k, c in enumerate(coefficients)]
        a, b = ring.sum(terms[0::2]), ring.sum(terms[1::2])
        like_a, like_b = self._without_roots(a), self._without_roots(b)
        if self.ask(like_a, ZERO):
            return like_b
        if self.ask(like_b, ZERO) or self.ask(like_a * like_b, POS):
            return like_a
        return like_a * self._without_roots(ring.sum([a * a, -(b * b * radicand)]))
