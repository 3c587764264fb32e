"""Autoregressions of every order in one pass."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Flag, Keyword, Span, span
from mcsel.core.arrays import Floats, Ints, across
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms, lag_terms
from mcsel.core.truth import Truth
from mcsel.numerics.autoregression import centred, polynomials, reflections
from mcsel.numerics.least_squares import Factor
from mcsel.numerics.prediction_loss import ar_loss
from mcsel.numerics.var import factorise_lags
from mcsel.searches import subsets
from mcsel.searches.dynamic import DynamicPath, with_mean
from mcsel.searches.lag_subsets import LagSubsetsPath, as_regressors, on_lags
from mcsel.searches.least_squares import NestedPath
from mcsel.searches.search import Search

MAX_ORDER = 500

_METHODS = {
    "ols": "least squares on a common sample",
    "burg": "Burg's method",
    "yule_walker": "the Yule-Walker equations",
}


@dataclass(frozen=True, eq=False)
class ArPath(DynamicPath):
    _known_losses: dict[Truth, Floats] = field(default_factory=dict, init=False)

    @property
    def orders(self) -> Ints:
        return self.offer.grid.m - self.offer.constant

    @abstractmethod
    def stationary_losses(self, truth: Truth) -> Floats: ...

    def losses(self, truth: Truth) -> Floats | None:
        if truth.stationary and truth not in self._known_losses:
            self._known_losses[truth] = self.stationary_losses(truth)
        return self._known_losses.get(truth)


@dataclass(frozen=True, eq=False)
class CommonSamplePath(ArPath, NestedPath):
    """By least squares, every order without the first max(p) observations."""

    @property
    def n(self) -> int:
        return self.sample.n - len(self.offer.terms)

    @cached_property
    def factor(self) -> Factor:
        return factorise_lags(self.sample.y, len(self.offer.terms), self.offer.constant)

    @cached_property
    def _solutions(self) -> tuple[Floats, Floats]:
        """Each order's lag polynomial, and any intercept of the data as measured from their first row."""
        factor, constant, sizes = self.factor, self.offer.constant, self.offer.grid.m
        # Each further lag adds one column of the inverse factor, times y's coordinate, to the coefficients.
        increments = factor.inverse() * factor.z[:, None, :-1, 0]
        by_size = across(self.sample.count, factor.k + 1, factor.k)
        for j in range(factor.k):
            np.add(by_size[:, j], increments[..., j], out=by_size[:, j + 1])
        polynomial = across(self.sample.count, len(sizes), len(self.offer.terms) + 1)
        polynomial[..., 0] = 1.0
        polynomial[..., 1:] = -by_size[:, sizes, constant:]
        return polynomial, by_size[:, sizes, 0] if constant else np.zeros(1)

    @property
    def pacf(self) -> Floats:
        return -self._solutions[0][:, np.arange(len(self.orders)), self.orders]

    def stationary_losses(self, truth: Truth) -> Floats:
        polynomial, intercept = self._solutions
        first_row = self.sample.y[:, len(self.offer.terms) :: -1]
        origin = first_row if self.offer.constant else np.zeros(first_row.shape)
        bias = np.einsum("rml,rl->rm", polynomial, np.asfortranarray(truth.coefficients[0] - origin))
        return ar_loss(polynomial, bias - intercept, truth.errors)

    def intercept(self, step: Ints) -> Floats:
        return super().coefficients(step)[:, :1]

    def coefficients(self, step: Ints) -> Floats:
        return with_mean(super().coefficients(step), self.offer.constant)


