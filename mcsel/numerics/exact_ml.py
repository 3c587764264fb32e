"""Exact Gaussian maximum likelihood for a regression with ARMA errors, seasonal or not, over a grid of orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arima import Orders
from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics.arma_starts import Starts, for_an_ill_fit, padded
from mcsel.numerics.autoregression import arma_coefficients, polynomials
from mcsel.numerics.kernels import arma_fit, arma_information, arma_search, lattice
from mcsel.numerics.kernels.arma_workspace import room
from mcsel.numerics.least_squares import Ols

MAX_ORDER = 24
TOLERANCE = 1e-5  # in log likelihood
_UNEXPLAINED = 1e-3  # the share of the variance that the AR part leaves, below which a fit is climbed again
_GAIN = 1e-4  # in log likelihood, for a further climb to count
_ON_THE_CIRCLE = 0.1  # n times the distance of an MA partial autocorrelation from 1
_MAX_RESTARTS = 20


@dataclass(frozen=True)
class Point:
    """The likelihood of standardised data at given partial autocorrelations; see `arma_fit.describe`."""

    value: Floats
    shift: Floats
    unscaled: Floats
    slope: Floats
    innovations: Floats


def describe(data: Floats, orders: Orders, pacf: Floats) -> Point:
    count, columns, n = data.shape
    k = columns - 1
    value, shift, unscaled = np.empty(count), np.empty((count, k)), np.empty((count, k, k))
    slope, innovations = np.empty((count, orders.size)), np.empty((count, orders.longest[1]))
    space = room(n, max(orders.longest), columns)
    arma_fit.describe(space, data, np.array(orders), pacf, value, shift, unscaled, slope, innovations)
    return Point(value, shift, unscaled, slope, innovations)


@dataclass(frozen=True)
class MlFit:
    orders: Orders
    end: Floats  # of each replication's search, as `arma_search.climb` gives it
    unconverged: Bools
    data: Floats  # [basis, least-squares residuals over `scale`]
    scale: Floats
    start: Ols

    @property
    def pacf(self) -> Floats:
        """Each factor's in turn."""
        return self.end[:, : self.orders.size]

    @property
    def value(self) -> Floats:
        """What the search minimised."""
        return self.end[:, self.orders.size]

    @cached_property
    def point(self) -> Point:
        return describe(self.data, self.orders, self.pacf)

    @property
    def n(self) -> int:
        return self.data.shape[2]

    @property
    def usable(self) -> bool:
        return _fits_in(self.data, self.orders)

    @property
    def rss(self) -> Floats:
        squares = self.end[:, self.orders.size + 1]
        return np.where(self.scale == 0, 0.0, squares * self.scale**2) * (1.0 if self.usable else np.nan)

    @property
    def loglik(self) -> Floats:
        constant = self.n * (np.log(self.scale) + 0.5 * (np.log(2 * np.pi / self.n) + 1))
        return -(np.where(self.scale == 0, 0.0, self.value) + constant) * (1.0 if self.usable else np.nan)

    @property
    def shift(self) -> Floats:
        """The move from the least-squares fit, in its basis."""
        return np.where(self.scale[:, None] == 0, 0.0, self.end[:, self.orders.size + 2 :] * self.scale[:, None])

    @property
    def innovations(self) -> Floats:
        """The last ones, newest first, one for each MA lag."""
        return np.where(self.scale[:, None] == 0, 0.0, self.point.innovations * self.scale[:, None])

    @property
    def coefficients(self) -> Floats:
        """Of the regression, any constant first."""
        return self.start.moved(self.shift)

    @property
    def arma(self) -> Floats:
        """The coefficients of each factor in turn."""
        p, q, seasonal_p, seasonal_q = self.orders.factors
        regular = arma_coefficients(self.pacf[:, : p + q], p)
        if not (seasonal_p or seasonal_q):
            return regular
        return np.hstack([regular, arma_coefficients(self.pacf[:, p + q :], seasonal_p)])

    @property
    def boundary(self) -> Bools:
        """An MA root on the unit circle, or nearer to it than n observations can tell."""
        regular, seasonal = (1 - abs(ma).max(axis=1, initial=0.0) for ma in self.orders.split(self.pacf)[1::2])
        return (self.n * regular < _ON_THE_CIRCLE) | (self.n / self.orders.period * seasonal < _ON_THE_CIRCLE)

    def roots_beyond(self, modulus: float) -> Bools:
        """Whether all roots are, so that the polynomials are still stable once they have moved in by that factor."""
        found, spacings = np.ones(len(self.end), bool), (1, 1, self.orders.period, self.orders.period)
        for pacf, spacing in zip(self.orders.split(self.pacf), spacings, strict=True):
            moved = pacf * modulus**spacing
            if pacf.shape[1] > 1:
                weights = modulus ** (spacing * np.arange(1, pacf.shape[1] + 1))
                lattice.step_down(polynomials(pacf)[:, -1, 1:] * weights, 1.0, moved)
            found &= (abs(moved) < 1).all(axis=1)
        return found


def cost(orders: Orders, n: int, extra: int) -> float:
    """Roughly the nanoseconds that a fit in a grid takes, with `extra` starts."""
    size, lag = orders.size, max(orders.longest)
    searches = 3 + extra if orders.q or orders.seasonal_q else 0.5
    return searches * (3 + 3 * size) * ((n + 30) * (1 + lag / 8) + lag**3 / 40)


def _fits_in(data: Floats, orders: Orders) -> bool:
    """Whether the observations outnumber the parameters, and reach further than every seasonal lag."""
    n = data.shape[2]
    return n > data.shape[1] - 1 + orders.size and n > orders.period * max(orders.seasonal_p, orders.seasonal_q)


