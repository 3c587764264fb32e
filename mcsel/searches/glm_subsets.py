"""Searches among the subsets of a GLM: all of them, the best of each size, and the greedy chains."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.path import Path, Rescore
from mcsel.core.structure import Structures
from mcsel.core.truth import Truth
from mcsel.numerics import greedy
from mcsel.numerics.glm import Fits
from mcsel.numerics.glm_neighbours import GlmNeighbours, least_excess
from mcsel.numerics.glm_subsets import BestSubsets, Score, ending_in
from mcsel.numerics.kernels.glm import COEFFICIENTS, COLLINEAR, FITTED, SEPARATED
from mcsel.searches.all_subsets import listed
from mcsel.searches.found import BestBySize, BySize
from mcsel.searches.glm_paths import ABSENT, GlmPath

MOST_FITTED = 1024  # subsets, up to which it is affordable to fit them all


@dataclass(frozen=True, eq=False)
class _SubsetsGlmPath(GlmPath):
    """It fits only the subsets that it must, and so looks for troubles only where the full model has some."""

    @cached_property
    def _doubtful(self) -> Bools:
        """(replications, 1). If the full model is neither collinear nor separated, no subset is."""
        return np.asarray((self.data.full.status != FITTED) | (self.df[-1] >= self.n))[:, None]

    @property
    def _untroubled(self) -> dict[str, Bools]:
        nowhere = np.broadcast_to(False, (self.sample.count, len(self.df)))
        return dict.fromkeys(("failed", "unconverged", "boundary"), nowhere)

    def _troubles_in_doubt(self) -> dict[str, Bools]:
        return super().troubles()

    def troubles(self) -> dict[str, Bools]:
        if not self._doubtful.any():
            return self._untroubled
        return {name: flags & self._doubtful for name, flags in self._troubles_in_doubt().items()}


@dataclass(frozen=True, eq=False)
class _SomeGlmPath(GlmPath):
    wanted: Bools  # by replication and step; the others are NaN

    @cached_property
    def models(self) -> tuple[Bools, Ints]:
        included, index = super().models
        return included, np.where(self.wanted, index, ABSENT)


@dataclass(frozen=True, eq=False)
class AllSubsetsGlmPath(_SubsetsGlmPath):
    @cached_property
    def _by_size(self) -> "BestGlmPath":
        largest = int(self.df[-1]) - self.offer.constant
        return BestGlmPath(self.sample, self.offer, largest, shared=self.data)

    def by_size(self) -> Path:
        return self._by_size

    def _only(self, wanted: Bools) -> GlmPath:
        return _SomeGlmPath(self.sample, self.offer, wanted, shared=self.data)

    @cached_property
    def _where_doubtful(self) -> GlmPath:
        return self._only(self._doubtful)

    def _troubles_in_doubt(self) -> dict[str, Bools]:
        if len(self.df) <= MOST_FITTED:
            return self._where_doubtful.troubles()
        failed, boundary = np.zeros((2, self.sample.count, len(self.df)), bool)
        for row in np.flatnonzero(self._doubtful).tolist():
            among = self.data, row, self.offer.forced, self.offer.grid.included
            failed[row] = ending_in((COLLINEAR,), *among)
            if not self.likelihood.firth:
                boundary[row] = ending_in((COLLINEAR, SEPARATED), *among) & ~failed[row]
        return self._untroubled | {"failed": failed, "boundary": boundary}

    def least_loss(self, truth: Truth) -> Floats | None:
        """First among the models that lack nothing of note, and then among those that may still do better."""
        mean, offer = self.sample.mean, self.offer
        if len(self.df) > MOST_FITTED or mean is None or not truth.is_estimated_by(self.likelihood):
            return None
        bounds = np.zeros((self.sample.count, len(self.df)))
        lacking = least_excess(self.design(self.sample), mean, offer.constant, self.likelihood)
        for excess, included in zip(lacking.T, offer.grid.included.T, strict=True):
            np.maximum(bounds, excess[:, None] * ~included, out=bounds)
        first = (bounds <= bounds.min(axis=1, keepdims=True) + 1) & ~self._doubtful
        least = self._only(first).least_loss(truth)
        assert least is not None
        hopeful = self._only(~first & (bounds < self.n * least[:, None]))
        for path in (hopeful, self._where_doubtful) if self._doubtful.any() else (hopeful,):
            least = np.fmin(least, np.asarray(path.least_loss(truth)))
        return least


@dataclass(frozen=True, eq=False)
class SizedGlmPath(BySize, GlmPath):
    @abstractmethod
    def search(self) -> tuple[Bools, Bools]:
        """Each replication's terms at each step, and where it has a model."""

    @cached_property
    def models(self) -> tuple[Bools, Ints]:
        included, present = self.search()
        index = np.arange(present.size).reshape(present.shape)
        return included.reshape(present.size, -1), np.where(present, index, ABSENT)

    def terms_at(self, step: Ints) -> Bools:
        return self.models[0][np.arange(len(step)) * len(self.df) + step]

    def structures(self, step: Ints) -> tuple[Structures, Ints]:
        if self.offer.listed is None:
            return super().structures(step)
        grid, free, rows = self.offer.grid, self.offer.free, np.arange(len(step))
        dropped = ~self.terms_at(step)[:, self.offer.forced :] @ (1 << np.arange(free)[::-1])
        first_of_size = np.searchsorted(grid.m, self.df[step])
        return grid, np.where(self.models[1][rows, step] == ABSENT, first_of_size, listed(free)[1][dropped])

    def through(self, included: Bools) -> tuple[Path, Ints]:
        step = included.sum(axis=1) - self.offer.forced
        return _KnownGlmPath(self.sample, self.offer, self.largest, included, step, shared=self.data), step


@dataclass(frozen=True, eq=False)
class _KnownGlmPath(SizedGlmPath):
    """Only a subset that has been chosen already."""

    included: Bools
    step: Ints

    def _fit(self, source: Ints, included: Bools, model: Ints) -> Fits:
        return self.data.fit(source, included, COEFFICIENTS, model)  # one fit can't repay the full model's

    def search(self) -> tuple[Bools, Bools]:
        return np.repeat(self.included[:, None], len(self.df), axis=1), self.order == self.step[:, None]


@dataclass(frozen=True, eq=False)
class GreedyGlmPath(SizedGlmPath):
    backward: bool

    def search(self) -> tuple[Bools, Bools]:
        forced = self.offer.forced
        models = GlmNeighbours(self.data, forced, adding=not self.backward, dropping=self.backward)
        chain = greedy.backward(models, forced) if self.backward else greedy.forward(models, forced, self.reachable)
        included = greedy.members(chain.order, len(self.offer.terms), forced + self.order)
        return included, included.sum(axis=2) == forced + self.order


@dataclass(frozen=True, eq=False)
class BestGlmPath(BestBySize, SizedGlmPath, _SubsetsGlmPath):
    rescore: Rescore | None = None

    def _score(self) -> Score | None:
        if (rescore := self.rescore) is None:
            return None
        return lambda deviance, rows: rescore(self, np.where(self.df < self.n, deviance, np.nan), self.df, rows)

    def search(self) -> tuple[Bools, Bools]:
        best = BestSubsets(self.data, self.offer.forced, self.largest - self.offer.forced, self._score())
        return best.included, ~np.isnan(best.deviance)

    def under(self, rescore: Rescore) -> Path:
        return replace(self, rescore=rescore, shared=self.data)
