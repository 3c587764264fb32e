"""Partial autocorrelations: from a series by the lattice recursion, and to and from a lag polynomial by Levinson's."""

from mcsel.numerics.kernels.compile import In2, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.filters import load_polynomial
from mcsel.numerics.kernels.lanes import WIDTH, Block, gather, scatter, splat, where, zeros


@kernel
def reflections(y: In2, padded: bool, out: Out2) -> None:
    """Burg's partial autocorrelations. On the series padded with zeros they are Yule-Walker's."""
    n, order = y.shape[1], out.shape[1]
    # backward[order + t - k] holds the order-k error at time t, so that the lag is a shift of the index.
    forward, backward = zeros((n + order + 1,)), zeros((n + 2 * order + 1,))
    for r in range(0, len(y), WIDTH):
        for t in range(len(backward)):
            backward[t] = 0.0
        for t in range(n + order + 1):
            forward[t] = backward[order + t] = gather(y, (r, t)) if t < n else splat(0.0)
        for k in range(1, order + 1):
            first, last = (0, n + k) if padded else (min(k, n), n)
            f, b = forward[first:last], backward[order + first - k :]
            cross = f2 = b2 = splat(0.0)
            for t in range(len(f)):
                cross += f[t] * b[t]
                f2 += f[t] * f[t]
                b2 += b[t] * b[t]
            reflection = where(f2 + b2 > 0.0, 2.0 * cross / (f2 + b2), 0.0)
            scatter(out, (r, k - 1), reflection)
            for t in range(len(f)):
                f[t], b[t] = f[t] - reflection * b[t], b[t] - reflection * f[t]


@inner
def step_up(pacf: Block, order: int, stages: Block) -> None:
    """Levinson's recursion: row k of `stages` is the lag polynomial of the first k partial autocorrelations."""
    stages[0, 0] = 1.0
    for k in range(1, order + 1):
        stages[k, 0], stages[k, k] = splat(1.0), -pacf[k - 1]
        for j in range(1, k):
            stages[k, j] = stages[k - 1, j] - pacf[k - 1] * stages[k - 1, k - j]


@kernel
def polynomials(pacf: In2, out: Out3) -> None:
    """out[r, k] is the lag polynomial of the first k partial autocorrelations."""
    order = pacf.shape[1]
    given, stages = zeros((order,)), zeros((order + 1, order + 1))
    for r in range(0, len(pacf), WIDTH):
        for k in range(order):
            given[k] = gather(pacf, (r, k))
        step_up(given, order, stages)
        for k in range(order + 1):
            for j in range(order + 1):
                scatter(out, (r, k, j), stages[k, j])


@kernel
def step_down(polynomial: In2, bound: float, pacf: Out2) -> None:
    """Partial autocorrelations of 1 + c1 B + ..., held within `bound`; zero where they don't exist."""
    order = polynomial.shape[1]
    stages = zeros((order + 1, order + 1))
    for r in range(0, len(polynomial), WIDTH):
        load_polynomial(polynomial, r, stages[order])
        for k in range(order, 0, -1):
            last = -stages[k, k]
            last = where(abs(last) <= bound, last, where(last > 0.0, bound, where(last < 0.0, -bound, 0.0)))
            scatter(pacf, (r, k - 1), last)
            for j in range(1, k):
                stages[k - 1, j] = (stages[k, j] + last * stages[k, k - j]) / (1.0 - last * last)
