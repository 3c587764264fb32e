"""Logistic and Poisson fits by Newton's method.

Let a Newton step change the predictor by d, in rows with residuals e and weights w. Then e - w d is orthogonal to
every column. If it keeps the signs of e wherever y is at an end of its range, as it does if no d there reaches 1, then
no direction separates the outcomes, and the maximum is finite. It is also feasible in the dual problem, which bounds
the least deviance from below. Under separation no step passes this test, and the deviance nears its infimum
geometrically.
"""

import math

from mcsel.numerics.kernels.compile import Flags2, In2, In3, Index2, IndexOut1, Out1, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.glm_steps import (
    CHANGE,
    LEVERAGE,
    PREDICTOR,
    RESIDUAL,
    WEIGHT,
    Y,
    advance,
    combine,
    extent,
    information,
    leverages,
    sweep,
    times,
)
from mcsel.numerics.kernels.lanes import WIDTH
from mcsel.numerics.kernels.plain_arrays import Matrices, Matrix, Places, Vector, floats, integers
from mcsel.numerics.kernels.vectors import clear, inner_products, load, store

FITTED, SEPARATED, UNCONVERGED, BOUNDED, COLLINEAR = range(5)  # a fit's status
BOUND, DEVIANCE, COEFFICIENTS, COVARIANCE, EVERY_DIGIT = range(5)  # what is wanted of it, each more than the one before
SOURCE, MODEL, START, TOGGLED = range(4)  # the rows of `jobs`
_BETA, _SCORE, _STEP, _PIVOTS = range(4)  # and of `small`

_MAX_STEPS, _MAX_FIRTH_STEPS, _MAX_HALVINGS = 200, 2000, 60
_ERROR, _LEAST_ERROR = 1e-12, 1e-22  # of the deviance, relative to it; the second is for EVERY_DIGIT
_LAST_REACH = 1e-3  # so the covariance is good to that share, at least
_FIRTH_DECREMENT = 1e-17
_NEAR_INFIMUM = 1e-9
_EXACT = 1e-6  # a separated fit with less deviance has none at the limit
_FINITE_PUSH = 0.9  # short of 1, for rounding
_SAFE_REACH = 1.5  # a step that moves no predictor by more is sure to lower the deviance
_SAFE_FIRTH_REACH = 0.1
_POOR_START = 8.0  # the reach of its first step
_STALE = 0.2  # the information serves until a predictor has moved this far
_ALL_RIGHT = 1.38  # a binomial deviance below 2 log 2 has every row on its own side


@inner
def _direction(x: Matrix, which: Places, size: int, n: int, inverse: Matrix, work: Matrix, small: Matrix) -> float:
    """Newton's step, and its change to the predictor. Gives the fall in deviance that it promises."""
    inner_products(x, which, size, work[RESIDUAL], n, small[_SCORE])
    decrement = times(inverse, size, small[_SCORE], small[_STEP])
    combine(x, which, size, small[_STEP], n, work[CHANGE])
    return decrement


@inner
def _take(step: float, size: int, small: Matrix) -> None:
    for j in range(size):
        small[_BETA, j] += step * small[_STEP, j]


