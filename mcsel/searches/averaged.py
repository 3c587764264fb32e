"""The weighted average of all the fits of a path."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Bools, Floats
from mcsel.core.fit import Fit
from mcsel.core.path import Path
from mcsel.searches.all_subsets import AllSubsetsPath, tour_of
from mcsel.searches.dynamic import with_mean
from mcsel.searches.glm_paths import GlmPath, PolynomialGlmPath
from mcsel.searches.grouped import ListedGlmGroups, ListedGroups
from mcsel.searches.lag_subsets import LagSubsetsPath


@dataclass(frozen=True, eq=False)
class Averaged:
    """All is NaN for a replication in which no step has any weight."""

    path: Path
    weights: Floats  # (replications, steps), on any scale

    @cached_property
    def _in_one_pass(self) -> tuple[Floats, Floats] | None:
        """The coefficients and the shares, for listed subsets by least squares."""
        path = self.path.regressions if isinstance(self.path, LagSubsetsPath) else self.path
        if isinstance(path, AllSubsetsPath | ListedGroups):
            return tour_of(path.offer).average(path.factor, self.weights)
        return None

    def of(self, values: Callable[[Fit], Floats | Bools], width: int) -> Floats:
        """The average of `width` numbers that each fit gives for each replication."""
        sums, total = np.zeros((len(self.weights), width)), np.zeros((len(self.weights), 1))
        for step in np.flatnonzero(self.weights.any(axis=0)).tolist():
            weight = self.weights[:, step, None]
            sums += np.where(weight > 0, weight * values(self.path.fit(step)), 0.0)  # a failed fit's are NaN
            total += weight
        return sums / total

    def _with_intercept(self, fit: Fit) -> Floats:
        """An autoregression's forecasts are linear in its intercept, and not in its mean."""
        found = fit.coefficients.copy()
        if self.path.offer.series:
            found[:, 0] *= 1 - found[:, 1:].sum(axis=1)
        return found

    @cached_property
    def coefficients(self) -> Floats:
        """As `Fit.coefficients`."""
        path, offer = self.path, self.path.offer
        if isinstance(path, GlmPath | ListedGlmGroups) and not isinstance(path, PolynomialGlmPath):  # all are at hand
            return path.averaged(np.ascontiguousarray(self.weights))
        found = self._in_one_pass[0] if self._in_one_pass else self.of(self._with_intercept, 1 + len(offer.terms))
        return with_mean(found, constant=True) if offer.series else found

    @cached_property
    def shares(self) -> Floats:
        """Each term's share of the weight: that of the models that have it."""
        if self._in_one_pass:
            return self._in_one_pass[1]
        offer, weights = self.path.offer, np.ascontiguousarray(self.weights)  # so that each row is summed alike
        if offer.listed is None:
            return self.of(lambda fit: fit.structures.included[fit.index], len(offer.terms))
        sums = np.zeros((len(weights), len(offer.terms)))
        for term, having in enumerate(offer.listed.T):
            sums[:, term] = weights.compress(having, axis=1).sum(axis=1)
        return sums / weights.sum(axis=1, keepdims=True)
