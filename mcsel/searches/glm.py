"""What the unpenalised searches need for a binary or count outcome."""

from dataclasses import replace
from typing import Self

from pydantic import model_validator

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Flag
from mcsel.core.likelihood import GAUSSIAN, Likelihood
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.numerics.glm import fit_cost
from mcsel.searches import subsets
from mcsel.searches.glm_paths import GlmPath
from mcsel.searches.glm_subsets import MOST_FITTED, AllSubsetsGlmPath, BestGlmPath, GreedyGlmPath
from mcsel.searches.search import FamilySearch

MAX_SEARCHED = 30  # free terms, for all subsets
GLM_BATCH = 64  # replications, beside whose fits Python's share is small
_FIRTH_OVER_ML = 4  # in time


class UnpenalisedSearch(FamilySearch):
    firth: Flag = False

    @model_validator(mode="after")
    def _firth_needs_a_glm(self) -> Self:
        if self.firth and self.family == GAUSSIAN.name:
            raise KeyedError("Firth's correction is for family: binomial or poisson", "firth")
        return self

    @property
    def likelihood(self) -> Likelihood:
        return replace(super().likelihood, firth=self.firth)

    @property
    def glm(self) -> bool:
        return self.family != GAUSSIAN.name

    @property
    def fitted_by(self) -> str:
        if not self.glm:
            return "least squares"
        correction = " with Firth's correction" if self.firth else ""
        return f"{self.likelihood.model} maximum likelihood{correction}"


def check_glm(offer: Offer, strategy: str) -> None:
    if strategy == "all" and offer.free > MAX_SEARCHED:
        limit = f"all subsets of a GLM take at most {MAX_SEARCHED} free terms, not {offer.free:,}"
        raise KeyedError(f"{limit}; search forward or backward, or use the lasso", "search")


def glm_path(sample: Sample, offer: Offer, strategy: str, max_terms: int | None) -> Path:
    if offer.listed is not None:
        return AllSubsetsGlmPath(sample, offer) if strategy == "all" else GlmPath(sample, offer)
    largest = subsets.largest_size(sample.n, offer, max_terms)
    if strategy == "all":
        return BestGlmPath(sample, offer, largest)
    return GreedyGlmPath(sample, offer, largest, strategy == "backward")


def glm_cost(n: int, offer: Offer, strategy: str, max_terms: int | None) -> float:
    """In nanoseconds. Bounds leave roughly the square root of many subsets."""
    largest = subsets.largest_size(n, offer, max_terms)
    if offer.listed is not None and len(offer.grid) <= MOST_FITTED:
        fits = float(len(offer.grid))
    elif strategy == "all":
        fits = 2 ** (offer.free / 2 + 2)
    else:
        fits = 4 * offer.free if strategy == "backward" else offer.free * (largest + 1) / 4
    size = largest if strategy == "forward" else len(offer.terms)
    return (fits + 2) * fit_cost(n, size) * (_FIRTH_OVER_ML if offer.likelihood.firth else 1)


def glm_values(n: int, offer: Offer, strategy: str) -> int:
    """Besides a least-squares path's: the centred data, and covariances or every step's coefficients."""
    k = len(offer.terms) + 1
    steps = 0 if offer.listed is None else min(len(offer.grid), MOST_FITTED)
    return k * (n + steps + (0 if strategy == "forward" else 2 * k))
