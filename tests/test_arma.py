"""The ARMA likelihood, its search, and prediction loss, against dense linear algebra and R."""

from itertools import product

import mpmath
import numpy as np
import pytest
from conftest import POLY, case, choices, first_cell, path_of, r_answer
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from statsmodels.tsa.arima_process import arma_acovf

import mcsel
from mcsel.core.arima import Orders
from mcsel.core.sample import Sample
from mcsel.estimators.maximum_likelihood import maximum_likelihood
from mcsel.estimators.problem import Problem, forecast
from mcsel.numerics.autoregression import polynomials
from mcsel.numerics.exact_ml import Grid, describe
from mcsel.numerics.least_squares import ols
from mcsel.study.pipeline import analyse, draw, simulate


def polynomial(pacf, one=1.0):
    found = np.array([one])
    for value in pacf:
        found = np.append(found, 0) - value * np.append(0, found[::-1])
    return found


def dense_value(y, ar_pacf, ma_pacf):
    """n/2 ln S + ln|V|/2 with a GLS mean, by a Cholesky factor in 60 digits."""
    with mpmath.workdps(60):
        a, theta = (polynomial(map(mpmath.mpf, pacf), mpmath.mpf(1)) for pacf in (ar_pacf, ma_pacf))
        n, p, q = len(y), len(a) - 1, len(theta) - 1
        equations = mpmath.zeros(p + 1)
        for k, j in np.ndindex(p + 1, p + 1):
            equations[k, abs(k - j)] += a[j]
        gamma = list(mpmath.lu_solve(equations, [1] + [0] * p))
        while len(gamma) < n + q:
            gamma.append(-mpmath.fsum(a[j] * gamma[-j] for j in range(1, p + 1)))
        lags = [
            mpmath.fsum(theta[i] * theta[j] * gamma[abs(k + i - j)] for i, j in np.ndindex(q + 1, q + 1))
            for k in range(n)
        ]
        root, white = mpmath.cholesky(mpmath.matrix(toeplitz(np.array(lags)).tolist())), [[], []]
        for column, values in zip(white, ([1] * n, y.tolist()), strict=True):
            for t in range(n):
                column.append((values[t] - mpmath.fdot(root[t, :t], column) if t else values[0]) / root[t, t])
        squares = mpmath.fdot(white[1], white[1]) - mpmath.fdot(*white) ** 2 / mpmath.fdot(white[0], white[0])
        return float(n / 2 * mpmath.log(squares) + mpmath.fsum(mpmath.log(root[t, t]) for t in range(n)))


def ours(y, ar_pacf, ma_pacf):
    return describe(
        np.array([[np.ones(len(y)), y]]), Orders(len(ar_pacf), len(ma_pacf)), np.array([[*ar_pacf, *ma_pacf]])
    )


PACF = st.lists(st.floats(-0.7, 0.7), max_size=7)


@given(PACF, PACF, st.sampled_from([4, 17, 22, 35]))
def test_likelihood_and_gradient_at_any_orders(ar, ma, n):
    y = np.random.default_rng(n).normal(size=n)
    point = ours(y, ar, ma)
    assert point.value[0] == pytest.approx(dense_value(y, ar, ma), abs=1e-8)
    for i, step in enumerate(1e-5 * np.eye(len(ar + ma))):
        up, down = (ours(y, *np.split(np.array(ar + ma) + sign * step, [len(ar)])).value[0] for sign in (1, -1))
        assert point.slope[0, i] == pytest.approx((up - down) / 2e-5, abs=1e-4, rel=1e-5)


@pytest.mark.parametrize(
    ("ar", "ma"),
    [
        ([0.999999], []),
        ([], [1.0]),
        ([], [-1.0]),
        ([0.9999], [0.9999]),
        ([0.999, -0.5], [0.3, -1.0]),
        ([0.5, -0.9999], [-0.99999, 0.2]),
        ([0.3, -0.2] * 6, [0.25, 0.1] * 6),
    ],
)
def test_likelihood_next_to_the_unit_circle_and_at_order_twelve(ar, ma):
    y = np.random.default_rng(0).normal(size=120)
    assert ours(y, ar, ma).value[0] == pytest.approx(dense_value(y, ar, ma), abs=1e-8)


GRID = {"kind": "arma", "p": "0..3", "q": "0..3"}


