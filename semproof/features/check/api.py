"""`check`, `verify` and the SMT-LIB export, as the parent process sees them."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from semproof.errors import InputError
from semproof.features.results import DEFAULT_TIMEOUT, EXIT_CODES, Json, Outcome, Result
from semproof.formats.load import DiagramSource, load
from semproof.language.case import Assumptions, Case, Domain
from semproof.text import FilePath, read_file, reading
from semproof.workers.pool import Crew, WorkerFailed, call, checked_timeout

MAX_CERTIFICATE = 200_000_000


def check(
    diagram: DiagramSource,
    claim: str,
    *,
    assume: Assumptions = (),
    standardized: bool | None = None,
    let: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    """Prove the claim for every model of the diagram, or find an exact counterexample.

    >>> check("X -> M -> Y", "cov(X,Y|M) == 0").verdict
    'proved'
    """
    return check_case(Domain.read(load(diagram), assume, standardized, let).case(claim), timeout, Crew())


def check_case(case: Case, timeout: float, crew: Crew) -> Result:
    start, timeout = time.perf_counter(), checked_timeout(timeout)
    try:
        result: Result = crew.call("semproof.features.check.deciding:decide", case, timeout, seconds=timeout)
    except WorkerFailed as error:
        return Result("unknown", case, round(min(time.perf_counter() - start, timeout), 4), reason=str(error))
    return replace(result, case=case, seconds=round(result.seconds, 4))


@dataclass(frozen=True, repr=False)
class Verification(Outcome):
    """What the kernel makes of a certificate."""

    JSON_FIELDS = ("verdict", "trust", "reason", "statement")

    verdict: str
    trust: str | None = None
    reason: str | None = None
    statement: Json | None = None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]


def verify(certificate: FilePath | Json, *, timeout: float = DEFAULT_TIMEOUT) -> Verification:
    """Check a certificate with the kernel alone. An invalid one raises InputError."""
    text = json.dumps(certificate) if isinstance(certificate, dict) else read_file(certificate, limit=MAX_CERTIFICATE)
    with reading("certificate" if isinstance(certificate, dict) else str(certificate)):
        try:
            job = "semproof.kernel.certificates:check_text"
            verdict, on_solver, statement = call(job, text, seconds=checked_timeout(timeout))
        except WorkerFailed as error:
            raise InputError(f"the certificate could not be checked: {error}") from None
    if on_solver:
        reason = f"the certificate says {verdict}, but part of it rests on z3's word, which the kernel cannot check"
        return Verification("unknown", "solver", reason, statement)
    return Verification(verdict, "certificate", None, statement)
