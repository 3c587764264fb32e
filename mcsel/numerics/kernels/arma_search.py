"""BFGS on the ARMA likelihood. Each lane climbs from one start, and takes the next when it is done."""

from typing import NamedTuple

from mcsel.numerics.kernels.arma_gradient import gradient
from mcsel.numerics.kernels.arma_information import pacf_of, stretch, x_of
from mcsel.numerics.kernels.arma_likelihood import evaluate
from mcsel.numerics.kernels.arma_workspace import SOLUTION, Work, load_lane, workspace
from mcsel.numerics.kernels.compile import Flat, In2, In3, Index, Out1, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Mask, lane, only, splat, where, zeros
from mcsel.numerics.kernels.linalg import dot
from mcsel.numerics.kernels.plain_arrays import integers
from mcsel.numerics.kernels.sparse_lags import keep_loops_rolled

_LONGEST_STEP = 0.25  # in any coordinate
_ARMIJO = 1e-4  # the share of the gain that its slope promises, which a step must bring
_SHORTEST_RETREAT = 0.1  # as a share of the step that failed
_STILL_TO_GAIN = 0.1  # the share of the last step's gain that counts as yet to come


class _Searches(NamedTuple):
    """One in each lane. `x` is the best point so far and `trial` the latest, on the scale of `arma_information`."""

    x: Block
    slope: Block
    best: Block  # a row of `climb`'s ends
    trial: Block
    trial_slope: Block
    found: Block  # the same, for the trial
    step: Block  # from x to the trial
    change: Block  # in the slope, along that step
    direction: Block
    inverse: Block  # of the Hessian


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


@inner
def _try(s: _Searches, w: Work) -> None:
    """Fill in what is found at the trial, and its slope."""
    size = len(s.inverse)
    for i in range(size):
        s.found[i] = pacf_of(s.trial[i])
    value, squares, reach = evaluate(s.found, w)
    gradient(s.found, squares, reach, w, s.trial_slope)
    for i in range(size):
        s.trial_slope[i] *= stretch(s.trial[i])
        value += 0.0 * s.trial_slope[i]  # a point without a gradient is no use
    s.found[size], s.found[size + 1] = value, squares
    for j in range(w.columns - 1):
        s.found[size + 2 + j] = w.vectors[SOLUTION, w.r + j]


@inner
def _next_step(s: _Searches, fresh: Mask, tolerance: float) -> Mask:
    """Move to the trial and step on if it gained enough, or else retreat. Returns where too little is left to gain."""
    size = len(s.inverse)
    descent, gain = dot(s.slope, s.step, size), s.best[size] - s.found[size]
    moved = ~fresh & (gain >= -_ARMIJO * descent)
    taken = fresh | moved
    for i in range(len(s.best)):
        s.best[i] = where(taken, s.found[i], s.best[i])
    for i in range(size):
        s.change[i] = s.trial_slope[i] - s.slope[i]
        s.x[i], s.slope[i] = where(taken, s.trial[i], s.x[i]), where(taken, s.trial_slope[i], s.slope[i])
    _update(s.inverse, s.step, s.change, moved, s.direction)
    longest, promise = splat(_LONGEST_STEP), splat(0.0)
    for i in range(size):
        s.direction[i] = along = -dot(s.inverse[i], s.slope, size)
        longest = where(abs(along) > longest, abs(along), longest)
        promise -= 0.5 * along * s.slope[i]
    retreat = 0.5 * descent / (gain + descent)  # the minimum of the parabola along the failed step
    retreat = where(retreat > _SHORTEST_RETREAT, retreat, _SHORTEST_RETREAT)
    for i in range(size):
        s.step[i] = where(taken, s.direction[i] * (_LONGEST_STEP / longest), retreat * s.step[i])
    promise += where(moved, _STILL_TO_GAIN * gain, tolerance)  # so a start alone never ends a search
    return where(taken, promise, -descent) < tolerance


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
    size, outputs = start.shape[1], ends.shape[1]
    w, v = workspace(data.shape[2], orders, data.shape[1], constant, room), zeros((9, outputs))
    s = _Searches(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], zeros((size, size)))
    jobs, held = integers((WIDTH,)), integers((WIDTH,))  # each lane's start and data set, counted from 1; 0 is none
    following, used, limit = 0, splat(0.0), 200 + 100 * size
    while True:
        busy = False
        for i in range(WIDTH):
            if not jobs[i] and following < len(start):
                row, here = following // (len(start) // len(data)), only(i)
                if held[i] != row + 1:
                    load_lane(data, row, i, room, w)
                for j in range(size):
                    s.trial[j] = where(here, x_of(splat(start[following, j])), s.trial[j])
                    for k in range(size):
                        s.inverse[j, k] = where(here, curvature[following, j, k], s.inverse[j, k])
                following += 1
                jobs[i], held[i], used = following, row + 1, where(here, 0.0, used)
            busy |= jobs[i] > 0
        if not busy:
            return
        _try(s, w)
        converged = _next_step(s, used == 0.0, tolerance)
        used += 1.0
        given_up = (used >= limit) | ~(s.best[size] == s.best[size])  # or NaN
        outcome = where(converged, used, where(given_up, -used, 0.0))
        for i in range(size):
            s.trial[i] = where(converged | given_up, 0.0, s.x[i] + s.step[i])
        for i in range(WIDTH):
            if jobs[i] and lane(outcome, i):
                for j in range(outputs):
                    ends[jobs[i] - 1, j] = lane(s.best[j], i)
                evaluations[jobs[i] - 1], jobs[i] = lane(outcome, i), 0
