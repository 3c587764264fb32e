"""Penalised paths against the conditions that define them, and against plain NumPy."""

from dataclasses import replace
from itertools import pairwise
from math import inf

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard

from mcsel.core.likelihood import GAUSSIAN
from mcsel.numerics.penalised import Grid, Method, held_out_errors, refitted, solve_path
from mcsel.numerics.penalties import Penalty

PENALTIES = {
    "lasso": Penalty(),
    "lasso, always": Penalty(free=(0, 3)),
    "net": Penalty(0.4),
    "net, always": Penalty(0.4, free=(1,)),
    "ridge": Penalty(0.0),
    "ridge, always": Penalty(0.0, free=(0, 3)),
    "scad": Penalty(1.0, 1.0, 3.7),
    "mcp": Penalty(1.0, 0.0, 3.0),
    "mcp with ridge, always": Penalty(0.7, 0.0, 1.5, free=(2,)),
}
SHAPES = [(40, 7), (31, 26), (16, 16), (14, 40), (12, 170)]  # Gram matrices, rows, and rows with screening
DESIGNS = ["plain", "correlated", "duplicates", "constant", "ties", "exact", "flat y", "rare", "nearly equal"]


def made(design, n, p, count=2, seed=0):
    rng = np.random.default_rng([seed, n, p])
    x, noise = rng.standard_normal((count, p, n)), rng.standard_normal((count, n))
    if design == "plain":
        x = (x + rng.normal(size=(p, 1))) * 10.0 ** rng.integers(-3, 4, (p, 1))
    if design == "correlated":
        x += 7 * rng.standard_normal((count, 1, n))
    if design == "duplicates":
        x[:, 3], x[:, 4], x[:, 5] = x[:, 0], -3 * x[:, 1], x[:, 1] + x[:, 2]
    if design == "nearly equal":
        x[:, 4:7] = x[:, :3] + np.array([[1e-4], [1e-7], [1e-10]]) * x[:, 4:7]
    if design == "constant":
        x[:, 4], x[:, 5] = 0.1, 0.0
    if design == "ties":
        x, noise = np.sign(x), np.sign(noise)
    if design == "rare":
        x = (x > 1.3).astype(float)
    y = 1 + x[:, 0] + x[:, 1] - x[:, 2] + (0 if design == "exact" else noise)
    return x, np.full_like(y, 0.1) if design == "flat y" else y


def all_coefficients(found):
    """(replications, steps, 1 + regressors)"""
    count, steps = found.df.shape
    return np.stack([found.coefficients(np.full(count, step)) for step in range(steps)], axis=1)


def violation(x, y, lambdas, coefficients, penalty, intercept=True, weights=1.0):
    """The most by which one replication's path fails the conditions for a stationary point, over y's spread."""
    varies = np.ptp(x, axis=1) > 0
    scales = np.where(varies, x.std(axis=1), 1.0)
    if penalty.likelihood == GAUSSIAN:
        spread = ridge_unit = (y.std() if np.ptp(y) else 1.0) if intercept else np.sqrt(np.mean(y * y))
    else:
        spread, ridge_unit = np.sqrt(max(y.mean(), 1)), 1.0
    residuals = y - penalty.likelihood.mean(coefficients[:, :1] + coefficients[:, 1:] @ x)
    slopes = coefficients[:, 1:] * scales
    weighted = lambdas[:, None] * weights * ~penalty.free_among(len(x))
    gradients = residuals @ (x - intercept * x.mean(axis=1, keepdims=True)).T / scales / len(y)
    gradients -= weighted * (1 - penalty.l1_ratio) * slopes / ridge_unit
    bound = pull = weighted * penalty.l1_ratio
    if penalty.knee < inf:
        pull = np.clip((penalty.gamma * bound - abs(slopes)) / (penalty.gamma - penalty.knee), 0, bound)
    gaps = np.where(slopes != 0, abs(gradients - pull * np.sign(slopes)), abs(gradients) - bound)
    level = abs(residuals.mean(axis=1) if intercept else coefficients[:, 0]).max()
    return np.max([gaps[:, varies].max(initial=0), level, abs(slopes[:, ~varies]).max(initial=0)]) / spread


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", PENALTIES)
def test_every_step_is_stationary(name, design):
    penalty = PENALTIES[name]
    for seed, (n, p) in enumerate(SHAPES):
        x, y = made(design, n, p, seed=seed)
        for intercept, grid in [(True, Grid(count=30)), (False, Grid(count=5, ratio=0.01))]:
            if not intercept and not np.ptp(x[:, penalty.free], axis=2).all():
                continue
            found = solve_path(x, y, Method(penalty, intercept), grid)
            coefficients = all_coefficients(found)
            tolerance = 1e-5 if design == "nearly equal" else 1e-8
            for r in range(len(y)):
                assert violation(x[r], y[r], found.lambdas[r], coefficients[r], penalty, intercept) < tolerance, (n, p)
            rss = np.square(y[:, None] - coefficients[..., :1] - coefficients[..., 1:] @ x).sum(axis=2)
            assert_allclose(found.errors_on(x, y[:, None])[:, 0], rss, rtol=1e-6, atol=1e-12 * np.square(y).sum())


