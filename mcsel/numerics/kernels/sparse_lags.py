"""Filters by a lag polynomial of which few coefficients can be other than zero, as a seasonal model's.

The polynomial is [1, c1, ...] followed by zeros, and comes with a list of its lags. A series is a row that ends in a
margin of zeros and follows another such row, so a time before 0 reads as zero. A `step` of -1 turns lags into leads.

A series is taken in runs of four times. A run fits in the registers of AVX2 whatever the number of lags, and a loop
that does several jobs for each run has other work while a recursion waits for its last value. Loads cost more than
the arithmetic, so neighbouring lags, which share most of theirs, are taken in pairs.
"""

from typing import Any, TypeAlias

from numba import types
from numba.extending import intrinsic

from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.lanes import Block, Lanes
from mcsel.numerics.kernels.plain_arrays import Places

RUN = 4
Run: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]  # a series at consecutive times

# A list of lags holds their number, how many of them go 1, 2, 3... without a gap, and from HEAD on the lags, rising.
COUNT, UNBROKEN, HEAD = range(3)


@intrinsic
def keep_loops_rolled(_: Any) -> Any:
    """In the kernel that calls this. A loop over lags makes so few turns that unrolling it only costs time."""
    return types.void(), lambda context, builder, sig, args: builder.function.attributes.add("optsize")


@inner
def append(lags: Places, lag: int) -> None:
    lags[HEAD + lags[COUNT]] = lag
    lags[COUNT] += 1
    if lag == lags[COUNT]:
        lags[UNBROKEN] = lag


@inner
def run_at(x: Block, t: int) -> Run:
    return x[t], x[t + 1], x[t + 2], x[t + 3]


@inner
def put(run: Run, x: Block, t: int) -> None:
    x[t], x[t + 1], x[t + 2], x[t + 3] = run


@inner
def plus_multiple(run: Run, weight: Lanes, x: Block, t: int) -> Run:
    """`run` plus `weight` times the run of x at t."""
    v0, v1, v2, v3 = run
    return v0 + weight * x[t], v1 + weight * x[t + 1], v2 + weight * x[t + 2], v3 + weight * x[t + 3]


@inner
def plus_products(total: Lanes, run: Run, x: Block, t: int) -> Lanes:
    """`total` plus the inner product of `run` and the run of x at t."""
    v0, v1, v2, v3 = run
    return total + v0 * x[t] + v1 * x[t + 1] + v2 * x[t + 2] + v3 * x[t + 3]


@inner
def plus_lags(run: Run, sign: float, c: Block, first: int, stop: int, x: Block, t: int, step: int) -> Run:
    """`run` plus `sign` times c[k] x[t - k], for each k from `first` up to `stop`."""
    k = first
    while k + 1 < stop:
        s = t - step * k
        run = plus_multiple(plus_multiple(run, sign * c[k], x, s), sign * c[k + 1], x, s - step)
        k += 2
    return plus_multiple(run, sign * c[k], x, t - step * k) if k < stop else run


@inner
def plus_listed_lags(run: Run, sign: float, c: Block, first: int, lags: Places, x: Block, t: int, step: int) -> Run:
    """As `plus_lags`, for the listed ones from `first` on."""
    run = plus_lags(run, sign, c, first, lags[UNBROKEN] + 1, x, t, step)
    for i in range(lags[UNBROKEN], lags[COUNT]):
        k = lags[HEAD + i]
        if k >= first:
            run = plus_multiple(run, sign * c[k], x, t - step * k)
    return run


@inner
def sum_at_lags(sums: Block, first: int, stop: int, run: Run, x: Block, t: int, step: int) -> None:
    """Add to sums[k] the inner product of `run` and x[t - k], for each k from `first` up to `stop`."""
    k = first
    while k + 1 < stop:
        s = t - step * k
        sums[k], sums[k + 1] = plus_products(sums[k], run, x, s), plus_products(sums[k + 1], run, x, s - step)
        k += 2
    if k < stop:
        sums[k] = plus_products(sums[k], run, x, t - step * k)


@inner
def sum_at_listed_leads(sums: Block, lags: Places, run: Run, x: Block, t: int) -> None:
    """Add to sums[k] the inner product of `run` and x[t + k], for each listed k."""
    sum_at_lags(sums, 1, lags[UNBROKEN] + 1, run, x, t, -1)
    for i in range(lags[UNBROKEN], lags[COUNT]):
        k = lags[HEAD + i]
        sums[k] = plus_products(sums[k], run, x, t + k)


@inner
def divide(run: Run, c: Block, lags: Places, out: Block, t: int, step: int) -> None:
    """Continue out = x / c(B) at t, where x has `run`."""
    run = plus_listed_lags(run, -1.0, c, RUN, lags, out, t, step)  # those that reach out of the run
    if step > 0:
        v0, v1, v2, v3 = run
        newest = t - 1
    else:
        v3, v2, v1, v0 = run
        newest = t + RUN
    c1, c2, c3 = c[1], c[2], c[3]
    y1, y2, y3 = out[newest], out[newest - step], out[newest - 2 * step]
    v0 = v0 - c3 * y3 - c2 * y2 - c1 * y1  # the newest value is needed last
    v1 = v1 - c3 * y2 - c2 * y1 - c1 * v0
    v2 = v2 - c3 * y1 - c2 * v0 - c1 * v1
    v3 = v3 - c3 * v0 - c2 * v1 - c1 * v2
    put((v0, v1, v2, v3) if step > 0 else (v3, v2, v1, v0), out, t)


@inner
def add_hankel(sign: float, c: Block, lags: Places, x: Block, out: Block) -> None:
    """out[s] += sign times the sum of c[s + 1 + j] x[j]."""
    for i in range(lags[COUNT]):
        lag = lags[HEAD + i]
        weight = sign * c[lag]
        for j in range(lag):
            out[lag - 1 - j] += weight * x[j]


@inner
def clear(x: Block, start: int, stop: int) -> None:
    for t in range(start, stop):
        x[t] = 0.0
