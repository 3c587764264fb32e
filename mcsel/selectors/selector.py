"""What is asked of a selector: one whole way from a sample to a fit."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import WithJsonSchema

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Scope, Text, read_by
from mcsel.config.section import DUMPED, Section, at, pick
from mcsel.core.arima import Orders
from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.core.offer import Offer
from mcsel.core.truth import Factors, Truth
from mcsel.core.vector_process import VectorTruth
from mcsel.criteria.context import Context
from mcsel.numerics.exact_ml import MAX_ORDER
from mcsel.searches import SEARCHES
from mcsel.searches.arima import USUAL, arima_up_to
from mcsel.searches.search import Search, offer_of

_WIDER_ORDER, _WIDER_DEGREE = 6, 10


def _search(value: Any, scope: Scope) -> Search:
    return value if isinstance(value, Search) else pick(SEARCHES, value, scope)


Candidates = Annotated[Search, read_by(_search), DUMPED, WithJsonSchema({"$comment": "#/$defs/candidates"})]


def _up_to(order: int, wider: bool) -> str:
    return f"0..{max(order, _WIDER_ORDER) if wider else order}"


def _like_arma(truth: Truth, wider: bool) -> dict[str, Any]:
    p, q = truth.stated_orders
    if (truth.integrated or p > MAX_ORDER) and not truth.errors.ma:
        return {"kind": "ar", "p": _up_to(p, wider)}
    return {"kind": "arma", "p": _up_to(p, wider), "q": _up_to(q, wider)}


def _like_arima(factors: Factors, differences: tuple[int, ...], wider: bool) -> dict[str, Any]:
    regular, seasonal, period = factors
    stated = Orders(len(regular.ar), len(regular.ma), len(seasonal.ar), len(seasonal.ma), period)
    if wider:
        return arima_up_to(Orders(*map(max, stated, USUAL)), "kpss", "strength")
    d = differences.count(1)
    return arima_up_to(stated, d, len(differences) - d)


@dataclass(frozen=True)
class Defaults:
    """From which a selector that names no candidates gets some."""

    candidates: Search | None  # the top level's
    regressors: int
    truth: Truth  # only its form is used, as the spec states it

    def like_the_process(self, wider: bool) -> dict[str, Any]:
        """Up to the process's own model, or if `wider`, well beyond it."""
        truth = self.truth
        if isinstance(truth, VectorTruth):
            return {"kind": "var", "p": _up_to(len(truth.process.ar), wider)}
        if truth.factors is not None:
            return _like_arima(truth.factors, truth.differences, wider)
        if truth.series or not self.regressors:
            return _like_arma(truth, wider)
        degree = max((term.power for term in truth.terms), default=0)
        may_be_curved = not truth.coefficients and (truth.label is None or "poly" in truth.label.lower())
        if degree > 1 or (wider and self.regressors == 1 and may_be_curved):
            return {"kind": "polynomial", "degree": f"0..{max(degree, _WIDER_DEGREE) if wider else degree}"}
        return {"kind": "regression"}


class Selector(Section):
    label: Text
    candidates: Candidates

    @classmethod
    def inner_sections(cls) -> dict[str, Iterable[type[Section]]]:
        return {"candidates": SEARCHES.values()}

    @classmethod
    def default_candidates(cls, fields: dict[str, Any], defaults: Defaults) -> Any:
        if defaults.candidates is None and not defaults.regressors:
            raise KeyedError("this key is required, since there are no regressors to choose from", "candidates")
        return defaults.candidates or {"kind": "regression", "search": "all"}

    @abstractmethod
    def describe(self) -> str:
        """For the methods paragraph, which adds its fields as the spec wrote them."""

    @abstractmethod
    def decide(self, context: Context) -> np.ndarray:
        """The costly part: a row of numbers for each replication, which depends on no other replication."""

    @abstractmethod
    def fit(self, context: Context, decision: np.ndarray) -> Fit: ...

    def run(self, context: Context) -> Fit:
        return self.fit(context, self.decide(context))

    def offer(self, regressors: int) -> Offer:
        return offer_of(self.candidates, regressors)

    @property
    def search(self) -> Search | None:
        """The search whose whole path it weighs, if it has one."""
        return None

    @property
    def effort(self) -> float:
        """How many times its `cost` deciding may take; infinite for a user's code."""
        return 1.0

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        """Refuse data that it can't serve."""
        with at("candidates"):
            self.candidates.check(n, self.offer(regressors))

    def score(self, context: Context, fit: Fit) -> Floats | None:
        """The winning value of its criterion."""
        return None

    def shares(self, context: Context) -> Floats | None:
        """(replications, terms): each term's share of the vote, if it pools many models."""
        return None

    def foreseen_seconds(self, context: Context) -> float:
        """As `Path.foreseen_seconds`."""
        return 0.0

    def least_batch(self, regressors: int) -> int:
        return 1 if self.search is None else self.search.least_batch(self.offer(regressors))

    def cost(self, n: int, regressors: int) -> tuple[float, int]:
        """Roughly the nanoseconds that one replication takes, and the numbers that it holds."""
        if self.search is None:  # one least-squares fit
            return n * (regressors + 3) * min(regressors + 3, n) / 20, regressors + 1
        offer = self.offer(regressors)
        return self.search.cost(n, offer), self.search.values(n, offer)
