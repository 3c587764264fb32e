"""Small dense linear algebra on Lanes."""

import math

from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.lanes import Block, Lanes, splat, sqrt, where

_LOST_PIVOT = 1e-13  # of its diagonal element


@inner
def dot(a: Block, b: Block, count: int) -> Lanes:
    """Four running sums, so that no addition waits for the one before."""
    s0 = s1 = s2 = s3 = splat(0.0)
    for i in range(count >> 2):
        t = 4 * i
        s0 += a[t] * b[t]
        s1 += a[t + 1] * b[t + 1]
        s2 += a[t + 2] * b[t + 2]
        s3 += a[t + 3] * b[t + 3]
    for t in range(count & ~3, count):
        s0 += a[t] * b[t]
    return (s0 + s1) + (s2 + s3)


@inner
def subtract(target: Block, weight: Lanes, source: Block, count: int) -> None:
    for t in range(count):
        target[t] -= weight * source[t]


@inner
def cholesky(a: Block, size: int, columns: int) -> None:
    """Overwrite the upper triangle with U, where U'U = a, and carry any further columns along.

    The diagonal holds 1/U[j, j]. A pivot that is lost in rounding gives NaN.
    """
    for j in range(size):
        pivot = a[j, j]
        for i in range(j):
            pivot -= a[i, j] * a[i, j]
        scale = where(pivot > _LOST_PIVOT * a[j, j], 1.0 / sqrt(pivot), math.nan)
        a[j, j] = scale
        for c in range(j + 1, columns):
            value = a[j, c]
            for i in range(j):
                value -= a[i, j] * a[i, c]
            a[j, c] = value * scale


@inner
def back_substitute(u: Block, size: int, column: int, out: Block) -> None:
    """Solve for one of the columns that `cholesky` carried along."""
    for j in range(size - 1, -1, -1):
        value = u[j, column]
        for c in range(j + 1, size):
            value -= u[j, c] * out[c]
        out[j] = value * u[j, j]


@inner
def invert(u: Block, first: int, size: int, out: Block) -> None:
    """The inverse of U'U, for the square of `cholesky`'s result from `first` up to `size`."""
    for i in range(size - 1, first - 1, -1):
        for j in range(size - 1, i - 1, -1):
            value = u[i, i] if i == j else splat(0.0)
            for c in range(i + 1, size):
                value -= u[i, c] * out[c, j]
            out[i, j] = out[j, i] = value * u[i, i]
