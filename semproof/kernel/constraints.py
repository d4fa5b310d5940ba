"""Formulas over the signs of polynomials, and unit propagation on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from semproof.kernel.signs import Atom, Knowledge


@dataclass(frozen=True, slots=True)
class Junction:
    is_and: bool
    parts: tuple["Constraint", ...]


Constraint = Atom | Junction
ALWAYS, NEVER = Junction(True, ()), Junction(False, ())


def junction(is_and: bool, parts: Iterable[Constraint]) -> Constraint:
    kept: list[Constraint] = []
    for part in parts:
        if isinstance(part, Junction) and part.is_and == is_and:
            kept += part.parts
        elif isinstance(part, Junction) and not part.parts:
            return part
        else:
            kept.append(part)
    return kept[0] if len(kept) == 1 else Junction(is_and, tuple(kept))


def simplified(constraint: Constraint, knowledge: Knowledge) -> Constraint:
    if isinstance(constraint, Junction):
        return junction(constraint.is_and, (simplified(part, knowledge) for part in constraint.parts))
    truth = knowledge.truth(constraint)
    return knowledge.reduced(constraint) if truth is None else ALWAYS if truth else NEVER


def atoms(constraint: Constraint) -> Iterator[Atom]:
    if isinstance(constraint, Atom):
        yield constraint
    else:
        for part in constraint.parts:
            yield from atoms(part)


@dataclass(frozen=True)
class System:
    """What is known for certain, and the alternatives that are still open."""

    knowledge: Knowledge
    open: Constraint = ALWAYS

    @property
    def is_closed(self) -> bool:
        return self.knowledge.is_contradictory or self.open == NEVER

    def everything(self) -> Constraint:
        """The system as one constraint, without what is evident term by term."""
        knowledge = self.knowledge
        single = [
            Atom(frozenset([factor]), frozenset(), signs)
            for factor, signs in knowledge.stated.items()
            if factor < knowledge.ring.size or knowledge.by_terms(factor) & ~signs
        ]
        products = [Atom(*factors, signs) for factors, signs in knowledge.products.items()]
        return NEVER if self.is_closed else junction(True, [*single, *products, self.open])

    def given(self, constraint: Constraint) -> "System":
        if self.is_closed:
            return self
        knowledge, rest = self.knowledge.copy(), junction(True, [self.open, constraint])
        while True:
            parts = rest.parts if isinstance(rest, Junction) and rest.is_and else (rest,)
            for part in parts:
                if isinstance(part, Atom):
                    knowledge.assume(part)
            knowledge.settle()
            alternatives = junction(True, (part for part in parts if isinstance(part, Junction)))
            if knowledge.is_contradictory or (rest := simplified(alternatives, knowledge)) == alternatives:
                return System(knowledge, alternatives)
