"""Cochrane-Orcutt, Prais-Winsten, and choosing between the latter and least squares by a test."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.estimators.least_squares import inner_products, ordinary
from mcsel.estimators.problem import Estimate, Problem
from mcsel.numerics.durbin_watson import exact_test
from mcsel.numerics.kernels.feasible_gls import RHO_BOUND, iterate

MAX_STEPS = 5000
_UNCONVERGED = 1e-7  # a last move of rho that is larger


def feasible(problem: Problem, keep_first: bool, steps: int = MAX_STEPS, rho: float = 0.0) -> Estimate:
    """Prais-Winsten if `keep_first`, or else Cochrane-Orcutt. With no `steps`, `rho` is taken as known."""
    fit = problem.ols
    count, k, n = fit.basis.shape
    w = np.concatenate([fit.basis, fit.residuals[:, None]], axis=1)
    gram, lagged = inner_products(w, w), inner_products(w[..., 1:], w[..., :-1])
    rhos, rss, movement = np.full(count, rho), np.empty(count), np.empty(count)
    shift, unscaled = np.empty((count, k)), np.empty((count, k, k))
    iterate(gram, lagged, w[..., 0], w[..., -1], keep_first, steps, rhos, shift, unscaled, rss, movement)
    df = fit.df if keep_first else fit.df - 1
    variance = np.maximum(rss, 0.0) / (df if df > 0 else np.nan)
    return Estimate(
        coefficients=np.where(np.isfinite(variance)[:, None], fit.moved(shift), np.nan),
        covariance=fit.covariance(unscaled) * variance[:, None, None],
        df=df,
        variance=variance,
        arma=rhos[:, None],
        arma_se=np.sqrt((1 - rhos[:, None] ** 2) / n) if steps else None,
        boundary=(abs(rhos) == RHO_BOUND) & (steps > 0),
        unconverged=(movement > _UNCONVERGED) & (steps > 1),
    )


def pretest(problem: Problem, alpha: float, steps: int) -> Estimate:
    """Where the test doesn't reject, rho is the estimate 0 with no standard error."""
    rejects = exact_test(problem.ols, alpha, "positive", problem.sample.fixed)
    gls, ols = feasible(problem, keep_first=True, steps=steps), ordinary(problem)

    def either(if_rejected: Floats | None, otherwise: Floats | float) -> Floats:
        assert if_rejected is not None
        verdict = rejects.reshape(-1, *[1] * (if_rejected.ndim - 1))
        return np.select([verdict == 1, verdict == 0], [if_rejected, otherwise], np.nan)

    return Estimate(
        coefficients=either(gls.coefficients, ols.coefficients),
        covariance=either(gls.covariance, ols.covariance),
        df=gls.df,
        variance=either(gls.variance, ols.variance),
        arma=either(gls.arma, 0.0),
        arma_se=either(gls.arma_se, 0.0),
        boundary=gls.boundary & (rejects == 1),
        unconverged=gls.unconverged & (rejects == 1),
    )
