"""Paths of models with lags."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints, one_of_each_row
from mcsel.core.forecast import Forecast
from mcsel.core.path import Path, PathFit
from mcsel.core.sample import Sample
from mcsel.core.terms import orders
from mcsel.core.truth import Truth
from mcsel.numerics.exact_ml import MlFit
from mcsel.numerics.forecasts import Recursion
from mcsel.numerics.kernels.filters import lfilter


def with_mean(coefficients: Floats, constant: bool) -> Floats:
    """An autoregression's, with the intercept turned into the mean, in place."""
    if constant:
        coefficients[:, 0] /= 1 - coefficients[:, 1:].sum(axis=1)
    return coefficients


@dataclass(frozen=True, eq=False)
class DynamicPath(Path):
    def lag_coefficients(self, fit: PathFit) -> tuple[Floats, Floats]:
        """The AR and the MA coefficients, lag by lag, of y less the fitted mean."""
        first_ar = 1 + len(self.offer.mean_terms)
        first_ma = first_ar + orders(self.offer.terms)[0]
        return fit.coefficients[:, first_ar:first_ma], fit.coefficients[:, first_ma:]

    def last_innovations(self, step: Ints) -> Floats:
        """As the fits estimate them, newest first, one for each MA lag."""
        return np.zeros((len(step), 0))

    def innovation_variance(self, step: Ints) -> Floats:
        spent = one_of_each_row(np.broadcast_to(self.df, self.rss.shape), step) if self.least_squares else 0
        return one_of_each_row(self.rss, step) / (self.n - spent)

    def intercept(self, step: Ints) -> Floats | None:
        """(replications, 1), if that is what was fitted. At a unit root the mean has lost all its digits."""
        return None

    def recursion(self, fit: PathFit) -> Recursion:
        ar, ma = self.lag_coefficients(fit)
        ar = ar[:, : self.sample.n]  # a longer lag can't have been fitted
        return Recursion(ar, ma, self.last_innovations(fit.step), self.innovation_variance(fit.step), self.n)

    def forecast(self, fit: PathFit, future: Sample) -> Forecast:
        """The intervals take the coefficients as known."""
        model = self.recursion(fit)
        if (intercept := self.intercept(fit.step)) is not None:
            return model.forecast(self.sample.y, future.n, intercept)
        last = self.sample.rows(slice(self.sample.n - model.ar.shape[1], None))
        found = model.forecast(last.y - self.mean(fit, last), future.n)
        return Forecast(found.values + self.mean(fit, future), found.variance)

    def predict(self, fit: PathFit, sample: Sample) -> Floats:
        """One step ahead, taking the errors before the sample as zero."""
        ar, ma = self.lag_coefficients(fit)
        innovations = sample.y - self.mean(fit, sample)
        lfilter(innovations, -ar, ma, ar[:, :0], innovations)
        return sample.y - innovations

    def loss(self, fit: PathFit, truth: Truth) -> Floats | None:
        losses = self.losses(truth)
        return None if losses is None else losses[np.arange(len(losses)), fit.step]


class Summary(NamedTuple):
    """What is kept of each model when all are fitted."""

    rss: Floats
    loglik: Floats
    unconverged: Bools
    boundary: Bools


@dataclass(frozen=True, eq=False)
class MlPath(DynamicPath):
    """Each listed model is fitted by exact maximum likelihood."""

    _known_losses: dict[int, Floats | None] = field(default_factory=dict, init=False)

    @abstractmethod
    def model(self, i: int) -> MlFit: ...

    @abstractmethod
    def model_loss(self, i: int, truth: Truth) -> Floats | None: ...

    def summary(self, i: int) -> Summary:
        fit = self.model(i)
        return Summary(fit.rss, fit.loglik, fit.unconverged, fit.boundary)

    @cached_property
    def _summaries(self) -> Summary:
        """With a column for each model."""
        by_model = [self.summary(i) for i in range(len(self.offer.grid))]
        return Summary._make(np.array(part).T for part in zip(*by_model, strict=True))

    @property
    def rss(self) -> Floats:
        return self._summaries.rss

    @cached_property
    def loglik(self) -> Floats:
        return self._summaries.loglik

    def troubles(self) -> dict[str, Bools]:
        return super().troubles() | {"unconverged": self._summaries.unconverged, "boundary": self._summaries.boundary}

    def _loss_of(self, i: int, truth: Truth) -> Floats | None:
        if i not in self._known_losses:
            self._known_losses[i] = self.model_loss(i, truth)
        return self._known_losses[i]

    def losses(self, truth: Truth) -> Floats | None:
        if self._loss_of(0, truth) is None:
            return None
        return np.array([self._loss_of(i, truth) for i in range(len(self.offer.grid))]).T

    def loss(self, fit: PathFit, truth: Truth) -> Floats | None:
        if self._loss_of(int(fit.step[0]), truth) is None:
            return None
        return _at_steps(lambda i: self._loss_of(i, truth), fit.step)

    def _model_coefficients(self, i: int) -> Floats:
        fit, grid = self.model(i), self.offer.grid
        out = np.zeros((self.sample.count, 1 + len(grid.terms)))
        out[:, np.append(grid.constant, grid.included[i])] = np.hstack([fit.coefficients, fit.arma])
        out[np.isnan(fit.rss)] = np.nan
        return out

    def coefficients(self, step: Ints) -> Floats:
        return _at_steps(self._model_coefficients, step)

    def last_innovations(self, step: Ints) -> Floats:
        q = orders(self.offer.terms)[1]

        def padded(i: int) -> Floats:
            own, out = self.model(i).innovations, np.zeros((len(step), q))
            out[:, : own.shape[1]] = own
            return out

        return _at_steps(padded, step) if q else super().last_innovations(step)

    def innovation_variance(self, step: Ints) -> Floats:
        return _at_steps(lambda i: self.model(i).rss, step) / self.n


def _at_steps(of_model: Callable[[int], Floats | None], step: Ints) -> Floats:
    """Each replication's row of what its own model gives, without fitting the models that none has."""
    models, place = np.unique(step, return_inverse=True)
    return np.array([of_model(i) for i in models.tolist()])[place, np.arange(len(step))]