@inner
def _newton(
    x: Matrix, outcome: Matrix, which: Places, size: int, n: int, binomial: bool, wanted: int, warm: bool,
    inverse: Matrix, work: Matrix, small: Matrix,
) -> tuple[int, float, int]:  # fmt: skip
    """The status, the deviance, and any column that is lost at the start.

    `reach` is the most that a whole step changes a predictor, and `drift` bounds how far one has moved since the
    information was worked out. `step` is the share of the step to try, of which the predictor has `taken` some.
    """
    deviance, drift, finite, lost = math.inf, math.inf, False, -1
    step, taken, reach, failures, steps = 0.0, 0.0, 0.0, 0, 0
    while steps < _MAX_STEPS and failures < _MAX_HALVINGS:
        trial = advance(outcome, n, binomial, step - taken, work)
        if step * reach > _SAFE_REACH and not trial <= deviance:
            taken, step = step, min(step / 2, math.log(1.0 + reach) / reach)
            failures += 1
            continue
        _take(step, size, small)
        deviance, drift = trial, drift + step * reach
        if binomial and wanted < COEFFICIENTS and deviance < _ALL_RIGHT and steps:
            return SEPARATED, 0.0, -1
        if drift > _STALE or wanted >= COVARIANCE:
            information(x, which, size, n, work, inverse)
            drift, lost = 0.0, sweep(inverse, size, small[_PIVOTS])
        decrement = _direction(x, which, size, n, inverse, work, small)
        reach, push = extent(outcome, n, binomial, work)
        if steps == 0 and (lost >= 0 or (warm and not reach < _POOR_START)):
            return UNCONVERGED, deviance, lost
        proper = drift == 0.0 and lost < 0
        finite = finite or (proper and push < _FINITE_PUSH)
        error = decrement * (reach + drift) / (1.0 + deviance)
        if finite and reach < _LAST_REACH and error < (_LEAST_ERROR if wanted == EVERY_DIGIT else _ERROR):
            _take(1.0, size, small)
            return FITTED, max(deviance - decrement, 0.0), -1
        if wanted == BOUND and proper and reach < _FINITE_PUSH:
            _take(1.0, size, small)
            return BOUNDED, deviance - decrement * (1.0 + reach * (1.0 + 2.0 * reach) / 3.0), -1
        near = _NEAR_INFIMUM + (0.01 * small[_PIVOTS, lost] if lost >= 0 else 0.0)
        if not finite and decrement < near:
            return SEPARATED, deviance - 2.0 * decrement if deviance > _EXACT + 10 * near else 0.0, -1
        step, taken, failures, steps = 1.0, 0.0, 0, steps + 1
    return (SEPARATED, 0.0, -1) if binomial and deviance < _ALL_RIGHT else (UNCONVERGED, deviance, -1)


@inner
def _firth(
    x: Matrix, outcome: Matrix, which: Places, size: int, n: int, binomial: bool,
    inverse: Matrix, other: Matrix, work: Matrix, small: Matrix,
) -> tuple[int, float, int]:  # fmt: skip
    """As `_newton`, with Jeffreys' penalty. The weights of its steps bound the curvature, so none overshoots."""
    penalised = deviance = before = math.inf
    step, taken, reach = 0.0, 0.0, 0.0
    for steps in range(_MAX_FIRTH_STEPS):
        trial = deviance = advance(outcome, n, binomial, step - taken, work)
        information(x, which, size, n, work, inverse)
        lost = sweep(inverse, size, small[_PIVOTS])
        if steps == 0 and lost >= 0:
            return UNCONVERGED, deviance, lost
        for j in range(size):
            trial -= math.log(small[_PIVOTS, j])
        if step * reach > _SAFE_FIRTH_REACH and (lost >= 0 or not trial <= penalised):
            taken, step = step, min(step / 2, math.log(1.0 + reach) / reach)
            continue
        _take(step, size, small)
        leverages(x, which, size, inverse, n, work)
        for t in range(0, n, WIDTH):
            weight, residual = load(work[WEIGHT], t), load(work[RESIDUAL], t)
            leverage = weight * load(work[LEVERAGE], t)
            if binomial:
                store(work[WEIGHT], t, weight + leverage * weight)
                residual += leverage * (residual - load(outcome[Y], t))
            store(work[RESIDUAL], t, residual + 0.5 * leverage)
        if binomial:
            information(x, which, size, n, work, other)
            sweep(other, size, small[_PIVOTS])
        decrement = _direction(x, which, size, n, other if binomial else inverse, work, small)
        reach = extent(outcome, n, binomial, work)[0]
        if decrement < _FIRTH_DECREMENT or before <= decrement < _NEAR_INFIMUM:  # or rounding has stopped its fall
            return FITTED, deviance, -1
        penalised, before, step, taken = trial, decrement, 1.0, 0.0
    return UNCONVERGED, deviance, -1


