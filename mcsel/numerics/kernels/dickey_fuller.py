"""The augmented Dickey-Fuller regressions of every lag, from one matrix of cross-products."""

import math

from mcsel.numerics.kernels.compile import In1, In2, Out2, inner, kernel
from mcsel.numerics.kernels.lagged import SPARE, centre, earlier, lagged_sums
from mcsel.numerics.kernels.lanes import WIDTH, Block, Mask, gather, scatter, some, splat, sqrt, where, zeros
from mcsel.numerics.kernels.linalg import cholesky, dot

_EXACT_FIT = 1e-12  # of the changes' sum of squares: an rss below this is rounding


@inner
def _load(y: In2, r: int, terms: int, start: int, series: Block) -> None:
    """The level before each change, and the change, less what the deterministic terms would absorb."""
    count = y.shape[1] - 1
    level, change = series[terms], series[terms + 1]
    origin = previous = gather(y, (r, 0))
    for t in range(count):
        value = gather(y, (r, t + 1))
        level[start + t], change[start + t] = previous - origin * min(terms, 1), value - previous
        previous = value
    if terms:
        centre(change, start, count)
    if terms == 2:
        for t in range(start + 1, start + count):
            level[t] = level[t - 1] + change[t - 1]


@inner
def _cross_products(series: Block, first: int, end: int, lags: int, sums: Block, gram: Block) -> None:
    """Over the rows from `first` up to `end`. The columns are the other series, the lagged changes, the change."""
    others, change = len(series) - 1, series[len(series) - 1]
    last = others + lags
    for i in range(others + 1):
        lagged_sums(series[i], change, first, end - first, 0, lags + 1, sums)
        gram[i if i < others else last, last] = sums[0]
        for j in range(i, others):
            gram[i, j] = dot(series[i, first:], series[j, first:], end - first)
        for j in range(lags if i < others else 0):
            gram[i, others + j] = sums[j + 1]
    for j in range(lags):
        gram[others + j, last] = sums[j + 1]
    for gap in range(lags):
        total = sums[gap]
        for j in range(lags - gap):
            total = earlier(total, change, change, gap, first - j, end - j)
            gram[others + j, others + j + gap] = total


@inner
def _add_row(series: Block, t: int, wanted: Mask, row: Block, gram: Block) -> None:
    """Add the row of time t to the cross-products, in the lanes that want it. `row` is room."""
    others, last, change = len(series) - 1, len(row) - 1, series[len(series) - 1]
    for j in range(others):
        row[j] = series[j, t]
    for j in range(last - others):
        row[others + j] = change[t - 1 - j]
    row[last] = change[t]
    for i in range(last + 1):
        weight = where(wanted, row[i], 0.0)
        for j in range(i, last + 1):
            gram[i, j] += weight * row[j]


@kernel
def regressions(y: In2, terms: int, skipped: In1, rss: Out2, ratio: Out2) -> None:
    """The rss and the level's t ratio with 0, 1, ... lagged changes, after `terms` of a constant and a trend.

    Each replication leaves out its first `skipped` changes, and only its fits with at most that many lags hold.
    """
    count, lags = y.shape[1] - 1, rss.shape[1] - 1
    start, last = lags + SPARE, terms + 1 + lags
    series, gram = zeros((terms + 2, start + count)), zeros((last + 1, last + 2))
    sums, row = zeros((lags + 1 + SPARE,)), zeros((last + 1,))
    for j in range(terms):
        for t in range(count):
            series[j, start + t] = (t - count / 2) if j else 1.0
    for r in range(0, len(y), WIDTH):
        _load(y, r, terms, start, series)
        _cross_products(series, start + lags, start + count, lags, sums, gram)
        first = gather(skipped, (r,))
        for t in range(lags):
            if some(first <= t):
                _add_row(series, start + t, first <= t, row, gram)
        for i in range(last):  # carried along, it becomes the level's row of the factor's inverse
            gram[i, last + 1] = 1.0 if i == terms else 0.0
        cholesky(gram, last, last + 2)
        left, slope, variance = gram[last, last], splat(0.0), splat(0.0)
        for j in range(last):
            left -= gram[j, last] * gram[j, last]
            slope += gram[j, last + 1] * gram[j, last]
            variance += gram[j, last + 1] * gram[j, last + 1]
            if j >= terms:
                df = count - (j + 1) - first
                usable = where((left > _EXACT_FIT * gram[last, last]) & (df > 0.0), left, math.nan)
                scatter(rss, (r, j - terms), usable)
                scatter(ratio, (r, j - terms), slope / sqrt(variance * usable / df))
