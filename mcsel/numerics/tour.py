"""Least squares on any list of models, visited in an order in which each shares most of its work with the last."""

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints, across
from mcsel.numerics.kernels import tour as kernels
from mcsel.numerics.kernels.lanes import arena
from mcsel.numerics.kernels.subsets import CHUNK
from mcsel.numerics.least_squares import Factor
from mcsel.numerics.subset_fits import restore_origin


class Tour:
    """Of distinct models. Results are (replications, models), in the list's own order.

    The later a term, the more often it is dropped. One that is collinear with a model's earlier terms is left out of
    that model's fit.
    """

    def __init__(self, included: Bools, constant: bool) -> None:
        count, self._k = len(included), constant + included.shape[1]
        kept = np.zeros((count, self._k + 1), bool)  # the last is in no model, so that every model has an end
        kept[:, :constant], kept[:, constant:-1] = True, included
        self._places = np.lexsort(~np.packbits(kept, axis=1).T[::-1])  # alphabetical, with kept before dropped
        self._kept = kept = kept.take(self._places, axis=0)
        self._starts = np.append(0, (kept[1:] != kept[:-1]).argmax(axis=1))
        ends = np.where(kept.any(axis=1), self._k + 1 - kept[:, ::-1].argmax(axis=1), 0)
        self._stops = np.maximum(ends, self._starts)
        runs = np.count_nonzero(kept[:, :-1] > kept[:, 1:], axis=1)
        self._buffers = int(runs.max()) + 2  # the first factor, one for each run of drops, and a spare

    def _arguments(self, factor: Factor) -> tuple[Floats, Floats, Bools, Ints, Ints, Ints, Floats, int]:
        """Those that all the kernels start with."""
        size = self._k + 1
        route = self._kept, self._starts, self._stops, self._places
        return factor.r[:, :size, :size], factor.floor, *route, arena(self._buffers * size * size), self._buffers

    def _residual_sums(self, factor: Factor, members: Bools) -> tuple[Floats, Floats]:
        rss, ranks = across(len(factor.y), len(self._places)), across(len(factor.y), len(self._places))
        kernels.residual_sums(*self._arguments(factor), rss, ranks, members)
        return rss, ranks

    def fits(self, factor: Factor) -> tuple[Floats, Ints]:
        """The rss, and how many terms are independent."""
        rss, ranks = self._residual_sums(factor, np.empty((0, 0), bool))
        return rss, ranks.astype(np.int64) - factor.constant

    def independent(self, factor: Factor) -> Bools:
        """(replications, models, terms): which they are."""
        members = np.zeros((len(factor.y), len(self._places), self._k), bool)
        self._residual_sums(factor, members.reshape(len(members), -1))
        return members[..., factor.constant :]

    def errors(self, factor: Factor, x: Floats, y: Floats, leave_one_out: bool) -> Floats:
        """The sums of squared errors in predicting these rows, which are the fitted ones if `leave_one_out`."""
        forks = np.zeros(self._k + 1, bool)
        forks[self._starts[1:]] = True
        buffers = int(np.count_nonzero(self._kept & forks, axis=1).max()) + 1
        room = forks, arena(buffers * (self._k + 2) * (CHUNK + 1)), buffers
        out = across(len(y), len(self._places))
        kernels.prediction_errors(*self._arguments(factor), *room, factor.x, factor.y, x, y, leave_one_out, out)
        return out

    def average(self, factor: Factor, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of the coefficients, with an intercept first; and each term's share of the weight."""
        k, constant = self._k, factor.constant
        sums = np.zeros((len(weights), 2, k + 1))
        kernels.weighted_sums(*self._arguments(factor), weights, sums)
        means = sums[..., :k] / sums[:, kernels.WEIGHTS, k, None, None]
        coefficients = np.zeros((len(weights), 1 + factor.x.shape[1]))
        coefficients[:, 1 - constant :] = means[:, kernels.COEFFICIENTS]
        restore_origin(factor, coefficients)
        return coefficients, means[:, kernels.WEIGHTS, constant:]
