"""Exact maximum likelihood, with standard errors from the observed information."""

from dataclasses import replace

import numpy as np

from mcsel.core.arrays import Floats, across
from mcsel.estimators.problem import Estimate, Problem
from mcsel.numerics import exact_ml
from mcsel.numerics.kernels.qr import invert_definite

_STEP = 1e-4  # of a partial autocorrelation's distance from ±1


def _derivatives(fit: exact_ml.MlFit) -> tuple[Floats, Floats, Floats]:
    """By central differences: of the gradient, of the GLS coefficients and of the ARMA coefficients."""
    count, size = fit.pacf.shape
    hessian, of_arma = np.empty((count, size, size)), np.empty((count, size, size))
    of_shift = np.empty((count, fit.data.shape[1] - 1, size))
    is_ma = np.repeat([False, True, False, True], fit.orders.factors)  # whose roots may reach the unit circle
    for i in range(size):
        step = np.zeros((count, size))
        step[:, i] = _STEP * np.maximum(1 - abs(fit.pacf[:, i]), is_ma[i] / fit.n)
        up, down = (exact_ml.describe(fit.data, fit.orders, fit.pacf + sign * step) for sign in (1, -1))
        width = 2 * step[:, i, None]
        hessian[..., i], of_shift[..., i] = (up.slope - down.slope) / width, (up.shift - down.shift) / width
        # Of the end of a search, `arma` reads only the partial autocorrelations.
        above, below = (replace(fit, end=fit.pacf + sign * step).arma for sign in (1, -1))
        of_arma[..., i] = (above - below) / width
    return hessian, of_shift, of_arma


def from_fit(fit: exact_ml.MlFit) -> Estimate:
    """The profile likelihood's curvature gives the ARMA part; the coefficients inherit a share of it."""
    hessian, of_shift, of_arma = _derivatives(fit)
    inverse = across(*hessian.shape)
    invert_definite(hessian, inverse)
    pacf_covariance = np.ascontiguousarray(inverse)
    variance = fit.rss / fit.n
    given_arma = fit.point.unscaled * variance[:, None, None]
    inherited = of_shift @ pacf_covariance @ of_shift.mT * fit.scale[:, None, None] ** 2
    return Estimate(
        coefficients=np.where(np.isfinite(variance)[:, None], fit.coefficients, np.nan),
        covariance=fit.start.covariance(given_arma + inherited),
        df=np.inf,
        variance=variance,
        arma=fit.arma,
        arma_se=np.sqrt(np.einsum("rij,rij->ri", of_arma @ pacf_covariance, of_arma)),
        innovations=fit.point.innovations * fit.scale[:, None],
        boundary=fit.boundary,
        unconverged=fit.unconverged,
    )


def maximum_likelihood(problem: Problem, starts: int = 0) -> Estimate:
    """A model with an MA part is reached through all that it contains, as in a grid of candidates."""
    p, q = problem.p, problem.q
    grid = exact_ml.Grid(problem.ols, range(p + 1) if q else (p,), range(q + 1), extra=starts, tolerance=1e-9)
    return from_fit(grid.fit(p, q))
