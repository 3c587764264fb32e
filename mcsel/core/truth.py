"""What is true of a process."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mcsel.core.arima import CONSTANT, Model, Orders, unit_roots
from mcsel.core.arrays import Floats
from mcsel.core.likelihood import GAUSSIAN, Likelihood
from mcsel.core.linear_process import LinearProcess
from mcsel.core.terms import Role, Term, Terms, lag_terms


class Factors(NamedTuple):
    """Of an ARIMA process's errors. The seasonal one's lags count periods."""

    regular: LinearProcess
    seasonal: LinearProcess = LinearProcess()
    period: int = 1


def _lag_coefficients(factor: LinearProcess) -> list[float]:
    """The AR and then the MA ones that a fit of its own orders aims at."""
    p, q = factor.orders()
    return [*factor.ar[:p], *factor.invertible().ma[:q]] if factor.identified else [np.nan] * (p + q)


@dataclass(frozen=True)
class Truth:
    """The differences of y = coefficients on [1, terms] + errors. Zero coefficients are kept."""

    coefficients: tuple[float, ...] = ()  # empty if the mean is no sum of terms, or isn't known
    terms: Terms = ()
    errors: LinearProcess = LinearProcess()  # noqa: RUF009 (frozen)
    differences: tuple[int, ...] = ()  # the lag of each
    series: bool = False  # whether the process is a time series model rather than a regression
    steady: bool = True  # whether the errors' variance is the one that `errors` gives, at all times
    label: str | None = None  # the true candidate, as a user's own process names it
    likelihood: Likelihood = GAUSSIAN  # in a GLM the coefficients give the linear predictor, and there are no errors
    factors: Factors | None = None  # which `errors` has multiplied out, if the spec states an ARIMA process

    def is_estimated_by(self, likelihood: Likelihood) -> bool:
        """Whether fits of this family are on its scale. A user's process has no family, and so suits any."""
        return self.likelihood.name in (GAUSSIAN.name, likelihood.name)

    @property
    def active(self) -> set[Term]:
        return {term for term, value in zip(self.terms, self.coefficients[1:], strict=False) if value}

    @property
    def integrated(self) -> bool:
        return bool(self.differences)

    @property
    def of_differences(self) -> Self:
        return replace(self, differences=())

    @property
    def overdifferenced(self) -> bool:
        """Whether an MA root cancels a unit root."""
        return self.integrated and self.errors.orders(self.differences)[1] < self.errors.orders()[1]

    @property
    def stationary(self) -> bool:
        """Whether y is just a constant plus `errors`."""
        plain = self.steady and self.likelihood == GAUSSIAN
        return bool(self.coefficients) and not self.active and not self.integrated and plain

    @property
    def trending(self) -> bool:
        """Whether a unit root that cancels leaves a trend or fixed seasons, which no ARMA model holds."""
        return (any(self.coefficients[:1]) or self.differences != (1,)) and self.overdifferenced

    @property
    def needs_constant(self) -> bool:
        """A unit root that cancels leaves a level too, which the time before the sample sets."""
        return any(self.coefficients[:1]) or self.overdifferenced

    @property
    def stated_orders(self) -> tuple[int, int]:
        """p and q as the spec wrote them, zeros included, with each unit root as one more AR term."""
        if self.likelihood != GAUSSIAN:
            return 0, 0
        return len(self.errors.ar) + sum(self.differences), len(self.errors.ma)

    @property
    def ar(self) -> Floats:
        """The AR coefficients, with any unit roots multiplied in."""
        polynomial = np.convolve([1.0, *self.errors.ar_lags], unit_roots(self.differences))
        return 0.0 - polynomial[1:]  # a bare minus would put -0.0 in the tables

    def lags(self) -> set[Term]:
        """The lags that the errors need. Where factors cancel, these are all the lags of the reduced orders."""
        needed = lag_terms(*self.errors.orders(self.differences))
        if not self.errors.identified or any(self.errors.ma):
            return set(needed)
        ar = self.ar
        return {term for term in needed if ar[term.number - 1]}

    def support(self, dynamic: bool) -> set[Term] | None:
        """The terms that a true model has. Unless models are `dynamic`, only a regression's mean counts."""
        if not self.coefficients or self.trending:
            return None
        return self.active | (self.lags() if dynamic or self.series else set())

    def as_arima(self, offered: Terms) -> dict[Term, float] | None:
        """The terms of the smallest ARIMA model that holds the process, with their coefficients if it has any.

        Seasonal factors are multiplied out unless lags of their period are on offer.
        """
        if not self.coefficients or self.active or self.overdifferenced:
            return None
        factors = self.factors
        seasonal_lags = {term.number for term in offered if term.role in (Role.SAR, Role.SMA)}
        if factors is None or factors.period not in seasonal_lags:
            factors = Factors(self.errors)
        lags = Model(Orders(*factors.regular.orders(), *factors.seasonal.orders(), factors.period)).terms
        values = _lag_coefficients(factors.regular) + _lag_coefficients(factors.seasonal)
        found = dict(zip(lags, values, strict=True))
        if self.coefficients[0]:
            found[CONSTANT] = self.coefficients[0]
        d, period = self.differences.count(1), max(self.differences, default=1)
        differences = Model(Orders(period=period), d, len(self.differences) - d).terms
        return found | dict.fromkeys(differences, 1.0)

    def values(self, terms: Terms) -> Floats:
        """The true constant and the true coefficients of these terms; NaN where there is no such number."""
        if not self.coefficients:
            return np.full(1 + len(terms), np.nan)
        known = dict(zip(self.terms, self.coefficients[1:], strict=True))
        known |= {Term(Role.AR, lag): value for lag, value in enumerate(self.ar, 1)}
        known |= {Term(Role.MA, lag): value for lag, value in enumerate(self.errors.invertible().ma, 1)}
        has_lags = self.has_coefficients_of(terms)
        values = [known.get(term, 0.0) if has_lags or term.role == Role.REGRESSOR else np.nan for term in terms]
        return np.array([np.nan if self.integrated else self.coefficients[0], *values])

    def has_coefficients_of(self, terms: Terms) -> bool:
        """Of the lags among them. An autoregression fitted to a moving average, or the reverse, estimates none."""
        lags = {term for term in terms if term.role != Role.REGRESSOR}
        if not lags or self.trending or not self.errors.identified:
            return False
        needed = self.lags()
        return needed <= lags or len({term.role for term in needed | lags}) == 1
