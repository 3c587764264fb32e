"""Tests of a series: for a unit root, for stationarity, and for white noise."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError, KeyedError, brief, suggestion
from mcsel.config.fields import Flag, Integer, Scope, keyword, read_by, scope_of
from mcsel.core.arrays import Bools, Floats, Ints, one_of_each_row
from mcsel.criteria.scores import SCORES, of_regressions
from mcsel.estimators.hypothesis import HypothesisTest
from mcsel.estimators.problem import Problem
from mcsel.numerics import unit_roots
from mcsel.numerics.autocorrelation import ljung_box
from mcsel.numerics.autoregression import detrended
from mcsel.numerics.minimum import lowest

MAX_LAGS = 500
_LAG_CRITERIA = [name for name, score in SCORES.items() if not score.least_squares]


def _trend(written: Any, info: ValidationInfo) -> Any:
    value = scope_of(info).expand(written)
    if isinstance(value, bool):
        return "linear" if value else "constant"
    return keyword(value)


def _lags_or_criterion(written: Any, scope: Scope) -> int | str:
    value = scope.expand(written)
    if keyword(value) in _LAG_CRITERIA:
        return keyword(value)
    if isinstance(value, str) and value.isidentifier() and value not in scope.variables:
        raise InputError(f"{brief(value)} is no number of lags, and no criterion; {suggestion(value, _LAG_CRITERIA)}")
    if not 0 <= (lags := scope.integer(value)) <= MAX_LAGS:
        raise InputError(f"must be from 0 to {MAX_LAGS}, not {lags:,}")
    return lags


Lags = Annotated[Integer, Field(ge=0, le=MAX_LAGS)]
LagsOrCriterion = Annotated[int | str, read_by(_lags_or_criterion), WithJsonSchema({"type": ["number", "string"]})]
_TREND = BeforeValidator(_trend), WithJsonSchema({"type": ["string", "boolean"]})
AnyTrend = Annotated[unit_roots.Trend, *_TREND]
Trend = Annotated[Literal["constant", "linear"], *_TREND]


def _schwert(multiple: int, n: int) -> int:
    """Schwert's (1989) rule for a number of lags."""
    return int(multiple * (n / 100) ** 0.25)


def _refuse_untabled(alpha: float, levels: Iterable[float]) -> None:
    if alpha not in levels:
        raise KeyedError(f"this test has critical values only for {', '.join(map(str, levels))}", "alpha")


class TestResult(NamedTuple):
    statistic: Floats
    lags: Ints | int
    critical: Floats | float


class SeriesTest(HypothesisTest):
    serves_series = True

    @abstractmethod
    def result(self, problem: Problem) -> TestResult: ...

    def details(self, problem: Problem) -> dict[str, Floats | Ints]:
        return dict(zip(TestResult._fields, np.broadcast_arrays(*self.result(problem)), strict=True))

    def decide(self, problem: Problem) -> tuple[Floats, Bools | bool]:
        statistic, _, critical = self.result(problem)
        return np.heaviside(statistic - critical, 0.0), False


class Adf(SeriesTest):
    trend: AnyTrend = "constant"
    lags: LagsOrCriterion = "aic"
    max_lags: Lags | None = None
    min_lags: Lags = 0
    refit: Flag = True

    meaning = "augmented Dickey-Fuller, of y, with MacKinnon's critical values"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _refuse_untabled(self.alpha, unit_roots.ADF_SURFACES[self.trend])
        if self.max_lags is not None and self.max_lags < self.min_lags:
            raise KeyedError("must be at least min_lags", "max_lags")
        return self

    def least_n(self, regressors: int) -> int:
        lags = self.lags if isinstance(self.lags, int) else self.max_lags or self.min_lags
        return 2 * lags + unit_roots.TERMS[self.trend] + 3

    def _most_lags(self, n: int) -> int:
        """By default Schwert's, but never so many that the largest regression has fewer rows to spare than lags."""
        if self.max_lags is not None:
            return self.max_lags
        return max(min(_schwert(12, n), (n - unit_roots.TERMS[self.trend] - 3) // 3), self.min_lags)

    def _chosen(self, y: Floats, criterion: str) -> tuple[Floats, Ints, Ints]:
        """The statistic, the lags that are best on the common sample, and the rows of the statistic's regression."""
        most = self._most_lags(y.shape[1])
        rss, statistics = unit_roots.adf_regressions(y, self.trend, most, most)
        rows, steps = y.shape[1] - 1 - most, np.arange(most + 1)
        fits = of_regressions(rows, unit_roots.TERMS[self.trend] + 1 + steps, rss)
        best = lowest(SCORES[criterion].function(fits), steps[self.min_lags :])
        lags = np.maximum(best, 0)
        left_out = lags if self.refit else np.full(len(y), most)
        if self.refit:
            # All `most` lags are carried, so that a replication's bits don't depend on its neighbours' choices.
            statistics = unit_roots.adf_regressions(y, self.trend, most, left_out)[1]
        statistic = np.where(best < 0, np.nan, one_of_each_row(statistics, lags))
        return statistic, lags, y.shape[1] - 1 - left_out

    def result(self, problem: Problem) -> TestResult:
        y = problem.sample.y
        if isinstance(self.lags, int):
            critical = unit_roots.adf_critical(self.trend, self.alpha, y.shape[1] - 1 - self.lags)
            return TestResult(unit_roots.adf(y, self.trend, self.lags), self.lags, critical)
        statistic, lags, rows = self._chosen(y, self.lags)
        return TestResult(statistic, lags, unit_roots.adf_critical(self.trend, self.alpha, rows))

    def decide(self, problem: Problem) -> tuple[Floats, Bools | bool]:
        return 1 - super().decide(problem)[0], False  # it rejects below the critical value


class Kpss(SeriesTest):
    trend: Trend = "constant"
    lags: Lags | None = None

    meaning = "of y, with Bartlett's weights and asymptotic critical values"

    @model_validator(mode="after")
    def _tabled(self) -> Self:
        _refuse_untabled(self.alpha, unit_roots.KPSS_CRITICAL[self.trend])
        return self

    def least_n(self, regressors: int) -> int:
        return max((self.lags or 0) + 1, 4)

    def result(self, problem: Problem) -> TestResult:
        lags = _schwert(4, problem.sample.n) if self.lags is None else self.lags
        critical = unit_roots.KPSS_CRITICAL[self.trend][self.alpha]
        return TestResult(unit_roots.kpss(problem.sample.y, self.trend, lags), lags, critical)


class LjungBox(SeriesTest):
    trend: Trend = "constant"
    lags: Annotated[Lags, Field(ge=1)] | None = None

    meaning = "of the series, or of a regression's residuals"

    def least_n(self, regressors: int) -> int:
        return max((self.lags or 0) + 1, regressors + 3, 5)

    def result(self, problem: Problem) -> TestResult:
        from scipy.special import chdtri

        lags = self.lags or min(10, problem.sample.n // 5)
        series = problem.ols.residuals if problem.terms else problem.sample.y
        if self.trend == "linear":
            series = detrended(series)
        return TestResult(ljung_box(series, lags), lags, chdtri(lags, self.alpha))
