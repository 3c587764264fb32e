"""What a measure sees: a cell's parts, and one batch of their results."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.fit import Fit
from mcsel.core.offer import Offer
from mcsel.core.terms import Terms, regressor_names
from mcsel.core.truth import Truth
from mcsel.criteria.context import Context
from mcsel.estimators.hypothesis import HypothesisTest
from mcsel.estimators.layout import Estimates, Layout
from mcsel.estimators.table import Estimator
from mcsel.measures.catalogue import Catalogue, catalogue_of
from mcsel.searches.search import Search
from mcsel.selectors.outcomes import Judge, judge_of
from mcsel.selectors.selector import Selector


@dataclass(frozen=True)
class Entrant:
    """A selector in one cell."""

    selector: Selector
    offer: Offer
    judge: Judge
    catalogue: Catalogue

    def label_of(self, terms: Terms) -> str:
        return self.offer.label(terms, regressor_names(self.catalogue.regressors))

    @property
    def true_model(self) -> str | None:
        terms = self.judge.true_terms
        return None if terms is None else self.label_of(terms)


@dataclass(frozen=True, eq=False)
class Setting:
    n: int
    regressors: int
    truth: Truth
    selectors: tuple[Selector, ...]
    estimators: tuple[Estimator, ...]
    tests: tuple[HypothesisTest, ...]
    horizons: tuple[int, ...]
    level: float
    asked: frozenset[str]  # the optional measures
    baseline: str | None  # the selector that relative risk divides by
    long_form: bool  # whether the spec has `selectors`, and so may have several searches

    @cached_property
    def judged_truth(self) -> Truth:
        """The size of the noise has no bearing on which model is true, so cells that differ in it share judges."""
        return replace(self.truth, errors=replace(self.truth.errors, sigma=1.0))

    @property
    def entrants(self) -> tuple[Entrant, ...]:
        return _entrants(self)

    @property
    def labels(self) -> np.ndarray:
        return np.array([selector.label for selector in self.selectors], object)

    @property
    def true_models(self) -> dict[str, str | None]:
        """By selector, since each is judged among its own candidates."""
        return {entrant.selector.label: entrant.true_model for entrant in self.entrants}

    @property
    def searches(self) -> dict[Search, Entrant]:
        """Each search whose path is weighed, with the first selector that has it."""
        found: dict[Search, Entrant] = {}
        for entrant in self.entrants:
            if entrant.selector.search is not None:
                found.setdefault(entrant.selector.search, entrant)
        return found

    def place_of(self, label: str) -> int:
        """Among the selectors, whatever the letter case."""
        return [selector.label.lower() for selector in self.selectors].index(label.lower())

    def layout(self, estimator: Estimator) -> Layout:
        offer = None if estimator.after is None else self.entrants[self.place_of(estimator.after)].offer
        return Layout.of(estimator, self.truth, offer)


@lru_cache(maxsize=4)  # not kept on the setting, which is sent to workers and lives as long as the study
def _entrants(setting: Setting) -> tuple[Entrant, ...]:
    found = []
    for selector in setting.selectors:
        offer = selector.offer(setting.regressors)
        judge = judge_of(offer, setting.judged_truth, setting.regressors)
        found.append(Entrant(selector, offer, judge, catalogue_of(judge, setting.regressors)))
    return tuple(found)


@dataclass(frozen=True, eq=False)
class Batch:
    setting: Setting
    context: Context
    fits: list[Fit]  # one for each selector
    estimates: list[Estimates]
    verdicts: list[tuple[Floats, Bools | bool]]

    def entries(self) -> list[tuple[Entrant, Fit]]:
        return list(zip(self.setting.entrants, self.fits, strict=True))

    @cached_property
    def outcomes(self) -> Ints:
        """(selectors, replications)."""
        return np.array([entrant.judge.outcomes(fit) for entrant, fit in self.entries()])
