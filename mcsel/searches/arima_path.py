"""The fits of ARIMA models, each replication with the differences that it was found to need."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from mcsel.core.arima import Model, differenced, multiplied, summed
from mcsel.core.arrays import Bools, Floats, Ints, across
from mcsel.core.forecast import Forecast
from mcsel.core.path import PathFit
from mcsel.core.sample import Sample
from mcsel.core.terms import LAGS, Role, orders
from mcsel.core.truth import Truth
from mcsel.numerics.differences import differences, seasonal_differences
from mcsel.numerics.exact_ml import Grid, MlFit
from mcsel.numerics.forecasts import Recursion, with_differences
from mcsel.numerics.kernels.filters import lfilter
from mcsel.numerics.least_squares import ols
from mcsel.numerics.prediction_loss import arma_loss
from mcsel.searches.dynamic import DynamicPath


class Differencing(NamedTuple):
    """Each is a number, or the name of the rule that finds it."""

    d: int | str
    seasonal_d: int | str
    period: int

    @property
    def possible(self) -> list[tuple[int, int]]:
        regular = (0, 1, 2) if isinstance(self.d, str) else (self.d,)
        return list(product(regular, (0, 1) if isinstance(self.seasonal_d, str) else (self.seasonal_d,)))

    def rows(self, y: Floats) -> dict[tuple[int, int], Ints]:
        """The replications that take each d and seasonal d. The seasonal one is settled first."""
        if isinstance(self.seasonal_d, str):
            seasonal = seasonal_differences(y, self.period)
        else:
            seasonal = np.full(len(y), self.seasonal_d)
        if isinstance(self.d, str):
            regular = np.zeros(len(y), int)
            for count in np.unique(seasonal).tolist():
                left = differenced(y[seasonal == count], [self.period] * count)
                regular[seasonal == count] = differences(left, "adf" if self.d == "adf" else "kpss")
        else:
            regular = np.full(len(y), self.d)
        return {(d, other): np.flatnonzero((regular == d) & (seasonal == other)) for d, other in self.possible}


@dataclass(frozen=True, eq=False)
class ArimaPath(DynamicPath):
    """A model is scored only in the replications that take its differences, though it can be fitted to any."""

    models: tuple[Model, ...]
    listed: tuple[tuple[int, ...], ...]  # the orders of each factor
    starts: int
    differencing: Differencing
    whole: Floats  # the series that settle the differences, which a refit on part of them keeps
    _grids: dict[tuple[int, int, bool, int], Grid] = field(default_factory=dict, init=False)
    _known_losses: dict[Truth, Floats] = field(default_factory=dict, init=False)  # every step's

    @cached_property
    def taking(self) -> dict[tuple[int, int], Ints]:
        return self.differencing.rows(self.whole)

    def grid(self, model: Model, members: Ints) -> Grid:
        """For the replications that take the model's differences, or else for all."""
        if (key := (model.d, model.seasonal_d, model.constant, len(members))) not in self._grids:
            y = differenced(self.sample.y[members], model.differences)
            start = ols(np.empty((len(y), 0, y.shape[1])), y, model.constant)
            self._grids[key] = Grid(start, *self.listed, period=self.differencing.period, extra=self.starts)
        return self._grids[key]

    def members(self, model: Model, rows: Ints) -> Ints:
        """The replications of the grid that serves these."""
        taking = self.taking[model.d, model.seasonal_d]
        return taking if rows is taking or np.isin(rows, taking).all() else np.arange(self.sample.count)

    def fitted(self, model: Model, rows: Ints) -> tuple[MlFit, Ints]:
        """A fit to these replications and perhaps others, and their places in it."""
        members = self.members(model, rows)
        return self.grid(model, members).fit(*model.orders.factors), members.searchsorted(rows)

    def _scored(self, of_fit: Callable[[MlFit], Floats | Bools], otherwise: float) -> Floats:
        out = across(self.sample.count, len(self.models)) + otherwise
        for step, model in enumerate(self.models):
            if len(rows := self.taking[model.d, model.seasonal_d]):
                out[rows, step] = of_fit(self.fitted(model, rows)[0])
        return out

    def _chosen(self, step: Ints) -> Iterator[tuple[int, Ints, MlFit, Ints]]:
        """Each distinct step, its replications, their fit and their places in that."""
        for i in np.unique(step).tolist():
            rows = np.flatnonzero(step == i)
            yield i, rows, *self.fitted(self.models[i], rows)

    def at(self, step: Ints, of_fit: Callable[[MlFit], Floats], width: int | None = None) -> Floats:
        """Each replication's value or row from its own model's fit; a short row is filled with zeros."""
        out = np.zeros(len(step) if width is None else (len(step), width))
        for _, rows, fit, places in self._chosen(step):
            values = of_fit(fit)[places]
            out[rows] = np.pad(values, [(0, 0), (0, width - values.shape[1])]) if width is not None else values
        return out

    @cached_property
    def rss(self) -> Floats:
        return self._scored(lambda fit: fit.rss, np.nan)

    @cached_property
    def loglik(self) -> Floats:
        return self._scored(lambda fit: fit.loglik, np.nan)

    def troubles(self) -> dict[str, Bools]:
        return {
            "failed": self._scored(lambda fit: np.isnan(fit.rss), 0.0) > 0,
            "unconverged": self._scored(lambda fit: fit.unconverged, 0.0) > 0,
            "boundary": self._scored(lambda fit: fit.boundary, 0.0) > 0,
        }

    @property
    def df(self) -> Ints:
        return self.offer.grid.m - self.offer.grid.included[:, self.offer.grid.differences].sum(axis=1)

    @cached_property
    def scored_n(self) -> Ints:
        grid = self.offer.grid
        lags = np.array([term.number for term in grid.terms], int)
        return self.sample.n - grid.included[:, grid.differences] @ lags[grid.differences]

    @property
    def n(self) -> int:
        return int(self.scored_n.max())

    def coefficients(self, step: Ints) -> Floats:
        out = np.zeros((len(step), 1 + len(self.offer.terms)))
        for i, rows, fit, places in self._chosen(step):
            units = np.ones((len(fit.rss), len(self.models[i].differences)))
            columns = 1 + np.flatnonzero(self.offer.grid.included[i])
            out[rows[:, None], columns] = np.hstack([fit.arma, fit.coefficients, units])[places]
            out[rows[np.isnan(fit.rss[places])]] = np.nan
        return out

    def _of_role(self, fit: PathFit, role: Role) -> Floats:
        return fit.coefficients[:, [1 + i for i, term in enumerate(self.offer.terms) if term.role == role]]

    def _by_differences(self, fit: PathFit) -> Iterator[tuple[tuple[int, ...], Ints]]:
        """The lags of each distinct set of differences, and the replications whose fits have it."""
        lags = [self.models[step].differences for step in fit.step.tolist()]
        for own in sorted(set(lags)):
            yield own, np.flatnonzero([other == own for other in lags])

    def _stationary_lags(self, fit: PathFit) -> tuple[Floats, Floats]:
        """The AR and MA coefficients of the differenced series."""
        ar, ma, seasonal_ar, seasonal_ma = (self._of_role(fit, role) for role in LAGS)
        period = self.differencing.period
        return -multiplied(-ar, -seasonal_ar, period), multiplied(ma, seasonal_ma, period)

    def lag_coefficients(self, fit: PathFit) -> tuple[Floats, Floats]:
        ar, ma = self._stationary_lags(fit)
        out = np.zeros((len(ar), orders(self.offer.terms)[0]))
        for lags, rows in self._by_differences(fit):
            out[rows, : ar.shape[1] + sum(lags)] = with_differences(ar[rows], lags)
        return out, ma

    def _trend(self, fit: PathFit, length: int) -> Floats:
        """What the constant adds up to, from the first observation on."""
        out = np.empty((len(fit.step), length))
        for lags, rows in self._by_differences(fit):
            out[rows] = summed(np.ones(length), lags)
        return out * self._of_role(fit, Role.CONSTANT).sum(axis=1, keepdims=True)

    def mean(self, fit: PathFit, sample: Sample) -> Floats:
        return self._trend(fit, sample.n)

    def last_innovations(self, step: Ints) -> Floats:
        return self.at(step, lambda fit: fit.innovations, orders(self.offer.terms)[1])

    def innovation_variance(self, step: Ints) -> Floats:
        return self.at(step, lambda fit: fit.rss / fit.n)

    def forecast(self, fit: PathFit, future: Sample) -> Forecast:
        n, whole = self.sample.n, self.recursion(fit)
        trend, variance = self._trend(fit, n + future.n), np.empty((len(fit.step), future.n))
        for lags, rows in self._by_differences(fit):
            model = Recursion(
                whole.ar[rows], whole.ma[rows], whole.innovations[rows], whole.variance[rows], n - sum(lags)
            )
            found = model.forecast(self.sample.y[rows] - trend[rows, :n], future.n)
            trend[rows, n:] += found.values
            variance[rows] = found.variance
        return Forecast(trend[:, n:], variance)

    def predict(self, fit: PathFit, sample: Sample) -> Floats:
        """The values that the differences take up stand for themselves, and earlier errors count as zero."""
        ar, ma = self._stationary_lags(fit)
        out, deviations = sample.y.copy(), sample.y - self.mean(fit, sample)
        for lags, rows in self._by_differences(fit):
            errors = differenced(deviations[rows], lags)
            lfilter(errors, -ar[rows], ma[rows], errors[:, :0], errors)
            out[rows, sum(lags) :] -= errors
        return out

    def _loss(self, truth: Truth) -> Callable[[MlFit], Floats] | None:
        """That of the differenced series, so every model must have the process's differences."""
        own = {Model(self.models[0].orders, *counts).differences for counts in self.differencing.possible}
        if own != {truth.differences} or not truth.of_differences.stationary:
            return None
        return lambda fit: arma_loss(fit, truth.coefficients[0] - fit.coefficients.sum(axis=1), truth.errors)

    def losses(self, truth: Truth) -> Floats | None:
        if truth not in self._known_losses and (loss := self._loss(truth)) is not None:
            self._known_losses[truth] = self._scored(loss, np.nan)
        return self._known_losses.get(truth)

    def loss(self, fit: PathFit, truth: Truth) -> Floats | None:
        if truth in self._known_losses:
            return super().loss(fit, truth)
        return None if (loss := self._loss(truth)) is None else self.at(fit.step, loss)
