"""The rules of the searches that move one term at a time. They see only deviances, whatever the likelihood.

The first `forced` terms never move. Of tied models the earlier wins, so the first term enters and the last leaves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics.kernels.stepwise import best_moves
from mcsel.numerics.minimum import lowest


class Neighbourhood(Protocol):
    """A model for each replication, and those that differ from it by one term."""

    included: Bools  # (replications, terms)
    deviance: Floats  # (replications,)
    toggled: Floats  # (replications, terms): the deviance once a term enters or leaves; NaN if it can't

    def move(self, terms: Ints) -> None:
        """Let each replication's term enter or leave; -1 leaves its model as it is."""


@dataclass(frozen=True)
class Chain:
    """Nested models: the one of size s has the first s terms of `order`. Sizes that no model has are NaN."""

    order: Ints  # (replications, largest size), ended by -1
    deviance: Floats  # (replications, sizes from 0)


def members(order: Ints, terms: int, sizes: Ints) -> Bools:
    """(replications, sizes, terms): the models that a chain's `order` gives."""
    places = np.full((len(order), terms + 1), terms)  # the last takes the -1s
    np.put_along_axis(places, order, np.arange(order.shape[1]), axis=1)
    return np.asarray(places[:, None, :-1] < sizes[:, None])


def forward(models: Neighbourhood, forced: int, largest: int) -> Chain:
    """From the forced terms, add the term that leaves the least deviance, up to `largest` terms in all."""
    count, terms = models.toggled.shape
    free, failed = np.arange(forced, terms), ~models.included[:, :forced].all(axis=1)
    order, deviance = np.tile(np.arange(largest), (count, 1)), np.full((count, largest + 1), np.nan)
    deviance[:, forced] = models.deviance
    for size in range(forced, largest):
        order[:, size] = best = lowest(models.toggled, free)
        models.move(best)
        deviance[:, size + 1] = models.deviance
    order[failed] = -1
    deviance[:, 1:][order < 0] = deviance[failed] = np.nan
    return Chain(order, deviance)


def backward(models: Neighbourhood, forced: int) -> Chain:
    """From all the terms, drop the one that leaves the least deviance, down to the forced ones."""
    count, terms = models.toggled.shape
    free, failed = np.arange(forced, terms)[::-1], ~models.included[:, :forced].all(axis=1)
    sizes = np.where(failed, -1, models.included.sum(axis=1))
    order, deviance = np.tile(np.arange(terms), (count, 1)), np.full((count, terms + 1), np.nan)
    for size in range(terms, forced, -1):
        deviance[:, size] = models.deviance
        order[:, size - 1] = worst = np.where(sizes >= size, lowest(models.toggled, free), -1)
        models.move(worst)
    deviance[:, forced] = models.deviance
    order[failed] = -1
    deviance[np.arange(terms + 1) > sizes[:, None]] = np.nan
    return Chain(order, deviance)


Score = Callable[[Floats, Floats, bool], Floats]
"""From models' deviances and their numbers of terms, both (replications, models), to scores. The lowest wins.

The flag says whether the models are the neighbours, rather than the one that the search starts from.
"""


@dataclass(frozen=True)
class Steps:
    """How a stepwise search moves."""

    adding: bool
    dropping: bool
    largest: int  # a model of more terms loses its weakest, whatever the scores
    slack: float = 0.0  # scores this close are tied
    drops_first: bool = False  # whether a drop that helps is taken even if an add would help more

    def rule(self, forced: int) -> tuple[int, bool, bool, int, float, bool]:
        """As `best_moves` takes it."""
        return forced, self.adding, self.dropping, self.largest, self.slack, self.drops_first


def stepwise(models: Neighbourhood, forced: int, score: Score, steps: Steps) -> Floats:
    """Make the best move until none lowers the score. Gives the final scores, which are NaN for a failure."""
    included = models.included.copy()
    size = included.sum(axis=1, keepdims=True, dtype=float)
    standing = np.array(score(models.deviance[:, None], size, False)[:, 0])
    sizes, moves = np.where(included, size - 1, size + 1), np.zeros(len(size), np.int64)
    rule = steps.rule(forced)
    while True:
        scores = score(models.toggled, sizes, True)
        if not best_moves(scores, models.toggled, models.included, *rule, standing, sizes, moves):
            break
        models.move(moves)
    return np.where(included[:, :forced].all(axis=1), standing, np.nan)
