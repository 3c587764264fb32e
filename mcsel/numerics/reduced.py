"""A batch of regressions in as few rows as hold it, from which any subset of the regressors can be fitted."""

from dataclasses import dataclass

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics.kernels import tableau
from mcsel.numerics.kernels.cross_products import CHUNK, cholesky_factor
from mcsel.numerics.kernels.lanes import WIDTH, arena
from mcsel.numerics.least_squares import COLLINEAR, EXACT_FIT, factorise, rounding_floor


@dataclass(frozen=True)
class Reduced:
    """x and y in orthonormal coordinates, about their means if there is a constant."""

    x: Floats  # (replications, regressors, rows)
    y: Floats  # (replications, rows)
    floor: Floats  # a regressor with less than this outside the others is collinear with them
    exact: Floats  # an rss up to this is rounding
    x_means: Floats  # zeros without a constant
    y_mean: Floats
    triangular: bool  # whether x and y together are R of their QR

    def null_variance(self, df: int) -> Floats:
        total = np.einsum("rt,rt->r", self.y, self.y)
        return np.where(total > self.exact, total, np.nan)[:, None] / df

    def nested(self, order: Ints, source: Ints | None = None) -> tuple[Floats, Floats]:
        """The rss and the slopes of the fits on the first 0, 1, ... regressors of each row of `order`.

        A row ends at -1, and its rss is NaN from there on. It belongs to the replication that `source` names.
        The slopes are (rows, sizes, terms), with the terms as in `order`.
        """
        count, terms = order.shape
        source = np.arange(count) if source is None else source
        rss, slopes = np.full((count, terms + 1), np.nan), np.zeros((count, terms + 1, terms))
        tableau.nested_fits(self.x, self.y, source, order, rss, slopes)
        rss[rss <= self.exact[source, None]] = 0.0
        return rss, slopes


def _triangle(x: Floats, y: Floats, constant: bool) -> Floats:
    """The columns of `factorise`'s R. Where they can be trusted, cross products give them several times sooner."""
    size = constant + x.shape[1] + 1
    out, accurate = np.zeros((len(y), size, size)), np.zeros(len(y), bool)
    cholesky_factor(arena(-(-size // WIDTH) * CHUNK), x, y, constant, out, accurate)
    if not accurate.all():
        out[~accurate] = factorise(x[~accurate], y[~accurate], constant).r.mT
    return out


def reduce(x: Floats, y: Floats, constant: bool) -> Reduced:
    count, regressors, n = x.shape
    origin = np.concatenate([x[..., 0], y[:, :1]], axis=1)
    if triangular := n > regressors + 1:
        columns = _triangle(x, y, constant)[:, constant:]
    else:
        columns = np.empty((count, regressors + 1, constant + n))
        data = columns[..., constant:]
        data[:, :-1], data[:, -1] = x, y
        if constant:  # the constant's coordinate comes first, as in a factor
            data -= origin[..., None]
            columns[..., 0] = data.sum(axis=2) / np.sqrt(n)
            data -= columns[..., :1] / np.sqrt(n)
    floor = rounding_floor(columns[:, :-1].mT, origin[:, :-1], n, constant, COLLINEAR)[1]
    exact = rounding_floor(columns[:, -1], origin[:, -1], n, constant, EXACT_FIT)[1] ** 2
    means = origin + columns[..., 0] / np.sqrt(n) if constant else np.zeros((count, regressors + 1))
    return Reduced(
        columns[:, :-1, constant:], columns[:, -1, constant:], floor, exact, means[:, :-1], means[:, -1], triangular
    )


class Tableau:
    """The `Neighbourhood` of a least-squares fit, whose deviance is the rss."""

    def __init__(self, data: Reduced, start: int, adding: bool, dropping: bool) -> None:
        """Start with the first `start` regressors, but for those that are collinear with earlier ones."""
        count, regressors, rows = data.x.shape
        blocks = -(-regressors // WIDTH)
        space = arena(count * (rows + 1) * (1 + (2 * blocks if dropping else blocks)))
        self._problem = (space, data.x, data.y, data.floor, data.exact, adding, dropping)
        self._regressor_at = np.zeros((count, regressors), np.int64)
        self.included: Bools = np.tile(np.arange(regressors) < start, (count, 1))
        self.deviance: Floats = np.empty(count)
        self.toggled: Floats = np.empty((count, regressors))
        self.move(np.full(count, tableau.BUILD))

    def move(self, terms: Ints) -> None:
        tableau.move(*self._problem, terms, self._regressor_at, self.included, self.deviance, self.toggled)
