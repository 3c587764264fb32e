"""The lasso on a grid, exactly, by the active-set method of Osborne, Presnell and Turlach (2000).

It minimises |y - X b|² / 2 + λ Σ w |b|. With the active columns and their signs fixed, the slopes, the residuals and
the other columns' gradients are all lines in λ. At a point of the grid the slopes move towards that solution. One
that reaches 0 on the way leaves; once they arrive, the column whose gradient most exceeds λ w enters. When none does,
the lines give every further point of the grid up to the next change.

It ends. Between two entries the objective falls, so no set of signs returns, whatever the ties; a duplicate's gradient
is at its bound and not beyond, so it stays out. Should rounding make a cycle all the same, the tolerance grows tenfold
after each run of entries at one λ, until nothing exceeds it.

With many columns, only those forecast to come near their bounds are watched, and the others are checked after every
eight steps. Steps at which any of them should have entered are redone, with those watched too.
"""

import math
from typing import NamedTuple

from mcsel.numerics.kernels.active_basis import extend, isolate
from mcsel.numerics.kernels.compile import inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, lane, some, splat, where, zeros
from mcsel.numerics.kernels.plain_arrays import Matrices, Matrix, Places, Table, Vector, floats, integers
from mcsel.numerics.kernels.screening import AFTER, BEFORE, GRADIENTS_AFTER, GRADIENTS_BEFORE, convict, suspect, watch
from mcsel.numerics.kernels.vectors import (
    add_multiple,
    along,
    along_each,
    clear,
    inner_product,
    inner_products,
    largest,
    load,
    ramp,
    store,
)

TOLERANCE = 1e-11  # of a gradient, where y has length 1
_ZERO = 1e-12  # a smaller slope is rounding
_NO_SPEED = 1e-9  # as is a smaller part in a dependence among the columns
_PATIENCE = 4  # entries at one λ, for each row of the basis, after which the tolerance grows
_UNSTABLE = 1e4  # once a column of such variance inflation leaves, the lines are worked out afresh

# The rows of `state`. Level + λ rate is the residuals and then the negated slopes, laid out as a row of the basis.
# The others follow the active columns: a pull is a sign times a weight, and the slopes are where they are now.
_LEVEL, _RATE, _SIGNS, _PULLS, _SLOPES, _WORK = range(6)
# The rows of `gradients`, which follow the watched columns, are _LEVEL, _RATE and these.
_WEIGHTS, _SPARE = 2, 3
# The rows of `places`: 0, 1, 2..., three lists of columns, and for a column whether it is known and its row of `out`.
_ORDER, _ACTIVE, _WATCHED, _SUSPECTS, _KNOWN, _HOMES = range(6)


class Problem(NamedTuple):
    """One replication's."""

    columns: Matrix  # y is the last
    gram: bool  # whether they are held as their inner products: see `along`
    norms: Vector
    weights: Vector
    grid: Vector


class _Work(NamedTuple):
    basis: Matrix
    state: Matrix
    gradients: Matrix
    places: Table
    residuals: Block  # at each of the last eight steps, if only some columns are watched
    terms: Places  # the answer, with `out`
    out: Matrix


@inner
def house(j: int, homes: Places, terms: Places, out: Matrix, kept: int) -> int:
    """Give column j a row of `out` unless it has one, and return how many are in use."""
    if homes[j] >= 0:
        return kept
    homes[j], terms[kept] = kept, j
    clear(out[kept], 0, out.shape[1])
    return kept + 1


@inner
def _advance(state: Matrix, length: int, size: int, penalty: float) -> int:
    """Move the slopes towards their lines until one reaches 0, and give its place, or -1 if they arrive."""
    level, rate, signs, slopes = state[_LEVEL], state[_RATE], state[_SIGNS], state[_SLOPES]
    share, leaving = 1.0, -1
    for i in range(size):
        at = length + i
        goal = -signs[i] * (level[at] + penalty * rate[at])
        if goal <= _ZERO:
            now = signs[i] * slopes[i]
            reach = now / (now - min(goal, 0.0)) if now > 0.0 else 0.0
            if reach <= share:
                share, leaving = reach, i
    for i in range(0, size, WIDTH):
        now = load(slopes, i)
        store(slopes, i, now - share * (load(level, length + i) + penalty * load(rate, length + i) + now))
    return leaving


