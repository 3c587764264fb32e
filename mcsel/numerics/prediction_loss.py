"""How much worse a fitted time series model predicts a fresh series, one step ahead, than the true process does."""

import numpy as np

from mcsel.core.arrays import Floats, across, rows
from mcsel.core.linear_process import LinearProcess
from mcsel.core.truth import Truth
from mcsel.numerics import exact_ml
from mcsel.numerics.kernels.arma_fit import filter_error, prediction_error
from mcsel.numerics.kernels.arma_workspace import room


def ar_loss(polynomial: Floats, bias: Floats, process: LinearProcess) -> Floats:
    """The mean square of the filtered true process, plus that of the error's mean, less the unavoidable.

    `polynomial` is (replications, models, lags), each 1 - phi1 B - ..., and `bias` is (replications, models).
    """
    variance = across(*bias.shape)
    filter_error(polynomial, rows(process.ar_lags, 1), rows(process.ma, 1), process.presample_root(), variance)
    excess = variance * process.sigma**2 - process.innovation_variance()
    return np.maximum(excess, 0.0) + bias**2


def fitted_ar_loss(coefficients: Floats, truth: Truth) -> Floats | None:
    """Of one autoregression for each replication, given its mean and then the coefficient of every lag."""
    if not truth.stationary:
        return None
    polynomial = np.column_stack([np.ones(len(coefficients)), -coefficients[:, 1:]])
    bias = polynomial.sum(axis=1) * (truth.coefficients[0] - coefficients[:, 0])
    return ar_loss(polynomial[:, None], bias[:, None], truth.errors)[:, 0]


def arma_loss(fit: exact_ml.MlFit, missed_mean: Floats, process: LinearProcess) -> Floats:
    """The predictor sees n values of the fresh series, which keeps the loss of a boundary fit finite.

    `missed_mean` is the true mean less the fitted one.
    """
    variance, gain = np.empty(len(fit.pacf)), np.empty(len(fit.pacf))
    ar, ma, root = rows(process.ar_lags, 1), rows(process.ma, 1), process.presample_root()
    space = room(fit.n + 1, max(fit.orders.longest), 1)
    prediction_error(space, fit.n, np.array(fit.orders), fit.pacf, ar, ma, root, variance, gain)
    return np.maximum(variance * process.sigma**2 - process.innovation_variance(), 0.0) + (gain * missed_mean) ** 2
