"""What paths share whose models are found in the data, whatever the likelihood."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.fit import FAILED
from mcsel.core.path import Path, PathFit, Rescore
from mcsel.core.structure import Structures
from mcsel.core.truth import Truth


@dataclass(frozen=True, eq=False)
class FoundPath(Path):
    """Each replication has models of its own."""

    @abstractmethod
    def terms_at(self, step: Ints) -> Bools:
        """Those of each replication's model."""

    @abstractmethod
    def through(self, included: Bools) -> tuple[Path, Ints]:
        """A path that has these models without searching, and their steps on it.

        Each kind of search has its own, which fits them from the data that the search has prepared already.
        """

    def structures(self, step: Ints) -> tuple[Structures, Ints]:
        return self.offer.structures(self.terms_at(step)), np.arange(len(step))

    def noted(self, step: Ints) -> np.ndarray:
        """The model's terms, and last whether it failed, so that a stored choice needs no second search."""
        return np.column_stack([self.terms_at(step.clip(0)), step == FAILED])

    def recalled(self, notes: np.ndarray) -> PathFit:
        included, failed = notes[:, :-1], notes[:, -1]
        path, step = self.through(included & ~failed[:, None])
        return path.fit(np.where(failed, FAILED, step))


@dataclass(frozen=True, eq=False)
class BySize(FoundPath):
    """Step s has the forced terms and s others."""

    largest: int  # terms, the forced ones among them

    @property
    def reachable(self) -> int:
        """The most terms that leave a residual degree of freedom, which a fold may lack."""
        return max(min(self.largest, self.n - self.offer.constant - 1), self.offer.forced)

    @property
    def df(self) -> Ints:
        return self.offer.constant + np.arange(self.offer.forced, self.largest + 1)

    @property
    def order(self) -> Ints:
        return np.arange(len(self.df))


@dataclass(frozen=True, eq=False)
class BestBySize(BySize):
    """The best subset of each size, by branch and bound."""

    _pruned: dict[Hashable, Path] = field(default_factory=dict, init=False)

    @abstractmethod
    def under(self, rescore: Rescore) -> Path:
        """Only the sizes that may win under one score, which is a far shorter search. The others are NaN."""

    def pruned(self, key: Hashable, rescore: Rescore) -> Path:
        if key not in self._pruned:
            self._pruned[key] = self.under(rescore)
        return self._pruned[key]

    def least_loss(self, truth: Truth) -> Floats | None:
        return None  # it would take a search of its own
