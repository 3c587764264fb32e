"""Estimators and forecasts against closed forms, R and gretl."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from conftest import assert_within_mcse, case, first_cell, r_answer
from scipy import stats
from scipy.linalg import toeplitz
from statsmodels.regression.linear_model import GLS, OLS
from statsmodels.tsa.arima_process import arma_acovf

import mcsel
from mcsel.core.sample import Sample
from mcsel.core.terms import regressor_terms
from mcsel.estimators import least_squares
from mcsel.estimators.feasible_gls import feasible
from mcsel.estimators.problem import Problem
from mcsel.estimators.residual_tests import BreuschGodfrey
from mcsel.measures.monte_carlo import distribution
from mcsel.measures.tally import Tally, moments
from mcsel.study.pipeline import draw, simulate

DATA = case("dw_tail_small")
PROBLEM = Problem(Sample(DATA.y.to_numpy()[None], DATA[["x1", "x2"]].to_numpy().T[None]), regressor_terms(2))


def regression(n, replications, **dgp):
    return {"n": n, "replications": replications, "dgp": {"kind": "regression", "coefficients": [1, 2, 3]} | dgp}


def test_robust_standard_errors_match_sandwich():
    np.testing.assert_allclose(least_squares.hc3(PROBLEM).se[0], r_answer("hc3_se"), rtol=1e-10)
    np.testing.assert_allclose(least_squares.newey_west(PROBLEM).se[0], r_answer("newey_west_se"), rtol=1e-10)


@pytest.mark.parametrize(("n", "lag"), [(27, 2), (28, 3), (272, 4), (273, 5), (5000, 9)])
def test_newey_wests_lag_grows_with_n(n, lag):
    problem = replace(
        PROBLEM, sample=draw(first_cell(regression(n, 1, rho=0.6, x={"ar": 0.6}), estimators="ols"), 0, 1)
    )
    fit = OLS(problem.sample.y[0], np.c_[np.ones(n), problem.sample.x[0].T]).fit()
    expected = fit.get_robustcov_results("HAC", maxlags=lag, use_correction=False).bse
    np.testing.assert_allclose(least_squares.newey_west(problem).se[0], expected, rtol=1e-9)


@pytest.mark.parametrize("rho", [[0], [0.7], [0.5, -0.4, 0.2]])
@pytest.mark.parametrize("variance", ["exp(2*x1)", "t"])
def test_gls_uses_the_errors_covariance_given_x(rho, variance):
    cell = first_cell(regression(12, 3, rho=rho, sigma=2, variance=variance), estimators="gls")
    sample, batch = draw(cell, 0, 3), simulate(cell, 0, 3)
    past = 300
    response = np.linalg.inv(toeplitz(np.r_[1, np.negative(rho), np.zeros(past + 11 - len(rho))], np.zeros(past + 12)))
    for row, (y, x) in enumerate(zip(sample.y, sample.x, strict=True)):
        variances = np.pad(np.exp(2 * x[0]) if "x" in variance else np.arange(1, 13), (past, 0), "edge")
        fit = GLS(y, np.c_[np.ones(12), x.T], (response[past:] * variances) @ response[past:].T).fit()
        np.testing.assert_allclose(batch.estimates[0].values[:, row], fit.params, rtol=1e-8)
        np.testing.assert_allclose(batch.estimates[0].se[:, row], fit.bse, rtol=1e-8)


@pytest.mark.parametrize(
    ("variance", "n"),
    [("exp(3*x1)", 15), ({"kind": "garch", "alpha": 0.1, "beta": 0.8}, 200)],
    ids=["formula", "garch"],
)
def test_gls_intervals_cover_whatever_the_variance(run, variance, n):
    table = run(regression(n, 10_000, rho=[0.5, 0.2], variance=variance), estimators="gls").estimates
    assert_within_mcse(table.coverage, 0.95, table.coverage_mcse)


def test_gls_refuses_an_infinite_weight(run):
    with pytest.raises(mcsel.InputError, match="variance is zero"):
        run(regression(15, 10, variance="t - 1"), estimators="gls")


def test_breusch_godfrey_matches_lmtest():
    found = [BreuschGodfrey.read({"name": "bg", "order": order}).statistic(PROBLEM)[0] for order in (1, 3)]
    np.testing.assert_allclose(found, r_answer("breusch_godfrey"), rtol=1e-10)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("cochrane_orcutt", [0.76484824, 0.10422740]),  # gretl 2022c: ar1 y const x1 x2
        ("prais_winsten", [0.76377762, 0.10338258]),  # ar1 y const x1 x2 --pwe
    ],
)
def test_feasible_gls_matches_gretl(method, expected):
    fit = mcsel.regress(DATA, "y", "x1,x2", method=method)
    assert [fit.coefficients["x1"], fit.se["x1"]] == pytest.approx(expected, rel=1e-5)


def test_the_two_step_form_and_a_given_rho_transform_once():
    x, y = np.c_[np.ones(100), DATA.x1, DATA.x2], DATA.y.to_numpy()
    e = y - x @ np.linalg.lstsq(x, y)[0]
    rho = e[1:] @ e[:-1] / (e[:-1] @ e[:-1])
    transform = np.eye(100) - rho * np.eye(100, k=-1)
    transform[0, 0] = np.sqrt(1 - rho**2)
    expected = np.linalg.lstsq(transform @ x, transform @ y)[0]
    np.testing.assert_allclose(feasible(PROBLEM, True, 1).coefficients[0], expected, rtol=1e-10)
    np.testing.assert_allclose(
        list(mcsel.regress(DATA, "y", "x1,x2", rho=rho).coefficients.values()), expected, rtol=1e-10
    )


def test_ml_and_its_forecasts_match_arima():
    fit = mcsel.regress(DATA, "y", "x1,x2", method="ml", forecast=pd.DataFrame({"x2": [101, 102], "x1": [1, 0]}))
    expected = r_answer("regression_ml")
    np.testing.assert_allclose([fit.rho, *fit.coefficients.values()], expected[:4], atol=2e-5)
    np.testing.assert_allclose(list(fit.se.values()), expected[5:], rtol=2e-3)
    np.testing.assert_allclose(
        [row["forecast"] for row in fit.forecasts], r_answer("regression_ml_forecast"), atol=1e-4
    )


def test_the_least_squares_forecast_interval_matches_r():
    (row,) = mcsel.regress(DATA, "y", ["x1", "x2"], forecast=[[1, 101]]).forecasts
    np.testing.assert_allclose([row["forecast"], row["low"], row["high"]], r_answer("prediction_interval"), rtol=1e-10)


@pytest.mark.parametrize("rho", [[0.7], [0.5, -0.4]])
def test_spreads_on_a_fixed_design_match_their_closed_forms(run, rho):
    spec = regression(25, 40_000, rho=rho, sigma=2, x={"fixed": True, "trend": True}) | {
        "estimators": ["ols", "gls"],
        "level": 0.9,
    }
    x = np.c_[np.ones(25), draw(first_cell(spec), 0, 1).x[0].T]
    omega, solver = 4 * toeplitz(arma_acovf([1, *np.negative(rho)], [1], 25)), np.linalg.pinv(x)
    variances = [np.diag(solver @ omega @ solver.T), np.diag(np.linalg.inv(x.T @ np.linalg.solve(omega, x)))]
    table = run(spec).estimates
    assert_within_mcse(table.empirical_se, np.sqrt(variances).ravel(), table.empirical_se_mcse)
    for name in ("bias", "skewness", "kurtosis"):
        assert_within_mcse(table[name], 0, table[f"{name}_mcse"])
    np.testing.assert_allclose(table.skewness_mcse, np.sqrt(6 / 40_000), rtol=0.1)
    np.testing.assert_allclose(table.kurtosis_mcse, np.sqrt(24 / 40_000), rtol=0.25)
    gls = table.query("estimator == 'gls'")
    assert_within_mcse(gls.coverage, 0.9, gls.coverage_mcse)
    assert_within_mcse(gls.model_se, np.sqrt(variances[1]), gls.model_se_mcse)
    assert_within_mcse(gls.rmse, np.sqrt(variances[1]), gls.rmse_mcse)


def test_forecast_errors_tend_to_their_closed_forms(run):
    table = run(
        regression(1500, 8000, rho=0.8, x={"ar": 0.5}), estimators=["ols", "prais_winsten", "ml"], horizons=[1, 2, 5]
    ).forecasts
    unexplained = np.where(table.estimator == "ols", 1, 1 - 0.64**table.horizon)
    assert_within_mcse(table.mse, unexplained / (1 - 0.64), table.mcse)


def test_least_squares_for_an_ar1_has_its_known_bias_and_spread(run):
    spec = {
        "n": 400,
        "replications": 40_000,
        "dgp": {"kind": "arma", "ar": 0.6, "mean": 1e9},
        "estimators": ["ols"],
        "horizons": 1,
    }
    results = run(spec)
    mean, slope = results.estimates.itertuples()
    assert_within_mcse([slope.bias, mean.bias], [-2.8 / 400, 0], [slope.bias_mcse, mean.bias_mcse])
    assert [slope.empirical_se, mean.empirical_se, mean.model_se] == pytest.approx([0.04, 0.125, 0.125], rel=0.03)
    assert_within_mcse(results.forecasts.mse, 1 + 2 / 400, results.forecasts.mcse)


def test_the_truth_of_an_ma_is_its_invertible_twin_and_a_unit_root_has_no_mean(run):
    spec = {"n": 500, "replications": 500, "estimators": "ml"}
    slope = run(spec, dgp={"kind": "arma", "ma": 2}).estimates.iloc[1]
    assert slope.truth == 0.5 and abs(slope.bias) < 0.01
    assert run(spec, dgp={"kind": "arma", "ar": 0.5, "ma": -0.5}).estimates.truth.isna().tolist() == [False, True, True]
    walk = run(spec, dgp={"kind": "arma", "integrated": True}, estimators="ols").estimates
    assert walk[["term", "truth"]].values.tolist() == [["ar1", 1]]


def test_a_true_zero_has_no_sign(run):
    spec = {"n": 50, "replications": 8, "dgp": {"kind": "arma", "ar": [0, 0.5], "ma": [0, 2]}, "estimators": "ml"}
    assert list(map(str, run(spec).estimates.truth.round(9))) == ["0.0", "0.0", "0.5", "0.0", "0.5"]


def test_tallies_keep_their_accuracy_when_the_mean_is_1e9_times_the_spread():
    values = 1e9 + np.random.default_rng(0).exponential(size=(1, 3000))
    parts = [Tally(1, moments={"v": moments(part, 8)}) for part in np.split(values, [1, 700, 701, 2000], axis=1)]
    found, near = distribution(sum(parts[1:], parts[0]).moments["v"], np.array([1e9])), values[0] - 1e9
    expected = {
        "bias": float(sum(map(Fraction, near)) / 3000),
        "empirical_se": near.std(ddof=1),
        "skewness": stats.skew(near),
        "kurtosis": stats.kurtosis(near),
    }
    assert {key: found[key][0] for key in expected} == pytest.approx(expected, rel=1e-11)


def test_errors_of_skewness_and_kurtosis_match_their_spread_for_skewed_estimates():
    found = distribution(moments(np.random.default_rng(0).beta(2, 6, (2000, 3000)), 8), np.zeros(2000))
    for name in ("skewness", "kurtosis", "rmse", "empirical_se"):
        assert found[f"{name}_mcse"].mean() == pytest.approx(found[name].std(), rel=0.07)


def test_after_selection_a_dropped_term_is_zero_and_covers_only_zero(run):
    choice = {"candidates": {"kind": "regression", "search": "all"}, "criteria": ["bic"], "keep": "replications"}
    results = run(regression(30, 3000, coefficients=[1, 0.3, 0]) | choice, estimators=[{"name": "ols", "after": "BIC"}])
    table, rows = results.estimates.set_index("term"), results.replications
    for term, truth in (("x1", 0.3), ("x2", 0)):
        kept, values = rows.bic.str.contains(term), rows[f"ols(after=bic):{term}"]
        covers = abs(values - truth) <= rows[f"ols(after=bic):{term}:se"] * stats.t.ppf(
            0.975, 29 - rows.bic.str.count("x")
        )
        assert (values[~kept] == 0).all()
        found = table.loc[term, ["selected_rate", "coverage", "coverage_if_selected", "bias"]].tolist()
        assert found == pytest.approx([kept.mean(), covers.mean(), covers[kept].mean(), values.mean() - truth])


def test_the_pretest_and_the_rule_follow_the_exact_test():
    choice = {"candidates": {"kind": "regression", "error_ar": "0..1"}, "criteria": ["durbin_watson"]}
    cell = first_cell(
        regression(30, 1, rho=0.3) | choice, estimators=["ols", "prais_winsten", "pretest"], tests=["durbin_watson"]
    )
    batch = simulate(cell, 0, 200)
    rejects, (ols, repaired, pretest) = batch.verdicts[0][0] == 1, (found.values[:3] for found in batch.estimates)
    assert 20 < rejects.sum() < 180
    np.testing.assert_array_equal(pretest, np.where(rejects, repaired, ols))
    assert (
        cell.entrants[0].catalogue.labels(batch.fits[0].index).tolist()
        == np.where(rejects, "x1+x2|ar(1)", "x1+x2").tolist()
    )


def test_collinear_regressors_are_counted_not_estimated(run, tmp_path):
    pd.DataFrame({"a": np.arange(20) / 10, "b": 1 - np.arange(20) * 0.3}).to_csv(tmp_path / "x.csv", index=False)
    names = ["ols", "ols_hc", "ols_hac", "gls", "cochrane_orcutt", "prais_winsten", "ml", "pretest"]
    results = run(
        regression(20, 20, rho=0.5, x={"file": str(tmp_path / "x.csv")}),
        estimators=names,
        tests=["durbin_watson", "breusch_godfrey"],
    )
    assert (results.estimates.failed_rate == 1).all() and results.estimates.bias.isna().all()
    assert (results.tests.failed_rate == 1).all() and results.tests.rejection_rate.isna().all()


def test_a_rho_held_at_its_bound_is_counted(run):
    results = run(regression(15, 2000, rho=0.98), estimators=["cochrane_orcutt"], keep="replications")
    held = (results.replications["cochrane_orcutt:rho"].abs() == 0.99).mean()
    assert results.estimates.boundary_rate[0] == held > 0.01
