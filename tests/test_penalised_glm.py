"""Penalised logistic and Poisson paths against the conditions that define them, and against glmnet."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from conftest import first_cell, r_answer
from numpy.testing import assert_allclose, assert_array_equal
from test_penalised import CV, frame, picked
from test_penalised_numerics import PENALTIES, all_coefficients, made, violation

from mcsel.core.likelihood import BINOMIAL, POISSON
from mcsel.core.sample import Sample
from mcsel.numerics.glm import fit_glm
from mcsel.numerics.penalised import Grid, Method, held_out_errors, refitted, solve_path
from mcsel.numerics.penalised_glm import GlmPenalty
from mcsel.study.pipeline import analyse

SHAPES = [(60, 7), (31, 26), (16, 16), (12, 170)]
DESIGNS = ["plain", "correlated", "duplicates", "constant", "ties", "exact", "flat y", "rare", "nearly equal"]


def penalty_of(name, likelihood):
    return GlmPenalty(**vars(PENALTIES[name]) | {"likelihood": likelihood})


def outcomes(design, n, p, likelihood, seed=0):
    """`exact` is separated or has large counts, `flat y` has no events, and `rare` has few."""
    x, latent = made(design, n, p, seed=seed)
    if design == "flat y":
        return x, np.zeros_like(latent)
    latent = (latent - latent.mean()) / (latent.std() or 1.0) - 1.3 * (design == "rare")
    if likelihood == BINOMIAL:
        return x, (latent > 0).astype(float)
    return x, np.random.default_rng(seed).poisson(np.exp(latent + 12 * (design == "exact"))).astype(float)


@pytest.mark.parametrize("likelihood", [BINOMIAL, POISSON], ids=lambda likelihood: likelihood.name)
@pytest.mark.parametrize("name", PENALTIES)
def test_every_step_is_stationary(name, likelihood):
    penalty = penalty_of(name, likelihood)
    for design in DESIGNS:
        for seed, (n, p) in enumerate(SHAPES):
            x, y = outcomes(design, n, p, likelihood, seed)
            for intercept, grid in [(True, Grid(count=30)), (False, Grid(count=5, ratio=0.01))]:
                if not intercept and not np.ptp(x[:, penalty.free], axis=2).all():
                    continue
                found = solve_path(x, y, Method(penalty, intercept), grid)
                coefficients = all_coefficients(found)
                for r in range(len(y)):
                    gap = violation(x[r], y[r], found.lambdas[r], coefficients[r], penalty, intercept)
                    assert gap < 2e-6, (design, n, p, intercept)


def glmnet_data(n, p, family, level):
    """As in reference/penalised_glm.R."""
    t, j = np.ogrid[1 : n + 1, : p + 1]
    z = np.sin((t * (j + 2) + j) ** 2 / 7)
    x = (z[:, 1:] + 0.5 * z[:, 1:2] + 0.3) * (1 + j[:, 1:] % 3)
    signal = level + x[:, :5] @ [0.5, -0.2, 0, 0, 0.15]
    counts = np.floor(np.exp(signal) + np.exp(signal / 2) * (1 + z[:, 0]))
    return frame(x, 1.0 * (signal + 2 * z[:, 0] > 0) if family == "binomial" else counts), family


BINARY, WIDE = glmnet_data(103, 8, "binomial", 0), glmnet_data(42, 120, "binomial", 0)
COUNTS = glmnet_data(63, 8, "poisson", 0)
GLMNET = {
    "binary": (*BINARY, {}),
    "rare": (*glmnet_data(203, 8, "binomial", -3.4), {}),
    "wide": (*WIDE, {}),
    "wide_net": (*WIDE, {"l1_ratio": 0.3}),
    "wide_ridge": (*WIDE, {"kind": "ridge"}),
    "binary_ridge": (*BINARY, {"kind": "ridge"}),
    "binary_origin": (*BINARY, {"intercept": False}),
    "binary_always": (*BINARY, {"always": ["x1", "x2"]}),
    "counts": (*COUNTS, {}),
    "counts_net": (*COUNTS, {"l1_ratio": 0.3}),
    "large": (*glmnet_data(63, 8, "poisson", 11), {}),
    "wide_counts": (*glmnet_data(42, 120, "poisson", 1), {}),
}


def scores_of(data, family, fields):
    """Every step's mean held-out deviance, and the path."""
    dgp = {"kind": "regression", "family": family, "coefficients": [0], "regressors": data.shape[1] - 1}
    cell = first_cell({"n": len(data), "dgp": dgp, "candidates": {"kind": "lasso"} | fields, "criteria": [CV]})
    values = np.ascontiguousarray(data.to_numpy().T[None])
    context = analyse(cell, Sample(values[:, -1], values[:, :-1])).context
    path = context.path(cell.selectors[0].candidates)
    return cell.criteria[0].values(path, context)[0], path


