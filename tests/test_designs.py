"""The standard designs: their draws, their signal-to-noise ratios and their populations."""

import json
import tracemalloc
from math import e, pi, sqrt

import numpy as np
import pytest
from conftest import first_cell
from scipy import linalg, stats

from mcsel import InputError
from mcsel.study.loading import load_study
from mcsel.study.pipeline import draw

STUDY = {"n": 20, "candidates": {"kind": "ar", "p": 0}, "criteria": "aic"}
MATRIX = [[4, 1, 0], [1, 2, -0.5], [0, -0.5, 1]]


def cell_of(dgp, kind="regression", **changes):
    return first_cell(STUDY | {"dgp": {"kind": kind} | dgp}, **changes)


def pooled(cell, blocks=4):
    """y, x and the mean, with a row for each observation of many replications."""
    samples = [draw(cell, i * cell.block, (i + 1) * cell.block) for i in range(blocks)]
    y, x, mean = (np.concatenate([getattr(s, name) for s in samples]) for name in ("y", "x", "mean"))
    return y.ravel(), x.transpose(0, 2, 1).reshape(y.size, -1), mean.ravel()


def equal(size, r):
    return (1 - r) * np.eye(size) + r


def toeplitz(size, r):
    return linalg.toeplitz(r ** np.arange(size))


@pytest.mark.parametrize(
    ("x", "mean", "covariance"),
    [
        ({"toeplitz": -0.6}, 0, toeplitz(5, -0.6)),
        ({"toeplitz": 0.5, "ar": 0.3, "kind": "laplace"}, 0, toeplitz(4, 0.5)),
        ({"correlation": -0.2}, 0, equal(4, -0.2)),
        ({"covariance": MATRIX}, 0, MATRIX),
        ({"blocks": {"size": 3, "correlation": 0.7}}, 0, linalg.block_diag(*[equal(3, 0.7)] * 2, equal(2, 0.7))),
        (
            {"blocks": [{"size": 3, "toeplitz": 0.8}, {"size": 2, "correlation": -0.5}, {"size": 2, "toeplitz": 0.3}]},
            0,
            linalg.block_diag(toeplitz(3, 0.8), equal(2, -0.5), toeplitz(2, 0.3), 1),
        ),
        ({"kind": "uniform", "low": 1, "high": 4}, 2.5, 0.75 * np.eye(2)),
        (
            {
                "toeplitz": 0.5,
                "columns": {"x1": {"kind": "grid", "low": 0, "high": 1.9}, "5..6": {"kind": "binary", "p": 0.2}},
            },
            [0.95, 0, 0, 0, 0.2, 0.2],
            linalg.block_diag(0.3325, toeplitz(3, 0.5), 0.16, 0.16),
        ),
    ],
)
def test_the_draws_and_the_population_have_the_stated_moments(x, mean, covariance):
    covariance = np.array(covariance)
    cell = cell_of({"coefficients": 0, "regressors": len(covariance), "x": x})
    drawn = pooled(cell)[1]
    np.testing.assert_allclose(drawn.mean(axis=0), mean, atol=0.025)
    np.testing.assert_allclose(np.cov(drawn.T), covariance, atol=0.02 * covariance.max())
    population = cell.dgp.population(None, cell.n, 1)
    root = population.spread(np.eye(len(covariance)))
    np.testing.assert_allclose(population.mean, mean, atol=1e-14)
    np.testing.assert_allclose(root @ root.T, covariance, atol=1e-14)
    np.testing.assert_array_equal(draw(cell, 3, 4).x[0], draw(cell, 0, 9).x[3])


def test_bounds_grids_and_binary_columns_hold_their_values():
    x = {"kind": "uniform", "low": -2, "high": 3, "columns": {"x2": "binary"}}
    drawn = pooled(cell_of({"coefficients": [0, 0, 0], "x": x}), 1)[1]
    assert stats.kstest(drawn[:, 0], stats.uniform(-2, 5).cdf).pvalue > 1e-3 and set(drawn[:, 1]) == {0, 1}
    grid = {"coefficients": [0, 1], "x": {"kind": "grid", "low": -2, "high": 2}}
    sample = draw(cell_of(grid, n=5, estimators="ols", horizons=2), 0, 2)
    assert sample.fixed and sample.x[1, 0].tolist() == [-2, -1, 0, 1, 2] and sample.future.x[1, 0].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("written", "regressors", "expected"),
    [
        ([1, 2], 3, [1, 2, 0, 0]),
        ({"x3": 2, "intercept": 1}, None, [1, 0, 0, 2]),
        ({"x1..x2": [3, 1.5], "4..s+2": "s/j"}, 6, [0, 3, 1.5, 0, 0.75, 0.6, 0]),
        ({"1..s": 1, "s+1..3": 9}, "s+1", [0, 1, 1, 1, 0]),
        ("0.3 - 0.1*j", "s", [0, 0.2, 0.1, 0]),
    ],
)
def test_short_ways_to_write_coefficients(written, regressors, expected):
    sweep = {"s": [3]} if "s" in str([written, regressors]) else None
    cell = cell_of({"coefficients": written, "regressors": regressors}, sweep=sweep)
    np.testing.assert_allclose(cell.truth.coefficients, expected, rtol=1e-15)
    np.testing.assert_allclose(draw(cell, 0, 4).y, draw(cell_of({"coefficients": expected}), 0, 4).y, rtol=1e-12)


