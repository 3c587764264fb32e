"""The n from which a rate holds, on curves whose answer is known."""

from functools import cache
from math import exp, log

import numpy as np
import pytest
from scipy import stats

import mcsel
from mcsel.engine.sample_size import Look, search


def answer(curve, target, seed=0, smallest=5, slow=lambda n: False, replications=5000):
    rng = np.random.default_rng(seed)

    @cache
    def look(n, replications):
        return Look(n, replications, rng.binomial(replications, curve(n)) / replications, 0.0)

    return search(look, smallest, 100_000, target, replications, slow)


def test_few_replications_dont_make_a_rising_rate_level_off():
    def bic(n):
        return stats.chi2.cdf(log(n), 1)

    found = {answer(bic, 0.999, seed, replications=200).finding for seed in range(40)}
    assert "levels_off" not in found


def dip(centre):
    return lambda n: 0.99 - 0.3 * exp(-2 * log(n / centre) ** 2)


@pytest.mark.parametrize(
    "curve",
    [
        dip(15),
        dip(20_000),
        lambda n: min(dip(30)(n), dip(900)(n)),
        lambda n: 1 - 1 / (1 + n / 40),
        lambda n: 0.8 if 40 < n < 300 else 0.97,
    ],
)
def test_the_answer_is_the_last_rise_through_the_target(curve):
    exact = next(n + 1 for n in range(100_000, 4, -1) if curve(n) < 0.9)
    found = [answer(curve, 0.9, seed) for seed in range(20)]
    assert {one.finding for one in found} == {"reached"}
    np.testing.assert_allclose([one.n for one in found], exact, rtol=0.12)
    assert sum(one.n_low <= exact <= one.n_high for one in found) >= 17


@pytest.mark.parametrize(
    ("curve", "finding"),
    [
        (lambda n: 0.84 + 0.8 / n, "levels_off"),
        (lambda n: 0.89 + 0.55 / n, "levels_off"),
        (lambda n: 0.99 - 0.5 * n / (n + 50_000), "not_reached"),
        (lambda n: 0.92 + 0.4 / n, "reached_at_smallest"),
    ],
)
def test_a_rate_that_starts_above_the_target_may_not_stay_there(curve, finding):
    found = [answer(curve, 0.9, seed).finding for seed in range(20)]
    assert all(one.startswith("reached") == finding.startswith("reached") for one in found)
    assert finding in found


def test_a_settled_rate_is_followed_only_as_far_as_is_quick_and_possible():
    def limited(n):
        if n > 500:
            raise mcsel.InputError("too large")
        return 0.95

    assert 250 < answer(limited, 0.9).largest_tried <= 500
    assert 2500 < answer(lambda n: 0.95, 0.9, slow=lambda n: n > 5000).largest_tried <= 5000
    with pytest.raises(mcsel.InputError, match="too large"):
        answer(limited, 0.99)


def test_aicc_starts_high_and_falls_to_aics_limit():
    spec = {"n": 50, "dgp": {"kind": "regression", "coefficients": [1, 0]}, "candidates": {"kind": "regression"}}
    (found,) = mcsel.solve(spec | {"criteria": "aicc"}, "aicc", 0.9, max_n=5000).answers
    assert found["finding"] == "levels_off"
    assert found["success"] == pytest.approx(stats.chi2.cdf(2, 1), abs=4 * found["mcse"])


CLEAR = {"n": 50, "dgp": {"kind": "regression", "coefficients": [0, 5, 5]}, "candidates": {"kind": "regression"}}


def solved(spec, criterion):
    return mcsel.solve(spec, criterion, 0.5, replications=64, max_n=20_000, workers=1).answers


@pytest.mark.parametrize(
    ("label", "methods"),
    [
        ("bic", {"criteria": ["bic", {"name": "cv", "folds": 40}]}),
        ("bic", {"criteria": ["bic", {"name": "cv", "folds": "n"}]}),
        ("bic", {"criteria": [{"name": "cv", "folds": "k"}], "sweep": {"k": [40]}}),
        ("bic", {"criteria": "bic", "tests": [{"name": "breusch_godfrey", "alpha": "a"}], "sweep": {"a": [0.1]}}),
        ("b", {"selectors": {"cv": {"criterion": {"name": "cv", "folds": 40}}, "B": {"criterion": "bic"}}}),
        ("ebic(gamma=0)", {"criteria": [{"name": "cv", "folds": 40}, {"name": "ebic", "gamma": [1, 0]}]}),
    ],
)
def test_other_methods_do_not_change_an_answer(label, methods):
    (alone,), (beside,) = solved(CLEAR | {"criteria": "bic"}, "bic"), solved(CLEAR | methods, label)
    assert beside | {"cell": {}} == alone and alone["n"] == 6


def test_each_cell_starts_at_its_own_smallest_n():
    spec = CLEAR | {"criteria": [{"name": "cv", "folds": "k", "label": "cv"}], "sweep": {"k": [10, 40]}}
    assert [(found["cell"], found["n"]) for found in solved(spec, "cv")] == [({"k": 10}, 10), ({"k": 40}, 40)]


def test_a_built_in_criterion_must_suit_the_candidates():
    with pytest.raises(mcsel.InputError, match=r"pacf needs .*ar candidates"):
        solved(CLEAR | {"criteria": "bic"}, "pacf")
