"""Array types. The replication is always the first axis."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]

NOTHING = np.empty((0, 0))  # for a kernel's optional argument


def across(*shape: int) -> Floats:
    """Zeros laid out with replications adjacent, so that NumPy's loops are long even with few models."""
    return np.zeros(shape, order="F")


def one_of_each_row(values: Floats, columns: Ints) -> Floats:
    """`values[r, columns[r]]` for every r. A single index is quicker, where the layout is that of `across`."""
    count = len(values)
    if values.flags.f_contiguous:
        return values.ravel("F").take(columns * np.intp(count) + np.arange(count))
    return values[np.arange(count), columns]


def rows(values: Floats | tuple[float, ...], count: int) -> Floats:
    """The same values for each of `count` replications, without copying."""
    array = np.asarray(values, dtype=float)
    return np.broadcast_to(array, (count, *array.shape))


def power_of_two_within(number: int) -> int:
    return 1 << (number.bit_length() - 1)