@pytest.mark.parametrize("kind", ["regression", "polynomial"])
@pytest.mark.parametrize(
    ("dgp", "scenario"),
    [
        ({"sigma": 2}, {"sigma": None, "snr": 2}),
        ({"sigma": 2}, {"sigma": None, "family": "binomial"}),
        ({"snr": 4}, {"snr": None}),
        ({"variance": "exp(x)"}, {"variance": None}),
        ({"errors": "laplace"}, {"errors": None}),
        ({"family": "binomial", "prevalence": 0.2}, {"prevalence": None}),
        ({}, {"coefficients": None, "mean": "sin(x)"}),
    ],
)
def test_null_in_a_scenario_takes_a_field_away(kind, dgp, scenario):
    dgp = {"coefficients": [1, 1]} | dgp
    written_out = {key: value for key, value in (dgp | scenario).items() if value is not None}
    assert cell_of(dgp, kind, scenarios={"changed": scenario}).dgp == cell_of(written_out, kind).dgp


def test_new_fields_are_swept_unless_a_formula_uses_their_name():
    dgp = {"kind": "regression", "coefficients": [0, 2]}
    cells = load_study(STUDY | {"dgp": dgp, "sweep": {"snr": [1, 16], "regressors": [3]}}).cells
    assert [(cell.truth.errors.sigma, cell.regressors) for cell in cells] == [(2, 3), (0.5, 3)]
    cell = cell_of(
        {"coefficients": ["mean", "regressors"], "sigma": "1/SNR"}, sweep={"SNR": 4, "mean": 7, "regressors": 5}
    )
    assert (cell.truth.coefficients, cell.truth.errors.sigma) == ((7, 5), 0.25)
    cells = load_study(STUDY | {"dgp": {"kind": "polynomial"}, "sweep": {"mean": ["x", "2*x"], "snr": 1}}).cells
    assert [cell.truth.errors.sigma for cell in cells] == pytest.approx([1, 2])


@pytest.mark.parametrize(
    ("kind", "dgp", "signal", "noise"),
    [
        ("regression", {"coefficients": [9, 3, 1.5, 0, 0, 2], "x": {"toeplitz": 0.5}}, 21.25, 1),
        ("regression", {"coefficients": [0, 1, 2], "x": {"trend": True}, "rho": 0.6}, 399 / 12 + 4, 1 / 0.64),
        ("regression", {"coefficients": [0, 1], "variance": "exp(x)"}, 1, sqrt(e)),
        ("regression", {"coefficients": [0, 1], "variance": "t"}, 1, 10.5),
        ("regression", {"mean": "sign(x2 - 1)", "x": {"toeplitz": 0.5}}, 4 * stats.norm.cdf(1) * stats.norm.sf(1), 1),
        ("regression", {"mean": "x1^2", "regressors": 3, "x": {"covariance": MATRIX}}, 32, 1),
        ("polynomial", {"coefficients": [1, 1, 1, 1]}, 24, 1),
        ("polynomial", {"coefficients": [0, 0, 1], "x": {"kind": "t", "df": 5}}, 8, 1),
        ("polynomial", {"coefficients": [0, 0, 1], "x": {"kind": "chi2", "df": 3}}, 6, 1),
        ("polynomial", {"coefficients": [0, 0, 1], "x": "laplace"}, 5, 1),
        ("polynomial", {"coefficients": [0, 0, 1], "x": "uniform"}, 0.8, 1),
        ("polynomial", {"coefficients": [0, 0, 1], "x": "lognormal"}, e**4 + 2 * e**3 + 3 * e**2 - 4, 1),
        ("polynomial", {"mean": "1e6 + sin(x)"}, (1 - e**-2) / 2, 1),
        ("polynomial", {"mean": "log(x)", "x": {"kind": "uniform", "low": 0, "high": 1}}, 1, 1),
        ("polynomial", {"mean": "exp(x)", "x": {"kind": "binary", "p": 0.1}}, 0.09 * (e - 1) ** 2, 1),
        ("polynomial", {"mean": "sign(x)", "x": {"kind": "grid", "low": -1, "high": 1}}, 1, 1),
    ],
)
def test_snr_sets_sigma_exactly(kind, dgp, signal, noise):
    assert cell_of(dgp | {"snr": 2}, kind).truth.errors.sigma ** 2 == pytest.approx(signal / noise / 2, rel=1e-9)


