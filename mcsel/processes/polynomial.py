"""y = b0 + b1 x + b2 x^2 + ... + error."""

from typing import Annotated

import numpy as np
from pydantic import Field

from mcsel.config.fields import Numbers
from mcsel.core.arrays import Floats
from mcsel.core.terms import Terms, power_terms
from mcsel.numerics.kernels.polynomial import horner
from mcsel.processes.expectations import FunctionOfX, Polynomial
from mcsel.processes.linear import Linear


class PolynomialProcess(Linear):
    coefficients: Annotated[Numbers, Field(max_length=31)] = ()

    def regressors(self, n: int) -> int:
        return 1

    def describe(self) -> str:
        if self.family == "gaussian":
            return "a polynomial regression"
        return f"a polynomial {self.likelihood.model} regression"

    def terms(self) -> Terms:
        return power_terms(len(self.coefficients) - 1)

    def curve(self) -> FunctionOfX | None:
        return Polynomial(self.coefficients) if len(self.coefficients) > 2 else self.mean

    def signal(self, coefficients: Floats, x: Floats) -> Floats:
        out = np.empty(x[:, 0].shape)
        horner(coefficients, np.require(x, requirements=["C", "W"]).ravel(), out.ravel())
        return out
