"""Every subset regression from one triangular factor, and leave-one-out errors."""

import math

from mcsel.numerics.kernels.compile import In2, In3, Index, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, scatter, some, splat, sqrt, where, zeros
from mcsel.numerics.kernels.linalg import dot
from mcsel.numerics.kernels.plain_arrays import integers
from mcsel.numerics.kernels.qr import first_row, load_rows

CHUNK = 64  # rows whose errors are worked out together

RSS, LOSS, PATTERN = range(3)  # what `walk` records of the best model of a size


@inner
def load_factor(factor: In3, r: int, out: Block) -> None:
    for i in range(factor.shape[1]):
        for j in range(i, factor.shape[1]):
            out[i, j] = gather(factor, (r, i, j))


@inner
def drop_column(source: Block, j: int, k: int, target: Block, row: Block) -> None:
    """Delete column j: rotate its row into the rows below. What is left in `row` joins the residuals.

    `target` may be `source`.
    """
    size = len(row)
    for c in range(j + 1, size):
        row[c] = source[j, c]
    for i in range(j + 1, k):
        a, b = source[i, i], row[i]
        norm = sqrt(a * a + b * b)
        scale = 1.0 / norm
        cos, sin = where(norm > 0.0, a * scale, 1.0), where(norm > 0.0, b * scale, 0.0)
        target[i, i] = norm
        for c in range(i + 1, size):
            own, carried = source[i, c], row[c]
            target[i, c] = cos * own + sin * carried
            row[c] = cos * carried - sin * own


@inner
def project(row: Block, scale: Lanes, j: int, k: int, source: Block, target: Block, count: int) -> None:
    """Take regressor j out of the later columns of the data, given its row of the factor and 1 over its diagonal.

    Column k is y, and k + 1 the leverage.
    """
    column = source[j]
    for c in range(j + 1, k + 1):
        weight, before, after = row[c] * scale, source[c], target[c]
        for t in range(count):
            after[t] = before[t] - weight * column[t]
    before, after = source[k + 1], target[k + 1]
    for t in range(count):
        after[t] = before[t] + (column[t] * scale) * (column[t] * scale)


@inner
def left_out_error(residual: Lanes, leverage: Lanes) -> Lanes:
    """NaN where the point has all the leverage."""
    free = 1.0 - leverage
    return residual / where(free > 1e-12, free, math.nan)


@inner
def press(residual: Block, leverage: Block, count: int) -> Lanes:
    """The sum of squared leave-one-out errors."""
    total = splat(0.0)
    for t in range(count):
        error = left_out_error(residual[t], leverage[t])
        total += error * error
    return total


@inner
def squared_errors(residual: Block, leverage: Block, count: int, leave_one_out: bool) -> Lanes:
    return press(residual, leverage, count) if leave_one_out else dot(residual, residual, count)


@kernel
def nested_errors(factor: In3, x: In3, y: In2, test_x: In3, test_y: In2, leave_one_out: bool, out: Out2) -> None:
    """The sums of squared errors of the fits on the first 0, 1, ..., k columns, into `out` (replications, k + 1).

    The test rows are the fitted ones if `leave_one_out`.
    """
    n, k = test_y.shape[1], out.shape[1] - 1
    upper, data = zeros((factor.shape[1], factor.shape[1])), zeros((k + 2, CHUNK + 1))
    shift = zeros((k + 1,))
    for r in range(0, len(y), WIDTH):
        load_factor(factor, r, upper)
        first_row(x, y, r, shift)
        for start in range(0, n, CHUNK):
            count = min(CHUNK, n - start)
            load_rows(test_x, test_y, shift, r, start, count, data)
            for t in range(count):
                data[k + 1, t] = 0.0
            for j in range(k + 1):
                scatter(out, (r, j), gather(out, (r, j)) + squared_errors(data[k], data[k + 1], count, leave_one_out))
                if j < k:
                    project(upper[j], 1.0 / upper[j, j], j, k, data, data, count)


@inner
def _record(best: Block, size: int, rss: Lanes, loss: Lanes, pattern: int) -> None:
    own, overall = best[size], best[len(best) - 1]
    better = rss < own[RSS]
    own[RSS], own[LOSS] = where(better, rss, own[RSS]), where(better, loss, own[LOSS])
    own[PATTERN] = where(better, pattern, own[PATTERN])
    overall[LOSS] = where(loss < overall[LOSS], loss, overall[LOSS])


