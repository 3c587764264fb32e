"""Subsets of the regressors, by least squares, as GLMs, or by exact ML if the errors may be AR."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Span, scope_of, span
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.core.terms import lag_terms
from mcsel.numerics import exact_ml
from mcsel.searches import subsets
from mcsel.searches.error_ar import ErrorArPath
from mcsel.searches.glm import GLM_BATCH, UnpenalisedSearch, check_glm, glm_cost, glm_path, glm_values
from mcsel.searches.grouped import grouped_copies, grouped_cost, grouped_path
from mcsel.searches.groups import GivenGroups, offer_groups, with_groups
from mcsel.searches.least_squares import NestedPath
from mcsel.searches.regressors import RegressorSearch

MAX_ML_CANDIDATES = 4096


class RegressionSearch(RegressorSearch, UnpenalisedSearch):
    search: subsets.Strategy = "nested"
    max_terms: subsets.MaxTerms = None
    error_ar: Annotated[Span, span(0, exact_ml.MAX_ORDER)] = (0,)
    groups: GivenGroups = Field((), validate_default=True)

    @field_validator("groups", mode="before")
    @classmethod
    def _inherited_groups(cls, given: Any, info: ValidationInfo) -> Any:
        return scope_of(info).expand(given) or scope_of(info).groups

    def regressors(self, regressors: int) -> Offer:
        offer = super().regressors(regressors)
        return with_groups(offer, self.groups) if self.groups else offer

    @property
    def dynamic(self) -> bool:
        return self.error_ar != (0,)

    def _with_error_orders(self, offer: Offer) -> Offer:
        if self.search in ("forward", "backward"):
            raise KeyedError(f"{self.search} is by least squares; error_ar needs search: nested or all", "search")
        if offer.listed is None or len(offer.listed) * len(self.error_ar) > MAX_ML_CANDIDATES:
            limit = f"with error_ar the limit is {MAX_ML_CANDIDATES:,}"
            raise KeyedError(f"{offer.free} free regressors make too many candidates: {limit}", "search")
        lags = np.array(self.error_ar)[:, None] > np.arange(self.error_ar[-1])
        listed = np.hstack([offer.listed.repeat(len(lags), axis=0), np.tile(lags, (len(offer.listed), 1))])
        return replace(offer, terms=offer.terms + lag_terms(self.error_ar[-1]), listed=listed, dynamic=True)

    def any_subset(self, regressors: int) -> Offer | None:
        return None if self.dynamic else self.regressors(regressors)

    def offer(self, regressors: int) -> Offer:
        offer = self.regressors(regressors)
        if self.glm and self.dynamic:
            raise KeyedError(f"a {self.family} outcome has no error term to be autoregressive", "error_ar")
        if self.glm and offer.groups is None:
            check_glm(offer, self.search)
        if offer.groups is not None:
            offer = offer_groups(offer, self.search, self.max_terms)
        elif self.search == "nested":
            subsets.refuse_too_many_to_factor(offer)
            kept = np.tri(subsets.most_free(offer, self.max_terms) + 1, offer.free, -1, bool)
            offer = replace(offer, listed=offer.with_forced(kept).included)
        else:
            offer = subsets.offer_subsets(offer, self.search, self.max_terms)
        return self._with_error_orders(offer) if self.dynamic else offer

    def check(self, n: int, offer: Offer) -> None:
        super().check(n, offer)
        subsets.check_subsets(n, offer, self.search)

    def path(self, sample: Sample, offer: Offer) -> Path:
        if self.dynamic:
            return ErrorArPath(sample, offer, self.error_ar)
        if offer.groups is not None:
            return grouped_path(sample, offer, self.search, self.max_terms)
        if self.glm:
            return glm_path(sample, offer, self.search, self.max_terms)
        if self.search == "nested":
            return NestedPath(sample, offer)
        return subsets.subsets_path(sample, offer, self.search, self.max_terms)

    def traits(self) -> set[str]:
        if not self.dynamic:
            return set() if self.glm else {"least_squares"}
        return {"exact_ml", "error_ar"} if self.error_ar[:2] == (0, 1) else {"exact_ml"}

    def cost(self, n: int, offer: Offer) -> float:
        k = len(offer.mean_terms) + 3
        if self.dynamic:
            return len(offer.grid) * n * k * (4 + self.error_ar[-1])
        factoring = n * k * (0.3 + k / 20) if offer.listed is not None or k < n else 4 * n * k
        if offer.groups is not None:
            return factoring + grouped_cost(n, offer, offer.groups)
        if self.glm:
            return glm_cost(n, offer, self.search, self.max_terms)
        return factoring + subsets.subsets_cost(n, offer, self.search, self.max_terms)

    def values(self, n: int, offer: Offer) -> int:
        held = super().values(n, offer) + (glm_values(n, offer, self.search) if self.glm else 0)
        return held * (1 if offer.groups is None else grouped_copies(offer))

    @property
    def effort(self) -> float:
        return subsets.effort(self.search)

    def least_batch(self, offer: Offer) -> int:
        if self.glm:
            return GLM_BATCH
        return subsets.STEPPED_BATCH if offer.listed is None else 1

    def describe(self) -> tuple[str, str]:
        models = {"nested": "nested regressions", "all": "regressions on all subsets"}.get(self.search, "regressions")
        fitted_by = subsets.FITTED_BY[self.search].replace("least squares", self.fitted_by)
        return models, "exact Gaussian maximum likelihood" if self.dynamic else fitted_by
