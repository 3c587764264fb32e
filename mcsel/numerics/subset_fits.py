"""Least-squares coefficients where each replication has its own model."""

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics.kernels.qr import solve_leading
from mcsel.numerics.least_squares import Factor, factorise

_WIDTH_STEP = 4  # subsets are fitted together if their sizes round up to the same multiple of this


def restore_origin(factor: Factor, coefficients: Floats) -> None:
    """With a constant, a factor measures x and y from their first row. This mends the intercept, which comes first."""
    if factor.constant:
        coefficients[:, 0] += factor.y[:, 0] - (coefficients[:, 1:] * factor.x[..., 0]).sum(axis=1)


def leading_coefficients(factor: Factor, sizes: Ints) -> Floats:
    """The intercept, or 0, and the slopes of each replication's fit on its first `sizes` columns.

    `sizes` counts the constant. A fit that is collinear is NaN.
    """
    out = np.zeros((len(sizes), 1 + factor.x.shape[1]))
    solve_leading(factor.r, sizes.astype(float), out if factor.constant else out[:, 1:])
    restore_origin(factor, out)
    out[sizes > factor.rank] = np.nan
    return out


def subset_coefficients(x: Floats, y: Floats, constant: bool, included: Bools) -> Floats:
    """As `leading_coefficients`, for the regressors that `included` (replications, regressors) marks."""
    sizes = included.sum(axis=1)
    included_first = np.argsort(~included, axis=1, kind="stable")
    widths = np.minimum(-(-sizes // _WIDTH_STEP) * _WIDTH_STEP, x.shape[1])
    possible = sizes + constant <= y.shape[1]
    out = np.zeros((len(y), 1 + x.shape[1]))
    for width in np.unique(widths[possible]).tolist():
        rows = np.flatnonzero(possible & (widths == width))
        columns = included_first[rows, :width]
        factor = factorise(x[rows[:, None], columns], y[rows], constant)
        found = leading_coefficients(factor, sizes[rows] + constant)
        out[rows, 0] = found[:, 0]
        out[rows[:, None], 1 + columns] = found[:, 1:]
    out[~possible | np.isnan(out[:, 0])] = np.nan
    return out


def factored_coefficients(factor: Factor, included: Bools) -> Floats:
    """As `subset_coefficients`, with the rows of a factor of all the regressors in place of the data's."""
    k, constant = factor.k, factor.constant
    columns = factor.r[:, : k + 1, : k + 1].mT
    marked = np.column_stack([np.ones((len(included), int(constant)), bool), included])
    out = subset_coefficients(columns[:, :k], columns[:, k], False, marked)[:, constant:]
    restore_origin(factor, out)
    return out
