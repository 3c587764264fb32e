"""The paths of searches whose terms move in groups. A model's df is its rank."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.groups import Groups
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.numerics import greedy
from mcsel.numerics.glm import Fits, Glm, fit_cost, fit_glm
from mcsel.numerics.grouped import Fitter, GroupMoves, ModelFits, independent_among
from mcsel.numerics.kernels.glm import COEFFICIENTS, SEPARATED, UNCONVERGED
from mcsel.numerics.least_squares import factorise
from mcsel.numerics.leave_one_out import nested_press
from mcsel.numerics.reduced import Reduced, reduce
from mcsel.numerics.subset_fits import subset_coefficients
from mcsel.numerics.tour import Tour
from mcsel.searches.all_subsets import tour_of
from mcsel.searches.each_size import ListedSubsets
from mcsel.searches.found import FoundPath
from mcsel.searches.groups import most_groups
from mcsel.searches.least_squares import FactoredPath
from mcsel.searches.subsets import largest_size

_MOST_WALKERS = 32
_MODELS_A_WALKER = 32


@dataclass(frozen=True, eq=False)
class GroupedPath(Path):
    @property
    def least_squares(self) -> bool:  # type: ignore[override]
        return self.likelihood == GAUSSIAN

    @property
    @abstractmethod
    def models(self) -> Bools:
        """(replications, steps, terms)."""

    @cached_property
    def x(self) -> Floats:
        return self.sample.design(self.offer.terms)

    @cached_property
    def data(self) -> Reduced:
        return reduce(self.x, self.sample.y, self.offer.constant)

    @cached_property
    def glm(self) -> Glm:
        return Glm(self.x, self.sample.y, self.offer.constant, self.likelihood)

    def fitter(self, walkers: int) -> Fitter:
        return Fitter(self.data, None if self.least_squares else self.glm, min(walkers, _MOST_WALKERS))

    @cached_property
    def fitted(self) -> ModelFits:
        """Every step."""
        return self.fitter(1 + self.models.shape[1] // _MODELS_A_WALKER).fit(self.models)

    def troubles(self) -> dict[str, Bools]:
        found, status = super().troubles(), self.fitted.status
        if self.least_squares:
            return found
        return found | {"unconverged": status == UNCONVERGED, "boundary": status == SEPARATED}

    def separated(self, step: Ints) -> Bools | bool:
        return not self.least_squares and self.fitted.status[np.arange(len(step)), step] == SEPARATED

    @cached_property
    def df(self) -> Ints:
        return self.fitted.rank + self.offer.constant

    @cached_property
    def rss(self) -> Floats:
        return np.where(self.df < self.n, self.fitted.deviance, np.nan)

    def terms_at(self, step: Ints) -> Bools:
        return self.models[np.arange(len(step)), step]

    def independent_at(self, step: Ints) -> Bools:
        return independent_among(self.data, self.terms_at(step))

    def coefficients(self, step: Ints) -> Floats:
        data, kept = (self.x, self.sample.y, self.offer.constant), self.independent_at(step)
        if self.least_squares:
            return subset_coefficients(*data, kept)
        return fit_glm(*data, self.likelihood, kept).coefficients

    @property
    def null_variance(self) -> Floats:
        return self.data.null_variance(self.n - self.offer.constant)

    @cached_property
    def full_model(self) -> tuple[Floats, Ints]:
        full = self.fitter(1).fit(np.ones((self.sample.count, 1, len(self.offer.terms)), bool))
        return full.deviance, full.rank + self.offer.constant

    def press_of(self, models: Bools) -> Floats:
        press = np.empty(models.shape[:2])
        for step in range(models.shape[1]):
            included = independent_among(self.data, models[:, step])
            sizes = included.sum(axis=1)
            order = np.argsort(~included, axis=1, kind="stable")[:, : sizes.max()]
            press[:, step] = nested_press(self.x, self.sample.y, self.offer.constant, order)[range(len(sizes)), sizes]
        return press

    @cached_property
    def press(self) -> Floats:
        return np.where(np.isnan(self.rss), np.nan, self.press_of(self.models))


@lru_cache(maxsize=4)
def _quickest_tour(offer: Offer) -> tuple[Tour, Ints]:
    """With its order of the terms: the largest groups first, where they are dropped least often.

    That changes which of some collinear terms is left out, and so serves only where that makes no difference.
    """
    assert offer.groups is not None
    group = offer.groups.of_term + 1  # the forced terms are group 0
    sizes = np.bincount(group)[group]
    order = np.argsort(group, kind="stable") if offer.chain else np.lexsort([group, -sizes, group > 0])
    return Tour(offer.grid.included[:, order], offer.constant), order


@dataclass(frozen=True, eq=False)
class _ListedPath(GroupedPath, ListedSubsets):
    @property
    def models(self) -> Bools:
        listed = self.offer.grid.included
        return np.broadcast_to(listed, (self.sample.count, *listed.shape))

    def independent_at(self, step: Ints) -> Bools:
        terms = self.terms_at(step)
        of_full_rank = self.fitted.rank[np.arange(len(step)), step] == terms.sum(axis=1)
        return terms if of_full_rank.all() else super().independent_at(step)

    def by_size(self) -> Path:
        return self if self.offer.chain else super().by_size()


@dataclass(frozen=True, eq=False)
class ListedGroups(_ListedPath, FactoredPath):  # type: ignore[override]
    """By least squares."""

    @cached_property
    def fitted(self) -> ModelFits:
        tour, order = _quickest_tour(self.offer)
        rss, rank = tour.fits(factorise(self.x[:, order], self.sample.y, self.offer.constant))
        return ModelFits.by_least_squares(self.without_rounding(rss), rank)

    @cached_property
    def press(self) -> Floats:
        press = tour_of(self.offer).errors(self.factor, self.x, self.sample.y, leave_one_out=True)
        return np.where(np.isnan(self.rss), np.nan, press)

    def errors_on(self, test: Sample) -> Floats:
        return tour_of(self.offer).errors(self.factor, test.design(self.offer.terms), test.y, leave_one_out=False)


@dataclass(frozen=True, eq=False)
class ListedGlmGroups(_ListedPath):
    @cached_property
    def _kept(self) -> Bools:
        """(replications, steps, terms). Least squares tells which terms are independent, whatever the family."""
        return tour_of(self.offer).independent(factorise(self.x, self.sample.y, self.offer.constant))

    @cached_property
    def _fits(self) -> Fits:
        count, steps, terms = self._kept.shape
        return self.glm.fit_from_full(np.arange(count).repeat(steps), self._kept.reshape(-1, terms), COEFFICIENTS)

    @cached_property
    def fitted(self) -> ModelFits:
        return ModelFits.of_glm(self._fits, self._kept)

    def independent_at(self, step: Ints) -> Bools:
        return self._kept[np.arange(len(step)), step]

    def averaged(self, weights: Floats) -> Floats:
        """As `GlmPath.averaged`."""
        return self.glm.averaged([self._fits.coefficients.reshape(*weights.shape, -1)], weights)


@dataclass(frozen=True, eq=False)
class _FoundGroups(GroupedPath, FoundPath):
    def through(self, included: Bools) -> tuple[Path, Ints]:
        return _KnownGroups(self.sample, self.offer, included[:, None]), np.zeros(len(included), np.int64)


@dataclass(frozen=True, eq=False)
class _KnownGroups(_FoundGroups):
    known: Bools

    @property
    def models(self) -> Bools:
        return self.known


@dataclass(frozen=True, eq=False)
class GreedyGroups(_FoundGroups):
    """Step s has the forced terms and s groups. The move is the best for each coefficient that it adds or drops."""

    max_terms: int | None
    backward: bool

    @property
    def groups(self) -> Groups:
        assert self.offer.groups is not None
        return self.offer.groups

    @property
    def reachable(self) -> int:
        return most_groups(self.groups, self.max_terms)

    @property
    def room(self) -> int:
        """For terms, however many groups they are."""
        return largest_size(self.n, self.offer, None)

    def moves(self, adding: bool, dropping: bool) -> GroupMoves:
        return GroupMoves(self.fitter(len(self.groups) + 1), self.groups, self.sample.count, adding, dropping)

    @cached_property
    def _entered(self) -> Ints:
        moves = self.moves(not self.backward, self.backward)
        steps = min(self.reachable, self.room)
        chain = greedy.backward(moves, 0) if self.backward else greedy.forward(moves, 0, steps)
        return chain.order[:, : self.reachable]

    @cached_property
    def models(self) -> Bools:
        return self.groups.terms(greedy.members(self._entered, len(self.groups), np.arange(self.reachable + 1)))

    @cached_property
    def rss(self) -> Floats:
        reached = np.arange(self.reachable + 1) <= (self._entered >= 0).sum(axis=1, keepdims=True)
        return np.where(reached & (self.fitted.rank <= self.room) & (self.df < self.n), self.fitted.deviance, np.nan)


def grouped_path(sample: Sample, offer: Offer, strategy: str, max_terms: int | None) -> Path:
    if offer.listed is None:
        return GreedyGroups(sample, offer, max_terms, strategy == "backward")
    return ListedGroups(sample, offer) if offer.likelihood == GAUSSIAN else ListedGlmGroups(sample, offer)


def grouped_cost(n: int, offer: Offer, groups: Groups) -> float:
    """The nanoseconds that the fits take. One by least squares is a group or a few from the last."""
    terms = len(offer.terms)
    group_size = terms / max(len(groups), 1)
    if offer.listed is None:
        models, each = len(groups) ** 2, 3 * group_size * (300 + terms**2)
    else:
        models, each = len(offer.listed), 30 + 10 * group_size**2
    return models * (each if offer.likelihood == GAUSSIAN else each + fit_cost(n, terms))


def grouped_copies(offer: Offer) -> int:
    """How many times as many numbers a path holds with groups as without."""
    if offer.listed is None:
        return _MOST_WALKERS
    return 2 if offer.likelihood == GAUSSIAN else len(offer.terms) + 2  # ranks; or each model's coefficients
