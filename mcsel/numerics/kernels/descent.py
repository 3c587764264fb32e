"""The elastic net, SCAD and MCP on a grid, by coordinate descent with warm starts (Breheny and Huang 2011).

It minimises |y - X b|² / 2 + Σ P(|b|) + λ (1 - r) w b² / 2. With l = λ r w, the derivative of P is l up to `knee` l,
and falls in a line to 0 at `gamma` l. So `knee` is 1 for SCAD, 0 for MCP and infinite for the elastic net.

The order of the updates decides which local minimum is found: the columns that have ever had a slope until they
settle, then those that the strong rule suspects, then the rest. Descent crawls when columns are correlated, so
once a sweep leaves every slope on its piece of the penalty, a Newton step goes to the minimum on those pieces.
"""

import math
from typing import NamedTuple

from mcsel.numerics.kernels.compile import inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, splat
from mcsel.numerics.kernels.lasso import TOLERANCE, Problem, house
from mcsel.numerics.kernels.plain_arrays import Matrices, Matrix, Places, Table, Vector, floats, integers
from mcsel.numerics.kernels.vectors import (
    add_multiple,
    along,
    clear,
    load,
    set_multiple,
    store,
    subtract_rows,
    total,
)

_USED, _SUSPECT, _REST = 0, 1, 2
_PATIENCE = 2000  # sweeps at one λ after which the tolerance grows tenfold, as nearly equal columns need
_MOST_SWEEPS = 7 * _PATIENCE
_MOST_NEWTON = 1024  # slopes in a Newton step, which bounds its memory
_SWEEP_EFFORT = 48  # a Newton step on k slopes waits for k² / (this times the columns' length) sweeps
_OVERDUE = 32  # sweeps after which Newton steps wait no longer for the slopes to keep to their pieces
_LOST_PIVOT = 1e-12


class _Penalty(NamedTuple):
    """At one λ, for a weight of 1."""

    l1: float  # λ r
    l2: float  # λ (1 - r)
    knee: float
    gamma: float


class _Fit(NamedTuple):
    slopes: Vector
    residuals: Vector
    gradients: Vector  # each column's, when it was last swept
    groups: Places  # each column's: _USED, _SUSPECT or _REST
    listed: Places  # the columns of the group that is being swept
    active: Places  # those of them that have a slope


class _Hessian(NamedTuple):
    """Room for Newton steps. Columns' inner products are kept from one step to the next."""

    products: Matrix
    slots: Places  # each column's place in `products`, or -1
    owners: Places  # each place's column
    factor: Matrix
    work: Matrix


@inner
def _piece(size: float, l1: float, knee: float, gamma: float) -> tuple[float, float, float, float]:
    """The ends of the penalty's piece that holds `size`, where its derivative is `pull - bend * size`; then those."""
    if l1 == 0.0:
        return -math.inf, math.inf, 0.0, 0.0
    if size < knee * l1:
        return 0.0, knee * l1, l1, 0.0
    if size < gamma * l1:
        bend = 1.0 / (gamma - knee)
        return knee * l1, gamma * l1, gamma * l1 * bend, bend
    return gamma * l1, math.inf, 0.0, 0.0


@inner
def _threshold(z: float, curvature: float, l1: float, knee: float, gamma: float) -> float:
    """The b that minimises curvature b² / 2 - z b + P(|b|)."""
    if not abs(z) > l1 + TOLERANCE:
        return 0.0
    size = (abs(z) - l1) / curvature
    if size > knee * l1:
        bend = 1.0 / (gamma - knee)
        size = min((abs(z) - gamma * l1 * bend) / (curvature - bend), abs(z) / curvature)
    return math.copysign(size, z)


