"""ADF, KPSS and Ljung-Box, and the choice of the differences."""

import warnings

import numpy as np
import pytest
from conftest import assert_same_tables, assert_within_mcse, first_cell, noise, r_answer, walk
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.tsa.stattools import adfuller

import mcsel
from mcsel.config.exceptions import InputError
from mcsel.core.sample import Sample
from mcsel.estimators.problem import Problem
from mcsel.estimators.table import TESTS
from mcsel.numerics.differences import differences, seasonal_differences
from mcsel.numerics.stl import seasonal_strength
from mcsel.numerics.unit_roots import adf_critical
from mcsel.own_data.residual_checks import check_residuals
from mcsel.study.pipeline import draw

WALK = {"n": 100, "replications": 20_000, "dgp": {"kind": "arma", "integrated": True}}
TRENDS = {"none": "n", "constant": "c", "linear": "ct"}


def details(name, y, **options):
    y = np.atleast_2d(y)
    return TESTS[name].read({"name": name, **options}).details(Problem(Sample(y, y[:, None][:, :0]), ()))


def statistic(name, y, **options):
    return details(name, y, **options)["statistic"][0]


def seasons(period, n):
    return (0.2 * walk(n, n) + 0.05 * (n % 13) * np.resize(noise(period, period), n))[None]


def summed(seed, n):
    y = noise(seed, n)
    for _ in range(seed % 3):
        y = y.cumsum()
    return y


def test_the_statistics_equal_those_of_r():
    found = [statistic("adf", walk(1), trend=trend, lags=lags) for trend in TRENDS for lags in (0, 1, 5)]
    assert_allclose(found, r_answer("adf", "series"), rtol=1e-10)
    found = [statistic("kpss", walk(1), trend=trend, lags=lags) for trend in (False, True) for lags in (0, None, 11)]
    assert_allclose(found, r_answer("kpss", "series"), rtol=1e-10)
    steps = np.diff(walk(1))[None]
    found = statistic("ljung_box", steps), check_residuals(steps[0], 2, None).tests[0]["p"]
    assert_allclose(found, r_answer("ljung_box", "series"), rtol=1e-10)


def test_urcas_way_to_choose_the_lags_gives_its_statistic():
    y, urca = [walk(seed) for seed in range(1, 11)], {"trend": "linear", "max_lags": 8, "min_lags": 1, "refit": False}
    found = [details("adf", y, lags=criterion, **urca)["statistic"] for criterion in ("aic", "bic")]
    assert_allclose(np.ravel(found), r_answer("adf_chosen", "series"), rtol=1e-10)


@pytest.mark.parametrize("trend", TRENDS)
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_the_default_way_gives_the_lags_statistic_and_critical_value_of_statsmodels(trend, criterion):
    y = draw(first_cell(WALK, n=60, dgp=WALK["dgp"] | {"ma": -0.6, "mean": 0.1}, tests=["adf"]), 0, 11).y
    found = details("adf", y, trend=trend, lags=criterion, max_lags=7)
    with warnings.catch_warnings(action="ignore"):
        theirs = [adfuller(series, 7, TRENDS[trend], criterion) for series in y]
    assert len(set(found["lags"])) > 1
    assert_allclose(np.transpose(list(found.values())), [(t[0], t[2], t[4]["5%"]) for t in theirs], rtol=1e-9)
    critical = [adf_critical(trend, alpha, theirs[0][3]) for alpha in (0.01, 0.05, 0.1)]
    assert_allclose(critical, list(theirs[0][4].values()), rtol=1e-12)


@pytest.mark.parametrize("name", ["adf", "kpss", "ljung_box"])
def test_units_a_level_and_a_fitted_trend_change_nothing(name):
    y = walk(4)
    assert statistic(name, 1e-7 * (y + 1e6)) == pytest.approx(statistic(name, y), rel=1e-7)
    steep = y + 1e5 * np.arange(80)
    assert statistic(name, steep, trend="linear") == pytest.approx(statistic(name, y, trend="linear"), rel=1e-7)
    assert np.isnan(statistic(name, np.full(80, 0.1)))


