"""What a search finds in a batch: candidates at numbered steps, any of which can become a fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints, one_of_each_row
from mcsel.core.fit import FAILED, Fit, linear_mean
from mcsel.core.folds import Folds
from mcsel.core.forecast import Forecast
from mcsel.core.likelihood import Likelihood
from mcsel.core.offer import Offer
from mcsel.core.sample import Sample
from mcsel.core.structure import Structures
from mcsel.core.truth import Truth

Rescore = Callable[["Path", Floats, Ints, slice | Ints], Floats]  # the scores of this rss and df, in these rows


@dataclass(frozen=True, eq=False)
class Path(ABC):
    """A step is a place that means the same in any sample: a listed model, a size or a penalty.

    Arrays are (replications, steps), and `step` holds one step for each replication. A subclass gives `rss`
    and `coefficients`, and `df` and `structures` unless its steps are the offer's listed models. The rest
    have plain definitions here, which it may replace by quicker ones. All is computed on first use.
    """

    sample: Sample
    offer: Offer

    least_squares: ClassVar[bool] = False  # whether each step is the least-squares fit on its terms

    @property
    @abstractmethod
    def rss(self) -> Floats:
        """The deviance: 0 for an exact fit, and NaN where a step can't be fitted."""

    @abstractmethod
    def coefficients(self, step: Ints) -> Floats:
        """As `Fit.coefficients`."""

    @property
    def df(self) -> Ints | Floats:
        """The coefficients that a criterion counts, for each step or for each replication and step."""
        return self.offer.grid.m

    def structures(self, step: Ints) -> tuple[Structures, Ints]:
        """The models at these steps, as `Fit` holds them."""
        return self.offer.grid, step

    @property
    def order(self) -> Ints:
        """The steps from the simplest, which wins a tie."""
        return self.offer.grid.order if self.offer.listed is not None else np.arange(self.rss.shape[1])

    @property
    def n(self) -> int:
        """The observations fitted."""
        return self.sample.n

    @property
    def scored_n(self) -> int | Ints:
        """`n`, or that of each step where they differ."""
        return self.n

    @property
    def scored_rss(self) -> Floats:
        """`rss`, and NaN at any step that only held-out rows can judge."""
        return self.rss

    @property
    def training_error(self) -> Floats:
        """On the scale of the loss."""
        return self.rss / self.n

    @property
    def likelihood(self) -> Likelihood:
        return self.offer.likelihood

    @property
    def dispersions(self) -> int:
        """The parameters that `k` counts besides the coefficients."""
        return self.likelihood.dispersions

    @cached_property
    def _saturated(self) -> Floats | None:
        return self.likelihood.saturated(self.sample.y)

    def loglik_at(self, rss: Floats, rows: slice | Ints = slice(None)) -> Floats:
        """Of any models of these replications, from their deviances."""
        loglik = self.likelihood.loglik(rss, self.n)
        return loglik if self._saturated is None else loglik + self._saturated[rows, None]

    @cached_property
    def loglik(self) -> Floats:
        return self.loglik_at(self.rss)

    @property
    def null_variance(self) -> Floats:
        """(replications, 1): what adjusted R^2 compares with."""
        raise NotImplementedError

    @property
    def full_model(self) -> tuple[Floats, Ints | Floats]:
        """The rss and df of the model that gives Mallows' Cp its variance."""
        return self.rss[:, -1:], self.df[..., -1:]

    @property
    def press(self) -> Floats:
        """The sums of squared leave-one-out errors."""
        raise NotImplementedError

    @property
    def pacf(self) -> Floats | None:
        """Each step's last AR coefficient."""
        return None

    def troubles(self) -> dict[str, Bools]:
        """Where fits have `failed`, are `unconverged` or lie on a `boundary`. What can't happen is left out."""
        return {"failed": np.isnan(self.rss)}

    def separated(self, step: Ints) -> Bools | bool:
        """As `Fit.separated`."""
        return False

    def by_size(self) -> "Path":
        """The best model of each size, if these are least-squares fits and several have one size."""
        return self

    def pruned(self, key: Hashable, rescore: Rescore) -> "Path":
        """These steps, of which those that can't have the lowest score may be left unfitted."""
        return self

    def foreseen_seconds(self) -> float:
        """A prompt estimate of one replication's time, if the search may be too long to try; otherwise 0."""
        return 0.0

    def fit(self, step: Ints | int) -> "PathFit":
        steps = np.full(self.sample.count, step) if isinstance(step, int) else step
        if steps.min(initial=0) >= 0:
            return PathFit(self.sample, *self.structures(steps), self, steps)
        usable = np.maximum(steps, 0)
        structures, index = self.structures(usable)
        return PathFit(self.sample, structures, np.where(steps < 0, FAILED, index), self, usable)

    def noted(self, step: Ints) -> np.ndarray:
        """A row for each replication, from which `recalled` gives the fit, perhaps in another process."""
        return step

    def recalled(self, notes: np.ndarray) -> "PathFit":
        return self.fit(notes)

    def fits(self) -> Iterator["PathFit"]:
        return map(self.fit, range(self.rss.shape[1]))

    def mean(self, fit: "PathFit", sample: Sample) -> Floats:
        return linear_mean(fit.coefficients, self.offer.mean_terms, sample)

    def predict(self, fit: "PathFit", sample: Sample) -> Floats:
        return self.likelihood.mean(self.mean(fit, sample))

    def forecast(self, fit: "PathFit", future: Sample) -> Forecast:
        return Forecast(self.likelihood.mean(self.mean(fit, future)))

    def details(self, step: Ints) -> dict[str, Floats]:
        return {}

    def losses(self, truth: Truth) -> Floats | None:
        """Every step's loss, where that comes cheaply with the fits."""
        return None

    def loss(self, fit: "PathFit", truth: Truth) -> Floats | None:
        losses = self.losses(truth)
        return Fit.loss(fit, truth) if losses is None else one_of_each_row(losses, fit.step)

    def least_loss(self, truth: Truth) -> Floats | None:
        """Among all the candidates, where that is known."""
        losses = self.losses(truth)
        if losses is None:
            return None
        failed = np.isnan(self.rss)
        return np.fmin.reduce(np.where(failed, np.nan, losses) if failed.any() else losses, axis=1)

    def prediction_error(self, y: Floats, predicted: Floats) -> Floats:
        """Summed over the observations."""
        return self.likelihood.deviance(y, predicted)

    def errors_on(self, test: Sample) -> Floats:
        """The deviance of another sample's y from every step's fitted mean."""
        return np.column_stack([self.likelihood.deviance(test.y, fit.mean(test)) for fit in self.fits()])

    def refit(self, sample: Sample) -> "Path":
        """The same steps, searched afresh in other data."""
        return replace(self, sample=sample)

    def held_out(self, folds: Folds) -> Iterable[Floats]:
        """For each fold, its `errors_on` the path of all the other rows."""
        for training, test in folds.splits(self.sample):
            trained = self.refit(training)
            yield np.where(np.isnan(trained.rss), np.nan, trained.errors_on(test))


@dataclass(frozen=True, eq=False)
class PathFit(Fit):
    path: Path
    step: Ints

    def solve(self) -> Floats:
        return self.path.coefficients(self.step)

    def mean(self, sample: Sample) -> Floats:
        return self.masked(self.path.mean(self, sample))

    def predict(self, sample: Sample) -> Floats:
        return self.masked(self.path.predict(self, sample))

    def forecast(self, future: Sample) -> Forecast:
        found = self.path.forecast(self, future)
        return replace(found, values=self.masked(found.values))

    @property
    def separated(self) -> Bools | bool:
        return self.path.separated(self.step) & ~self.failed

    @property
    def least_squares(self) -> bool:
        return self.path.least_squares

    def loss(self, truth: Truth) -> Floats | None:
        loss = self.path.loss(self, truth) if truth.is_estimated_by(self.likelihood) else None
        return None if loss is None else self.masked(loss)

    def details(self) -> dict[str, Floats]:
        return self.path.details(self.step)
