"""Adding and dropping one regressor at a time, for as long as that helps."""

from functools import cached_property
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from mcsel.config.exceptions import KeyedError
from mcsel.config.fields import Keyword, Probability
from mcsel.config.section import at
from mcsel.core.arrays import Bools, Floats
from mcsel.core.fit import Fit
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.core.truth import Truth
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Scoring, supposed
from mcsel.criteria.custom import Custom
from mcsel.numerics import greedy
from mcsel.numerics.glm_neighbours import GlmNeighbours
from mcsel.numerics.leave_one_out import toggled_press
from mcsel.numerics.reduced import Tableau
from mcsel.searches.by_size import SizedPath
from mcsel.searches.glm_subsets import SizedGlmPath
from mcsel.searches.grouped import GreedyGroups
from mcsel.searches.regression import RegressionSearch
from mcsel.searches.regressors import Names, RegressorSearch
from mcsel.searches.search import offer_of
from mcsel.searches.subsets import MaxTerms, Strategy
from mcsel.selectors.selector import Defaults, Selector
from mcsel.selectors.stepwise_groups import step_groups
from mcsel.selectors.tuned import OneCriterion


def _f_test(alpha: float, n: int, offer: Offer) -> greedy.Score:
    """A score that a term lowers just when its F test rejects. The ratio of the two rss has a Beta law."""
    from scipy.special import betaincinv

    residual_df = n - offer.constant - np.arange(len(offer.terms) + 2)
    penalties = np.cumsum(-np.log(betaincinv(np.maximum(residual_df, 1) / 2, 0.5, alpha)))
    return lambda rss, sizes, _: np.log(rss) + penalties[sizes.astype(int)]


def _likelihood_ratio_test(alpha: float) -> greedy.Score:
    critical = NormalDist().inv_cdf(alpha / 2) ** 2
    return lambda deviance, sizes, _: deviance + critical * sizes


def _by_criterion(criterion: Scoring, path: Path, models: greedy.Neighbourhood) -> greedy.Score:
    def press() -> Floats:
        data_sets = zip(path.sample.design(path.offer.terms), path.sample.y, models.included, strict=True)
        return np.array([toggled_press(x, y, path.offer.constant, included) for x, y, included in data_sets])

    def score(rss: Floats, sizes: Floats, neighbours: bool) -> Floats:
        columns = slice(None, -1) if neighbours else slice(-1, None)
        return criterion.score(supposed(path, rss, sizes + path.offer.constant, press=lambda: press()[:, columns]))

    return score


def _step_terms(path: SizedPath | SizedGlmPath, rule: Scoring | float, steps: greedy.Steps) -> tuple[Bools, Floats]:
    """The terms that it ends with, and their score. The `rule` is a criterion or a test's level."""
    offer = path.offer
    models: greedy.Neighbourhood
    if isinstance(path, SizedGlmPath):  # a user's score need not favour the least deviance
        models = GlmNeighbours(path.data, offer.forced, steps.adding, steps.dropping, exact=isinstance(rule, Custom))
    else:
        models = Tableau(path.data, len(offer.terms) if steps.dropping else offer.forced, steps.adding, steps.dropping)
    if isinstance(rule, Scoring):
        score = _by_criterion(rule, path, models)
    else:
        score = _f_test(rule, path.n, offer) if path.least_squares else _likelihood_ratio_test(rule)
    scores = greedy.stepwise(models, offer.forced, score, steps)
    if offer.constant + offer.forced >= path.n:
        scores[:] = np.nan
    return models.included, scores


class Stepwise(Selector):
    stepwise: Annotated[Literal["forward", "backward", "both"], Keyword]
    criterion: OneCriterion | None = None
    alpha: Probability | None = None
    always: Names | None = None
    max_terms: MaxTerms = None

    @classmethod
    def default_candidates(cls, fields: dict[str, Any], defaults: Defaults) -> Any:
        top = defaults.candidates
        if isinstance(top, RegressorSearch) and not isinstance(top, RegressionSearch):  # as the lasso is
            return {"kind": "regression", "always": list(top.always), "intercept": top.intercept, "family": top.family}
        return top or {"kind": "regression"}

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.criterion is None) == (self.alpha is None):
            raise KeyedError("give either a criterion, such as aic, or a level alpha", "stepwise")
        if self.criterion is not None and not isinstance(self.criterion, Scoring):
            message = f"{self.criterion.name} gives no score to a single model; use it with search: forward or backward"
            raise KeyedError(message, "criterion")
        if not isinstance(self.candidates, RegressionSearch) or self.candidates.dynamic:
            raise KeyedError("stepwise is by least squares, or among GLMs; use kind: regression", "candidates")
        return self

    @cached_property
    def _search(self) -> RegressionSearch:
        """The path that starts where this does. It has the same terms and limits, and holds the reduced data."""
        shared = self.candidates.model_dump(include={"always", "intercept", "max_terms", "family", "firth"})
        own = self.model_dump(include={"always", "max_terms"}, exclude_none=True)
        groups = getattr(self.candidates, "groups", ())
        start: Strategy = "forward" if self.stepwise == "forward" else "backward"
        return RegressionSearch.model_construct(kind="regression", search=start, groups=groups, **(shared | own))

    def offer(self, regressors: int) -> Offer:
        return offer_of(self._search, regressors)

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        try:
            self._search.check(n, self.offer(regressors))
        except KeyedError as error:
            raise KeyedError(str(error), "always" if "always" in error.path else "stepwise") from None
        if self.criterion is not None:
            with at("criterion"):
                self.criterion.check(self._search, self.offer(regressors), n)

    def describe(self) -> str:
        direction = "in both directions" if self.stepwise == "both" else self.stepwise
        tests = "likelihood-ratio tests" if self._search.glm else "F tests"
        rule = tests if self.criterion is None else self.criterion.meaning or self.criterion.name
        return f"regressions fitted by {self._search.fitted_by}, searched stepwise {direction} by {rule}"

    def _step(self, path: Path) -> tuple[Bools, Floats]:
        assert isinstance(path, SizedPath | SizedGlmPath | GreedyGroups)
        rule = self.criterion if isinstance(self.criterion, Scoring) else self.alpha
        assert rule is not None
        steps = greedy.Steps(
            adding=self.stepwise != "backward",
            dropping=self.stepwise != "forward",
            largest=path.reachable,
            slack=rule.slack(path.n) if isinstance(rule, Scoring) else 0.0,
            drops_first=self.criterion is None,
        )
        return step_groups(path, rule, steps) if isinstance(path, GreedyGroups) else _step_terms(path, rule, steps)

    def _stepped(self, context: Context) -> tuple[Bools, Floats]:
        return context.shared((Stepwise, self.label), lambda: self._step(context.path(self._search)))

    def decide(self, context: Context) -> np.ndarray:
        """The included terms, and last whether the search failed."""
        included, scores = self._stepped(context)
        return np.column_stack([included, np.isnan(scores)])

    def fit(self, context: Context, decision: np.ndarray) -> Fit:
        return context.path(self._search).recalled(decision)

    def score(self, context: Context, fit: Fit) -> Floats | None:
        if not isinstance(self.criterion, Scoring):
            return None
        return self.criterion.shown(self._stepped(context)[1])

    def least_batch(self, regressors: int) -> int:
        return self._search.least_batch(self.offer(regressors))

    def cost(self, n: int, regressors: int) -> tuple[float, int]:
        offer = self.offer(regressors)
        return self._search.cost(n, offer), self._search.values(n, offer)
