"""Meinshausen and Bühlmann's (2010) stability selection: the terms that a selector keeps choosing in half-samples."""

from typing import Annotated

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, WithJsonSchema

from mcsel.config.exceptions import InputError, KeyedError
from mcsel.config.fields import Integer, Number
from mcsel.config.section import at
from mcsel.core.arrays import Bools, Floats
from mcsel.core.offer import Offer
from mcsel.core.truth import Truth
from mcsel.criteria.context import Context
from mcsel.criteria.oracles import Oracle, Validation
from mcsel.selectors.fixed import Fixed
from mcsel.selectors.pooling import Pooling, pooled_offer
from mcsel.selectors.resamples import choices, half
from mcsel.selectors.selector import Selector

MAX_RESAMPLES = 10_000


class Stability(Pooling):
    stability: Annotated[
        Selector,
        PlainValidator(lambda selector: selector),  # `read_selector` has read it
        PlainSerializer(lambda selector: selector.model_dump(exclude={"label"})),
        WithJsonSchema({"$comment": "#/properties/selectors/additionalProperties"}),
    ]
    resamples: Annotated[Integer, Field(ge=1, le=MAX_RESAMPLES)] = 100
    threshold: Annotated[Number, Field(gt=0, le=1)] = 0.8

    def offer(self, regressors: int) -> Offer:
        return pooled_offer(self.stability.offer(regressors))

    @property
    def effort(self) -> float:
        return self.resamples * self.stability.effort

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        inner = self.stability
        is_truth = isinstance(inner, Fixed) and inner.wanted == "truth"
        if is_truth or isinstance(getattr(inner, "criterion", None), Oracle | Validation):
            raise KeyedError(
                "oracle, validation and truth ask the process, but a half-sample has only rows", "stability"
            )
        with at("stability"):
            if inner.offer(regressors).dynamic:
                raise InputError("half-samples of the rows would break the order in time that models with lags need")
            try:
                inner.check(n // 2, regressors, truth)
            except InputError as error:
                raise KeyedError(f"in half-samples of {n // 2:,} rows, {error}", *getattr(error, "path", ())) from None

    def describe(self) -> str:
        """It gives only the defaults' values, since a sweep may change the others."""
        share = "a set share" if "threshold" in self.model_fields_set else f"{self.threshold:.0%}"
        count = "the" if "resamples" in self.model_fields_set else self.resamples
        inner = self.stability.describe()
        return f"the terms chosen in at least {share} of {count} half-samples, refitted, each choice being of {inner}"

    def cost(self, n: int, regressors: int) -> tuple[float, int]:
        return self.stability.cost(n // 2, regressors)[0], regressors + 1

    def foreseen_seconds(self, context: Context) -> float:
        halves = context.sample.rows(slice(context.sample.n // 2))
        return self.resamples * self.stability.foreseen_seconds(Context(halves, context.stream))

    def _frequencies(self, context: Context) -> Floats:
        count, terms = context.sample.count, len(self.offer(context.sample.x.shape[1]).terms)
        votes, voters = np.zeros((count, terms)), np.zeros((count, 1))
        for _, owners, _, fit in choices([self.stability], context, self.resamples, half):
            included, chose = fit.structures.included[fit.index], ~fit.failed
            own, firsts = np.unique(owners, return_index=True)
            votes[own] += np.add.reduceat(included & chose[:, None], firsts, dtype=int)
            voters[own, 0] += np.add.reduceat(chose, firsts, dtype=int)
        return votes / voters

    def decide(self, context: Context) -> np.ndarray:
        return context.shared((Stability, self.label), lambda: self._frequencies(context))

    def elected(self, shares: Floats) -> Bools:
        return shares >= self.threshold
