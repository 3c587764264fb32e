"""y = b0 + b1 x1 + b2 x2 + ... + errors that may be autoregressive."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationInfo, WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Integer, scope_of
from mcsel.config.section import at
from mcsel.core.arrays import Floats
from mcsel.core.linear_process import LinearProcess
from mcsel.core.terms import Terms, regressor_terms
from mcsel.processes.coefficients import MAX_REGRESSORS, read_coefficients
from mcsel.processes.formulas import Formula
from mcsel.processes.linear import Linear
from mcsel.processes.noise import StationaryLags


class RegressionProcess(Linear):
    coefficients: Annotated[tuple[float, ...], WithJsonSchema({"type": ["array", "object", "number", "string"]})] = ()
    count: Integer | None = Field(None, alias="regressors")
    rho: StationaryLags = (0.0,)

    @model_validator(mode="before")
    @classmethod
    def _written_out(cls, raw: Any, info: ValidationInfo) -> Any:
        fields, scope, count = cls.tidy(raw), scope_of(info), None
        if fields.get("regressors") is not None:
            with at("regressors"):
                count = scope.integer(fields["regressors"])
                if not 0 <= count <= MAX_REGRESSORS:
                    raise InputError(f"must be from 0 to {MAX_REGRESSORS:,}, not {count:,}")
        if fields.get("coefficients") is not None:
            with at("coefficients"):
                fields["coefficients"] = read_coefficients(fields["coefficients"], count, scope)
        return fields

    def regressors(self, n: int) -> int:
        if not self.mean:
            return len(self.coefficients) - 1
        named = max(self.mean.columns.values(), default=-1) + 1
        return min(named, MAX_REGRESSORS) if self.count is None else self.count

    @property
    def error_process(self) -> LinearProcess:
        return LinearProcess(self.rho or (0.0,), sigma=self.sigma, heteroskedasticity=self.heteroskedasticity)

    def describe(self) -> str:
        return f"a {self.likelihood.model} regression"

    def terms(self) -> Terms:
        return regressor_terms(len(self.coefficients) - 1)

    def curve(self) -> Formula | None:
        return self.mean

    def signal(self, coefficients: Floats, x: Floats) -> Floats:
        slopes = coefficients[1:]
        used = np.flatnonzero(slopes).max(initial=-1) + 1  # the zeros after these may be thousands
        mean: Floats = np.einsum("j,rjt->rt", slopes[:used], x[:, :used], order="C")
        mean += coefficients[0]
        return mean