@dataclass(frozen=True, eq=False)
class LatticePath(ArPath):
    """By Burg's method or Yule-Walker's, about the sample's mean."""

    yule_walker: bool

    @cached_property
    def _centred(self) -> tuple[Floats, Floats]:
        y = self.sample.y
        return centred(y) if self.offer.constant else (y, np.zeros((len(y), 1)))

    @cached_property
    def _reflections(self) -> Floats:
        return reflections(self._centred[0], len(self.offer.terms), self.yule_walker)

    @cached_property
    def _polynomials(self) -> Floats:
        return polynomials(self._reflections)[:, self.orders]

    @cached_property
    def rss(self) -> Floats:
        y = self._centred[0]
        factors = np.column_stack([np.einsum("rt,rt->r", y, y), np.maximum(1 - self._reflections**2, 0.0)])
        return np.where(self.offer.grid.m < self.n, factors.cumprod(axis=1)[:, self.orders], np.nan)

    @property
    def pacf(self) -> Floats:
        return np.column_stack([np.ones(self.sample.count), self._reflections])[:, self.orders]

    def stationary_losses(self, truth: Truth) -> Floats:
        missed_mean = truth.coefficients[0] - self._centred[1]
        return ar_loss(self._polynomials, self._polynomials.sum(axis=2) * missed_mean, truth.errors)

    def coefficients(self, step: Ints) -> Floats:
        return np.hstack([self._centred[1], -self._polynomials[np.arange(len(step)), step, 1:]])


def _label(terms: Terms, names: Sequence[str]) -> str:
    """ar(3) has the first three lags, and ar[1,3] only those."""
    numbers = sorted(term.number for term in terms)
    return f"ar({len(terms)})" if len(terms) == max(numbers, default=0) else f"ar[{','.join(map(str, numbers))}]"


class ArSearch(Search):
    p: Annotated[Span, span(0, MAX_ORDER)]
    mean: Flag = True
    method: Annotated[Literal["ols", "burg", "yule_walker"], Keyword] = "ols"
    search: subsets.Strategy = "nested"
    max_terms: subsets.MaxTerms = None

    series = True

    @model_validator(mode="after")
    def _subsets_are_by_least_squares(self) -> Self:
        if self.search != "nested" and self.method != "ols":
            raise KeyedError(
                f"{self.method} fits every lag up to the order; subsets of lags need method: ols", "search"
            )
        if self.search == "nested" and self.max_terms is not None:
            raise KeyedError("this limits subsets of the lags, as in search: all; p limits the order", "max_terms")
        return self

    def offer(self, regressors: int) -> Offer:
        offer = Offer(lag_terms(self.p[-1]), self.mean, _label, series=True, dynamic=True)
        if self.search != "nested":
            return subsets.offer_subsets(offer, self.search, self.max_terms)
        return replace(offer, listed=np.array(self.p)[:, None] > np.arange(self.p[-1]))

    def check(self, n: int, offer: Offer) -> None:
        super().check(n, offer)
        subsets.check_subsets(self.fitted(n), offer, self.search)

    def path(self, sample: Sample, offer: Offer) -> Path:
        if self.search != "nested":
            common, lags_offered = on_lags(sample, self.p[-1]), as_regressors(offer)
            return LagSubsetsPath(
                sample, offer, subsets.subsets_path(common, lags_offered, self.search, self.max_terms)
            )
        if self.method == "ols":
            return CommonSamplePath(sample, offer)
        return LatticePath(sample, offer, self.method == "yule_walker")

    def traits(self) -> set[str]:
        if self.search != "nested":
            return {"least_squares", "skips_lags"}
        return {"pacf", "least_squares"} if self.method == "ols" else {"pacf"}

    def fitted(self, n: int) -> int:
        return n - self.p[-1] if self.method == "ols" else n

    def cost(self, n: int, offer: Offer) -> float:
        k = self.p[-1] + 2
        for_each_value = 0.3 + k / 20 if self.method == "ols" else 0.3
        searching = k**3 / 10
        if self.search != "nested":
            searching = subsets.subsets_cost(self.fitted(n), offer, self.search, self.max_terms)
        return n * k * for_each_value + searching

    @property
    def effort(self) -> float:
        return subsets.effort(self.search)

    def describe(self) -> tuple[str, str]:
        if self.search != "nested":
            return "autoregressions on subsets of the lags", f"{subsets.FITTED_BY[self.search]} on a common sample"
        return "autoregressions", _METHODS[self.method]
