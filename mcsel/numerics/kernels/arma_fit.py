"""What is read off an ARMA model at given parameters."""

from mcsel.numerics.kernels.arma_gradient import gradient
from mcsel.numerics.kernels.arma_likelihood import evaluate
from mcsel.numerics.kernels.arma_workspace import ADJOINT, AR, DATA, SOLUTION, longest, workspace
from mcsel.numerics.kernels.compile import Flat, In2, In3, Index, Out1, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.filters import apply, load_polynomial, margin
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, scatter, splat, zeros
from mcsel.numerics.kernels.linalg import dot, invert
from mcsel.numerics.kernels.sparse_lags import keep_loops_rolled


@kernel
def describe(
    room: Flat,
    data: In3,
    orders: Index,
    pacf: In2,
    value: Out1,
    beta: Out2,
    unscaled: Out3,
    slope: Out2,
    last: Out2,
) -> None:
    """-loglik less its constant, the GLS coefficients and their covariance over sigma^2, the gradient,
    and the last residuals, newest first."""
    keep_loops_rolled()
    size, k, n = pacf.shape[1], data.shape[1] - 1, data.shape[2]
    w, point, steepness = workspace(n, orders, k + 1, False, room), zeros((size,)), zeros((size,))
    for r in range(0, len(data), WIDTH):
        for j in range(k + 1):
            for t in range(n):
                w.series[DATA + j, t] = gather(data, (r, j, t))
        for i in range(size):
            point[i] = gather(pacf, (r, i))
        found, squares, reach = evaluate(point, w)
        gradient(point, squares, reach, w, steepness)
        invert(w.normal, w.r, w.r + k, w.inverse)
        scatter(value, (r,), found)
        for i in range(size):
            scatter(slope, (r, i), steepness[i])
        for i in range(last.shape[1]):
            scatter(last, (r, i), w.series[DATA + 2 * k + 1, n - 1 - i])
        for i in range(k):
            scatter(beta, (r, i), w.vectors[SOLUTION, w.r + i])
            for j in range(k):
                scatter(unscaled, (r, i, j), w.inverse[w.r + i, w.r + j])


@inner
def _filtered_variance(series: Block, count: int, truth: Block, p: int, q: int, root: In2) -> Lanes:
    """The variance of a weighted sum of `count` values of an ARMA process, as a sum of squares: nothing cancels.

    `series[0]` holds the weights between margins, oldest first, and is overwritten; `series[1]` is room. `truth` holds
    the AR and MA lag polynomials and a row of zeros, and root root' is the presample covariance.
    """
    weights, shocks, pad = series[0], series[1], margin(len(root))
    apply(weights, truth[2], 0, truth[0], p, shocks, pad + count - 1, count, -1)
    apply(shocks, truth[1], q, truth[2], 0, weights, pad + count - 1, count, -1)
    before = splat(0.0)
    for j in range(len(root)):
        effect = splat(0.0)
        for t in range(len(root)):
            effect += shocks[pad + t] * root[t, j]
        before += effect * effect
    return before + dot(weights[pad:], weights[pad:], count)


@kernel
def filter_error(polynomials: In3, ar: In2, ma: In2, root: In2, variance: Out2) -> None:
    """The variance of a process, given as to `prediction_error`, under lag polynomials (replications, models)."""
    count, pad = polynomials.shape[2], margin(len(root))
    truth, series = zeros((3, pad)), zeros((2, count + 2 * pad))
    load_polynomial(ar, 0, truth[0])
    load_polynomial(ma, 0, truth[1])
    for model in range(polynomials.shape[1]):
        for r in range(0, len(polynomials), WIDTH):
            for lag in range(count):
                series[0, pad + count - 1 - lag] = gather(polynomials, (r, model, lag))
            scatter(variance, (r, model), _filtered_variance(series, count, truth, ar.shape[1], ma.shape[1], root))


@kernel
def prediction_error(
    room: Flat, n: int, orders: Index, pacf: In2, ar: In2, ma: In2, root: In2, variance: Out1, gain: Out1
) -> None:
    """The error variance of each fit's best predictor from n values of another process, and the sum of
    its error filter's weights.

    That process has lag polynomials `ar` and `ma` (one row each) and presample covariance root root'.
    The filter is the last row of the fit's inverse covariance, which is `evaluate` on a unit vector.
    """
    keep_loops_rolled()
    size = pacf.shape[1]
    w = workspace(n + 1, orders, 1, False, room)
    w.series[DATA, n] = 1.0
    point, pad = zeros((size,)), margin(len(root))
    truth, series = zeros((3, pad)), zeros((2, n + 1 + 2 * pad))
    load_polynomial(ar, 0, truth[0])
    load_polynomial(ma, 0, truth[1])
    for r in range(0, len(pacf), WIDTH):
        for i in range(size):
            point[i] = gather(pacf, (r, i))
        scale = 1.0 / evaluate(point, w)[1]
        total, order = splat(0.0), longest(w, AR)
        for t in range(n + 1):
            weight = splat(0.0)
            for lag in range(order + 1):
                weight += w.series[AR, lag] * w.series[ADJOINT, t + lag]
            series[0, pad + t] = weight * scale
            total += weight * scale
        scatter(variance, (r,), _filtered_variance(series, n + 1, truth, ar.shape[1], ma.shape[1], root))
        scatter(gain, (r,), total)
