"""Vector autoregressions: drawing them, and least squares for every order from one triangular factor.

A factor's columns are any constant, the series at lag 1, at lag 2 and so on, and last the series themselves. Its
diagonal holds reciprocals, as `cholesky` leaves it, but for those last columns. A batch's factors stay in an arena.
"""

from mcsel.numerics.kernels.compile import Flat, In1, In2, In3, Out1, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.lagged import SPARE, centre, earlier, lagged_sums
from mcsel.numerics.kernels.lanes import WIDTH, Block, gather, over, scatter, some, splat, where, zeros
from mcsel.numerics.kernels.linalg import back_substitute, cholesky, dot
from mcsel.numerics.kernels.qr import absorb


@kernel
def simulate(weights: In2, state: In2, mean: In1, y: Out3) -> None:
    """Shocks become series, in place. An equation's `weights` are for its lags, oldest first, and then the shocks.

    `state` holds the values before the sample, about the mean, in the same order.
    """
    size, n, past = y.shape[1], y.shape[2], state.shape[1]
    values, equations, new = zeros((past + size * n,)), zeros((size, past + size)), zeros((size,))
    for i in range(size):
        for j in range(past + size):
            equations[i, j] = weights[i, j]
    for r in range(0, len(y), WIDTH):
        for j in range(past):
            values[j] = gather(state, (r, j))
        for i in range(size):
            for t in range(n):
                values[past + size * t + i] = gather(y, (r, i, t))
        for t in range(n):
            window = values[size * t :]
            for i in range(size):
                new[i] = dot(equations[i], window, past + i + 1)  # the shocks' weights are a lower triangle
            for i in range(size):
                window[past + i] = new[i]
        for i in range(size):
            for t in range(n):
                scatter(y, (r, i, t), values[past + size * t + i] + mean[i])


@inner
def _column(i: int, lag: int, size: int, order: int, constant: bool) -> int:
    """Where a factor has series i at this lag."""
    return constant + size * (lag - 1 if lag else order) + i


@inner
def _cross_products(series: Block, order: int, constant: bool, sums: Block, gram: Block) -> None:
    """Over the common sample."""
    size, first, end = len(series), SPARE + order, series.shape[1]
    for i in range(size):
        for j in range(size):
            lagged_sums(series[i], series[j], first, end - first, 0, order + 1, sums)
            for gap in range(order + 1):
                total = sums[gap]
                for lag in range(order + 1 - gap):
                    row, column = _column(i, lag, size, order, constant), _column(j, lag + gap, size, order, constant)
                    gram[min(row, column), max(row, column)] = total
                    total = earlier(total, series[i], series[j], gap, first - lag, end - lag)
        if constant:
            gram[0, 0], total = end - first, splat(0.0)
            for t in range(first, end):
                total += series[i, t]
            for lag in range(order + 1):
                gram[0, _column(i, lag, size, order, constant)] = total
                total = total + series[i, first - lag - 1] - series[i, end - lag - 1]


@kernel
def factorise(y: In3, order: int, constant: bool, space: Flat, mean: Out2, inflation: Out1) -> None:
    """From the normal equations of the series. With a constant, their first values and then their `mean` come off.

    `inflation` sums each column's square over what is new in it, and so tells how many digits were lost.
    """
    count, size, n = y.shape
    columns = constant + size * (order + 1)
    factors = over(space, ((count + WIDTH - 1) // WIDTH, columns, columns))
    series, sums, squares = zeros((size, SPARE + n)), zeros((order + 1 + SPARE,)), zeros((columns,))
    for r in range(0, count, WIDTH):
        for i in range(size):
            first = gather(y, (r, i, 0)) * int(constant)
            for t in range(n):
                series[i, SPARE + t] = gather(y, (r, i, t)) - first
            if constant:
                scatter(mean, (r, i), centre(series[i], SPARE, n))
        factor, total = factors[r // WIDTH], splat(0.0)
        _cross_products(series, order, constant, sums, factor)
        for j in range(columns):
            squares[j] = factor[j, j]
        cholesky(factor, columns, columns)
        for j in range(columns):
            total += squares[j] * factor[j, j] * factor[j, j]
        for j in range(columns - size, columns):
            factor[j, j] = 1.0 / factor[j, j]
        scatter(inflation, (r,), total)


@kernel
def residual_diagonals(space: Flat, constant: bool, out: Out3) -> None:
    """out[r, p] is the diagonal of the triangular root of U'U at order p."""
    count, orders, size = out.shape
    present = constant + size * (orders - 1)
    factors = over(space, ((count + WIDTH - 1) // WIDTH, present + size, present + size))
    root, dropped, products = zeros((size, size)), zeros((size, size)), zeros((size,))
    for r in range(0, count, WIDTH):
        factor = factors[r // WIDTH]
        for i in range(size):
            for j in range(size):
                root[i, j] = 0.0
        for p in range(orders - 1, -1, -1):
            for i in range(size):
                for j in range(size):
                    dropped[j, i] = factor[constant + size * p + i, present + j]
            absorb(root, dropped, size, products)
            for i in range(size):
                scatter(out, (r, p, i), root[i, i])


@kernel
def solve(space: Flat, constant: bool, orders: In1, out: Out3, residual: Out3) -> None:
    """Each replication's equations at its own order, and their U'U. `out` has a zero for every regressor."""
    count, size, present = out.shape
    factors = over(space, ((count + WIDTH - 1) // WIDTH, present + size, present + size))
    solution = zeros((present + 1,))
    for r in range(0, count, WIDTH):
        for p in range((present - constant) // size + 1):
            wanted = gather(orders, (r,)) == p
            for i in range(size if some(wanted) else 0):
                back_substitute(factors[r // WIDTH], constant + size * p, present + i, solution)
                for j in range(constant + size * p):
                    scatter(out, (r, i, j), where(wanted, solution[j], gather(out, (r, i, j))))
        factor, used = factors[r // WIDTH], int(constant) + size * gather(orders, (r,))
        for i in range(size):
            for j in range(size):
                value = splat(0.0)
                for c in range(present + size):
                    value += where(used > c, 0.0, factor[c, present + i] * factor[c, present + j])
                scatter(residual, (r, i, j), value)


@kernel
def distances(space: Flat, constant: bool, root: In2, targets: In2, offset: In2, out: Out2) -> None:
    """For each order, the sum over equations of the squared bias, and of |root a - target|^2 in the order's rows.

    a holds the fitted lag coefficients, and `offset` is the true mean less the origin.
    """
    count, size, lags = len(out), len(targets), len(root)
    present = constant + lags
    factors = over(space, ((count + WIDTH - 1) // WIDTH, present + size, present + size))
    solution, means, upper = zeros((present + 1,)), zeros((present + size,)), zeros((lags, lags))
    for j in range(lags):
        for c in range(j, lags):
            upper[j, c - j] = root[j, c]
    means[0] = 1.0
    for r in range(0, count, WIDTH):
        for j in range(lags + size):
            means[constant + j] = gather(offset, (r, j % size))
        for p in range(out.shape[1]):
            total, used = splat(0.0), size * p
            for i in range(size):
                back_substitute(factors[r // WIDTH], constant + used, present + i, solution)
                bias = dot(solution, means, constant + used) - means[present + i]
                total += bias * bias
                for j in range(used):
                    error = dot(upper[j], solution[constant + j :], used - j) - targets[i, j]
                    total += error * error
            scatter(out, (r, p), total)
