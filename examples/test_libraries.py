"""How another library can use the generated corpus: here, networkx's d-separation and statsmodels' regression."""

import json
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

CORPUS = Path(__file__).parents[1] / "corpus"
RECORDS = [json.loads(line) for path in sorted(CORPUS.glob("*.jsonl")) for line in path.read_text().splitlines()]


def test_networkx_finds_the_same_d_separations():
    for record in RECORDS:
        # networkx has no <->, so each becomes a hidden parent.
        hidden = [((a, b), end) for a, b in record["bidirected"] for end in (a, b)]
        graph = nx.DiGraph([*record["directed"], *hidden])
        for query in record["queries"]:
            assert nx.is_d_separator(graph, query["x"], query["y"], set(query["given"])) == query["separated"]


def test_statsmodels_finds_the_same_slopes_and_partial_correlations():
    for record in RECORDS[::4]:
        root = np.linalg.cholesky([[float(Fraction(entry)) for entry in row] for row in record["covariance"]])
        # These rows have mean zero, and a covariance matrix that is a multiple of the model's.
        column = dict(zip(record["nodes"], np.hstack([root, -root])))
        for query in record["queries"]:
            fit = OLS(column[query["y"]], np.column_stack([column[n] for n in (query["x"], *query["given"])])).fit()
            t = fit.tvalues[0]
            assert fit.params[0] == pytest.approx(Fraction(query["slope"]), abs=1e-9)
            assert t**2 / (t**2 + fit.df_resid) == pytest.approx(Fraction(query["r2"]), abs=1e-9)
