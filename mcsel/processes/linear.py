"""What the polynomial and regression processes share: a function of x plus errors, or as a GLM's linear predictor."""

from abc import abstractmethod
from collections.abc import Iterable
from math import hypot, sqrt
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, WithJsonSchema, model_serializer, model_validator

from mcsel.config.exceptions import InputError, KeyedError
from mcsel.config.fields import MAX_MAGNITUDE, Family, Number, Numbers, Probability, read_by
from mcsel.config.fingerprint import digest
from mcsel.config.section import DUMPED, Section, at
from mcsel.core.arrays import Floats
from mcsel.core.likelihood import FAMILIES, GAUSSIAN, Likelihood
from mcsel.core.linear_process import LinearProcess
from mcsel.core.population import Moments, Quadrature
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms
from mcsel.core.truth import Truth
from mcsel.numerics.streams import Stream
from mcsel.processes.expectations import Combination, FunctionOfX, Polynomial, distribution, moment, quadrature
from mcsel.processes.families import outcomes, shift_for, uniform
from mcsel.processes.formulas import Formula
from mcsel.processes.noise import Garch, Noisy, innovations
from mcsel.processes.regressors import Regressors, X
from mcsel.processes.rounding import MAX_VALUE, check_batch, check_noise, root_mean_square

_MAX_SHOWN = 201  # coefficients that a description writes out
_FIRST_SHOWN = 11
_OF_ERRORS = ("sigma", "snr", "errors", "variance", "rho")


