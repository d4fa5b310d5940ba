import random
from fractions import Fraction

import pytest
from oracle import TINY, Model, number, random_models
from test_differential import Generator

import semproof

M_BIAS = "U -> X [beta=a]; U -> M [beta=b]; W -> M [beta=c]; W -> Y [beta=d]; X -> Y"
PROXIES = "U -> X [beta=a]; U -> Y [beta=b]; X -> Y; " + "; ".join(f"U -> P{i} [beta=p{i}]" for i in range(5))
TWO_CONFOUNDERS = "C -> X [beta=a]; C -> Y [beta=b]; U -> X [beta=g]; U -> Y [beta=h]; X -> Y"
POSITIVE = ["a > 0", "b > 0", "g > 0", "h > 0"]


def assert_witnessed(result, diagram, term, standardized, assume):
    for side in (result.lower, result.upper):
        model = Model(diagram, side.witness)
        assert model.is_admissible(standardized, assume)
        assert abs(model.value(term) - number(side.reached)) < TINY
        assert side.status != "tight" or abs(Fraction(side.bound) - number(side.reached)) <= Fraction(1, 1000)


@pytest.mark.parametrize(
    ("diagram", "term", "assume", "low", "high"),
    [
        (M_BIAS, "bias(Y,X|M)", [f"abs({name}) <= 0.6" for name in "abcd"], "-81/544", "81/544"),
        (
            PROXIES,
            "bias(Y,X|P0,P1,P2,P3,P4)",
            ["abs(a) <= 0.5", "abs(b) <= 0.5", *(f"p{i} >= 0.7" for i in range(5))],
            "-17/313",
            "17/313",
        ),
        ("A <-> B <-> C <-> A", "corr(A,C)", ["corr(A,B) == 0.8", "corr(B,C) == 0.8"], "7/25", "1"),
    ],
)
def test_known_ranges(diagram, term, assume, low, high):
    result = semproof.bound(diagram, term, assume=assume, standardized=True)
    assert (result.lower.bound, result.upper.bound, result.exit_code) == (low, high, 0)
    assert_witnessed(result, diagram, term, True, assume)


@pytest.mark.parametrize(
    ("diagram", "term", "standardized", "low"),
    [
        ("X -> Y", "var(Y|X)", False, "0"),
        ("Z -> X -> Y; X <-> Y", "bias(Y,X|Z)", True, "-inf"),
        ("X -> Y [beta=a]", "1/(a - 1/3)^2", True, "9/16"),
    ],
)
def test_unbounded_comes_with_a_curve(diagram, term, standardized, low):
    result = semproof.bound(diagram, term, standardized=standardized)
    assert (result.lower.bound, result.upper.bound, result.upper.status, result.exit_code) == (
        low,
        "inf",
        "unbounded",
        0,
    )
    assert "as t grows" in result.upper.reason


def test_a_range_past_floating_point_is_still_exact():
    result = semproof.bound("X -> Y [beta=a]", "a*1e200*1e200", assume="a == 1/2", timeout=5)
    assert result.lower.reached == result.upper.reached == str(5 * 10**399)
    assert "internal error" not in str(result)


def test_an_empty_domain_is_vacuous():
    assert semproof.bound("X -> Y [beta=a]", "a", assume="a > 1", standardized=True).exit_code == 4
    assert semproof.when("X -> Y [beta=a]", "a > 0", assume="a > 1", standardized=True).exit_code == 4


def test_observed_correlations_bound_an_effect_or_say_what_would_fit(tmp_path):
    (table := tmp_path / "r.csv").write_text(",Z,X,Y\nZ,1\nX,.50,1\nY,.20,.60,1\n")
    result = semproof.bound("Z -> X -> Y; X <-> Y", "effect(Y,X)", observed=table)
    assert (result.lower.bound, result.upper.bound) == ("39/101", "41/99")
    result = semproof.bound("Z -> X -> Y", "effect(Y,X)", observed=table)
    assert result.exit_code == 4
    assert "corr(Z,Y) = 0.2" in result.reason
    assert semproof.bound(
        "Z -> X -> Y", "effect(Y,X)", observed=table, observed_tolerance=result.workable_tolerance
    ).lower.witness


