"""A batch of data sets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.core.terms import Terms, regressor_terms

_WORTH_A_CALL = 150  # numbers of one replication


def _gathered(values: Floats, rows: Ints) -> Floats:
    """Each replication's own rows. For all but tiny data, a call for each is several times quicker than one for all."""
    if values[0].size < _WORTH_A_CALL:
        return np.take_along_axis(values, rows if values.ndim == 2 else rows[:, None], -1)
    out = np.empty((*values.shape[:-1], rows.shape[1]))
    for own, own_rows, own_out in zip(values, rows, out, strict=True):
        own.take(own_rows, -1, own_out, "clip")  # its default mode would go through a copy
    return out


@dataclass(frozen=True)
class Sample:
    """The replication is the first axis and the observation the last. Several outcomes lie on an axis between."""

    y: Floats  # (replications, n)
    x: Floats  # (replications, regressors, n)
    mean: Floats | None = None  # of y given x, where it is known; it serves only to measure loss
    future: "Sample | None" = None  # the observations after the sample
    fixed: bool = False  # whether x is the same in every replication

    @property
    def count(self) -> int:
        return len(self.y)

    @property
    def n(self) -> int:
        return self.y.shape[-1]

    @property
    def outcomes(self) -> int:
        return self.y.shape[1] if self.y.ndim == 3 else 1

    def take(self, replications: Ints | slice) -> Self:
        mean = None if self.mean is None else self.mean[replications]
        future = self.future and self.future.take(replications)
        return replace(self, y=self.y[replications], x=self.x[replications], mean=mean, future=future)

    def split(self, n: int) -> Self:
        """Set aside what follows the first n observations."""
        if n == self.n:
            return self
        future = Sample(self.y[..., n:], self.x[..., n:])
        mean = None if self.mean is None else self.mean[..., :n]
        return replace(self, y=self.y[..., :n], x=self.x[..., :n], mean=mean, future=future)

    def rows(self, rows: Ints | slice) -> "Sample":
        """Some observations: a slice of them, or for each replication its own list."""
        if isinstance(rows, slice):
            return Sample(self.y[..., rows], self.x[..., rows], fixed=self.fixed)
        return Sample(_gathered(self.y, rows), _gathered(self.x, rows))

    def design(self, terms: Terms) -> Floats:
        """(replications, terms, n), for terms that aren't lags."""
        if terms == regressor_terms(len(terms)):
            return self.x[:, : len(terms)]
        out = self.x.take([term.number for term in terms], axis=1)
        for i, term in enumerate(terms):
            if term.power == 1:
                continue
            if i and terms[i - 1] == term._replace(power=term.power - 1):  # a product is far cheaper than a power
                out[:, i] *= out[:, i - 1]
            else:
                out[:, i] **= term.power
        return out
