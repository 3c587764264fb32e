"""Fits of any subsets of the regressors, and the moves of a search that takes them in groups.

A column that is collinear with a model's others is left out of its fit and its rank, as where a fold lacks a level.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.groups import Groups
from mcsel.numerics.glm import Fits, Glm
from mcsel.numerics.kernels.glm import DEVIANCE, FITTED
from mcsel.numerics.kernels.tableau import BUILD
from mcsel.numerics.reduced import Reduced, Tableau, reduce


class ModelFits(NamedTuple):
    """By replication and model."""

    deviance: Floats
    rank: Ints  # besides the constant
    status: Ints  # as in `kernels/glm.py`

    @classmethod
    def by_least_squares(cls, rss: Floats, rank: Ints) -> "ModelFits":
        return cls(rss, rank, np.broadcast_to(FITTED, rss.shape))

    @classmethod
    def of_glm(cls, found: Fits, kept: Bools) -> "ModelFits":
        """From the fits of the models that `kept` marks, (replications, models, terms)."""
        deviance = np.where(found.collinear, np.nan, found.deviance)
        return cls(deviance.reshape(kept.shape[:2]), kept.sum(axis=2), found.status.reshape(kept.shape[:2]))


def independent(x: Floats, constant: bool) -> Bools:
    """Which of each replication's regressors aren't collinear with earlier ones."""
    return independent_among(reduce(x, np.zeros(x.shape[::2]), constant), np.ones(x.shape[:2], bool))


def independent_among(data: Reduced, wanted: Bools) -> Bools:
    """Likewise, of those that `wanted` marks."""
    tableau = Tableau(data, 0, adding=False, dropping=False)
    tableau.included[:] = wanted
    tableau.move(np.full(len(wanted), BUILD))
    return tableau.included


class Fitter:
    """It goes from one model to the next by single moves of a tableau, which is quick where they differ little.

    Each replication has several `walkers`, side by side, among which the models are shared. For a `glm`, least
    squares only tells which terms are independent.
    """

    def __init__(self, data: Reduced, glm: Glm | None, walkers: int) -> None:
        copies = {name: getattr(data, name).repeat(walkers, axis=0) for name in ("x", "y", "floor", "exact")}
        self._glm, self._walkers = glm, walkers
        self._tableau = Tableau(replace(data, **copies), 0, adding=True, dropping=True)

    def _walk_to(self, wanted: Bools) -> None:
        """Each walker's model, (walkers, terms). Terms leave before any enters."""
        tableau = self._tableau
        while True:
            moves = tableau.included & ~wanted
            entering = wanted & ~tableau.included & ~np.isnan(tableau.toggled)
            moves |= entering & ~moves.any(axis=1, keepdims=True)
            if not moves.any():
                return
            tableau.move(np.where(moves.any(axis=1), moves.argmax(axis=1), -1))

    def fit(self, wanted: Bools) -> ModelFits:
        """`wanted` is (replications, models, terms)."""
        count, models, terms = wanted.shape
        padded = np.minimum(np.arange(models + -models % self._walkers), models - 1)
        parts = wanted[:, padded].reshape(count * self._walkers, -1, terms)
        rss, kept = np.empty(parts.shape[:2]), np.empty(parts.shape, bool)
        for model in range(parts.shape[1]):
            self._walk_to(parts[:, model])
            rss[:, model], kept[:, model] = self._tableau.deviance, self._tableau.included
        rss, kept = rss.reshape(count, -1)[:, :models], kept.reshape(count, -1, terms)[:, :models]
        if self._glm is None:
            return ModelFits.by_least_squares(rss, kept.sum(axis=2))
        return ModelFits.of_glm(self._glm.fit(np.arange(count).repeat(models), kept.reshape(-1, terms), DEVIANCE), kept)


class GroupMoves:
    """Each replication's model, and those that a group's move makes of it. A barred move leaves it as it is.

    It is a `greedy.Neighbourhood` of groups. Its `toggled` is the deviance after an average one of the coefficients
    that enter or leave. `models`, `deviances` and `ranks` are those of each group's move, and last of the model itself.
    """

    def __init__(self, fitter: Fitter, groups: Groups, count: int, adding: bool, dropping: bool) -> None:
        self.fitter, self.groups, self.adding, self.dropping = fitter, groups, adding, dropping
        self.included: Bools = np.full((count, len(groups)), dropping)
        self.move(np.full(count, -1))

    def move(self, groups: Ints) -> None:
        moving = np.flatnonzero(groups >= 0)
        self.included[moving, groups[moving]] ^= True
        allowed = self.groups.movable(self.included) & np.where(self.included, self.dropping, self.adding)
        toggles = np.eye(len(self.groups) + 1, len(self.groups), dtype=bool) & allowed[:, None]
        self.models = self.groups.terms(self.included[:, None] ^ toggles)
        self.deviances, self.ranks, _ = self.fitter.fit(self.models)
        self.deviance, self.df = self.deviances[:, -1], abs(self.ranks[:, :-1] - self.ranks[:, -1:])
        self.idle = allowed & self.included & (self.df == 0)  # a member that adds nothing to the others
        self.deviances[:, :-1][(self.df == 0) & ~self.idle] = np.nan
        change = (self.deviances[:, :-1] - self.deviance[:, None]) / np.maximum(self.df, 1)
        self.toggled: Floats = np.where(self.idle, -1.0, self.deviance[:, None] + change)  # the idle leave first