@pytest.mark.parametrize(
    ("dgp", "signal"),
    [
        ({"mean": "x1*x2", "regressors": 5000, "x": {"toeplitz": 0.5}}, 1.25),
        ({"mean": "x1*x3", "x": {"trend": True, "columns": {"x3": "binary"}}}, 143.5 / 2 - 5.25**2),
        ({"mean": "x1 + x3", "x": {"kind": "uniform", "correlation": 0.5}}, 3),
    ],
)
def test_snr_of_a_formula_in_several_regressors(dgp, signal):
    assert cell_of(dgp | {"snr": 1}).truth.errors.sigma ** 2 == pytest.approx(signal, rel=1e-3)


@pytest.mark.parametrize("seed", [1, 2])
def test_snr_on_a_fixed_design_is_that_of_its_rows(seed):
    cell = cell_of({"mean": "x1^3 + x2", "x": {"fixed": True}, "snr": 3, "rho": [0.5, 0.2]}, seed=seed)
    y, _, mean = pooled(cell)
    assert mean.var() / (y - mean).var() == pytest.approx(3, rel=0.02)


def risk(population, coefficients):
    fitted = np.polynomial.polynomial.polyval(population.x, coefficients)
    return population.rest + np.sum(population.weights * (fitted - population.mean) ** 2)


@pytest.mark.parametrize("degree", [1, 4, 30])
@pytest.mark.parametrize(
    ("dgp", "expected"),
    [
        ({"mean": "sin(x)"}, (1 - e**-2) / 2 - 2 / sqrt(e) + 1),
        ({"mean": "sign(x - 0.3)"}, 2 - 4 * stats.norm.pdf(0.3)),
        ({"mean": "sin(x)", "x": {"kind": "uniform", "low": "-pi", "high": "pi"}}, pi**2 / 3 - 1.5),
        ({"mean": "floor(x)", "x": {"kind": "uniform", "low": 0, "high": 7}}, 1 / 3),
        ({"mean": "abs(x)", "x": "laplace"}, 2),
        ({"coefficients": [1, 1, 0, 1]}, 16),
        ({"coefficients": [0, 1, 3], "x": {"kind": "binary", "p": 0.3}}, 2.7),
    ],
)
def test_quadrature_gives_the_risk_of_fitting_x_itself(dgp, expected, degree):
    assert risk(cell_of(dgp, "polynomial").dgp.population(None, 20, degree), [0, 1]) == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize(
    ("x", "degree", "expected"),
    [
        ("normal", 15, stats.norm.moment(30)),
        ({"kind": "t", "df": 7}, 3, 125 * 15 / (5 * 3 * 1)),
        ({"kind": "t", "df": 7}, 4, None),
        ({"kind": "t", "df": 8}, 4, None),
        ({"kind": "chi2", "df": 2}, 3, 265),
        ("lognormal", 2, e**4 + 2 * e**3 + 3 * e**2 - 3),
        ({"kind": "laplace", "ar": 0.5}, 2, None),
    ],
)
def test_quadrature_reaches_twice_the_degree_where_x_has_that_moment(x, degree, expected):
    population = cell_of({"coefficients": 0, "x": x}, "polynomial").dgp.population(None, 20, degree)
    if expected is None:
        assert population is None
    else:
        assert risk(population, [0] * degree + [1]) == pytest.approx(expected, rel=1e-8)


def test_a_formula_is_the_mean_and_has_no_true_coefficients():
    cell = cell_of({"mean": "a*sin(x1) + x3/n", "regressors": 4}, sweep={"a": 2})
    sample = draw(cell, 0, 3)
    np.testing.assert_allclose(sample.mean, 2 * np.sin(sample.x[:, 0]) + sample.x[:, 2] / 20)
    assert sample.x.shape[1] == 4 and cell.truth.coefficients == () and cell.dgp.population(None, 20, 1) is None