@inner
def _remember(problem: Problem, active: Places, size: int, hessian: _Hessian, cached: int) -> int:
    """Have the active columns' inner products in `hessian`. Takes and gives the number of slots in use."""
    columns, products, slots, owners = problem.columns, hessian.products, hessian.slots, hessian.owners
    fresh = 0
    for i in range(size):
        fresh += slots[active[i]] < 0
    if cached + fresh > len(products):
        for i in range(cached):
            slots[owners[i]] = -1
        cached = 0
    for i in range(size):
        j = active[i]
        if slots[j] < 0:
            slots[j], owners[cached] = cached, j
            for c in range(cached + 1):
                products[c, cached] = products[cached, c] = along(columns, problem.gram, owners[c], columns[j])
            cached += 1
    return cached


@inner
def _newton(problem: Problem, penalty: _Penalty, fit: _Fit, size: int, hessian: _Hessian) -> int:
    """Move towards the minimum on the slopes' present pieces. Gives the place of one that meets an end first, or -1.

    A slope that would make the Hessian singular or indefinite is held still, so the objective always falls.
    """
    columns, gram, weights = problem.columns, problem.gram, problem.weights
    l1, l2, knee, gamma = penalty
    slopes, residuals, active = fit.slopes, fit.residuals, fit.active
    slots, factor, work = hessian.slots, hessian.factor, hessian.work
    above, move, inverse_pivots = work[0], work[1], work[2]
    for i in range(size):  # Cholesky's factor, with the gradient carried along as one more column
        j, row, start = active[i], factor[i], i - i % WIDTH
        _, _, pull, bend = _piece(abs(slopes[j]), l1 * weights[j], knee, gamma)
        extra, products = l2 * weights[j] - bend, hessian.products[slots[j]]
        for c in range(start, size):
            row[c] = products[slots[active[c]]]
        store(row, size, 0.0)
        row[i] += extra
        row[size] = along(columns, gram, j, residuals) - math.copysign(pull, slopes[j]) - extra * slopes[j]
        for c in range(i):
            above[c] = factor[c, i]
        subtract_rows(row, above, factor, i, start, size + 1)
        inverse_pivots[i] = 1.0 / math.sqrt(row[i]) if row[i] > _LOST_PIVOT * products[slots[j]] else 0.0
        for c in range(start, size + 1, WIDTH):
            store(row, c, inverse_pivots[i] * load(row, c))
    clear(move, 0, size + WIDTH)
    share, stopped, end = 1.0, -1, 0.0
    for i in range(size - 1, -1, -1):
        j, known = active[i], splat(0.0)
        for c in range(i - i % WIDTH, size, WIDTH):
            known += load(factor[i], c) * load(move, c)
        move[i] = (factor[i, size] - total(known)) * inverse_pivots[i]
        low, high, _, _ = _piece(abs(slopes[j]), l1 * weights[j], knee, gamma)
        edge = high if move[i] * slopes[j] > 0.0 else low
        if abs(edge - abs(slopes[j])) < share * abs(move[i]):
            share, stopped, end = abs((edge - abs(slopes[j])) / move[i]), i, math.copysign(edge, slopes[j])
    for i in range(size):
        j = active[i]
        slopes[j] = end if i == stopped else slopes[j] + share * move[i]
        add_multiple(residuals, -share * move[i], columns[j], len(residuals))
    return stopped


@inner
def _sweep(problem: Problem, penalty: _Penalty, fit: _Fit, count: int) -> tuple[float, int, bool]:
    """Update the `count` listed slopes in turn.

    Gives the largest change in the fit, how many of them are now active, and whether all stayed on their pieces.
    """
    columns, gram, norms, weights, _ = problem
    l1, l2, knee, gamma = penalty
    slopes, residuals, gradients, _, listed, active = fit
    change, size, steady = 0.0, 0, True
    for i in range(count):
        j = listed[i]
        old, bound, square = slopes[j], l1 * weights[j], norms[j] * norms[j]
        gradients[j] = along(columns, gram, j, residuals)
        new = _threshold(gradients[j] + square * old, square + l2 * weights[j], bound, knee, gamma)
        if new != old:
            add_multiple(residuals, old - new, columns[j], len(residuals))
            slopes[j] = new
            change = max(change, abs(new - old) * norms[j])
            low, high, _, _ = _piece(abs(old), bound, knee, gamma)
            steady &= old * new > 0.0 and low <= abs(new) <= high
        if new != 0.0:
            active[size] = j
            size += 1
    return change, size, steady


