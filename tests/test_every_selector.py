"""What every selector must do. A new search, criterion or selector adds a line to CASES."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import assert_same_tables, first_cell
from sklearn.linear_model import OrthogonalMatchingPursuit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mcsel
from mcsel.core.sample import Sample
from mcsel.selectors.forecasts import forecast_of
from mcsel.study.pipeline import analyse, draw, simulate

REGRESSION = {
    "n": 40,
    "replications": 21,
    "dgp": {"kind": "regression", "coefficients": [2, 1, 0, 0.4], "regressors": 6, "x": {"toeplitz": 0.5}},
    "candidates": {"kind": "regression"},
    "criteria": ["aic"],
}
WIDE = REGRESSION | {"dgp": REGRESSION["dgp"] | {"regressors": 60}}
POLYNOMIAL = REGRESSION | {
    "dgp": {"kind": "polynomial", "coefficients": [1, 1, 0.4]},
    "candidates": {"kind": "polynomial", "degree": "0..6"},
}
LOGISTIC = REGRESSION | {"n": 80, "dgp": REGRESSION["dgp"] | {"family": "binomial", "coefficients": [-0.5, 1, 0, 0.4]}}
COUNTS = WIDE | {
    "dgp": WIDE["dgp"] | {"family": "poisson", "coefficients": [0.5, 0.6, 0, 0.3]},
    "candidates": {"kind": "lasso", "lambdas": 20},
}
SERIES = REGRESSION | {"n": 60, "dgp": {"kind": "arma", "ar": [0.5, 0.2]}, "candidates": {"kind": "ar", "p": "0..4"}}
ARIMA = {"kind": "arima", "p": "0..1", "d": "adf", "seasonal": {"period": 4, "p": "0..1"}, "constant": "both"}
ALL = {"kind": "regression", "search": "all"}
GROUPED = ALL | {"groups": [{"terms": ["x2", "x3"]}, {"terms": ["x5", "x6"], "needs": ["x1", "x2"]}]}


def screen(x, y, rng):
    return abs(np.corrcoef(x.T, y)[-1, :-1]) > rng.uniform(0.2, 0.4)


def order_by_correlation(x, y, rng):
    return "ar(2)" if np.corrcoef(y[2:], y[:-2])[0, 1] > 0.4 else "arma(1,0)"


CASES = {
    "nested bic": (REGRESSION, {"criterion": "bic"}),
    "nested cv": (REGRESSION, {"criterion": {"name": "cv", "rule": "1se", "repeats": 2}}),
    "nested validation": (REGRESSION, {"criterion": {"name": "validation", "size": 50}}),
    "subsets ebic": (REGRESSION, {"candidates": ALL | {"always": "x3"}, "criterion": "ebic"}),
    "subsets cv": (REGRESSION, {"candidates": ALL, "criterion": {"name": "cv", "folds": 4}}),
    "subsets holdout": (REGRESSION, {"candidates": ALL, "criterion": {"name": "holdout", "by": "model"}}),
    "subsets oracle": (REGRESSION, {"candidates": ALL, "criterion": "oracle"}),
    "few subsets": (REGRESSION, {"candidates": ALL | {"max_terms": 2}, "criterion": {"name": "cv", "folds": 3}}),
    "many subsets": (WIDE, {"candidates": ALL | {"max_terms": 3, "always": "x5"}, "criterion": "ebic"}),
    "forward cv": (WIDE, {"candidates": ALL | {"search": "forward"}, "criterion": {"name": "cv", "folds": 4}}),
    "backward oracle": (REGRESSION, {"candidates": ALL | {"search": "backward"}, "criterion": "oracle"}),
    "stepwise": (REGRESSION, {"stepwise": "both", "criterion": "aic", "always": "x2"}),
    "stepwise by tests": (WIDE, {"stepwise": "forward", "alpha": 0.05}),
    "groups cv": (REGRESSION, {"candidates": GROUPED, "criterion": {"name": "cv", "folds": 4}}),
    "groups loocv": (REGRESSION, {"candidates": GROUPED | {"always": "x2"}, "criterion": "loocv"}),
    "groups forward": (REGRESSION, {"candidates": GROUPED | {"search": "forward"}, "criterion": "oracle"}),
    "groups stepwise": (REGRESSION, {"candidates": GROUPED, "stepwise": "both", "criterion": "aic"}),
    "groups average": (REGRESSION, {"candidates": GROUPED, "average": "bic"}),
    "error_ar": (REGRESSION, {"candidates": {"kind": "regression", "error_ar": "0..1"}, "criterion": "holdout"}),
    "lasso 1se": (REGRESSION, {"candidates": {"kind": "lasso"}, "criterion": {"name": "cv", "rule": "1se"}}),
    "wide lasso": (WIDE, {"candidates": {"kind": "lasso", "always": "x3", "refit": True}, "criterion": "ebic"}),
    "adaptive lasso": (REGRESSION, {"candidates": {"kind": "lasso", "adaptive": 1}, "criterion": "oracle"}),
    "relaxed lasso": (WIDE, {"candidates": {"kind": "lasso", "relax": [0, 0.5, 1]}, "criterion": "validation"}),
    "elastic net": (REGRESSION, {"candidates": {"kind": "lasso", "l1_ratio": 0.5}, "criterion": "holdout"}),
    "ridge": (WIDE, {"candidates": {"kind": "ridge"}, "criterion": "gcv"}),
    "scad": (REGRESSION, {"candidates": {"kind": "scad"}, "criterion": "bic"}),
    "mcp": (WIDE, {"candidates": {"kind": "mcp", "max_terms": 6}, "criterion": {"name": "cv", "folds": 3}}),
    "logistic subsets": (LOGISTIC, {"candidates": ALL | {"always": "x3"}, "criterion": {"name": "cv", "folds": 3}}),
    "logistic stepwise": (LOGISTIC, {"stepwise": "both", "criterion": "aic"}),
    "firth backward": (LOGISTIC, {"candidates": ALL | {"search": "backward", "firth": True}, "criterion": "bic"}),
    "poisson forward": (COUNTS, {"candidates": ALL | {"search": "forward", "max_terms": 4}, "criterion": "ebic"}),
    "poisson nested": (COUNTS, {"candidates": {"kind": "regression", "max_terms": 9}, "criterion": "holdout"}),
    "logistic function": (LOGISTIC, {"function": screen}),
    "logistic groups": (LOGISTIC, {"candidates": GROUPED, "criterion": {"name": "cv", "folds": 3}}),
    "logistic groups by tests": (LOGISTIC, {"candidates": GROUPED, "stepwise": "both", "alpha": 0.2}),
    "logistic lasso": (LOGISTIC, {"candidates": {"kind": "lasso", "relax": [0, 1]}, "criterion": "holdout"}),
    "logistic scad": (LOGISTIC, {"candidates": {"kind": "scad", "always": "x3", "refit": True}, "criterion": "bic"}),
    "poisson net": (COUNTS, {"candidates": {"kind": "lasso", "l1_ratio": 0.5, "adaptive": 1}, "criterion": "ebic"}),
    "poisson ridge": (COUNTS, {"candidates": {"kind": "ridge", "lambdas": 10}, "criterion": "aic"}),
    "average": (REGRESSION, {"candidates": ALL | {"always": "x3", "max_terms": 3}, "average": "aic"}),
    "polynomial average": (POLYNOMIAL, {"average": "bic"}),
    "ar average": (SERIES, {"average": "aicc"}),
    "stable lasso": (WIDE, {"stability": {"candidates": {"kind": "lasso"}, "criterion": "bic"}, "resamples": 3}),
    "stable function": (REGRESSION, {"stability": screen, "resamples": 5, "threshold": 0.6}),
    "stable degree": (POLYNOMIAL, {"stability": {"criterion": "holdout"}, "resamples": 5}),
    "full": (REGRESSION, {"fixed": "full"}),
    "truth": (WIDE, {"fixed": "truth"}),
    "function": (REGRESSION, {"function": screen}),
    "wide function": (WIDE, {"function": screen}),
    "estimator": (WIDE, {"function": make_pipeline(StandardScaler(), OrthogonalMatchingPursuit(n_nonzero_coefs=2))}),
    "polynomial cv": (POLYNOMIAL, {"criterion": {"name": "cv", "folds": 5}}),
    "polynomial oracle": (POLYNOMIAL, {"criterion": "oracle"}),
    "ar cv": (SERIES, {"criterion": {"name": "cv", "folds": 3}}),
    "lag subsets": (SERIES, {"candidates": {"kind": "ar", "p": 4, "search": "all"}, "criterion": "holdout"}),
    "lags forward": (SERIES, {"candidates": {"kind": "ar", "p": 6, "search": "forward"}, "criterion": "oracle"}),
    "burg": (SERIES, {"candidates": {"kind": "ar", "p": "0..4", "method": "burg"}, "criterion": "validation"}),
    "arma": (SERIES, {"candidates": {"kind": "arma", "p": "0..2", "q": "0..1"}, "criterion": "bic"}),
    "arima": (SERIES, {"candidates": ARIMA, "criterion": "aicc"}),
    "arima cv": (SERIES, {"candidates": ARIMA | {"d": 1}, "criterion": {"name": "cv", "folds": 2}}),
    "auto_arima": (SERIES, {"auto_arima": {"period": 4}}),
    "label": (SERIES, {"function": order_by_correlation}),
}
every_case = pytest.mark.parametrize(("spec", "entry"), CASES.values(), ids=CASES)


def with_selector(spec, entry):
    return spec | {"selectors": {"it": entry}}


def check_other_rows_stay(run, spec, entry):
    others = {"folds": {"criterion": {"name": "cv", "folds": 3}}, "none": {"fixed": "truth"}}
    alone = run(spec, selectors=others, baseline="none")
    beside = run(spec, selectors={"it": entry} | others, baseline="none")
    for name in alone.names:
        pd.testing.assert_frame_equal(alone.table(name).merge(beside.table(name)), alone.table(name), check_exact=True)


def check_choices_ignore_units(spec, entry):
    cell = first_cell(with_selector(spec, entry))
    sample = draw(cell, 0, 16)
    regressors = sample.x.shape[1]
    units = np.geomspace(1e-3, 1e4, regressors)[:, None] if regressors else 1
    unit = 1 if "family" in spec["dgp"] else 1e3
    rescaled = replace(sample, y=sample.y * unit, x=sample.x * units, mean=None)
    plain, other = (analyse(cell, data).fits[-1] for data in (sample, rescaled))
    np.testing.assert_array_equal(plain.structures.included[plain.index], other.structures.included[other.index])
    np.testing.assert_allclose(other.predict(rescaled), unit * plain.predict(sample), atol=1e-4 * unit)


@every_case
def test_adding_it_changes_no_other_row(run, spec, entry):
    check_other_rows_stay(run, spec, entry)


@every_case
def test_no_choice_depends_on_units(run, spec, entry):
    if "oracle" not in str(entry) and "validation" not in str(entry):
        return check_choices_ignore_units(spec, entry)
    # These draw from the process, so that is what is rescaled.
    dgp = spec["dgp"] | {"sigma": 1024}
    if "coefficients" in dgp:
        dgp["coefficients"] = [1024 * value for value in dgp["coefficients"]]
    plain, other = (run(with_selector(spec, entry), dgp=one, keep="replications") for one in (spec["dgp"], dgp))
    assert plain.replications.equals(other.replications)


@every_case
def test_a_replication_doesnt_depend_on_its_batch(spec, entry):
    cell = first_cell(with_selector(spec, entry))
    together, alone = simulate(cell, 0, 16).fits[-1], simulate(cell, 11, 12).fits[-1]
    assert alone.structures.terms_of(alone.index[0]) == together.structures.terms_of(together.index[11])
    np.testing.assert_allclose(alone.coefficients[0], together.coefficients[11], rtol=1e-9, atol=1e-12)


@every_case
def test_a_batch_is_freed_without_the_garbage_collector(spec, entry):
    cell = first_cell(with_selector(spec, entry))
    simulate(cell, 0, 1)  # compiling leaves cycles of its own
    gc.disable()
    try:
        sample = weakref.ref(simulate(cell, 0, 1).context.sample)
        assert sample() is None
    finally:
        gc.enable()


@every_case
def test_its_coefficients_are_those_of_its_model_and_its_loss(spec, entry):
    cell = first_cell(with_selector(spec, entry))
    batch = simulate(cell, 0, 9)
    fit, sample = batch.fits[-1], batch.context.sample
    averages = "average" in entry  # and so has a coefficient for every term
    np.testing.assert_array_equal(fit.coefficients[:, 1:] != 0, fit.structures.included[fit.index] | averages)
    if cell.entrants[-1].offer.arima:  # whose constant is summed up by the differences
        return
    terms = fit.structures.mean_terms
    powers = np.array([sample.x[:, term.number] ** term.power for term in terms]).reshape(len(terms), 9, cell.n)
    mean = fit.coefficients[:, :1] + np.einsum("rj,jrt->rt", fit.coefficients[:, 1 : 1 + len(terms)], powers)
    np.testing.assert_allclose(fit.mean(sample), mean, atol=1e-8)
    if not cell.truth.series:
        np.testing.assert_allclose(fit.loss(cell.truth), fit.likelihood.deviance(sample.mean, mean) / cell.n, rtol=1e-7)


@every_case
def test_its_first_forecast_is_its_prediction_of_the_next_observation(spec, entry):
    batch = simulate(first_cell(with_selector(spec, entry), horizons=1), 0, 9)
    fit, sample = batch.fits[-1], batch.context.sample
    found = forecast_of(fit, replace(sample.future, y=np.nan * sample.future.y))
    whole = Sample(*(np.concatenate([getattr(sample, name), getattr(sample.future, name)], -1) for name in "yx"))
    gaps = abs(found.values - fit.predict(whole)[..., -1:])
    assert np.median(gaps) < 1e-3  # `predict` filters from zeros, which an MA root on the unit circle never forgets


@every_case
def test_replay_shows_what_the_run_kept(run, spec, entry):
    kept = run(with_selector(spec, entry), keep="replications").replications
    assert mcsel.replay(with_selector(spec, entry), replication=19).to_dict()["selectors"]["it"]["model"] == kept.it[18]


@pytest.mark.parametrize(
    "spec", [REGRESSION, WIDE, POLYNOMIAL, SERIES, LOGISTIC], ids=["regression", "wide", "poly", "series", "logistic"]
)
def test_workers_change_no_bit(run, spec):
    selectors = {name: entry for name, (own, entry) in CASES.items() if own is spec}
    spec = spec | {"selectors": selectors, "n": [spec["n"], spec["n"] + 1], "replications": 70}
    assert_same_tables(run(spec), run(spec, workers=2))
