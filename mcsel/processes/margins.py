"""The distributions of a regressor: those of the errors, and some on a scale of their own."""

from abc import abstractmethod
from math import sqrt
from typing import Annotated, Any, Self

import numpy as np
from pydantic import WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Number, Probability, Scope, read_by
from mcsel.config.section import DUMPED, named, pick
from mcsel.core.arrays import Floats
from mcsel.processes.distributions import DISTRIBUTIONS, ChiSquared, Laplace, Law, Lognormal, StudentT, Uniform


class Unscaled(Law):
    """Its values mean something as they are, so they are neither standardised nor mixed."""

    @abstractmethod
    def moments(self, n: int) -> tuple[float, float]:
        """The mean and standard deviation in a sample of n."""


class Interval(Unscaled):
    low: Number
    high: Number

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise InputError("low must be below high")
        return self

    @property
    def width(self) -> float:
        return self.high - self.low


class BoundedUniform(Interval):
    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return rng.uniform(self.low, self.high, size)

    def moments(self, n: int) -> tuple[float, float]:
        return self.low + self.width / 2, self.width / sqrt(12)


class Grid(Interval):
    """n evenly spaced points from `low` to `high`."""

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return self.points(size, 0)

    def points(self, n: int, ahead: int) -> Floats:
        beyond = self.high + self.width / (n - 1) * np.arange(1, ahead + 1)
        return np.concatenate([np.linspace(self.low, self.high, n), beyond])

    def moments(self, n: int) -> tuple[float, float]:
        return self.low + self.width / 2, self.width * sqrt((n + 1) / (n - 1) / 12)


class Binary(Unscaled):
    """1 with probability p, and otherwise 0."""

    p: Probability = 0.5

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return (rng.random(size) < self.p).astype(float)

    def moments(self, n: int) -> tuple[float, float]:
        return self.p, sqrt(self.p * (1 - self.p))


MARGINS: dict[str, type[Law]] = DISTRIBUTIONS | {"uniform": BoundedUniform, "grid": Grid, "binary": Binary}


def read_margin(raw: Any, scope: Scope) -> Law:
    """A uniform without bounds is the errors' own, of variance 1."""
    given = named(scope.expand(raw), "kind")
    return pick(DISTRIBUTIONS if given == {"kind": "uniform"} else MARGINS, given, scope)


Margin = Annotated[Law, read_by(read_margin), DUMPED, WithJsonSchema({"$comment": "#/$defs/margin"})]


def moments(law: Law, n: int) -> tuple[float, float]:
    return law.moments(n) if isinstance(law, Unscaled) else (0.0, 1.0)


def from_normal(law: Law, z: Floats) -> Floats:
    """The law's quantiles at the normal scores z, accurate far into both tails."""
    from scipy import special

    tail = special.ndtr(-abs(z))
    match law:
        case StudentT(df=df):
            ratio = special.betainccinv(0.5, df / 2, 2 * tail) / special.betaincinv(df / 2, 0.5, 2 * tail)
            return np.sign(z) * np.sqrt((df - 2) * ratio)
        case Laplace():
            return -np.sign(z) * sqrt(0.5) * np.log(2 * tail)
        case Uniform():
            return np.sign(z) * sqrt(3) * (1 - 2 * tail)
        case ChiSquared(df=df):
            gamma = np.where(z < 0, special.gammaincinv(df / 2, tail), special.gammainccinv(df / 2, tail))
            return (2 * gamma - df) / sqrt(2 * df)
        case Lognormal():
            return law.of_normal(z)
        case BoundedUniform():
            return np.where(z < 0, law.low + law.width * tail, law.high - law.width * tail)
        case Binary(p=p):
            return (z < special.ndtri(p)).astype(float)
    assert law.kind == "normal"
    return z
