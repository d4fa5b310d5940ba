"""`explain`, and the check of Peña's theorems."""

import time
from collections import Counter
from collections.abc import Mapping
from functools import partial

from semproof.diagrams.families import family_named, shapes
from semproof.features.explain.results import Explanation, Structure, TheoremCheck
from semproof.features.results import DEFAULT_TIMEOUT
from semproof.formats.load import DiagramSource, load
from semproof.language.case import Assumptions, Domain
from semproof.workers.pool import Crew, WorkerFailed, call, checked_timeout, job_count


def explain(
    diagram: DiagramSource,
    quantity: str,
    *,
    assume: Assumptions = (),
    standardized: bool | None = None,
    let: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Explanation:
    """The closed form of a quantity, its open paths and, on a tree, its factorization.

    >>> explain("X -> M [beta=a]; M -> Y [beta=b]", "effect(Y,X)").formula
    'a*b'
    """
    domain, end = Domain.read(load(diagram), assume, standardized, let), time.monotonic() + checked_timeout(timeout)
    term, structure, closed = domain.term(quantity), Structure(), None
    try:
        structure = call("semproof.features.explain.structure:structure", domain, term, seconds=timeout)
        job, left = "semproof.features.explain.closed_form:closed_form", max(0, end - time.monotonic())
        closed, reason = call(job, domain, term, seconds=left), "it is too long to work out"
    except WorkerFailed as error:
        reason = str(error)
    formula, signs = closed or (None, [])
    return Explanation(domain, term, formula, signs, structure, None if closed else reason)


def check_theorems(*, max_nodes: int = 6, jobs: int | None = None) -> TheoremCheck:
    """Prove Peña's theorems against the matrix definition, for every query on every tree up to that size."""
    start, family, crew = time.perf_counter(), family_named("singly-connected", max_nodes), Crew()
    job = partial(crew.call, "semproof.features.explain.theorems:check_tree", seconds=10 * DEFAULT_TIMEOUT)
    diagrams, identities, failures, reason = Counter[str](), Counter[str](), list[str](), None
    try:
        for size in range(2, max_nodes + 1):
            for counts, failed in crew.map(job, shapes(family, size), job_count(jobs)):
                diagrams[str(size)] += 1
                identities += counts
                failures += failed
    except WorkerFailed as error:
        reason = str(error)
    return TheoremCheck(
        dict(diagrams), dict(sorted(identities.items())), failures, round(time.perf_counter() - start, 2), reason
    )
