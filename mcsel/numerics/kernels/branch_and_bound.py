"""Two exact searches for the subsets whose rss is under their size's ceiling, for one data set.

`by_elimination` works on cross products, at some 100 ns a branch, and needs well-conditioned data. `by_rotation`
is slower and takes anything: collinear columns, exact fits, and more columns than rows. Lanes hold eight columns,
so column j is lane `j & 7` of block `j >> 3`.

Both note each subset that they find in `found`, and lower its size's ceiling to its rss times `slack`. Both return
once `found` is full or `budget` is spent, with what `counters` says, and go on from there when called again.

With a `tally` they only estimate the work, by visiting a sample of the branches of each kind.
"""

import math

from mcsel.numerics.kernels.compile import Flat, In1, IndexOut2, Out1, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, gather, lane, only, over, some, splat, where, zeros
from mcsel.numerics.kernels.linalg import dot

# Places in `counters`: the level reached, which is -1 at the end; the rows of `found` in use; the work done;
# the work that this stands for, in a sample; and the last random number.
LEVEL, FOUND, DONE, WORK, DRAW = range(5)
# Places in a level's row of `stack`, and of `sums`.
PIVOT, DROPPED = range(2)
KEPT_RSS, BOUND, WEIGHT = range(3)
# The rows of a side's state at a level, in `by_elimination`.
DIAGONAL, WITH_Y, OPEN = range(3)

_SAMPLED = 100.0  # branches of a kind that are all visited before the sampling starts
_STRATA = 2  # the kinds of branch at each level of `by_rotation`, by the number of open columns
_PERIOD = 2**32  # of the linear congruential generator that does the sampling


@inner
def _reach(ceilings: Out1, reach: Out1) -> None:
    """The highest ceiling from each size on."""
    highest = -1.0
    for size in range(len(ceilings) - 1, -1, -1):
        highest = ceilings[size] if ceilings[size] > highest else highest
        reach[size] = highest


@inner
def _note(rss: float, size: int, last: int, stack: IndexOut2, counters: Out1, found: Out2) -> None:
    """A row of `found` is the rss, the size, and then the columns: the pivots so far, and `last`."""
    row = found[int(counters[FOUND])]
    row[0], row[1], row[size + 1] = rss, size, last
    for level in range(size - 1):
        row[2 + level] = stack[level, PIVOT]
    counters[FOUND] += 1


@inner
def _sampled(weight: float, tally: Out2, kept: int, dropped: int, counters: Out1) -> float:
    """Russian roulette: how many branches this one stands for, or 0 if it is left out."""
    if not tally.size:
        return 1.0
    tally[kept, dropped] += weight
    share = tally[kept, dropped] / _SAMPLED
    if weight >= share:
        return weight
    counters[DRAW] = (int(counters[DRAW]) * 1664525 + 1013904223) & (_PERIOD - 1)
    return share if counters[DRAW] / _PERIOD * share < weight else 0.0


@inner
def _eliminate(matrix: Block, steps: Block, state: Block, level: int, j: int, weights: Block) -> None:
    """One step of a Cholesky factor, with pivot j. Only the diagonal and y's column, in `state`, are kept current."""
    block, place = j >> 3, j & 7
    scale = 1.0 / lane(state[level, DIAGONAL, block], place)
    slope = lane(state[level, WITH_Y, block], place) * scale
    for earlier in range(level):
        weights[earlier] = lane(steps[1, block, earlier], place)
    for b in range(matrix.shape[1]):
        column = matrix[j, b] - dot(steps[0, b], weights, level)
        steps[0, b, level], steps[1, b, level] = column, column * scale
        state[level + 1, DIAGONAL, b] = state[level, DIAGONAL, b] - column * column * scale
        state[level + 1, WITH_Y, b] = state[level, WITH_Y, b] - column * slope


@inner
def _costliest(rest: Block, is_open: Block) -> int:
    """The open column whose loss would raise the rss of the rest most."""
    highest, first = splat(-1.0), splat(0.0)
    for b in range(len(is_open)):
        cost = rest[WITH_Y, b] * rest[WITH_Y, b] / rest[DIAGONAL, b]
        higher = (is_open[b] > 0.0) & (cost > highest)
        highest, first = where(higher, cost, highest), where(higher, WIDTH * b, first)
    place, most = 0, -1.0
    for i in range(WIDTH):
        place = i if lane(highest, i) > most else place
        most = lane(highest, i) if lane(highest, i) > most else most
    return int(lane(first, place)) + place


