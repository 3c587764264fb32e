"""When a cell with a `precision` stops."""

import numpy as np

from mcsel.measures.monte_carlo import TOTAL, Z95, wilson
from mcsel.measures.tally import Tally
from mcsel.study.cell import Cell
from mcsel.study.pipeline import summarise

FIRST_LOOK = 200
_LEAST_GROWTH, _MOST_GROWTH = 1.02, 4  # of the replications, from one look to the next
_ROUND_TO = 100


@np.errstate(all="ignore")
def next_look(cell: Cell, tally: Tally, precision: float) -> int | None:
    """The replications at which to look again, or None once every rate's Wilson half-width is small enough.

    It depends on the tally alone, so neither workers nor interruptions move the stopping point.
    """
    needed = 0.0
    for _, columns in summarise(cell, tally):
        for name in (name for name in columns if name + TOTAL in columns):
            p, total = columns[name], columns[name + TOTAL]  # failures or selection may have thinned it
            wide = wilson(p, total)[1] > precision
            enough = np.maximum(Z95**2 * p * (1 - p) / precision**2, Z95**2 / (2 * precision))
            needed = max(needed, (enough * tally.replications / total)[wide].max(initial=0.0))
    if not needed:
        return None
    needed = np.clip(needed, _LEAST_GROWTH * tally.replications, _MOST_GROWTH * tally.replications)
    return _ROUND_TO * int(np.ceil(needed / _ROUND_TO))
