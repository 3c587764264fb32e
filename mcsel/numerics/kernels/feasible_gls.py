"""The Cochrane-Orcutt and Prais-Winsten iteration, on sums taken once over the data."""

from mcsel.numerics.kernels.compile import In2, In3, Out1, Out2, Out3, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, gather, scatter, some, splat, where, zeros
from mcsel.numerics.kernels.linalg import back_substitute, cholesky, dot, invert

RHO_BOUND = 0.99
_SETTLED = 1e-10  # a change in rho below this ends the iteration


@inner
def _quadratic(matrix: Block, u: Block) -> Lanes:
    total = splat(0.0)
    for i in range(len(u)):
        total += u[i] * dot(matrix[i], u, len(u))
    return total


@kernel
def iterate(
    gram: In3, lagged: In3, first: In2, last: In2, keep_first: bool, steps: int,
    rho: Out1, shift: Out2, unscaled: Out3, rss: Out1, movement: Out1,
) -> None:  # fmt: skip
    """Alternate rho and the coefficients up to `steps` times; with none, fit at the `rho` given.

    The columns are the regressors and then the least-squares residuals, so `shift` is the change from
    least squares. `gram` sums w(t) w(t)', `lagged` sums w(t) w(t-1)', and `first` and `last` are rows.
    """
    size = gram.shape[1]
    k = size - 1
    # The sums of w(t) w(t)' without the first time and without the last, of the cross terms, and of the first alone.
    late, early, cross, head = zeros((size, size)), zeros((size, size)), zeros((size, size)), zeros((size, size))
    normal, inverse, u = zeros((size, size)), zeros((size, size)), zeros((size,))  # the residuals are -u'w
    for r in range(0, len(gram), WIDTH):
        for i in range(size):
            u[i] = -1.0 if i == k else 0.0
            for j in range(size):
                head[i, j] = gather(first, (r, i)) * gather(first, (r, j))
                late[i, j] = gather(gram, (r, i, j)) - head[i, j]
                early[i, j] = gather(gram, (r, i, j)) - gather(last, (r, i)) * gather(last, (r, j))
                cross[i, j] = gather(lagged, (r, i, j)) + gather(lagged, (r, j, i))
        current, change = gather(rho, (r,)), splat(1.0 if steps else 0.0)
        for step in range(max(steps, 1)):
            found = 0.5 * _quadratic(cross, u) / _quadratic(early, u)
            found = where(found > RHO_BOUND, RHO_BOUND, where(found < -RHO_BOUND, -RHO_BOUND, found))
            moving = change > _SETTLED
            change = where(moving, abs(found - current) if step else splat(1.0), change)
            current = where(moving, found, current)
            weight = 1.0 - current * current if keep_first else splat(0.0)
            for i in range(size):
                for j in range(i, size):
                    normal[i, j] = late[i, j] + current * (current * early[i, j] - cross[i, j]) + weight * head[i, j]
            cholesky(normal, k, size)
            back_substitute(normal, k, k, u)
            if not some(change > _SETTLED):
                break
        invert(normal, 0, k, inverse)
        squares = normal[k, k]
        for i in range(k):
            squares -= normal[i, k] * normal[i, k]
            scatter(shift, (r, i), u[i])
            for j in range(k):
                scatter(unscaled, (r, i, j), inverse[i, j])
        scatter(rho, (r,), current)
        scatter(rss, (r,), squares)
        scatter(movement, (r,), change)
