"""Linear filters.

A series lies in a row with at least `margin` zeros on either side, and a lag polynomial
1 + c1 B + ... is [1, c1, ...] followed by at least four zeros. The first four lags stay in registers.
"""

from numba.extending import register_jitable

from mcsel.numerics.kernels.compile import In2, Out2, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, gather, scatter, splat, sqrt, zeros


@register_jitable  # for Python too
def margin(order: int) -> int:
    return 3 * order + 8


@inner
def apply(x: Block, b: Block, nb: int, a: Block, na: int, out: Block, start: int, count: int, step: int) -> None:
    """out = b(B) / a(B) x for `count` points from `start`; a `step` of -1 runs backwards in time."""
    b1, b2, b3, b4, a1, a2, a3, a4 = b[1], b[2], b[3], b[4], a[1], a[2], a[3], a[4]
    x1, x2, x3, x4 = x[start - step], x[start - 2 * step], x[start - 3 * step], x[start - 4 * step]
    y1, y2, y3, y4 = out[start - step], out[start - 2 * step], out[start - 3 * step], out[start - 4 * step]
    t = start
    for _ in range(count):
        x0 = x[t]
        value = x0 + b1 * x1 + b2 * x2 + b3 * x3 + b4 * x4
        for j in range(5, nb + 1):
            value += b[j] * x[t - j * step]
        for j in range(na, 4, -1):
            value -= a[j] * out[t - j * step]
        value = value - a4 * y4 - a3 * y3 - a2 * y2 - a1 * y1  # the newest value is needed last
        out[t] = value
        x1, x2, x3, x4, y1, y2, y3, y4 = x0, x1, x2, x3, value, y1, y2, y3
        t += step


@inner
def load_polynomial(coefficients: In2, r: int, out: Block) -> None:
    out[0] = 1.0
    for j in range(coefficients.shape[1]):
        out[j + 1] = gather(coefficients, (r, j))


@kernel
def lfilter(x: In2, b: In2, a: In2, state: In2, out: Out2) -> None:
    """a(B) out = b(B) x + state, for each replication; `state` is what the time before the sample adds."""
    n, nb, na = x.shape[1], b.shape[1], a.shape[1]
    pad = margin(max(nb, na, state.shape[1]))
    series, polynomials = zeros((2, n + 2 * pad)), zeros((3, pad))
    u, v = series[0], series[1]
    for r in range(0, len(x), WIDTH):
        load_polynomial(b, r, polynomials[0])
        load_polynomial(a, r, polynomials[1])
        for t in range(n):
            u[pad + t] = gather(x, (r, t))
        apply(u, polynomials[0], nb, polynomials[2], 0, v, pad, n, 1)
        for t in range(min(n, state.shape[1])):
            v[pad + t] += gather(state, (r, t))
        apply(v, polynomials[2], 0, polynomials[1], na, u, pad, n, 1)
        for t in range(n):
            scatter(out, (r, t), u[pad + t])


@kernel
def garch(z: In2, alpha: float, beta: float, out: Out2) -> None:
    """GARCH(1,1) innovations with unconditional variance 1."""
    for r in range(0, len(z), WIDTH):
        variance = splat(1.0)
        for t in range(z.shape[1]):
            shock = gather(z, (r, t))
            scatter(out, (r, t), shock * sqrt(variance))
            variance = (1.0 - alpha - beta) + (alpha * shock * shock + beta) * variance