@pytest.mark.parametrize(
    ("dgp", "n"),
    [
        ({}, 12),
        ({"ar": 0.9, "ma": -0.8}, 50),
        ({"integrated": True, "mean": 1}, 80),
        ({"ma": -1, "errors": {"kind": "t", "df": 2.1}}, 60),
    ],
)
def test_each_score_is_the_likelihood_at_its_fit_and_no_step_improves_it(dgp, n):
    sample = draw(first_cell(POLY, n=n, dgp={"kind": "arma"} | dgp, candidates=GRID), 0, 200)
    grid = Grid(ols(sample.x, sample.y, True), range(4), range(4))
    for p, q in product(range(4), range(4)):
        fit = grid.fit(p, q)
        assert np.isfinite(fit.loglik).all() and np.isfinite(fit.rss).all()
        np.testing.assert_allclose(fit.value, describe(fit.data, fit.orders, fit.pacf).value, atol=1e-2)
        # A model left at a smaller one's fit would score no lower, but could still be climbed from.
        steps = 1e-3 * np.vstack([np.eye(fit.pacf.shape[1]), -np.eye(fit.pacf.shape[1])])
        nearby = [describe(fit.data, fit.orders, np.clip(fit.pacf + step, -1, 1)).value for step in steps]
        assert np.mean(fit.value - np.fmin.reduce([fit.value, *nearby]) > 1e-3) <= 0.03


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e9)])
@pytest.mark.parametrize(
    "candidates", [GRID, {"kind": "ar", "p": "0..6"}, {"kind": "ar", "p": "0..6", "method": "burg"}]
)
def test_no_choice_depends_on_units(candidates, scale, shift):
    cell = first_cell(
        POLY, n=100, dgp={"kind": "arma", "ar": 0.6, "ma": 0.4}, candidates=candidates, criteria=["aic", "bic", "fpe"]
    )
    sample = draw(cell, 0, 200)
    np.testing.assert_array_equal(
        choices(analyse(cell, Sample(sample.y * scale + shift, sample.x))), choices(analyse(cell, sample))
    )


def test_a_fit_doesnt_depend_on_its_neighbours_in_the_batch():
    cell = first_cell(POLY, n=200, dgp={"kind": "arma", "ar": 0.3}, candidates=GRID)
    together = path_of(simulate(cell, 0, 40)).loglik
    np.testing.assert_array_equal(np.vstack([path_of(simulate(cell, r, r + 1)).loglik for r in range(40)]), together)


@pytest.mark.parametrize("n", [40, 41, 42, 43])
def test_a_failed_series_leaves_nothing_behind_in_its_lane(n):
    rng = np.random.default_rng(n)
    y, x = rng.normal(size=(48, n)), rng.normal(size=(48, 1, n))
    spoilt_y, spoilt_x = y.copy(), x.copy()
    spoilt_y[:8], spoilt_x[16:24] = np.nan, 1.0
    kept = np.r_[8:16, 24:48]
    with np.errstate(all="ignore"):
        grids = [Grid(ols(*data, True), range(2), range(2), range(2), range(2), period=3)
                 for data in ((spoilt_x, spoilt_y), (x[kept], y[kept]))]  # fmt: skip
        for factors in product(range(2), repeat=4):
            among_failures, alone = (grid.fit(*factors).loglik for grid in grids)
            assert np.isfinite(alone).all() and np.isnan(np.delete(among_failures, kept)).all()
            np.testing.assert_array_equal(among_failures[kept], alone)


def test_more_starts_find_higher_peaks():
    cells = [
        first_cell(POLY, n=100, dgp={"kind": "arma"}, candidates={"kind": "arma", "p": 2, "q": 2, "starts": s})
        for s in (0, 20)
    ]
    gain = np.subtract(*(path_of(simulate(cell, 0, 100)).loglik for cell in cells[::-1]))
    assert gain.min() >= 0 and np.mean(gain > 0.01) > 0.3


def test_an_ma_root_on_the_unit_circle_piles_up_as_theory_says(run):
    # With theta = -1 and no mean, the likelihood peaks on the circle in about two samples of three.
    fits = run(
        POLY,
        n=100,
        replications=4000,
        dgp={"kind": "arma", "ma": -1},
        candidates={"kind": "arma", "q": 1, "mean": False},
    ).fits
    assert fits.boundary_rate.item() == pytest.approx(0.655, abs=0.03)


