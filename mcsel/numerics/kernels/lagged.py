"""Sums of products of series with their own past."""

from mcsel.numerics.kernels.compile import In2, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, scatter, splat, zeros

SPARE = 4  # `lagged_sums` reads and writes this far past the lags that it is asked for


@inner
def lagged_sums(a: Block, b: Block, start: int, count: int, first: int, lags: int, out: Block) -> None:
    """out[i] = the sum of a[t] b[t - first - i]. Up to three entries past `lags` are overwritten."""
    for i in range(0, lags, 4):
        lag = first + i
        s0 = s1 = s2 = s3 = splat(0.0)
        b1, b2, b3 = b[start - lag - 1], b[start - lag - 2], b[start - lag - 3]
        for t in range(start, start + count):
            value, b0 = a[t], b[t - lag]
            s0 += value * b0
            s1 += value * b1
            s2 += value * b2
            s3 += value * b3
            b1, b2, b3 = b0, b1, b2
        out[i], out[i + 1], out[i + 2], out[i + 3] = s0, s1, s2, s3


@inner
def centre(series: Block, start: int, count: int) -> Lanes:
    """Take out the mean, and return it."""
    total = splat(0.0)
    for t in range(start, start + count):
        total += series[t]
    mean = total / count
    for t in range(start, start + count):
        series[t] -= mean
    return mean


@inner
def earlier(total: Lanes, a: Block, b: Block, gap: int, first: int, end: int) -> Lanes:
    """From the sum of a[t] b[t - gap] over the times from `first` up to `end`, that over the times one earlier."""
    return total + a[first - 1] * b[first - 1 - gap] - a[end - 1] * b[end - 1 - gap]


@kernel
def autocovariances(y: In2, out: Out2) -> None:
    """n times those of lags 0, 1, ..., about each series' mean."""
    n, lags = y.shape[1], out.shape[1]
    start = lags + SPARE
    series, sums = zeros((start + n,)), zeros((lags + SPARE,))
    for r in range(0, len(y), WIDTH):
        origin = gather(y, (r, 0))
        for t in range(n):
            series[start + t] = gather(y, (r, t)) - origin
        centre(series, start, n)
        lagged_sums(series, series, start, n, 0, lags, sums)
        for lag in range(lags):
            scatter(out, (r, lag), sums[lag])
