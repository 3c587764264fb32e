"""Standard errors for the models that were chosen, which choosing them didn't need."""

from dataclasses import replace

import numpy as np

from mcsel.core.fit import Fit
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.terms import orders
from mcsel.estimators.glm import glm_estimate
from mcsel.estimators.least_squares import ordinary
from mcsel.estimators.maximum_likelihood import from_fit, maximum_likelihood
from mcsel.estimators.problem import Estimate, Problem
from mcsel.own_data import arima
from mcsel.own_data.data import Data
from mcsel.own_data.fitted import Fitted, Scaling
from mcsel.own_data.model_table import ModelTable
from mcsel.searches.arma import ArmaPath
from mcsel.searches.glm_paths import PolynomialGlmPath
from mcsel.searches.polynomial import PolynomialPath
from mcsel.selectors.selector import Selector
from mcsel.selectors.stepwise import Stepwise


def _static(problem: Problem) -> Estimate:
    """The fit of a model without lags in its errors."""
    return ordinary(problem) if problem.likelihood == GAUSSIAN else glm_estimate(problem, problem.likelihood.firth)


@np.errstate(all="ignore")
def of_step(data: Data, models: ModelTable, step: int) -> Fitted:
    path, sample, terms = models.path, data.sample, models.terms(step)
    if path.offer.groups is not None and not path.offer.dynamic:
        terms = data.estimable(terms, path.offer.constant)
    scaling = Scaling.of(sample.x, True) if isinstance(path, PolynomialPath | PolynomialGlmPath) else None
    if path.n < sample.n:  # the common sample, and this model's lags before it
        sample = sample.rows(slice(sample.n - path.n - orders(terms)[0], None))
    problem = Problem(scaling.apply(sample) if scaling else sample, (), series=path.offer.series)
    problem = replace(problem.with_model(terms, path.offer), likelihood=path.likelihood)
    if isinstance(path, ArmaPath):  # another search might end on another peak
        return Fitted(problem, from_fit(path.model(step)), data.names)
    estimate = _static(problem) if path.least_squares or not problem.p else maximum_likelihood(problem)
    return Fitted(problem, estimate, data.names, scaling)


@np.errstate(all="ignore")
def of_selector(data: Data, selector: Selector, fit: Fit) -> Fitted | None:
    """None unless it stepped to its model, or chose an ARIMA model."""
    if fit.failed[0] or not (isinstance(selector, Stepwise) or selector.offer(len(data.names)).arima):
        return None
    if fitted := arima.with_errors(fit):
        return fitted
    terms, constant = fit.structures.terms_of(fit.index[0]), fit.structures.constant
    problem = Problem(data.sample, data.estimable(terms, constant), constant, likelihood=fit.likelihood)
    return Fitted(problem, _static(problem), data.names)
