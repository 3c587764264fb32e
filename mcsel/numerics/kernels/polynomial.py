"""Polynomial regressions of every degree at once, through orthogonal polynomials.

The two fitting kernels fill `z` (replications, degree + 2, 2): row j holds the coordinates of y and of the true
mean on the j-th orthonormal polynomial, and the last row the norms of what remains of them.
Row j of `recurrence` (replications, degree + 2, 3) holds alpha and beta, where
beta(j + 1) q(j + 1) = (u - alpha(j)) q(j) - beta(j) q(j - 1). Its last row turns x into u: see `_standardised`.
"""

import math

from numpy import uint64

from mcsel.numerics.kernels.compile import (
    Flat,
    In1,
    In2,
    In3,
    Index,
    Index2,
    Out1,
    Out2,
    Out3,
    inner,
    kernel,
    scalar_kernel,
)
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, over, scatter, some, splat, sqrt, where, zeros
from mcsel.numerics.kernels.linalg import dot, subtract
from mcsel.numerics.kernels.subsets import left_out_error, press
from mcsel.numerics.kernels.vectors import ramp
from mcsel.numerics.kernels.vectors import total as total_of

Sums = tuple[Lanes, Lanes, Lanes]

LONG = 1024  # observations, from which eight data sets no longer fit in the cache, so one is spread over the lanes
_SPANNED = 1e-26  # a polynomial with less of its sum of squares outside the earlier ones adds nothing
_PIECE = 1024  # values that stay in the cache over all the powers


@inner
def _pooled(sums: Lanes, spread: bool) -> Lanes:
    return splat(total_of(sums)) if spread else sums


@inner
def _from_first(values: In2, first: Lanes, r: int, spread: bool, out: Block) -> None:
    """The values less `first`. The spare lanes of a data set that is spread get 0."""
    if not spread:
        for t in range(len(out)):
            out[t] = gather(values, (r, t)) - first
        return
    row = values[r]
    for t in range(len(out)):
        out[t] = gather(row, (t * WIDTH,)) - first
    out[len(out) - 1] *= _present(len(row), spread)


@inner
def _present(n: int, spread: bool) -> Lanes:
    """1 in the lanes that hold an observation at the last place, and otherwise 0."""
    return where(ramp() <= ((n - 1) % WIDTH if spread else WIDTH), 1.0, 0.0)


@inner
def _load(
    x: In2, y: In2, mean: In2, r: int, spread: bool, u: Block, residual: Block, signal: Block, recurrence: Out3
) -> None:
    """x centred and of unit length; y and its mean measured from y's first value."""
    n, places = x.shape[1], len(u)
    x0, y0 = (splat(x[r, 0]), splat(y[r, 0])) if spread else (gather(x, (r, 0)), gather(y, (r, 0)))
    _from_first(x, x0, r, spread, u)
    _from_first(y, y0, r, spread, residual)
    _from_first(mean, y0, r, spread, signal)
    total = splat(0.0)
    for t in range(places):
        total += u[t]
    centre = _pooled(total, spread) / n
    for t in range(places):
        u[t] -= centre
    u[places - 1] *= _present(n, spread)
    scale = 1.0 / sqrt(_pooled(dot(u, u, places), spread))
    for t in range(places):
        u[t] *= scale
    last = recurrence.shape[1] - 1
    scatter(recurrence, (r, last, 0), x0)
    scatter(recurrence, (r, last, 1), centre)
    scatter(recurrence, (r, last, 2), scale)


@inner
def _store_remainders(residual: Block, signal: Block, r: int, spread: bool, z: Out3) -> None:
    scatter(z, (r, z.shape[1] - 1, 0), sqrt(_pooled(dot(residual, residual, len(residual)), spread)))
    scatter(z, (r, z.shape[1] - 1, 1), sqrt(_pooled(dot(signal, signal, len(signal)), spread)))


@inner
def _next_polynomial(u: Block, previous: Block, current: Block, alpha: Lanes, beta_squared: Lanes) -> Sums:
    """Overwrite `previous` with the next monic polynomial p, and give the sums of u p^2, p^2 and p."""
    moment = square = total = splat(0.0)
    for t in range(len(u)):
        p = (u[t] - alpha) * current[t] - beta_squared * previous[t]
        previous[t] = p
        moment += p * p * u[t]
        square += p * p
        total += p
    return moment, square, total


