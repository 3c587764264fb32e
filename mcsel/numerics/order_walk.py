"""Hyndman and Khandakar's stepwise search over (p, q, seasonal p, seasonal q, constant), for a batch of series.

Each series takes the first move that lowers its score, and then tries the moves again from the first. The model that
most series are waiting for is fitted next, so that they share the work; no series' own way depends on that.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Floats, Ints

Place = tuple[int, ...]

MAX_FITS = 94
_PAIRS = (-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)
_SEASONAL_MOVES = [(0, 0, *pair, 0) for pair in _PAIRS]
_REGULAR_MOVES = [(*pair, 0, 0, 0) for pair in _PAIRS]
_CONSTANT_MOVES = [(0, 0, 0, 0, 1), (0, 0, 0, 0, -1)]
_MOVES = np.array(_SEASONAL_MOVES + _REGULAR_MOVES + _CONSTANT_MOVES)  # in the order in which they are tried


class Bounds(NamedTuple):
    regular: int  # the highest p and q
    seasonal: int
    constant: bool  # whether one is allowed
    first_regular: int  # the orders of the first model
    first_seasonal: int

    @property
    def shape(self) -> Place:
        return self.regular + 1, self.regular + 1, self.seasonal + 1, self.seasonal + 1, self.constant + 1

    def openings(self) -> list[tuple[Place, Place]]:
        """The models that every series tries, each with the one from which the moves go on if it wins."""
        regular, seasonal, constant = min(self.regular, 1), min(self.seasonal, 1), int(self.constant)
        first = self.first_regular, self.first_regular, self.first_seasonal, self.first_seasonal, constant
        null = 0, 0, 0, 0, constant
        places = first, null, (regular, 0, seasonal, 0, constant), (0, regular, 0, seasonal, constant)
        return [*((place, place) for place in places), ((0, 0, 0, 0, 0), null)]


@lru_cache(maxsize=32)
def _neighbours(shape: Place) -> Ints:
    """(models, moves): where each move leads. One that would leave the bounds stays where it is."""
    places = np.indices(shape).reshape(len(shape), -1).T[:, None]
    moved = places + _MOVES
    inside = ((moved >= 0) & (moved < shape)).all(axis=2, keepdims=True)
    return np.asarray(np.ravel_multi_index(tuple(np.where(inside, moved, places).transpose(2, 0, 1)), shape))


def walk(count: int, bounds: Bounds, score: Callable[[Place, Ints], Floats]) -> Iterator[tuple[Place, Ints]]:
    """Each winning model, and the series that it wins. `score` is NaN where a model is rejected."""
    if not count:
        return
    shape, neighbours = bounds.shape, _neighbours(bounds.shape)
    places: list[Place] = list(np.ndindex(shape))
    openings = [(places.index(place), places.index(centre)) for place, centre in bounds.openings()]
    tried, fits = np.zeros((count, len(places)), bool), np.zeros(count, int)
    best, winner, centre = np.full(count, np.inf), np.full(count, -1), np.full(count, openings[0][1])
    wanted = np.empty(count, int)

    def attempt(model: int, onwards: int, rows: Ints) -> None:
        scores = score(places[model], rows)
        lower = scores < best[rows]
        better = rows[lower]
        best[better], winner[better], centre[better] = scores[lower], model, onwards
        tried[rows, model] = True
        fits[rows] += 1
        moves = neighbours[centre[rows]]
        untried = ~tried[rows[:, None], moves]
        following = moves[np.arange(len(rows)), untried.argmax(axis=1)]
        wanted[rows] = np.where(untried.any(axis=1) & (fits[rows] < MAX_FITS), following, -1)

    for model, onwards in openings:
        if not tried[0, model]:
            attempt(model, onwards, np.arange(count))
    while wanted.max() >= 0:
        model = int(np.bincount(wanted[wanted >= 0]).argmax())
        attempt(model, model, np.flatnonzero(wanted == model))
    for model in np.unique(winner[winner >= 0]).tolist():
        yield places[model], np.flatnonzero(winner == model)
