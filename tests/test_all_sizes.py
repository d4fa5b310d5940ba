import random
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

import networkx as nx
import pytest
from oracle import Model, assert_counterexample

import semproof
from semproof.algebra.moments import Field
from semproof.algebra.trees import PathAlgebra
from semproof.diagrams.diagram import Diagram, Edge
from semproof.diagrams.families import FAMILIES, diagram_of, shapes
from semproof.features.sweep import induction, invariants
from semproof.language.parser import parse_claim

TRUE = [
    "sign-preservation",
    "deflation",
    "forall X, Y, {Z}, {W}: beta(Y,X|Z) * beta(Y,X|W) >= 0",
    "forall X, Y, {Z} where ancestor(X,Y): abs(beta(Y,X|Z)) <= abs(beta(Y,X))",
    "forall X, Y, {Z} where ancestor(X,Y) and not ancestor(X,Z): bias(Y,X|Z) == 0",
    "forall X, Y, {Z}, {W}: var(X|Z,W) <= var(X|Z) and abs(corr(X,Y|Z)) < 1",
]


def by_path_steps(graph, variances, x, y, given):
    """var(x), cov(x,y) and var(y) on a polytree with unit edges, from branch summaries and path steps."""
    algebra = PathAlgebra(Field(Fraction, sum))

    def summary(node, *excluded):
        inflows = (algebra.inflow(*summary(p, node)) for p in graph.predecessors(node) if p not in excluded)
        feedback = (algebra.feedback(*summary(c, node)) for c in graph.successors(node) if c not in excluded)
        return variances[node] + sum(inflows), None if node in given else sum(feedback, Fraction(0))

    path, prefix = nx.shortest_path(graph.to_undirected(), x, y), algebra.start
    for node, following in zip(path, [*path[1:], None]):
        prefix = algebra.step(prefix, following is None or graph.has_edge(node, following), *summary(node, *path))
    return algebra.moments(prefix)


def compare(diagram, pick, queries):
    graph = nx.DiGraph((e.tail, e.head) for e in diagram.edges if not e.bidirected)
    graph.add_edges_from((e.key, end) for e in diagram.edges if e.bidirected for end in (e.tail, e.head))
    variances = {node: Fraction(pick.randint(1, 9), pick.randint(1, 4)) for node in sorted(graph)}
    values = {e.key: variances[e.key] if e.bidirected else 1 for e in diagram.edges}
    values |= {n: variances[n] + sum(variances[e.key] for e in diagram.spouses[n].values()) for n in diagram.nodes}
    model = Model(diagram, values)
    for x, y, given in queries:
        expected = tuple(map(partial(model.cov, given=given), (x, x, y), (x, y, y)))
        assert by_path_steps(graph, variances, x, y, given) == expected, (diagram, x, y, given)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_path_steps_match_the_matrix_algebra_on_every_small_tree(size):
    for diagram in map(diagram_of, shapes(FAMILIES["singly-connected"], size)):
        sets = [z for count in range(size - 1) for z in combinations(diagram.nodes, count)]
        queries = [(x, y, z) for x, y in permutations(diagram.nodes, 2) for z in sets if not {x, y} & {*z}]
        compare(diagram, random.Random(size), queries if size < 5 else [q for q in queries if q[0] < q[1]])


@pytest.mark.parametrize("seed", range(6))
def test_path_steps_match_the_matrix_algebra_on_large_trees(seed):
    pick = random.Random(seed)
    diagram = Diagram.of(
        Edge(*pick.sample([f"V{i}", f"V{pick.randrange(i)}"], 2), pick.random() < 0.2) for i in range(1, 25)
    )
    chosen = (pick.sample(diagram.nodes, pick.randint(2, 9)) for _ in range(10))
    compare(diagram, pick, [(x, y, tuple(given)) for x, y, *given in chosen])


@pytest.mark.parametrize("claim", TRUE)
def test_true_claims_are_proved_for_every_size(claim):
    result = semproof.sweep(claim, all_sizes=True)
    assert (result.verdict, result.scope) == ("proved", "singly-connected diagrams of every size")
    assert "Invariant:" in str(result)
    assert "path steps" in str(result)


def test_a_claim_that_a_bounded_sweep_refutes_is_never_proved():
    pick, refuted = random.Random(0), 0
    conditions = ["connected(X,Y)", "connected(X,Y|Z)", "ancestor(X,Y)", "ancestor(Y,X)", "not ancestor(X,Z)"]
    conditions += ["not ancestor(Y,Z)", "ancestor(X,Z)", "separated(X,Y)", "not ancestor(Z,X)"]
    for _ in range(60):
        name, relation = (
            pick.choice(["cov(X,Y{})", "beta(Y,X{})", "corr(X,Y{})", "var(X{})"]),
            pick.choice(["<", "<=", ">=", "=="]),
        )
        where = " and ".join(pick.sample(conditions, 2))
        claim = f"forall X, Y, {{Z}} where {where}: abs({name.format('|Z')}) {relation} abs({name.format('')})"
        if semproof.sweep(claim, max_nodes=5, jobs=1).verdict == "refuted":
            refuted += 1
            assert isinstance(induction.prove_for_all_sizes(parse_claim(claim), 5), str), claim
    assert refuted >= 20


def test_a_broken_step_is_caught(monkeypatch):
    monkeypatch.setattr(PathAlgebra, "inflow", lambda self, v, p: self.zero if p is None else v * self.add(self.one, p))
    with pytest.raises(AssertionError):
        test_path_steps_match_the_matrix_algebra_on_every_small_tree(3)


def test_a_false_invariant_is_caught(monkeypatch):
    monkeypatch.setattr(
        induction, "plausible", lambda automaton: {s: invariants._candidates(s) for s in automaton.arrivals}
    )
    claim = parse_claim("forall X, Y, {Z} where ancestor(X,Y) and connected(X,Y|Z): abs(cov(X,Y|Z)) >= abs(cov(X,Y))")
    assert induction.prove_for_all_sizes(claim, 60) == "no invariant among the candidates implies the claim"


def test_a_false_claim_gets_its_smallest_counterexample():
    result = semproof.sweep(
        "forall X, Y, {Z}, {W} where connected(X,Y): abs(cov(X,Y|Z,W)) <= abs(cov(X,Y|Z))", all_sizes=True
    )
    assert len(semproof.load(result.counterexample["diagram"]).nodes) == 4
    assert_counterexample(result.counterexample, result.witness)


@pytest.mark.parametrize(
    ("claim", "family"), [("forall X, {Z}: var(X|Z) <= var(X)", None), ("forall X, Y: var(X|Y) > 0", "mixed")]
)
def test_outside_the_fragment_a_bounded_check_is_reported_as_no_more(claim, family):
    result = semproof.sweep(claim, all_sizes=True, family=family, timeout=5)
    assert result.verdict == "unknown"
    assert "outside the fragment" in result.reason
    assert "no counterexample with up to" in result.reason
