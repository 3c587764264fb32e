"""The exact Gaussian likelihood of a regression with ARMA errors, seasonal or not.

Write the errors z as theta(B) u, where a(B) u is white noise e, with any seasonal factors multiplied in. The r values
of u before the sample, r being the longest lag, are v and have the precision matrix P of Gohberg and Semencul.
Filtering from zeros by pi = a / theta gives pi z = e + W v, where W v = pi H(theta) v - H(a) v and H is a
polynomial's Hankel matrix. With M = P + W'W,

    S = min over v and beta of |e|^2 + v'Pv        -loglik = n/2 ln S + ln(|M|/|P|)/2 + constant.

All is polynomial in the coefficients, so nothing blows up at the unit circle. Each column of W is a shift of the
next, plus multiples of pi and of the first unit vector. So M needs no product of matrices: for c = W'pi,
l = W's last row and u = c - |pi|^2/2 (theta1, theta2, ...),

    M[s, t] = M[s + 1, t + 1] + a[r - 1 - s] a[r - 1 - t] - l[s + 1] l[t + 1] + theta[s + 1] u[t] + u[s] theta[t + 1].
"""

import math

from mcsel.numerics.kernels.arma_workspace import (
    ACROSS,
    ADJOINT,
    AR,
    BY_AR,
    BY_MA,
    DATA,
    LAST,
    MA,
    REFLECTIONS,
    SEASONAL,
    SOLUTION,
    TAIL,
    WHITENED,
    WITH_ERRORS,
    WITH_RESIDUALS,
    Work,
    longest,
)
from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.filters import margin
from mcsel.numerics.kernels.lanes import Block, Lanes, log, some, splat, where
from mcsel.numerics.kernels.lattice import step_up
from mcsel.numerics.kernels.linalg import back_substitute, cholesky
from mcsel.numerics.kernels.sparse_lags import (
    COUNT,
    HEAD,
    RUN,
    add_hankel,
    clear,
    divide,
    plus_lags,
    plus_listed_lags,
    plus_multiple,
    plus_products,
    put,
    run_at,
    sum_at_lags,
    sum_at_listed_leads,
)

_FACTORS = 16  # of a determinant, whose product can't underflow
_DEAD = 1e-11  # pi is cut off once its latest values are this small
_LOOK_EVERY = 12  # times, beyond the longest lag, between two looks at them


@inner
def _polynomials(pacf: Block, w: Work) -> None:
    """Multiply out a and theta."""
    first = 0
    for factor in range(4):
        step_up(pacf[first:], w.orders[factor], w.stages[factor])
        first += w.orders[factor]
    for side in range(2):
        order, seasons, product = w.orders[side], w.orders[SEASONAL + side], w.series[side]
        clear(product, 0, w.r + 1)
        for season in range(seasons + 1):
            for i in range(order + 1):
                product[season * w.period + i] += w.stages[side, order, i] * w.stages[SEASONAL + side, seasons, season]


@inner
def _lives_on(pi: Block, end: int, memory: int) -> bool:
    """Whether pi does in some lane. In the others its latest values are set to zero, and so all later ones are."""
    size = splat(0.0)
    for t in range(end - memory, end):
        size += abs(pi[t])
    for t in range(end - memory, end):
        pi[t] = where(size > _DEAD, pi[t], 0.0)
    return some(size > _DEAD)


@inner
def _add_up(level: Lanes, weight: Lanes, x: Block, out: Block, t: int) -> Lanes:
    """Continue the cumulative sum of `weight` times x, which has come to `level`, over the run at t."""
    for s in range(RUN):
        level += weight * x[t + s]
        out[t + s] = level
    return level


@inner
def _sums_by_parts(constant: Lanes, level: Lanes, own: Block, tail: Block, count: int, out: Block) -> None:
    """The sums of the filtered constant with the lags of pi, from pi's `own`: it adds pi up, and ends at `level`."""
    out[0] = 0.5 * (level * level / constant + constant * own[0])
    for lag in range(1, count):
        out[lag] = out[lag - 1] + constant * own[lag] - level * tail[lag - 1]


