"""The Durbin-Watson statistic, its exact p-value and its bounds."""

from functools import lru_cache
from typing import Literal

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.numerics.kernels.durbin_watson import tails
from mcsel.numerics.least_squares import Ols

Alternative = Literal["positive", "negative", "two_sided"]

_UNCERTAIN = np.nextafter(0, 1), np.nextafter(1, 0)  # the range of the probabilities whose normal scores are finite


def statistic(fit: Ols) -> Floats:
    """NaN for an exact fit, and with one residual degree of freedom, where d doesn't depend on y."""
    steps = np.diff(fit.residuals, axis=1)
    return np.einsum("rt,rt->r", steps, steps) / (fit.rss if fit.df > 1 else np.nan)


def _eigenvalues(n: int) -> Floats:
    return 4 * np.sin(np.pi * np.arange(n) / (2 * n)) ** 2


def _spectrum(basis: Floats, constant: bool) -> tuple[Floats, Floats]:
    """The difference matrix's eigenvalues, and the basis in its eigenvectors, of which the constant is one."""
    from scipy.fft import dct

    return _eigenvalues(basis.shape[2])[constant:], dct(basis[:, constant:], norm="ortho")[..., constant:]


def _tails(eigenvalues: Floats, basis: Floats, d: Floats) -> tuple[Floats, Floats]:
    lower, upper = np.empty(len(d)), np.empty(len(d))
    tails(eigenvalues, basis, d, lower, upper)
    return lower, upper


def p_value(d: Floats, basis: Floats, constant: bool, alternative: Alternative) -> Floats:
    lower, upper = _tails(*_spectrum(basis, constant), d)
    p = {"positive": lower, "negative": upper, "two_sided": 2 * np.minimum(lower, upper)}[alternative]
    return np.where(np.isnan(d), np.nan, np.minimum(p, 1.0))


def _quantile(eigenvalues: Floats, basis: Floats, alpha: float, upper: bool, low: float, high: float) -> float:
    """It lies between `low` and `high`. As a normal score the tail is nearly linear in d, so a few steps find it."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    def excess(d: float) -> float:
        tail = _tails(eigenvalues, basis, np.array([d]))[upper][0]
        return float(ndtri(np.clip(tail, *_UNCERTAIN)) - ndtri(alpha))

    return float(brentq(excess, low, high, xtol=1e-11))


def _bound(eigenvalues: Floats, alpha: float, upper: bool) -> float:
    """The critical value for these eigenvalues, which Cantelli's inequality brackets by the moments of d."""
    mean, sd = eigenvalues.mean(), np.sqrt(2 * eigenvalues.var() / (len(eigenvalues) + 2))
    odds = (1 - alpha) / alpha if upper else alpha / (1 - alpha)
    low, high = max(mean - sd / np.sqrt(odds), eigenvalues[0]), min(mean + sd * np.sqrt(odds), eigenvalues[-1])
    return _quantile(eigenvalues, np.empty((1, 0, len(eigenvalues))), alpha, upper, low, high)


@lru_cache(maxsize=256)
def bounds(n: int, k: int, alpha: float, constant: bool, upper: bool, /) -> tuple[float, float]:
    """The least and the greatest critical value over all designs of k columns, the constant among them.

    Its arguments have no defaults and no names, since the cache would take each spelling for another call.
    """
    eigenvalues = _eigenvalues(n)
    least, greatest = eigenvalues[constant : constant + n - k], eigenvalues[k:]
    return _bound(least, alpha, upper), _bound(greatest, alpha, upper)


@lru_cache(maxsize=8)
def _critical(basis: bytes, n: int, constant: bool, alpha: float, upper: bool) -> float:
    eigenvalues, turned = _spectrum(np.frombuffer(basis).reshape(1, -1, n), constant)
    return _quantile(eigenvalues, turned, alpha, upper, eigenvalues[0], eigenvalues[-1])


def _sides(alpha: float, alternative: Alternative) -> list[tuple[float, bool]]:
    return (
        [(alpha / 2, False), (alpha / 2, True)] if alternative == "two_sided" else [(alpha, alternative == "negative")]
    )


def bounds_test(d: Floats, fit: Ols, alpha: float, alternative: Alternative) -> tuple[Floats, np.ndarray]:
    """1 where the bounds reject, 0 where they don't, NaN where d is; and where they are inconclusive."""
    rejects, unsure = np.zeros(len(d), bool), np.zeros(len(d), bool)
    for level, upper in _sides(alpha, alternative) if fit.df > 1 else ():
        low, high = bounds(fit.basis.shape[2], fit.basis.shape[1], level, fit.constant, upper)
        rejects |= d > high if upper else d < low
        unsure |= (low <= d) & (d <= high)
    return np.where(np.isnan(d), np.nan, rejects), unsure & ~rejects


def exact_test(fit: Ols, alpha: float, alternative: Alternative, fixed: bool) -> Floats:
    """As `bounds_test`, with what they leave open settled by the design's own distribution."""
    d = statistic(fit)
    rejects, unsure = bounds_test(d, fit, alpha, alternative)
    if unsure.any() and fixed:
        for level, upper in _sides(alpha, alternative):
            critical = _critical(fit.basis[0].tobytes(), fit.basis.shape[2], fit.constant, level, upper)
            rejects[unsure & (d > critical if upper else d < critical)] = 1.0
    elif unsure.any():
        rejects[unsure] = p_value(d[unsure], fit.basis[unsure], fit.constant, alternative) < alpha
    return rejects
