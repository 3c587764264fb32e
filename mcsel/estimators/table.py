"""The estimators and tests that a spec can name."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import Field

from mcsel.config.exceptions import InputError, KeyedError
from mcsel.config.fields import Flag, Integer, Probability, Text
from mcsel.config.method import Method
from mcsel.core.likelihood import GAUSSIAN, Likelihood
from mcsel.estimators import feasible_gls, least_squares, residual_tests, series_tests
from mcsel.estimators.glm import glm_estimate
from mcsel.estimators.hypothesis import HypothesisTest
from mcsel.estimators.maximum_likelihood import maximum_likelihood
from mcsel.estimators.problem import Estimate, Problem
from mcsel.searches.arma import MAX_STARTS


class Estimator(Method):
    after: Text | None = None

    serves_series: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, problem: Problem) -> Estimate: ...

    def orders(self, p: int, q: int, series: bool) -> tuple[int, int]:
        """How many AR and MA coefficients it estimates for a model with ARMA(p, q) errors."""
        return 0, 0

    def check_family(self, likelihood: Likelihood) -> None:
        if likelihood != GAUSSIAN:
            raise InputError(f"{self.name} is for a process with errors; a {likelihood.name} outcome takes ml")


class Ols(Estimator):
    serves_series = True

    def estimate(self, problem: Problem) -> Estimate:
        return least_squares.ordinary(problem)

    def orders(self, p: int, q: int, series: bool) -> tuple[int, int]:
        return p if series else 0, 0


class OlsHc(Estimator):
    meaning = "HC3 standard errors"

    def estimate(self, problem: Problem) -> Estimate:
        return least_squares.hc3(problem)


class OlsHac(Estimator):
    meaning = "Newey-West standard errors with lag floor(4 (n/100)^(2/9))"

    def estimate(self, problem: Problem) -> Estimate:
        return least_squares.newey_west(problem)


class Gls(Estimator):
    meaning = "with the errors' true covariance, up to its scale"

    def estimate(self, problem: Problem) -> Estimate:
        return least_squares.generalised(problem)


class PraisWinsten(Estimator):
    iterate: Flag = True

    @property
    def steps(self) -> int:
        return feasible_gls.MAX_STEPS if self.iterate else 1

    def estimate(self, problem: Problem) -> Estimate:
        return feasible_gls.feasible(problem, keep_first=True, steps=self.steps)

    def orders(self, p: int, q: int, series: bool) -> tuple[int, int]:
        return 1, 0


class CochraneOrcutt(PraisWinsten):
    def estimate(self, problem: Problem) -> Estimate:
        return feasible_gls.feasible(problem, keep_first=False, steps=self.steps)


class Pretest(PraisWinsten):
    alpha: Probability = 0.05

    meaning = "Prais-Winsten if the exact Durbin-Watson test rejects, or else least squares"

    def estimate(self, problem: Problem) -> Estimate:
        return feasible_gls.pretest(problem, self.alpha, self.steps)


class Ml(Estimator):
    starts: Annotated[Integer, Field(ge=0, le=MAX_STARTS)] = 0
    firth: Flag = False

    meaning = "maximum likelihood, exact for Gaussian ARMA errors, with normal intervals from the observed information"
    serves_series = True

    def estimate(self, problem: Problem) -> Estimate:
        if problem.likelihood != GAUSSIAN:
            return glm_estimate(problem, self.firth)
        return maximum_likelihood(problem, self.starts)

    def orders(self, p: int, q: int, series: bool) -> tuple[int, int]:
        return p, q

    def check_family(self, likelihood: Likelihood) -> None:
        if likelihood == GAUSSIAN and self.firth:
            raise KeyedError("this is for a binomial or poisson outcome", "firth")
        if likelihood != GAUSSIAN and self.starts:
            raise KeyedError(
                f"a {likelihood.model} regression has one maximum, so it takes no further starts", "starts"
            )


ESTIMATORS: dict[str, type[Estimator]] = {
    "ols": Ols,
    "ols_hc": OlsHc,
    "ols_hac": OlsHac,
    "gls": Gls,
    "cochrane_orcutt": CochraneOrcutt,
    "prais_winsten": PraisWinsten,
    "ml": Ml,
    "pretest": Pretest,
}
TESTS: dict[str, type[HypothesisTest]] = {
    "durbin_watson": residual_tests.DurbinWatson,
    "dw_bounds": residual_tests.DwBounds,
    "breusch_godfrey": residual_tests.BreuschGodfrey,
    "ljung_box": series_tests.LjungBox,
    "adf": series_tests.Adf,
    "kpss": series_tests.Kpss,
}