@pytest.mark.parametrize("seed", range(24))
def test_no_exact_point_lies_outside_a_bound(seed):
    generator, assume = Generator(seed), ["abs(coef(*)) <= 0.8"]
    term = generator.quantity()
    result = semproof.bound(generator.diagram, term, assume=assume, standardized=True, timeout=2)
    low, high = (
        float(side.bound) if "inf" in side.bound else Fraction(side.bound) for side in (result.lower, result.upper)
    )
    values = [model.value(term) for model in random_models(generator.diagram, generator.random, 40, True, assume)]
    assert all(low - TINY <= value <= high + TINY for value in values)
    assert result.verdict != "vacuous" or not values
    if result.lower.model and result.upper.model:
        assert_witnessed(result, generator.diagram, term, True, assume)


def test_a_known_condition():
    result = semproof.when(TWO_CONFOUNDERS, "bias(Y,X|C) < bias(Y,X)", assume=POSITIVE, standardized=True)
    assert (result.verdict, result.condition) == ("sometimes", "a*g*h < b*(1 - a^2)")
    for example, truth in ((result.holds, True), (result.fails, False)):
        assert Model(TWO_CONFOUNDERS, example.witness).truth(result.condition) is truth


@pytest.mark.parametrize(("claim", "verdict"), [("bias(Y,X) > 0", "always"), ("bias(Y,X|C) < 0", "never")])
def test_always_and_never(claim, verdict):
    assert semproof.when(TWO_CONFOUNDERS, claim, assume=POSITIVE).verdict == verdict


def test_an_undefined_instance_of_a_forall_hides_no_model_in_which_it_holds():
    result = semproof.when("Z -> X; X -> Y [beta=a]; W", "forall U: cov(U,Y)/cov(U,X) > 0")
    assert (result.verdict, result.condition) == ("sometimes", "a > 0")
    assert result.estimate.share == pytest.approx(0.5, abs=0.02)


def test_a_bound_coefficient_may_be_a_zero_denominator():
    result = semproof.when("A -> B", "forall X, Y: cov(X,Y)/coef(X->Y) > 1")
    assert (result.verdict, result.condition) == ("sometimes", "1 < errvar(A)")
    assert "where coef(X->Y) != 0" in str(result)


def test_the_picture_is_over_the_parameters_of_the_condition():
    result = semproof.when("A -> X -> Y; X <- U [beta=u]; U -> Y [beta=v]", "bias(Y,X|A) > 0")
    (axes,) = semproof.draw(result).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("u", "v")


def test_a_dense_diagram_gets_a_finite_bound():
    dense, term = "; ".join(f"V{i} -> V{j}" for j in range(5) for i in range(j)), "bias(V4,V2|V1,V3)"
    result = semproof.bound(dense, term, assume="abs(coef(*)) <= 0.25", standardized=True, tolerance="0.3")
    assert (result.exit_code, result.upper.trust) == (0, "certificate")
    sizes = [Fraction(1, 4), Fraction(1, 5)]
    values = [model.value(term) for model in random_models(dense, random.Random(0), 20, True, sizes=sizes)]
    assert Fraction(result.lower.bound) <= min(values) <= max(values) <= Fraction(result.upper.bound)


def test_the_estimate_is_of_the_stated_box():
    result = semproof.when("X -> Y [beta=a]", "a < 1/2", box={"a": (0.25, 1.25)})
    assert result.estimate.share == pytest.approx(0.75, abs=0.01)
    assert "Estimate, not a proof" in str(result)


@pytest.mark.parametrize("seed", range(40))
def test_a_condition_agrees_with_its_claim_at_exact_points(seed):
    generator, standardized = Generator(seed), seed % 2 == 0
    claim = generator.comparison()
    result = semproof.when(generator.diagram, claim, standardized=standardized, timeout=3)
    condition = {"always": "0 == 0", "never": "0 == 1"}.get(result.verdict, result.condition)
    assert condition or result.exit_code in (3, 4)
    for model in random_models(generator.diagram, random.Random(seed), 20 * bool(condition), standardized):
        assert model.truth(claim) in (None, model.truth(condition)), (claim, condition)
