"""An estimator's results in fixed rows, though each replication may have had its own model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.forecast import quantile
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.offer import Offer
from mcsel.core.terms import Role, Term, Terms, constant_name, lag_terms, orders, term_names
from mcsel.core.truth import Truth
from mcsel.estimators.problem import Problem, forecast
from mcsel.estimators.table import Estimator


@lru_cache(maxsize=128)  # every batch asks
def _true_values(truth: Truth, terms: Terms, offer: Offer | None) -> Floats:
    values = truth.values(terms)
    lags = np.array([False, *(term.role != Role.REGRESSOR for term in terms)])
    if truth.series and offer is not None and not truth.has_coefficients_of(offer.terms):
        values[lags] = np.nan
    if not truth.series and sum(lags) == 1 and len(truth.ar) > 1:
        variance, covariance = truth.errors.autocovariances(2)
        values[-1] = covariance / variance  # what an AR(1) fitted to more aims at
    return values


@dataclass(frozen=True)
class Layout:
    """The rows are the constant and then the terms."""

    estimator: Estimator
    terms: Terms
    truth: Truth
    offer: Offer | None  # of the selector that the estimator comes after

    @classmethod
    def of(cls, estimator: Estimator, truth: Truth, offer: Offer | None) -> "Layout":
        terms, (p, q) = set(truth.terms), truth.stated_orders
        if offer is not None:
            longest_ar, longest_ma = orders(offer.terms)
            terms, p, q = terms | set(offer.mean_terms), max(p, longest_ar), max(q, longest_ma)
        lags = lag_terms(*estimator.orders(p, q, truth.series))
        return cls(estimator, (*sorted(terms), *lags), truth, offer)

    def __len__(self) -> int:
        return 1 + len(self.terms)

    @property
    def names(self) -> list[str]:
        return [constant_name(self.truth.series), *term_names(self.terms, self.truth.series)]

    def true_values(self) -> Floats:
        return _true_values(self.truth, self.terms, self.offer).copy()

    def places(self, problem: Problem) -> Ints:
        lags = lag_terms(*self.estimator.orders(problem.p, problem.q, problem.series))
        rows = [1 + self.terms.index(term) for term in problem.terms + lags]
        return np.array([0, *rows] if problem.constant else rows, int)


@dataclass(frozen=True)
class Estimates:
    """Arrays are (rows of the layout, replications). A dropped term is 0 with no width; a failure is NaN."""

    layout: Layout
    values: Floats
    se: Floats
    half_width: Floats
    selected: Bools
    flags: Bools  # (unconverged and boundary, replications)
    forecast_errors: Floats  # (horizons, replications)


def _fill(out: Estimates, rows: Ints, problem: Problem, level: float, horizons: tuple[int, ...]) -> None:
    estimate = out.layout.estimator.estimate(problem)
    values, se = estimate.coefficients, estimate.se
    if estimate.arma is not None and estimate.arma_se is not None:
        values, se = np.hstack([values, estimate.arma]), np.hstack([se, estimate.arma_se])
    fitted = np.isfinite(values).all(axis=1) & np.isfinite(estimate.variance)
    kept = rows[fitted]
    out.values[:, kept] = out.se[:, kept] = 0.0
    where = np.ix_(out.layout.places(problem), kept)
    out.values[where], out.se[where], out.selected[where] = values[fitted].T, se[fitted].T, True
    for lag in problem.skipped:
        out.selected[1 + out.layout.terms.index(Term(Role.AR, lag)), kept] = False
    out.half_width[:, kept] = out.se[:, kept] * quantile(level, estimate.df)
    counted = fitted | (problem.likelihood != GAUSSIAN)  # a separated GLM has no estimate, and its flag says why
    for i, flag in enumerate((estimate.unconverged, estimate.boundary)):
        out.flags[i, rows] = False if flag is None else flag & counted
    if future := problem.sample.future:
        errors = future.y - forecast(problem, estimate, future)
        out.forecast_errors[:, kept] = errors[fitted][:, np.array(horizons) - 1].T


def estimate_all(
    layout: Layout, problems: Iterable[tuple[Ints, Problem]], count: int, level: float, horizons: tuple[int, ...]
) -> Estimates:
    """Each problem comes with its places among `count` replications. Those in none have failed."""
    shape = len(layout), count
    out = Estimates(
        layout,
        values=np.full(shape, np.nan),
        se=np.full(shape, np.nan),
        half_width=np.full(shape, np.nan),
        selected=np.zeros(shape, bool),
        flags=np.zeros((2, count), bool),
        forecast_errors=np.full((len(horizons), count), np.nan),
    )
    for rows, problem in problems:
        _fill(out, rows, problem, level, horizons)
    return out
