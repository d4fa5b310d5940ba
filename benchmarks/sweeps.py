"""A sweep on one core, against one direct z3 query for each instance, which is timed on a random sample."""

import argparse
import random
import time

import baseline
from reporting import print_table

import semproof
from semproof.diagrams.families import FAMILIES, diagram_of, shapes
from semproof.language.instances import bind, holds

# Each claim, and whether swapping X and Y gives the same question.
CLAIMS = {
    "sign-preservation": ("sign-preservation", True),
    "deflation": ("deflation", True),
    "beta": ("forall X, Y, {Z} where ancestor(X,Y): abs(beta(Y,X|Z)) <= abs(beta(Y,X))", False),
    "bias": ("forall X, Y, {Z} where ancestor(X,Y): bias(Y,X|Z) * effect(Y,X) <= 0", False),
    "var": ("forall X, Y, {Z} where connected(X,Y|Z): var(Y|X,Z) < var(Y|Z)", False),
    "corr": (
        "forall X, Y, {Z} where ancestor(X,Y) and separated(X,Z|Y): abs(corr(X,Y|Z)) <= abs(corr(X,Y))",
        False,
    ),
    "corr, two sets": ("forall X, Y, {Z}, {W}: corr(X,Y|Z) * corr(X,Y|W) >= 0", True),
}
PATIENCE = 1000  # milliseconds; a query that z3 gives up on counts as done, in z3's favour


def sample_instances(case, size, pick):
    """Instances drawn uniformly from those of the largest size, which are nine in ten of all."""
    trees, claim = list(shapes(FAMILIES["singly-connected"], size)), case.claim
    while True:
        diagram = diagram_of(pick.choice(trees))
        chosen = pick.sample(diagram.nodes, len(claim.nodes))
        owners = {node: pick.choice([None, *claim.sets]) for node in diagram.nodes if node not in chosen}
        binding = {name: (node,) for name, node in zip(claim.nodes, chosen)}
        binding |= {name: tuple(node for node in owners if owners[node] == name) for name in claim.sets}
        if holds(bind(claim.where, binding, diagram), diagram):
            yield binding, case.on(diagram).instance(binding)


def z3_seconds(instance):
    start = time.process_time()
    solver = baseline.query(instance.domain, instance.body)
    solver.set(timeout=PATIENCE)
    assert str(solver.check()) != "sat"
    return time.process_time() - start


def compare(name, size, samples):
    claim, is_symmetric = CLAIMS[name]
    result = semproof.sweep(claim, max_nodes=size, jobs=1)
    assert result.verdict == "proved", result
    # A careful loop would skip mirror images, and the instances whose last set is empty.
    drawn = [pair for pair, _ in zip(sample_instances(result.case, size, random.Random(0)), range(samples))]
    times = [z3_seconds(instance) for binding, instance in drawn if binding[result.case.claim.sets[-1]]]
    queries, each = result.instances * len(times) / samples / (1 + is_symmetric), sum(times) / len(times)
    ratio = queries * each / result.seconds
    return name, f"{queries / 1e6:.1f} million", f"{1000 * each:.0f} ms", f"{result.seconds:.1f} s", f"{ratio:,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-nodes", type=int, default=7)
    parser.add_argument("--samples", type=int, default=300)
    options = parser.parse_args()
    rows = (compare(name, options.max_nodes, options.samples) for name in CLAIMS)
    print_table(["Claim", "z3 queries", "Each", "Sweep", "Ratio"], rows)


if __name__ == "__main__":
    main()
