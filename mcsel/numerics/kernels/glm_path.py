"""Penalised logistic and Poisson regression on a grid, by an active-set quasi-Newton method.

It minimises deviance / 2n + Σ P(|b|) + λ (1 - r) w b² / 2, with P as in `descent.py`. While the active slopes keep
their signs that is smooth. A slope that a step takes to 0 leaves, and a column whose gradient exceeds its bound
enters.

Each λ starts from a polynomial through the fits before it, so that on a smooth stretch one pass over the data
confirms it. The inverse Hessian is carried along the path by BFGS updates, and made afresh once the extra passes have
cost as much as that would. A step that would raise the objective is cut back.

Where the data are separated the objective has no minimum. It converges all the same, with large coefficients.
"""

import math

from mcsel.numerics.kernels.compile import inner, kernel
from mcsel.numerics.kernels.elementary import exp, log
from mcsel.numerics.kernels.glm_active_set import (
    ACTIVE,
    GRADIENT,
    HOMES,
    KNOWN,
    MOVE,
    ORDER,
    PREDICTOR,
    PULL_AFTER,
    PULL_BEFORE,
    RESIDUALS,
    SCORES,
    SIGNS,
    SLOPES,
    TRIAL,
    VARIANCES,
    WEIGHTED,
    WEIGHTS,
    WORK,
    Shape,
    enter,
    include,
    remove,
    suspects,
    violators,
)
from mcsel.numerics.kernels.glm_rows import FACTORS, logistic
from mcsel.numerics.kernels.inverse_hessian import combine, learn
from mcsel.numerics.kernels.lanes import WIDTH, Lanes, splat, where, zeros
from mcsel.numerics.kernels.lasso import house
from mcsel.numerics.kernels.plain_arrays import Matrices, Matrix, Places, Table, Vector, floats, integers
from mcsel.numerics.kernels.vectors import (
    clear,
    inner_product,
    inner_products,
    load,
    ramp,
    set_multiple,
    store,
    subtract_rows,
    total,
)

SEPARATED, TRACE = 0, 1  # the rows of `notes`

_TOLERANCE = 1e-7  # of a step, in the norm of the Hessian; the last step is taken too
_ROUNDING = 1e-13  # of the objective
_PATIENCE = 200  # rounds at one λ, besides two for each column, after which the tolerance grows tenfold
_LOOSENINGS = 4  # a fit fails once its patience has run out this often
_CUT_BACK = 0.25
_DEGREE = 4  # of the polynomial that forecasts the slopes
_USUAL_PASSES = 3  # at one λ
_PASSES_PER_COLUMN = 0.4  # what a fresh Hessian costs
_RUNAWAY = 0.01  # a step this long that gains nothing heads for infinity
_NO_LOSS = 1e-10  # a binary outcome that is fitted so well is separated too
_TRUSTED = 4.0  # a step's squared length is at most this plus that of the slopes


@inner
def _evaluate(design: Matrix, size: int, slopes: Vector, y: Vector, n: int, poisson: bool, rows: Matrix) -> float:
    """Fill `rows`, and give the deviance over 2n, but for a constant."""
    negated, residuals, variances = rows[PREDICTOR], rows[RESIDUALS], rows[VARIANCES]
    clear(negated, 0, n)
    subtract_rows(negated, slopes, design, size, 0, n)
    root = math.sqrt(n)
    loss, product = splat(0.0), splat(1.0)
    for t in range(0, n, WIDTH):
        predictor, observed = -root * load(negated, t), load(y, t)
        if poisson:
            variance = exp(predictor)
            residual = observed - variance
            loss += variance - observed * predictor
        else:
            residual, variance, term, factor = logistic(observed, predictor, ramp() < n - t)
            loss, product = loss + term, product * factor
            if t % FACTORS == FACTORS - WIDTH:
                loss, product = loss + log(product), splat(1.0)
        store(residuals, t, residual * (1.0 / root))
        store(variances, t, variance)
    return total(loss + log(product)) / n


@inner
def _penalty(slopes: Lanes, weights: Lanes, shape: Shape) -> tuple[Lanes, Lanes]:
    """Its value, and the derivative of P."""
    l1, l2, knee, span, bend = shape
    bound, size = l1 * weights, abs(slopes)
    beyond = where(size > knee * bound, size - knee * bound, 0.0)
    within = where(beyond < span * bound, beyond, span * bound)
    value = bound * size - bend * within * (beyond - 0.5 * within) + 0.5 * l2 * weights * size * size
    return value, bound - bend * within


@inner
def _penalise(state: Matrix, size: int, shape: Shape) -> tuple[float, float]:
    """The penalty at the slopes, and at the trial ones."""
    now = then = splat(0.0)
    for i in range(0, size, WIDTH):
        now += _penalty(load(state[SLOPES], i), load(state[WEIGHTS], i), shape)[0]
        then += _penalty(load(state[TRIAL], i), load(state[WEIGHTS], i), shape)[0]
    return total(now), total(then)


