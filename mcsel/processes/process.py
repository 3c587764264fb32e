"""What the engine asks of a process."""

from abc import abstractmethod
from typing import Any, Self

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Scope
from mcsel.config.section import Section
from mcsel.core.arrays import power_of_two_within
from mcsel.core.population import Moments, Quadrature
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.streams import Stream

LEAST_BLOCK, _MOST_BLOCK = 8, 2048  # replications
_BLOCK_NUMBERS = 2**18


class Process(Section):
    kind: str

    @abstractmethod
    def draw(self, stream: Stream, n: int, ahead: int) -> Sample:
        """The stream's replications, with `ahead` further observations as their future."""

    @abstractmethod
    def known(self) -> Truth: ...

    def settled(self, stream: Stream, n: int) -> Self:
        """The process with what depends on n or the seed filled in, such as the sigma of an `snr`."""
        return self

    def population(self, stream: Stream, n: int, degree: int) -> Moments | Quadrature | None:
        """The distribution of a fresh x, if it gives the exact risk of fits of this degree in the regressors."""
        return None

    def describe(self) -> str:
        """For the methods paragraph."""
        return f"a {self.kind} process"

    def steady(self) -> bool:
        """False if the errors' variance isn't the one that `known` gives."""
        return True

    @property
    def outcomes(self) -> int:
        """The series in y."""
        return 1

    def regressors(self, n: int) -> int:
        return 0

    def check(self, n: int, ahead: int) -> None:
        """Refuse a sample size that this process can't supply."""

    @property
    def is_quick(self) -> bool:
        """Whether drawing is known to cost about as much as its random numbers."""
        return True

    def block(self, n: int) -> int:
        """The replications that share a generator: a power of two that holds about 2 MB of numbers."""
        room = _BLOCK_NUMBERS // (n * (self.regressors(n) + self.outcomes))
        return power_of_two_within(min(max(room, LEAST_BLOCK), _MOST_BLOCK))

    def r_normals(self, n: int) -> int:
        """How many calls of R's `rnorm(1)` make one data set."""
        raise InputError(f"R's streams can't reproduce the {self.kind} process; use rng: numpy")

    @classmethod
    def settable(cls, raw: dict[str, Any], scope: Scope) -> set[str]:
        """The fields that a sweep sets directly."""
        return set(cls.spec_keys()) - {"kind"}

    @classmethod
    def variables_first(cls, raw: dict[str, Any]) -> set[str]:
        """Fields that a sweep leaves alone if a formula in the dgp uses their name, as `sigma: "1/snr"` does."""
        return set()
