"""Checking a whole certificate, starting from the diagram and the claim written in it."""

import json
from itertools import islice
from typing import Literal

from semproof.errors import InputError
from semproof.formats.arrows import read_arrows
from semproof.kernel.points import check_witness
from semproof.kernel.proofs import check_no_model
from semproof.kernel.rejection import Json, Rejected, entries, entry, only, require, typed
from semproof.language.case import Case, Domain
from semproof.language.instances import instances
from semproof.text import normalized

FORMAT = "semproof-certificate-1"
STATEMENT = ("format", "diagram", "claim", "assume", "standardized")
Verdict = Literal["proved", "refuted", "vacuous"]


def check_text(text: str) -> tuple[Verdict, bool, Json]:
    """The verdict, whether it rests on a solver, and the statement that it is about."""
    try:
        certificate = json.loads(text, object_pairs_hook=_without_repeats)
        case = read_case(typed(certificate, dict, "a certificate"))
        return *check_certificate(case, certificate), case.fields()
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error}") from None
    except (Rejected, RecursionError, ValueError) as error:
        raise InputError(f"invalid certificate: {error}") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    """A reader of the file could take the first of two claims for the one that was checked."""
    require(len(dict(pairs)) == len(pairs), "a key appears twice")
    return dict(pairs)


def read_case(certificate: Json) -> Case:
    require(entry(certificate, "format", str) == FORMAT, f"the format should be {FORMAT!r}")
    require("assume" in certificate, "'assume' is missing")
    diagram = read_arrows(normalized(entry(certificate, "diagram", str)))
    domain = Domain.read(diagram, entries(certificate, "assume", str), entry(certificate, "standardized", bool))
    return domain.case(entry(certificate, "claim", str))


def check_certificate(case: Case, certificate: Json) -> tuple[Verdict, bool]:
    """What the certificate shows about the case, and whether that rests on a solver's word."""
    if "witness" in certificate:
        only(certificate, *STATEMENT, "witness")
        require(not case.claim.is_quantified, "a counterexample is to one instance, not to a `forall`")
        check_witness(case.instance({}).is_false, certificate["witness"])
        return "refuted", False
    only(certificate, *STATEMENT, "proof")
    require("proof" in certificate, "there is neither a proof nor a witness")
    proofs = entries(certificate, "proof", dict)
    bindings = list(islice(instances(case.claim, case.domain.diagram), len(proofs) + 1))
    require(len(bindings) == len(proofs), "there should be one proof for each instance of the claim")
    on_solver, has_substance, all_vacuous = False, False, True
    for binding, proof in zip(bindings, proofs):
        only(proof, "never_false", "points", "never_true", "premise_never_true")
        instance = case.instance(binding)
        on_solver |= check_no_model(instance.is_false, entries(proof, "never_false", dict))
        if "points" in proof:
            points = entries(proof, "points", dict)
            require(len(points) == len(instance.substance), "a point is missing, or one is too many")
            for problem, point in zip(instance.substance, points):
                check_witness(problem, point)
            has_substance = True
        elif "never_true" in proof:
            on_solver |= check_no_model(instance.is_true, entries(proof, "never_true", dict))
        elif "premise_never_true" in proof and instance.premise:
            on_solver |= check_no_model(instance.substance[0], entries(proof, "premise_never_true", dict))
        else:
            all_vacuous = False
    require(has_substance or all_vacuous, "nothing shows that the claim is true somewhere")
    return "proved" if has_substance else "vacuous", on_solver