@inner
def _filter(w: Work) -> int:
    """pi, the filtered columns, their cross products and their sums with pi. Returns the time that pi's lags reach.

    The recursions go a run ahead of the sums, which so never wait for them.
    """
    n, r, columns, memory, first_varying = w.n, w.r, w.columns, longest(w, MA), int(w.constant)
    a, theta, pi, filtered = w.series[AR], w.series[MA], w.series[DATA + 2 * columns], DATA + columns
    for j in range(columns + 1):
        clear(w.sums[j], 0, r + 1)
    for i in range(columns - 1):
        clear(w.normal[r + i], r, r + columns)
    life, reach, next_look, level = n, n, r + _LOOK_EVERY, splat(0.0)
    t = -(-n % RUN) - RUN  # so that the last run ends with the series
    while t < n:
        ahead = t + RUN
        if ahead < life:
            divide(run_at(a, ahead), theta, w.lags[MA], pi, ahead, 1)
            if ahead >= next_look:
                next_look += r + _LOOK_EVERY
                if not _lives_on(pi, ahead + RUN, memory):
                    life, reach = ahead + RUN, min(ahead + RUN + r, n)
                    clear(pi, life, min(life + margin(r), n))
        for j in range(first_varying, columns if ahead < n else 0):
            column = w.series[DATA + j]
            run = plus_listed_lags(run_at(column, ahead), 1.0, a, 1, w.lags[AR], column, ahead, 1)
            divide(run, theta, w.lags[MA], w.series[filtered + j], ahead, 1)
        if w.constant and t < life:
            level = _add_up(level, w.series[DATA, 0], pi, w.series[filtered], t)
        elif w.constant:
            put((level, level, level, level), w.series[filtered], t)
        for j in range(first_varying, columns + 1 if t < reach else 0):
            sum_at_lags(w.sums[j], 0, memory, run_at(w.series[filtered + j], t), pi, t, 1)
        for i in range(columns - 1):
            run = run_at(w.series[filtered + i], t)
            for j in range(i, columns):
                w.normal[r + i, r + j] = plus_products(w.normal[r + i, r + j], run, w.series[filtered + j], t)
        t = ahead
    for s in range(r):
        w.vectors[TAIL, s] = pi[n - 1 - s] if n - 1 - s < life else splat(0.0)
    if w.constant:
        _sums_by_parts(w.series[DATA, 0], level, w.sums[columns], w.vectors[TAIL], memory, w.sums[0])
    return reach


@inner
def _normal_equations(w: Work) -> None:
    """M, bordered by the regressors, and the column for y."""
    r, columns, normal, a, theta = w.r, w.columns, w.normal, w.series[AR], w.series[MA]
    across, last = w.vectors[ACROSS], w.vectors[LAST]
    for j in range(columns + 1):
        clear(across, 0, r)
        add_hankel(1.0, theta, w.lags[MA], w.sums[j], across)
        add_hankel(-1.0, a, w.lags[AR], w.series[DATA + columns + j], across)
        if j < columns:
            for s in range(r):
                normal[s, r + j] = across[s]
    for s in range(r):
        last[s] = -a[w.n + s] if w.n + s <= r else splat(0.0)
        across[s] -= 0.5 * w.sums[columns, 0] * theta[s + 1]
    add_hankel(1.0, theta, w.lags[MA], w.vectors[TAIL], last)
    for s in range(r - 1, -1, -1):
        a_s, last_s, theta_s, u_s = a[r - 1 - s], last[s + 1], theta[s + 1], across[s]
        for t in range(s, r):
            later = normal[s + 1, t + 1] if t + 1 < r else splat(0.0)
            normal[s, t] = later + a_s * a[r - 1 - t] - last_s * last[t + 1] + theta_s * across[t] + u_s * theta[t + 1]


@inner
def _presample(w: Work) -> Lanes:
    """v'Pv. It also adds H(a) v to the filtered y."""
    r, a, v, filtered = w.r, w.series[AR], w.vectors[SOLUTION], w.series[DATA + 2 * w.columns - 1]
    by_ma, by_ar, whitened = w.vectors[BY_MA], w.vectors[BY_AR], w.vectors[WHITENED]
    for s in range(r):
        by_ma[s], by_ar[s], whitened[s] = splat(0.0), splat(0.0), v[s]
    add_hankel(-1.0, w.series[MA], w.lags[MA], v, by_ma)
    add_hankel(1.0, a, w.lags[AR], v, by_ar)
    for i in range(w.lags[AR, COUNT]):
        lag = w.lags[AR, HEAD + i]
        for s in range(lag, r):
            whitened[s] += a[lag] * v[s - lag]
    squares = splat(0.0)
    for s in range(r):
        squares += (whitened[s] - by_ar[s]) * (whitened[s] + by_ar[s])
        if s < w.n:
            filtered[s] += by_ar[s]
    return squares


