"""Least squares for autoregressions, of one series or of several, of every order, on a common sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np

from mcsel.core.arrays import Floats, Ints, across, one_of_each_row
from mcsel.core.vector_process import VectorProcess
from mcsel.numerics.kernels import var
from mcsel.numerics.kernels.lanes import WIDTH, arena
from mcsel.numerics.least_squares import COLLINEAR, Factor, factorise, lags, rounding_floor

_MOST_INFLATION = 1e6  # the normal equations then keep about nine digits
_MOST_VALUES = 2**22  # of lagged series, at a time


@dataclass(frozen=True)
class VarFits:
    rows: int
    order: int
    constant: bool
    factors: Floats
    origin: Floats  # (replications, series), from which the factors measure them
    log_det: Floats  # (replications, orders), of S = U'U / T; NaN where that is singular

    def equations(self, orders: Ints) -> tuple[Floats, Floats]:
        """At each replication's own order: the coefficients, and U'U over the residual degrees of freedom.

        They are (replications, equations, 1 + lags x series): the intercept, the series at lag 1, at lag 2, ....
        """
        count, size = self.origin.shape
        out, residual = np.zeros((count, size, 1 + size * self.order)), np.empty((count, size, size))
        var.solve(self.factors, self.constant, orders.astype(float), out[..., 1 - self.constant :], residual)
        origin = np.ascontiguousarray(self.origin)
        out[..., 0] += origin - np.einsum("rij,rj->ri", out[..., 1:], np.tile(origin, self.order))
        out[np.isnan(one_of_each_row(self.log_det, orders))] = np.nan
        return out, residual / (self.rows - self.constant - size * orders)[:, None, None]

    def losses(self, process: VectorProcess) -> Floats:
        """Each order's one-step error on a fresh series, beyond the unavoidable, summed over the series."""
        size, longest = process.size, max(self.order, len(process.ar), 1)
        root, lagged = process.state_root(longest), size * self.order
        targets = process.companion(longest)[:size] @ root.T
        out = across(*self.log_det.shape)
        var.distances(self.factors, self.constant, root[:lagged, :lagged], targets, process.mean - self.origin, out)
        beyond = np.append(np.square(targets).sum(axis=0)[::-1].cumsum()[::-1], 0.0)  # the rows that an order lacks
        return out + beyond[: lagged + 1 : size]


def at_lags(y: Floats, which: Iterable[int], first: int) -> Floats:
    """The series at each of these lags in turn, from time `first` on: (replications, lags x series, rows)."""
    n = y.shape[2]
    return np.concatenate([y[:, :0, first:], *(y[..., first - lag : n - lag] for lag in which)], axis=1)


def _by_normal_equations(y: Floats, order: int, constant: bool) -> tuple[Floats, Floats, Ints]:
    """The factors as the kernels hold them, the `mean` of `var.factorise`, and the replications that lost digits."""
    count, size, _ = y.shape
    columns = constant + size * (order + 1)
    factors, mean, inflation = arena(ceil(count / WIDTH) * columns**2), across(count, size), np.empty(count)
    var.factorise(y, order, constant, factors, mean, inflation)
    return factors, mean, np.flatnonzero(~(inflation < _MOST_INFLATION))


def factorise_lags(y: Floats, order: int, constant: bool) -> Factor:
    """What `factorise` gives for one series on its lags, in a time that grows with the order and not its square."""
    x, present, count, columns = lags(y, order), y[:, order:], len(y), constant + order + 1
    factors, mean, unsure = _by_normal_equations(y[:, None], order, constant)
    r = factors.reshape(-1, columns, columns, WIDTH).transpose(2, 1, 0, 3).reshape(columns, columns, -1).T[:count]
    for j in range(columns - 1):
        r[:, j, j] = 1 / r[:, j, j]
    if constant:  # a Factor measures each column from its first row
        first_row = np.roll(y[:, order::-1], -1, axis=1) - y[:, :1]
        r[:, 0, 1:] += r[:, 0, :1] * (mean - first_row)
    if len(unsure):
        r[unsure] = factorise(lags(y[unsure], order), present[unsure], constant).r
    return Factor(x, present, constant, r)