@inner
def _worst(gradients: Matrix, watched: Places, count: int, penalty: float, tolerance: float) -> int:
    """The place of the watched column that most exceeds its bound, or -1. Of equals, it is the first column."""
    level, rate, weights, excess = gradients[_LEVEL], gradients[_RATE], gradients[_WEIGHTS], gradients[_SPARE]
    peaks = splat(0.0)
    for i in range(0, count, WIDTH):
        value = abs(load(level, i) + penalty * load(rate, i)) - penalty * load(weights, i)
        store(excess, i, value)
        peaks = where((value > peaks) & (ramp() < count - i), value, peaks)
    if not some(peaks > tolerance):
        return -1
    bar, found = largest(peaks) - 0.5 * tolerance, -1
    for i in range(count):
        if excess[i] >= bar and (found < 0 or watched[i] < watched[found]):
            found = i
    return found


@inner
def _next_change(state: Matrix, length: int, size: int, gradients: Matrix, count: int) -> float:
    """The λ below which a slope changes sign or a gradient passes its bound, given that none does now."""
    peaks = splat(0.0)
    for i in range(0, size, WIDTH):
        signs = load(state[_SIGNS], i)
        short = signs * load(state[_LEVEL], length + i) + _ZERO
        at = -short / (signs * load(state[_RATE], length + i))
        peaks = where((short > _ZERO) & (at > peaks), at, peaks)
    for i in range(0, count, WIDTH):
        level, rate = load(gradients[_LEVEL], i), load(gradients[_RATE], i)
        at = (abs(level) - TOLERANCE) / abs(load(gradients[_WEIGHTS], i) - where(level > 0.0, rate, -rate))
        peaks = where((at > peaks) & (ramp() < count - i), at, peaks)
    return largest(peaks)


@inner
def _record(work: _Work, length: int, size: int, grid: Vector, step: int, end: int) -> None:
    """Read the steps up to `end` off the lines, and leave the slopes at the last."""
    state, places, residuals, out = work.state, work.places, work.residuals, work.out
    level, rate = state[_LEVEL], state[_RATE]
    for first in range(step - step % WIDTH, end, WIDTH):
        reached, penalties = (ramp() >= step - first) & (ramp() < end - first), load(grid, first)
        for i in range(size):
            path, at = out[places[_HOMES, places[_ACTIVE, i]]], length + i
            store(path, first, where(reached, -(level[at] + penalties * rate[at]), load(path, first)))
        for t in range(len(residuals)):
            residuals[t] = where(reached, level[t] + penalties * rate[t], residuals[t])
    for i in range(0, size, WIDTH):
        store(state[_SLOPES], i, -(load(level, length + i) + grid[end - 1] * load(rate, length + i)))


@inner
def _exchange(state: Matrix, null: Vector, sign: float, size: int) -> int:
    """Make way for a column that depends on the active ones, whose slope is at `size`.

    The slopes move along `null`, which leaves the fit alone, until one reaches 0. Gives its place, or -1.
    """
    slopes, distance, leaving = state[_SLOPES], math.inf, -1
    for i in range(size):
        speed = -sign * state[_SIGNS, i] * null[i]
        if speed > _NO_SPEED and abs(slopes[i]) < distance * speed:
            distance, leaving = abs(slopes[i]) / speed, i
    if leaving >= 0:
        add_multiple(slopes, sign * distance, null, size + 1)
    return leaving


@inner
def _follow(state: Matrix, row: Vector, way: float, columns: Matrix, gram: bool, size: int) -> tuple[float, float]:
    """Take a row of the basis out of the lines with a `way` of -1, or give it back with 1. Returns its multiples."""
    length, level, rate = columns.shape[1], state[_LEVEL], state[_RATE]
    by_level = way * along(columns, gram, len(columns) - 1, row)
    by_rate = -way * inner_product(row[length:], state[_PULLS], size)
    for t in range(0, length + size, WIDTH):
        store(level, t, load(level, t) + by_level * load(row, t))
        store(rate, t, load(rate, t) + by_rate * load(row, t))
    return by_level, by_rate


@inner
def _draw_lines(problem: Problem, work: _Work, size: int, count: int) -> None:
    """Afresh from the basis, for `size` active and `count` watched columns."""
    columns, gram, weights = problem.columns, problem.gram, problem.weights
    state, gradients, watched = work.state, work.gradients, work.places[_WATCHED]
    clear(state[_LEVEL], 0, state.shape[1])
    clear(state[_RATE], 0, state.shape[1])
    add_multiple(state[_LEVEL], 1.0, columns[len(weights)], columns.shape[1])
    for i in range(size):
        _follow(state, work.basis[i], -1.0, columns, gram, size)
    for line in range(_RATE + 1):
        along_each(columns, gram, watched, count, state[line], gradients[line])
    for i in range(count):
        gradients[_WEIGHTS, i] = weights[watched[i]]


