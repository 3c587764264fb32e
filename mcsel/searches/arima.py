"""ARIMA models, seasonal ones too: the exact likelihood of the differenced series."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError, KeyedError, brief
from mcsel.config.fields import Integer, Span, keyword, scope_of, span
from mcsel.config.section import Section
from mcsel.core.arima import MAX_DIFFERENCES, MAX_LAG, Model, Orders
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms
from mcsel.numerics import exact_ml
from mcsel.searches.arima_path import ArimaPath, Differencing
from mcsel.searches.arma import MAX_STARTS
from mcsel.searches.search import Search

MAX_SEASONAL_ORDER = 6
USUAL = Orders(5, 5, 2, 2)  # the highest that are commonly tried
MAX_MODELS = 4096  # with the same differences


def _number_or(*rules: str) -> tuple[PlainValidator, WithJsonSchema]:
    def read(written: Any, info: ValidationInfo) -> int | str:
        value = scope_of(info).expand(written)
        if keyword(value) in rules:
            return str(keyword(value))
        choices = f"give one number from 0 to {MAX_DIFFERENCES}, or {' or '.join(rules)}"
        try:
            number, *others = scope_of(info).span(value)
        except InputError:
            raise InputError(f"{choices}, not {brief(value)}") from None
        if others:
            raise InputError(f"likelihoods of different differences can't be compared; {choices}")
        if not 0 <= number <= MAX_DIFFERENCES:
            raise InputError(f"{choices}, not {number}")
        return number

    return PlainValidator(read), WithJsonSchema({"type": ["integer", "string"], "examples": [0, 1, *rules]})


def _constant(written: Any, info: ValidationInfo) -> bool | str | None:
    value = scope_of(info).expand(written)
    words = {"true": True, "yes": True, "false": False, "no": False, "both": "both", "none": None}
    if (word := str(value).lower()) not in words:
        raise InputError(f"expected true, false or both, not {brief(value)}")
    return words[word]  # type: ignore[return-value]


Differences = Annotated[int | str, *_number_or("kpss", "adf")]
SeasonalDifferences = Annotated[int | str, *_number_or("strength")]
Constant = Annotated[bool | str | None, PlainValidator(_constant), WithJsonSchema({"type": ["boolean", "string"]})]


class Seasons(Section):
    period: Annotated[Integer, Field(ge=2, le=MAX_LAG)]
    p: Annotated[Span, span(0, MAX_SEASONAL_ORDER)] = (0,)
    d: SeasonalDifferences = 0
    q: Annotated[Span, span(0, MAX_SEASONAL_ORDER)] = (0,)


def _label(terms: Terms, names: Sequence[str]) -> str:
    return Model.of(terms).label


class ArimaSearch(Search):
    p: Annotated[Span, span(0, exact_ml.MAX_ORDER)] = (0,)
    d: Differences = 0
    q: Annotated[Span, span(0, exact_ml.MAX_ORDER)] = (0,)
    seasonal: Seasons | None = None
    constant: Constant = None  # by default, only a model without differences has one
    starts: Annotated[Integer, Field(ge=0, le=MAX_STARTS)] = 0

    series = True

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if (longest := max(self._largest.orders.longest)) > MAX_LAG:
            raise KeyedError(f"multiplied out, the longest lag is {longest:,}, and the limit is {MAX_LAG}", "seasonal")
        if (count := prod(map(len, self.listed))) > MAX_MODELS:
            raise InputError(f"these are {count:,} combinations of orders, and the limit is {MAX_MODELS:,}")
        return self

    @property
    def _seasons(self) -> Seasons:
        return self.seasonal or Seasons.model_construct(period=1)

    @property
    def listed(self) -> tuple[tuple[int, ...], ...]:
        """The orders of each factor."""
        return self.p, self.q, self._seasons.p, self._seasons.q

    @property
    def differencing(self) -> Differencing:
        return Differencing(self.d, self._seasons.d, self._seasons.period)

    @property
    def _largest(self) -> Model:
        p, q, seasonal_p, seasonal_q = (orders[-1] for orders in self.listed)
        d, seasonal_d = self.differencing.possible[-1]
        return Model(
            Orders(p, q, seasonal_p, seasonal_q, self._seasons.period), d, seasonal_d, self.constant is not False
        )

    @property
    def models(self) -> tuple[Model, ...]:
        return _models(self.listed, self.differencing, self.constant)

    def offer(self, regressors: int) -> Offer:
        terms = self._largest._replace(constant=any(model.constant for model in self.models)).terms
        listed = np.zeros((len(self.models), len(terms)), bool)
        for row, model in zip(listed, self.models, strict=True):
            own = set(model.terms)
            row[:] = [term in own for term in terms]
        return Offer(terms, False, _label, listed, series=True, dynamic=True, arima=True)

    def path(self, sample: Sample, offer: Offer) -> Path:
        return ArimaPath(sample, offer, self.models, self.listed, self.starts, self.differencing, sample.y)

    def traits(self) -> set[str]:
        return {"exact_ml"}

    def fitted(self, n: int) -> int:
        return n - sum(self._largest.differences)

    def check(self, n: int, offer: Offer) -> None:
        if self.fitted(n) < 2:
            raise InputError(
                f"the differences can take {n - self.fitted(n)} observations, and n is {n}: 2 must be left"
            )

    def cost(self, n: int, offer: Offer) -> float:
        each = sum(exact_ml.cost(model.orders, n, self.starts) for model in self.models)
        return each / len(self.differencing.possible)

    def describe(self) -> tuple[str, str]:
        return "seasonal ARIMA models" if self.seasonal else "ARIMA models", "exact Gaussian maximum likelihood"


@lru_cache(maxsize=32)
def _models(
    listed: tuple[tuple[int, ...], ...], differencing: Differencing, constant: bool | str | None
) -> tuple[Model, ...]:
    found = []
    for d, seasonal_d in differencing.possible:
        if constant == "both":
            constants = [False, True]
        elif constant is None:
            constants = [d + seasonal_d == 0]
        else:
            constants = [bool(constant)]
        for has_constant, factors in product(constants, product(*listed)):
            found.append(Model(Orders(*factors)._replace(period=differencing.period), d, seasonal_d, has_constant))
    return tuple(found)


def arima_up_to(orders: Orders, d: int | str, seasonal_d: int | str) -> dict[str, Any]:
    """As a spec writes them: the candidates up to these orders, with and without a constant."""
    p, q, seasonal_p, seasonal_q = (f"0..{order}" for order in orders.factors)
    seasonal = None
    if orders.period > 1:
        seasonal = {"period": orders.period, "p": seasonal_p, "d": seasonal_d, "q": seasonal_q}
    return {"kind": "arima", "p": p, "d": d, "q": q, "seasonal": seasonal, "constant": "both"}