def _by_reflections(y: Floats, origin: Floats, order: int, constant: bool) -> tuple[Floats, Floats]:
    """The factors without the normal equations, and each column's length below which what is new in it is rounding."""
    count, _, n = y.shape
    ones = np.ones((count, int(constant), n - order))
    columns = np.hstack([ones, at_lags(y - origin[..., None], [*range(1, order + 1), 0], order)])
    factor = np.ascontiguousarray(factorise(columns[:, :-1], columns[:, -1], False).r)
    origins = np.hstack([ones[..., 0] - 1, np.tile(origin, order + 1)])
    return factor, rounding_floor(factor, origins, n - order, constant, COLLINEAR)[1]


def fit_var(y: Floats, order: int, constant: bool) -> VarFits:
    """y is (replications, series, n). The quick normal equations are redone where they lose too many digits."""
    count, size, n = y.shape
    rows, present = n - order, constant + size * order
    columns, lagged = present + size, np.arange(present)
    factors, origin, unsure = _by_normal_equations(y, order, constant)
    origin += y[..., 0] * constant

    floors, rank = across(count, 1, size), np.full(count, present)
    step = ceil(_MOST_VALUES / (columns * rows))
    for first in range(0, len(unsure), step):
        some = unsure[first : first + step]
        factor, floor = _by_reflections(y[some], origin[some], order, constant)
        independent = factor[:, lagged, lagged] > floor[:, :present]
        floors[some, 0], rank[some] = floor[:, present:], np.logical_and.accumulate(independent, axis=1).sum(axis=1)
        factor[:, lagged, lagged] = 1 / np.where(independent, factor[:, lagged, lagged], np.nan)
        factors.reshape(-1, columns, columns, WIDTH)[some // WIDTH, ..., some % WIDTH] = factor

    diagonals, log_det = across(count, order + 1, size), across(count, order + 1)
    var.residual_diagonals(factors, constant, diagonals)
    for logs in np.log(np.where(diagonals > floors, diagonals / np.sqrt(rows), np.nan)).transpose(2, 0, 1):
        log_det += 2 * logs
    used = constant + size * np.arange(order + 1)
    log_det[(used > rank[:, None]) | (used + size > rows)] = np.nan
    return VarFits(rows, order, constant, factors, origin, log_det)


def in_levels(equations: Floats, differences: int) -> Floats:
    """The equations of the series themselves, from those of their differences."""
    count, size, _ = equations.shape
    present = np.broadcast_to(-np.eye(size)[:, None], (count, size, 1, size))
    by_lag = np.concatenate([present, equations[..., 1:].reshape(count, size, -1, size)], axis=2)
    for _ in range(differences):
        by_lag = np.diff(by_lag, axis=2, prepend=0.0, append=0.0)
    return np.concatenate([equations[..., :1], by_lag[:, :, 1:].reshape(count, size, -1)], axis=2)


def forecasts(y: Floats, equations: Floats, covariance: Floats, steps: int) -> tuple[Floats, Floats]:
    """The next values, and the variance of their errors with the coefficients known: (replications, series, steps)."""
    count, size, n = y.shape
    past, slopes = equations.shape[2] - 1, np.ascontiguousarray(equations[..., 1:])
    # Newest first, so that the lags of any time are adjacent. Beside each value lie its responses to the first shock.
    history = np.zeros((count, size * steps + past, 1 + size))
    history[:, size * steps :, 0] = y[..., n - past // size :][..., ::-1].mT.reshape(count, past)
    for step in range(steps):
        end = size * (steps - step)
        new = history[:, end - size : end]
        new[:] = slopes @ history[:, end : end + past]
        new[..., 0] += equations[..., 0]
        if step == 0:
            new[..., 1:] = np.eye(size)
    responses = history[:, : size * steps, 1:]
    squares = np.einsum("rij,rij->ri", responses @ covariance, responses)

    def by_series(newest_first: Floats) -> Floats:
        return newest_first.reshape(count, steps, size)[:, ::-1].mT

    return by_series(history[:, : size * steps, 0]), by_series(squares).cumsum(axis=2)
