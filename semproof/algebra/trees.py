"""Partial covariances on a tree, one path node at a time, over any field. docs/all-sizes.md derives the steps.

Each `<->` is a hidden parent and the nodes are rescaled so that every edge is 1. The side branches of a node act on it
through two numbers: the variance that they feed in from its parents, and the precision from its children.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Generic

from semproof.algebra.moments import Field, T


@dataclass(frozen=True)
class Prefix(Generic[T]):
    """The path from X up to an edge, given the controls along it: X = slope * S + noise, with S the edge's tail."""

    is_forward: bool  # the edge points away from X
    slope: T
    noise: T
    load: T  # forward, the variance of S; backward, the precision that the prefix gives S


class PathAlgebra(Generic[T]):
    """`variance` is a node's error variance plus its parents' inflow. `precision` is None if it is a control."""

    def __init__(self, field: Field[T]) -> None:
        self.field, self.zero, self.one = field, field.constant(Fraction(0)), field.constant(Fraction(1))
        self.start = Prefix(False, self.one, self.zero, self.zero)

    def add(self, *terms: T) -> T:
        total = self.field.total(terms)
        return self.zero if total is None else total

    def feedback(self, variance: T, precision: T | None) -> T:
        """The precision that a node passes to a parent."""
        result: T = self.one / variance if precision is None else precision / self.add(self.one, variance * precision)
        return result

    def inflow(self, variance: T, precision: T | None) -> T:
        """The variance that a node passes to a child."""
        result: T = self.zero if precision is None else variance / self.add(self.one, variance * precision)
        return result

    def step(self, prefix: Prefix[T], leaves_forward: bool, variance: T, precision: T | None) -> Prefix[T]:
        slope, noise, load = prefix.slope, prefix.noise, prefix.load
        if not prefix.is_forward:
            precision = None if precision is None else self.add(load, precision)
            left = self.inflow(variance, precision)
            if leaves_forward:  # a fork
                return Prefix(True, slope, noise, left)
            noise = self.add(noise, slope * slope * left)
            return Prefix(False, slope * left / variance, noise, self.feedback(variance, precision))
        total = self.add(load, variance)
        gain = self.one / total if leaves_forward else self.feedback(total, precision)
        noise = self.add(noise, slope * slope * load * self.add(self.one, -(load * gain)))
        if leaves_forward:  # a chain
            return Prefix(True, slope * load * gain, noise, self.inflow(total, precision))
        return Prefix(False, -(slope * load * gain), noise, gain)  # a collider

    def moments(self, prefix: Prefix[T]) -> tuple[T, T, T]:
        """var(X), cov(X,S) and var(S), once the path has left S forward."""
        covariance = prefix.slope * prefix.load
        return self.add(prefix.noise, prefix.slope * covariance), covariance, prefix.load