@inner
def _direction(factor: Matrix, size: int, state: Matrix, shape: Shape, order: Places) -> None:
    """The gradient from the scores, and S times it."""
    store(state[SCORES], size, 0.0)
    for i in range(0, size, WIDTH):
        slopes, weights = load(state[SLOPES], i), load(state[WEIGHTS], i)
        pull = load(state[SIGNS], i) * _penalty(slopes, weights, shape)[1] + shape[1] * weights * slopes
        store(state[GRADIENT], i, pull - load(state[SCORES], i))
    inner_products(factor, order, size, state[GRADIENT], size, state[PULL_AFTER])
    store(state[PULL_AFTER], size, 0.0)


@inner
def _forecast(grid: Vector, step: int, points: int, out: Matrix, places: Table, size: int, state: Matrix) -> bool:
    """The move to Lagrange's polynomial through the last `points` fits. False if a slope would change its sign."""
    shares, move = state[WORK], state[MOVE]
    for a in range(points):
        above = below = 1.0
        for b in range(points):
            if a != b:
                above *= grid[step] - grid[step - 1 - b]
                below *= grid[step - 1 - a] - grid[step - 1 - b]
        shares[a] = above / below
    for i in range(size):
        path, value = out[places[HOMES, places[ACTIVE, i]]], 0.0
        for a in range(points):
            value += shares[a] * path[step - 1 - a]
        if not value * state[SIGNS, i] >= 0.0:
            return False
        move[i] = value - state[SLOPES, i]
    store(move, size, 0.0)
    return True


@inner
def _reach(state: Matrix, size: int) -> tuple[float, int]:
    """The share of the move to take, and the place of the slope that then reaches 0, or -1."""
    trusted = _TRUSTED + inner_product(state[SLOPES], state[SLOPES], size)
    share, leaving = min(math.sqrt(trusted / inner_product(state[MOVE], state[MOVE], size)), 1.0), -1
    for i in range(size):
        now, speed = abs(state[SLOPES, i]), -state[SIGNS, i] * state[MOVE, i]
        if now < share * speed:
            share, leaving = now / speed, i
    return share, leaving


@inner
def _shrinkage(factor: Matrix, size: int, weights: Vector, l2: float) -> float:
    """What a ridge takes from the trace of the hat matrix."""
    sums = splat(0.0)
    for i in range(size):
        for c in range(0, size, WIDTH):
            sums += load(weights, c) * load(factor[i], c) * load(factor[i], c)
    return l2 * total(sums)


@inner
def _shape(penalty: float, l1_ratio: float, knee: float, gamma: float) -> Shape:
    l1, l2 = penalty * l1_ratio, penalty * (1.0 - l1_ratio)
    return (l1, l2, knee, gamma - knee, 1.0 / (gamma - knee)) if knee < gamma else (l1, l2, 0.0, 0.0, 0.0)


@inner
def _strong_cut(grid: Vector, step: int, l1_ratio: float, concave: bool) -> float:
    """By the strong rule, a column whose gradient stays below this won't enter at the next λ."""
    l1 = grid[step] * l1_ratio
    if not concave and step + 1 < len(grid) and grid[step + 1] >= 0.0:
        return max(2.0 * grid[step + 1] * l1_ratio - l1, 0.5 * l1)
    return l1