@pytest.mark.parametrize("name", ["lasso", "lasso, always", "net", "scad", "mcp"])
def test_the_grid_starts_where_the_first_slope_would_enter(name):
    penalty = PENALTIES[name]
    for n, p in SHAPES:
        found = solve_path(*made("plain", n, p), Method(penalty), Grid(count=2, ratio=1 - 1e-4))
        assert_array_equal(found.df - len(penalty.free), [[0, 1], [0, 1]])


@pytest.mark.parametrize("name", ["lasso, always", "net, always", "scad"])
def test_max_terms_keeps_the_start_of_the_path(name):
    penalty = PENALTIES[name]
    for n, p in SHAPES:
        x, y = made("none", n, p)
        whole, short = (solve_path(x, y, Method(penalty, max_terms=most), Grid()) for most in (None, 3))
        kept = np.logical_and.accumulate(whole.df <= 3 + len(penalty.free), axis=1)
        assert_array_equal(~np.isnan(short.df), kept)
        assert_array_equal(all_coefficients(short)[kept], all_coefficients(whole)[kept])


def test_ties_in_an_orthogonal_design_enter_together():
    x = hadamard(16)[None, 1:].astype(float)
    truth = np.array([2.0] * 4 + [-1.0] * 4 + [0.0] * 7)
    lambdas = np.array([2.0, 1.5, 1.0, 0.5, 0.0])
    found = solve_path(x, truth @ x, Method(), Grid(tuple(lambdas)))
    soft = np.sign(truth) * np.maximum(abs(truth) - lambdas[:, None], 0)
    assert_allclose(all_coefficients(found)[0, :, 1:], soft, atol=1e-14)
    assert found.df.tolist() == [[0, 4, 4, 8, 8]]
    assert found.errors_on(x, (truth @ x)[:, None])[0, 0, -1] == 0


def test_of_duplicates_the_lasso_keeps_the_first():
    for n, p in SHAPES:
        x, y = made("plain", n, p)
        doubled = all_coefficients(solve_path(np.concatenate([x, -2 * x], axis=1), y, Method(), Grid(ratio=0.01)))
        assert not doubled[..., p + 1 :].any()
        assert_allclose(doubled[..., : p + 1], all_coefficients(solve_path(x, y, Method(), Grid(ratio=0.01))), 1e-6)


def plain_descent(x, y, lambdas, name):
    """Breheny and Huang's (2011) updates, cycling on the regressors used so far before it tries the others."""
    z = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    gram, gradient = z @ z.T / len(y), z @ y / len(y)
    slopes, used, path = np.zeros(len(x)), np.zeros(len(x), bool), []

    def sweep(columns, level):
        change = 0.0
        for j in np.flatnonzero(columns):
            free = gradient[j] + slopes[j]
            size = max(abs(free) - level * (1 + 1e-12), 0)
            if name == "mcp":
                size = size / (1 - 1 / 3) if abs(free) <= 3 * level else abs(free)
            elif abs(free) > 2 * level:
                size = (abs(free) - 3.7 * level / 2.7) / (1 - 1 / 2.7) if abs(free) <= 3.7 * level else abs(free)
            move = np.sign(free) * size - slopes[j]
            gradient[:] -= move * gram[j]
            slopes[j] += move
            used[j] |= size > 0
            change = max(change, abs(move))
        return change

    for level in lambdas:
        while sweep(used, level) > 1e-9 or sweep(~used, level):
            pass
        path.append(slopes / x.std(axis=1))
    return np.array(path)


@pytest.mark.parametrize("name", ["scad", "mcp"])
def test_concave_penalties_reach_the_minimum_that_plain_descent_does(name):
    for n, p in [(40, 8), (30, 50)]:
        x, y = made("none", n, p, count=3)
        x[:, 1:] += 0.6 * x[:, :-1]
        found = solve_path(x, y, Method(PENALTIES[name]), Grid(count=30, ratio=0.01 if n > p else 0.2))
        for r, path in enumerate(all_coefficients(found)):
            assert_allclose(path[:, 1:], plain_descent(x[r], y[r], found.lambdas[r], name), atol=1e-6)


@pytest.mark.parametrize("shape", [(40, 7), (20, 19), (14, 40), (12, 170)])
@pytest.mark.parametrize("l1_ratio", [1.0, 0.5, 0.0])
def test_adaptive_weights_come_from_least_squares_or_ridge(shape, l1_ratio):
    (n, p), penalty = shape, Penalty(l1_ratio, adaptive=1.5)
    x, y = made("plain", n, p, count=1)
    z = (x[0] - x[0].mean(axis=1, keepdims=True)) / x[0].std(axis=1, keepdims=True)
    pilot = np.linalg.solve(z @ z.T / n + (p >= n) * np.eye(p), z @ y[0] / n)
    found = solve_path(x, y, Method(penalty), Grid(count=20))
    path = all_coefficients(found)[0]
    assert violation(x[0], y[0], found.lambdas[0], path, penalty, weights=abs(pilot) ** -1.5) < 1e-7