@kernel
def by_elimination(
    matrix_space: Flat, step_space: Flat, state_space: Flat, stack: IndexOut2, sums: Out2,
    ceilings: Out1, reach: Out1, slack: float, budget: float, tally: Out2, counters: Out1, found: Out2,
) -> None:  # fmt: skip
    """Each branch keeps or drops the open column whose loss would cost most. Subsets of one column are not sought.

    Side 0 eliminates the kept columns from x'x, which gives the rss of them with any one more. Side 1 eliminates
    the dropped ones from its inverse, which gives the rss of all the rest: a bound for every subset below.
    A side's state at a level is its diagonal, its column for y, and on side 0 which columns are open.
    """
    levels = len(stack)
    blocks = (levels + WIDTH - 2) // WIDTH
    matrices, steps = over(matrix_space, (2, levels - 1, blocks)), over(step_space, (2, 2, blocks, levels))
    states, weights = over(state_space, (2, levels, 3, blocks)), zeros((levels,))
    kept, rest = states[0], states[1]
    level, allowed = int(counters[LEVEL]), budget
    _reach(ceilings, reach)
    while level >= 0 and budget > 0.0 and counters[FOUND] + levels <= len(found):
        j, dropped = stack[level, PIVOT], stack[level, DROPPED]
        if j >= 0:  # everything with column j has been seen
            coefficient = lane(rest[dropped, WITH_Y, j >> 3], j & 7)
            bound = sums[dropped, BOUND] + coefficient * coefficient / lane(rest[dropped, DIAGONAL, j >> 3], j & 7)
            if bound > reach[level + 2] or level + dropped + 3 >= levels:
                level -= 1
                continue
            _eliminate(matrices[1], steps[1], rest, dropped, j, weights)
            dropped += 1
            stack[level, DROPPED], sums[dropped, BOUND] = dropped, bound
        work = blocks * (24.0 + level + dropped)
        budget -= work
        counters[WORK] += work * sums[level, WEIGHT]
        stack[level, PIVOT] = j = _costliest(rest[dropped], kept[level, OPEN])
        kept[level, OPEN, j >> 3] = where(only(j & 7), 0.0, kept[level, OPEN, j >> 3])
        along = lane(kept[level, WITH_Y, j >> 3], j & 7)
        rss = sums[level, KEPT_RSS] - along * along / lane(kept[level, DIAGONAL, j >> 3], j & 7)
        _eliminate(matrices[0], steps[0], kept, level, j, weights)
        size = level + 2
        for b in range(blocks):
            kept[level + 1, OPEN, b] = is_open = kept[level, OPEN, b]
            product, squares = kept[level + 1, WITH_Y, b], kept[level + 1, DIAGONAL, b]
            if some((is_open > 0.0) & (product * product >= (rss - ceilings[size]) * squares)):
                for i in range(WIDTH):
                    left = rss - lane(product * product / squares, i)
                    if lane(is_open, i) > 0.0 and left <= ceilings[size]:
                        _note(left, size, WIDTH * b + i, stack, counters, found)
                        ceilings[size] = left * slack if left * slack < ceilings[size] else ceilings[size]
                _reach(ceilings, reach)
        if sums[dropped, BOUND] <= reach[size + 1] and size + dropped + 1 < levels:
            weight = _sampled(sums[level, WEIGHT], tally, level, dropped, counters)
            if weight > 0.0:
                level += 1
                stack[level, PIVOT], stack[level, DROPPED] = -1, dropped
                sums[level, KEPT_RSS], sums[level, WEIGHT] = rss, weight
    counters[LEVEL] = level
    counters[DONE] += allowed - budget


