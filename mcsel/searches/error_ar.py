"""Regressions whose errors may be autoregressive, by exact maximum likelihood."""

from dataclasses import dataclass, field

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.terms import of_mean
from mcsel.core.truth import Truth
from mcsel.numerics import exact_ml
from mcsel.numerics.least_squares import ols
from mcsel.searches.dynamic import MlPath, Summary


@dataclass(frozen=True, eq=False)
class ErrorArPath(MlPath):
    """The listed models run through all the `error_ar` orders for one set of regressors, and then the next."""

    error_ar: tuple[int, ...]
    _latest: dict[int, exact_ml.Grid] = field(default_factory=dict, init=False)  # each holds a copy of the data

    def model(self, i: int) -> exact_ml.MlFit:
        subset, order = divmod(i, len(self.error_ar))
        if subset not in self._latest:
            x = self.sample.design(of_mean(self.offer.grid.terms_of(i)))
            self._latest.clear()
            self._latest[subset] = exact_ml.Grid(ols(x, self.sample.y, self.offer.constant), self.error_ar, (0,))
        return self._latest[subset].fit(self.error_ar[order], 0)

    def summary(self, i: int) -> Summary:
        self._loss_of(i, Truth())  # while the fit is at hand
        return super().summary(i)

    def model_loss(self, i: int, truth: Truth) -> Floats | None:
        if self.sample.mean is None:
            return None
        fit = self.model(i)
        error = self.sample.y - fit.start.residuals - self.sample.mean
        error += np.einsum("rk,rkt->rt", fit.shift, fit.start.basis)
        return np.einsum("rt,rt->r", error, error) / self.n
