"""The least-squares fits of any list of models, from one triangular factor. `numerics/tour.py` puts them in order.

A model's columns are settled from left to right. Keeping one costs nothing, and dropping one is a sweep of rotations.
Level j is the state once the columns before j are settled. Model i shares level `starts[i]` with the one before it,
and has no column from `stops[i]` on, so only the levels between are worked out.

A kept column with no more than its `floor` outside the earlier kept ones is left out of the fit, and of the rank.
"""

from mcsel.numerics.kernels.compile import Flags1, Flags2, FlagsOut2, Flat, In2, In3, Index, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, lane, over, scatter, some, splat, where, zeros
from mcsel.numerics.kernels.plain_arrays import Places, integers
from mcsel.numerics.kernels.qr import first_row, load_rows
from mcsel.numerics.kernels.subsets import CHUNK, drop_column, load_factor, project, squared_errors

COEFFICIENTS, WEIGHTS = 0, 1  # the weights are those of the models that have each column, and last of all models


@inner
def _load(factor: In3, floor: In2, r: int, upper: Block, least: Block) -> None:
    load_factor(factor, r, upper[0])
    for j in range(len(least)):
        least[j] = gather(floor, (r, j))


@inner
def _settle(kept: Flags1, j: int, rows: int, least: Block, upper: Block, upper_at: Places, row: Block) -> None:
    """From level j to the next. Level j's factor is `upper[upper_at[j]]`, of which the first `rows` are kept current.

    Only the first of a run of drops needs a new buffer, since no later model returns to the levels within the run.
    A collinear column's row is rotated into those below. That leaves a factor of the same data, with 0 on the diagonal.
    """
    at = upper_at[j]
    source, collinear = upper[at], upper[at, j, j] <= least[j]
    upper_at[j + 1] = at + 1 if j > 0 and kept[j - 1] and not kept[j] else at
    if kept[j] and not some(collinear):
        return
    target = upper[len(upper) - 1 if kept[j] else upper_at[j + 1]]
    drop_column(source, j, rows, target, row)
    if kept[j]:
        for i in range(j, rows):
            for c in range(i, len(row)):
                source[i, c] = where(collinear, target[i, c] if i > j else splat(0.0), source[i, c])


@kernel
def residual_sums(
    factor: In3, floor: In2, kept: Flags2, starts: Index, stops: Index, places: Index, space: Flat, buffers: int,
    rss: Out2, ranks: Out2, members: FlagsOut2,
) -> None:  # fmt: skip
    """Model i's results go to column `places[i]`. Unless it is empty, `members` marks the k columns of each fit."""
    k = floor.shape[1]
    upper, upper_at = over(space, (buffers, k + 1, k + 1)), integers((k + 1,))
    least, row, rank = zeros((k,)), zeros((k + 1,)), zeros((k + 1,))
    for r in range(0, len(rss), WIDTH):
        _load(factor, floor, r, upper, least)
        for i in range(len(places)):
            stop = stops[i]
            for j in range(starts[i], stop):
                _settle(kept[i], j, k + 1, least, upper, upper_at, row)
                rank[j + 1] = rank[j] + where(upper[upper_at[j], j, j] > 0.0, 1.0 if kept[i, j] else 0.0, 0.0)
            last, squares = upper[upper_at[stop]], splat(0.0)
            for j in range(stop, k + 1):
                squares += last[j, k] * last[j, k]
            scatter(rss, (r, places[i]), squares)
            scatter(ranks, (r, places[i]), rank[stop])
            for own in range(min(WIDTH, len(members) - r)):
                for j in range(stop):
                    members[r + own, places[i] * k + j] = lane(rank[j + 1] - rank[j], own) > 0.0


@inner
def _reciprocal(diagonal: Lanes) -> Lanes:
    return where(diagonal > 0.0, 1.0 / diagonal, 0.0)


