"""What a simulation knows about a batch, and a data analyst wouldn't. Only measures and oracles may look."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap
from math import ceil

import numpy as np

from mcsel.core.offer import Offer
from mcsel.core.population import Moments, Quadrature
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes.process import Process
from mcsel.processes.risk import ByLoss, ByMoments, ByQuadrature, ByTestSample, Risk, Undefined

_TEST_ROWS = 500  # that a test sample aims at
_MOST_TEST_DRAWS = 10  # data sets of n rows, of which it is made
_MOST_KEPT = 2**24  # numbers of a test sample; a larger one is drawn again for each fit, a part at a time


def _of_the_mean(draw: Sample, _: int) -> Sample:
    assert draw.mean is not None
    return Sample(draw.mean, draw.x)


@dataclass(frozen=True, eq=False)
class World:
    process: Process
    truth: Truth
    sample: Sample
    stream: NumpyStream
    _risks: dict[int, Risk] = field(default_factory=dict)

    def fresh(self, purpose: str, size: int) -> Iterator[tuple[Sample, int]]:
        """Further data sets, and how many rows of each make `size` in all. They have n rows, since a process may
        depend on n."""
        n = self.sample.n
        for number, first in enumerate(range(0, size, n)):
            yield self.process.draw(self.stream.beside(f"{purpose} {number}"), n, 0), min(size - first, n)

    @cached_property
    def test(self) -> ByTestSample:
        """Fresh rows that all selectors share, or a fixed design's own. The true mean must be known."""
        n = self.sample.n
        if self.sample.fixed:
            own = [_of_the_mean(self.sample, n)]
            return ByTestSample(lambda: own, n)
        draws = min(ceil(_TEST_ROWS / n), _MOST_TEST_DRAWS)
        fresh = replace(self, _risks={}).fresh  # a copy's, since a cycle would keep the batch in memory

        def drawn() -> Iterator[Sample]:  # a loop's variable would keep one part while the next is drawn
            return starmap(_of_the_mean, fresh("test", n * draws))

        if draws > 1 and draws * self.sample.x.size > _MOST_KEPT:
            return ByTestSample(drawn, n * draws)
        kept = list(drawn())
        return ByTestSample(lambda: kept, n * draws)

    def risk(self, offer: Offer) -> Risk:
        if not self.truth.is_estimated_by(offer.likelihood):
            return Undefined()
        if offer.series or self.sample.fixed or self.sample.mean is None:
            return ByLoss(self.truth, None if offer.series else self.sample)
        degree = max((term.power for term in offer.terms), default=1)
        if degree not in self._risks:
            self._risks[degree] = self._at_a_fresh_x(degree)
        return self._risks[degree]

    def _at_a_fresh_x(self, degree: int) -> Risk:
        population = self.process.population(self.stream, self.sample.n, degree)
        if isinstance(population, Moments):
            true = self.truth.coefficients  # a constant polynomial has none for its x
            return ByMoments(population, np.pad(true, (0, 1 + len(population.mean) - len(true))))
        if isinstance(population, Quadrature):
            return ByQuadrature(population)
        return self.test
