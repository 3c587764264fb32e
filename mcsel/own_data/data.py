"""One data set of a user's, ready to be fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Floats
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms
from mcsel.numerics.grouped import independent
from mcsel.own_data.design import Design, Regressor
from mcsel.reader.observations import Observations


@dataclass(frozen=True)
class Data:
    sample: Sample  # a batch of one
    names: list[str]  # of the sample's regressors, where a factor has one for each level but the first
    notes: list[str]
    source: Observations
    design: Design
    levels: Floats  # y after any logarithm, and before it was differenced
    log: bool
    series: Sequence[str] = ()  # their names, if y is several
    family: str = "gaussian"  # of the models that name none

    @property
    def regressors(self) -> list[Regressor]:
        """As the user named them."""
        return self.design.regressors

    def estimable(self, terms: Terms, constant: bool) -> Terms:
        """Less those that earlier ones make, as where two factors share a level."""
        return tuple(compress(terms, independent(self.sample.design(terms), constant)[0]))

    def refuse_factors(self, model: str, hint: str = "") -> None:
        if factors := list(self.design.levels):
            raise InputError(f"{model} needs numbers, and {brief(factors[0])} is a factor{hint}")


def differenced(series: Floats, times: int) -> Floats:
    """Differences that are equal but for the rounding of the levels are made equal, so that they count as constant."""
    if len(series) - times < 2:
        raise InputError(f"too few observations: {max(len(series) - times, 0)}")
    steps = np.diff(series, times)
    noise = 2**times * 1e-14 * abs(series).max()
    if times and np.ptp(steps) <= noise:
        return np.full(len(steps), steps.mean() if abs(steps.mean()) > noise else 0.0)
    return steps