@kernel
def glm_path(
    columns: Matrices,
    outcomes: Matrix,
    n: int,
    poisson: bool,
    norms: Matrix,
    sources: Places,
    weights: Matrix,
    levels: Vector,
    grids: Matrix,
    l1_ratio: float,
    knee: float,
    gamma: float,
    enough: int,
    design: Matrix,
    factor: Matrix,
    terms: Table,
    out: Matrices,
    notes: Matrices,
) -> None:
    """As `lasso_path`, where problem r has the data `sources[r]`. The last column is the intercept's, or else zeros.

    The intercept starts from `levels`, and is the first of the `terms`. `design` and `factor` are room for the active
    columns and for S. A ridge's trace is noted if there is a row for it. From a λ at which the fit doesn't settle, the
    intercept is NaN.
    """
    p, length = weights.shape[1], columns.shape[2]
    width = max(p, length) // WIDTH * WIDTH + 2 * WIDTH
    rows, state = floats((WEIGHTED + 1, length)), floats((WORK + 1, factor.shape[1]))
    anchors, block = floats((4, width)), zeros((length,))  # for `suspects`
    scores, places = floats((width,)), integers((HOMES + 1, width))
    order, active, homes = places[ORDER], places[ACTIVE], places[HOMES]
    slopes, trial, move, after = state[SLOPES], state[TRIAL], state[MOVE], state[PULL_AFTER]
    concave, traced = knee < gamma, notes.shape[1] > TRACE
    for i in range(width):
        order[i] = i
    for r in range(len(sources)):
        x, y, norm, weight, grid = columns[sources[r]], outcomes[sources[r]], norms[sources[r]], weights[r], grids[r]
        for line in range(len(state)):
            clear(state[line], 0, state.shape[1])
        for line in range(len(anchors)):
            clear(anchors[line], 0, width)
        for j in range(p):
            places[KNOWN, j], homes[j] = 0, -1
        kept = house(p - 1, homes, terms[r], out[r], 0)
        size = intercept = places[KNOWN, p - 1] = int(norm[p - 1] > 0.0)
        active[0], slopes[0] = p - 1, levels[sources[r]]
        set_multiple(design[0], 1.0, x[p - 1], length)
        loss, wasted = math.inf, math.inf  # the second counts the passes that an exact Hessian might have spared
        steady = count = 0  # the fits in a row with these columns active, and the watched columns
        strictest = _TOLERANCE**2 + _ROUNDING**2 * math.sqrt(inner_product(y, y, length))
        for step in range(len(grid)):
            if not grid[step] >= 0.0:
                break
            shape, cut = _shape(grid[step], l1_ratio, knee, gamma), _strong_cut(grid, step, l1_ratio, concave)
            guessing = steady > 1 and _forecast(grid, step, min(steady, _DEGREE + 1), out[r], places, size, state)
            share, leaving = 1.0 if guessing else 0.0, -1  # as `_reach` gives them, for the move that is pending
            passes, settled = 0, False
            stale = step == 0  # whether `rows` and the scores belong to other slopes
            exact = False  # whether S is of the Hessian at these very slopes
            early = not concave  # whether columns may enter before the others settle
            tolerance, patience = strictest, _PATIENCE + 2 * len(design)
            for rounds in range(1, _LOOSENINGS * patience):
                if rounds % patience == 0:
                    tolerance *= 100.0
                # Try the pending move, and cut it back if it raises the objective.
                if stale or share > 0.0:
                    passes += 1
                    for i in range(0, size + 1, WIDTH):
                        store(trial, i, load(slopes, i) + (share * load(move, i) if share else splat(0.0)))
                    if leaving >= 0:
                        trial[leaving] = 0.0
                    reached = _evaluate(design, size, trial, y, n, poisson, rows)
                    now, then = _penalise(state, size, shape)
                    if share and not reached + then <= loss + now + _ROUNDING * (1.0 + abs(loss) + now):
                        share, leaving, stale = 0.0 if guessing else _CUT_BACK * share, -1, True
                        wasted = wasted if guessing else math.inf
                        continue
                    loss, stale, exact = reached, False, False
                    set_multiple(slopes, 1.0, trial, size)
                    inner_products(design, order, size, rows[RESIDUALS], length, state[SCORES])
                    wasted += passes > _USUAL_PASSES

                # Bring S and the gradient up to date.
                if leaving >= 0:
                    remove(factor, size, leaving, design, state, places)
                    size, steady = size - 1, 0
                afresh = wasted > 1.0 + _PASSES_PER_COLUMN * size and not exact
                if afresh:
                    for i in range(size):
                        include(factor, i, design, rows, state, shape, order)
                    wasted, exact = 0.0, True
                _direction(factor, size, state, shape, order)
                if share == 1.0 and leaving < 0 and not (guessing or afresh):
                    learn(factor, size, move, state[PULL_BEFORE], after, passes == 1)
                settled, guessing = inner_product(after, after, size) < tolerance, False

                # Let in the columns that exceed their bounds.
                waiting = settled and traced and not exact  # for the exact Hessian
                if (settled or (early and passes)) and not waiting:
                    if settled:
                        count = suspects(x, norm, weight, cut, size, rows[RESIDUALS], anchors, block, places)
                    count, before = violators(x, weight, cut, count, rows, scores, places), size
                    room = 1 if concave else WIDTH + size // 2
                    size, waiting = enter(
                        x, weight, shape, scores, count, room, tolerance, exact,
                        size, design, factor, rows, state, places,
                    )  # fmt: skip
                    for i in range(before, size):
                        kept, steady = house(active[i], homes, terms[r], out[r], kept), 0
                    if settled and waiting and exact and size == before:  # there is no room for it
                        settled = False
                        break
                    settled, early = settled and size == before, early and waiting and not exact

                # Plan the next move.
                combine(factor, size, after, move)
                set_multiple(state[PULL_BEFORE], 1.0, after, size)
                share, leaving = _reach(state, size)
                if waiting and not exact:
                    settled, wasted, share, leaving = False, math.inf, 0.0, -1
                settled = settled and leaving < 0
                if settled:
                    break

            if not settled:
                for later in range(step, len(grid)):
                    out[r, 0, later] = math.nan
                break
            perfect = not poisson and loss < _NO_LOSS
            separated = notes[r, SEPARATED, step] = perfect or inner_product(move, move, size) > _RUNAWAY**2
            steady = 0 if separated else steady + 1
            for i in range(size):
                out[r, homes[active[i]], step] = slopes[i] + (0.0 if separated else move[i])
            if traced:
                notes[r, TRACE, step] = size - intercept - _shrinkage(factor, size, state[WEIGHTS], shape[1])
            if size - intercept > enough:
                break
