"""Each chosen model, as fitted, as the process of a spec."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mcsel.core.arima import CONSTANT, Model
from mcsel.core.arrays import Ints
from mcsel.core.fit import Fit
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.linear_process import LinearProcess
from mcsel.core.path import PathFit
from mcsel.core.sample import Sample
from mcsel.core.terms import LAGS, of_mean
from mcsel.own_data.fitted import Scaling
from mcsel.own_data.selection import Selection
from mcsel.processes import PROCESSES
from mcsel.searches.dynamic import DynamicPath
from mcsel.searches.var import VarPath
from mcsel.selectors.naming import subset_fit
from mcsel.selectors.selector import Selector

Fields = dict[str, Any]

LONGEST_NAME = 200  # characters of a model's name in a note or a spec
_EXACT = 1e-13  # of y's size


class _NoProcess(Exception):
    """It says why a fit describes none."""


@dataclass
class Scenario:
    model: str
    dgp: Fields
    sample: Sample  # for a polynomial, with x centred and scaled
    choosers: list[Selector] = field(default_factory=list)


def _mean(fit: Fit, kind: str) -> Fields:
    constant, *slopes = fit.coefficients[0, : 1 + len(fit.structures.mean_terms)].tolist()
    if kind == "arma":
        return {"mean": constant}
    if kind == "polynomial":
        return {"coefficients": [constant, *slopes]}
    by_column = dict(zip(fit.structures.columns.tolist(), slopes, strict=True))
    return {"coefficients": [constant, *(by_column.get(column, 0.0) for column in range(fit.sample.x.shape[1]))]}


def _independent_rows(fit: Fit, kind: str) -> Fields:
    residual_df = fit.sample.n - int(fit.structures.m[fit.index[0]])
    if residual_df < 1 or np.isnan(fit.coefficients).any():
        raise _NoProcess("its terms are collinear, or too many for the rows")
    if np.any(fit.separated):
        raise _NoProcess("it separates the outcomes, so its coefficients are infinite; try --firth")
    if fit.likelihood != GAUSSIAN:
        return _mean(fit, kind) | {"family": fit.likelihood.name}
    sigma = float(np.sqrt(GAUSSIAN.deviance(fit.sample.y, fit.mean(fit.sample))[0] / residual_df))
    if sigma <= _EXACT * abs(fit.sample.y).max():
        raise _NoProcess("it has no noise")
    return _mean(fit, kind) | {"sigma": sigma}


def _check_stationary(inverse_roots: np.ndarray) -> None:
    if (abs(inverse_roots) > 1 - 1e-8).any():
        raise _NoProcess("it is not stationary; try --diff 1")


def _arima(fit: PathFit) -> Fields:
    terms = fit.structures.terms_of(fit.index[0])
    model, values = Model.of(terms), dict(zip(fit.structures.terms, fit.coefficients[0, 1:].tolist(), strict=True))
    ar, ma, seasonal_ar, seasonal_ma = ([values[term] for term in terms if term.role == role] for role in LAGS)
    for factor in (ar, seasonal_ar):
        _check_stationary(LinearProcess(tuple(factor)).inverse_roots())
    fields = {"ar": ar, "d": model.d, "ma": ma, "constant": values.get(CONSTANT, 0.0)}
    # The differences remove the data's seasonal pattern and slope from the fit, but the tests for differences see them.
    fields["initial"] = fit.sample.y[0, : sum(model.differences)].tolist()
    seasonal = {"period": model.orders.period, "ar": seasonal_ar, "d": model.seasonal_d, "ma": seasonal_ma}
    return fields | {"seasonal": seasonal} if model.orders.period > 1 else fields


def _with_lags(fit: PathFit, kind: str) -> Fields:
    path = fit.path
    assert isinstance(path, DynamicPath)
    variance = path.innovation_variance(fit.step)[0]
    if not variance > 0:
        raise _NoProcess("it has no noise")
    noise = {"sigma": float(np.sqrt(variance))}
    if kind == "arima":
        return _arima(fit) | noise
    ar, ma = (np.trim_zeros(part[0], "b").tolist() for part in path.lag_coefficients(fit))
    _check_stationary(LinearProcess(tuple(ar)).inverse_roots())
    return _mean(fit, kind) | ({"ar": ar, "ma": ma} if kind == "arma" else {"rho": ar}) | noise


def _of_several_series(path: VarPath, step: Ints) -> Fields:
    if np.isnan(path.loglik[0, step[0]]):
        raise _NoProcess("its residual covariance is singular")
    process = path.process(step)
    _check_stationary(process.inverse_roots())
    ar, root = np.array(process.ar), np.array(process.root)
    return {"intercept": list(process.intercept), "ar": ar.tolist(), "covariance": (root @ root.T).tolist()}


def _process_kind(search: str) -> str:
    if search == "ar":
        return "arma"
    return search if search in PROCESSES else "regression"


@np.errstate(all="ignore")
def _scenario(selection: Selection, selector: Selector, fit: Fit) -> Scenario:
    """The chosen terms, fitted without any penalty or averaging, which would understate their effects."""
    search, sample, terms = selector.candidates, fit.sample, fit.structures.terms_of(fit.index[0])
    kind = _process_kind(search.kind)
    if isinstance(fit, PathFit) and isinstance(fit.path, VarPath):
        fields = _of_several_series(fit.path, fit.step)
    elif search.series or terms != of_mean(terms):
        if not isinstance(fit, PathFit):
            path = selection.context.path(search)
            step = len(terms) if path.offer.listed is None else path.offer.grid.find(terms)
            if step is None:
                raise _NoProcess("it is not one of the candidates")
            fit = path.fit(step)
        fields = _with_lags(fit, kind)
    else:
        sample = Scaling.of(sample.x, True).apply(sample) if kind == "polynomial" else sample
        model = replace(fit.structures, terms=terms, included=np.ones((1, len(terms)), bool))
        fields = _independent_rows(subset_fit(sample, model), kind)
    return Scenario(str(selection.chosen[selector.label]), {"kind": kind} | fields, sample)


def scenarios_of(selection: Selection) -> list[Scenario]:
    """One for each distinct process, with the selectors that chose it."""
    found: dict[str, Scenario] = {}
    for selector, fit in zip(selection.selectors, selection.fits, strict=True):
        if fit.failed[0]:
            continue
        try:
            scenario = _scenario(selection, selector, fit)
        except _NoProcess as why:
            model = str(selection.chosen[selector.label])
            name = model if len(model) <= LONGEST_NAME else f"The model of {selector.label}"
            if (note := f"{name} can't be simulated: {why}.") not in selection.notes:
                selection.notes.append(note)
        else:
            found.setdefault(repr(scenario.dgp), scenario).choosers.append(selector)
    return list(found.values())
