"""The criteria that are formulas. For each, the lowest score wins and NaN can't."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.likelihood import GAUSSIAN


@dataclass(frozen=True)
class Quantities:
    """What a score is made from. Everything broadcasts to (replications, models), the largest model last."""

    n: Any
    m: Any
    rss: Floats
    # These three are called only by the scores that need them.
    get_loglik: Callable[[], Floats]
    get_null_variance: Callable[[], Any] = lambda: 1.0
    get_press: Callable[[], Any] = lambda: None
    p: int = 0  # the terms on offer, besides those that every model has
    forced: int = 0  # the coefficients that every model has
    dispersions: int = 1
    get_full_model: Callable[[], tuple[Any, Any]] | None = None  # its rss and m, if it isn't the last
    outcomes: int = 1  # the equations, over which m is summed

    @property
    def k(self) -> Any:
        return self.m + self.dispersions

    @property
    def size(self) -> Any:
        """How many of the p terms a model has. Each has a coefficient for every pair of outcomes."""
        if self.outcomes == 1:
            return self.m - self.forced
        return (self.m / self.outcomes - self.forced) / self.outcomes

    @property
    def loglik(self) -> Floats:
        return self.get_loglik()


def of_regressions(n: int, m: Any, rss: Floats) -> Quantities:
    """For least-squares fits that belong to no path."""
    return Quantities(n, m, rss, lambda: GAUSSIAN.loglik(rss, n))


def _positive(denominator: Any) -> Any:
    return np.where(denominator > 0, denominator, np.nan)


def aic(f: Quantities) -> Any:
    return -2 * f.loglik + 2 * f.k


def aicc(f: Quantities) -> Any:
    return aic(f) + 2 * f.k * (f.k + 1) / _positive(f.n - f.k - 1)


def bic(f: Quantities) -> Any:
    return -2 * f.loglik + f.k * np.log(f.n)


def hq(f: Quantities) -> Any:
    return -2 * f.loglik + 2 * f.k * np.log(np.log(f.n))


def naic(f: Quantities) -> Any:
    return -2 * f.loglik + 2 * f.k * np.log(3 * (f.n / 100) ** (2 / 25))


def pc(f: Quantities) -> Any:
    return f.rss * ((f.n + f.m) / _positive(f.n - f.m))


def fpe(f: Quantities) -> Any:
    return pc(f) / f.n


def cp(f: Quantities) -> Any:
    full_rss, full_m = f.get_full_model() if f.get_full_model else (f.rss[:, -1:], f.m[..., -1:])
    variance = full_rss / _positive(f.n - full_m)
    ratio = f.rss / variance
    if (variance == 0).any():  # exact fits tie, so that the smallest wins
        ratio = np.where((f.rss == 0) & (variance == 0), 0.0, ratio)
    return ratio + (2 * f.m - f.n)


def sp(f: Quantities) -> Any:
    return f.rss / (_positive(f.n - f.m - 1) * (f.n - f.m))


def unexplained(f: Quantities) -> Any:
    """1 - adjusted R^2, which keeps its digits when R^2 is nearly 1."""
    return f.rss / _positive(f.n - f.m) / f.get_null_variance()


def gcv(f: Quantities) -> Any:
    return f.rss / (f.n * _positive(1 - f.m / f.n) ** 2)


def loocv(f: Quantities) -> Any:
    """An exact fit scores 0, rather than its rounding."""
    press = f.get_press()
    return np.where((f.rss > 0) | np.isnan(press), press / f.n, f.rss)


def vector_aicc(f: Quantities) -> Any:
    """Hurvich and Tsai's (1993)."""
    return -2 * f.loglik + 2 * f.k * f.n / _positive(f.n - f.m / f.outcomes - f.outcomes - 1)


def log_vector_fpe(f: Quantities) -> Any:
    """In logarithms, since the determinant of many series can overflow."""
    each = f.m / f.outcomes  # an equation's coefficients
    log_det = -2 * f.loglik / f.n - f.outcomes * (np.log(2 * np.pi) + 1)
    return log_det + f.outcomes * np.log((f.n + each) / _positive(f.n - each))


@dataclass(frozen=True)
class Score:
    function: Callable[[Quantities], Any]
    unit_free: bool = False  # on the scale of a log likelihood, so that rounding is absolute rather than relative
    least_squares: bool = False  # meaningless for other fits
    gaussian: bool = False  # meaningless for a GLM's deviance
    from_rss: bool = True  # among least-squares fits of one size, the lowest rss wins
    shown: Callable[[Any], Any] = lambda score: score


SCORES = {
    "aic": Score(aic, unit_free=True),
    "aicc": Score(aicc, unit_free=True),
    "bic": Score(bic, unit_free=True),
    "hq": Score(hq, unit_free=True),
    "naic": Score(naic, unit_free=True),
    "fpe": Score(fpe, gaussian=True),
    "pc": Score(pc, gaussian=True),
    "cp": Score(cp, unit_free=True, least_squares=True),
    "sp": Score(sp, gaussian=True),
    "adj_r2": Score(unexplained, least_squares=True, shown=lambda score: 1 - score),
    "gcv": Score(gcv),
    "loocv": Score(loocv, least_squares=True, from_rss=False),
}
VECTOR_SCORES = {name: SCORES[name] for name in ("aic", "bic", "hq", "naic")} | {
    "aicc": Score(vector_aicc, unit_free=True),
    "fpe": Score(log_vector_fpe, shown=np.exp),
}