@inner
def _settle(problem: Problem, penalty: _Penalty, fit: _Fit, hessian: _Hessian, cached: int) -> tuple[bool, int]:
    """Descend at one λ. Gives whether the slopes settled, and what `cached` has become, as in `_remember`."""
    groups, listed, active = fit.groups, fit.listed, fit.active
    group, group_listed = _USED, -1
    count = sweeps = effort = 0
    while group <= _REST and sweeps < _MOST_SWEEPS:
        if group != group_listed:
            group_listed, count = group, 0
            for j in range(len(groups)):
                listed[count] = j
                count += groups[j] == group
        change, size, steady = _sweep(problem, penalty, fit, count)
        sweeps += 1
        if group != _USED:
            for i in range(size):
                groups[active[i]] = _USED
            group = _USED if size else group + 1
            continue
        if change < 2 * TOLERANCE * 10.0 ** (sweeps // _PATIENCE):
            group += 1
            continue
        effort += _SWEEP_EFFORT * len(fit.residuals)
        if not (steady or sweeps % _OVERDUE == 0) or size * size > effort or size > len(hessian.factor):
            continue
        cached, effort = _remember(problem, active, size, hessian, cached), 0
        while True:  # without each slope that stops at an end, since a sweep might only push it back
            stopped = _newton(problem, penalty, fit, size, hessian)
            if stopped < 0 or sweeps < _OVERDUE:
                break
            size -= 1
            active[stopped] = active[size]
    return group > _REST, cached


@kernel
def descent_path(
    columns: Matrices,
    gram: bool,
    norms: Matrix,
    weights: Matrix,
    grids: Matrix,
    l1_ratio: float,
    knee: float,
    gamma: float,
    enough: int,
    terms: Table,
    out: Matrices,
) -> None:
    """As `lasso_path`. At a λ where the descent doesn't settle, the slopes are NaN."""
    p, length = weights.shape[1], columns.shape[2]
    most = min(p, _MOST_NEWTON)
    width = most - most % WIDTH + 2 * WIDTH
    hessian = _Hessian(floats((most, width)), integers((p,)), integers((p,)), floats((most, width)), floats((3, width)))
    slopes, residuals, gradients, groups = floats((p,)), floats((length,)), floats((p,)), integers((p,))
    fit = _Fit(slopes, residuals, gradients, groups, integers((p,)), integers((p,)))
    slots, homes = hessian.slots, integers((p,))
    steepness = gamma / (gamma - knee - 1.0) if knee < gamma else 1.0  # of a gradient in λ, by the strong rule
    for r in range(len(columns)):
        weight, grid = weights[r], grids[r]
        problem = Problem(columns[r], gram, norms[r], weight, grid)
        set_multiple(residuals, 1.0, columns[r, p], length)
        cached = kept = 0
        for j in range(p):
            slopes[j] = gradients[j] = 0.0
            slots[j] = homes[j] = -1
            groups[j] = _REST if weight[j] else _USED
        for step in range(len(grid)):
            if not grid[step] >= 0.0:
                break
            penalty = _Penalty(grid[step] * l1_ratio, grid[step] * (1.0 - l1_ratio), knee, gamma)
            cut = penalty.l1 - steepness * l1_ratio * (grid[max(step - 1, 0)] - grid[step])
            for j in range(p):
                if groups[j] == _REST and abs(gradients[j]) > cut * weight[j]:
                    groups[j] = _SUSPECT
            settled, cached = _settle(problem, penalty, fit, hessian, cached)
            size = 0
            for j in range(p):
                if groups[j] == _USED:
                    size += slopes[j] != 0.0
                    kept = house(j, homes, terms[r], out[r], kept)
                    out[r, homes[j], step] = slopes[j] if settled else math.nan
            if size > enough:
                break
