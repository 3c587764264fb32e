"""Medians of positive numbers, from a histogram on fixed logarithmic bins, which merges in any order."""

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.measures.monte_carlo import Z95, Columns
from mcsel.measures.tally import sparse

_WIDTH = 0.005  # of a bin, in the logarithm
_LAST_EDGE = 2**17  # beyond e^655 or its inverse, a number counts as infinite or as 0
_STRIDE = 4 * _LAST_EDGE + 1  # between the keys of one row and the next


def histograms(values: Floats) -> Ints:
    """One for each row, skipping NaN. An edge has a key of its own, so that a ratio of exactly 1 stays so."""
    place = np.clip(np.log(values) / _WIDTH, -_LAST_EDGE, _LAST_EDGE) + _LAST_EDGE
    keys = np.floor(place) + np.ceil(place) + _STRIDE * np.arange(len(values))[:, None]
    return sparse(keys[~np.isnan(keys)].astype(np.int64))


def _quantiles(keys: Ints, counts: Ints, ranks: Floats) -> Floats:
    """Within a bin, the values are taken to be evenly spread."""
    reached = counts.cumsum()
    ranks = np.clip(ranks, 0.5, reached[-1] - 0.5)
    bins = reached.searchsorted(ranks)
    edge, is_open = np.divmod(keys[bins], 2)
    place = edge - _LAST_EDGE + is_open * (1 - (reached[bins] - ranks) / counts[bins])
    return np.select([place <= -_LAST_EDGE, place >= _LAST_EDGE], [0.0, np.inf], np.exp(place * _WIDTH))


def medians(name: str, found: Ints, rows: int) -> Columns:
    """The error is from the order statistics that bound a 95% interval."""
    keys, counts = found
    starts = keys.searchsorted(_STRIDE * np.arange(rows + 1))
    median, error = np.full((2, rows), np.nan)
    for row in np.flatnonzero(np.diff(starts)):
        own = slice(starts[row], starts[row + 1])
        total = counts[own].sum()
        reach = Z95 * np.sqrt(total) / 2
        middle = 0.0 if total % 2 else 0.5  # an even number has two middle values
        ranks = total / 2 + np.array([-reach, -middle, middle, reach])
        low, left, right, high = _quantiles(keys[own] - row * _STRIDE, counts[own], ranks)
        median[row] = (left + right) / 2
        if total > 1:
            error[row] = (high - low) / (2 * Z95)
    return {name: median, f"{name}_mcse": error}
