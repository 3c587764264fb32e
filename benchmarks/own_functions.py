"""A user's file, as the benchmarks' specs name it."""


def process(rng, n):
    x = rng.standard_normal(n)
    return 1 + x + rng.standard_normal(n), x


def criterion(fits):
    return -2 * fits.loglik + 3 * fits.k


def selector(x, y, rng):
    return abs(y @ x) > 0.2 * len(y)
