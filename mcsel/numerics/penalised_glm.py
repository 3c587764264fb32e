"""Penalties on a logistic or Poisson likelihood.

The regressors are in standard units and y in its own. The intercept is fitted as one more term, in y's place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.likelihood import POISSON
from mcsel.numerics.kernels.glm_path import SEPARATED, TRACE, glm_path
from mcsel.numerics.kernels.lanes import WIDTH
from mcsel.numerics.kernels.standardise import CENTRE, NORM, SCALE
from mcsel.numerics.kernels.vectors import aligned, padded
from mcsel.numerics.penalties import PILOT_RIDGE, Penalty, Slopes, every_term
from mcsel.numerics.standardised import Standardised, every_row, gathered, without

_MOST_SLOPES = 2500  # at one λ; a fit that needs more fails

_PROHIBITIVE = 1e100  # a weight that keeps a regressor out
_LEAST_SHARE = 1e-6  # of one event, from which the intercept starts where there is none


@dataclass(frozen=True)
class WithOutcomes(Standardised):
    """Its last column is the intercept's, or else zeros."""

    outcomes: Floats  # (replications, a padded length)

    def among(self, columns: Floats) -> "WithOutcomes":
        """The same rows with other columns, whose slopes stay in the units that they come in."""
        about = np.repeat(np.linalg.norm(columns, axis=2)[:, None], self.about.shape[1], axis=1)
        return replace(self, columns=np.ascontiguousarray(columns), about=about)


def _without(rows: Floats, start: int, stop: int, intercept: bool, free: Bools) -> WithOutcomes:
    data = without(rows, start, stop, intercept, free, gram=False)
    outcomes = np.zeros(data.columns[:, -1].shape)
    outcomes[:, :start], outcomes[:, start : data.n] = rows[:, -1, :start], rows[:, -1, stop:]
    data.columns[:, -1, : data.n] = intercept / sqrt(data.n)
    data.about[:, [CENTRE, SCALE, NORM], -1] = 0.0, 1.0, intercept
    return WithOutcomes(data.columns, False, data.about, data.n, outcomes)


def _by_column(slopes: Slopes) -> Floats:
    """(replications, columns, padded steps), with the intercept last."""
    count, columns = slopes.terms.shape
    out = np.zeros((count, columns + 1, slopes.values.shape[2]))  # one more takes the empty places
    out[np.arange(count)[:, None], slopes.terms] = slopes.values
    return out[:, :-1]


def _one_point(count: int, value: float) -> Floats:
    return np.tile([value] + [np.nan] * (WIDTH - 1), (count, 1))


