"""Where the search for an ARMA fit starts, as partial autocorrelations."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mcsel.core.arima import Orders
from mcsel.core.arrays import Bools, Floats, Ints, rows
from mcsel.numerics.autoregression import polynomials, reflections
from mcsel.numerics.kernels import filters, lattice
from mcsel.numerics.kernels.qr import invert_definite

# On the unit circle the gradient across it is zero, so a search that began there would stay.
_MA_BOUND = 0.98
_EDGE = 0.9999
_SEASONS = 25  # the lags that show two years of monthly seasons
_STARTS_FOR_A_LAG = 12
_ILL_FIT = 0.3  # the logarithm of a ratio of variances


def padded(pacf: Floats, inner: Orders, outer: Orders) -> Floats:
    """A smaller model's fit as a point of a larger one."""
    out = np.zeros((len(pacf), outer.size))
    for own, wider in zip(inner.split(pacf), outer.split(out), strict=True):
        wider[:, : own.shape[1]] = own
    return out


@lru_cache(maxsize=256)
def _low_discrepancy(count: int, size: int) -> Floats:
    """The Kronecker sequence of the generalised golden ratio, spread to favour the edges."""
    ratio = 2.0
    for _ in range(60):  # to the fixed point
        ratio = (1 + ratio) ** (1 / (size + 1))
    uniform = (0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1.0, size + 1))) % 1
    return -_MA_BOUND * np.cos(np.pi * uniform)


def for_an_ill_fit(q: int, replications: int) -> Floats:
    """A moving average that can't follow the spectrum has a peak for each way to put its roots by the troughs.

    The first starts have all the roots by 1, or all by -1.
    """
    corners = np.array([(-1.0) ** np.arange(q), -np.ones(q)])
    spread = _low_discrepancy(_STARTS_FOR_A_LAG * (q - 1), q)
    return rows(np.vstack([_EDGE * corners, _MA_BOUND * corners, spread]), replications)


@dataclass(frozen=True)
class Starts:
    """For a batch of standardised series, and for any model up to these regular orders."""

    y: Floats
    max_p: int
    max_q: int

    @property
    def _long_order(self) -> int:
        n = self.y.shape[1]
        return min(max(round(5 * np.log10(n)), self.max_p + self.max_q + 1), n // 3)

    @cached_property
    def _burg(self) -> Floats:
        return np.clip(reflections(self.y, self.max_p, False), -_EDGE, _EDGE)

    @cached_property
    def _lags(self) -> tuple[Floats, Floats]:
        """y at lags 0 to `max_p`, and a long autoregression's residuals at lags 1 to `max_q`."""
        (count, n), longest, none = self.y.shape, max(self.max_p, self.max_q), self.y[:, :0]
        y, residuals = both = np.zeros((2, count, longest + n))  # zeros stand for the time before the sample
        y[:, longest:] = self.y
        long_ar = polynomials(reflections(self.y, self._long_order, True))[:, -1, 1:]
        filters.lfilter(self.y, long_ar, none, none, residuals[:, longest:])
        of_y, of_residuals = sliding_window_view(both, n, axis=2)[:, :, ::-1]
        return of_y[:, : self.max_p + 1], of_residuals[:, 1 : self.max_q + 1]

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The cross products of `_lags` from the time when all are observed, and the values before then."""
        longest = max(self.max_p, self.max_q)
        late = [lags[..., longest:] for lags in self._lags]
        products = np.block([[np.vecdot(left[:, :, None], right[:, None]) for right in late] for left in late])
        return products, np.concatenate([lags[..., :longest] for lags in self._lags], axis=1)

    def hannan_rissanen(self, p: int, q: int, own: Ints) -> Floats:
        """The regression of y on its lags and the residuals', over all the times that have those."""
        columns = np.array([*range(p + 1), *range(self.max_p + 1, self.max_p + q + 1)])
        products, early = (part[own[:, None], columns] for part in self._moments)
        early = early[..., max(p, q) :]
        moments, inverse = products[..., columns] + early @ early.mT, np.empty((len(own), p + q, p + q))
        invert_definite(moments[:, 1:, 1:], inverse)
        coefficients, out = np.einsum("rij,rj->ri", inverse, moments[:, 1:, 0]), np.empty((len(own), p + q))
        lattice.step_down(-coefficients[:, :p], _MA_BOUND, out[:, :p])
        lattice.step_down(coefficients[:, p:], _MA_BOUND, out[:, p:])
        return out

    def of(self, orders: Orders, own: Ints, neighbours: list[Floats], extra: int) -> Floats:
        """(`own` replications, starts, parameters). A pure autoregression has one peak, beside Burg's estimate."""
        p, q = orders[:2]
        estimate = self.hannan_rissanen(p, q, own) if q else self._burg[own, :p]
        estimate = padded(estimate, Orders(p, q), orders)
        if not (q or orders.seasonal_q):
            return estimate[:, None]
        points = [*neighbours, estimate]
        if len(neighbours) < 2 and (p or q):
            points.append(np.zeros_like(points[0]))
        further = rows(_low_discrepancy(extra, orders.size), len(own))
        starts = np.concatenate([np.stack(points, axis=1), further], axis=1)
        for ma in orders.split(starts)[1::2]:
            np.clip(ma, -_MA_BOUND, _MA_BOUND, out=ma)
        return starts

    @cached_property
    def _long(self) -> Floats:
        """The partial autocorrelations of a long autoregression."""
        return reflections(self.y, max(self._long_order, min(_SEASONS, self.y.shape[1] // 4)), False)

    def ill_fitted(self, own: Ints, q: int, value: Floats) -> Bools:
        """Where an MA(q) that ended at this value predicts far worse than a long autoregression does."""
        n, pacf = self.y.shape[1], self._long[own]
        by_chance = max(pacf.shape[1] - q, 0) / n
        return 2 * value / n - np.log(n * np.prod(1 - pacf**2, axis=1)) - by_chance > _ILL_FIT
