"""The gradient of the ARMA likelihood: `evaluate` run backwards. v and beta, being optimal, stay fixed in it."""

from mcsel.numerics.kernels.arma_workspace import (
    ACROSS,
    ADJOINT,
    AR,
    BY_AR,
    BY_MA,
    DATA,
    EDGES,
    LAST,
    MA,
    REFLECTIONS,
    SEASONAL,
    SOLUTION,
    SPARE,
    TAIL,
    WHITENED,
    WITH_ERRORS,
    WITH_RESIDUALS,
    Work,
    longest,
)
from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.lanes import Block, Lanes, splat
from mcsel.numerics.kernels.linalg import invert
from mcsel.numerics.kernels.sparse_lags import (
    COUNT,
    HEAD,
    RUN,
    add_hankel,
    clear,
    divide,
    plus_lags,
    run_at,
    sum_at_listed_leads,
)

# More rows of Work.vectors. A bar is the gradient in a quantity; those of a and theta are right at their lags only.
_BAR = SPARE  # for AR, then for MA
_ACROSS_BAR, _LAST_BAR, _TAPS, _SHORT = range(SPARE + 2, SPARE + 6)


@inner
def _through_determinant_of_p(w: Work) -> None:
    """The bar of a[k] is the sum of j a[j] gamma(j - k), for the autocovariances of the autoregression."""
    order, gamma, lags, stages = longest(w, AR), w.vectors[_SHORT], w.lags[AR], w.inverse
    shrink = splat(1.0)
    for k in range(order):
        shrink *= (1.0 - w.vectors[REFLECTIONS, k]) * (1.0 + w.vectors[REFLECTIONS, k])
    gamma[0] = 1.0 / shrink
    for k in range(1, order):
        total = splat(0.0)
        for j in range(1, k + 1):
            total -= stages[k, j] * gamma[k - j]
        gamma[k] = total
    for i in range(lags[COUNT]):
        for j in range(lags[COUNT]):
            k, lag = lags[HEAD + i], lags[HEAD + j]
            w.vectors[_BAR + AR, k] += lag * w.series[AR, lag] * gamma[abs(lag - k)]


@inner
def _through_squares(weight: Lanes, w: Work) -> None:
    r, k, vectors, a = w.r, w.columns - 1, w.vectors, w.series[AR]
    v, back, residuals = vectors[SOLUTION], w.series[ADJOINT], w.series[DATA + w.columns + k]
    along = vectors[_SHORT]  # the lagged sums of the residuals and pi
    for s in range(r):
        total = back[s]
        for i in range(w.lags[AR, COUNT]):
            total += a[w.lags[AR, HEAD + i]] * back[s + w.lags[AR, HEAD + i]]
        along[s] = total
    for i in range(w.lags[AR, COUNT]):
        lag = w.lags[AR, HEAD + i]
        total = vectors[WITH_ERRORS, lag]
        for s in range(lag):
            total += v[lag - 1 - s] * (residuals[s] - vectors[BY_AR, s])
        for s in range(longest(w, MA)):
            total += back[lag + s] * vectors[BY_MA, s]
        for s in range(lag, r):
            total += vectors[WHITENED, s] * v[s - lag]
        vectors[_BAR + AR, lag] += weight * total
    for i in range(w.lags[MA, COUNT]):
        lag = w.lags[MA, HEAD + i]
        total = vectors[WITH_RESIDUALS, lag]
        for s in range(lag):
            total += v[lag - 1 - s] * along[s]
        for s in range(longest(w, AR)):
            total -= back[lag + s] * vectors[BY_AR, s]
        vectors[_BAR + MA, lag] -= weight * total


@inner
def _through_recursion(w: Work) -> Lanes:
    """From ln|M|/2 to what M's recursion was given. Returns the bar of |pi|^2."""
    r, vectors, summed, a, theta = w.r, w.vectors, w.inverse, w.series[AR], w.series[MA]
    invert(w.normal, 0, r, summed)
    length_bar = splat(0.0)
    for s in range(r):
        by_a = by_last = by_theta = by_u = splat(0.0)
        for t in range(r):
            if s and t:
                summed[s, t] += summed[s - 1, t - 1]
            weight = summed[s, t]
            by_a += weight * a[r - 1 - t]
            by_last += weight * vectors[LAST, t + 1]
            by_theta += weight * theta[t + 1]
            by_u += weight * vectors[ACROSS, t]
        vectors[_BAR + AR, r - 1 - s] += by_a
        vectors[_BAR + MA, s + 1] += by_u - 0.5 * w.sums[w.columns, 0] * by_theta
        vectors[_ACROSS_BAR, s], vectors[_LAST_BAR, s + 1] = by_theta, -by_last
        length_bar -= 0.5 * by_theta * theta[s + 1]
    return length_bar