@dataclass(frozen=True)
class GlmPenalty(Penalty):
    def standardise(self, x: Floats, y: Floats, intercept: bool) -> Standardised:
        return _without(gathered(x, y, every_row(y)), 0, 0, intercept, self.free_among(x.shape[1]))

    def training_sets(
        self, x: Floats, y: Floats, order: Ints, folds: Sequence[tuple[int, int]], intercept: bool
    ) -> Iterator[Standardised]:
        rows, free = gathered(x, y, order), self.free_among(x.shape[1])
        return (_without(rows, start, stop, intercept, free) for start, stop in folds)

    def slopes(
        self, data: Standardised, weights: Floats, grid: Floats, max_terms: int | None = None, traced: bool = False
    ) -> Slopes:
        traced &= self.l1_ratio == 0
        assert isinstance(data, WithOutcomes)
        if self.l1_ratio == 0 and data.regressors > data.columns.shape[2] + len(self.free):
            return self._rotated(data, weights, grid, traced)
        return self._solve(data, np.arange(len(grid)), weights, grid, max_terms, traced)

    def unpenalised(self, data: Standardised, terms: Ints, support: Bools) -> Slopes:
        """Each run of steps with the same regressors is fitted once."""
        assert isinstance(data, WithOutcomes)
        fresh = np.ones(support[:, 0].shape, bool)
        fresh[:, 1:] = (support[..., 1:] != support[..., :-1]).any(axis=1)
        sources, steps = np.nonzero(fresh)
        intercept_last = np.roll(terms, -1, axis=1)
        own = data.among(data.columns[np.arange(len(terms))[:, None], intercept_last])
        fits = self._maximum_likelihood(own, np.ascontiguousarray(sources), support[sources, 1:, steps])
        run = np.cumsum(fresh).reshape(fresh.shape) - 1
        assert fits.separated is not None
        return Slopes(terms, np.roll(_by_column(fits)[..., 0], 1, axis=1)[run].mT, separated=fits.separated[run, 0])

    def _pilot(self, data: Standardised, weights: Floats) -> Floats:
        """By maximum likelihood where that exists, and otherwise by ridge."""
        assert isinstance(data, WithOutcomes)
        count = len(weights)
        ridge = GlmPenalty(0.0, free=self.free, likelihood=self.likelihood)
        pilot = _by_column(ridge.slopes(data, weights, _one_point(count, PILOT_RIDGE)))[..., 0]
        if data.regressors < data.n:
            full = self._maximum_likelihood(data, np.arange(count), np.ones(weights.shape, bool))
            assert full.separated is not None
            best = _by_column(full)[..., 0]
            pilot = np.where(full.separated[:, :1] | np.isnan(best[:, -1:]), pilot, best)
        return pilot[:, :-1]

    def _first_gradients(self, data: Standardised) -> Floats:
        assert isinstance(data, WithOutcomes)
        count = len(data.columns)
        own = data.among(data.columns[:, [*self.free, data.regressors]])
        fit = self._maximum_likelihood(own, np.arange(count), np.ones((count, len(self.free)), bool))
        predictor = sqrt(data.n) * (_by_column(fit)[..., :1] * own.columns).sum(axis=1)
        residuals = (data.outcomes - self.likelihood.mean(predictor)) / sqrt(data.n)
        return np.vecdot(data.columns[:, :-1], residuals[:, None])

    def _maximum_likelihood(self, data: WithOutcomes, sources: Ints, included: Bools) -> Slopes:
        """A path of one step, with no penalty on the `included` regressors and a prohibitive one on the others.

        `numerics/glm.py` finds the same fits, but every penalised study would then compile a second large kernel.
        """
        lasso = GlmPenalty(likelihood=self.likelihood)
        return lasso._solve(data, sources, np.where(included, 0.0, _PROHIBITIVE), _one_point(len(sources), 1.0))

    def _rotated(self, data: WithOutcomes, weights: Floats, grid: Floats, traced: bool) -> Slopes:
        """A ridge's slopes lie in the span of the rows, so it needs no more columns than there are rows."""
        factors = np.where(weights > 0, weights, np.inf)[..., None] ** -0.5
        basis, columns = np.linalg.qr(np.nan_to_num(data.columns[:, :-1] * factors))
        kept, (count, size, _) = [*self.free, data.regressors], columns.shape
        own = data.among(np.concatenate([columns, data.columns[:, kept]], axis=1))
        penalised = np.tile(np.arange(own.regressors) < size, (count, 1))
        fits = self._solve(own, np.arange(count), penalised.astype(float), grid, traced=traced)
        found, slopes = _by_column(fits), np.empty((count, data.regressors + 1, grid.shape[1]))
        slopes[:, :-1] = factors * basis @ found[:, :size]
        slopes[:, kept] = found[:, size:]
        slopes[data.norms == 0] *= 0.0
        terms = np.column_stack([every_term(data), np.full(count, data.regressors)])
        return replace(fits, terms=terms, values=slopes)

    def _solve(
        self,
        data: WithOutcomes,
        sources: Ints,
        weights: Floats,
        grid: Floats,
        max_terms: int | None = None,
        traced: bool = False,
    ) -> Slopes:
        (count, p), n, length = weights.shape, data.n, data.columns.shape[2]
        events = np.maximum(data.outcomes.sum(axis=1), _LEAST_SHARE)
        others = n if self.likelihood == POISSON else np.maximum(n - events, _LEAST_SHARE)
        levels = np.log(events / others) * data.norms[:, -1]
        most = min(p + 1, _MOST_SLOPES + 1, 2 * length if self.l1_ratio == 1 else p + 1)
        terms, values = np.full((count, p + 1), -1), aligned((count, p + 1, grid.shape[1]))
        notes = np.zeros((count, 1 + traced, grid.shape[1]))
        with_intercept = np.column_stack([weights, np.zeros(count)])
        enough = p if max_terms is None else min(max_terms + len(self.free), p)
        design, factor = aligned((most, length)), aligned((most + 1, padded(most) + 2 * WIDTH))
        glm_path(
            data.columns, data.outcomes, n, self.likelihood == POISSON, data.norms,
            sources, with_intercept, levels, grid, self.l1_ratio, self.knee, self.gamma, enough,
            design, factor, terms, values, notes,
        )  # fmt: skip
        return Slopes(terms, values, notes[:, TRACE] if traced else None, notes[:, SEPARATED] > 0)