def _climb(data: Floats, constant: bool, orders: Orders, starts: Floats, tolerance: float) -> tuple[Floats, Bools]:
    """The best end of each replication's `starts`, and whether that search ran out of steps."""
    count, columns, n = data.shape
    size, points = orders.size, starts.reshape(-1, orders.size)
    curvature = np.zeros((len(points), size, size))
    # The regular and the seasonal factors tell little about each other.
    for own, p in ((slice(0, orders.p + orders.q), orders.p), (slice(orders.p + orders.q, size), orders.seasonal_p)):
        if own.start != own.stop:
            arma_information.inverse_information(points[:, own], p, n, curvature[:, own, own])
    ends, evaluations = np.empty((len(points), size + columns + 1)), np.empty(len(points))
    space = room(n, max(orders.longest), columns)
    arma_search.climb(space, data, constant, np.array(orders), points, curvature, tolerance, ends, evaluations)
    values = ends[:, size].reshape(count, -1)
    best = np.argmin(np.where(np.isnan(values), np.inf, values), axis=1) + starts.shape[1] * np.arange(count)
    return ends[best], evaluations[best] < 0


def _climb_to_the_top(
    data: Floats, constant: bool, orders: Orders, starts: Floats, tolerance: float
) -> tuple[Floats, Bools]:
    """As `_climb`. Where AR roots cluster, the curvature changes so fast that BFGS stops early, so it climbs again."""
    size, (end, unconverged) = orders.size, _climb(data, constant, orders, starts, tolerance)
    if orders.p < 2:
        return end, unconverged
    again = np.flatnonzero(np.prod(1 - end[:, : orders.p] ** 2, axis=1) < _UNEXPLAINED)
    for _ in range(_MAX_RESTARTS):
        if not len(again):
            break
        found, exhausted = _climb(data[again], constant, orders, end[again, None, :size], tolerance)
        gained = found[:, size] < end[again, size] - _GAIN
        again = again[gained]
        end[again], unconverged[again] = found[gained], exhausted[gained]
    unconverged[again] = True
    return end, unconverged


class Grid:
    """A model for each of the listed orders, fitted when first asked for. None ends below a model that it contains."""

    def __init__(
        self, start: Ols, *listed: Sequence[int], period: int = 1, extra: int = 0, tolerance: float = TOLERANCE
    ) -> None:
        """`listed` holds the orders of each factor: p, q and perhaps the seasonal ones."""
        self.start, self.listed, self.period, self.extra, self.tolerance = start, listed, period, extra, tolerance
        self.scale = np.sqrt(start.rss / start.residuals.shape[1])
        self.data = np.concatenate([start.basis, (start.residuals / self.scale[:, None])[:, None]], axis=1)
        self.starts = Starts(self.data[:, -1], listed[0][-1], listed[1][-1])
        self.fits: dict[tuple[int, ...], MlFit] = {}

    def _neighbours(self, factors: tuple[int, ...], orders: Orders) -> list[Floats]:
        """The next smaller listed model in each direction, as an end of this one's search."""
        below = []
        for i, (order, listed) in enumerate(zip(factors, self.listed, strict=True)):
            if order > listed[0]:
                fit = self.fit(*factors[:i], listed[listed.index(order) - 1], *factors[i + 1 :])
                below.append(np.hstack([padded(fit.pacf, fit.orders, orders), fit.end[:, fit.orders.size :]]))
        return below

    def _search(self, orders: Orders, rows: Ints, data: Floats, neighbours: list[Floats]) -> tuple[Floats, Bools]:
        size, constant = orders.size, self.start.constant
        if not (size and _fits_in(data, orders)):
            end, unconverged = np.zeros((len(data), size + data.shape[1] + 1)), np.zeros(len(data), bool)
            end[:, size + 1] = np.einsum("rt,rt->r", data[:, -1], data[:, -1])
            end[:, size] = 0.5 * data.shape[2] * np.log(end[:, size + 1])
            return end, unconverged
        starts = self.starts.of(orders, rows, [near[:, :size] for near in neighbours], self.extra)
        end, unconverged = _climb_to_the_top(data, constant, orders, starts, self.tolerance)
        pure_ma = size == orders.q
        if pure_ma and len(again := np.flatnonzero(self.starts.ill_fitted(rows, size, end[:, size]))):
            found, exhausted = _climb(data[again], constant, orders, for_an_ill_fit(size, len(again)), self.tolerance)
            gained = found[:, size] < end[again, size] - _GAIN
            end[again[gained]], unconverged[again[gained]] = found[gained], exhausted[gained]
        return end, unconverged & ~np.isnan(end[:, size])

    def fit(self, *factors: int) -> MlFit:
        if factors not in self.fits:
            orders = Orders(*factors)._replace(period=self.period)
            neighbours = self._neighbours(factors, orders)
            end, unconverged = self._search(orders, np.arange(len(self.data)), self.data, neighbours)
            for near in neighbours:
                worse = ~(end[:, orders.size] <= near[:, orders.size])
                end[worse] = near[worse]
            self.fits[factors] = MlFit(orders, end, unconverged, self.data, self.scale, self.start)
        return self.fits[factors]

    def alone(self, orders: Orders, rows: Ints) -> MlFit:
        """One model for some of the replications, without the smaller ones to start from."""
        data = self.data[rows]
        return MlFit(orders, *self._search(orders, rows, data, []), data, self.scale[rows], self.start.take(rows))
