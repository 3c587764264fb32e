"""The ways to search among subsets of terms by least squares, whether the terms are regressors or lags."""

from dataclasses import replace
from math import comb
from typing import Annotated, Literal

from pydantic import Field

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Integer, Keyword
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.searches import all_subsets
from mcsel.searches.all_subsets import MAX_LISTED
from mcsel.searches.by_size import BestSubsetsPath, GreedyPath

Strategy = Annotated[Literal["nested", "all", "forward", "backward"], Keyword]
MaxTerms = Annotated[Integer, Field(ge=0)] | None

MAX_SEARCHED = 50  # terms whose subsets of every size are searched; more may have as many subsets
MAX_FACTORED = 500  # terms, where a search starts by fitting them all
STEPPED_BATCH = 256  # replications, for the searches that return to Python at every step

FITTED_BY = {
    "nested": "least squares",
    "all": "least squares",
    "forward": "least squares, along the path of forward selection",
    "backward": "least squares, along the path of backward elimination",
}


def most_free(offer: Offer, max_terms: int | None) -> int:
    return offer.free if max_terms is None else min(max_terms, offer.free)


def subset_count(free: int, most: int) -> int:
    """It stops counting past the limit."""
    count = 0
    for size in range(most + 1):
        count += comb(free, size)
        if count > 2**MAX_SEARCHED:
            break
    return count


def refuse_too_many_to_factor(offer: Offer) -> None:
    if len(offer.terms) > MAX_FACTORED:
        message = f"this search takes at most {MAX_FACTORED} regressors, not {len(offer.terms):,}; forward takes more"
        raise KeyedError(message, "search")


def offer_subsets(offer: Offer, strategy: str, max_terms: int | None) -> Offer:
    """From an offer of any subset, to one that lists them if the search visits them all."""
    free, most = offer.free, most_free(offer, max_terms)
    if strategy == "backward" or (strategy == "all" and free <= MAX_LISTED):
        refuse_too_many_to_factor(offer)
    if strategy != "all":
        return offer
    if free <= MAX_LISTED:
        kept = all_subsets.listed(free)[0][: subset_count(free, most)]
        return replace(offer, listed=offer.with_forced(kept).included)
    if subset_count(free, most) > 2**MAX_SEARCHED:
        allowed = next(size for size in range(most) if subset_count(free, size + 1) > 2**MAX_SEARCHED)
        raise KeyedError(
            f"all subsets of {free:,} free terms are too many, as the limit is those of {MAX_SEARCHED}; "
            f"set max_terms to {allowed} or less, or search forward",
            "search",
        )
    return offer


def largest_size(n: int, offer: Offer, max_terms: int | None) -> int:
    """The most terms that a search goes to. Near saturation the likelihood has no bound, so wide data stop at n/2."""
    room = n // 2 if len(offer.terms) >= n else n - offer.constant - 1
    return max(min(offer.forced + most_free(offer, max_terms), room), offer.forced)


def check_subsets(n: int, offer: Offer, strategy: str) -> None:
    if strategy == "backward" and n <= (needed := offer.constant + len(offer.terms)):
        raise KeyedError(
            f"this search starts from all {len(offer.terms):,} terms, so it needs more than {needed:,} observations "
            f"to fit, not {n:,}; forward doesn't",
            "search",
        )


def subsets_path(sample: Sample, offer: Offer, strategy: str, max_terms: int | None) -> Path:
    if offer.listed is not None:
        return all_subsets.AllSubsetsPath(sample, offer)
    largest = largest_size(sample.n, offer, max_terms)
    if strategy == "all":
        return BestSubsetsPath(sample, offer, largest)
    return GreedyPath(sample, offer, largest, strategy == "backward")


def subsets_cost(n: int, offer: Offer, strategy: str, max_terms: int | None) -> float:
    """The nanoseconds that a search takes once the data are factored."""
    if offer.listed is not None:
        return 30 * len(offer.grid)
    terms, largest = len(offer.terms), largest_size(n, offer, max_terms)
    greedy = (terms + 8) * (min(n, terms) + 8) * (largest + 1)
    if strategy != "all":
        return greedy
    # Bounds leave roughly the square root of the subsets, and none help if the full model fits exactly.
    count = subset_count(offer.free, largest - offer.forced)
    return 3e5 + greedy + (100 * count**0.5 if n > terms + 1 else n * count / 10)


def effort(strategy: str) -> float:
    return 2.0 if strategy == "all" else 1.0
