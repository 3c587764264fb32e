"""The shape of the estimates' distribution, without keeping them: the histograms table.

Neither their place nor their spread is known beforehand. So the tally counts each error by the leading bits of its
floating-point form, which makes fixed bins that merge in any order. At the end these join into bins of one width.
"""

from collections.abc import Iterable

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.estimators.layout import Layout
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.monte_carlo import mean
from mcsel.measures.setting import Batch, Setting
from mcsel.measures.tally import Tally
from mcsel.numerics.kernels.sparse_counts import FRACTION, ROW_SHIFT, count_words, leading_bits

MOST_TERMS = 32  # of one estimator
_MOST_BINS = 64  # and at least half as many, unless the tally is too coarse
_TAIL, _FENCE = 0.0005, 3  # an open bin takes this share at each end, or all beyond this many interquartile ranges
_BITS, _BITS_WITHOUT_TRUTH = 5, 9  # of the fraction. Unlike an error, an estimate may be far from 0 for its spread


def _origins(layouts: Iterable[Layout]) -> tuple[Floats, Ints]:
    """For each row, the number that its bins are counted from, and the bits that they keep."""
    truth = np.concatenate([layout.true_values()[:MOST_TERMS] for layout in layouts])
    known = np.isfinite(truth)
    return np.where(known, truth, 0.0), np.where(known, _BITS, _BITS_WITHOUT_TRUTH)


def binned(errors: Floats, bits: Ints) -> Ints:
    """Sparse counts of each row, in the order of the numbers. What isn't finite is skipped."""
    words, out = np.empty(errors.size, np.uint32), np.empty((2, errors.size), np.int64)
    leading_bits(errors.view(np.int64), bits, words)
    words.reshape(errors.shape).sort(axis=1)
    return out[:, : count_words(words, errors.shape[1], out)].copy()


def evened(found: Ints, bits: Ints) -> tuple[Ints, Floats, Floats, Ints]:
    """The row, the edges and the count of each bin that isn't empty.

    A row's width is a power of two, so that each of the tally's bins lies in one, and the counts are exact.
    """
    keys, counts = found
    rows = (keys + (1 << (ROW_SHIFT - 1))) >> ROW_SHIFT  # rounded, since the rest of a key has a sign
    ordered = (keys - (rows << ROW_SHIFT)) << (FRACTION - bits[rows])
    edges = np.abs(ordered).view(float) * np.sign(ordered)  # the lower ones of the tally's bins

    totals, reached = np.bincount(rows, counts, len(bits)), counts.cumsum()
    ranks = totals.cumsum() - totals * np.array([[1 - _TAIL], [0.75], [0.25], [_TAIL]])
    lowest, lower, upper, highest = edges[reached.searchsorted(ranks)]
    reach = np.where(upper > lower, _FENCE * (upper - lower), np.inf)
    lowest, highest = np.maximum(lowest, lower - reach), np.minimum(highest, upper + reach)

    coarsest = np.maximum(-lowest, highest) / 2.0 ** (bits + 1)
    width = np.ldexp(1.0, np.frexp(np.maximum((highest - lowest) / _MOST_BINS, coarsest))[1])

    below, above = (lowest // width - 1)[rows], (highest // width + 1)[rows]
    bins = np.clip(edges // width[rows], below, above)  # those two are the open ones
    firsts = np.flatnonzero(np.diff(bins, prepend=np.nan).astype(bool) | np.diff(rows, prepend=-1).astype(bool))
    low = np.where(bins == below, -np.inf, bins * width[rows])
    high = np.where(bins == above, np.inf, (bins + 1) * width[rows])
    return rows[firsts], low[firsts], high[firsts], np.add.reduceat(counts, firsts)


class Histograms(Measure):
    tables = ("histograms",)

    def applies(self, setting: Setting) -> bool:
        return bool(setting.estimators)

    def add(self, tally: Tally, batch: Batch) -> None:
        origins, bits = _origins(found.layout for found in batch.estimates)
        errors = np.concatenate([found.values[:MOST_TERMS] for found in batch.estimates])
        errors -= origins[:, None]
        tally.sparse["histograms"] = binned(errors, bits)

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        layouts = [setting.layout(estimator) for estimator in setting.estimators]
        origins, bits = _origins(layouts)
        names = np.array([(one.estimator.label, term) for one in layouts for term in one.names[:MOST_TERMS]], object)
        sums = np.concatenate([tally.moments[f"{one.estimator.label} values"][:MOST_TERMS] for one in layouts])
        rows, low, high, counts = np.zeros((4, 0), int)
        if tally.sparse["histograms"].size:
            rows, low, high, counts = evened(tally.sparse["histograms"], bits)
        columns = {
            "estimator": names[rows, 0],
            "term": names[rows, 1],
            "bin_low": origins[rows] + low,
            "bin_high": origins[rows] + high,
            "count": counts,
            "mean_estimate": mean("mean", sums)["mean"][rows],
        }
        kept = (columns["term"] != "mean") | (not setting.truth.integrated)  # a unit root leaves no mean
        yield "histograms", {name: column[kept] for name, column in columns.items()}

    def most_rows(self, setting: Setting, replications: int) -> int:
        return len(setting.estimators) * min(setting.regressors + 2, MOST_TERMS) * min(replications, _MOST_BINS + 3)