@pytest.mark.parametrize("x", [{"toeplitz": 0.5}, {"correlation": 0.5}, {"blocks": {"size": 7, "correlation": 0.5}}])
def test_ten_thousand_regressors_need_no_square_matrix(x):
    draw(cell_of({"coefficients": [0, 1, 1], "x": x, "snr": 1}), 0, 1)  # compiles
    tracemalloc.start()
    cell = cell_of({"coefficients": {"x9999..x10000": 1}, "x": x, "snr": 3})
    sample = draw(cell, 0, cell.block)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sample.x.shape == (8, 10_000, 20) and peak < 2 * sample.x.nbytes
    assert cell.truth.errors.sigma == pytest.approx(1) and len(json.dumps(cell.dgp.model_dump())) < 1000


def test_descriptions_tell_long_lists_apart():
    dumps = [cell_of({"coefficients": {name: 1}, "regressors": 500}).dgp.model_dump() for name in ("x400", "x401")]
    assert dumps[0] != dumps[1]


@pytest.mark.parametrize("x", [{"toeplitz": 0.5}, {"covariance": toeplitz(3, 0.5)}])
def test_r_streams_mix_by_the_cholesky_root(x):
    # set.seed(1); (matrix(rnorm(6), 2) %*% chol(toeplitz(0.5^(0:2))))[1, ]; rnorm(2)
    sample = draw(cell_of({"coefficients": 0, "regressors": 3, "x": x}, n=2, seed=1, rng="r"), 0, 3)
    np.testing.assert_allclose(sample.x[0, :, 0], [-0.62645381, -1.03690251, -0.23308915], atol=1e-7)
    np.testing.assert_allclose(sample.y[0], [0.4874291, 0.7383247], atol=1e-7)


@pytest.mark.parametrize(
    "x",
    [
        "binary",
        {"blocks": {"size": 2, "correlation": 0.5}},
        {"columns": {"x1": "normal"}},
        {"kind": "uniform", "low": 0, "high": 1},
    ],
)
def test_r_streams_refuse_the_other_designs(x):
    with pytest.raises(InputError, match="R's streams can't"):
        cell_of({"coefficients": [0, 1, 1], "x": x}, rng="r")


@pytest.mark.parametrize(
    ("dgp", "message"),
    [
        ({"snr": 1, "sigma": 1}, "either snr or sigma"),
        ({"mean": "x1"}, "either mean or coefficients"),
        ({"coefficients": [1, 0], "snr": 1}, "no signal"),
        ({"coefficients": None, "mean": "3", "regressors": 2, "snr": 1}, "no signal"),
        ({"coefficients": None, "mean": "1/x", "snr": 1}, "infinite"),
        ({"coefficients": None, "mean": "log(x)", "snr": 1}, "undefined"),
        ({"coefficients": None, "mean": "x^2", "snr": 1, "x": {"kind": "t", "df": 4}}, "infinite"),
        ({"coefficients": None, "mean": "x1/x2", "snr": 1}, "infinite"),
        ({"coefficients": None, "mean": "x3", "regressors": 2}, "'x3' is not a known name"),
        ({"regressors": 1}, "run to x2"),
        ({"regressors": 10_001}, "from 0 to 10,000"),
        ({"coefficients": "1/j"}, "needs `regressors`"),
        ({"coefficients": "1/(j-2)", "regressors": 3}, "at j = 2"),
        ({"coefficients": {"x1..x3": 1, "x2": 1}}, "given twice"),
        ({"coefficients": {"slope": 1}}, "expected a regressor"),
        ({"x": {"toeplitz": 0.5, "correlation": 0.2}}, "either correlation or toeplitz"),
        ({"x": {"covariance": MATRIX}}, "3 rows, but it is for 2"),
        ({"x": {"covariance": [[1, 1], [1, 1]]}}, "not positive definite"),
        ({"x": {"covariance": [[1, 0.5], [0.4, 1]]}}, "not symmetric"),
        ({"x": {"blocks": [{"size": 3, "correlation": 0.5}]}}, "blocks hold 3"),
        ({"x": {"kind": "binary", "toeplitz": 0.5}}, "mix the binary"),
        ({"x": {"kind": "grid", "low": 0, "high": 1}}, "collinear"),
        ({"x": {"kind": "uniform", "low": 1, "high": 1}}, "below high"),
        ({"x": {"columns": {"x3": "binary"}}}, "x3 is beyond"),
    ],
)
def test_an_impossible_design_is_refused_with_its_cause(dgp, message):
    with pytest.raises(InputError, match=message):
        cell_of({"coefficients": [0, 1, 1]} | dgp)
