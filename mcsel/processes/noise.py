"""The errors of every built-in process: innovations, their variance, and an ARMA filter."""

from math import ceil, log
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError
from mcsel.config.fields import MAX_MAGNITUDE, Number, Numbers, Scope, keyword, read_by
from mcsel.config.section import DUMPED, Section, at, pick
from mcsel.core.arrays import Floats, rows
from mcsel.core.linear_process import LinearProcess
from mcsel.core.vector_process import VectorProcess
from mcsel.numerics.kernels import filters
from mcsel.numerics.streams import Sampler, Stream
from mcsel.processes.distributions import Distribution, Normal
from mcsel.processes.formulas import Formula
from mcsel.processes.process import Process
from mcsel.processes.rounding import MAX_LAGGED_SPREAD, MAX_VALUE

MAX_ORDER = 60
MAX_BURN_IN = 2000


def listed_roots(inverse: np.ndarray) -> str:
    roots = [root.real if abs(root.imag) < 1e-6 else root for root in 1 / inverse]
    return ", ".join(f"{root:.4g} (modulus {abs(root):.4g})" for root in roots)


def _stationary(ar: tuple[float, ...]) -> tuple[float, ...]:
    process = LinearProcess(ar)
    inverse = process.inverse_roots()
    if (abs(inverse) > 1 - 1e-9).any():
        roots = listed_roots(inverse)
        raise InputError(
            f"not stationary: the AR polynomial's roots are {roots}, and all must lie outside the unit "
            "circle. For a unit root, use an arima process with d: 1, or an arma one with integrated: true"
        )
    # Rounding moves a multiple root by far more than it moves the polynomial's value at 1 and -1.
    at_ends = min(1 - sum(ar), 1 - sum(value * (-1) ** lag for lag, value in enumerate(ar, 1)))
    if at_ends < 1e-12 or process.ar_gain > MAX_LAGGED_SPREAD:
        raise InputError(
            "not stationary, or so nearly not that the innovations are lost in rounding: the AR roots cluster by the "
            f"unit circle, and make the standard deviation {process.ar_gain:.1e} times theirs"
        )
    return ar


def _not_tiny(sigma: float) -> float:
    if sigma < 1 / MAX_MAGNITUDE:
        raise InputError(f"must be at least {1 / MAX_MAGNITUDE:.0e}")
    return sigma


Lags = Annotated[Numbers, Field(max_length=MAX_ORDER)]
StationaryLags = Annotated[Lags, AfterValidator(_stationary)]


class Garch(Section):
    kind: str
    alpha: Annotated[Number, Field(ge=0)]
    beta: Annotated[Number, Field(ge=0)] = 0.0

    @model_validator(mode="after")
    def _finite_variance(self) -> Self:
        if self.alpha + self.beta >= 1:
            raise InputError("alpha + beta must be below 1, or the variance is infinite")
        return self


class VarianceFormula(Formula):
    def scale(self, x: Floats) -> Floats:
        variance = self.on(x, np.arange(1.0, x.shape[2] + 1))
        if not 0 <= np.min(variance) <= np.max(variance) < MAX_VALUE:
            raise InputError(f"dgp.variance: {self.formula!r} is negative or not finite for some of the x drawn")
        return np.sqrt(variance)


def _variance(written: Any, scope: Scope) -> Garch | VarianceFormula | None:
    value = scope.expand(written)
    if value is None or keyword(value) in ("none", "constant"):
        return None
    if not isinstance(value, str | int | float) or keyword(value) == "garch":
        return pick({"garch": Garch}, value, scope)
    return VarianceFormula.of(written, scope, timed=True)


def innovations(stream: Stream, purpose: str, law: Sampler, n: int, ahead: int, *shape: int) -> Floats:
    """Each step ahead has a stream of its own, so that no horizon changes the sample or another horizon."""
    present = stream.draw(purpose, law, *shape, n)
    future = [stream.draw(f"{purpose} +{step}", law, *shape, 1) for step in range(ahead)]
    return np.concatenate([present, *future], axis=-1) if ahead else present


def steps_to_forget(persistence: float) -> int:
    """Steps until 1% of the start is left. The start has the right variance, so this is for its shape alone."""
    return min(ceil(log(0.01) / log(persistence)), MAX_BURN_IN) if persistence else 0


class Noisy(Process):
    sigma: Annotated[Number, Field(gt=0), AfterValidator(_not_tiny)] = 1.0
    errors: Distribution = Normal()
    variance: Annotated[
        Garch | VarianceFormula | None,
        read_by(_variance),
        DUMPED,
        WithJsonSchema({"type": ["string", "number", "object", "null"]}),
    ] = None

    @property
    def heteroskedasticity(self) -> VarianceFormula | None:
        return self.variance if isinstance(self.variance, VarianceFormula) else None

    def steady(self) -> bool:
        return not self.heteroskedasticity

    def check(self, n: int, ahead: int) -> None:
        if self.heteroskedasticity:
            with at("variance"):
                self.heteroskedasticity.check(self.regressors(n))

    def shocks(self, stream: Stream, x: Floats, n: int, burn: int, *shape: int) -> tuple[Floats, Floats | float]:
        """(replications, *shape, burn + the times of `x`), and the scale of the time before them. Both omit sigma."""
        shocks = innovations(stream, "errors", self.errors, n, x.shape[2] - n, *shape)
        if burn:
            shocks = np.concatenate([stream.draw("burn-in", self.errors, *shape, burn), shocks], axis=-1)
        if isinstance(self.variance, Garch):
            each = shocks.reshape(-1, shocks.shape[-1])
            filters.garch(each, self.variance.alpha, self.variance.beta, each)
        if not self.heteroskedasticity:
            return shocks, 1.0
        scale = np.broadcast_to(self.heteroskedasticity.scale(x), (len(x), x.shape[2]))
        first = scale[:, :1]  # the time before the sample has the first observation's variance
        by_time = np.moveaxis(shocks, 0, -2)
        by_time[..., :burn] *= first
        by_time[..., burn:] *= scale
        return shocks, first

    def noise(self, stream: Stream, process: LinearProcess, x: Floats, n: int) -> Floats:
        """Errors for the times of `x`, in their stationary distribution from the first."""
        burn = self.burn_in(process, 0 if process.white else len(process.ar + process.ma))
        shocks, first = self.shocks(stream, x, n, burn)
        if not process.white:
            root = process.presample_root()
            state = np.einsum("rj,ij->ri", stream.draw("presample", Normal(), len(root)), root) * first
            filters.lfilter(shocks, rows(process.ma, len(x)), rows(process.ar_lags, len(x)), state, shocks)
        return shocks[:, burn:] if self.sigma == 1 else shocks[:, burn:] * self.sigma

    def burn_in(self, process: LinearProcess | VectorProcess, lags: int) -> int:
        """The steps that are drawn before the sample, and dropped."""
        garch = self.variance if isinstance(self.variance, Garch) else None
        if self.errors.kind == "normal" and not garch:
            return 0  # a Gaussian start is exact
        persistence = max(abs(process.inverse_roots()), default=0.0)
        return lags + steps_to_forget(max(persistence, garch.alpha + garch.beta if garch else 0.0))
