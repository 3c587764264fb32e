"""Logistic and Poisson regressions, of any subsets of a batch's regressors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.likelihood import BINOMIAL, Likelihood
from mcsel.numerics.kernels import glm as kernels
from mcsel.numerics.kernels.glm import (
    BOUND,
    COEFFICIENTS,
    COLLINEAR,
    COVARIANCE,
    EVERY_DIGIT,
    FITTED,
    SEPARATED,
    UNCONVERGED,
)
from mcsel.numerics.kernels.glm_steps import LOG_Y, Y
from mcsel.numerics.kernels.vectors import aligned, padded

NO_GUIDES = np.empty((0, 0, 0))
_PRIOR_EVENTS = 0.1  # so that the intercept's start is finite where there is no event
_MOST_GUIDED = 50  # terms
_NARROW = 64  # coefficients, for all of which it is cheaper to make room than to find the largest model


@dataclass(frozen=True)
class Fits:
    """A row for each fit. Coefficients have the intercept first, and 0 for what is left out."""

    deviance: Floats  # under separation, its infimum
    status: Ints
    coefficients: Floats  # under separation, where the deviance came within 1e-9 of that
    covariance: Floats  # the inverse of the information
    spread: Floats  # the largest standard error of a row's predictor

    @property
    def separated(self) -> Bools:
        return np.asarray(self.status == SEPARATED)

    @property
    def unconverged(self) -> Bools:
        return np.asarray(self.status == UNCONVERGED)

    @property
    def collinear(self) -> Bools:
        return np.asarray(self.status == COLLINEAR)

    @property
    def starts(self) -> Floats:
        """For fitting the models nearby. Those of a separated fit are too far out."""
        usable = (self.status == FITTED) | (self.status == kernels.BOUNDED)
        return np.where(usable[:, None], self.coefficients, np.nan)


class Glm:
    """A batch of data sets, ready to be fitted. Its coefficients are those of the centred regressors."""

    def __init__(self, x: Floats, y: Floats, constant: bool, likelihood: Likelihood, checked: bool = True) -> None:
        if checked:
            likelihood.check(y)
        count, terms, n = x.shape
        self.count, self.terms, self.n = count, terms, n
        self.constant, self.likelihood, self._binomial = constant, likelihood, likelihood.name == BINOMIAL.name
        self._columns = aligned((count, 1 + terms, padded(n)))
        self._columns[:, 0] = 1.0
        self._columns[..., n:] = 0.0
        self.centres = np.einsum("rjt->rj", x) / n if constant else np.zeros((count, terms))
        np.subtract(x, self.centres[..., None], out=self._columns[:, 1:, :n])
        self._outcomes = np.zeros((count, 2, padded(n)))
        self._outcomes[:, Y, :n] = y
        if not self._binomial:
            self._outcomes[:, LOG_Y, :n] = np.log(np.where(y > 0, y, 1.0))
        events = y.sum(axis=1, keepdims=True) + _PRIOR_EVENTS
        self._levels = np.log(events / (n + 2 * _PRIOR_EVENTS - events if self._binomial else n))

    def fit(
        self,
        source: Ints,
        included: Bools,
        wanted: int,
        model: Ints | None = None,
        *,
        toggled: Ints | int = -1,
        starts: Floats | None = None,
        start: Ints | int = 0,
        guides: Floats = NO_GUIDES,
        detailed: bool = False,
    ) -> Fits:
        """Fit i has the data `source[i]` and the terms `included[model[i]]`, but for `toggled[i]`.

        It begins at `starts[start[i]]`, adjusted for the terms that it lacks by its data's covariance in `guides`.
        A `BOUND` is at most the deviance of any coefficients, and so of Firth's. `detailed` adds the coefficients at
        which a `BOUND` or `DEVIANCE` ends, or the covariance to `EVERY_DIGIT`.
        """
        count, k = len(source), 1 + self.terms
        jobs = np.empty((4, count), np.int64)
        jobs[kernels.SOURCE], jobs[kernels.START], jobs[kernels.TOGGLED] = source, start, toggled
        jobs[kernels.MODEL] = np.arange(count) if model is None else model
        widest = k if len(guides) or k <= _NARROW else 2 + int(included.sum(axis=1).max(initial=0))
        with_coefficients = count if wanted >= COEFFICIENTS or detailed else 0
        with_covariance = count if wanted == COVARIANCE or (wanted == EVERY_DIGIT and detailed) else 0
        found = Fits(
            deviance=np.empty(count),
            status=np.empty(count, np.int64),
            coefficients=np.zeros((with_coefficients, k)),
            covariance=np.zeros((with_covariance, k, k)),
            spread=np.empty(with_covariance),
        )
        if starts is None:
            starts, jobs[kernels.START] = np.full((1, k), np.nan), 0
        firth = self.likelihood.firth and wanted != BOUND
        kernels.fit(
            self._columns, self._outcomes, self._levels, self.n, self.constant, self._binomial, firth,
            jobs, included, starts, guides, widest, wanted,
            found.deviance, found.status, found.coefficients, found.covariance, found.spread,
        )  # fmt: skip
        return found

    @cached_property
    def full(self) -> Fits:
        """The fits on all the regressors."""
        everything = np.ones((self.count, self.terms), bool)
        return self.fit(np.arange(self.count), everything, COVARIANCE)

    def fit_from_full(self, source: Ints, included: Bools, wanted: int, model: Ints | None = None) -> Fits:
        """As `fit`, for many subsets. The full model's fit gives them their starts, where that repays its cost."""
        if self.terms > min(_MOST_GUIDED, self.n // 2) or self.likelihood.firth:
            return self.fit(source, included, wanted, model)
        full = self.full
        return self.fit(source, included, wanted, model, starts=full.starts, start=source, guides=full.covariance)

    def products(self, values: Floats) -> Floats:
        """Of the constant and each centred regressor, with a value for each row."""
        return np.vecdot(self._columns[..., : self.n], values[:, None])

    def spreads(self, row: int) -> Floats:
        """The lengths of one replication's centred regressors."""
        return np.asarray(np.linalg.norm(self._columns[row, 1:], axis=1))

    def uncentred(self, source: Ints, coefficients: Floats) -> Floats:
        out = coefficients.copy()
        out[:, 0] -= np.vecdot(coefficients[:, 1:], self.centres[source])
        return out

    def averaged(self, pieces: Iterable[Floats], weights: Floats) -> Floats:
        """The weighted mean of the models' coefficients, uncentred. Each piece has those of the next few models."""
        sums, first = np.zeros((len(weights), 1 + self.terms)), 0
        for coefficients in pieces:
            own = weights[:, first : first + coefficients.shape[1], None]
            sums += np.where(own > 0, own * coefficients, 0.0).sum(axis=1)
            first += coefficients.shape[1]
        return self.uncentred(np.arange(len(sums)), sums / weights.sum(axis=1, keepdims=True))


def fit_cost(n: int, terms: int) -> float:
    """Roughly the nanoseconds of one fit."""
    return (n + 30) * (terms + 10) ** 2 / 30


def fit_glm(
    x: Floats,
    y: Floats,
    constant: bool,
    likelihood: Likelihood,
    included: Bools | None = None,
    covariance: bool = False,
) -> Fits:
    """Each replication's fit on its `included` regressors, or on all, in their own units.

    A fit that is collinear, or that has a coefficient for every row, is NaN. So is a covariance under separation.
    """
    data, rows = Glm(x, y, constant, likelihood), np.arange(len(y))
    included = np.ones(x.shape[:2], bool) if included is None else included
    found = data.fit(rows, included, EVERY_DIGIT, detailed=covariance)
    found.status[constant + included.sum(axis=1) >= data.n] = COLLINEAR
    found.coefficients[:] = data.uncentred(rows, found.coefficients)
    found.coefficients[found.collinear] = found.deviance[found.collinear] = np.nan
    if covariance:
        for matrix in (found.covariance, found.covariance.mT):
            matrix[:, 0] -= np.einsum("rj,rjk->rk", data.centres, matrix[:, 1:])
        found.covariance[found.status != FITTED] = np.nan
    return found
