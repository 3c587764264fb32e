"""BFGS on the ARMA likelihood. Each lane climbs from one start, and takes the next when it is done."""

from mcsel.numerics.kernels.arma_gradient import gradient
from mcsel.numerics.kernels.arma_information import stretch, x_of
from mcsel.numerics.kernels.arma_likelihood import evaluate
from mcsel.numerics.kernels.arma_workspace import SOLUTION, load_lane, workspace
from mcsel.numerics.kernels.compile import Flat, In2, In3, Index, Out1, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Mask, lane, only, splat, where, zeros
from mcsel.numerics.kernels.linalg import dot
from mcsel.numerics.kernels.plain_arrays import integers
from mcsel.numerics.kernels.sparse_lags import keep_loops_rolled

_LONGEST_STEP = 0.25


@inner
def _update(inverse: Block, step: Block, change: Block, moved: Mask, product: Block) -> None:
    """The BFGS update of the inverse Hessian. Where the step met no curvature, stride out instead."""
    size = len(inverse)
    for i in range(size):
        product[i] = dot(inverse[i], change, size)
    curvature, spread = dot(step, change, size), dot(product, change, size)
    convex = moved & (curvature > 0.0)
    rho = 1.0 / curvature
    weight = rho * (1.0 + rho * spread)
    growth = where(moved, 2.0, 1.0)
    for i in range(size):
        for j in range(i, size):
            term = weight * step[i] * step[j] - rho * (step[i] * product[j] + product[i] * step[j])
            inverse[i, j] = inverse[j, i] = where(convex, inverse[i, j] + term, growth * inverse[i, j])


@kernel
def climb(
    room: Flat,
    data: In3,
    constant: bool,
    orders: Index,
    start: In2,
    curvature: In3,
    tolerance: float,
    ends: Out2,
    evaluations: Out1,
) -> None:
    """Minimise from each `start`, with `curvature` as the first inverse Hessian. Each data set has as many starts.

    A row of `ends` gets the partial autocorrelations, the value, S and beta. `evaluations` is negative where the
    search ran out of them before the next step promised less than `tolerance`.
    """
    keep_loops_rolled()
    size, columns, n, outputs = start.shape[1], data.shape[1], data.shape[2], ends.shape[1]
    w, vectors, inverse = workspace(n, orders, columns, constant, room), zeros((9, outputs)), zeros((size, size))
    x, trial, slope, new_slope, step = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    change, scratch, found, best = vectors[5], vectors[6], vectors[7], vectors[8]
    used = splat(0.0)
    jobs, following, limit = integers((WIDTH,)), 0, 200 + 100 * size  # a lane's job counts from 1, and 0 is none
    held = integers((WIDTH,))  # each lane's data set, likewise
    while True:
        busy = False
        for i in range(WIDTH):
            if not jobs[i] and following < len(start):
                row, here = following // (len(start) // len(data)), only(i)
                if held[i] != row + 1:
                    load_lane(data, row, i, room, w)
                    held[i] = row + 1
                for j in range(size):
                    trial[j] = where(here, x_of(splat(start[following, j])), trial[j])
                    for k in range(size):
                        inverse[j, k] = where(here, curvature[following, j, k], inverse[j, k])
                following += 1
                jobs[i], used = following, where(here, 0.0, used)
            busy |= jobs[i] > 0
        if not busy:
            return
        for i in range(size):
            found[i] = 2.0 * trial[i] / (1.0 + trial[i] * trial[i])
        value, squares, reach = evaluate(found, w)
        gradient(found, squares, reach, w, new_slope)
        for i in range(size):
            new_slope[i] *= stretch(trial[i])
            value += 0.0 * new_slope[i]  # a point without a gradient is no use
        found[size], found[size + 1] = value, squares
        for j in range(columns - 1):
            found[size + 2 + j] = w.vectors[SOLUTION, w.r + j]
        fresh, descent, gain = used == 0.0, dot(slope, step, size), best[size] - value
        moved = ~fresh & (gain >= -1e-4 * descent)
        taken = fresh | moved
        used += 1.0
        for i in range(outputs):
            best[i] = where(taken, found[i], best[i])
        for i in range(size):
            change[i] = new_slope[i] - slope[i]
            x[i], slope[i] = where(taken, trial[i], x[i]), where(taken, new_slope[i], slope[i])
        _update(inverse, step, change, moved, scratch)
        longest, promise = splat(_LONGEST_STEP), splat(0.0)
        for i in range(size):
            scratch[i] = -dot(inverse[i], slope, size)
            longest = where(abs(scratch[i]) > longest, abs(scratch[i]), longest)
            promise -= 0.5 * scratch[i] * slope[i]
        back = 0.5 * descent / (gain + descent)  # the minimum of the parabola along the failed step
        back = where(back > 0.1, back, 0.1)
        done = where(taken, promise + where(moved, 0.1 * gain, tolerance), -descent) < tolerance
        state = where(done, 1.0, where((used >= limit) | ~(best[size] == best[size]), -1.0, 0.0))
        for i in range(size):
            step[i] = where(taken, scratch[i] * (_LONGEST_STEP / longest), back * step[i])
            trial[i] = where(state == 0.0, x[i] + step[i], 0.0)
        for i in range(WIDTH):
            if jobs[i] and lane(state, i):
                for j in range(outputs):
                    ends[jobs[i] - 1, j] = lane(best[j], i)
                evaluations[jobs[i] - 1], jobs[i] = lane(state * used, i), 0