@inner
def _residuals(reach: int, w: Work) -> Lanes:
    """|e|^2, with e left in place of the filtered y.

    The same pass filters e backwards by 1 / theta, into ADJOINT, and a run later sums that with the lags of z
    and of e, for the gradient.
    """
    k, memory = w.columns - 1, longest(w, MA)
    residuals, pi, adjoint = w.series[DATA + w.columns + k], w.series[DATA + 2 * w.columns], w.series[ADJOINT]
    solution, with_errors, with_residuals = w.vectors[SOLUTION], w.vectors[WITH_ERRORS], w.vectors[WITH_RESIDUALS]
    clear(with_errors, 0, w.r + 1)
    clear(with_residuals, 0, w.r + 1)
    t = w.n
    while t > -RUN:
        ahead = t - RUN
        if t > 0:
            run = run_at(residuals, ahead)
            for j in range(k):
                run = plus_multiple(run, -solution[w.r + j], w.series[DATA + w.columns + j], ahead)
            if ahead < reach:
                run = plus_lags(run, 1.0, w.vectors[BY_MA], 0, memory, pi, ahead, 1)
            put(run, residuals, ahead)
            divide(run, w.series[MA], w.lags[MA], adjoint, ahead, -1)
        run = run_at(residuals, t)
        with_residuals[0] = plus_products(with_residuals[0], run, residuals, t)
        sum_at_listed_leads(with_residuals, w.lags[MA], run, adjoint, t)
        run = run_at(w.series[DATA + k], t)
        for j in range(k):
            run = plus_multiple(run, -solution[w.r + j], w.series[DATA + j], t)
        sum_at_listed_leads(with_errors, w.lags[AR], run, adjoint, t)
        t = ahead
    return with_residuals[0]


@inner
def _step_down(a: Block, order: int, stages: Block, reflections: Block) -> None:
    """Levinson's recursion backwards. A polynomial that rounding has made unstable gives NaN."""
    for j in range(order + 1):
        stages[order, j] = a[j]
    for k in range(order, 0, -1):
        reflections[k - 1] = pacf = where(abs(stages[k, k]) < 1.0, -stages[k, k], math.nan)
        scale = 1.0 / ((1.0 - pacf) * (1.0 + pacf))
        for j in range(1, k):
            stages[k - 1, j] = (stages[k, j] + pacf * stages[k, k - j]) * scale


@inner
def _log_ratio(pacf: Block, w: Work) -> Lanes:
    """ln(|P|/|M|). |P| comes from the partial autocorrelations of a, which a seasonal factor changes."""
    order, reflections = longest(w, AR), pacf
    if w.orders[SEASONAL + AR]:
        reflections = w.vectors[REFLECTIONS]
        _step_down(w.series[AR], order, w.inverse, reflections)
    total, ratio, shrink = splat(0.0), splat(1.0), splat(1.0)
    for t in range(w.r):
        if t < order:
            shrink *= (1.0 - reflections[order - 1 - t]) * (1.0 + reflections[order - 1 - t])
        ratio *= w.normal[t, t] * w.normal[t, t] * (shrink if t < order else splat(1.0))
        if t % _FACTORS == _FACTORS - 1 or t == w.r - 1:
            total, ratio = total + log(ratio), splat(1.0)
    return total


@inner
def evaluate(pacf: Block, w: Work) -> tuple[Lanes, Lanes, int]:
    """-loglik less its constant, S, and the reach of pi. `pacf` holds each factor's in turn.

    Afterwards the last filtered column holds the residuals, and SOLUTION holds v and beta.
    """
    size = w.r + w.columns - 1
    _polynomials(pacf, w)
    reach = _filter(w)
    _normal_equations(w)
    cholesky(w.normal, size, size + 1)
    back_substitute(w.normal, size, size, w.vectors[SOLUTION])
    squares = _presample(w)
    squares += _residuals(reach, w)
    return 0.5 * (w.n * log(squares) - _log_ratio(pacf, w)), squares, reach
