"""A cell's progress towards its number of replications."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mcsel.engine.decisions import TRIAL, WORTH_STORING, Decided
from mcsel.engine.forest import Span, gaps_between, uncovered
from mcsel.engine.keys import Keys
from mcsel.engine.store import Store
from mcsel.measures.tally import Tally
from mcsel.study.cell import Cell
from mcsel.study.precision import FIRST_LOOK, next_look

_LONGEST_BATCH = 3.0  # seconds of deciding, beyond which that is done in advance, in smaller pieces


class Work(NamedTuple):
    span: Span
    seconds: float  # of a replication
    places: tuple[int, ...] = ()  # only these selectors' decisions; or if none, the tally


def _length(spans: Iterable[Span]) -> int:
    return sum(stop - start for start, stop in spans)


@dataclass(eq=False)
class Job:
    cell: Cell
    keys: Keys
    store: Store
    cap: int
    precision: float | None = None
    finished: bool = False
    imprecise: bool = False  # whether the cap came before the precision
    seconds: float | None = None  # of a replication's tally, as last measured
    paces: dict[int, float] = field(default_factory=dict)  # and of its decision, by the selector's place

    def __post_init__(self) -> None:
        self.limit = self.cap if self.precision is None else min(self.cap, FIRST_LOOK)
        self.forest = self.store.forest(self.key, self.cell.batch, self.cell.keep)
        self._stored_before = tuple(self.forest.nodes)

    @property
    def key(self) -> str:
        return self.keys.tallies

    def gaps(self) -> list[Span]:
        """The replications that are still to be tallied. With a `precision`, each look may set a further limit."""
        while not self.finished:
            if gaps := gaps_between(self.forest.nodes, self.cell.batch, self.limit):
                return gaps
            self.forest.keep_total(self.limit)
            look = next_look(self.cell, self.total(), self.precision) if self.precision else None
            if look is None or self.limit == self.cap:
                self.finished, self.imprecise = True, look is not None
            else:
                self.limit = min(look, self.cap)
        return []

    def total(self) -> Tally:
        return self.forest.total(self.limit)

    @property
    def reused(self) -> int:
        gaps = gaps_between(self._stored_before, self.cell.batch, self.limit)
        return self.limit - _length(gaps)

    def _undecided(self, place: int, gaps: list[Span]) -> tuple[Span, ...]:
        stored = self.store.spans(self.keys.decisions[place], "decisions")
        return tuple(span for gap in gaps for span in uncovered(gap, stored))

    def decided(self, place: int) -> int:
        """How many of the replications that are still to be tallied have this selector's decision in the store."""
        gaps = self.gaps()
        return _length(gaps) - _length(self._undecided(place, gaps))

    def _in_advance(self, gaps: list[Span]) -> list[Work]:
        """The decisions to make before any tally. Selectors that lack the same ones make them together."""
        cell = self.cell
        together: dict[tuple[Span, ...], tuple[int, ...]] = {}
        for place in self.keys.decisions:
            guess = cell.selectors[place].effort * cell.cost
            if self.paces.get(place, guess) * cell.batch > _LONGEST_BATCH and (spans := self._undecided(place, gaps)):
                together[spans] = (*together.get(spans, ()), place)
        work = []
        for spans, places in together.items():
            if all(place in self.paces for place in places):
                work += [Work(span, sum(self.paces[place] for place in places), places) for span in spans]
            else:
                start, stop = spans[0]
                work.append(Work((start, min(start + TRIAL, stop)), cell.cost, places))
        return work

    def pending(self, guess: float) -> tuple[list[Work], float]:
        """What can be done now, and the seconds that are left besides. `guess` serves until a tally is timed."""
        tallies = [Work(gap, self.seconds or guess) for gap in self.gaps()]
        if first := self._in_advance([work.span for work in tallies]):
            return first, sum((stop - start) * seconds for (start, stop), seconds, _ in tallies)
        return tallies, 0.0

    def record(self, decided: Decided, in_advance: bool) -> None:
        """The first decisions are always kept, to notice later that a user's function has changed its mind."""
        self.paces[decided.place] = decided.pace
        needed = in_advance and decided.pace * self.cell.batch > _LONGEST_BATCH
        if needed or decided.pace > WORTH_STORING or decided.span[0] < TRIAL:
            self.store.put(self.keys.decisions[decided.place], "decisions", decided.span, decided.content)

    def known(self, span: Span) -> list[Decided]:
        """The stored decisions that touch these replications."""
        return [
            Decided(place, own, self.store.get(key, "decisions", own))
            for place, key in self.keys.decisions.items()
            for own in self.store.spans(key, "decisions", span)
        ]
