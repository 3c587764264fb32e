"""Least squares, with the usual, HC3 or Newey-West standard errors."""

from dataclasses import replace

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats, rows
from mcsel.estimators.problem import Estimate, Problem
from mcsel.numerics.kernels.filters import lfilter
from mcsel.numerics.least_squares import Ols, lags, ols

_LEAST_NOISE = 1e-12  # relative to y


def _estimate(fit: Ols, meat: Floats | None = None) -> Estimate:
    """`meat` is that of a sandwich covariance, in the fit's orthonormal basis."""
    variance = fit.rss / fit.df
    covariance = fit.inverse @ fit.inverse.mT * variance[:, None, None] if meat is None else fit.covariance(meat)
    return Estimate(fit.coefficients, covariance, fit.df, variance)


def ordinary(problem: Problem) -> Estimate:
    return _autoregression(problem) if problem.series else _estimate(problem.ols)


def hc3(problem: Problem) -> Estimate:
    fit = problem.ols
    leverage = np.einsum("rkt,rkt->rt", fit.basis, fit.basis)
    left_out = fit.residuals / np.where(1 - leverage > 1e-12, 1 - leverage, np.nan)
    scores = fit.basis * left_out[:, None]
    return _estimate(fit, inner_products(scores, scores))


def newey_west_lag(n: int) -> int:
    return int(4 * (n / 100) ** (2 / 9))


def newey_west(problem: Problem) -> Estimate:
    """Bartlett weights, as the products of moving sums; no prewhitening and no small-sample factor."""
    fit = problem.ols
    count, k, n = fit.basis.shape
    lag = newey_west_lag(n)
    scores = np.zeros((count, k, n + lag))
    np.multiply(fit.basis, fit.residuals[:, None], out=scores[..., :n])
    series = scores.reshape(count * k, n + lag)
    if k:
        no_ar = no_state = series[:, :0]
        lfilter(series, rows(np.ones(lag), count * k), no_ar, no_state, series)
    return _estimate(fit, inner_products(scores, scores) / (lag + 1))


def inner_products(a: Floats, b: Floats) -> Floats:
    """a b' for each replication; for a few long rows this beats a matrix product."""
    return np.vecdot(a[:, :, None], b[:, None])


def generalised(problem: Problem) -> Estimate:
    """Least squares on data whitened with the true AR coefficients and the true variances, given x."""
    errors, sample = problem.errors, problem.sample
    data = np.concatenate([problem.columns(sample), sample.y[:, None]], axis=1)
    scale = _scale(problem)
    if problem.constant:  # measuring from the weightiest row keeps a high level from costing digits
        weightiest = 0 if scale is None else scale.argmin(axis=1)
        origin = data[np.arange(len(data)), 1:, weightiest]
        data[:, 1:] -= origin[..., None]
    white = errors.whiten(data, scale)
    fit = ols(white[:, :-1], white[:, -1], constant=False)
    if problem.constant:
        fit.inverse[:, 0] -= np.einsum("rj,rjk->rk", origin[:, :-1], fit.inverse[:, 1:])
        fit.coefficients[:, 0] += origin[:, -1] - np.einsum("rj,rj->r", origin[:, :-1], fit.coefficients[:, 1:])
    return replace(_estimate(fit), arma=rows(errors.ar[: sample.n], len(data)))


def _scale(problem: Problem) -> Floats | None:
    """What multiplies each innovation, if that varies with x or the time."""
    errors, sample = problem.errors, problem.sample
    if errors.heteroskedasticity is None:
        return None
    scale = np.broadcast_to(errors.heteroskedasticity.scale(sample.x), sample.y.shape)
    # One observation that is all but exact does no harm, until the rounding of its y is as large as its error.
    if not (errors.sigma * scale > _LEAST_NOISE * abs(sample.y)).all():
        raise InputError(
            "gls can't weight an observation whose variance is zero, or so small that its noise is lost in rounding; "
            "add a constant to dgp.variance"
        )
    return scale


def _autoregression(problem: Problem) -> Estimate:
    """y on its lags. The mean is the intercept over 1 - the sum of the slopes, with the delta method's error."""
    p, constants = problem.p, int(problem.constant)
    origin = problem.sample.y[:, :1] * constants  # about a nearby level, the mean's variance has no cancellation
    y = problem.sample.y - origin
    kept = [lag for lag in range(p) if lag + 1 not in problem.skipped]
    lagged = lags(y, p)[:, kept] if problem.skipped else lags(y, p)
    fit = _estimate(ols(lagged, y[:, p:], problem.constant))
    ar, ar_se = np.zeros((2, len(y), p))
    ar[:, kept], ar_se[:, kept] = fit.coefficients[:, constants:], fit.se[:, constants:]
    if not problem.constant:
        return Estimate(np.empty((len(y), 0)), np.empty((len(y), 0, 0)), fit.df, fit.variance, ar, ar_se)
    gap = 1 - ar.sum(axis=1, keepdims=True)
    gap[abs(gap) < 1e-12] = np.nan  # an exact unit root has no mean
    mean = fit.coefficients[:, :1] / gap
    gradient = np.concatenate([np.ones_like(mean), np.repeat(mean, len(kept), axis=1)], axis=1) / gap
    covariance = gradient[:, None] @ fit.covariance @ gradient[..., None]
    return Estimate(mean + origin, covariance, fit.df, fit.variance, ar, ar_se)