@inner
def _project(start: Vector, guide: In2, which: Places, size: int, left: Places, room: Matrix, small: Matrix) -> None:
    """Move the coefficients to make up for those that the model lacks, as a fit with the covariance `guide` would."""
    count, place = 0, 0
    for j in range(len(guide)):
        if place < size and which[place] == j:
            place += 1
        elif guide[j, j] > 0.0:
            left[count], small[_SCORE, count] = j, start[j]
            count += 1
    for i in range(count):
        for j in range(count):
            room[i, j] = guide[left[i], left[j]]
    sweep(room, count, small[_PIVOTS])
    times(room, count, small[_SCORE], small[_STEP])
    for i in range(count):
        for j in range(size):
            small[_BETA, j] -= guide[left[i], which[j]] * small[_STEP, i]


@kernel
def fit(
    x: Matrices, outcomes: Matrices, levels: In2, n: int, constant: bool, binomial: bool, firth: bool,
    jobs: Index2, included: Flags2, starts: Matrix, guides: In3, widest: int, wanted: int,
    deviances: Out1, statuses: IndexOut1, coefficients: Out2, covariances: Out3, spreads: Out1,
) -> None:  # fmt: skip
    """Each job fits a data set with a row of `included`, one term perhaps toggled, from a row of `starts`.

    Column 0 of x is the constant, and `levels` has the predictor that starts a fit if its start is NaN. The coefficient
    of a column that depends on earlier ones is NaN. Outputs with no rows are skipped.
    """
    width = (widest + 3 + WIDTH) // WIDTH * WIDTH
    inverse, other = floats((widest + 1, width)), floats((widest + 1, width))
    work, small = floats((LEVERAGE + 1, x.shape[2])), floats((_PIVOTS + 1, width))
    which, left = integers((widest + 1,)), integers((widest + 1,))
    for job in range(jobs.shape[1]):
        r, model, start = jobs[SOURCE, job], jobs[MODEL, job], starts[jobs[START, job]]
        own, outcome, size, toggled = x[r], outcomes[r], 1 if constant else 0, jobs[TOGGLED, job]
        which[0] = 0
        for j in range(included.shape[1]):
            if included[model, j] != (j == toggled):
                which[size] = j + 1
                size += 1
        warm, collinear = not (firth or math.isnan(start[0])), False
        while True:
            for j in range(size):
                cold = levels[r, 0] if which[j] == 0 else 0.0
                small[_BETA, j] = start[which[j]] if warm else cold
            if warm and len(guides):
                _project(start, guides[r], which, size, left, inverse, small)
            clear(small[_STEP], 0, size)
            clear(work[CHANGE], 0, n)
            combine(own, which, size, small[_BETA], n, work[PREDICTOR])
            if firth:
                status, deviance, lost = _firth(own, outcome, which, size, n, binomial, inverse, other, work, small)
            else:
                status, deviance, lost = _newton(
                    own, outcome, which, size, n, binomial, wanted, warm, inverse, work, small
                )
            # A start far out can pass for separation, and where a separated fit stops depends on where it started.
            if warm and (status == UNCONVERGED or (status == SEPARATED and (deviance > 0.0 or wanted >= COEFFICIENTS))):
                warm = False
            elif lost >= 0:
                if len(coefficients):
                    coefficients[job, which[lost]] = math.nan
                size, collinear = size - 1, True
                for j in range(lost, size):
                    which[j] = which[j + 1]
            else:
                break
        deviances[job], statuses[job] = deviance, COLLINEAR if collinear else status
        for j in range(size if len(coefficients) else 0):
            coefficients[job, which[j]] = small[_BETA, j]
        for j in range(size if len(covariances) and status == FITTED else 0):
            for i in range(size):
                covariances[job, which[j], which[i]] = inverse[j, i]
        if len(spreads):
            spreads[job] = leverages(own, which, size, inverse, n, work)
