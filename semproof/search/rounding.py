"""From a floating-point model to the simplest exact numbers that still work."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np

from semproof.search.margins import Floats
from semproof.search.sampling import Sampler, complexity

Numbers = list[Fraction]
Works = Callable[[Floats], np.ndarray]
PRECISIONS = (1, 2, 3, 4, 6, 10, 20, 100, 1000, 10**4, 10**6, 10**9, 10**13)
MAX_ROUNDS = 12


@lru_cache(maxsize=4096)
def _near(value: float | Fraction, precision: int) -> Fraction:
    """A simple number near `value`, on its side of zero."""
    exact = Fraction(value)
    if abs(exact) * precision < 1:
        return Fraction(0) if not exact else 1 / Fraction(_near(1 / exact, precision))
    if abs(exact) > 10:
        unit = Fraction(10) ** (len(str(int(abs(exact)))) - len(str(precision)))
        return round(exact / unit) * unit
    return exact.limit_denominator(precision)


def _columns(points: list[Numbers], size: int) -> Floats:
    return np.array([[v.numerator / v.denominator for v in point] for point in points]).reshape(len(points), size).T


def _cost(point: Numbers) -> float:
    return sum(map(complexity, point))


def roundings(sampler: Sampler, hits: Floats, works: Works, *, simplify: bool = True) -> Iterator[Numbers]:
    """Exact candidates near the columns of `hits`, simplest first. Each passes `works` in floating point."""
    size = len(sampler.leaves)
    found: list[Numbers] = []
    for precisions in (PRECISIONS[5:6], PRECISIONS):
        columns = hits.T[: 24 if len(precisions) == 1 and simplify else 3].tolist()
        points = [[_near(x, precision) for x in column] for precision in precisions for column in columns]
        found = [point for point, ok in zip(points, works(_columns(points, size))) if ok]
        found.sort(key=_cost)
        if found and simplify:
            yield _simplest(sampler, found[0], works)
        yield from found[:3]


def _simplest(sampler: Sampler, point: Numbers, works: Works) -> Numbers:
    """Greedy descent: find each number's simplest replacement, then make as many of them together as work."""
    size = len(point)
    for _ in range(MAX_ROUNDS):
        moves = [(i, value) for i, old in enumerate(point) for value in _simpler(old, sampler.simple[i])]
        if not moves:
            break
        columns = np.repeat(_columns([point], size), len(moves), axis=1)
        columns[[i for i, _ in moves], np.arange(len(moves))] = [v.numerator / v.denominator for _, v in moves]
        best = dict(reversed([move for move, ok in zip(moves, works(columns)) if ok]))
        if not best:
            break
        rows = sorted(best, key=lambda i: complexity(best[i]) - complexity(point[i]))
        gains = np.array([np.log(complexity(point[i]) / complexity(best[i])) for i in rows])
        shares = np.linspace(0.1, 0.95, 64)
        chosen = np.hstack([np.triu(np.ones((len(rows),) * 2, bool)), sampler.random.random((len(rows), 64)) < shares])
        columns = np.repeat(_columns([point], size), chosen.shape[1], axis=1)
        columns[rows] = np.where(chosen, _columns([[best[i] for i in rows]], len(rows)), columns[rows])
        winner = chosen[:, np.argmax(gains @ chosen * works(columns))]
        taken = {i for i, is_taken in zip(rows, winner) if is_taken}
        point = [best[i] if i in taken else old for i, old in enumerate(point)]
    return point


def _simpler(old: Fraction, simple: list[Fraction]) -> list[Fraction]:
    if old == simple[0]:
        return []
    limit = complexity(old)
    options = [*simple[:10], *(_near(old, p) for p in PRECISIONS if p < max(old.denominator, abs(old.numerator)))]
    return sorted({value for value in options if complexity(value) < limit}, key=lambda v: (complexity(v), v))
