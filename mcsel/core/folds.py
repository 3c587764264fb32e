"""One way to hold out rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mcsel.core.arrays import Ints
from mcsel.core.sample import Sample


@dataclass(frozen=True)
class Folds:
    """Fold f holds out the rows `order[r, edges[f]:edges[f + 1]]` of replication r, and trains on all the others."""

    order: Ints  # (replications, n)
    edges: Ints  # they need not reach n

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.edges)

    def splits(self, sample: Sample) -> Iterator[tuple[Sample, Sample]]:
        """Each fold's training rows and held-out ones. Rows are gathered once, as copying runs is far quicker."""
        ordered = sample.rows(self.order)
        for start, stop in pairwise(self.edges.tolist()):
            held = slice(start, stop)
            training = Sample(np.delete(ordered.y, held, axis=-1), np.delete(ordered.x, held, axis=-1))
            yield training, ordered.rows(held)