@pytest.mark.parametrize("name", GLMNET)
def test_cross_validation_equals_glmnets(name):
    data, family, fields = GLMNET[name]
    grid, scores, _, (least, simplest), coefficients = np.split(r_answer(name, "penalised_glm"), [8, 16, 24, 26])
    p = data.shape[1] - 1
    rescaling = p / (p - len(fields.get("always", [])))  # glmnet makes the penalty factors sum to p
    found, path = scores_of(data, family, {"lambdas": 8} | fields)
    assert_allclose(path.solutions.lambdas[0], grid * rescaling, rtol=1e-6)
    assert_allclose(found, scores, rtol=2e-6)
    candidates = {"kind": "lasso", "lambdas": 8, "family": family} | fields
    best = picked(data, candidates, CV)
    assert best["lambda"] == pytest.approx(least * rescaling)
    assert_allclose(best["all"], coefficients, atol=1e-6)
    assert_array_equal(np.array(best["all"]) != 0, coefficients != 0)
    assert picked(data, candidates, CV | {"rule": "1se"})["lambda"] == pytest.approx(simplest * rescaling)


def test_the_relaxed_and_adaptive_lassos_equal_glmnets():
    found, _ = scores_of(*BINARY, {"lambda": [0.2, 0.1, 0.05, 0.01], "relax": [0, 0.5, 1]})
    expected = r_answer("relaxed_scores", "penalised_glm").reshape(3, 4)[::-1].T
    assert_allclose(found.reshape(4, 3), expected, rtol=1e-5)  # glmnet's share of 0 is 1e-5
    adaptive = picked(BINARY[0], {"kind": "lasso", "lambda": 0.005, "adaptive": 1, "family": "binomial"})
    assert_allclose(adaptive["all"], r_answer("adaptive", "penalised_glm"), atol=1e-6)


@pytest.mark.parametrize(("data", "family"), [BINARY, COUNTS], ids=["binomial", "poisson"])
def test_scores_use_the_whole_likelihood(data, family):
    from scipy import stats

    found = picked(data, {"kind": "lasso", "lambda": 0.05, "family": family}, "aic")
    predictor = found["all"][0] + data.drop(columns="y") @ found["all"][1:]
    law = stats.poisson(np.exp(predictor)) if family == "poisson" else stats.bernoulli(1 / (1 + np.exp(-predictor)))
    assert found["score"] == pytest.approx(-2 * law.logpmf(data.y).sum() + 2 * np.count_nonzero(found["all"]))


@pytest.mark.parametrize("likelihood", [BINOMIAL, POISSON], ids=lambda likelihood: likelihood.name)
@pytest.mark.parametrize("name", ["lasso, always", "net", "mcp"])
def test_relaxing_blends_with_maximum_likelihood_on_the_support(name, likelihood):
    x, y = outcomes("none", 120, 7, likelihood)
    method = Method(penalty_of(name, likelihood), relax=(1.0, 0.25, 0.0))
    found = solve_path(x, y, method, Grid(count=6, ratio=0.01))
    steps = all_coefficients(found).reshape(2, 6, 3, -1).transpose(1, 2, 0, 3)
    for point, (penalised, blend, plain) in enumerate(steps):
        expected = fit_glm(x, y, True, likelihood, penalised[:, 1:] != 0).coefficients
        assert_allclose(plain, expected, atol=1e-6)
        assert_allclose(blend, 0.25 * penalised + 0.75 * expected, atol=1e-6)
        assert_allclose(refitted(x, y, method, found, np.full(2, 3 * point))[0], expected, atol=1e-6)


@pytest.mark.parametrize(("n", "p"), [(60, 7), (14, 40)])
def test_a_ridge_counts_the_trace_of_its_hat_matrix(n, p):
    x, y = outcomes("plain", n, p, BINOMIAL)
    penalty = penalty_of("ridge, always", BINOMIAL)
    found = solve_path(x, y, Method(penalty), Grid(count=4))
    z = np.vstack([np.ones(n), (x[0] - x[0].mean(axis=1, keepdims=True)) / x[0].std(axis=1, keepdims=True)])
    for level, df, fit in zip(found.lambdas[0], found.df[0], all_coefficients(found)[0], strict=True):
        mean = BINOMIAL.mean(fit[0] + fit[1:] @ x[0])
        hessian = z * mean * (1 - mean) @ z.T / n
        ridge = level * np.diag([0, *~penalty.free_among(p)])
        assert df + 1 == pytest.approx(np.trace(np.linalg.solve(hessian + ridge, hessian)), rel=1e-5)


