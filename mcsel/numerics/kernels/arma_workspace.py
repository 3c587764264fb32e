"""Where the ARMA likelihood keeps its data and its working. `arma_likelihood` explains the symbols."""

from typing import NamedTuple

from numba import types

from mcsel.numerics.kernels.compile import Flat, In3, Index, allocating, inner
from mcsel.numerics.kernels.filters import margin
from mcsel.numerics.kernels.lanes import WIDTH, Block, arena, over, zeros
from mcsel.numerics.kernels.plain_arrays import Places, Table, integers, view_of
from mcsel.numerics.kernels.sparse_lags import HEAD, RUN, append

SEASONAL = 2  # added to AR or MA, it numbers their seasonal factor

# The rows of Work.series.
AR, MA = 0, 1  # a and theta
EDGES = 2  # the gradient's, and zero but for its first and last r values
ADJOINT = 3  # a series filtered backwards by 1 / theta
DATA = 4  # from here on the columns [regressors, y], then those filtered by pi, and then pi

# The rows of Work.vectors.
SOLUTION = 0  # v, and then beta
BY_MA, BY_AR, WHITENED = 1, 2, 3  # -H(theta) v, H(a) v and a(B) v
TAIL, LAST, ACROSS = 4, 5, 6  # the end of pi, newest first; l; u
REFLECTIONS = 7  # the partial autocorrelations of a
WITH_ERRORS, WITH_RESIDUALS = 8, 9  # the sums of ADJOINT with the lags of z and of e
SPARE = 10  # from here on, the gradient's
_VECTORS = SPARE + 6

_as_floats = view_of(types.float64)


class Work(NamedTuple):
    """The data and the space for one model's evaluations. The factors are AR, MA, seasonal AR and seasonal MA."""

    n: int
    r: int
    columns: int
    constant: bool  # whether the first column is
    period: int
    orders: Places  # of the factors
    lags: Table  # those of a and of theta, as `sparse_lags` lists them
    series: Block
    vectors: Block
    sums: Block  # of each filtered column, and of pi, with the lags of pi
    stages: Block  # of Levinson's recursion, for each factor
    normal: Block
    inverse: Block


def room(n: int, longest_lag: int, columns: int) -> Flat:
    """What `workspace` needs for its series, after a run of zeros. An odd length spreads them over the cache's sets."""
    return arena(RUN + (DATA + 2 * columns + 1) * ((n + margin(longest_lag)) | 1))


@allocating
def workspace(n: int, orders: Index, columns: int, constant: bool, space: Flat) -> Work:
    """`orders` holds those of the four factors, and then the period."""
    period, own, most = orders[4], integers((4,)), 0
    for factor in range(4):
        own[factor], most = orders[factor], max(most, orders[factor])
    r = max(own[AR] + period * own[SEASONAL + AR], own[MA] + period * own[SEASONAL + MA])
    lags = integers((2, HEAD + r))
    for side in range(2):
        for lag in range(1, r + 1):
            if lag - period * min(lag // period, own[SEASONAL + side]) <= own[side]:
                append(lags[side], lag)
    count, size = DATA + 2 * columns + 1, (r + columns) | 1
    series = over(space[RUN * WIDTH :], (count, (len(space) // WIDTH - RUN) // count))
    vectors, sums = zeros((_VECTORS, 2 * r + columns + 4)), zeros((columns + 1, r + 1))
    stages, normal, inverse = zeros((4, most + 1, most + 1)), zeros((size, size)), zeros((size, size))
    return Work(n, r, columns, constant, period, own, lags, series, vectors, sums, stages, normal, inverse)


@inner
def load_lane(data: In3, row: int, i: int, space: Flat, w: Work) -> None:
    """Put one data set into lane i alone, by way of the `space` that the series lie in."""
    values = _as_floats(space, (len(space) // WIDTH, WIDTH))
    for j in range(w.columns):
        first = RUN + (DATA + j) * w.series.shape[1]
        there_already = j == 0 and w.constant and values[first, i] == data[row, 0, 0]
        if not there_already:
            for t in range(w.n):
                values[first + t, i] = data[row, j, t]


@inner
def longest(w: Work, side: int) -> int:
    """The longest lag of a or of theta."""
    return w.orders[side] + w.period * w.orders[SEASONAL + side]
