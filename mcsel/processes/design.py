"""Regressors laid out for a cell: how they are drawn, and their moments."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from mcsel.core.arrays import Floats, Ints, rows
from mcsel.core.population import Moments
from mcsel.numerics.kernels import filters
from mcsel.numerics.streams import Stream
from mcsel.processes.correlation import Blocks, Covariance
from mcsel.processes.distributions import Law
from mcsel.processes.margins import Grid, moments
from mcsel.processes.noise import innovations, steps_to_forget


@dataclass(frozen=True)
class Group:
    """Regressors that are drawn together, independently of all others."""

    columns: tuple[int, ...] | range
    law: Law
    purpose: str = "x"  # of its random numbers
    ar: float = 0.0
    structure: Blocks | Covariance | None = None

    @cached_property
    def places(self) -> Ints:
        return np.array(self.columns, dtype=np.int64)

    def draw(self, stream: Stream, n: int, ahead: int) -> Floats:
        if isinstance(self.law, Grid):
            return rows(self.law.points(n, ahead)[None], stream.count)
        x = innovations(stream, self.purpose, self.law, n, ahead, len(self.columns))
        if self.ar:
            x = self._autoregressive(x, stream)
        return self.structure.mix(x) if self.structure else x

    def _autoregressive(self, x: Floats, stream: Stream) -> Floats:
        """Stationary AR(1) series of variance 1, from their innovations. A normal start is exact."""
        burn = 0 if self.law.kind == "normal" else steps_to_forget(abs(self.ar))
        if burn:
            x = np.concatenate([stream.draw(f"{self.purpose} burn-in", self.law, x.shape[1], burn), x], axis=2)
        x[..., 1:] *= sqrt(1 - self.ar**2)
        series = x.reshape(-1, x.shape[2])
        no_ma = no_state = series[:, :0]
        filters.lfilter(series, no_ma, rows((-self.ar,), len(series)), no_state, series)
        return series.reshape(x.shape)[..., burn:]

    def spread(self, d: Floats, n: int) -> Floats:
        """Rows of weights on these regressors, as weights on their standardised innovations."""
        return self.structure.spread(d) if self.structure else d * moments(self.law, n)[1]


@dataclass(frozen=True)
class Design:
    groups: tuple[Group, ...]
    count: int
    n: int

    def draw(self, stream: Stream, ahead: int) -> Floats:
        if len(self.groups) == 1:
            return self.groups[0].draw(stream, self.n, ahead)
        x = np.empty((stream.count, self.count, self.n + ahead))
        for group in self.groups:
            x[:, group.places] = group.draw(stream, self.n, ahead)
        return x

    def moments(self) -> Moments:
        """Those of a row taken at random, so that a trend or a grid is uniform on its n values."""
        mean = np.zeros(self.count)
        for group in self.groups:
            mean[group.places] = moments(group.law, self.n)[0]
        return Moments(mean, self._spread)

    def _spread(self, d: Floats) -> Floats:
        out = np.empty(d.shape)
        for group in self.groups:
            out[:, group.places] = group.spread(d[:, group.places], self.n)
        return out
