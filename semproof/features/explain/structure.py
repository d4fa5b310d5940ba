"""The paths and the factorization behind a quantity, which need no algebra. This runs inside a worker."""

from itertools import islice
from math import prod

from semproof.diagrams.open_paths import biasing_paths, open_paths, path_text
from semproof.diagrams.paths import ancestors, reachable, singly_connected
from semproof.errors import InputError
from semproof.features.check.remarks import graph_remarks
from semproof.features.explain.pena import Tree
from semproof.features.explain.results import Structure
from semproof.features.explain.wright import product_along
from semproof.kernel.points import Witness, point_of, write_real
from semproof.kernel.rejection import Json, Rejected
from semproof.language.case import Domain
from semproof.language.lowering import lower
from semproof.language.printer import show
from semproof.language.syntax import Cov, Expr, Query, leaves, mapped, nodes_in

MAX_PATHS = 200
MAX_TERMS = 2000
MAX_EXPANDED_TERMS = 64


def _covariances(core: Expr) -> list[Cov]:
    return [leaf for leaf in leaves(core) if isinstance(leaf, Cov) and leaf.a != leaf.b]


def _tree(domain: Domain, core: Expr) -> Tree | None:
    """The ancestors of the nodes mentioned, which are all that a covariance sees, if they have no cycle."""
    seen = domain.diagram.induced(ancestors(domain.diagram, [n for leaf in leaves(core) for n in nodes_in(leaf)]))
    return Tree(seen) if singly_connected(seen) and _covariances(core) else None


def _count_terms(tree: Tree, c: Cov) -> int:
    return prod(len(tree.openers(collider, c.given)) for collider in tree.colliders(c.a, c.b))


def _factorized(tree: Tree, core: Expr, most_terms: int) -> Expr:
    def replaced(part: Expr) -> Expr:
        if not isinstance(part, Cov) or part.a == part.b:
            return part
        return (tree.equation_7 if _count_terms(tree, part) <= most_terms else tree.nested)(part.a, part.b, part.given)

    return mapped(core, replaced)


def structure(domain: Domain, term: Expr) -> Structure:
    core = lower(term, domain.diagram)
    covariances, tree = _covariances(core), _tree(domain, core)
    found = Structure(
        _factorized(tree, core, MAX_EXPANDED_TERMS) if tree else None, graph_remarks(term, domain.diagram)
    )
    if len(covariances) != 1:
        return found
    (c,) = covariances
    x, y = (c.b, c.a) if isinstance(term, Query) and term.args[term.name in ("beta", "bias")] == c.b else (c.a, c.b)
    paths = list(islice(open_paths(domain.diagram, x, y), MAX_PATHS + 1))
    found.covariance, found.has_more_paths = Query("cov", (x, y), tuple(sorted(c.given))), len(paths) > MAX_PATHS
    found.paths = [(path_text(x, path), product_along(x, path, domain.standardized)) for path in paths[:MAX_PATHS]]
    if c.given and not tree:
        is_bias = isinstance(term, Query) and term.name == "bias"
        left = biasing_paths(domain.diagram, y, x, c.given) if is_bias else open_paths(domain.diagram, x, y, c.given)
        found.left_open = [path_text(x, path) for path in sorted(islice(left, MAX_PATHS), key=len)]
    if tree and tree.is_open(x, y, c.given):
        found.path, found.sign = path_text(x, tree.path(x, y) or ()), tree.sign(x, y)
        found.openers = {collider: tree.openers(collider, c.given) for collider in tree.colliders(x, y)}
        if found.openers:
            found.term_count = _count_terms(tree, c)
            chains = islice(tree.terms(x, y, c.given), MAX_TERMS * 10 // (10 + len(found.openers) * len(c.given)) + 1)
            found.terms = [show(tree.term(chain, expand=False)) for chain in chains]
        else:
            deflations = tree.deflations(x, y, c.given)
            found.deflations = [(d.node, f"{show(d.after)}/{show(d.before)}", sorted(d.causes)) for d in deflations]
    return found


def evaluate(domain: Domain, term: Expr, witness: Witness) -> str | Json | None:
    """The term's exact value in a model, through the nested factorization where there is one."""
    core = lower(term, domain.diagram)
    if tree := _tree(domain, core):
        core = lower(_factorized(tree, core, 0), domain.diagram)
        core = mapped(
            core, lambda p: Cov(p.a, p.b, p.given & reachable(tree.diagram, p.a, p.given)) if isinstance(p, Cov) else p
        )
    try:
        point = point_of(domain.models, witness, core)
        if fault := point.fault():
            raise Rejected(fault)
    except Rejected as error:
        raise InputError(f"not a model of the diagram: {error}") from None
    value = point.real(core)
    return None if value is None else write_real(value)
