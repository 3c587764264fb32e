"""Model averaging: every candidate, weighted by exp(-score/2) (Buckland, Burnham and Augustin, 1997)."""

from dataclasses import dataclass

import numpy as np

from mcsel.config.exceptions import KeyedError
from mcsel.config.section import at
from mcsel.core.arrays import Bools, Floats
from mcsel.core.fit import Fit
from mcsel.core.forecast import Forecast
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.offer import Offer
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.criteria.built_in import BuiltIn
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Scoring, quantities
from mcsel.numerics.minimum import lowest
from mcsel.numerics.prediction_loss import fitted_ar_loss
from mcsel.searches.all_subsets import MAX_LISTED
from mcsel.searches.averaged import Averaged
from mcsel.searches.search import offer_of
from mcsel.selectors.pooling import Pooling, pooled_offer
from mcsel.selectors.tuned import OneCriterion

_KINDS = ("regression", "polynomial", "ar")  # whose predictions are linear in their coefficients


@dataclass(frozen=True, eq=False)
class AveragedFit(Fit):
    """Its model is the median one, but every term that any candidate has gets a coefficient."""

    averaged: Averaged

    @property
    def series(self) -> bool:
        return self.averaged.path.offer.series

    def solve(self) -> Floats:
        return self.averaged.coefficients

    @property
    def separated(self) -> Bools | bool:
        """Whether any candidate that has weight is."""
        if self.likelihood == GAUSSIAN:
            return False
        return np.any(self.averaged.path.troubles().get("boundary", False) & (self.averaged.weights > 0), axis=1)

    def mean(self, sample: Sample) -> Floats:
        if any(term.power > 1 for term in self.structures.terms):  # a polynomial's coefficients lose digits
            return self.averaged.of(lambda fit: fit.mean(sample), sample.n)
        return super().mean(sample)

    def predict(self, sample: Sample) -> Floats:
        return self.averaged.of(lambda fit: fit.predict(sample), sample.n) if self.series else super().predict(sample)

    def forecast(self, future: Sample) -> Forecast:
        if self.series:
            return Forecast(self.averaged.of(lambda fit: fit.forecast(future).values, future.n))
        return super().forecast(future)

    def loss(self, truth: Truth) -> Floats | None:
        return fitted_ar_loss(self.coefficients, truth) if self.series else super().loss(truth)


class Average(Pooling):
    average: OneCriterion

    def offer(self, regressors: int) -> Offer:
        return pooled_offer(offer_of(self.candidates, regressors))

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        search, criterion = self.candidates, self.average
        with at("candidates"):
            offer = offer_of(search, regressors)
            search.check(n, offer)
        if search.kind not in _KINDS or (offer.dynamic and not offer.series):
            others = "regressions with error_ar" if search.kind in _KINDS else f"{search.kind} candidates"
            raise KeyedError(f"average takes {', '.join(_KINDS)} candidates, not {others}", "candidates")
        if offer.listed is None and getattr(search, "search", None) == "all":
            raise KeyedError(
                f"average fits every subset, so it takes at most {MAX_LISTED} free terms, not {offer.free:,}; "
                "with search: forward it averages one model of each size",
                "candidates",
            )
        if not isinstance(criterion, Scoring) or (isinstance(criterion, BuiltIn) and not criterion.unit_free):
            raise KeyedError(
                f"weights need a score on the scale of aic or bic, which {criterion.name} isn't", "average"
            )
        with at("average"):
            criterion.check(search, offer, n)

    def describe(self) -> str:
        models, fitting = self.candidates.describe()
        return f"{models} fitted by {fitting}, averaged with weights from {self.average.meaning or self.average.name}"

    def _weigh(self, context: Context) -> Averaged:
        assert isinstance(self.average, Scoring)
        path = context.path(self.candidates)
        scores = self.average.score(quantities(path))
        least = np.fmin.reduce(scores, axis=1, keepdims=True)
        weights = np.fmax(np.exp((least - scores) / 2), 0.0)  # 0 for a model without a score
        if (exact := np.flatnonzero(least == -np.inf)).size:  # the smallest exact model takes all
            weights[exact, lowest(scores[exact], path.order)] = 1.0
        return Averaged(path, weights)

    def _averaged(self, context: Context) -> Averaged:
        return context.shared((Average, self.label), lambda: self._weigh(context))

    def decide(self, context: Context) -> np.ndarray:
        return self._averaged(context).shares

    def elected(self, shares: Floats) -> Bools:
        """Barbieri and Berger's (2004) median probability model."""
        return shares > 0.5

    def fit(self, context: Context, decision: np.ndarray) -> Fit:
        median = super().fit(context, decision)
        return AveragedFit(median.sample, median.structures, median.index, self._averaged(context))

    def cost(self, n: int, regressors: int) -> tuple[float, int]:
        offer = offer_of(self.candidates, regressors)
        return 2 * self.candidates.cost(n, offer), self.candidates.values(n, offer)