@inner
def _may_improve(best: Block, size: int, rss: Lanes, loss: Lanes) -> bool:
    return bool(some((rss <= best[size, RSS]) | (loss < best[len(best) - 1, LOSS])))


@kernel
def walk(
    factor: In3, floor: In2, free: int, largest: int, places: Index, rss: Out2, loss: Out2, best: Out3
) -> None:  # fmt: skip
    """Visit the subsets of the last `free` regressors as a binary counter does.

    Bit patterns count up, a set bit drops its regressor, and pattern i is model `places[i]`. Keeping a
    regressor costs nothing and dropping one is a sweep of rotations, so a model costs O(1) on average.
    A regressor whose part outside the kept ones is below `floor` gives NaN. Empty outputs are skipped.
    Models of more than `largest` columns are left out.

    Given `best`, it is branch and bound instead. `best[r, m]` holds the lowest rss among models of m
    columns, with that model's loss and pattern, and `best[r, -1, LOSS]` the lowest loss. They start as ceilings.
    Both sums only grow on the way down, so a branch that is over both ceilings in every lane is left out.
    It is that skipping which needs a counter; `tour.py` does the rest for any list of models.
    """
    k, size = floor.shape[1], factor.shape[1]
    # Level j is the state once the regressors before j are settled. Its factor is `upper[upper_at[j]]`.
    upper, upper_at, kept = zeros((free + 1, size, size)), integers((k + 1,)), integers((k + 1,))
    squares, distance, least = zeros((k + 1,)), zeros((k + 1,)), zeros((k,))
    row, record = zeros((size,)), zeros((best.shape[1], PATTERN + 1))
    for r in range(0, len(factor), WIDTH):
        load_factor(factor, r, upper[0])
        for j in range(k):
            least[j] = gather(floor, (r, j))
        for m in range(len(record)):
            for part in range(PATTERN + 1):
                record[m, part] = gather(best, (r, m, part))
        squares[0] = upper[0, k, k] * upper[0, k, k]
        if size > k + 1:
            distance[0] = upper[0, k, k + 1] * upper[0, k, k + 1] + upper[0, k + 1, k + 1] * upper[0, k + 1, k + 1]
        pattern = 0
        while pattern < 1 << free:
            changed = k - 1 if pattern else 0
            while pattern and not (pattern >> (k - 1 - changed)) & 1:
                changed -= 1
            for j in range(changed, k):
                at = upper_at[j]
                if pattern and j == changed:
                    upper_at[j + 1], kept[j + 1] = k - j, kept[j]
                    drop_column(upper[at], j, k, upper[k - j], row)
                    squares[j + 1] = squares[j] + row[k] * row[k]
                    gap = row[size - 1]
                else:
                    upper_at[j + 1], kept[j + 1] = at, kept[j] + 1
                    squares[j + 1] = where(upper[at, j, j] > least[j], squares[j], math.nan)
                    gap = upper[at, j, k] - upper[at, j, size - 1]
                distance[j + 1] = distance[j] + gap * gap
                hopeless = len(record) > 0 and not _may_improve(record, kept[j + 1], squares[j + 1], distance[j + 1])
                if hopeless or kept[j + 1] > largest:
                    pattern |= (1 << (k - 1 - j)) - 1
                    break
            else:
                if len(record):
                    _record(record, kept[k], squares[k], distance[k], pattern)
                if rss.size:
                    scatter(rss, (r, places[pattern]), squares[k])
                if loss.size:
                    scatter(loss, (r, places[pattern]), distance[k])
            pattern += 1
        for m in range(len(record)):
            for part in range(PATTERN + 1):
                scatter(best, (r, m, part), record[m, part])


@kernel
def nested_sums(z: In3, rss: Out2, loss: Out2) -> None:
    """Squared distances of the fit on the first 0, 1, ... orthonormal columns, from y and from its mean.

    `z[r, j]` holds the coordinates of y and of the mean on column j, and the last row their remainders' norms.
    """
    last = z.shape[1] - 1
    for r in range(0, len(z), WIDTH):
        squares = missed = noise = splat(0.0)
        for j in range(last, -1, -1):
            squares += gather(z, (r, j, 0)) * gather(z, (r, j, 0))
            missed += gather(z, (r, j, 1)) * gather(z, (r, j, 1))
            scatter(rss, (r, j), squares)
            scatter(loss, (r, j), missed)
        for j in range(last):
            gap = gather(z, (r, j, 0)) - gather(z, (r, j, 1))
            noise += gap * gap
            scatter(loss, (r, j + 1), gather(loss, (r, j + 1)) + noise)