@kernel
def stieltjes(x: In2, y: In2, mean: In2, z: Out3, recurrence: Out3, drift: Out1) -> None:
    """The three-term recurrence of the monic polynomials. `drift` tells how much orthogonality it lost.

    A data set that is spread writes its answer to the next seven rows too, which their own turns put right.
    """
    n = y.shape[1]
    spread = n >= LONG
    places = -(-n // WIDTH) if spread else n
    u, residual, signal = zeros((places,)), zeros((places,)), zeros((places,))
    previous, current = zeros((places,)), zeros((places,))
    for r in range(0, len(y), 1 if spread else WIDTH):
        _load(x, y, mean, r, spread, u, residual, signal, recurrence)
        along_y = along_mean = moment = lost = splat(0.0)
        square, last_square = splat(n), splat(1.0)
        for t in range(places):
            previous[t], current[t] = 0.0, 1.0
            along_y += residual[t]
            along_mean += signal[t]
            moment += u[t]
        current[places - 1] = _present(n, spread)
        for degree in range(z.shape[1] - 1):
            along_y, along_mean, inverse = _pooled(along_y, spread), _pooled(along_mean, spread), 1.0 / square
            alpha, beta_squared, scale = _pooled(moment, spread) * inverse, square / last_square, sqrt(inverse)
            scatter(z, (r, degree, 0), along_y * scale)
            scatter(z, (r, degree, 1), along_mean * scale)
            scatter(recurrence, (r, degree, 0), alpha)
            scatter(recurrence, (r, degree, 1), sqrt(beta_squared))
            cy, cm, last_square = along_y * inverse, along_mean * inverse, square
            moment, square, total = _next_polynomial(u, previous, current, alpha, beta_squared)
            previous, current, square = current, previous, _pooled(square, spread)
            along_y = along_mean = splat(0.0)
            for t in range(places):  # a loop of its own, since one would need more registers than AVX2 has
                e, s = residual[t] - cy * previous[t], signal[t] - cm * previous[t]
                residual[t], signal[t] = e, s
                along_y += current[t] * e
                along_mean += current[t] * s
            if degree < z.shape[1] - 2:  # each polynomial should be orthogonal to the constant
                lost += abs(_pooled(total, spread)) / sqrt(square)
        _store_remainders(residual, signal, r, spread, z)
        scatter(drift, (r,), lost)


@kernel
def arnoldi(x: In2, y: In2, mean: In2, z: Out3, recurrence: Out3, loo: Out2, rank: Out1) -> None:
    """Orthogonalise each polynomial twice against all before it. `rank` counts those that x supports.

    `loo` (replications, degree + 1) gets the sums of squared leave-one-out errors, unless it is empty.
    """
    n, size = y.shape[1], z.shape[1] - 1
    u, residual, signal = zeros((n,)), zeros((n,)), zeros((n,))
    polynomials, leverage = zeros((size, n)), zeros((n if loo.size else 0,))
    for r in range(0, len(y), WIDTH):
        _load(x, y, mean, r, False, u, residual, signal, recurrence)
        found = splat(0.0)
        for degree in range(size):
            q = polynomials[degree]
            for t in range(n):
                q[t] = u[t] * polynomials[degree - 1, t] if degree else splat(1.0)
            before = dot(q, q, n)
            if degree:
                scatter(recurrence, (r, degree - 1, 0), dot(q, polynomials[degree - 1], n))
            for _ in range(2):
                for j in range(degree):
                    subtract(q, dot(q, polynomials[j], n), polynomials[j], n)
            after = dot(q, q, n)
            scale = where(after > _SPANNED * before, 1.0 / sqrt(after), math.nan)
            found += where(scale > 0.0, 1.0, 0.0)
            scatter(recurrence, (r, degree, 1), 1.0 / scale)
            for t in range(n):
                q[t] = where(scale > 0.0, q[t] * scale, 0.0)
            for column, target in enumerate((residual, signal)):
                along = dot(q, target, n)
                subtract(target, along, q, n)
                scatter(z, (r, degree, column), along)
            if loo.size:
                for t in range(n):
                    leverage[t] = q[t] * q[t] + (leverage[t] if degree else splat(0.0))
                scatter(loo, (r, degree), press(residual, leverage, n))
        _store_remainders(residual, signal, r, False, z)
        scatter(rank, (r,), found)


@inner
def _standardised(recurrence: In3, x: In2, r: int, u: Block, previous: Block, current: Block) -> None:
    """x as u, and the recurrence at its start."""
    last = recurrence.shape[1] - 1
    origin, centre = gather(recurrence, (r, last, 0)), gather(recurrence, (r, last, 1))
    scale = gather(recurrence, (r, last, 2))
    for t in range(len(u)):
        u[t] = (gather(x, (r, t)) - origin - centre) * scale
        previous[t], current[t] = 0.0, 1.0


@inner
def _advance(alpha: Lanes, beta: Lanes, scale: Lanes, t: int, u: Block, previous: Block, current: Block) -> Lanes:
    """The next orthonormal polynomial at point t."""
    q = current[t] * scale
    previous[t], current[t] = q, (u[t] - alpha) * q - beta * previous[t]
    return q


@kernel
def errors(recurrence: In3, z: In3, origin: In1, x: In2, y: In2, leave_one_out: bool, out: Out2) -> None:
    """Each degree's sum of squared errors at these points, which are the fitted ones if `leave_one_out`."""
    n = x.shape[1]
    u, previous, current, residual, leverage = zeros((n,)), zeros((n,)), zeros((n,)), zeros((n,)), zeros((n,))
    for r in range(0, len(x), WIDTH):
        _standardised(recurrence, x, r, u, previous, current)
        level = gather(origin, (r,))
        for t in range(n):
            residual[t], leverage[t] = gather(y, (r, t)) - level, 0.0
        for degree in range(out.shape[1]):
            alpha, beta = gather(recurrence, (r, degree, 0)), gather(recurrence, (r, degree, 1))
            scale, along = 1.0 / beta, gather(z, (r, degree, 0))
            total = splat(0.0)
            for t in range(n):  # in one pass, so that the recurrence runs while a division is under way
                q = _advance(alpha, beta, scale, t, u, previous, current)
                residual[t] -= along * q
                if leave_one_out:
                    leverage[t] += q * q
                    error = left_out_error(residual[t], leverage[t])
                    total += error * error
            scatter(out, (r, degree), total if leave_one_out else dot(residual, residual, n))


@kernel
def values(recurrence: In3, z: In3, origin: In1, degrees: In1, x: In2, out: Out2) -> None:
    """The fit of each replication's own degree."""
    n = x.shape[1]
    u, previous, current, total = zeros((n,)), zeros((n,)), zeros((n,)), zeros((n,))
    for r in range(0, len(x), WIDTH):
        _standardised(recurrence, x, r, u, previous, current)
        for degree in range(z.shape[1] - 1):
            wanted = gather(degrees, (r,)) >= degree
            if not some(wanted):
                break
            alpha, beta = gather(recurrence, (r, degree, 0)), gather(recurrence, (r, degree, 1))
            scale, along = 1.0 / beta, gather(z, (r, degree, 0))
            for t in range(n):
                q = _advance(alpha, beta, scale, t, u, previous, current)
                total[t] = where(wanted, total[t] + along * q, total[t])
        level = gather(origin, (r,))
        for t in range(n):
            scatter(out, (r, t), total[t] + level)
            total[t] = 0.0


@inner
def _load_in_order(x: In2, y: In2, order: Index2, r: int, room: Flat) -> None:
    """Each lane has its own order, so the two rows of `room` are written one number at a time."""
    n = x.shape[1]
    for i in range(WIDTH):
        own = min(r + i, len(x) - 1)
        for t in range(n):
            row = uint64(order[own, t])
            room[uint64(t * WIDTH + i)] = x[own, row]
            room[uint64((n + t) * WIDTH + i)] = y[own, row]


@kernel
def held_out(recurrence: In3, x: In2, y: In2, order: Index2, edges: Index, room: Flat, out: Out3, drift: Out2) -> None:
    """out[r, f, d] is the squared error in fold f of degree d's fit to the other rows, by their own recurrence."""
    n, size, last = x.shape[1], out.shape[2], recurrence.shape[1] - 1
    data, u, residual = over(room, (2, n)), zeros((n,)), zeros((n,))
    previous, current = zeros((n,)), zeros((n,))
    for r in range(0, len(x), WIDTH):
        _load_in_order(x, y, order, r, room)
        origin, centre = gather(recurrence, (r, last, 0)), gather(recurrence, (r, last, 1))
        scale, level = gather(recurrence, (r, last, 2)), gather(y, (r, 0))
        for t in range(n):
            data[0, t], data[1, t] = (data[0, t] - origin - centre) * scale, data[1, t] - level
        for fold in range(len(edges) - 1):
            end = edges[fold + 1]
            training = n - (end - edges[fold])
            for t in range(n):  # turned round, so that the fold comes last
                row = t + end if t + end < n else t + end - n
                u[t], residual[t], previous[t], current[t] = data[0, row], data[1, row], 0.0, 1.0
            along = moment = lost = splat(0.0)
            square, last_square = splat(training), splat(1.0)
            for t in range(training):
                along += residual[t]
                moment += u[t]
            for degree in range(size):
                inverse = 1.0 / square
                alpha, beta_squared, coefficient = moment * inverse, square / last_square, along * inverse
                along, error, last_square = splat(0.0), splat(0.0), square
                for t in range(training, n):
                    previous[t] = (u[t] - alpha) * current[t] - beta_squared * previous[t]
                    residual[t] -= coefficient * current[t]
                    error += residual[t] * residual[t]
                scatter(out, (r, fold, degree), error)
                if degree == size - 1:
                    break
                moment, square, total = _next_polynomial(u[:training], previous, current, alpha, beta_squared)
                for t in range(training):
                    residual[t] -= coefficient * current[t]
                    along += previous[t] * residual[t]
                previous, current = current, previous
                lost += abs(total) / sqrt(square)
            scatter(drift, (r, fold), lost)


@scalar_kernel
def horner(coefficients: Flat, x: Flat, out: Flat) -> None:
    for start in range(0, len(x), _PIECE):
        piece, value = x[start : start + _PIECE], out[start : start + _PIECE]
        for t in range(len(piece)):
            value[t] = 0.0
        for coefficient in coefficients[::-1]:
            for t in range(len(piece)):
                value[t] = value[t] * piece[t] + coefficient
