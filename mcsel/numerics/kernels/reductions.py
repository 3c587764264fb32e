"""Picking a winner, and sums of powers."""

import math

from mcsel.numerics.kernels.compile import In2, Index, Out1, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, scatter, splat, where, zeros

LEAF = 8  # replications: the smallest batch
_DEEPEST = 32  # of the tree of leaves
_TIE = 1e-12  # of a score


@kernel
def first_minimum(scores: In2, order: Index, slack: float, out: Out1) -> None:
    """The first model in `order` with the lowest score, or -1 if all are NaN.

    A later model must win by more than rounding: by `slack`, plus `_TIE` of its score.
    """
    for r in range(0, len(scores), WIDTH):
        best, winner = splat(math.inf), splat(-1.0)
        for model in order:
            score = gather(scores, (r, model))
            handicapped = score * where(score > 0.0, 1.0 + _TIE, 1.0 - _TIE) + slack
            first_number = (winner < 0.0) & (score == score)
            better = (handicapped < best) | first_number
            best, winner = where(better, score, best), where(better, model, winner)
        scatter(out, (r,), winner)


@inner
def _leaf(values: In2, row: int, start: int, stop: int, out: Block) -> None:
    """A centre, then the sums of powers 0, 1, ... of the distances from it, skipping NaN."""
    count = total = splat(0.0)
    for r in range(start, stop):
        value = gather(values, (row, r))
        count += where(value == value, 1.0, 0.0)
        total += where(value == value, value, 0.0)
    centre = where(count > 0.0, total / count, 0.0)
    out[0], out[1] = centre, count
    for k in range(2, len(out)):
        out[k] = 0.0
    for r in range(start, stop):
        value = gather(values, (row, r))
        power = distance = where(value == value, value - centre, 0.0)
        for k in range(2, len(out)):
            out[k] += power
            power *= distance


@inner
def _move(sums: Block, centre: Lanes) -> None:
    """To another centre, by the binomial theorem in the form of Pascal's triangle."""
    shift = where(sums[1] > 0.0, sums[0] - centre, 0.0)
    for first in range(2, len(sums)):
        for k in range(len(sums) - 1, first - 1, -1):
            sums[k] += shift * sums[k - 1]
    sums[0] = centre


@inner
def _pool(earlier: Block, later: Block) -> None:
    """Into `earlier`."""
    centre = earlier[0] + where(later[1] > 0.0, later[1] / (earlier[1] + later[1]) * (later[0] - earlier[0]), 0.0)
    _move(earlier, centre)
    _move(later, centre)
    for k in range(1, len(earlier)):
        earlier[k] += later[k]


@kernel
def power_sums(values: In2, out: Out2) -> None:
    """`_leaf` of each row, pooled along the tree that pools batches, so that their size changes no bit."""
    count = values.shape[1]
    stack = zeros((_DEEPEST, out.shape[1]))
    for row in range(0, len(values), WIDTH):
        depth = 0
        for leaf in range(1, (count + LEAF - 1) // LEAF + 1):
            _leaf(values, row, (leaf - 1) * LEAF, min(leaf * LEAF, count), stack[depth])
            depth, finished = depth + 1, leaf
            while depth > 1 and (finished % 2 == 0 or leaf * LEAF >= count):
                _pool(stack[depth - 2], stack[depth - 1])
                depth, finished = depth - 1, finished // 2
        for k in range(out.shape[1]):
            scatter(out, (row, k), stack[0, k])


@kernel
def merge_power_sums(a: In2, b: In2, out: Out2) -> None:
    """Pool two results of `power_sums`."""
    both = zeros((2, out.shape[1]))
    for row in range(0, len(a), WIDTH):
        for k in range(out.shape[1]):
            both[0, k], both[1, k] = gather(a, (row, k)), gather(b, (row, k))
        _pool(both[0], both[1])
        for k in range(out.shape[1]):
            scatter(out, (row, k), both[0, k])