def test_a_ridge_counts_the_trace_of_its_hat_matrix():
    for n, p in SHAPES:
        x, y = made("plain", n, p, count=1)
        z = (x[0] - x[0].mean(axis=1, keepdims=True)) / x[0].std(axis=1, keepdims=True)
        found = solve_path(x, y, Method(PENALTIES["ridge, always"]), Grid(count=4))
        for level, df in zip(found.lambdas[0], found.df[0], strict=True):
            ridge = n * level / y.std() * np.diag(~PENALTIES["ridge, always"].free_among(p))
            assert df == pytest.approx(np.trace(np.linalg.solve(z @ z.T + ridge, z @ z.T)))


@pytest.mark.parametrize("name", ["lasso, always", "net", "mcp"])
def test_relaxing_blends_with_least_squares_on_the_support(name):
    for n, p in SHAPES:
        x, y = made("correlated", n, p, count=1)
        method = Method(PENALTIES[name], relax=(1.0, 0.25, 0.0))
        found = solve_path(x, y, method, Grid(count=12, ratio=0.01))
        steps = zip(all_coefficients(found)[0].reshape(12, 3, -1), found.df[0].reshape(12, 3), strict=True)
        for point, ((penalised, blend, plain), df) in enumerate(steps):
            support = penalised != 0
            if support.sum() > n:
                assert np.isnan(df).tolist() == [False, True, True]
                continue
            expected = np.zeros(p + 1)
            expected[support] = np.linalg.lstsq(np.vstack([np.ones(n), x[0]])[support].T, y[0])[0]
            assert_allclose(plain, expected, atol=1e-7)
            assert_allclose(blend, 0.25 * penalised + 0.75 * expected, atol=1e-7)
            assert_allclose(refitted(x, y, method, found, np.array([3 * point]))[0][0], expected, atol=1e-7)


METHODS = {
    "lasso": Method(),
    "no intercept": Method(Penalty(free=(1,)), intercept=False),
    "adaptive, relaxed": Method(Penalty(adaptive=1.0), relax=(1.0, 0.5)),
    "net": Method(Penalty(0.5), max_terms=4),
    "ridge": Method(Penalty(0.0, free=(1,))),
    "scad": Method(PENALTIES["scad"]),
}


def held_out(x, y, method, order, edges):
    whole = solve_path(x, y, method, Grid(count=11, ratio=0.1))
    return whole, held_out_errors(x, y, method, whole, order, list(pairwise(edges)))


@pytest.mark.parametrize("name", METHODS)
def test_held_out_errors_are_those_of_a_fresh_path_on_the_other_rows(name):
    method, unlimited = METHODS[name], replace(METHODS[name], max_terms=None)
    for n, p in [(40, 7), (150, 17), (12, 170)]:
        x, y = made("plain", n, p)
        x[0, 5, 0] *= 1e9  # an outlier, and a dummy that one fold leaves constant
        x[0, 6] = np.arange(n) == 1
        order = np.argsort(np.random.default_rng(1).random((2, n)))
        edges = [0, 1, n // 4, n // 2, n]
        whole, errors = held_out(x, y, method, order, edges)
        for fold, (start, stop) in enumerate(pairwise(edges)):
            for r in range(2):
                held, rest = order[r, start:stop], np.delete(order[r], slice(start, stop))
                fresh = solve_path(x[[r]][..., rest], y[[r]][:, rest], unlimited, whole.lambdas[[r]])
                path = all_coefficients(fresh)[0]
                expected = np.square(y[r, held] - path[:, :1] - path[:, 1:] @ x[r][:, held]).sum(axis=1)
                assert_allclose(errors[fold, r], np.where(np.isnan(whole.df[r]), np.nan, expected), rtol=1e-6)


@pytest.mark.parametrize("name", METHODS)
def test_a_replication_does_not_depend_on_its_neighbours(name, monkeypatch):
    for n, p in [(40, 7), (12, 170)]:
        x, y = made("rare", n, p, count=5)
        x[0, 2, 3], y[1, 0] = np.inf, np.nan
        order, edges = np.argsort(np.random.default_rng(1).random((5, n))), [0, 3, 6, 9]
        monkeypatch.setattr("mcsel.numerics.penalised._CACHED_VALUES", 3 * (p + 1) * (n + 11))
        whole, errors = held_out(x, y, METHODS[name], order, edges)
        assert np.isnan(whole.df[:2]).all() and not np.isnan(whole.df[2:, 0]).any()
        for r in range(2, 5):
            alone, own = held_out(x[[r]], y[[r]], METHODS[name], order[[r]], edges)
            assert_array_equal(own[:, 0], errors[:, r])
            assert_array_equal(all_coefficients(alone)[0], all_coefficients(whole)[r])
            assert_array_equal(alone.errors_on(x[[r]], y[[r], None])[0], whole.errors_on(x, y[:, None])[r])
