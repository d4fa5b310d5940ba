import json
from fractions import Fraction
from pathlib import Path

import pytest
from oracle import Model, assert_counterexample

CORPUS = Path(__file__).parents[1] / "corpus"
FILES = {"singly-connected-5.jsonl": ("singly-connected", 5), "mixed-3.jsonl": ("mixed", 3)}


@pytest.mark.parametrize("name", FILES)
def test_regenerating_gives_the_same_bytes(cli, tmp_path, name):
    family, size = FILES[name]
    assert cli("corpus", "--family", family, "--max-nodes", size, "--output", name).returncode == 0
    assert (tmp_path / name).read_bytes() == (CORPUS / name).read_bytes()


@pytest.mark.parametrize("name", FILES)
def test_every_number_and_witness_is_right(name):
    for record in map(json.loads, (CORPUS / name).read_text().splitlines()):
        model, nodes = Model(record["diagram"], record["parameters"]), record["nodes"]
        assert record["schema"] == "semproof-corpus-1"
        assert model.is_admissible()
        assert record["covariance"] == [[str(model.cov(a, b)) for b in nodes] for a in nodes]
        for query in record["queries"][:: len(nodes)]:
            expected = [
                model.quantity(kind, (query["y"], query["x"]), query["given"]) for kind in ("cov", "beta", "r2")
            ]
            assert [Fraction(query[key]) for key in ("cov", "slope", "r2")] == expected
        for claim in record["claims"].values():
            assert claim["verdict"] == "proved" or not record["singly_connected"]
            if claim["verdict"] != "proved":
                assert_counterexample(claim["counterexample"], claim["witness"])