@inner
def _take_out(source: Block, j: int, last: int, target: Block, turns: Block) -> None:
    """Rotate rows `last`, ..., 0 until column j lies in one, and keep the others. They are a triangle again."""
    block, place = 1 + (j >> 3), j & 7
    below = lane(source[block, last], place)
    squares = below * below
    for i in range(last - 1, -1, -1):
        above = lane(source[block, i], place)
        squares += above * above
        norm = math.sqrt(squares)
        turns[0, i], turns[1, i] = (above / norm, below / norm) if norm > 0.0 else (1.0, 0.0)
        below = norm
    for b in range(1 + (j + WIDTH - 1) // WIDTH):
        top = WIDTH * b if 0 < WIDTH * b < last else last  # below it, this block is zeros
        before, after = source[b], target[b]
        carried = before[top]
        after[top] = 0.0
        for i in range(top - 1, -1, -1):
            after[i] = turns[0, i] * carried - turns[1, i] * before[i]
            carried = turns[0, i] * before[i] + turns[1, i] * carried


@inner
def _may_pair(triangle: Block, j: int, count: int, ceiling: float, partner: Block) -> bool:
    """Whether column j and one before it might together bring the rss under `ceiling`. It errs towards yes.

    Most subsets are of the largest size, and this spares nearly all of them the rotations.
    """
    squares, product = triangle.shape[1] - 2, triangle.shape[1] - 1
    own = triangle[1 + (j >> 3)]
    for i in range(count):
        partner[i] = lane(own[i], j & 7)
    scale, along = 1.0 / lane(own[squares], j & 7), lane(own[product], j & 7)
    needed = triangle[0, squares] * (1.0 - 1e-7) - along * along * scale - ceiling
    for b in range((j + WIDTH - 1) // WIDTH):
        column = triangle[1 + b]
        shared = dot(column, partner, WIDTH * (b + 1) if WIDTH * (b + 1) < count else count)
        outside, gain = column[squares] - shared * shared * scale, column[product] - shared * along * scale
        doubtful = (outside < 1e-6 * column[squares]) | (gain * gain >= needed * outside)
        for i in range(WIDTH if some(doubtful) else 0):
            if WIDTH * b + i < j and some(doubtful & only(i) & (column[squares] > 0.0)):
                return True
    return False


@kernel
def by_rotation(
    space: Flat, rows: int, floor: In1, exact: float, stack: IndexOut2, sums: Out2,
    ceilings: Out1, reach: Out1, slack: float, budget: float, tally: Out2, counters: Out1, found: Out2,
) -> None:  # fmt: skip
    """Each branch keeps a column and drops those after it, so the strongest should be last.

    A level holds y and the upper triangle of the open columns, with the kept ones taken out. The rows below a column
    are out of reach of it and of those before it, which is the bound. No larger subset is sought than an exact fit.
    Two more rows hold each column's sum of squares, and its product with y.
    """
    levels, blocks = len(stack), (len(floor) + WIDTH - 1) // WIDTH
    triangles, turns = over(space, (levels, 1 + blocks, rows + 2)), zeros((2, rows))
    level, allowed = int(counters[LEVEL]), budget
    _reach(ceilings, reach)
    while level >= 0 and budget > 0.0 and counters[FOUND] + len(floor) <= len(found):
        triangle, j, size = triangles[level], stack[level, PIVOT], level + 1
        height = rows - level  # each kept column has taken a row
        if stack[level, DROPPED] == 0:  # a new level, whose j columns are each tried with the kept ones
            y, count = triangle[0], j + 1 if j + 1 < height else height
            y[rows] = rss = sums[level, BOUND] + dot(y, y, count)
            for b in range((j + WIDTH - 1) // WIDTH):
                column, top = triangle[1 + b], WIDTH * (b + 1) if WIDTH * (b + 1) < count else count
                squares, product, least = dot(column, column, top), dot(column, y, top), gather(floor, (WIDTH * b,))
                slope = where(squares > least * least, product / squares, math.nan)
                column[rows], column[rows + 1] = squares, product
                # The difference may have lost all its digits, so it only screens.
                if some(rss * (1.0 - 1e-12) - slope * product <= ceilings[size]):
                    left = sums[level, BOUND] + dot(y[top:], y[top:], count - top)
                    for i in range(top):
                        left += (y[i] - slope * column[i]) * (y[i] - slope * column[i])
                    for i in range(WIDTH):
                        value = lane(left, i)
                        if WIDTH * b + i < j and value <= ceilings[size]:
                            _note(value, size, WIDTH * b + i, stack, counters, found)
                            ceilings[size] = value * slack if value * slack < ceilings[size] else ceilings[size]
                            if value <= exact:
                                ceilings[size] = exact
                                for larger in range(size + 1, len(ceilings)):
                                    ceilings[larger] = -1.0
                    _reach(ceilings, reach)
        if j < height:
            sums[level, BOUND] += lane(triangle[0, j] * triangle[0, j], 0)
        j -= 1
        stack[level, PIVOT], stack[level, DROPPED] = j, 1
        if j < 1 or sums[level, BOUND] > reach[size + 1]:
            level -= 1
            continue
        if lane(triangle[1 + (j >> 3), rows], j & 7) <= floor[j] * floor[j]:
            continue
        weight = _sampled(sums[level, WEIGHT], tally, level, _STRATA * j // len(floor), counters)
        if weight == 0.0:
            continue
        last = j if j < height else height - 1
        descend = reach[size + 2] >= sums[level, BOUND] or _may_pair(
            triangle, j, last + 1, ceilings[size + 1], turns[0]
        )
        work = (last + 8.0) * (8.0 + (j >> 2)) * (1.0 if descend else 0.2)
        budget -= work
        counters[WORK] += work * weight
        if descend:
            _take_out(triangle, j, last, triangles[level + 1], turns)
            level += 1
            stack[level, PIVOT], stack[level, DROPPED] = j, 0
            sums[level, BOUND], sums[level, WEIGHT] = sums[level - 1, BOUND], weight
    counters[LEVEL] = level
    counters[DONE] += allowed - budget
