"""Sample autocovariances, and the Ljung-Box test."""

import numpy as np

from mcsel.core.arrays import Floats, across
from mcsel.numerics.kernels import lagged


def autocovariances(y: Floats, lags: int) -> Floats:
    """(replications, lags + 1), from lag 0: about the mean, and with the divisor n."""
    out = across(len(y), lags + 1)
    lagged.autocovariances(y, out)
    return out / y.shape[1]


def ljung_box_sum(correlations: Floats, n: int) -> Floats:
    """Q = n (n + 2) sum r_k^2 / (n - k), of autocorrelations (replications, lags) from lag 1."""
    total = np.zeros(len(correlations))
    for lag, r in enumerate(correlations.T, 1):
        total += r**2 / (n - lag)
    return n * (n + 2) * total


def ljung_box(residuals: Floats, lags: int) -> Floats:
    """Q. It is NaN for a constant series, or with no more values than lags."""
    count, n = residuals.shape
    if lags >= n:
        return np.full(count, np.nan)
    covariances = autocovariances(residuals, lags)
    variance = np.where(covariances[:, :1] > 0, covariances[:, :1], np.nan)
    return ljung_box_sum(covariances[:, 1:] / variance, n)
