"""Least squares for a batch, all from one triangular factor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arrays import NOTHING, Floats, Ints, across
from mcsel.numerics.kernels import qr, subsets

# Of a column's spread, what the arithmetic's rounding may leave of a regressor that others span, and of y.
COLLINEAR, EXACT_FIT = 1e-10, 1e-13


def rounding_floor(along: Floats, origin: Floats, n: int, constant: bool, relative: float) -> tuple[Floats, Floats]:
    """A column's squared length about its mean, and the length below which what is left of it is rounding.

    `along` holds its orthonormal coordinates on axis 1. Rounding is `relative` to its spread, from the
    arithmetic, plus 1e-14 of its level, from having been written in 15 digits.
    """
    spread = np.einsum("ri...,ri...->r...", along[:, constant:], along[:, constant:])
    level = abs(along[:, 0] + np.sqrt(n) * origin) if constant else 0.0
    return spread, relative * np.sqrt(spread) + 1e-14 * level


@dataclass(frozen=True)
class Factor:
    """R of [1, x, y, mean], where the constant and the mean may be absent."""

    x: Floats
    y: Floats
    constant: bool
    r: Floats

    @property
    def k(self) -> int:
        return self.constant + self.x.shape[1]

    @cached_property
    def floor(self) -> Floats:
        """A regressor with less than this outside the others is collinear with them."""
        origin = np.concatenate([np.zeros((len(self.y), int(self.constant))), self.x[..., 0]], axis=1)
        return rounding_floor(self.r[:, : self.k, : self.k], origin, self.y.shape[1], self.constant, COLLINEAR)[1]

    @cached_property
    def rank(self) -> Ints:
        """How many leading columns are independent."""
        independent = np.diagonal(self.r, axis1=1, axis2=2)[:, : self.k] > self.floor
        return np.logical_and.accumulate(independent, axis=1).sum(axis=1)

    @cached_property
    def z(self) -> Floats:
        """The coordinates of y and its mean, as `nested_sums` takes them."""
        z = self.r[:, : self.k + 1, [self.k, -1]]
        z[:, -1, 1] = np.hypot(z[:, -1, 1], self.r[:, -1, -1])
        return z

    def inverse(self) -> Floats:
        out = across(len(self.y), self.k, self.k)
        qr.invert_upper(self.r[:, : self.k, : self.k], out)
        return out


def factorise(x: Floats, y: Floats, constant: bool, mean: Floats | None = None) -> Factor:
    size = constant + x.shape[1] + 1 + (mean is not None)
    r = across(len(y), size, size)
    qr.triangularise(x, y, NOTHING if mean is None else mean, constant, r)
    return Factor(x, y, constant, r)


def nested(z: Floats, rank: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """The rss, and the squared distance from the true mean, of the fits on the first `sizes` columns."""
    rss, distance = across(*z.shape[:2]), across(*z.shape[:2])
    subsets.nested_sums(z, rss, distance)
    consecutive = np.array_equal(sizes, np.arange(sizes[0], sizes[-1] + 1))
    wanted = slice(sizes[0], sizes[-1] + 1) if consecutive else sizes  # a slice copies nothing
    rss = rss[:, wanted]
    if rank.min() < sizes.max():
        rss[sizes > rank[:, None]] = np.nan
    return rss, distance[:, wanted]


@dataclass(frozen=True)
class Ols:
    """One regression. Everything is NaN for a replication that is collinear or has no residual df."""

    basis: Floats  # (replications, k, n), orthonormal, the constant first
    inverse: Floats  # (replications, k, k), from coordinates in the basis to coefficients
    coefficients: Floats
    residuals: Floats
    rss: Floats
    constant: bool

    @property
    def df(self) -> int:
        return self.basis.shape[2] - self.basis.shape[1]

    def take(self, replications: Ints) -> "Ols":
        return Ols(
            self.basis[replications],
            self.inverse[replications],
            self.coefficients[replications],
            self.residuals[replications],
            self.rss[replications],
            self.constant,
        )

    def moved(self, shift: Floats) -> Floats:
        """The coefficients, once the fit has moved by `shift` in the basis."""
        return self.coefficients + np.einsum("rij,rj->ri", self.inverse, shift)

    def covariance(self, in_basis: Floats) -> Floats:
        return self.inverse @ in_basis @ self.inverse.mT


def ols(x: Floats, y: Floats, constant: bool) -> Ols:
    factor = factorise(x, y, constant)
    (count, n), k = y.shape, factor.k
    usable = np.where((factor.rank == k) & (n > k), 1.0, np.nan)
    inverse = np.ascontiguousarray(factor.inverse()) * usable[:, None, None]
    columns, z = np.ones((count, k, n)), np.ascontiguousarray(factor.r[:, :k, k])
    np.subtract(x, x[..., :1] * constant, out=columns[:, constant:])
    basis = inverse.mT @ columns
    residuals = y - y[:, :1] * constant - np.einsum("rk,rkt->rt", z, basis)
    if constant:  # undo the measuring from the first row
        inverse[:, 0] -= np.einsum("rj,rjk->rk", x[..., 0], inverse[:, 1:])
    coefficients = np.einsum("rij,rj->ri", inverse, z)
    coefficients[:, :constant] += y[:, :1]
    exact = factor.r[:, k, k] <= rounding_floor(factor.r[:, : k + 1, k], y[:, 0], n, constant, EXACT_FIT)[1]
    residuals[exact] *= 0.0  # NaN stays NaN
    rss = np.where(exact, 0.0, factor.r[:, k, k] ** 2) * usable
    return Ols(basis, inverse, coefficients, residuals, rss, constant)


def lags(y: Floats, count: int) -> Floats:
    """A view of lags 1..count of y, for the times after the first `count`."""
    windows = np.lib.stride_tricks.sliding_window_view(y, y.shape[1] - count, axis=1)
    return windows[:, :count][:, ::-1]