@inner
def _bar_of_pi(length_bar: Lanes, w: Work) -> None:
    """It is pi itself under the two-sided filter in _TAPS, plus the values in EDGES."""
    r, vectors, theta, edges, memory = w.r, w.vectors, w.series[MA], w.series[EDGES], longest(w, MA)
    c_bar, last_bar, taps, short = vectors[_ACROSS_BAR], vectors[_LAST_BAR], vectors[_TAPS], vectors[_SHORT]
    clear(short, 0, r)
    add_hankel(1.0, theta, w.lags[MA], c_bar, short)
    for s in range(memory):
        taps[memory - 1 - s] = taps[memory - 1 + s] = short[s] if s else 2.0 * (short[0] + length_bar)
    clear(edges, 0, r)
    clear(short, 0, r)
    add_hankel(1.0, theta, w.lags[MA], last_bar, short)
    for s in range(min(r, w.n)):
        edges[w.n - 1 - s] = short[s]
    clear(short, 0, r)
    add_hankel(1.0, w.series[AR], w.lags[AR], c_bar, short)
    for t in range(min(r, w.n)):
        edges[t] -= short[t]


@inner
def _through_response(reach: int, w: Work) -> None:
    """From c and l to a and theta, both directly and by way of pi."""
    vectors, theta, pi, memory = w.vectors, w.series[MA], w.series[DATA + 2 * w.columns], longest(w, MA)
    c_bar, last_bar, taps, with_pi = vectors[_ACROSS_BAR], vectors[_LAST_BAR], vectors[_TAPS], vectors[_SHORT]
    edges, back = w.series[EDGES], w.series[ADJOINT]  # pi's bar is filtered backwards, and summed with the lags of pi
    t = reach + (w.n - reach) % RUN
    clear(back, t, t + w.r + RUN)
    clear(with_pi, 0, w.r + 1)
    while t > -RUN:
        ahead = t - RUN
        if t > 0:
            run = plus_lags(run_at(edges, ahead), 1.0, taps, 0, 2 * memory - 1, pi, ahead + memory - 1, 1)
            divide(run, theta, w.lags[MA], back, ahead, -1)
        sum_at_listed_leads(with_pi, w.lags[MA], run_at(pi, t), back, t)
        t = ahead
    for i in range(w.lags[AR, COUNT]):
        lag = w.lags[AR, HEAD + i]
        total = back[lag] - (last_bar[lag - w.n] if lag >= w.n else splat(0.0))
        for s in range(lag):
            total -= c_bar[lag - 1 - s] * pi[s]
        vectors[_BAR + AR, lag] += total
    for i in range(w.lags[MA, COUNT]):
        lag = w.lags[MA, HEAD + i]
        total = -with_pi[lag]
        for s in range(lag):
            total += c_bar[lag - 1 - s] * w.sums[w.columns, s] + last_bar[lag - 1 - s] * vectors[TAIL, s]
        vectors[_BAR + MA, lag] += total


@inner
def through_levinson(pacf: Block, order: int, stages: Block, bar: Block, out: Block) -> None:
    """Turn `bar`, a gradient in the lag polynomial, into one in the partial autocorrelations."""
    for k in range(order, 0, -1):
        total = bar[k]
        for j in range(1, k):
            total += bar[j] * stages[k - 1, k - j]
        out[k - 1] = -total
        for j in range(1, k // 2 + 1):
            bar[j], bar[k - j] = bar[j] - pacf[k - 1] * bar[k - j], bar[k - j] - pacf[k - 1] * bar[j]


@inner
def _through_factors(pacf: Block, w: Work, out: Block) -> None:
    first, bar = 0, w.vectors[_SHORT]
    for factor in range(4):
        partner = factor ^ SEASONAL
        order, other = w.orders[factor], w.orders[partner]
        stride, other_stride = (1, w.period) if factor < SEASONAL else (w.period, 1)
        for i in range(1, order + 1):
            total = splat(0.0)
            for j in range(other + 1):
                total += (
                    w.vectors[_BAR + factor % SEASONAL, i * stride + j * other_stride] * w.stages[partner, other, j]
                )
            bar[i] = total
        through_levinson(pacf[first:], order, w.stages[factor], bar, out[first:])
        first += order


@inner
def gradient(pacf: Block, squares: Lanes, reach: int, w: Work, out: Block) -> None:
    """Of what `evaluate` has just returned, in the partial autocorrelations."""
    for side in range(2):
        clear(w.vectors[_BAR + side], 0, w.r + 1)
    if w.orders[SEASONAL + AR]:
        _through_determinant_of_p(w)
    _through_squares(w.n / squares, w)
    _bar_of_pi(_through_recursion(w), w)
    _through_response(reach, w)
    _through_factors(pacf, w, out)
    for k in range(0 if w.orders[SEASONAL + AR] else w.orders[AR]):  # ln|P| is a sum over them
        out[k] += (k + 1) * pacf[k] / ((1.0 - pacf[k]) * (1.0 + pacf[k]))
