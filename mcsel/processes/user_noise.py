"""What trial data sets of a user's process show of its noise: whether it repeats, or is lost in rounding."""

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.sample import Sample
from mcsel.numerics.least_squares import lags
from mcsel.processes.rounding import check_noise, root_mean_square

_HIGHEST_POWER = 10
_LAGS = 4
_SPARE_ROWS = 30  # beyond a fit's coefficients, which are enough to tell the size of its errors
_ROUNDING = 2e-15  # of a sum's terms: several times what computing it leaves
_LEAST_NOISE = 1e-8  # of y, for it to be told from rounding when it repeats
_MOST_CHANGE = 1e-6  # of that noise
_MOST_REGRESSORS = 500  # that are worth a trial fit


def _unexplained(y: Floats, columns: Floats) -> float:
    scaled = columns / np.maximum(abs(columns).max(axis=1, keepdims=True), 1e-300)
    return float(np.linalg.norm(y - np.linalg.lstsq(scaled.T, y)[0] @ scaled))


def _noise_and_change(a: Sample, b: Sample) -> tuple[float, float]:
    """The sizes of what a polynomial in x leaves of the first y, and of the difference between the two."""
    regressors = a.x.shape[1]
    degree = min(_HIGHEST_POWER if regressors == 1 else 2, (a.n - 2) // max(2 * regressors, 1))
    if regressors == 0 or degree == 0:
        return 0.0, 0.0
    rows = slice(4 * degree * regressors + 20)  # which are enough to tell
    unit = np.maximum(abs(a.x[0]), abs(b.x[0])).max(axis=1, keepdims=True).clip(1e-300)

    def powers(sample: Sample) -> Floats:
        return np.vstack([(sample.x[0, :, rows] / unit) ** power for power in range(1, degree + 1)])

    y, first = a.y[0, rows], powers(a)
    return _unexplained(y, np.vstack([first, np.ones(len(y))])), _unexplained(y - b.y[0, rows], first - powers(b))


def same_noise(a: Sample, b: Sample) -> bool:
    """Whether two data sets have the same y, or differ only by their means, as stated or as a polynomial in x."""
    if np.ptp(a.y) == 0 or a.x.shape != b.x.shape:
        return False
    if np.array_equal(a.y, b.y):
        return True
    if a.mean is None or b.mean is None:
        noise, change = _noise_and_change(a, b)
    else:
        errors = a.y - a.mean
        noise, change = float(np.linalg.norm(errors)), float(np.linalg.norm(errors - (b.y - b.mean)))
    return bool(noise > _LEAST_NOISE * np.linalg.norm(a.y) and change < _MOST_CHANGE * noise)


def _residual_sd(y: Floats, columns: Floats) -> float:
    """That of least squares with a constant, or 0 if the residuals may be mere rounding."""
    design = np.vstack([np.ones(len(y)), columns]).T
    df = len(y) - design.shape[1]
    if df < 2:
        return 0.0
    design = design / abs(design).max(axis=0).clip(1e-300)
    coefficients = np.linalg.lstsq(design, y, rcond=1e-15)[0]
    residuals = y - design @ coefficients
    residuals -= design @ np.linalg.lstsq(design, residuals, rcond=1e-15)[0]  # the fit's own rounding
    noise = float(np.linalg.norm(residuals) / np.sqrt(df))
    return noise if noise > _ROUNDING * root_mean_square(abs(design) @ abs(coefficients)) else 0.0


def _residual_noise(y: Floats, columns: Floats) -> float:
    """Noise still shows in the first rows of a y that explodes. It may also grow with y, and then isn't lost."""
    count = len(columns) + 1 + _SPARE_ROWS
    largest = np.argsort(abs(y))[-count:]
    at_first = _residual_sd(y[:count], columns[:, :count])
    return max(at_first, _residual_sd(y[largest], columns[:, largest])) if at_first else 0.0


def _fitted_noise(y: Floats, x: Floats) -> float:
    """What is left by lags of a series, a polynomial in one regressor, or a linear function of several."""
    if len(x) == 0:
        if len(y) <= _LAGS:
            return 0.0
        return _residual_noise(y[_LAGS:], lags(y[None], _LAGS)[0])
    if len(x) > 1:
        return _residual_noise(y, x) if len(x) <= _MOST_REGRESSORS else 0.0
    centred = x[0] - x[0, :_SPARE_ROWS].mean()
    degree = min(_HIGHEST_POWER + 2, len(y) // 2)
    powers = np.vander(centred / max(abs(centred).max(), 1e-300), degree + 1, increasing=True).T[1:]
    coarse, fine = _residual_noise(y, powers[:-2]), _residual_noise(y, powers)
    return fine if coarse < 2 * fine else 0.0  # what further powers remove is a smooth curve, and no noise


def check_rounding(a: Sample, b: Sample) -> None:
    """Refuse noise that is there, but too small beside y. A process without any is left alone."""
    y, x = a.y[0], a.x[0]
    measures = [_fitted_noise(y, x)]
    if np.array_equal(a.x, b.x):
        measures.append(root_mean_square(y - b.y[0]) / np.sqrt(2))
    if a.mean is not None:
        errors = y - a.mean[0]
        if np.median(abs(errors)) > _ROUNDING * np.median(abs(y)):  # or else they are one sum in two orders
            measures.append(root_mean_square(errors))
    if noise := min(filter(None, measures), default=0.0):
        check_noise(abs(y.mean()) / noise, y.std() / noise, a.n, lagged=len(x) == 0)
