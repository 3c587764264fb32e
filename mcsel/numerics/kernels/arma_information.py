"""The scale on which the ARMA search runs, and the curvature that it expects at its start.

The search runs over x, with partial autocorrelation 2x / (1 + x^2). That reaches the unit circle at
x = 1 and turns back, so a maximum on the circle is a stationary point like any other.
"""

import math

from mcsel.numerics.kernels.arma_gradient import through_levinson
from mcsel.numerics.kernels.compile import In2, Out3, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Lanes, gather, scatter, splat, sqrt, where, zeros
from mcsel.numerics.kernels.lattice import step_up
from mcsel.numerics.kernels.linalg import cholesky, dot, invert


@inner
def pacf_of(x: Lanes) -> Lanes:
    return 2.0 * x / (1.0 + x * x)


@inner
def x_of(pacf: Lanes) -> Lanes:
    return pacf / (1.0 + sqrt(1.0 - pacf * pacf))


@inner
def stretch(x: Lanes) -> Lanes:
    """The derivative of the partial autocorrelation."""
    return 2.0 * (1.0 - x * x) / ((1.0 + x * x) * (1.0 + x * x))


@kernel
def inverse_information(points: In2, p: int, n: int, out: Out3) -> None:
    """The inverse of Fisher's information in x, for an ARMA model at these partial autocorrelations.

    The scores are lags of one autoregression, whose polynomial is the product of the two. Cancelling roots
    leave no information, and there a sample's own curvature is of the order of sqrt(n).
    """
    size = points.shape[1]
    q, stages, matrices = size - p, zeros((2, size + 1, size + 1)), zeros((2, size, 2 * size))
    vectors = zeros((3, size + 1))
    pacf, product, scores, whitened, roots = vectors[0], vectors[1], vectors[2], matrices[0], matrices[1]
    a, theta = stages[0, p], stages[1, q]
    for r in range(0, len(points), WIDTH):
        for i in range(size):
            pacf[i] = gather(points, (r, i))
        for side in range(2):
            step_up(pacf[side * p :], q if side else p, stages[side])
        for k in range(size + 1):
            product[k] = 0.0
            for i in range(k + 1):
                product[k] += a[i] * theta[k - i]
        for t in range(size):
            for s in range(t, size):  # the autoregression's precision matrix
                before = whitened[t - 1, s - 1] if t else splat(0.0)
                whitened[t, s] = before + product[t] * product[s] - product[size - t] * product[size - s]
            for i in range(size):
                lag = t - (i if i < p else i - p)
                whitened[t, size + i] = splat(0.0) if lag < 0 else theta[lag] if i < p else -a[lag]
        cholesky(whitened, size, 2 * size)
        for t in range(size):
            for side in range(2):
                first = side * p
                bar = whitened[t][size - 1 + first :]
                through_levinson(pacf[first:], q if side else p, stages[side], bar, scores[first:])
            for i in range(size):
                roots[i, t] = where(scores[i] == scores[i], scores[i] * stretch(x_of(pacf[i])), 1.0 if i == t else 0.0)
        for i in range(size):
            for j in range(i, size):
                whitened[i, j] = n * dot(roots[i], roots[j], size) + (0.5 * math.sqrt(n) if i == j else 0.0)
        cholesky(whitened, size, size)
        invert(whitened, 0, size, roots)
        for i in range(size):
            for j in range(size):
                scatter(out, (r, i, j), roots[i, j])
