"""Candidate invariants of a path prefix, thinned out on random paths."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from semproof.algebra.moments import Field
from semproof.algebra.trees import PathAlgebra, Prefix
from semproof.features.sweep.pathstates import Automaton, Given, Move, State
from semproof.features.sweep.signs import CONTROLLED, SILENT
from semproof.search.margins import FLOATS, Floats

SAMPLES, ROUNDS = 400, 7
# Sizes derived from a prefix whose slope is made positive, simplest first.
FEATURES: dict[str, Callable[[PathAlgebra[Any], Prefix[Any]], Any]] = {
    "|slope|": lambda algebra, p: p.slope,
    "load": lambda algebra, p: p.load,
    "|cov|": lambda algebra, p: algebra.moments(p)[1],
    "noise": lambda algebra, p: p.noise,
    "var": lambda algebra, p: algebra.moments(p)[0],
    "|cov|/var": lambda algebra, p: algebra.moments(p)[1] / algebra.moments(p)[0],
    "corr^2": lambda algebra, p: p.slope * algebra.moments(p)[1] / algebra.moments(p)[0],
}
FORWARD_ONLY = ("|cov|", "var", "|cov|/var", "corr^2")
SCALE_FREE = ("|slope|", "|cov|/var")


@dataclass(frozen=True)
class Candidate:
    """A feature under one conditioning set is at most that under another. None stands for the number 1."""

    feature: str
    smaller: int | None
    larger: int | None

    def sides(self, algebra: PathAlgebra[Any], state: State, prefixes: list[Prefix[Any]]) -> list[Any]:
        def size(index: int | None) -> Any:
            if index is None:
                return algebra.one
            prefix = prefixes[index]
            positive = replace(prefix, slope=-prefix.slope) if state.signs[index].signs.slope < 0 else prefix
            return FEATURES[self.feature](algebra, positive)

        return [size(self.smaller), size(self.larger)]

    def text(self, givens: list[Given]) -> str:
        sides = (
            "1" if i is None else f"{self.feature}[{','.join(sorted(givens[i]))}]" for i in (self.smaller, self.larger)
        )
        return " <= ".join(sides)


def stepped(
    algebra: PathAlgebra[Any], prefixes: list[Prefix[Any]], move: Move, variances: list[Any], precisions: list[Any]
) -> list[Prefix[Any]]:
    inputs = (
        None if e == CONTROLLED else algebra.zero if e == SILENT else p for e, p in zip(move.evidence, precisions)
    )
    return [algebra.step(prefix, move.leaves_forward, v, p) for prefix, v, p in zip(prefixes, variances, inputs)]


@np.errstate(all="ignore")
def plausible(automaton: Automaton) -> dict[State, list[Candidate]]:
    """For each state, the candidates that hold on random paths which end there. This only guides the proof."""
    algebra = PathAlgebra(Field(FLOATS.constant, lambda terms: sum(terms[1:], terms[0])))
    random, givens = np.random.default_rng(0), automaton.givens

    def extras(count: int) -> list[Floats]:
        """A random amount for each conditioning set, which grows with the set."""
        shares = {
            name: np.exp(random.normal(0, 2, count)) * (random.random(count) < 0.7) for name in automaton.claim.sets
        }
        return [sum((shares[name] for name in given), np.zeros(count)) for given in givens]

    pools = {automaton.start: np.tile(np.array([1.0, 0, 0])[None, :, None], (len(givens), 1, 1))}
    for _ in range(ROUNDS):
        for state, arrivals in automaton.arrivals.items():
            columns = []
            for before, move in ((b, m) for b, m in arrivals if b in pools):
                count = max(8, SAMPLES // len(arrivals))
                numbers = pools[before][:, :, random.integers(0, pools[before].shape[2], count)]
                base, floor = np.exp(random.normal(0, 2, (2, count)))
                variances, precisions = [1 / (base + x) for x in extras(count)], [floor + x for x in extras(count)]
                after = stepped(
                    algebra, [Prefix(before.is_forward, *row) for row in numbers], move, variances, precisions
                )
                columns.append([[x * np.ones(count) for x in (p.slope, p.noise, p.load)] for p in after])
            if columns:
                pools[state] = np.concatenate(columns, axis=2)

    def holds(candidate: Candidate, state: State) -> bool:
        smaller, larger = candidate.sides(algebra, state, [Prefix(state.is_forward, *row) for row in pools[state]])
        return bool((smaller <= larger * (1 + 1e-7)).all())

    return {
        state: [c for c in _candidates(state) if state not in pools or holds(c, state)] for state in automaton.arrivals
    }


def _candidates(state: State) -> list[Candidate]:
    if state.length == 0:
        return []  # the base case has exact numbers, and nothing before it to prove a candidate from
    indices: list[int | None] = [*range(len(state.signs))]
    has_variance = state.is_forward and all(s.signs.noise or (s.signs.slope and s.signs.load) for s in state.signs)
    return [
        Candidate(feature, smaller, larger)
        for feature in FEATURES
        if has_variance or feature not in FORWARD_ONLY
        for smaller, larger in permutations(indices + [None] * (feature in SCALE_FREE), 2)
    ]
