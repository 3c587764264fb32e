"""One model to estimate on a batch, and the estimate."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Bools, Floats
from mcsel.core.likelihood import GAUSSIAN, Likelihood
from mcsel.core.linear_process import LinearProcess
from mcsel.core.offer import Offer
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms, lag_terms, of_mean, orders
from mcsel.numerics.forecasts import carried, continuation
from mcsel.numerics.least_squares import Ols, ols


@dataclass(frozen=True)
class Problem:
    """y on a constant and `terms`, with ARMA(p, q) errors. `errors` are the true ones, for `gls`."""

    sample: Sample
    terms: Terms
    constant: bool = True
    p: int = 0
    q: int = 0
    series: bool = False
    errors: LinearProcess = LinearProcess()  # noqa: RUF009 (frozen)
    skipped: tuple[int, ...] = ()  # the AR lags below p that a chosen autoregression lacks
    likelihood: Likelihood = GAUSSIAN

    @cached_property
    def x(self) -> Floats:
        return self.sample.design(self.terms)

    @cached_property
    def ols(self) -> Ols:
        return ols(self.x, self.sample.y, self.constant)

    def with_model(self, terms: Terms, offer: Offer) -> "Problem":
        """The same data under a chosen model. One that was chosen without lags keeps the errors' orders."""
        p, q = orders(terms) if offer.dynamic else (self.p, self.q)
        skipped = tuple(lag.number for lag in lag_terms(p) if lag not in terms) if offer.series else ()
        return replace(self, terms=of_mean(terms), constant=offer.constant, p=p, q=q, skipped=skipped)

    def columns(self, sample: Sample) -> Floats:
        """The design with its constant."""
        ones = np.ones((sample.count, int(self.constant), sample.n))
        return np.concatenate([ones, sample.design(self.terms)], axis=1)


@dataclass(frozen=True)
class Estimate:
    coefficients: Floats  # (replications, k); NaN where the estimator failed
    covariance: Floats
    df: float  # of the t distribution for intervals; infinite for z
    variance: Floats  # of the innovations
    arma: Floats | None = None  # (replications, p + q): the errors' AR and then MA coefficients
    arma_se: Floats | None = None  # None if `arma` is given rather than estimated
    innovations: Floats | None = None  # (replications, q): the last ones, newest first
    boundary: Bools | None = None
    unconverged: Bools | None = None

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))

    def error_model(self) -> tuple[Floats, Floats]:
        """The AR coefficients and the MA ones."""
        arma = self.coefficients[:, :0] if self.arma is None else self.arma
        p = arma.shape[1] - (0 if self.innovations is None else self.innovations.shape[1])
        return arma[:, :p], arma[:, p:]


def forecast(problem: Problem, estimate: Estimate, future: Sample) -> Floats:
    """The fitted mean at the future x, plus the forecast of the error from its past."""
    ar, ma = estimate.error_model()
    last = problem.sample.rows(slice(problem.sample.n - ar.shape[1], None))

    def fitted(part: Sample) -> Floats:
        return np.einsum("rk,rkt->rt", estimate.coefficients, problem.columns(part))

    innovations = np.empty(ma.shape) if estimate.innovations is None else estimate.innovations
    errors = continuation(last.y - fitted(last), ar, carried(ma, innovations, future.n))
    return problem.likelihood.mean(fitted(future) + errors)
