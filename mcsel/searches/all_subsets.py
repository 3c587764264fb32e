"""All subsets by least squares: every one of them, or by branch and bound only those that can win."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mcsel.core.arrays import NOTHING, Bools, Floats, Ints, across
from mcsel.core.offer import Offer
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.kernels.subsets import LOSS, PATTERN, RSS, walk
from mcsel.numerics.least_squares import Factor, factorise, nested
from mcsel.numerics.subset_fits import subset_coefficients
from mcsel.numerics.tour import Tour
from mcsel.searches.each_size import Best, ListedSubsets
from mcsel.searches.least_squares import FactoredPath
from mcsel.searches.search import MAX_CANDIDATES

MAX_LISTED = MAX_CANDIDATES.bit_length() - 1  # terms whose subsets are listed
_WORTH_BOUNDING = 512  # models
_SLACK = 1 + 1e-9  # so that rounding can't put the model that set a ceiling above it
_NO_BOUNDS = np.empty((0, 0, 0))


@lru_cache(maxsize=2)
def listed(count: int) -> tuple[Bools, Ints]:
    """The subsets by size and then alphabetically, and the place among them of each pattern of `walk`."""
    patterns = np.argsort(np.bitwise_count(~np.arange(2**count, dtype=np.uint32)), kind="stable")
    kept = np.empty((2**count, count), bool)
    for j in range(count):
        kept[:, j] = patterns >> (count - 1 - j) & 1 == 0
    return kept, np.argsort(patterns)


@lru_cache(maxsize=4)
def tour_of(offer: Offer) -> Tour:
    return Tour(offer.grid.included, offer.constant)


def _strongest_first(factor: Factor, forced: int, mean: bool) -> tuple[Factor, Ints]:
    """The factor with each replication's free regressors in order of their t ratios, which makes the bounds bite."""
    inverse, k = factor.inverse()[:, forced:], factor.k
    t2 = np.einsum("rij,rj->ri", inverse, factor.r[:, :k, k]) ** 2 / np.einsum("rij,rij->ri", inverse, inverse)
    order, columns = np.argsort(-t2, axis=1), factor.r.mT
    x = np.concatenate(
        [columns[:, :forced], np.take_along_axis(columns[:, forced:k], order[..., None], axis=1)], axis=1
    )
    return factorise(x, columns[:, k], False, columns[:, -1] if mean else None), order


def _best_of_each_size(factor: Factor, free: int, largest: int, mean: bool) -> tuple[Floats, Floats, Ints, Floats]:
    """Their rss, squared distance from the mean, and step; and the least such distance among all subsets."""
    count, k, places = len(factor.y), factor.k, listed(free)[1]
    ordered, order = _strongest_first(factor, k - free, mean)
    sizes, best = np.arange(k - free, largest + 1), across(count, k + 2, PATTERN + 1)
    rss, distance = nested(ordered.z, np.full(count, k), np.arange(k + 1))
    best[:, :-1, RSS] = rss * _SLACK
    if mean:
        best[:, -1, LOSS] = distance[:, sizes].min(axis=1) * _SLACK + 1e-18 * rss[:, 0]
    no_floor = np.zeros((count, k))
    walk(ordered.r, no_floor, free, largest, places, NOTHING, NOTHING, best)
    dropped = best[:, sizes, PATTERN].astype(np.int64)[..., None] >> np.arange(free)[::-1] & 1
    patterns = (dropped << (free - 1 - order)[:, None]).sum(axis=2)  # with the regressors in their own order again
    return best[:, sizes, RSS], best[:, sizes, LOSS], places[patterns], best[:, -1, LOSS]


@dataclass(frozen=True, eq=False)
class AllSubsetsPath(ListedSubsets, FactoredPath):
    @property
    def full_model(self) -> tuple[Floats, Ints | Floats]:
        factor = self.factor
        if self.offer.grid.m[-1] == factor.k:
            return super().full_model
        size = np.array([factor.k])  # `max_terms` keeps it off the list
        return self.settled(nested(factor.z, factor.rank, size)[0], size), size

    @cached_property
    def _sums(self) -> tuple[Floats, Floats | None]:
        factor, free, grid = self.factor, self.offer.free, self.offer.grid
        rss = across(self.sample.count, len(grid))
        distance = NOTHING if self.sample.mean is None else across(*rss.shape)
        walk(factor.r, factor.floor, free, int(grid.m[-1]), listed(free)[1], rss, distance, _NO_BOUNDS)
        losses = None if self.sample.mean is None else np.divide(distance, self.n, out=distance)
        return self.settled(rss, self.offer.grid.m), losses

    @property
    def rss(self) -> Floats:
        return self._sums[0]

    def losses(self, truth: Truth) -> Floats | None:
        return self._sums[1]

    @cached_property
    def press(self) -> Floats:
        return tour_of(self.offer).errors(self.factor, self.factor.x, self.factor.y, leave_one_out=True)

    def errors_on(self, test: Sample) -> Floats:
        return tour_of(self.offer).errors(self.factor, test.design(self.offer.terms), test.y, leave_one_out=False)

    def coefficients(self, step: Ints) -> Floats:
        return subset_coefficients(self.factor.x, self.factor.y, self.offer.constant, self.independent_at(step))

    @cached_property
    def _bounds(self) -> bool:
        """It depends on the data alone, so that adding a criterion changes no other's last bits."""
        factor = self.factor
        if len(self.offer.grid) < _WORTH_BOUNDING or self.n <= factor.k:
            return False
        has_noise = factor.r[:, factor.k, factor.k] > 1e-9 * abs(self.sample.y).max(axis=1)
        return bool(((factor.rank == factor.k) & has_noise).all())  # so no model fails, and none tie

    @cached_property
    def best(self) -> Best:
        if not self._bounds:
            best, losses = self.enumerated_best(), self._sums[1]
            return best if losses is None else best._replace(losses=np.take_along_axis(losses, best.steps, axis=1))
        grid, has_mean = self.offer.grid, self.sample.mean is not None
        sizes = np.arange(grid.m[0], grid.m[-1] + 1)
        rss, distance, steps, least = _best_of_each_size(self.factor, self.offer.free, int(sizes[-1]), has_mean)
        best = Best(steps, self.settled(rss, sizes), sizes)
        return best._replace(losses=distance / self.n, least_loss=least / self.n) if has_mean else best

    def troubles(self) -> dict[str, Bools]:
        return {} if self._bounds else super().troubles()

    def least_loss(self, truth: Truth) -> Floats | None:
        return self.best.least_loss if self._bounds else super().least_loss(truth)