def test_the_tests_have_their_size(run):
    unit_root = run(WALK, tests=[{"name": "adf", "lags": 0, "trend": list(TRENDS), "alpha": [0.01, 0.1]}]).tests
    assert_within_mcse(unit_root.rejection_rate, np.tile([0.01, 0.1], 3), unit_root.mcse)
    tests = [{"name": "kpss", "lags": 0, "trend": ["constant", "linear"]}, "ljung_box"]
    white = run(WALK, n=500, replications=5000, dgp={"kind": "arma", "mean": 3}, tests=tests).tests
    assert_within_mcse(white.rejection_rate, 0.05, white.mcse)


def test_in_a_regression_adf_sees_y_and_ljung_box_the_residuals():
    dgp = {"kind": "regression", "coefficients": [1, 0.5], "x": {"trend": True}, "rho": 0.5}
    found = mcsel.replay(WALK | {"dgp": dgp, "tests": ["adf", "ljung_box", "durbin_watson"]}, replication=3)
    y, t = found.data.y.to_numpy(), found.data.x1
    assert found.tests[0]["statistic"] == pytest.approx(statistic("adf", y))
    assert found.tests[1]["statistic"] == pytest.approx(statistic("ljung_box", y - np.polyval(np.polyfit(t, y, 1), t)))
    assert [test["verdict"] for test in found.tests] == ["does not reject", "rejects", "rejects"]
    assert "durbin_watson" in repr(found)


def test_replay_prints_the_one_column_of_a_series():
    found = mcsel.replay(WALK | {"tests": ["adf"]})
    assert repr(found).split()[-5:] == [f"{value:.7g}" for value in found.data.y[:5]]
    assert f"{found.data.y[4]:.7g}" in found._repr_html_().replace("−", "-")


def test_no_bit_depends_on_the_batch_or_the_workers(run):
    y = np.array([walk(seed) for seed in range(1, 12)])
    for name in ("adf", "kpss", "ljung_box"):
        assert details(name, y, trend="linear")["statistic"][9] == statistic(name, y[9], trend="linear")
    assert seasonal_strength(y, 7)[9] == seasonal_strength(y[9:10], 7)[0]
    spec = WALK | {"replications": 5000, "tests": ["adf", "kpss"]}
    assert_same_tables(run(spec), run(spec, workers=2))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"name": "adf", "alpha": 0.025}, "critical values only for 0.01, 0.05, 0.1"),
        ({"name": "adf", "lags": "aci"}, "no criterion"),
        ({"name": "adf", "max_lags": 49}, "needs n of at least 102"),
        ({"name": "adf", "max_lags": 1, "min_lags": 2}, "at least min_lags"),
        ({"name": "kpss", "trend": "none"}, "'constant' or 'linear'"),
        ({"name": "ljung_box", "lags": 100}, "needs n of at least 101"),
        ("durbin_watson", "a series takes adf, kpss or ljung_box"),
    ],
)
def test_a_test_that_cant_be_done_is_refused(test, message):
    with pytest.raises(InputError, match=message):
        first_cell(WALK, tests=[test])


def test_the_seasonal_strength_and_the_differences_are_those_of_r():
    sizes = [(2, 5), (4, 9), (4, 3001), (7, 100), (12, 25), (12, 144), (52, 162)]
    found = [seasonal_strength(seasons(period, n), period)[0] for period, n in sizes]
    assert_allclose(found, r_answer("strength", "series"), rtol=1e-10)
    found = [seasonal_differences(seasons(m, 2 * m + more), m)[0] for m in (4, 7, 12, 52) for more in range(13)]
    assert_array_equal(found, r_answer("nsdiffs", "series"))
    batches = [np.array([summed(seed, n) for seed in range(1, 16)]) for n in (4, 10, 19, 100)]
    assert_array_equal(np.concatenate([differences(y) for y in batches]), r_answer("ndiffs", "series"))
    assert_array_equal(differences(batches[-1], "adf"), r_answer("ndiffs_adf", "series"))


def test_a_polynomial_is_differenced_until_it_is_constant():
    assert_array_equal(differences(0.1 * np.arange(30.0) ** np.arange(3)[:, None]), [0, 1, 2])