@kernel
def prediction_errors(
    factor: In3, floor: In2, kept: Flags2, starts: Index, stops: Index, places: Index, space: Flat, buffers: int,
    forks: Flags1, data_space: Flat, data_buffers: int, x: In3, y: In2, test_x: In3, test_y: In2, leave_one_out: bool,
    out: Out2,
) -> None:  # fmt: skip
    """As `subsets.nested_errors`. The rows are copied only at the `forks`, the levels to which some model returns."""
    n, k = test_y.shape[1], floor.shape[1]
    upper, upper_at = over(space, (buffers, k + 1, k + 1)), integers((k + 1,))
    data, data_at = over(data_space, (data_buffers, k + 2, CHUNK + 1)), integers((k + 1,))
    least, row, shift = zeros((k,)), zeros((k + 1,)), zeros((k + 1,))
    for r in range(0, len(y), WIDTH):
        first_row(x, y, r, shift)
        for start in range(0, n, CHUNK):
            count = min(CHUNK, n - start)
            _load(factor, floor, r, upper, least)
            load_rows(test_x, test_y, shift, r, start, count, data[0])
            for t in range(count):
                data[0, k + 1, t] = 0.0
            for i in range(len(places)):
                for j in range(starts[i], stops[i]):
                    _settle(kept[i], j, k, least, upper, upper_at, row)
                    data_at[j + 1] = data_at[j] + 1 if kept[i, j] and forks[j] else data_at[j]
                    if kept[i, j]:
                        own = upper[upper_at[j], j]
                        project(own, _reciprocal(own[j]), j, k, data[data_at[j]], data[data_at[j + 1]], count)
                left, at = data[data_at[stops[i]]], (r, places[i])
                scatter(out, at, gather(out, at) + squared_errors(left[k], left[k + 1], count, leave_one_out))


@inner
def _substitute(row: Block, j: int, k: int, sums: Block) -> None:
    """Back substitution is linear, so it applies to the sums over all models that agree up to column j."""
    total = sums[WEIGHTS, k]
    value = total * row[k]
    for c in range(j + 1, k):
        value -= row[c] * sums[COEFFICIENTS, c]
    sums[COEFFICIENTS, j], sums[WEIGHTS, j] = where((total > 0.0) & (row[j] > 0.0), value / row[j], 0.0), total


@kernel
def weighted_sums(
    factor: In3, floor: In2, kept: Flags2, starts: Index, stops: Index, places: Index, space: Flat, buffers: int,
    weights: In2, out: Out3,
) -> None:  # fmt: skip
    """The models' weighted coefficients, added up without solving for any one. `out` is (replications, 2, k + 1).

    A level's sums are over the models so far that share it. They pass up to the level before when the tour leaves it.
    """
    k = floor.shape[1]
    upper, upper_at = over(space, (buffers, k + 1, k + 1)), integers((k + 1,))
    least, row = zeros((k,)), zeros((k + 1,))
    for r in range(0, len(out), WIDTH):
        _load(factor, floor, r, upper, least)
        sums = zeros((k + 1, 2, k + 1))
        for i in range(len(places)):
            for j in range(starts[i], stops[i]):
                _settle(kept[i], j, k, least, upper, upper_at, row)
            sums[stops[i], WEIGHTS, k] += gather(weights, (r, places[i]))
            shared = starts[i + 1] if i + 1 < len(places) else 0
            for j in range(stops[i] - 1, shared - 1, -1):
                above, below = sums[j], sums[j + 1]
                if kept[i, j]:
                    _substitute(upper[upper_at[j], j], j, k, below)
                for c in range(j, k + 1):
                    above[COEFFICIENTS, c] += below[COEFFICIENTS, c]
                    above[WEIGHTS, c] += below[WEIGHTS, c]
                    below[COEFFICIENTS, c] = below[WEIGHTS, c] = splat(0.0)
        for c in range(k + 1):
            scatter(out, (r, COEFFICIENTS, c), sums[0, COEFFICIENTS, c])
            scatter(out, (r, WEIGHTS, c), sums[0, WEIGHTS, c])