@inner
def _leave(work: _Work, weights: Vector, length: int, place: int, last: int, count: int) -> None:
    """The active column at `place` swaps with the `last`, and is listed after the `count` watched ones."""
    state, gradients, active = work.state, work.gradients, work.places[_ACTIVE]
    level, rate, signs, pulls, slopes = state[_LEVEL], state[_RATE], state[_SIGNS], state[_PULLS], state[_SLOPES]
    j, pull = active[place], pulls[place]
    active[place], signs[place], pulls[place] = active[last], signs[last], pulls[last]
    slopes[place], slopes[last] = slopes[last], slopes[last + 1]
    level[length + place], rate[length + place] = level[length + last], rate[length + last]
    signs[last], pulls[last] = 0.0, pull
    work.places[_WATCHED, count] = j
    gradients[_LEVEL, count], gradients[_RATE, count], gradients[_WEIGHTS, count] = 0.0, pull, weights[j]


@inner
def _enter(work: _Work, weights: Vector, sign: float, place: int, last: int, size: int) -> None:
    """The watched column at `place` gives way to the `last`, and is listed after the `size` active ones."""
    state, gradients, watched = work.state, work.gradients, work.places[_WATCHED]
    j = watched[place]
    work.places[_ACTIVE, size], state[_SIGNS, size], state[_PULLS, size] = j, sign, sign * weights[j]
    watched[place] = watched[last]
    for line in range(_WEIGHTS + 1):
        gradients[line, place] = gradients[line, last]


@inner
def _solve(problem: Problem, work: _Work, step: int, stop: int, counts: tuple[int, int, int]) -> tuple[int, int, int]:
    """The steps up to `stop`. Takes and gives the `counts` of the columns that are active, watched and in `out`."""
    size, count, kept = counts
    columns, gram, _, weights, grid = problem
    basis, state, gradients, places = work.basis, work.state, work.gradients, work.places
    length, watched = columns.shape[1], places[_WATCHED]
    tolerance, entries, stale = TOLERANCE, 0, True
    entering, sign = -1, 0.0
    while step < stop:
        if stale:
            _draw_lines(problem, work, size, count)
            stale = False

        penalty = grid[step]
        leaving = _advance(state, length, size, penalty) if entering < 0 else -1
        if entering < 0 and leaving < 0:
            entering = _worst(gradients, watched, count, penalty, tolerance)
            if entering < 0:
                end, change = step + 1, _next_change(state, length, size, gradients, count)
                while end < stop and grid[end] > change:
                    end += 1
                _record(work, length, size, grid, step, end)
                step, entries = end, 0
                continue
            sign = math.copysign(1.0, gradients[_LEVEL, entering] + penalty * gradients[_RATE, entering])
            state[_SLOPES, size] = 0.0
            entries += 1
            if entries > _PATIENCE * len(basis):
                tolerance, entries = 10.0 * tolerance, 0

        if entering >= 0 and not extend(basis, size, columns, gram, watched[entering], places[_ORDER], state[_WORK]):
            leaving = _exchange(state, basis[size, length:], sign, size)
            if leaving < 0:  # its excess was rounding
                tolerance *= 10.0
                entering = -1
                continue

        if leaving >= 0:
            stale = isolate(basis, size, length, leaving, state[_WORK]) > _UNSTABLE
            _leave(work, weights, length, leaving, size - 1, count)
            size, count = size - 1, count + 1
        else:
            kept = house(watched[entering], places[_HOMES], work.terms, work.out, kept)
            _enter(work, weights, sign, entering, count - 1, size)
            entering, count = -1, count - 1

        # Row `size` has just left the basis or joined it, and the lines move along it alone.
        by_level, by_rate = _follow(state, basis[size], 1.0 if leaving >= 0 else -1.0, columns, gram, size + 1)
        along_each(columns, gram, watched, count, basis[size], gradients[_SPARE])
        add_multiple(gradients[_LEVEL], by_level, gradients[_SPARE], count)
        add_multiple(gradients[_RATE], by_rate, gradients[_SPARE], count)
        if leaving >= 0:
            state[_LEVEL, length + size] = state[_RATE, length + size] = state[_PULLS, size] = 0.0
        else:
            size += 1
    return size, count, kept


