"""A regression that regressors enter and leave, one Householder reflection at a time.

The rows of a tableau are orthonormal coordinates. With m regressors in, the first m rows span them and the rest
span the residuals. Its columns come in blocks: y; the regressors, members first; and, if any is to leave, the
members' duals. A dual is the vector whose product with y is that member's coefficient. One more row holds each
regressor's floor, and the largest squared length that each dual has had.

Replications move differently, so here the lanes hold eight columns of one replication. y fills all eight.
"""

import math

from mcsel.numerics.kernels.compile import (
    FlagsOut2,
    Flat,
    In1,
    In2,
    In3,
    Index,
    Index2,
    IndexOut1,
    IndexOut2,
    Out1,
    Out2,
    Out3,
    inner,
    kernel,
)
from mcsel.numerics.kernels.lanes import (
    WIDTH,
    Block,
    Lanes,
    gather,
    lane,
    only,
    over,
    scatter,
    some,
    splat,
    where,
    zeros,
)
from mcsel.numerics.kernels.linalg import dot, subtract
from mcsel.numerics.kernels.plain_arrays import floats

STAY, BUILD = -1, -2  # moves; any other is the regressor that enters or leaves

_CANCELLED = 1e-2  # a sum of squares that falls to this share of what it was is computed afresh


@inner
def _reflect(tableau: Block, column: int, first: int, stop: int, target: int, skipped: int, normal: Flat) -> None:
    """Mix the rows from `first` up to `stop`, so that of them `column` is left with only row `target`.

    Columns are counted from the second block. The first `skipped` blocks of them are left as they are.
    """
    own, place = tableau[1 + column // WIDTH, first:], column % WIDTH
    count = stop - first
    while first + count > target + 1 and lane(own[count - 1], place) == 0.0:  # most are, in a triangular factor
        count -= 1
    if count == 1:
        return
    squares = 0.0
    for i in range(count):
        normal[i] = value = lane(own[i], place)
        squares += value * value
    head = normal[target - first]
    norm = math.copysign(math.sqrt(squares), head)
    normal[target - first] = head + norm
    scale = 1.0 / (norm * (head + norm))
    for b in range(skipped, len(tableau)):
        rows = tableau[b if b > skipped else 0, first:]
        subtract(rows, dot(normal, rows, count) * scale, normal, count)


@inner
def _squares(rows: Block, place: int, first: int, stop: int) -> float:
    total = 0.0
    for i in range(first, stop):
        total += lane(rows[i] * rows[i], place)
    return total


@inner
def _swap(blocks: Block, a: int, b: int, first: int) -> None:
    """Exchange two columns, from row `first` on."""
    one, other = blocks[a // WIDTH], blocks[b // WIDTH]
    for i in range(first, len(one) if a != b else 0):
        value = lane(one[i], a % WIDTH)
        one[i] = where(only(a % WIDTH), lane(other[i], b % WIDTH), one[i])
        other[i] = where(only(b % WIDTH), value, other[i])


@inner
def _enter(tableau: Block, blocks: int, size: int, work: Flat) -> None:
    """The column after the `size` members joins them. `blocks` hold the regressors."""
    block, place, rows = size // WIDTH, size % WIDTH, tableau.shape[1] - 1
    _reflect(tableau[: 1 + blocks], size, size, rows, size, block, work)
    duals = tableau[1 + blocks :]
    if len(duals):
        for i in range(size + 1):
            work[i] = lane(tableau[1 + block, i], place)
            duals[block, i] = where(only(place), 0.0, duals[block, i])
        scale = 1.0 / work[size]
        for b in range(block + 1):
            duals[b, size] = -dot(work, duals[b], size) * scale
        duals[block, size] = where(only(place), scale, duals[block, size])
        duals[block, rows] = where(only(place), 0.0, duals[block, rows])


@inner
def _moments(column: Block, y: Flat, count: int) -> tuple[Lanes, Lanes]:
    """The sum of squares and the product with y, each in two running sums."""
    squares = more_squares = product = more_product = splat(0.0)
    for pair in range(count >> 1):
        i = 2 * pair
        squares += column[i] * column[i]
        product += column[i] * y[i]
        more_squares += column[i + 1] * column[i + 1]
        more_product += column[i + 1] * y[i + 1]
    for i in range(count & ~1, count):
        squares += column[i] * column[i]
        product += column[i] * y[i]
    return squares + more_squares, product + more_product


@inner
def _rss_with(column: Block, y: Flat, rss: float) -> Lanes:
    """What is left of the residual y after each of eight columns; NaN for one that is collinear."""
    squares, product = _moments(column, y, len(y))
    floor = column[len(y)]
    slope = where(squares > floor * floor, product / squares, math.nan)
    left = rss - slope * product
    if some(left < _CANCELLED * rss):
        left = where(slope == slope, 0.0, math.nan)
        for i in range(len(y)):
            residual = y[i] - slope * column[i]
            left += residual * residual
    return left


@inner
def _write(values: Lanes, block: int, first: int, stop: int, exact: float, names: IndexOut1, out: Out1) -> None:
    """A block's lanes, as far as they are columns from `first` up to `stop`, to their regressors' places."""
    values, start = where(values <= exact, 0.0, values), WIDTH * block
    for column in range(first if first > start else start, stop if stop < start + WIDTH else start + WIDTH):
        out[names[column]] = lane(values, column - start)


@inner
def _start(x: In2, y: In1, floor: In1, tableau: Block, names: IndexOut1, toggled: Out1) -> None:
    """The tableau of the empty model."""
    for i in range(len(y)):
        tableau[0, i] = y[i]
    for j in range(len(x)):
        names[j], toggled[j] = j, math.nan
    for b in range((len(x) + WIDTH - 1) // WIDTH):
        tableau[1 + b, len(y)] = gather(floor, (WIDTH * b,))
        for i in range(len(y)):
            tableau[1 + b, i] = gather(x, (WIDTH * b, i))


@inner
def _leave(tableau: Block, blocks: int, size: int, at: int, adding: bool, work: Flat) -> None:
    """The member in column `at` leaves `size` others, and goes to the column after them."""
    for offset in range(0 if adding else blocks, blocks + 1, blocks):  # the regressors, and the duals
        _swap(tableau[1 + offset :], at, size, 0)
    in_use = tableau[: 2 + blocks + size // WIDTH]
    _reflect(in_use, WIDTH * blocks + size, 0, size + 1, size, 0 if adding else blocks, work)


@inner
def _lost_digits(duals: Block, squares: Lanes, members: int) -> bool:
    """Whether one of a block's first `members` duals has shrunk far below its peak, which this keeps."""
    peak, lost = duals[len(duals) - 1], False
    duals[len(duals) - 1] = where(peak > squares, peak, squares)
    for i in range(WIDTH if some(squares < _CANCELLED * peak) else 0):
        lost |= i < members and lane(squares, i) < _CANCELLED * lane(peak, i)
    return lost


@kernel
def move(
    space: Flat, x: In3, y: In2, floor: In2, exact: In1, adding: bool, dropping: bool, moves: Index,
    regressor_at: IndexOut2, member: FlagsOut2, rss: Out1, toggled: Out2,
) -> None:  # fmt: skip
    """Make each replication's move. Then give its `rss`, and in `toggled` what each further move would make of it.

    `space` holds the tableaux. BUILD starts from x and y, with those of `member` that aren't collinear with
    earlier ones. An rss up to `exact` is 0.
    """
    count, regressors, rows = x.shape
    blocks = (regressors + WIDTH - 1) // WIDTH
    tableaux = over(space, (count, 1 + blocks + (blocks if dropping else 0), rows + 1))
    work = floats((rows,))
    for r in range(count):
        tableau, action, names = tableaux[r], moves[r], regressor_at[r]
        columns, duals = tableau[1:], tableau[1 + blocks :]
        if action == STAY:
            continue
        size, at, build = 0, 0, action == BUILD
        for j in range(regressors):
            size += member[r, j]
            at = j if names[j] == action else at
        first = stop = 0  # the range of regressors whose members have yet to enter
        if not build:
            member[r, action], toggled[r, action] = not member[r, action], math.nan
            if member[r, action]:
                first, stop = action, action + 1
            else:
                size -= 1
                names[at], names[size] = names[size], action
                _leave(tableau, blocks, size, at, adding, work)
        for _ in range(2):  # the second time, because duals have lost digits
            if build:
                size, first, stop = 0, 0, regressors
                _start(x[r], y[r], floor[r], tableau, names, toggled[r])
            for j in range(first, stop):
                if member[r, j] and action == BUILD:
                    member[r, j] = _squares(columns[j // WIDTH], j % WIDTH, size, rows) > floor[r, j] * floor[r, j]
                if member[r, j]:
                    at = j if build else at
                    names[at], names[size] = names[size], j
                    _swap(columns, at, size, 0 if dropping else size)
                    _enter(tableau, blocks, size, work)
                    size += 1
            for i in range(rows):
                work[i] = lane(tableau[0, i], 0)
            current, build = _squares(tableau[0], 0, size, rows), False
            rss[r] = 0.0 if current <= exact[r] else current
            for b in range(size // WIDTH, blocks if adding else 0):
                after = _rss_with(columns[b, size:], work[size:], current)
                _write(after, b, size, regressors, exact[r], names, toggled[r])
            for b in range((size + WIDTH - 1) // WIDTH if dropping else 0):
                squares, coefficient = _moments(duals[b], work, size)
                _write(current + coefficient * coefficient / squares, b, 0, size, exact[r], names, toggled[r])
                build |= _lost_digits(duals[b], squares, size - WIDTH * b)
            if not build:
                break


@kernel
def nested_fits(x: In3, y: In2, source: Index, order: Index2, rss: Out2, coefficients: Out3) -> None:
    """Regress y on the first 0, 1, ... of the columns in each row of `order`, which a negative one ends.

    Row i is of replication `source[i]`. The `coefficients` of each size, which start as zeros, are in that order too.
    """
    rows = x.shape[2]
    most = (order.shape[1] + WIDTH - 1) // WIDTH
    space, work, total = zeros((1 + 2 * most, rows + 1)), floats((rows,)), zeros((most,))
    for i in range(len(order)):
        r, terms = source[i], 0
        while terms < order.shape[1] and order[i, terms] >= 0:
            terms += 1
        blocks = (terms + WIDTH - 1) // WIDTH
        tableau = space[: 1 + 2 * blocks]
        for t in range(rows):
            tableau[0, t] = y[r, t]
        for b in range(1, len(tableau)):
            for t in range(rows):
                tableau[b, t] = 0.0
        for j in range(terms):
            column, here, values = tableau[1 + j // WIDTH], only(j % WIDTH), x[r, order[i, j]]
            for t in range(rows):
                column[t] = where(here, values[t], column[t])
        for b in range(blocks):
            total[b] = 0.0
        for size in range(terms + 1):
            rss[i, size] = _squares(tableau[0], 0, size, rows)
            if size < terms:
                _enter(tableau, blocks, size, work)
                for b in range(size // WIDTH + 1):
                    total[b] += tableau[1 + blocks + b, size] * tableau[0, size]
                    scatter(coefficients[i, size + 1], (WIDTH * b,), total[b])
