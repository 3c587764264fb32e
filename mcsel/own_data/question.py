"""From the arguments of `select` to the candidates, criteria and selectors that they ask for."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Scope, keyword
from mcsel.config.method import read_methods
from mcsel.config.section import at, look_up, pick
from mcsel.core.truth import Truth
from mcsel.criteria.criterion import Criterion
from mcsel.criteria.table import criterion_for
from mcsel.own_data import arima, var
from mcsel.own_data.choosers import GivenSelectors, default_search, has_error_lags, numbered, scope_for
from mcsel.own_data.data import Data
from mcsel.searches import SEARCHES
from mcsel.searches.regression import RegressionSearch
from mcsel.searches.search import Search
from mcsel.selectors.selector import Selector
from mcsel.selectors.stepwise import Stepwise

_GLM_CRITERIA = ["aic", "aicc", "bic", "hq"]
_CRITERIA = [*_GLM_CRITERIA, "fpe"]
_RANGES = {
    "var": {"p": "0..4"},
    "polynomial": {"degree": "0..6"},
    "ar": {"p": "0..4"},
    "arma": {"p": "0..2", "q": "0..2"},
}


def _search_fields(model: str | None, options: dict[str, Any], mean: bool) -> dict[str, Any]:
    """`model` and its options, as a spec's `candidates`."""
    given = {key: value for key, value in options.items() if value is not None}
    if model is None:
        if given or mean is not True:
            raise InputError(f"{next(iter(given), 'mean')} needs a model; a selector has its own `candidates`")
        return {}
    kind = look_up(SEARCHES, {"model": model}, "model")
    if mean is not True:
        given["intercept" if "intercept" in kind.model_fields else "mean"] = mean
    if foreign := sorted(given.keys() - _options_of(model)):
        models = [name for name in SEARCHES if foreign[0] in _options_of(name)]
        raise InputError(f"{foreign[0]} doesn't apply to {model} models; give a model among {', '.join(models)}")
    for key, value in given.items():
        if isinstance(value, str) and re.fullmatch(r"[\d. ]+(,[\d. ]+)+", value):
            given[key] = value.split(",")
    return {"kind": model, **_RANGES.get(model, {}), **given}


@cache
def _options_of(model: str) -> set[str]:
    """`mean` stands for a regression's `intercept` too."""
    fields = set(arima.OPTIONS if model == "arima" else SEARCHES[model].model_fields)
    return fields | {"mean"} if "intercept" in fields else fields


def _search(fields: dict[str, Any], data: Data, period: int | None) -> Search:
    if fields["kind"] == "arima":
        return arima.grid(fields, period, data)
    if not (data.names or SEARCHES[fields["kind"]].series):
        problem = f"{fields['kind']} models need x; for a series, give the model ar, arma or arima."
        raise InputError(" ".join([problem, *data.notes]))
    if data.names and not data.design.intercept:
        if "intercept" not in SEARCHES[fields["kind"]].model_fields:
            raise InputError(f"{fields['kind']} models always have an intercept")
        fields = fields | {"intercept": False}
    if fields["kind"] == "polynomial":
        data.refuse_factors("a polynomial")
    if "always" in fields:
        with at("always"):
            fields = fields | {"always": numbered(fields["always"], data)}
    return pick(SEARCHES, fields, scope_for(data))


def _read_criteria(raw: Any, scope: Scope) -> tuple[Criterion, ...]:
    with at("criteria"):
        return tuple(method for _, method in read_methods(raw, criterion_for, scope))


@cache
def _default_criteria(*names: str) -> tuple[Criterion, ...]:
    return _read_criteria(list(names), Scope())


def _stepwise(
    direction: str, criteria: list[Criterion], alpha: float | None, candidates: Search | None, data: Data
) -> tuple[Selector, ...]:
    """One selector for each criterion, or the one that tests at `alpha`."""
    rules: list[dict[str, Any]] = [{"label": one.label, "criterion": one} for one in criteria]
    if alpha is not None:
        rules = [{"label": f"alpha={alpha}", "alpha": alpha}]
    found = tuple(Stepwise.read({"stepwise": direction, "candidates": candidates, **rule}) for rule in rules)
    found[0].check(data.sample.n, len(data.names), Truth())
    return found


@dataclass(frozen=True)
class Question:
    """It is checked as far as it can be without the data, since it says how they are to be read."""

    fields: dict[str, Any]  # of the candidates; empty if there are only selectors
    criteria: Any
    selectors: GivenSelectors
    stepwise: str | None
    alpha: float | None
    of_a_series: bool  # whether y is explained by its own past, and not by the table's other columns

    @classmethod
    def of(
        cls, model: str | None, options: dict[str, Any], mean: bool, criteria: Any, selectors: Any,
        stepwise: str | None, alpha: float | None, *, has_x: bool, glm: bool,
    ) -> "Question":  # fmt: skip
        search = options["search"]
        if stepwise is not None and search is not None:
            raise InputError("stepwise is a search of its own, so give it or search, not both")
        if alpha is not None and (stepwise is None or criteria):
            raise InputError("alpha is for stepwise, in place of criteria")
        if model is None and (selectors is None or stepwise is not None or (search is not None and (has_x or glm))):
            model = "regression"
        if model is None and criteria:
            raise InputError("criteria beside selectors need a model to choose among")
        fields, given = _search_fields(keyword(model), options, mean), GivenSelectors(selectors)
        of_a_series = SEARCHES[fields["kind"]].series if fields else given.are_for_a_series and not has_x
        if of_a_series and has_x:
            raise InputError(f"x and formula don't apply to {fields['kind']} models")
        return cls(fields, criteria, given, stepwise, alpha, of_a_series)

    @property
    def model(self) -> str | None:
        return self.fields.get("kind")

    @property
    def has_lags(self) -> bool:
        return self.of_a_series or has_error_lags(self.fields.get("error_ar")) or self.selectors.have_lags

    @property
    def has_default_search(self) -> bool:
        return self.model == "regression" and "search" not in self.fields and self.stepwise is None

    @property
    def _is_auto_arima(self) -> bool:
        return self.model == "arima" and self.stepwise is None and arima.is_automatic(self.fields)

    def _criteria(self, data: Data) -> list[Criterion]:
        if self.criteria:
            return list(_read_criteria(self.criteria, Scope({"n": data.sample.n})))
        only_selectors = self.selectors.raw is not None and self.stepwise is None
        if only_selectors or self.alpha is not None or self._is_auto_arima:
            return []
        if self.model == "var":
            return list(_default_criteria(*var.CRITERIA))
        names = _GLM_CRITERIA if self.model == "arima" or data.family != "gaussian" else _CRITERIA
        return list(_default_criteria(*names))

    def choosers(self, data: Data, period: int | None) -> tuple[Search | None, list[Criterion], tuple[Selector, ...]]:
        """The candidates, the criteria that choose among them, and the selectors."""
        criteria = self._criteria(data)
        if self._is_auto_arima:
            return None, [], arima.automatic(self.fields, period, criteria, data) + self.selectors.read(data, None)
        candidates, stepwise = _search(self.fields, data, period) if self.fields else None, self.stepwise
        if self.has_default_search:
            assert isinstance(candidates, RegressionSearch)
            candidates, stepwise = default_search(candidates, criteria, data)
        selectors = self.selectors.read(data, candidates)
        if stepwise is None:
            return candidates, criteria, selectors
        return candidates, [], _stepwise(stepwise, criteria, self.alpha, candidates, data) + selectors
