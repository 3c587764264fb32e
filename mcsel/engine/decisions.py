"""The decisions of slow selectors, which are stored apart from the tallies.

So they can be made a few replications at a time, whatever a batch holds, and adding another selector doesn't redo
them. Timing decides only where and when a decision is made, never what it is.
"""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from mcsel.config.exceptions import InputError, UserCodeError
from mcsel.criteria.context import Context
from mcsel.engine.clock import working_time
from mcsel.engine.forest import Span, uncovered
from mcsel.study.cell import Cell
from mcsel.study.pipeline import context_of, draw

WORTH_STORING = 2e-3  # seconds for one replication
TRIAL = 9  # replications, in which a selector is first timed
_GROWTH = 8  # of the replications decided at once, from one step to the next


@dataclass(frozen=True)
class Decided:
    """One selector's decisions for a range of replications."""

    place: int  # among the cell's selectors
    span: Span
    content: bytes
    seconds: float = 0.0

    @classmethod
    def of(cls, place: int, start: int, decision: np.ndarray, seconds: float) -> "Decided":
        np.save(buffer := io.BytesIO(), decision)
        return cls(place, (start, start + len(decision)), zlib.compress(buffer.getvalue(), 1), seconds)

    @property
    def decision(self) -> np.ndarray:
        return np.load(io.BytesIO(zlib.decompress(self.content)))

    @property
    def pace(self) -> float:
        return self.seconds / (self.span[1] - self.span[0])


def _assembled(parts: list[Decided], span: Span) -> np.ndarray | None:
    """None unless the parts cover the span."""
    start, stop = span
    parts = [part for part in parts if part.span[0] < stop and start < part.span[1]]
    if uncovered(span, (part.span for part in parts)):
        return None
    pieces = []
    for part in sorted(parts, key=lambda part: part.span):
        pieces.append(part.decision[start - part.span[0] : stop - part.span[0]])
        start += len(pieces[-1])
    return np.concatenate(pieces)


@contextmanager
def counted_from(start: int) -> Iterator[None]:
    """Turn the row of a user's error from a place in its batch into one among all replications."""
    try:
        yield
    except UserCodeError as error:
        error.row = None if error.row is None else start + error.row
        raise


def _timed(cell: Cell, place: int, context: Context) -> tuple[np.ndarray, float]:
    began = working_time()
    with np.errstate(all="ignore"):
        return cell.selectors[place].decide(context), working_time() - began


def for_batch(cell: Cell, context: Context, known: Sequence[Decided], made: list[Decided]) -> list[np.ndarray]:
    """Every selector's decision. Those that were worth storing are added to `made`."""
    start, count = context.stream.start, context.sample.count
    decisions = []
    for place, selector in enumerate(cell.selectors):
        decision = _assembled([part for part in known if part.place == place], (start, start + count))
        if decision is None:
            decision, seconds = _timed(cell, place, context)
            if selector.effort > 1 and seconds > WORTH_STORING * count:
                made.append(Decided.of(place, start, decision, seconds))
        decisions.append(decision)
    return decisions


def in_advance(cell: Cell, places: Sequence[int], span: Span, deadline: float) -> Iterator[Decided]:
    """From one replication to ever more at once, but no more than there is time for."""
    start, last = span
    count = 1
    while start < last and count:
        began = working_time()
        end_of_batch = start - start % cell.batch + cell.batch
        stop = min(start + count, last, end_of_batch)
        with counted_from(start):
            context = context_of(cell, draw(cell, start, stop), start)
            found = [Decided.of(place, start, *_timed(cell, place, context)) for place in places]
        yield from found
        now = working_time()
        affordable = (deadline - now) / (now - began) * (stop - start)
        start, count = stop, int(np.clip(affordable, 0, _GROWTH * count))


def still_made(cell: Cell, stored: Decided, deadline: float) -> bool:
    """Whether the selector decides the first of these replications as it did before."""
    start, stop = stored.span
    try:
        again = list(in_advance(cell, [stored.place], (start, min(stop, start + TRIAL)), deadline))
    except InputError:
        return False
    now = np.concatenate([part.decision for part in again])
    return bool(np.allclose(now, stored.decision[: len(now)], rtol=1e-9, atol=0, equal_nan=True))