@pytest.mark.parametrize("likelihood", [BINOMIAL, POISSON], ids=lambda likelihood: likelihood.name)
def test_a_fold_is_the_path_of_its_own_rows(likelihood):
    for n, p in [(60, 7), (24, 130)]:
        x, y = outcomes("plain", n, p, likelihood)
        method = Method(replace(penalty_of("lasso, always", likelihood), adaptive=1.0))
        whole, order = solve_path(x, y, method, Grid(count=6, ratio=0.1)), np.tile(np.arange(n), (2, 1))
        folds = list(pairwise([0, 5, 13, n - 8, n]))
        for (start, stop), errors in zip(folds, held_out_errors(x, y, method, whole, order, folds), strict=True):
            held = slice(start, stop)
            fits = all_coefficients(solve_path(np.delete(x, held, 2), np.delete(y, held, 1), method, whole.lambdas))
            predictor = fits[..., :1] + fits[..., 1:] @ x[..., held]
            if likelihood == BINOMIAL:
                predictor = predictor.clip(-np.log(1e5 - 1), np.log(1e5 - 1))
            assert_allclose(errors, likelihood.deviance(y[:, None, held], predictor), rtol=1e-6)


def test_separation_is_counted_and_ends_no_run(run):
    """With a prevalence of 0.05, 12 rows have no event in 54% of the samples, and most others have a fold with none."""
    dgp = {"kind": "regression", "family": "binomial", "coefficients": [np.log(0.05 / 0.95)], "regressors": 3}
    searches = [
        {"kind": "lasso"},
        {"kind": "ridge"},
        {"kind": "mcp"},
        {"kind": "lasso", "relax": [0, 1], "adaptive": 1},
    ]
    selectors = {str(i): {"candidates": one, "criterion": {"name": "cv", "folds": 3}} for i, one in enumerate(searches)}
    fits = run({"n": 12, "replications": 200, "dgp": dgp, "selectors": selectors}).table("fits")
    assert (fits.failed_rate == 0).all()
    assert fits.boundary_rate[0] == pytest.approx(0.95**12, abs=0.12)
    assert fits.boundary_rate[0] == fits.boundary_rate[1] < fits.boundary_rate[2:].min()


@pytest.mark.parametrize("name", ["lasso", "mcp"])
def test_of_duplicates_only_the_first_gets_a_slope(name):
    x, y = outcomes("none", 50, 12, BINOMIAL)
    found = solve_path(np.concatenate([x, -2 * x], axis=1), y, Method(penalty_of(name, BINOMIAL)), Grid(count=30))
    assert not all_coefficients(found)[..., 13:].any()


@pytest.mark.parametrize(("design", "n", "p", "seed"), [("correlated", 60, 7, 7), ("rare", 12, 170, 1)])
def test_a_thin_margin_and_many_ties_still_settle(design, n, p, seed):
    x, y = outcomes(design, n, p, BINOMIAL, seed)
    assert not np.isnan(solve_path(x, y, Method(penalty_of("lasso, always", BINOMIAL)), Grid(count=30)).df).any()


@pytest.mark.parametrize("likelihood", [BINOMIAL, POISSON], ids=lambda likelihood: likelihood.name)
def test_without_a_penalty_it_finds_the_separation_that_the_plain_fit_does(likelihood):
    rng = np.random.default_rng(3)
    x = np.concatenate([rng.normal(size=(2000, 2, 25)), rng.random((2000, 1, 25)) < 0.3], axis=1)
    chance = BINOMIAL.mean(2 * x[:, 0] - 1)
    y = 1.0 * (rng.random(chance.shape) < chance if likelihood == BINOMIAL else rng.poisson(chance))
    expected = fit_glm(x, y, True, likelihood).separated
    found = solve_path(x, y, Method(penalty_of("lasso", likelihood)), Grid((0.01, 0.0))).separated
    assert expected.mean() > 0.05
    assert_array_equal(found[:, 1], expected)
    assert_array_equal(found[:, 0], ~y.any(axis=1))
