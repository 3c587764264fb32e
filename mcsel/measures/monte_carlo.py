"""Measures and their Monte Carlo errors, after Morris, White and Crowther (2019)."""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats

Z95 = 1.959963984540054

Columns = dict[str, Any]
TOTAL = " total"  # ends the name of a rate's denominator, which `precision` needs and no table shows


def rate(name: str, count: Any, total: Any, error: str = "") -> Columns:
    p = np.divide(count, total)
    return {name: p, error or f"{name}_mcse": np.sqrt(p * (1 - p) / total), name + TOTAL: total}


def rates(names: Sequence[str], counts: Any, total: int) -> Columns:
    """The `rate` of each row of `counts`, in one pass."""
    p, errors, _ = rate("", counts, total).values()
    columns: Columns = {}
    for row, name in enumerate(names):
        columns |= {name: p[row], f"{name}_mcse": errors[row], name + TOTAL: total}
    return columns


def wilson(p: Any, total: Any) -> tuple[Any, Any]:
    """The centre and half-width of Wilson's 95% interval."""
    shrink = 1 + Z95**2 / total
    return (p + Z95**2 / (2 * total)) / shrink, Z95 * np.sqrt(p * (1 - p) / total + (Z95 / (2 * total)) ** 2) / shrink


def _central(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """From `tally.moments`: the count, the mean less the centre, and the central moments 0, 1, 2, ...."""
    count = sums[:, 1]
    raw = (sums[:, 1:] / count[:, None]).T
    central = np.zeros_like(raw)
    for k in range(len(raw)):
        for j in range(k + 1):
            central[k] += comb(k, j) * raw[k - j] * (-raw[1]) ** j
    central[2] = np.maximum(central[2], 0.0)
    return count, raw[1], central


def mean(name: str, sums: Floats, error: str = "") -> Columns:
    centre, count, first, second = sums.T[:4]
    offset = first / count
    variance = np.maximum(second / count - 2 * offset * offset + offset**2, 0.0)
    return {name: centre + offset, error or f"{name}_mcse": np.sqrt(variance / (count - 1))}


def ratio(name: str, above: Floats, below: Floats, difference: Floats) -> Columns:
    """Of two means over the same replications, with the delta method's error. Their difference gives the covariance."""
    a, a_error = mean(name, above).values()
    b, b_error = mean(name, below).values()
    _, paired_error = mean(name, difference).values()
    value, twice_covariance = a / b, a_error**2 + b_error**2 - paired_error**2
    variance = a_error**2 - value * twice_covariance + (value * b_error) ** 2
    return {name: value, f"{name}_mcse": np.sqrt(np.maximum(variance, 0.0)) / abs(b)}


def root_mean(name: str, value: Floats, error: Floats) -> Columns:
    """The root of a mean, with the delta method's error."""
    return {name: np.sqrt(value), f"{name}_mcse": np.where(value == 0, 0.0, error / (2 * np.sqrt(value)))}


def distribution(sums: Floats, truth: Floats) -> Columns:
    """Bias, spread and shape of estimates, from their moments up to the eighth."""
    count, offset, m = _central(sums)
    bias, spread = (sums[:, 0] - truth) + offset, np.sqrt(m[2] * count / (count - 1))
    squared_variance = np.maximum(m[4] - m[2] ** 2 + 4 * bias * m[3] + 4 * bias**2 * m[2], 0.0)
    b = [moment / m[2] ** (k / 2) for k, moment in enumerate(m)]  # standardised: b[3] is the skewness
    # The delta method throughout. For normal estimates it gives the usual 1/sqrt(2(R-1)), sqrt(6/R) and sqrt(24/R).
    skewness_variance = b[6] - 3 * b[3] * b[5] - 6 * b[4] + 9 + b[3] ** 2 * (9 * b[4] + 35) / 4
    kurtosis_variance = (
        b[8] - 4 * b[4] * b[6] - 8 * b[3] * b[5] + 4 * b[4] ** 3 - b[4] ** 2 + 16 * b[3] ** 2 * (b[4] + 1)
    )
    return {
        "bias": bias,
        "bias_mcse": spread / np.sqrt(count),
        "empirical_se": spread,
        "empirical_se_mcse": spread * np.sqrt((np.nan_to_num(b[4], nan=3.0) - (count - 3) / (count - 1)) / (4 * count)),
        **root_mean("rmse", m[2] + bias**2, np.sqrt(squared_variance / (count - 1))),
        "skewness": b[3],
        "skewness_mcse": np.sqrt(np.maximum(skewness_variance, 0.0) / count),
        "kurtosis": b[4] - 3,
        "kurtosis_mcse": np.sqrt(np.maximum(kurtosis_variance, 0.0) / count),
    }
