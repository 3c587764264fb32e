"""Tallies of ranges of replications, merged along one fixed binary tree.

Floating-point addition isn't associative. Since the tree depends only on the batch size, the total is
the same to the last bit however the batches were shared out, ordered or interrupted.
"""

from collections.abc import Iterable, MutableMapping
from dataclasses import dataclass, field

from mcsel.core.arrays import power_of_two_within
from mcsel.measures.tally import Tally

Span = tuple[int, int]  # start, stop


def uncovered(wanted: Span, spans: Iterable[Span]) -> list[Span]:
    reached, last = wanted
    gaps = []
    for start, stop in sorted(spans):
        if reached < min(start, last):
            gaps.append((reached, min(start, last)))
        reached = max(reached, stop)
    return [*gaps, (reached, last)] if reached < last else gaps


def _is_whole(span: Span, batch: int) -> bool:
    """Whether it is a node of the tree: a power of two of whole batches, at a multiple of its size."""
    start, stop = span
    size = stop - start
    return size >= batch and size.bit_count() == 1 and start % size == 0


def gaps_between(tallied: Iterable[Span], batch: int, limit: int) -> list[Span]:
    """What is still to be computed of the first `limit` replications. A partial batch is never extended."""
    usable = [span for span in tallied if span[1] == limit or (span[1] < limit and _is_whole(span, batch))]
    return uncovered((0, limit), usable)


@dataclass
class Forest:
    batch: int
    nodes: MutableMapping[Span, Tally] = field(default_factory=dict)

    def add(self, span: Span, tally: Tally, limit: int) -> None:
        """Merge with finished neighbours below `limit`. Prefixes stay, so that a shorter run can reuse them."""
        self.nodes[span] = tally
        while _is_whole(span, self.batch):
            size = span[1] - span[0]
            start = span[0] - span[0] % (2 * size)
            left, right, span = (start, start + size), (start + size, start + 2 * size), (start, start + 2 * size)
            if span[1] > limit or left not in self.nodes or right not in self.nodes:
                return
            self.nodes[span] = self.nodes[left] + self.nodes[right]
            del self.nodes[right]
            if start:
                del self.nodes[left]

    def keep_total(self, limit: int) -> None:
        """Add the tally of the first `limit` replications to the nodes."""
        if (0, limit) not in self.nodes:
            self.nodes[0, limit] = self._fold(0, limit)

    def total(self, limit: int) -> Tally:
        self.keep_total(limit)
        return self.nodes[0, limit]

    def _fold(self, start: int, stop: int) -> Tally:
        if (start, stop) in self.nodes:
            return self.nodes[start, stop]
        middle = start + power_of_two_within(stop - start - 1)
        return self._fold(start, middle) + self._fold(middle, stop)
