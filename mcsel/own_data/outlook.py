"""After the choice: each chosen model's forecasts on the scale of y, and a check of its residuals."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from mcsel.config.exceptions import InputError, brief
from mcsel.config.fields import Integer, Probability
from mcsel.config.section import Section
from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.core.forecast import Forecast
from mcsel.core.path import PathFit
from mcsel.core.sample import Sample
from mcsel.core.terms import LAGS
from mcsel.numerics.forecasts import Recursion, continuation, error_variance, one_step_errors, with_differences
from mcsel.own_data.data import Data
from mcsel.own_data.future import read_future
from mcsel.own_data.picks import Pick
from mcsel.own_data.residual_checks import ResidualCheck, check_residuals
from mcsel.own_data.text import Block, records
from mcsel.reader.table import Choices
from mcsel.searches.dynamic import DynamicPath
from mcsel.selectors.forecasts import forecast_of

Rows = list[dict[str, Any]]

_STEPS = 5
_MAX_STEPS = 10_000


class _Settings(Section):
    forecast: Annotated[Integer, Field(ge=0, le=_MAX_STEPS)] | None
    level: Probability
    period: Annotated[Integer, Field(ge=1, le=_MAX_STEPS)] | None


@dataclass(frozen=True)
class Request:
    future: Floats  # (regressors, steps)
    level: float
    period: int | None


def request_of(forecast: Any, level: Any, period: Any, data: Data, choices: Choices) -> Request:
    """`forecast` is a regression's next rows, or for a series their number, by default one period."""
    is_count = isinstance(forecast, Integral) or (isinstance(forecast, str) and forecast.isdigit())
    if forecast is not None and is_count == bool(data.names):
        wanted = "a regression needs its regressors' next rows" if data.names else "a series needs a number of steps"
        raise InputError(f"forecast: {wanted}, not {brief(forecast)}")
    given = _Settings.of_arguments(forecast=None if data.names else forecast, level=level, period=period)
    period = None if given.period == 1 else given.period  # yearly data have no seasons
    if not data.names:
        steps = (period or _STEPS) if given.forecast is None else given.forecast
        return Request(np.empty((0, steps)), given.level, period)
    future = np.empty((len(data.names), 0)) if forecast is None else read_future(forecast, data, choices)
    return Request(future, given.level, period)


def forecast_rows(found: Forecast, level: float, log: bool = False) -> Rows:
    """Of one series. After a logarithm the forecast is the median, and `se` stays that of the logarithm."""
    values, half = found.values[0], found.half_width(level)[0]
    se = np.broadcast_to(np.sqrt(found.variance), found.values.shape)[0]
    bounded = np.array([values, values - half, values + half])
    rows = zip(*(np.exp(bounded) if log else bounded).tolist(), se.tolist(), strict=True)
    return [
        {"horizon": horizon, "forecast": middle, "se": error, "low": low, "high": high}
        for horizon, (middle, low, high, error) in enumerate(rows, 1)
    ]


def _recursion(fit: Fit) -> Recursion | None:
    return fit.path.recursion(fit) if isinstance(fit, PathFit) and isinstance(fit.path, DynamicPath) else None


def _summed(found: Forecast, fit: Fit, data: Data) -> Forecast:
    """From the differences that --diff took back to the levels."""
    lags, steps = (1,) * (len(data.levels) - data.sample.n), found.values.shape[1]
    if not lags:
        return found
    values = continuation(data.levels[None], with_differences(np.empty((1, 0)), lags), found.values)
    if (model := _recursion(fit)) is None:
        return Forecast(values)
    ar = with_differences(model.ar, lags)
    return Forecast(values, model.variance[:, None] * error_variance(ar, model.ma, model.n, steps))


@dataclass(frozen=True)
class Outlook:
    data: Data
    picks: dict[str, Pick]
    request: Request

    @cached_property
    def _alike(self) -> list[list[str]]:
        """The selectors, gathered by the fit that they ended with."""
        groups: dict[Hashable, list[str]] = {}
        for label, pick in self.picks.items():
            if pick.model is not None:
                groups.setdefault(self._identity(label, pick.fit), []).append(label)
        return list(groups.values())

    def _identity(self, label: str, fit: Fit) -> Hashable:
        if np.all(fit.least_squares) and self.data.names and fit.structures.mean_terms == fit.structures.terms:
            return self.picks[label].model, fit.structures.constant  # one regression, whatever search found it
        return id(fit)

    @cached_property
    @np.errstate(all="ignore")
    def forecasts(self) -> dict[str, Rows]:
        found: dict[str, Rows] = {}
        x = self.request.future
        future = Sample(np.full((1, x.shape[1]), np.nan), x[None])
        for labels in self._alike if future.n else ():
            fit = self.picks[labels[0]].fit
            forecast = _summed(forecast_of(fit, future), fit, self.data)
            found |= dict.fromkeys(labels, forecast_rows(forecast, self.request.level, self.data.log))
        return found

    @cached_property
    @np.errstate(all="ignore")
    def checks(self) -> dict[str, ResidualCheck]:
        found: dict[str, ResidualCheck] = {}
        for labels in self._alike:
            fit = self.picks[labels[0]].fit
            if (model := _recursion(fit)) is not None and model.variance[0] > 0:
                errors = one_step_errors((fit.sample.y - fit.mean(fit.sample))[0], model.ar[0], model.ma[0])
                lags = sum(term.role in LAGS for term in fit.structures.terms_of(fit.index[0]))
                found |= dict.fromkeys(labels, check_residuals(errors, lags, self.request.period))
        return found

    def _named(self, among: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
        return ((str(self.picks[labels[0]].model), labels) for labels in self._alike if labels[0] in among)

    def warnings(self) -> list[str]:
        found = []
        for model, (label, *_) in self._named(self.checks):
            check = self.checks[label]
            seasonal = check.period == self.request.period and model.startswith("arima")
            if advice := check.advice(seasonal):
                found.append(f"{model} doesn't describe the data: {advice}.")
        return list(dict.fromkeys(found))

    def contents(self) -> dict[str, Any]:
        found: dict[str, Any] = {"level": self.request.level, "forecasts": self.forecasts} if self.forecasts else {}
        if self.checks:
            found["ljung_box"] = {label: check.tests for label, check in self.checks.items()}
        return found

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        tests = [
            {"model": model} | test | {"q": f"{test['q']:.2f}", "p": f"{test['p']:.3g}"}
            for model, labels in self._named(self.checks)
            for test in self.checks[labels[0]].tests
        ]
        if tests:
            blocks += ["Ljung-Box tests of the residuals, in which a small p says that the model is too simple:"]
            blocks += [records(tests)]
        scale = " (medians; se is that of the logarithm)" if self.data.log else ""
        for model, labels in self._named(self.forecasts):
            title = f"Forecasts of {model} ({', '.join(labels)}), with {100 * self.request.level:g}% intervals{scale}:"
            blocks += [title, records(self.forecasts[labels[0]])]
        return blocks
