import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from oracle import Model

import semproof
from semproof import testing
from semproof.diagrams.families import FAMILIES, shapes
from semproof.features.explain import pena, theorems

PROXY = "X -> Z [beta=a]; Z -> Y [beta=b]; Z -> W [beta=g]"


def test_the_closed_form_is_written_as_in_the_papers():
    result = semproof.explain(PROXY, "beta(Y,X|W)", standardized=True)
    assert result.formula == "a*b*(1 - g^2)/(1 - a^2*g^2)"
    assert {"factor": "1 - a^2*g^2", "sign": "positive"} in result.signs
    assert result.latex.endswith(r"= \frac{a \, b \, \left(1 - g^{2}\right)}{1 - a^{2} \, g^{2}}")
    assert MathTextParser("path").parse(f"${result.latex}$").width > 0
    assert result.structure.deflations[1] == ("Z", "var(Z|W)/var(Z)", ["W"])


@settings(max_examples=60)
@given(
    st.data(),
    st.sampled_from(["mixed", "singly-connected"]),
    st.sampled_from(["cov", "beta", "bias", "corr"]),
    st.booleans(),
)
def test_formula_paths_and_factorization_have_the_quantitys_value(data, family, kind, standardized):
    diagram = data.draw(testing.diagrams(family, max_nodes=4 if family == "mixed" else 9))
    x, y, controls = data.draw(testing.queries(diagram))
    values, quantity = (
        data.draw(testing.parameters(diagram, standardized=standardized)),
        f"{kind}({y},{x}|{','.join(controls)})",
    )
    result, model = semproof.explain(diagram, quantity, standardized=standardized), Model(diagram, values)
    assert family == "mixed" or result.factorization
    for text in filter(None, (result.formula, result.factorization)):
        assert model.truth(f"{quantity} == {text}")
    assert sum(model.value(path["product"]) for path in result.paths) == model.cov(x, y)
    signs = {"positive": "> 0", "negative": "< 0", "non-zero": "!= 0", "at least 0": ">= 0"}
    assert all(model.truth(f"{row['factor']} {signs[row['sign']]}") for row in result.signs if row["sign"] in signs)


def test_a_cycle_has_no_factorization_and_a_dense_diagram_no_formula():
    assert semproof.explain("Z -> X -> Y; Z -> Y", "cov(X,Y|Z)").to_json()["factorization"] is None
    dense = "; ".join(f"V{i} -> V{j}" for j in range(14) for i in range(j))
    result = semproof.explain(dense, "cov(V12,V13|V3,V7,V9)")
    assert (result.formula, len(result.paths)) == (None, 200)
    assert "too long" in str(result)


def test_equation_7_evaluates_on_a_tree_of_200_nodes():
    # 50 colliders with two openers each make 2^50 terms.
    diagram = semproof.load("; ".join(f"F{i} -> C{i}; F{i + 1} -> C{i}; C{i} -> A{i}; C{i} -> B{i}" for i in range(50)))
    controls = tuple(node for node in diagram.nodes if node[0] in "AB")
    pick = random.Random(0)
    values = {key: Fraction(pick.randint(1, 2)) for key in (*diagram.nodes, *(edge.key for edge in diagram.edges))}
    result = semproof.explain(diagram, f"cov(F0,F50|{','.join(controls)})")
    assert result.structure.term_count == 2**50
    assert len(str(result)) < 20_000
    value = result.evaluate({key: str(value) for key, value in values.items()})
    assert Fraction(value) == semproof.model(diagram, values).value(f"cov(F0,F50|{','.join(controls)})") != 0


def test_the_theorems_hold_on_every_tree_of_up_to_five_nodes():
    result = semproof.check_theorems(max_nodes=5)
    assert (result.verdict, sum(result.diagrams.values())) == ("proved", 147)
    assert {
        "Theorem 1",
        "Theorem 2",
        "Theorem 8",
        "Equation 7",
        "Lemma 11",
        "Lemma 12",
        "Lemma 13",
    } <= result.identities.keys()


def test_filing_a_control_on_the_wrong_side_is_caught(monkeypatch):
    monkeypatch.setattr(pena.Tree, "up", lambda self, node, on_path: frozenset(self.diagram.nodes) - on_path)
    assert any(theorems.check_tree(shape)[1] for shape in shapes(FAMILIES["singly-connected"], 3))


@pytest.mark.parametrize("name", ["$a_b$", "\\input{x}", "50% #1 & ~^"])
def test_names_stay_text_in_latex(name):
    quoted = '"' + name.replace("\\", "\\\\") + '"'
    latex = semproof.explain(f"{quoted} -> Y", f"cov({quoted},Y)").latex
    assert name not in latex
    assert not {*"$%#&~"} & {c for before, c in zip(" " + latex, latex) if before != "\\"}


def test_a_bias_with_controls_shows_the_path_that_they_open():
    text = str(semproof.explain("X -> Y; A -> X; A -> M; B -> M; B -> Y", "bias(Y,X|M)"))
    assert text.endswith("Paths that the controls leave open:\n  X <- A -> M <- B -> Y")
