"""The best of each size among listed subsets, so that a score is computed 21 times rather than a million."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.path import Path, Rescore
from mcsel.core.sample import Sample
from mcsel.core.structure import Structures
from mcsel.core.truth import Truth
from mcsel.numerics.minimum import lowest
from mcsel.numerics.subset_fits import factored_coefficients
from mcsel.searches.least_squares import FactoredPath


class Best(NamedTuple):
    """By replication and size."""

    steps: Ints  # those of the whole path; the size's first if none can be fitted
    rss: Floats
    df: Ints | Floats
    losses: Floats | None = None
    least_loss: Floats | None = None  # among all the subsets


@dataclass(frozen=True, eq=False)
class ListedSubsets(Path):
    """The offer lists its models from the smallest."""

    @cached_property
    def best(self) -> Best:
        return self.enumerated_best()

    def enumerated_best(self) -> Best:
        sizes = self.offer.grid.m
        parts = np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes)) + 1)
        steps = np.column_stack([np.maximum(lowest(self.rss, part), part[0]) for part in parts])
        df: np.ndarray = self.df[steps[0]] if self.df.ndim == 1 else np.take_along_axis(self.df, steps, axis=1)
        return Best(steps, np.take_along_axis(self.rss, steps, axis=1), df)

    def independent_at(self, step: Ints) -> Bools:
        """The terms of each replication's model that have a coefficient."""
        return self.offer.grid.included[step]

    def by_size(self) -> Path:
        return BestOfEachSize(self.sample, self.offer, self)


@dataclass(frozen=True, eq=False)
class BestOfEachSize(Path):
    """A size is a number of terms, which means the same in every fold.

    It is a view, equal to any other of the same path. Were the path to keep it, only the garbage collector could
    free the two, and batches would pile up in memory.
    """

    whole: ListedSubsets

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BestOfEachSize) and other.whole is self.whole

    def __hash__(self) -> int:
        return hash(self.whole)

    @property
    def least_squares(self) -> bool:  # type: ignore[override]
        return self.whole.least_squares

    @property
    def rss(self) -> Floats:
        return self.whole.best.rss

    @property
    def df(self) -> Ints | Floats:
        return self.whole.best.df

    @property
    def order(self) -> Ints:
        return np.arange(self.rss.shape[1])

    @property
    def null_variance(self) -> Floats:
        return self.whole.null_variance

    @property
    def full_model(self) -> tuple[Floats, Ints | Floats]:
        return super().full_model if self.offer.grid.included[-1].all() else self.whole.full_model

    def _in_whole(self, step: Ints) -> Ints:
        return self.whole.best.steps[np.arange(len(step)), step]

    def structures(self, step: Ints) -> tuple[Structures, Ints]:
        return self.offer.grid, self._in_whole(step)

    def coefficients(self, step: Ints) -> Floats:
        return self.whole.coefficients(self._in_whole(step))

    def separated(self, step: Ints) -> Bools | bool:
        return self.whole.separated(self._in_whole(step))

    def losses(self, truth: Truth) -> Floats | None:
        return self.whole.best.losses

    def least_loss(self, truth: Truth) -> Floats | None:
        return self.whole.best.least_loss

    def errors_on(self, test: Sample) -> Floats:
        """By least squares, the factor that the search used spares each size a pass over the data."""
        whole = self.whole
        if not isinstance(whole, FactoredPath):
            return super().errors_on(test)
        fits = [factored_coefficients(whole.factor, whole.independent_at(step)) for step in whole.best.steps.T]
        coefficients = np.stack(fits, axis=1)
        fitted = coefficients[..., :1] + coefficients[..., 1:] @ test.design(self.offer.terms)
        return self.likelihood.deviance(test.y[:, None], fitted)

    def pruned(self, key: Hashable, rescore: Rescore) -> Path:
        return self if self.offer.groups is None else self.whole  # with groups, models of one size may differ in rank

    def refit(self, sample: Sample) -> Path:
        return self.whole.refit(sample).by_size()
