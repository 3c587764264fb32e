"""Linear algebra within one data set, on eight adjacent numbers at a time.

Rows are padded with zeros to a multiple of WIDTH. The order of every sum is fixed by the lengths alone.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.lanes import LANES, WIDTH, Block, Lanes, lane, on_cache_line, splat
from mcsel.numerics.kernels.plain_arrays import Matrix, Places, Vector, field


def _address(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    data = field(context, builder, sig.args[0], args[0], "data")
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(LANES).as_pointer())


@intrinsic
def load(_: Any, vector: Any, start: Any) -> Any:
    """`vector[start : start + WIDTH]` of a contiguous vector."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, sig, args), align=8)

    return (LANES(vector, types.intp), emit) if vector.layout == "C" else None


@intrinsic
def store(_: Any, vector: Any, start: Any, value: Any) -> Any:
    """The inverse of `load`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, sig, args), align=8)

    return (types.void(vector, types.intp, LANES), emit) if vector.layout == "C" else None


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes, by halves."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        vector, size = args[0], WIDTH
        while size > 1:
            size //= 2
            places = type(vector.type)(context.get_value_type(types.int32), size)
            low = builder.shuffle_vector(vector, vector, places(list(range(size))))
            high = builder.shuffle_vector(vector, vector, places(list(range(size, 2 * size))))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, context.get_constant(types.int32, 0))

    return types.float64(LANES), emit


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, 2... across the lanes."""
    return LANES(), lambda context, builder, sig, args: context.get_value_type(LANES)(list(map(float, range(WIDTH))))


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def aligned(shape: tuple[int, ...]) -> NDArray[Any]:
    """Uninitialised numbers that start on a cache line. A `load` may run past their end."""
    size = math.prod(shape)
    return on_cache_line(np.empty(size + 2 * WIDTH), size).reshape(shape)


@inner
def largest(value: Lanes) -> float:
    low = max(max(lane(value, 0), lane(value, 1)), max(lane(value, 2), lane(value, 3)))
    high = max(max(lane(value, 4), lane(value, 5)), max(lane(value, 6), lane(value, 7)))
    return max(low, high)


@inner
def inner_product(a: Vector, b: Vector, length: int) -> float:
    sums = splat(0.0)
    t = 0
    while t < length:
        sums += load(a, t) * load(b, t)
        t += WIDTH
    return total(sums)


@inner
def add_multiple(target: Vector, weight: float, source: Vector, length: int) -> None:
    t = 0
    while t < length:
        store(target, t, load(target, t) + weight * load(source, t))
        t += WIDTH


@inner
def set_multiple(target: Vector, weight: float, source: Vector, length: int) -> None:
    t = 0
    while t < length:
        store(target, t, weight * load(source, t))
        t += WIDTH


@inner
def clear(target: Vector, start: int, stop: int) -> None:
    while start < stop:
        store(target, start, 0.0)
        start += WIDTH


@inner
def inner_products(matrix: Matrix, which: Places, count: int, vector: Vector, length: int, out: Vector) -> None:
    """Of `vector` with the first `count` rows that `which` lists. Up to three more places of `out` are written."""
    i = 0
    while i < count:
        a, b = matrix[which[i]], matrix[which[min(i + 1, count - 1)]]
        c, d = matrix[which[min(i + 2, count - 1)]], matrix[which[min(i + 3, count - 1)]]
        sa = sb = sc = sd = splat(0.0)
        t = 0
        while t < length:
            value = load(vector, t)
            sa += load(a, t) * value
            sb += load(b, t) * value
            sc += load(c, t) * value
            sd += load(d, t) * value
            t += WIDTH
        out[i], out[i + 1], out[i + 2], out[i + 3] = total(sa), total(sb), total(sc), total(sd)
        i += 4


@inner
def subtract_rows(target: Vector, weights: Vector, matrix: Matrix, count: int, start: int, stop: int) -> None:
    """Take a weighted sum of the first `count` rows from `target`, between `start` and `stop`."""
    i = 0
    while i < count:
        if i + 4 <= count:
            a, b, c, d = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
            wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
            t = start
            while t < stop:
                value = load(target, t) - wa * load(a, t) - wb * load(b, t)
                store(target, t, value - wc * load(c, t) - wd * load(d, t))
                t += WIDTH
            i += 4
        else:
            a, wa = matrix[i], weights[i]
            t = start
            while t < stop:
                store(target, t, load(target, t) - wa * load(a, t))
                t += WIDTH
            i += 1


@inner
def multiply(matrix: Matrix, which: Places, count: int, start: int, vectors: Block, length: int, out: Block) -> None:
    """As `inner_products`, with eight vectors at once, and the rows read from `start`."""
    i = 0
    while i < count:
        a, b = matrix[which[i]], matrix[which[min(i + 1, count - 1)]]
        c, d = matrix[which[min(i + 2, count - 1)]], matrix[which[min(i + 3, count - 1)]]
        sa = sb = sc = sd = splat(0.0)
        for t in range(length):
            value, at = vectors[t], start + t
            sa += a[at] * value
            sb += b[at] * value
            sc += c[at] * value
            sd += d[at] * value
        out[i], out[i + 1], out[i + 2], out[i + 3] = sa, sb, sc, sd
        i += 4


@inner
def along(columns: Matrix, gram: bool, j: int, vector: Vector) -> float:
    """The inner product of column j with a combination of columns.

    With `gram`, every vector is held as its inner products with the columns. They combine just as the vectors do.
    """
    return vector[j] if gram else inner_product(columns[j], vector, columns.shape[1])


@inner
def along_each(columns: Matrix, gram: bool, which: Places, count: int, vector: Vector, out: Vector) -> None:
    if gram:
        for i in range(count):
            out[i] = vector[which[i]]
    else:
        inner_products(columns, which, count, vector, columns.shape[1], out)
