"""ARIMA models of one's own series: the automatic procedure, or a grid of orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.config.section import pick
from mcsel.core.fit import Fit
from mcsel.core.path import PathFit
from mcsel.core.terms import Role, Terms, term_names
from mcsel.core.truth import Truth
from mcsel.criteria.criterion import Criterion
from mcsel.estimators.maximum_likelihood import from_fit
from mcsel.estimators.problem import Problem
from mcsel.own_data.choosers import scope_for
from mcsel.own_data.data import Data
from mcsel.own_data.fitted import Fitted
from mcsel.searches import SEARCHES
from mcsel.searches.arima import ArimaSearch
from mcsel.searches.arima_path import ArimaPath
from mcsel.searches.search import Search, offer_of
from mcsel.selectors.auto_arima import AutoArima
from mcsel.selectors.selector import Selector

OPTIONS = "p", "d", "q", "seasonal_p", "seasonal_d", "seasonal_q", "starts", "mean"
_GRID = {"p": "0..2", "d": "kpss", "q": "0..2"}
_SEASONS = {"p": "0..1", "d": "strength", "q": "0..1"}


def is_automatic(fields: dict[str, Any]) -> bool:
    return not fields.keys() & {"p", "q", "seasonal_p", "seasonal_q"}


def automatic(
    fields: dict[str, Any], period: int | None, criteria: Sequence[Criterion], data: Data
) -> tuple[Selector, ...]:
    """Hyndman and Khandakar's procedure: by AICc, or once for each of the criteria."""
    if fields.keys() & {"starts", "mean"}:
        raise InputError("starts and mean are for a grid of ARIMA models; give its orders, as in --p 0..2")
    options = {key: fields[key] for key in ("d", "seasonal_d") if key in fields} | {"period": period or 1}
    by_label = {one.label: options | {"criterion": one} for one in criteria} or {"auto_arima": options}
    found = [AutoArima.read({"label": label, "auto_arima": own}, scope_for(data)) for label, own in by_label.items()]
    for selector in found:
        selector.check(data.sample.n, 0, Truth())
    return tuple(found)


def grid(fields: dict[str, Any], period: int | None, data: Data) -> Search:
    """As in the automatic procedure, a constant is tried unless the series takes two differences."""
    seasonal = {key.removeprefix("seasonal_"): value for key, value in fields.items() if key.startswith("seasonal_")}
    if seasonal and period is None:
        raise InputError(f"seasonal_{next(iter(seasonal))} needs a period")
    own = _GRID | {key: value for key, value in fields.items() if key in ArimaSearch.model_fields}
    own |= {"seasonal": period and _SEASONS | seasonal | {"period": period}, "constant": False}
    search = pick(SEARCHES, own, scope_for(data))
    assert isinstance(search, ArimaSearch)
    search.check(data.sample.n, offer_of(search, 0))
    (differences,) = (sum(counts) for counts, rows in search.differencing.rows(data.sample.y).items() if rows.size)
    return search.model_copy(update={"constant": "both"}) if fields.get("mean", True) and differences < 2 else search


@dataclass(frozen=True)
class ArimaFitted(Fitted):
    """Its problem holds the observations that the differences leave."""

    terms: Terms = ()

    def table(self, with_errors: bool = True) -> tuple[dict[str, float], dict[str, float]]:
        estimate = self.estimate
        assert estimate.arma is not None and estimate.arma_se is not None
        names = term_names(tuple(term for term in self.terms if term.role != Role.DIFFERENCE), True)
        values, se = np.append(estimate.arma, estimate.coefficients), np.append(estimate.arma_se, estimate.se)
        return dict(zip(names, values.tolist(), strict=True)), dict(zip(names, se.tolist(), strict=True))


def with_errors(fit: Fit) -> ArimaFitted | None:
    """None unless it is an ARIMA model."""
    if not (isinstance(fit, PathFit) and isinstance(fit.path, ArimaPath)):
        return None
    model = fit.path.models[fit.step[0]]
    problem = Problem(fit.sample.rows(slice(sum(model.differences), None)), (), model.constant, series=True)
    return ArimaFitted(problem, from_fit(fit.path.fitted(model, np.zeros(1, int))[0]), (), terms=model.terms)
