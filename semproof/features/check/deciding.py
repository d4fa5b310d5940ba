"""From a case to its verdict. This runs inside a worker."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from semproof.features.check.describing import caveats, describe_model, vacuity_cause
from semproof.features.check.remarks import graph_remarks
from semproof.features.results import Result
from semproof.kernel.certificates import FORMAT
from semproof.kernel.points import Witness
from semproof.kernel.rejection import Json
from semproof.language.case import Case, Instance
from semproof.language.instances import Binding, instances
from semproof.language.lowering import negation
from semproof.search.clock import Clock, OutOfTime
from semproof.search.margins import Batch
from semproof.search.portfolio import Found, NoModel, satisfy
from semproof.search.sampling import Sampler
from semproof.workers.pool import out_of_time

SCREENED_AHEAD = 20_000  # instances sampled before the first proof is attempted
SUSPECTS = 20


@dataclass(frozen=True)
class Failure:
    instance: Instance
    witness: Witness


def decide(case: Case, seconds: float) -> Result:
    start, clock = time.perf_counter(), Clock(seconds)
    try:
        result = _decide(case, clock)
    except OutOfTime:
        result = Result("unknown", case, reason=f"{out_of_time(seconds)}: no counterexample was found, and no proof")
    return replace(result, seconds=time.perf_counter() - start)


def _decide(case: Case, clock: Clock) -> Result:
    found = find_failure(case, instances(case.claim, case.domain.diagram), clock)
    if isinstance(found, Failure):
        return refutation(case, found)
    proofs: list[Json] = [{"never_false": no_model.proofs} for _, no_model in found]
    has_substance, evidence = find_substance([instance for instance, _ in found], clock)
    for index, more in evidence.items():
        proofs[index] |= more
    certificate = {"format": FORMAT, **case.fields(), "proof": proofs}
    if not has_substance:
        cause = vacuity_cause(case, proofs, clock)
        return Result("vacuous", case, reason=cause, certificate=certificate)
    on_solver = any(no_model.on_solver for _, no_model in found)
    return Result(
        "proved", case, trust="solver" if on_solver else "certificate", caveats=caveats(case), certificate=certificate
    )


def refutation(case: Case, failure: Failure) -> Result:
    instance = failure.instance
    certificate = {"format": FORMAT, **instance.case.fields(), "witness": failure.witness}
    model = describe_model(instance.domain, failure.witness, instance.body)
    remarks = tuple(graph_remarks(instance.body, instance.domain.diagram))
    return Result("refuted", case, failure=instance.case, model=model, remarks=remarks, certificate=certificate)


def find_failure(
    case: Case, bindings: Iterable[Binding], clock: Clock, *, simplify: bool = True
) -> Failure | list[tuple[Instance, NoModel]]:
    """A counterexample to one of the instances, or for each a proof that it has none."""
    everything: list[Instance] = []
    proofs: dict[int, NoModel] = {}
    screen = _Screen(case, clock, simplify)
    upcoming = map(case.instance, bindings)

    def attempt(indices: Iterable[int], rounds: int | None, is_screened: bool) -> Failure | None:
        for index in indices:
            found = satisfy(
                everything[index].is_false, clock, simplify=simplify, rounds=rounds, is_screened=is_screened
            )
            if isinstance(found, Found):
                return Failure(everything[index], found.witness)
            if found:
                proofs[index] = found
        return None

    if not case.claim.is_quantified:
        everything += upcoming
        return attempt([0], None, False) or [(everything[0], proofs[0])]
    while True:
        first = len(everything)
        for instance in islice(upcoming, SCREENED_AHEAD):
            everything.append(instance)
            if failure := screen.failure(instance):
                return failure
        if first == len(everything):
            break
        if failure := attempt(range(first, len(everything)), 1, True):
            return failure
    # One hard instance must not hide a counterexample to another, so all get more work in turn.
    for rounds in count(2):
        if not (undecided := [index for index in range(len(everything)) if index not in proofs]):
            break
        if failure := attempt(undecided, rounds if len(undecided) > 1 else None, False):
            return failure
    return [(instance, proofs[index]) for index, instance in enumerate(everything)]


class _Screen:
    """One batch of models, shared by all the instances of a `forall`."""

    def __init__(self, case: Case, clock: Clock, simplify: bool) -> None:
        self.models, self.clock, self.simplify = case.domain.models, clock, simplify
        self.batch: Batch | None = None
        self.suspects = SUSPECTS

    def failure(self, instance: Instance) -> Failure | None:
        self.clock.check()
        if self.batch is None or len(self.batch.moments.partial.known) > 50_000:
            sampler = Sampler(self.models)
            self.batch = Batch(self.models, np.hstack([sampler.grid(64), sampler.spread(192, 2)]))
        is_false = (self.batch.margin(negation(instance.core)) > 0) & (self.batch.scores > 0)
        if self.suspects and is_false.any():
            self.suspects -= 1
            found = satisfy(instance.is_false, self.clock, simplify=self.simplify, rounds=1)
            if isinstance(found, Found):
                return Failure(instance, found.witness)
        return None


def find_substance(candidates: Iterable[Instance], clock: Clock) -> tuple[bool, dict[int, Json]]:
    """Whether some instance is not vacuous, with the evidence for the certificate by instance."""
    vacuous: dict[int, Json] = {}
    pending: Iterable[tuple[int, Instance]] = enumerate(candidates)
    for rounds in count(1):
        undecided = []
        for index, instance in pending:
            evidence = _substance(instance, clock, rounds)
            if evidence is None:
                undecided.append((index, instance))
            elif "points" in evidence:
                return True, {index: evidence}
            else:
                vacuous[index] = evidence
        if not (pending := undecided):
            break
    return False, vacuous


def _substance(instance: Instance, clock: Clock, rounds: int) -> Json | None:
    points = []
    names = ["premise_never_true", "never_true"][-len(instance.substance) :]
    for name, problem in zip(names, instance.substance):
        found = satisfy(problem, clock, simplify=False, rounds=rounds)
        if not isinstance(found, Found):
            return {name: found.proofs} if found else None
        points.append(found.witness)
    return {"points": points}