def test_estimates_standard_errors_and_forecasts_match_r():
    y = case("units").y.to_numpy()[None]
    problem = Problem(Sample(y, np.empty((1, 0, 80))), (), True, 1, 2, series=True)
    found, expected = maximum_likelihood(problem), r_answer("arma_ml")
    np.testing.assert_allclose([*found.arma[0], *found.coefficients[0]], expected[:4], atol=1e-4)
    np.testing.assert_allclose([*found.arma_se[0], *found.se[0]], expected[4:], rtol=2e-3)
    np.testing.assert_allclose(
        forecast(problem, found, Sample(y[:, :3], np.empty((1, 0, 3))))[0], r_answer("arma_forecast"), atol=1e-4
    )


@pytest.mark.parametrize("method", ["burg", "yule_walker"])
def test_partial_autocorrelations_match_r(method):
    cell = first_cell(POLY, n=80, dgp={"kind": "arma"}, candidates={"kind": "ar", "p": "1..4", "method": method})
    y = case("units").y.to_numpy()
    fits, expected = (
        path_of(analyse(cell, Sample(y[None], np.empty((1, 0, 80))))),
        r_answer(f"{method}_pacf"),
    )
    np.testing.assert_allclose(fits.pacf[0], expected, rtol=1e-10)
    np.testing.assert_allclose(fits.rss[0], 80 * y.var() * np.cumprod(1 - expected**2), rtol=1e-10)


TRUTH = {"kind": "arma", "ar": [0.5, -0.2], "ma": [0.7], "sigma": 2, "mean": 5}


def loss_of_filter(weights, mean):
    gamma = 4 * arma_acovf([1, -0.5, 0.2], [1, 0.7], len(weights))
    return weights @ toeplitz(gamma) @ weights + (weights.sum() * (5 - mean)) ** 2 - 4


def test_arma_loss_is_that_of_the_best_predictor_under_the_fit():
    batch = simulate(first_cell(POLY, n=25, dgp=TRUTH, candidates=GRID), 0, 8)
    assert path_of(batch).troubles()["boundary"].any()
    for i, fit in enumerate(map(path_of(batch).model, range(16))):
        for row, y in enumerate(batch.context.sample.y):
            covariance = toeplitz(
                arma_acovf(polynomial(fit.pacf[row, : fit.orders.p]), polynomial(fit.pacf[row, fit.orders.p :]), 26)
            )
            weights, gls = np.linalg.inv(covariance)[-1], np.linalg.solve(covariance[1:, 1:], np.ones(25))
            assert path_of(batch).losses(batch.setting.truth)[row, i] == pytest.approx(
                loss_of_filter(weights / weights[-1], gls @ y / gls.sum()), rel=1e-5
            )


@pytest.mark.parametrize("method", ["ols", "burg"])
def test_ar_loss_is_the_mean_square_of_the_filtered_truth(method):
    batch = simulate(first_cell(POLY, n=40, dgp=TRUTH, candidates={"kind": "ar", "p": "0..4", "method": method}), 0, 1)
    y = batch.context.sample.y[0]
    for p in range(5):
        b = np.linalg.lstsq(np.array([np.ones(36), *(y[4 - j : 40 - j] for j in range(1, p + 1))]).T, y[4:])[0]
        weights = np.append(1, -b[1:]) if method == "ols" else polynomials(path_of(batch).pacf[:, 1 : p + 1])[0, -1]
        assert path_of(batch).losses(batch.setting.truth)[0, p] == pytest.approx(
            loss_of_filter(weights, b[0] / weights.sum() if method == "ols" else y.mean())
        )


def test_aic_predicts_an_ma_better_than_bic(run):
    results = run(
        POLY,
        n=400,
        replications=2000,
        dgp={"kind": "arma", "ma": 0.8},
        candidates={"kind": "ar", "p": "0..floor(sqrt(n))"},
        criteria="aic, bic",
    )
    aic, bic = results.prediction.itertuples()
    assert aic.loss + 4 * aic.loss_mcse < bic.loss and aic.efficiency > bic.efficiency


@pytest.mark.parametrize("field", [{"integrated": True}, {"variance": "t"}])
def test_a_series_that_isnt_stationary_has_no_loss(run, field):
    assert run(POLY, dgp={"kind": "arma"} | field, candidates={"kind": "ar", "p": "0..2"}).prediction.loss.isna().all()


def test_a_non_stationary_process_is_refused_with_its_roots():
    with pytest.raises(mcsel.InputError, match=r"dgp.ar: not stationary.*0\.8 \(modulus 0\.8\)"):
        first_cell(POLY, dgp={"kind": "arma", "ar": [1.25]})
