"""Vector autoregressions: the process, the orders' scores, the loss, forecasts, and one's own data."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from conftest import assert_same_tables, assert_within_mcse, cli_json, first_cell, noise, path_of, r_answer, walk
from numpy.testing import assert_allclose
from statsmodels.tsa.vector_ar.var_model import VAR, VARProcess

import mcsel
from mcsel.config.exceptions import InputError
from mcsel.numerics.least_squares import factorise, lags
from mcsel.numerics.var import factorise_lags, fit_var
from mcsel.study.loading import load_study
from mcsel.study.notices import notices
from mcsel.study.pipeline import draw, simulate

AR = [[[0.5, 0.3], [-0.2, 0.6]], [[0, 0], [0, 0]], [[-0.3, 0], [0.2, 0.1]]]
DGP = {"kind": "var", "ar": AR, "covariance": [[2, 0.6], [0.6, 1]], "intercept": [1, -3]}
SPEC = {"n": 50, "replications": 40, "dgp": DGP, "candidates": {"kind": "var", "p": "0..4"}, "criteria": ["aic"]}
TRUE = VARProcess(np.array(AR), np.array([[1.0], [-3.0]]), np.array(DGP["covariance"]), _params_info={"k_trend": 1})
MEAN = np.linalg.solve(np.eye(2) - np.sum(AR, axis=0), DGP["intercept"])
DATA = pd.DataFrame(
    {"a": walk(1), "b": walk(2) + 0.5 * walk(1), "c": noise(3, 80) + np.r_[0, 0, np.diff(walk(1))[:78]]}
)


def select(data=DATA, **options):
    return mcsel.select(data, model="var", **{"p": "1..5"} | options)


def window_covariance(times):
    """Of so many consecutive values, newest first."""
    gamma = TRUE.acf(times)
    return np.block([[gamma[j - i] if j >= i else gamma[i - j].T for j in range(times)] for i in range(times)])


@pytest.mark.parametrize("options", [{}, {"errors": "uniform"}, {"variance": {"kind": "garch", "alpha": 0.2}}])
def test_the_first_values_have_the_stationary_moments(options):
    y = draw(first_cell(SPEC, n=6, dgp=DGP | options, candidates={"kind": "var", "p": 0}), 0, 40_000).y
    stacked = y[..., ::-1].mT.reshape(len(y), -1)
    assert_allclose(stacked.mean(axis=0), np.tile(MEAN, 6), atol=0.04)
    assert_allclose(np.cov(stacked.T), window_covariance(6), atol=0.12)


def test_a_variance_formula_and_sigma_scale_the_innovations():
    def innovations(**options):
        y = draw(first_cell(SPEC, dgp=DGP | options), 0, 3).y - MEAN[:, None]
        return y[..., 3:] - sum(np.array(AR[lag - 1]) @ y[..., 3 - lag : -lag] for lag in (1, 2, 3))

    assert_allclose(innovations(variance="t", sigma=2), 2 * innovations() * np.sqrt(np.arange(4, 51)), atol=1e-11)


@pytest.mark.parametrize(("mean", "name"), [(True, "varselect"), (False, "varselect_none")])
def test_the_scores_are_those_of_vars(mean, name):
    table = select(mean=mean).table
    aic, hq, bic, fpe = r_answer(name, "series").reshape(5, 4).T
    for ours, theirs, penalty in (
        (table.aic, aic, 2),
        (table.hq, hq, 2 * np.log(np.log(75))),
        (table.bic, bic, np.log(75)),
    ):
        assert_allclose((ours - 6 * penalty) / 75 - 3 * (np.log(2 * np.pi) + 1), theirs, rtol=1e-10)
    assert_allclose(table.fpe, fpe, rtol=1e-9)


def test_the_choices_are_those_of_statsmodels():
    batch = simulate(first_cell(SPEC, criteria=["aic", "bic", "hq", "fpe"]), 0, 20)
    theirs = [VAR(y.T).select_order(4).selected_orders for y in batch.context.sample.y]
    expected = [[one[name] for one in theirs] for name in ("aic", "bic", "hqic", "fpe")]
    assert [fit.index.tolist() for fit in batch.fits] == expected
    assert len(np.unique(expected)) > 2


def test_aicc_the_sequential_rule_and_a_formula_follow_their_definitions():
    formula = {"name": "mine", "formula": "n*log(rss/n) + 2*m + 100*size/p"}
    found = select(p="0..5", criteria=["aicc", "sequential", formula])
    p, y = np.arange(6), DATA.to_numpy()
    log_det = np.log([np.linalg.det(VAR(y[5 - order :]).fit(order).sigma_u_mle) for order in p])
    each = 3 * p + 1
    assert_allclose(found.table.aicc, 75 * (log_det + 3 * np.log(2 * np.pi) + 3 * (75 + each) / (75 - each - 4)))
    assert_allclose(found.table.mine, 75 * log_det + 6 * each + 20 * p)
    assert_allclose(found.table.lr[1:], -75 * np.diff(log_det))
    significant = -75 * np.diff(log_det) > 16.918977604620448  # qchisq(0.95, 9)
    assert list(found.table.p[1:] < 0.05) == list(significant)
    assert found.chosen["sequential"] == f"var({p[1:][significant][-1]})"


def test_one_series_gives_what_ar_candidates_give():
    criteria = ["aic", "aicc", "bic", "hq", "fpe"]
    found = mcsel.replay(SPEC | {"dgp": {"kind": "var", "ar": [[[0.5]]]}, "criteria": criteria}, replication=1)
    alone = mcsel.select(found.data.y1, model="ar", p="0..4").table
    columns = ["k", "loglik", "rss", *criteria]
    assert_allclose(pd.DataFrame(found.to_dict()["models"])[columns], alone[columns], rtol=1e-10)


@pytest.mark.parametrize(("orders", "mean"), [("0..4", True), ([1, 2], False), (0, False)])
def test_the_loss_is_the_excess_error_on_a_fresh_series(orders, mean):
    batch = simulate(first_cell(SPEC, candidates={"kind": "var", "p": orders, "mean": mean}), 0, 3)
    for fit in path_of(batch).fits():
        missed = np.hstack([np.c_[DGP["intercept"]], *AR, np.zeros((2, 2))]) + np.zeros((3, 1, 1))
        missed[..., : fit.coefficients.shape[2]] -= fit.coefficients
        variance = np.einsum("rij,jk,rik->r", missed[..., 1:], window_covariance(4), missed[..., 1:])
        bias = missed @ np.r_[1, np.tile(MEAN, 4)]
        assert_allclose(fit.loss(batch.setting.truth), variance + (bias**2).sum(axis=1), rtol=1e-9)


def test_the_predictions_leave_the_residuals_of_the_likelihood():
    batch = simulate(first_cell(SPEC), 0, 9)
    fit, sample = batch.fits[0], batch.context.sample
    residuals = (sample.y - fit.predict(sample))[..., 4:]
    assert_allclose(46 * np.linalg.det(residuals @ residuals.mT / 46), path_of(batch).rss[np.arange(9), fit.step])


def test_the_training_error_sums_over_the_series_as_the_risk_does(run):
    spec = SPEC | {"replications": 5, "measures": ["risk"]}
    samples = draw(first_cell(spec), 0, 5).y
    traces = [[np.trace(VAR(y.T[4 - order :]).fit(order).sigma_u_mle) for order in range(5)] for y in samples]
    assert_allclose(run(spec).curve.training_error, np.mean(traces, axis=0))


@pytest.mark.parametrize(("name", "edges"), [("cv", range(40, 81, 4)), ("holdout", [64, 80])])
def test_held_out_errors_are_those_of_refits_from_a_rolling_origin(name, edges):
    y, total = DATA.to_numpy(), np.zeros(3)
    for (origin, end), order in product(pairwise(edges), (1, 2, 3)):
        fit = VAR(y[3 - order : origin]).fit(order)
        errors = np.array([y[t] - fit.forecast(y[:t], 1)[0] for t in range(origin, end)])
        total[order - 1] += (errors**2 / np.mean(np.diff(y[:origin], axis=0) ** 2, axis=0)).sum()
    for units in (1, [1e6, 1, 1e-6]):
        found = select(DATA * units, p="1..3", criteria=name)
        assert_allclose(found.table[name], total / (80 - edges[0]))
        assert found.chosen[name] == f"var({1 + total.argmin()})"


def test_coefficients_errors_and_forecasts_are_those_of_vars():
    found = select(criteria="bic", forecast=4)
    assert found.chosen == {"bic": "var(2)"}
    terms = [f"{name}(-{lag})" for lag in (1, 2) for name in "abc"] + ["intercept"]
    ours = [part["var(2)"][f"{y}: {x}"] for y in "abc" for part in (found.coefficients, found.se) for x in terms]
    assert_allclose(ours, r_answer("var_coefficients", "series"), rtol=1e-9)
    rows = pd.DataFrame(found.forecasts["bic"])
    ours = [rows[rows.series == name][key] for name in "abc" for key in ("forecast", "low", "high")]
    assert_allclose(np.ravel(ours), r_answer("var_forecasts", "series"), rtol=1e-9)


def test_forecasts_of_differenced_logarithms_return_to_the_levels():
    rows = pd.DataFrame(select(np.exp(DATA / 10), p=1, criteria="aic", log=True, diff=1, forecast=3).forecasts["aic"])
    steps = np.diff(DATA / 10, axis=0)
    fit = VAR(steps).fit(1)
    levels = DATA.to_numpy()[-1] / 10 + fit.forecast(steps, 3).cumsum(axis=0)
    responses = fit.ma_rep(2).cumsum(axis=0)
    variance = np.einsum("hij,jk,hik->hi", responses, fit.sigma_u, responses).cumsum(axis=0)
    assert_allclose(rows.forecast, np.exp(levels.T.ravel()))
    assert_allclose(rows.se, np.sqrt(variance.T.ravel()))


def test_in_a_long_sample_the_truth_is_found_and_its_forecasts_have_their_theory(run):
    found = run(SPEC, n=2000, replications=1000, criteria=["bic", "sequential"], horizons=[1, 5])
    assert set(found.selection.query("is_true").model) == {"var(3)"}
    assert found.success.success_rate[0] > 0.99
    assert_within_mcse(found.success.success_rate[1:], 0.95, found.success.mcse[1:])
    theory = np.trace(TRUE.mse(5), axis1=1, axis2=2)[[0, 4, 0, 4]] / 2
    assert_within_mcse(found.horizons.mse, theory, found.horizons.mse_mcse)
    assert_within_mcse(found.horizons.coverage, 0.95, found.horizons.coverage_mcse)


def test_units_and_levels_change_no_choice():
    y = draw(first_cell(SPEC, n=200, dgp={"kind": "var", "ar": [0.8 * np.eye(8)]}), 0, 1).y[0].T
    plain = select(y, p="0..3")
    assert plain.chosen["fpe"] == "var(1)"
    for moved in (y * 1e25, y * 1e-25, (y + 1e7) * np.geomspace(1e-6, 1e6, 8)):  # the determinants overflow
        found = select(moved, p="0..3")
        assert found.chosen == plain.chosen
        assert_allclose(found.table.lr[1:], plain.table.lr[1:], rtol=1e-6)


def test_trending_and_nearly_collinear_series_keep_their_digits():
    e = np.random.default_rng(0).standard_normal((3, 2000))
    walks = e.cumsum(axis=1)
    y = np.array([e, walks.cumsum(axis=1), walks + 1e3 * np.arange(2000), [*walks[:2], walks[0] + 1e-4 * e[2]]])
    fits = fit_var(y, 2, True)
    equations, covariance = fits.equations(np.full(4, 2))
    for r, series in enumerate(y):
        x = np.vstack([np.ones(1998), series[:, 1:-1], series[:, :-2]])
        basis = np.linalg.qr(x.T).Q
        residuals = series[:, 2:] - series[:, 2:] @ basis @ basis.T
        assert fits.log_det[r, 2] == pytest.approx(2 * np.log(np.linalg.svdvals(residuals) / 1998**0.5).sum(), abs=1e-8)
        assert_allclose(series[:, 2:] - equations[r] @ x, residuals, atol=1e-6)
        assert_allclose(covariance[r], residuals @ residuals.T / 1991, atol=1e-8)
        assert (fit_var(y[r : r + 1], 2, True).log_det == fits.log_det[r]).all()


def test_orders_with_a_singular_covariance_have_no_score():
    short = select(DATA[:20], p="0..5")
    assert short.table.loglik.isna().tolist() == [False] * 4 + [True] * 2
    assert any("From var(4) on" in note and "needs 16 observations" in note for note in short.notes)
    for third in (DATA.a + DATA.b, 0.1):
        found = select(DATA.assign(c=third), y="a,b,c")
        assert set(found.chosen.values()) == {None}
        assert "'c' is constant, or follows exactly" in repr(found)
    trend = select(DATA.assign(a=np.arange(80.0)), p="0..2")
    assert "From var(1) on" in trend.notes[-1] and "'a' is constant, or follows" in trend.notes[-1]


def test_a_study_warns_of_the_orders_that_fail(run):
    spec = SPEC | {"n": 14, "measures": ["risk"]}
    assert run(spec).fits.failed_rate.tolist() == [0, 0, 0, 0, 1]
    assert "1 of the 5 candidates have too many coefficients" in " ".join(notices(load_study(spec)))


def test_workers_other_selectors_and_replay_agree(run):
    spec = SPEC | {"replications": 2500, "horizons": [2], "keep": "replications", "measures": ["risk"]}
    wider = spec | {"selectors": {"true": {"fixed": "truth"}, "best": {"criterion": "oracle"}}}
    wider["selectors"]["rolling"] = {"criterion": {"name": "cv", "folds": 3, "rule": "1se"}}
    alone, beside = run(spec), run(wider)
    assert_same_tables(beside, run(wider, workers=2))
    for name in ("prediction", "horizons"):
        pd.testing.assert_frame_equal(alone.table(name).merge(beside.table(name)), alone.table(name), check_exact=True)
    assert beside.prediction.efficiency[2] == 1
    replayed = mcsel.replay(wider, replication=2100)
    assert replayed.chosen == beside.replications.loc[2099, list(replayed.chosen)].to_dict()
    again = select(replayed.data, p="0..4", criteria="aic")
    assert again.picks["aic"].coefficients == pytest.approx(replayed.picks["aic"].coefficients)


def test_the_command_takes_the_columns_in_either_way(tmp_path):
    DATA.assign(year=range(1940, 2020)).to_csv(file := tmp_path / "series.csv", index=False)
    found = cli_json("select", file, "--model", "var", "--y", "a,b", "--y", "c", "--p", "1..5", "--json")
    assert (found["n"], found["chosen"]) == (75, select().chosen)


def test_without_y_the_series_are_the_usable_columns(tmp_path):
    dated = DATA.assign(date=pd.period_range("1990", periods=80, freq="Q").astype(str), k=1)
    dated.to_csv(file := tmp_path / "series.csv")
    for data in (dated, file, DATA.assign(year=range(1940, 2020))[::-1]):
        found = select(data)
        assert_allclose(found.table.loglik, select().table.loglik)
        assert found.notes[0].startswith("Took all the usable columns: a, b, c. Left out: ")


def test_the_chosen_orders_are_shown_from_the_shortest():
    found = select(p="0..10", selectors={"long": {"fixed": "var(10)"}, "short": {"fixed": "var(2)"}})
    assert list(found.coefficients) == list(found.se) == ["var(2)", "var(10)"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dgp": {"kind": "var", "ar": [[[1.25, 0], [0, 0.5]]]}}, r"not stable.* 0.8 \(modulus 0.8\)"),
        ({"dgp": {"kind": "var", "ar": [[[0.5, 0.5], [0.5, 0.5]]]}}, "not stable"),
        ({"dgp": {"kind": "var", "ar": [[[0.5, 1e9], [0, 0.5]]]}}, "lost in rounding"),
        ({"dgp": {"kind": "var", "ar": [[0.5, 0], [0, 0.5]]}}, "a matrix for each lag"),
        ({"dgp": {"kind": "var"}}, "the number of series"),
        ({"dgp": DGP | {"intercept": [1, 2, 3]}}, "intercept: this is for 3 series"),
        ({"dgp": DGP | {"covariance": [[1, 2], [2, 1]]}}, "not positive definite"),
        ({"dgp": {"kind": "arma"}}, "one series takes ar"),
        ({"candidates": {"kind": "ar", "p": 2}}, "several take var candidates"),
        ({"n": 1000, "candidates": {"kind": "var", "p": 301}}, "at most 600 lagged values"),
        *(({"criteria": [name]}, f"{name} isn't defined for var") for name in ("loocv", "gcv", "ebic", "validation")),
        ({"selectors": {"mean": {"average": "aic"}}}, "mean can't choose among var"),
        ({"tests": ["adf"]}, "not for a var process"),
        ({"estimators": ["ols"]}, "not for a var process"),
    ],
)
def test_what_a_var_cant_do_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        first_cell(SPEC | changes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "a"}, "2 to 50 columns"),
        ({"data": None, "y": "a,b"}, "give a file"),
        ({"y": "a,a"}, "named twice"),
        ({"y": "a,c", "log": True}, "column 'c'.* has no logarithm"),
        ({"y": "a,b", "x": "c"}, "don't apply to var"),
        ({"criteria": "cp"}, "cp isn't defined for var"),
        ({"bootstrap": 10}, "breaks the order in time"),
    ],
)
def test_bad_options_for_ones_own_series_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        select(**options)


@pytest.mark.parametrize(("order", "constant"), [(0, True), (0, False), (1, True), (6, True), (6, False), (35, True)])
def test_one_series_has_the_factor_that_reflections_give_it(order, constant):
    shocks, time = np.random.default_rng(order).normal(size=(3, 60)), np.arange(60.0)
    awkward = [1e9 + shocks[0], time**3 + 1e-3 * shocks[1], np.sin(time), np.full(60, 0.1)]
    y = np.vstack([shocks, shocks.cumsum(axis=1), *awkward])
    found, expected = factorise_lags(y, order, constant), factorise(lags(y, order), y[:, order:], constant)
    assert_allclose(found.r, expected.r, rtol=1e-9, atol=1e-9)
    assert (found.rank == expected.rank).all()
