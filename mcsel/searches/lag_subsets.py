"""Autoregressions on subsets of the lags."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.fit import FAILED
from mcsel.core.offer import Offer
from mcsel.core.path import Path, PathFit, Rescore
from mcsel.core.sample import Sample
from mcsel.core.structure import Structures
from mcsel.core.terms import regressor_terms
from mcsel.core.truth import Truth
from mcsel.numerics.least_squares import lags
from mcsel.numerics.prediction_loss import fitted_ar_loss
from mcsel.searches.dynamic import DynamicPath, with_mean


def on_lags(sample: Sample, count: int) -> Sample:
    """The common sample, as a regression."""
    return Sample(sample.y[:, count:], lags(sample.y, count))


@lru_cache(maxsize=8)
def as_regressors(offer: Offer) -> Offer:
    return replace(offer, terms=regressor_terms(len(offer.terms)), series=False, dynamic=False)


@dataclass(frozen=True, eq=False)
class LagSubsetsPath(DynamicPath):
    """The steps are those of a search among the regressions of y on its lags."""

    regressions: Path
    _shorter: dict[Path, Path] = field(default_factory=dict, init=False)

    least_squares = True

    @property
    def n(self) -> int:
        return self.regressions.n

    @property
    def rss(self) -> Floats:
        return self.regressions.rss

    @property
    def df(self) -> Ints | Floats:
        return self.regressions.df

    @property
    def order(self) -> Ints:
        return self.regressions.order

    @property
    def null_variance(self) -> Floats:
        return self.regressions.null_variance

    @property
    def full_model(self) -> tuple[Floats, Ints | Floats]:
        return self.regressions.full_model

    @property
    def press(self) -> Floats:
        return self.regressions.press

    def troubles(self) -> dict[str, Bools]:
        return self.regressions.troubles()

    def foreseen_seconds(self) -> float:
        return self.regressions.foreseen_seconds()

    def _with(self, regressions: Path) -> Path:
        if regressions is self.regressions:
            return self
        return self._shorter.setdefault(regressions, replace(self, regressions=regressions))

    def by_size(self) -> Path:
        return self._with(self.regressions.by_size())

    def pruned(self, key: Hashable, rescore: Rescore) -> Path:
        return self._with(self.regressions.pruned(key, rescore))

    def noted(self, step: Ints) -> np.ndarray:
        return self.regressions.noted(step)

    def recalled(self, notes: np.ndarray) -> PathFit:
        fit = self.regressions.recalled(notes)
        return self._with(fit.path).fit(np.where(fit.failed, FAILED, fit.step))

    def refit(self, sample: Sample) -> Path:
        return replace(self, sample=sample, regressions=self.regressions.refit(on_lags(sample, len(self.offer.terms))))

    def structures(self, step: Ints) -> tuple[Structures, Ints]:
        structures, index = self.regressions.structures(step)
        return self.offer.structures(structures.included) if self.offer.listed is None else self.offer.grid, index

    def intercept(self, step: Ints) -> Floats:
        return self.regressions.coefficients(step)[:, :1]

    def coefficients(self, step: Ints) -> Floats:
        return with_mean(self.regressions.coefficients(step), self.offer.constant)

    def loss(self, fit: PathFit, truth: Truth) -> Floats | None:
        return fitted_ar_loss(fit.coefficients, truth)