class Linear(Noisy):
    coefficients: Numbers = ()
    mean: Annotated[
        Formula | None, read_by(Formula.of), DUMPED, WithJsonSchema({"type": ["string", "number", "null"]})
    ] = None
    snr: Annotated[Number, Field(gt=0)] | None = None
    x: X = Regressors()
    family: Family = "gaussian"
    prevalence: Probability | None = None

    @classmethod
    def inner_sections(cls) -> dict[str, Iterable[type[Section]]]:
        return {"x": [Regressors]}

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: Any) -> dict[str, Any]:
        """null takes a field away, so that a scenario can swap sigma for snr, or coefficients for a mean."""
        optional = (*_OF_ERRORS, "coefficients", "mean", "family", "prevalence")
        return {key: value for key, value in cls.tidy(raw).items() if value is not None or key not in optional}

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if self.snr and "sigma" in self.model_fields_set:
            raise KeyedError("give either snr or sigma", "snr")
        if self.mean and self.coefficients:
            raise KeyedError("give either mean or coefficients", "mean")
        if not self.mean and not self.coefficients:
            given = "coefficients" in self.model_fields_set
            raise KeyedError("the list is empty" if given else "this key is required, or else mean", "coefficients")
        return self

    @model_validator(mode="after")
    def _suits_the_family(self) -> Self:
        if self.prevalence and self.family != "binomial":
            raise KeyedError("this is the share of 1s in a binary outcome, so it needs family: binomial", "prevalence")
        for key in _OF_ERRORS:
            if key in self.model_fields_set and self.likelihood != GAUSSIAN:
                raise KeyedError(f"a {self.family} outcome has no error term, so {key} doesn't apply", key)
        return self

    @property
    def likelihood(self) -> Likelihood:
        return FAMILIES[self.family]

    @model_serializer(mode="wrap")
    def _described(self, dump: Any) -> dict[str, Any]:
        """It is written for every cell, so it stays short: a digest stands for a long list."""
        described = {key: value for key, value in dump(self).items() if value is not None or key == "variance"}
        is_long = len(self.coefficients) > _MAX_SHOWN
        if is_long:
            described["coefficients"] = {
                "first": self.coefficients[:_FIRST_SHOWN],
                "nonzero": int(np.count_nonzero(self.coefficients)),
                "sha256": digest(np.array(self.coefficients).tobytes()),
            }
        if self.mean:
            del described["coefficients"]
        needless = ("family",) if self.likelihood == GAUSSIAN else _OF_ERRORS
        for key in ("count", *needless):
            described.pop(key, None)
        if self.kind == "regression" and (self.mean or is_long or self.likelihood != GAUSSIAN):
            described["regressors"] = self.regressors(0)
        return described

    @classmethod
    def variables_first(cls, raw: dict[str, Any]) -> set[str]:
        names = {"snr", "family", "prevalence"}
        if isinstance(raw.get("coefficients"), dict):
            return names | {"mean"}
        return names | {"mean", "regressors"} if "coefficients" in raw else names

    @abstractmethod
    def terms(self) -> Terms:
        """What the coefficients after the intercept multiply."""

    @abstractmethod
    def signal(self, coefficients: Floats, x: Floats) -> Floats:
        """The mean that these coefficients give."""

    @abstractmethod
    def curve(self) -> FunctionOfX | None:
        """The mean as a function, unless it is linear in the regressors."""

    @property
    def error_process(self) -> LinearProcess:
        return LinearProcess(sigma=self.sigma, heteroskedasticity=self.heteroskedasticity)

    def known(self) -> Truth:
        terms = () if self.mean else self.terms()
        return Truth(self.coefficients, terms, self.error_process, likelihood=self.likelihood)

    def check(self, n: int, ahead: int) -> None:
        self._check_regressors(n, ahead)
        if self.likelihood != GAUSSIAN or self.mean or self.heteroskedasticity:  # only the data can tell
            return
        # Terms that cancel each other leave their rounding behind, so it is their sizes that count.
        slopes = abs(np.array([0.0, *self.coefficients[1:]]))
        with np.errstate(all="ignore"), at("sigma"):
            spread = root_mean_square(self.signal(slopes, self.x.magnitudes(self.regressors(n), n)))
            cancelling = hypot(1, *self.error_process.ar) / self.sigma
            check_noise(abs(self.coefficients[0]) * cancelling, spread * cancelling, n)

    def _check_regressors(self, n: int, ahead: int) -> None:
        super().check(n, ahead)
        if self.mean:
            with at("mean"):
                self.mean.check(self.regressors(n))
        with at("x"):
            self.x.check(self.regressors(n), n, ahead)

    def _mean_given(self, x: Floats) -> Floats:
        if not self.mean:
            return self.signal(np.array(self.coefficients), x)
        mean = np.array(np.broadcast_to(self.mean.on(x), (len(x), x.shape[2])))
        if not abs(mean).max() < MAX_VALUE:
            raise InputError(f"dgp.mean: {self.mean.formula!r} is not finite for some of the x drawn")
        return mean

    def draw(self, stream: Stream, n: int, ahead: int) -> Sample:
        x = self.x.draw(stream, self.regressors(n), n, ahead)
        mean = self._mean_given(x)
        if self.likelihood == GAUSSIAN:
            y = self.noise(stream, self.error_process, x, n)
            noise = np.sqrt(np.vecdot(y, y) / y.shape[1]) if self.heteroskedasticity else self.sigma
            check_batch(mean[:, :n], noise)
            y += mean
        else:
            mean = self.likelihood.mean(mean)
            y = outcomes(self.likelihood, innovations(stream, "outcomes", uniform, n, ahead), mean)
        return Sample(y, x, mean, fixed=self.x.is_fixed(x.shape[1], n)).split(n)

    def _padded_coefficients(self, n: int) -> tuple[float, ...]:
        """A constant polynomial has none for its x."""
        return self.coefficients + (0.0,) * (1 + self.regressors(n) - len(self.coefficients))

    def _variances(self, stream: Stream, n: int) -> tuple[float, float]:
        """The true mean's variance, and the mean of what multiplies the innovations' variance."""
        count, formula = self.regressors(n), self.heteroskedasticity
        if self.x.is_fixed(count, n):
            x = self.x.draw(stream, count, n, 0)[:1]
            mean = self._mean_given(x)[0]
            signal = float(np.var(mean - mean[0]))  # exactly 0 for a constant
            return signal, float(np.mean(formula.scale(x) ** 2)) if formula else 1.0
        design = self.x.design(count, n)
        if curve := self.curve():
            signal = moment(design, curve, 2)
        else:
            slopes = np.array([self._padded_coefficients(n)[1:]])
            signal = float(np.sum(design.moments().spread(slopes) ** 2))
        return signal, moment(design, formula, 1) if formula else 1.0

    def _with_snr(self, snr: float, stream: Stream, n: int) -> Self:
        signal, multiplier = self._variances(stream, n)
        if not np.isfinite(signal):
            raise InputError("the true mean's variance is infinite, undefined or too hard to find; give sigma")
        if not multiplier > 0:
            raise InputError("the errors' variance is zero, infinite or too hard to find; give sigma")
        if not signal:
            raise InputError("the true mean is constant, so there is no signal; give sigma")
        inflation = self.error_process.autocovariances(1)[0] / self.sigma**2  # by autocorrelation
        sigma = sqrt(signal / (snr * multiplier * inflation))
        if not 1 / MAX_MAGNITUDE <= sigma <= MAX_MAGNITUDE:
            raise InputError(f"this makes sigma {sigma:.3g}, which is outside 1e-30 to 1e30")
        return self.model_copy(update={"sigma": sigma})

    def _with_prevalence(self, prevalence: float, stream: Stream, n: int) -> Self:
        """It holds in the population, or on average over a fixed design's rows."""
        count = self.regressors(n)
        weights: Floats
        if self.x.is_fixed(count, n):
            x = self.x.draw(stream, count, n, 0)[:1]
            values, weights = self._mean_given(x)[0], np.ones(n)
        else:
            predictor = self.curve() or Combination(self._padded_coefficients(n))
            values, weights = distribution(self.x.design(count, n), predictor)
        shift = shift_for(prevalence, values, weights)
        if self.mean:
            shifted = self.mean.model_copy(update={"formula": f"{shift:.12g} + ({self.mean.formula})"})
            return self.model_copy(update={"mean": shifted})
        return self.model_copy(update={"coefficients": (self.coefficients[0] + shift, *self.coefficients[1:])})

    def settled(self, stream: Stream, n: int) -> Self:
        if self.prevalence:
            self._check_regressors(n, 0)
            with at("prevalence"):
                return self._with_prevalence(self.prevalence, stream, n)
        if self.snr:
            self._check_regressors(n, 0)
            with at("snr"):
                return self._with_snr(self.snr, stream, n)
        return self

    def population(self, stream: Stream, n: int, degree: int) -> Moments | Quadrature | None:
        count, curve = self.regressors(n), self.curve()
        if self.x.is_fixed(count, n) or self.likelihood != GAUSSIAN:
            return None
        if degree <= 1 and not curve:
            return self.x.design(count, n).moments()
        if count > 1:
            return None
        return quadrature(self.x.design(count, n), curve or Polynomial(self.coefficients), degree)

    def r_normals(self, n: int) -> int:
        if self.likelihood != GAUSSIAN:
            obstacle = f"a {self.family} outcome"
        elif self.errors.kind != "normal":
            obstacle = "a distribution other than the normal"
        elif not self.error_process.white or isinstance(self.variance, Garch):
            obstacle = "autocorrelated or GARCH errors"
        else:
            obstacle = self.x.r_obstacle()
        if obstacle:
            raise InputError(f"R's streams can't reproduce {obstacle}; use rng: numpy")
        return n * (self.x.count_random(self.regressors(n), n) + 1)
