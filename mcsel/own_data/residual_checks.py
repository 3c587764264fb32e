"""Whether a chosen model with lags has left anything in its residuals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.forecast import quantile
from mcsel.numerics.autocorrelation import ljung_box_sum

_ALPHA = 0.05
_SHORT, _LONG = 10, 24  # lags
_LEAST_DF = 3
_SHORTEST_PERIOD, _LONGEST_PERIOD = 3, 366
_SEASONS = 3  # that it takes to see a period
_PERIOD_ALPHA = 0.01  # for all the periods tried together
_NEAR_THE_PEAK = 0.7


@dataclass(frozen=True)
class ResidualCheck:
    tests: list[dict[str, Any]]  # Ljung and Box's, each up to its own lag
    period: int | None  # at which the residuals correlate
    correlation: float

    @property
    def fails(self) -> bool:
        """By Bonferroni's rule, since the tests are several."""
        return any(test["p"] < _ALPHA / len(self.tests) for test in self.tests)

    def advice(self, seasonal: bool) -> str:
        """Empty if all is well. `seasonal` says whether the candidates allowed for this period already."""
        if self.period is not None:
            remedy = "try more seasonal terms" if seasonal else f"try --model arima --period {self.period}"
            return f"its residuals correlate {self.correlation:.2f} at lag {self.period}, as seasons would; {remedy}"
        return "its residuals are still autocorrelated; try more lags or differences" if self.fails else ""


def _autocorrelations(errors: Floats) -> Floats:
    """At every lag from 0, which for one long series takes less than the batches' kernel does for a few."""
    padded = 2 ** (2 * len(errors) - 1).bit_length()  # so that the series doesn't wrap round to meet itself
    covariances = np.fft.irfft(abs(np.fft.rfft(errors - errors.mean(), padded)) ** 2, padded)
    return covariances[: len(errors)] / covariances[0]


def _season(r: Floats) -> tuple[int | None, float]:
    """The lag of the highest autocorrelation, if chance can't explain it; or its least divisor that comes near."""
    n = len(r)
    longest = min(n // _SEASONS, _LONGEST_PERIOD)
    if longest < _SHORTEST_PERIOD:
        return None, np.nan
    lags = np.arange(_SHORTEST_PERIOD, longest + 1)
    peak = lags[r[lags].argmax()]
    chance = quantile(1 - 2 * _PERIOD_ALPHA / len(lags), np.inf) / np.sqrt(n)
    if not r[peak] > max(chance, *r[1:_SHORTEST_PERIOD]):  # what only dies away is no season
        return None, np.nan
    period = lags[(peak % lags == 0) & (r[lags] >= _NEAR_THE_PEAK * r[peak])][0]
    return int(period), float(r[period])


def check_residuals(errors: Floats, fitted: int, period: int | None) -> ResidualCheck:
    """Up to a short lag, and to one and two seasons: of the period given and of any that the residuals show."""
    from scipy.special import chdtrc

    r, n = _autocorrelations(errors), len(errors)
    seen, correlation = _season(r)
    seasonal = [times * lag for lag in (period, seen) if lag for times in (1, 2)]
    short = max(min(_SHORT, n // 5), fitted + _LEAST_DF)
    tests = []
    for lags in sorted({short, *(seasonal or [_LONG])}):
        if fitted < lags <= n // 2:
            q, df = float(ljung_box_sum(r[None, 1 : lags + 1], n)[0]), lags - fitted
            tests.append({"lags": lags, "df": df, "q": q, "p": float(chdtrc(df, q))})
    return ResidualCheck(tests, seen, correlation)
