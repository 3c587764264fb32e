"""Distributions, each scaled to mean 0 and variance 1."""

from abc import abstractmethod
from functools import partial
from math import exp, expm1, sqrt
from typing import Annotated

import numpy as np
from pydantic import Field, WithJsonSchema

from mcsel.config.fields import Number, read_by
from mcsel.config.section import DUMPED, Section, pick
from mcsel.core.arrays import Floats
from mcsel.numerics.kernels.ziggurat import standard_normal


class Law(Section):
    kind: str = "normal"

    @abstractmethod
    def __call__(self, rng: np.random.Generator, size: int) -> Floats: ...


class Normal(Law):
    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return standard_normal(rng, size)


class StudentT(Law):
    df: Annotated[Number, Field(gt=2)]

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return rng.standard_t(self.df, size) * sqrt((self.df - 2) / self.df)


class Laplace(Law):
    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return rng.laplace(0.0, sqrt(0.5), size)


class Uniform(Law):
    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return rng.uniform(-sqrt(3), sqrt(3), size)


class ChiSquared(Law):
    df: Annotated[Number, Field(ge=0.01, le=1e9)]

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return (rng.chisquare(self.df, size) - self.df) / sqrt(2 * self.df)


class Lognormal(Law):
    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return self.of_normal(standard_normal(rng, size))

    @staticmethod
    def of_normal(z: Floats) -> Floats:
        return (np.exp(z) - exp(0.5)) / sqrt(exp(1) * expm1(1))


DISTRIBUTIONS: dict[str, type[Law]] = {
    "normal": Normal,
    "t": StudentT,
    "laplace": Laplace,
    "uniform": Uniform,
    "chi2": ChiSquared,
    "lognormal": Lognormal,
}

Distribution = Annotated[
    Law,
    read_by(partial(pick, DISTRIBUTIONS)),
    DUMPED,
    WithJsonSchema({"$comment": "#/$defs/distribution"}),
]