@inner
def _start(weights: Vector, work: _Work) -> int:
    """With no column active, and all listed to be watched. The free ones get rows of `out`, and are counted."""
    state, places, kept = work.state, work.places, 0
    for line in range(len(state)):
        clear(state[line], 0, state.shape[1])
    for j in range(len(weights)):
        places[_WATCHED, j], places[_KNOWN, j], places[_HOMES, j] = j, 0, -1
        if weights[j] == 0.0:
            kept = house(j, places[_HOMES], work.terms, work.out, kept)
    return kept


@inner
def _overlooked(
    problem: Problem, work: _Work, anchors: Matrix, checks: Block, block: int, stop: int
) -> tuple[int, int]:
    """Set the anchor at `stop`, and then as `convict` for the steps from `block` up to there."""
    columns, _, norms, weights, grid = problem
    p, length, residuals, suspects = len(weights), columns.shape[1], work.residuals, work.places[_SUSPECTS]
    for t in range(length):
        anchors[AFTER, t] = lane(residuals[t], (stop - 1) % WIDTH) if stop else columns[p, t]
    inner_products(columns, work.places[_ORDER], p, anchors[AFTER], length, anchors[GRADIENTS_AFTER])
    if not stop:
        return 0, WIDTH
    penalties = where(ramp() < stop - block, load(grid, block), math.inf)
    found = suspect(anchors, residuals, penalties, norms, weights, work.places[_KNOWN], suspects)
    return convict(columns, residuals, penalties, weights, TOLERANCE, suspects, found, checks)


@inner
def _path(problem: Problem, work: _Work, anchors: Matrix, checks: Block, wanted: int, enough: int) -> None:
    weights, grid, out = problem.weights, problem.grid, work.out
    watched, known, suspects = work.places[_WATCHED], work.places[_KNOWN], work.places[_SUSPECTS]
    steps = len(grid)
    while steps and not grid[steps - 1] >= 0.0:
        steps -= 1
    size, count, kept = 0, 0 if wanted else len(weights), _start(weights, work)
    first = stop = 0  # the steps in hand
    while stop < steps or (wanted and steps):
        if not wanted:
            stop = steps
        else:
            block = first - first % WIDTH
            missed, soonest = _overlooked(problem, work, anchors, checks, block, stop)
            if missed:  # watch them too, and go back to the first step at which one should have entered
                first = block + soonest
                for i in range(missed):
                    watched[count + i], known[suspects[i]] = suspects[i], 1
                count += missed
                for i in range(kept):
                    store(out[i], block, where(ramp() < soonest, load(out[i], block), 0.0))
            elif stop == steps or size > enough:
                break
            else:
                first, stop = stop, min(stop + WIDTH, steps)
                before, now, ahead = grid[max(block - 1, 0)], grid[max(first - 1, 0)], grid[stop - 1]
                onwards = (now - ahead) / (before - now) if before > now else 0.0
                count = watch(anchors, onwards, ahead, weights, watched, known, count, wanted)
                for t in range(0, anchors.shape[1], WIDTH):
                    store(anchors[BEFORE], t, load(anchors[AFTER], t))
                    store(anchors[GRADIENTS_BEFORE], t, load(anchors[GRADIENTS_AFTER], t))
        size, count, kept = _solve(problem, work, first, stop, (size, count, kept))


@kernel
def lasso_path(
    columns: Matrices,
    gram: bool,
    norms: Matrix,
    weights: Matrix,
    grids: Matrix,
    basis: Matrix,
    wanted: int,
    enough: int,
    terms: Table,
    out: Matrices,
) -> None:
    """y is the last column, and NaNs end a falling grid. About `wanted` columns are watched, or all if it is 0.

    Columns are listed in `terms` as they first enter, and their slopes at every step fill those rows of `out`.
    The steps after one with more than `enough` slopes may be left at 0.
    """
    p, length = weights.shape[1], columns.shape[2]
    width = max(p, length) // WIDTH * WIDTH + 2 * WIDTH
    state, gradients, anchors = floats((6, basis.shape[1] + WIDTH)), floats((4, width)), floats((5, width))
    places = integers((6, width))
    residuals, checks = zeros((length if wanted else 0,)), zeros((width if wanted else 0,))
    for i in range(width):
        places[_ORDER, i] = i
    for r in range(len(columns)):
        problem = Problem(columns[r], gram, norms[r], weights[r], grids[r])
        work = _Work(basis, state, gradients, places, residuals, terms[r], out[r])
        _path(problem, work, anchors, checks, wanted, enough)
