"""The same criteria and estimators on one's own data."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Family, Flag, Integer, keyword
from mcsel.config.interrupts import heeded
from mcsel.config.section import Section, as_arguments
from mcsel.own_data.bootstrap import MAX_BOOTSTRAP, resampled
from mcsel.own_data.future import read_future
from mcsel.own_data.inputs import read_data
from mcsel.own_data.outlook import request_of
from mcsel.own_data.question import Question
from mcsel.own_data.reading_options import choices_of
from mcsel.own_data.regress import Options, Regression, regress_data
from mcsel.own_data.regress_glm import GlmRegression, regress_glm
from mcsel.own_data.select import select_model
from mcsel.own_data.selection import Selection
from mcsel.own_data.var_series import read_series
from mcsel.reader.observations import Order


class _Settings(Section):
    log: Flag
    diff: Annotated[Integer, Field(ge=0, le=10)]
    reliability: Annotated[Integer, Field(ge=1)] | None
    bootstrap: Annotated[Integer, Field(ge=1, le=MAX_BOOTSTRAP)] | None
    seed: Integer
    family: Family


@heeded()
def select(
    data: Any = None, y: Any = None, x: Any = None, *, formula: str | None = None, model: str | None = None,
    selectors: Any = None, degree: Any = None, search: str | None = None, always: Any = None, error_ar: Any = None,
    max_terms: int | None = None, stepwise: str | None = None, alpha: float | None = None,
    p: Any = None, q: Any = None, mean: bool = True, starts: int | None = None, criteria: Any = None,
    log: bool = False, diff: int = 0, decimal: str | None = None, keep_order: bool = False,
    reliability: int | None = None, save_spec: str | os.PathLike[str] | None = None, seed: int = 0,
    workers: int | None = None, bootstrap: int | None = None, family: str = "gaussian", firth: bool = False,
    event: Any = None, forecast: Any = None, level: float = 0.95, period: int | None = None,
    d: Any = None, seasonal_p: Any = None, seasonal_d: Any = None, seasonal_q: Any = None,
    sheet: str | None = None, rows: Any = None, where: Any = None, na: Any = None, time: str | None = None,
    drop_missing: bool = False,
) -> Selection:  # fmt: skip
    """Score every candidate by every criterion, and apply any `selectors`. `data` is a file or a DataFrame whose
    columns `y` and `x`, or a `formula`, name; or else `y` and `x` are arrays."""
    settings = _Settings.of_arguments(
        log=log, diff=diff, reliability=reliability, bootstrap=bootstrap, seed=seed, family=family
    )
    glm = settings.family != "gaussian"
    options = {
        "degree": degree, "search": search, "always": always, "error_ar": error_ar, "max_terms": max_terms,
        "p": p, "d": d, "q": q, "seasonal_p": seasonal_p, "seasonal_d": seasonal_d, "seasonal_q": seasonal_q,
        "starts": starts, "firth": firth or None,
    }  # fmt: skip
    has_x = x is not None or formula is not None
    question = Question.of(model, options, mean, criteria, selectors, stepwise, alpha, has_x=has_x, glm=glm)
    if glm and (settings.log or settings.diff or question.of_a_series):
        raise InputError(f"family {settings.family} is for regressions on y as it is, without lags, log or diff")
    order: Order = "series" if settings.diff or question.has_lags else "none"
    if period is not None and order != "series":
        raise InputError("period is for a series, or for a regression with error_ar")

    choices = choices_of(sheet, rows, where, na, time, decimal, drop_missing, keep_order)
    if question.model == "var":
        found = read_series(data, y, choices, settings.log, settings.diff)
    else:
        x = () if question.of_a_series else x
        found = read_data(
            data, y, x, order, choices, log=settings.log, diff=settings.diff, formula=formula,
            intercept=mean is not False, family=settings.family, event=event,
        )  # fmt: skip
    request = request_of(forecast, level, period, found, choices)

    with as_arguments():
        selection = select_model(found, *question.choosers(found, request.period), settings.seed, request)
    if selection.models and question.has_default_search:
        selection.models = replace(selection.models, abridged=True)
    if settings.bootstrap:
        selection.bootstrap = resampled(
            found, selection.selectors, selection.fits, selection.context, settings.bootstrap
        )
        selection.notes += selection.bootstrap.notes
    if reliability is not None or save_spec is not None:
        from mcsel.own_data.reliability import add_reliability

        add_reliability(selection, settings.reliability, seed, workers, Path(save_spec) if save_spec else None)
    return selection


@heeded()
def regress(
    data: Any = None, y: Any = None, x: Any = None, *, formula: str | None = None, degree: int = 1,
    method: str | None = None, rho: float | None = None, alternative: str = "positive", forecast: Any = None,
    level: float = 0.95, intercept: bool = True, se: str = "usual", family: str = "gaussian", firth: bool = False,
    event: Any = None, decimal: str | None = None, keep_order: bool = False,
    sheet: str | None = None, rows: Any = None, where: Any = None, na: Any = None, time: str | None = None,
    drop_missing: bool = False,
) -> Regression | GlmRegression:  # fmt: skip
    """Fit one regression and test its errors. `forecast` holds the regressors' next rows, in the form of `data`."""
    linear = keyword(family) == "gaussian"
    method = method or ("ml" if not linear else "ols" if rho is None else "prais_winsten")
    options = Options.of_arguments(
        degree=degree, method=method, rho=rho, alternative=alternative, se=se, level=level, intercept=intercept,
        family=family, firth=firth,
    )  # fmt: skip
    # Least squares needs the order only for Durbin-Watson's test, so it fits a cross-section too.
    order: Order = "if a series" if options.method == "ols" and options.se != "hac" and forecast is None else "series"
    choices = choices_of(sheet, rows, where, na, time, decimal, drop_missing, keep_order)
    found = read_data(
        data, y, x, order if linear else "none", choices, formula=formula, intercept=options.intercept,
        family=options.family, event=event,
    )  # fmt: skip
    options = options.model_copy(update={"intercept": found.design.intercept})
    if options.degree > 1:
        found.refuse_factors("a polynomial")
    future = None if forecast is None else read_future(forecast, found, choices)
    return regress_data(found, options, future) if linear else regress_glm(found, options, future)
