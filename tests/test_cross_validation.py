"""Cross-validation against a plain loop of refits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from conftest import OUTSIDE, first_cell, needs_outside, path_of
from scipy import stats
from scipy.signal import lfilter
from scipy.special import comb

import mcsel
from mcsel.numerics.permutations import permutations
from mcsel.study.pipeline import simulate

REGRESSION = {"kind": "regression", "coefficients": [5, 1, 0, 0.5, 0], "x": {"correlation": 0.6}}
ALL = {"kind": "regression", "search": "all"}


def scored(n, dgp, candidates, criterion, count=12):
    cell = first_cell({"n": n, "dgp": dgp, "candidates": candidates, "criteria": [criterion]})
    batch, own = simulate(cell, 0, count), cell.criteria[0]
    with np.errstate(all="ignore"):
        return batch, own.values(own.contenders(path_of(batch)), batch.context)


def folds_of(batch, row, folds, assign, repeat=0):
    n = batch.setting.n
    if assign == "cyclic":
        return [np.arange(fold, n, folds) for fold in range(folds)]
    order = np.arange(n) if assign == "blocks" else permutations(batch.context.stream, f"folds {repeat}", n)[row]
    return np.array_split(order, folds)


def errors(x, y, held):
    kept = np.setdiff1d(np.arange(len(y)), held)
    return y[held] - x[held] @ np.linalg.lstsq(x[kept], y[kept], rcond=None)[0]


def cv(x, y, folds):
    return np.mean(np.concatenate([errors(x, y, held) for held in folds]) ** 2)


@pytest.mark.parametrize("assign", ["random", "cyclic", "blocks"])
@pytest.mark.parametrize(("n", "law"), [(23, "normal"), (100, "normal"), (40, "lognormal")])
def test_polynomials(n, law, assign):
    dgp, criterion = {"kind": "polynomial", "coefficients": [1, 1, 1], "x": law}, {"name": "cv", "assign": assign}
    batch, found = scored(n, dgp, {"kind": "polynomial", "degree": [0, 2, 3, 7]}, criterion | {"folds": 7})
    for row, (x, y) in enumerate(zip(batch.context.sample.x[:, 0], batch.context.sample.y, strict=True)):
        basis = np.polynomial.chebyshev.chebvander(2 * (x - x.min()) / np.ptp(x) - 1, 7)
        expected = [cv(basis[:, : degree + 1], y, folds_of(batch, row, 7, assign)) for degree in (0, 2, 3, 7)]
        np.testing.assert_allclose(found[row], expected, rtol=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("sigma", [1, 1e-7])
def test_nested_regressions_with_repeats_and_the_one_error_rule(intercept, sigma):
    criterion = {"name": "cv", "folds": 4, "repeats": 2, "rule": "1se"}
    batch, found = scored(30, REGRESSION | {"sigma": sigma}, {"kind": "regression", "intercept": intercept}, criterion)
    for row, (x, y) in enumerate(zip(batch.context.sample.x, batch.context.sample.y, strict=True)):
        x = np.vstack([np.ones((int(intercept), 30)), x]).T
        folds = [held for repeat in range(2) for held in folds_of(batch, row, 4, "random", repeat)]
        means = np.array([[np.mean(errors(x[:, : intercept + k], y, f) ** 2) for k in range(5)] for f in folds])
        score = np.average(means, axis=0, weights=list(map(len, folds)))
        se = np.sqrt(np.average((means - score) ** 2, axis=0, weights=list(map(len, folds))) / 3)
        np.testing.assert_allclose(found[row], score, rtol=1e-6)
        assert batch.fits[0].index[row] == np.argmax(score <= score.min() + se[score.argmin()])


def test_all_subsets_by_model_and_by_size():
    subsets = [[0, *chosen] for size in range(5) for chosen in combinations(range(1, 5), size)]
    batch, by_model = scored(25, REGRESSION, ALL, {"name": "cv", "folds": 5, "by": "model"})
    by_size = scored(25, REGRESSION, ALL, {"name": "cv", "folds": 5})[1]
    for row, (x, y) in enumerate(zip(batch.context.sample.x, batch.context.sample.y, strict=True)):
        x, folds = np.vstack([np.ones(25), x]).T, folds_of(batch, row, 5, "random")
        np.testing.assert_allclose(by_model[row], [cv(x[:, own], y, folds) for own in subsets], rtol=1e-9)
        expected = np.zeros(5)
        for held in folds:
            a, b = np.delete(x, held, axis=0), np.delete(y, held)
            for size in range(5):
                best = min((s for s in subsets if len(s) == size + 1), key=lambda s: np.linalg.lstsq(a[:, s], b)[1][0])
                expected[size] += np.sum(errors(x[:, best], y, held) ** 2) / 25
        np.testing.assert_allclose(by_size[row], expected, rtol=1e-9)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_size_that_cant_be_fitted_hides_no_other_models_score(family):
    a, b, y = np.random.default_rng(0).normal(size=(3, 30))
    options = {"y": 1.0 * (y > 0), "criteria": "cv", "search": "all", "family": family}
    collinear, plain = (mcsel.select(x=np.column_stack(x), **options).table for x in ([a, b, a + b], [a, b]))
    assert collinear.cv[0] == pytest.approx(plain.cv[0])
    assert collinear.cv.count() == 3


def test_a_holdout_and_leaving_one_out():
    batch, found = scored(20, REGRESSION, "regression", {"name": "holdout", "fraction": 0.25})
    x, y = np.vstack([np.ones(20), batch.context.sample.x[3]]).T, batch.context.sample.y[3]
    held = folds_of(batch, 3, 4, "random")[:1]
    np.testing.assert_allclose(found[3], [cv(x[:, : k + 1], y, held) for k in range(5)])
    one_out, loocv = (scored(20, REGRESSION, "regression", one)[1] for one in ({"name": "cv", "folds": "n"}, "loocv"))
    np.testing.assert_allclose(one_out, loocv)


def test_a_model_that_a_fold_cannot_fit_has_no_score():
    x = np.column_stack([np.arange(12.0), np.arange(12) == 5])
    y = np.random.default_rng(0).normal(size=12)
    table = mcsel.select(y=y, x=x, search="nested", criteria=[{"name": "cv", "assign": "cyclic", "folds": 3}]).table
    assert table.cv.isna().tolist() == [False, False, True]


def test_without_noise_the_smallest_exact_model_wins():
    x = np.linspace(-1, 3, 30)
    assert set(mcsel.select(y=1 + x**2, x=x, model="polynomial", criteria="cv,holdout").chosen.values()) == {"poly(2)"}


def test_an_autoregression_is_validated_from_a_rolling_origin():
    dgp = {"kind": "arma", "ar": 0.5, "mean": 3}
    batch, found = scored(41, dgp, {"kind": "ar", "p": "0..3"}, {"name": "cv", "folds": 3})
    y = batch.context.sample.y[5]
    x = np.column_stack([np.ones(41), *(np.roll(y, lag) for lag in (1, 2, 3))])
    for p in range(4):
        missed = [
            y[held] - x[held, : p + 1] @ np.linalg.lstsq(x[3 : held[0], : p + 1], y[3 : held[0]])[0]
            for held in np.array_split(np.arange(21, 41), 3)
        ]
        assert found[5, p] == pytest.approx(np.mean(np.concatenate(missed) ** 2))


def test_an_arma_model_is_validated_by_its_one_step_forecasts():
    y = lfilter([1, 0.5], [1, -0.4], np.random.default_rng(2).normal(size=100)) + 7
    mean, ar, ma = mcsel.select(y=y[:80], model="arma", p=1, q=1).coefficients["arma(1,1)"].values()
    score = mcsel.select(y=y, model="arma", p=1, q=1, criteria="holdout").table.holdout.item()
    assert score == pytest.approx(np.mean(lfilter([1, -ar], [1, ma], y - mean)[80:] ** 2))


def test_every_order_of_the_rows_is_as_likely():
    cell = first_cell({"n": 4, "dgp": REGRESSION, "candidates": "regression", "criteria": "aic"})
    counts = np.unique(permutations(cell.stream(0, 2048), "folds 0", 4), axis=0, return_counts=True)[1]
    assert len(counts) == 24 and stats.chisquare(counts).pvalue > 0.001


def test_a_large_validation_sample_measures_the_risk():
    validated = scored(20, REGRESSION, "regression", {"name": "validation", "size": 20_005}, 8)[1]
    np.testing.assert_allclose(validated, 1 + scored(20, REGRESSION, "regression", "oracle", 8)[1], rtol=0.04)


def test_ebic_adds_the_log_of_the_number_of_models_of_its_size():
    candidates = ALL | {"always": "x1"}
    formula = {"name": "mine", "formula": "-2*loglik + k*log(n) + lchoose(p, size)"}
    batch, bic = scored(30, REGRESSION, candidates, "bic")
    ebic = scored(30, REGRESSION, candidates, {"name": "ebic", "gamma": 0.5})[1]
    np.testing.assert_allclose(ebic, bic + np.log(comb(3, np.arange(4))))
    every = scored(30, REGRESSION, candidates, formula)[1]
    np.testing.assert_allclose(every[:, path_of(batch).df == 3].min(axis=1), ebic[:, 1])


@needs_outside
def test_shaos_table(run):
    published = {
        "0,0,4,0": (0.484, 0.934),
        "0,0,4,8": (0.641, 0.947),
        "9,0,4,8": (0.801, 0.965),
        "9,6,4,8": (0.985, 0.948),
    }
    spec = {
        "n": 40,
        "replications": 2000,
        "dgp": {"kind": "regression", "x": {"file": str(OUTSIDE / "shao_design.csv")}},
        "scenarios": {slopes: {"coefficients": [2, *slopes.split(",")]} for slopes in published},
        "candidates": ALL,
        "criteria": ["loocv", {"name": "holdout", "fraction": 25 / 40, "repeats": 80, "by": "model"}],
    }
    ours, theirs = run(spec).success, np.ravel(list(published.values()))
    assert (abs(ours.success_rate - theirs) < 3 * np.sqrt(ours.mcse**2 + theirs * (1 - theirs) / 1000)).all()


@pytest.mark.parametrize(
    ("candidates", "criterion", "message"),
    [
        ("regression", {"name": "cv", "folds": 13}, "too few observations"),
        ("regression", {"name": "holdout", "fraction": 0.95}, "too few observations"),
        ("regression", {"name": "cv", "assign": "cyclic", "repeats": 2}, "all be the same"),
        ({"kind": "ar", "p": "0..1"}, {"name": "cv", "folds": 2, "assign": "random"}, "rolling origin"),
        ({"kind": "ar", "p": "0..1"}, "oracle", "oracle needs a risk"),
    ],
)
def test_what_cannot_be_validated_is_refused(run, candidates, criterion, message):
    with pytest.raises(mcsel.InputError, match=message):
        run({"n": 12, "dgp": REGRESSION, "candidates": candidates, "criteria": [criterion]})


@pytest.mark.parametrize("entry", [{"criterion": "oracle"}, {"criterion": "validation"}, {"fixed": "truth"}])
def test_ones_own_data_have_no_truth(entry):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["y", "a"])
    with pytest.raises(mcsel.InputError, match=r"only in a simulation|known to be true"):
        mcsel.select(frame, "y", ["a"], selectors={"it": entry})
