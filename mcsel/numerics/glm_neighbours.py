"""The `Neighbourhood` of a GLM. Of the drops, and of the adds, only those that may be the best are fitted."""

from dataclasses import replace

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.likelihood import BINOMIAL, Likelihood
from mcsel.numerics.glm import NO_GUIDES, Fits, Glm
from mcsel.numerics.kernels.glm import BOUND, BOUNDED, COEFFICIENTS, COVARIANCE, DEVIANCE, FITTED, UNCONVERGED
from mcsel.numerics.minimum import lowest

_MARGIN = 0.99  # for the covariance's own error


def _least_rises(found: Fits) -> Floats:
    """How much the deviance must rise when each term leaves; NaN where the fit is no maximum to tell that.

    Moving a predictor by r shrinks its weight by at most e^r, and so the rise falls short of the Wald statistic z²
    by a factor that depends only on z times the largest standard error of a predictor.
    """
    wald = found.coefficients[:, 1:] ** 2 / np.diagonal(found.covariance, axis1=1, axis2=2)[:, 1:]
    rises = _MARGIN * wald / (1 + np.sqrt(wald) * found.spread[:, None] / 2)
    return np.where((found.status == FITTED)[:, None], rises, np.nan)


class GlmNeighbours:
    """In `toggled`, a model that can't be the best of its size has only a lower bound, unless all are `exact`."""

    def __init__(self, data: Glm, forced: int, adding: bool, dropping: bool, exact: bool = False) -> None:
        """Start with all the terms if `dropping`, or else the forced ones, but for those that are collinear."""
        count, terms = data.count, data.terms
        self._data, self._exact, self._adding, self._dropping = data, exact, adding, dropping
        self._forced, self._free = forced, np.arange(forced, terms)
        self.included: Bools = np.tile(np.arange(terms) < (terms if dropping else forced), (count, 1))
        self.deviance: Floats = np.empty(count)
        self.toggled: Floats = np.empty((count, terms))
        self._starts = np.full((count, 1 + terms), np.nan)
        self._tried, self._tried_starts = np.full(count, -1), self._starts.copy()  # the last neighbour to be fitted
        self._guides = np.zeros((count, 1 + terms, 1 + terms)) if dropping else NO_GUIDES
        rows = np.arange(count)
        found = data.full if dropping else self._fit(rows, -1, COEFFICIENTS)
        self.included &= ~np.isnan(found.coefficients[:, 1:])
        self._arrive(rows, found)

    def _fit(self, rows: Ints, toggled: Ints | int, wanted: int, detailed: bool = False) -> Fits:
        return self._data.fit(
            rows, self.included, wanted, rows,
            toggled=toggled, starts=self._starts, start=rows, guides=self._guides, detailed=detailed,
        )  # fmt: skip

    def _try(self, rows: Ints, terms: Ints, wanted: int) -> Bools:
        """Fit these neighbours into `toggled`. Gives which are still only bounds."""
        found = self._fit(rows, terms, wanted, detailed=wanted == DEVIANCE and not self._exact)
        if len(found.coefficients):
            self._tried[rows], self._tried_starts[rows] = terms, found.starts
        self.toggled[rows, terms] = np.where(found.collinear, np.nan, found.deviance)
        return np.asarray((found.status == BOUNDED) | (wanted == BOUND and self._data.likelihood.firth))

    def _arrive(self, rows: Ints, found: Fits) -> None:
        """At these fits. Bound every neighbour, for nothing where that can be done, and then settle the best."""
        self.deviance[rows], self._starts[rows] = found.deviance, found.starts
        inside = self.included[rows]
        movable = np.where(inside, self._dropping, self._adding)
        movable[:, : self._forced] = False
        bounds = np.where(inside | (found.deviance > 0)[:, None], np.nan, 0.0)  # nothing improves on an exact fit
        if self._dropping:
            self._guides[rows] = found.covariance
            if not self._data.likelihood.firth:
                bounds = np.where(inside, found.deviance[:, None] + _least_rises(found), bounds)
        self.toggled[rows] = np.where(movable, bounds, np.nan)
        rough = movable & ~np.isnan(bounds) & (not self._exact)  # which are only bounds
        places, terms = np.nonzero(movable & ~rough)
        rough[places, terms] = self._try(rows[places], terms, DEVIANCE if self._exact else BOUND)
        if self._dropping:
            self._settle(rows, inside, rough, self._free[::-1])
        if self._adding:
            self._settle(rows, ~inside, rough, self._free)

    def _settle(self, rows: Ints, among: Bools, rough: Bools, order: Ints) -> None:
        """Fit the lowest, until the lowest is no mere bound."""
        places = np.arange(len(rows))
        while len(places) and len(order):
            best = lowest(np.where(among[places], self.toggled[rows[places]], np.nan), order)
            unsure = (best >= 0) & rough[places, best]
            places, best = places[unsure], best[unsure]
            rough[places, best] = self._try(rows[places], best, DEVIANCE)

    def move(self, terms: Ints) -> None:
        rows = np.flatnonzero(terms >= 0)
        fitted = rows[self._tried[rows] == terms[rows]]
        self._starts[fitted], self._tried[:] = self._tried_starts[fitted], -1
        found = self._fit(rows, terms[rows], COVARIANCE if self._dropping else COEFFICIENTS)
        self.included[rows, terms[rows]] ^= True
        self._arrive(rows, found)


def least_excess(x: Floats, mean: Floats, constant: bool, likelihood: Likelihood) -> Floats:
    """For each term, a deviance from the true mean that no model without it gets below, whatever its coefficients."""
    data = Glm(x, mean, constant, replace(likelihood, firth=False), checked=False)
    rows, terms = np.indices(x.shape[:2]).reshape(2, -1)
    everything, full = np.ones((len(mean), data.terms), bool), data.full
    found = data.fit(
        rows, everything, BOUND, rows, toggled=terms, starts=full.starts, start=rows, guides=full.covariance
    )
    bounds = np.where(found.status == UNCONVERGED, 0.0, found.deviance).reshape(x.shape[:2])
    if likelihood.name == BINOMIAL.name:  # less twice the entropy
        bounds += likelihood.deviance(mean, np.zeros(1))[:, None] - 2 * data.n * np.log(2)
    return np.maximum(bounds, 0.0)
