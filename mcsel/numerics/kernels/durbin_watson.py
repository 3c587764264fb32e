"""The exact distribution of the Durbin-Watson statistic.

d <= c exactly when X = sum (nu - c) z^2 <= 0, where nu are the eigenvalues of the difference matrix on
the residual space. With M(s) = E exp(-sX), P(X <= 0) is the integral of Re M(s)/s over s = g + it,
t > 0, over pi. Taking g at the saddle point keeps a tiny probability's relative accuracy.

In the difference matrix's eigenbasis, with D = diag(1 + 2s(lambda - c)) and Q an orthonormal basis of
the regressors, M(s)^-2 = |D| |Q'D^-1 Q|, which needs no nu. The lanes hold eight values of s.
"""

import math

from mcsel.numerics.kernels.compile import In1, In2, In3, Out1, inner, kernel
from mcsel.numerics.kernels.lanes import WIDTH, Block, Lanes, lane, log, only, some, splat, where, zeros

_STEP = 0.2  # of the midpoint rule in asinh(t / width); its error is near exp(-pi^2 / (2 step))
_MOST_POINTS = 320
_NEGLIGIBLE = 1e-10  # a term's share of the integral, at which the rule stops
_TINY = 1e-6  # the imaginary step that gives a derivative
_MOST_NARROWINGS = 16  # of the bracket round the saddle point, each by eight points inside it
_NARROW = 0.2  # the bracket's squared length, in widths of the integrand


@inner
def _times(re: Lanes, im: Lanes, turns: Lanes, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Multiply by a + ib, counting passages of the negative axis so that the root takes the right branch."""
    new_re, new_im = re * a - im * b, re * b + im * a
    turns += where((im >= 0.0) & (new_im < 0.0) & (b > 0.0), 1.0, 0.0)
    turns -= where((im < 0.0) & (new_im >= 0.0) & (b < 0.0), 1.0, 0.0)
    return new_re, new_im, turns


@inner
def _integrand(
    eigenvalues: In1, basis: In2, c: float, sign: float, g: Lanes, t: Lanes, gram: Block
) -> tuple[Lanes, Lanes]:
    """The log modulus and the phase of M(s)/s, for sign times X."""
    k = len(basis)
    for i in range(k):
        for j in range(i, k):
            gram[0, i, j] = gram[1, i, j] = splat(0.0)
    re, im, turns, scale = splat(1.0), splat(0.0), splat(0.0), splat(0.0)
    for row in range(len(eigenvalues) + k):
        if row < len(eigenvalues):
            weight = 2.0 * sign * (eigenvalues[row] - c)
            a, b = 1.0 + weight * g, weight * t
            inverse = 1.0 / (a * a + b * b)
            for i in range(k):
                u, v = a * inverse * basis[i, row], -b * inverse * basis[i, row]
                for j in range(i, k):
                    gram[0, i, j] += u * basis[j, row]
                    gram[1, i, j] += v * basis[j, row]
        else:  # the pivots of Q'D^-1 Q, whose imaginary part is definite, so that no exchange is needed
            top = row - len(eigenvalues)
            a, b = gram[0, top, top], gram[1, top, top]
            inverse = 1.0 / (a * a + b * b)
            for i in range(top + 1, k):
                u = (gram[0, top, i] * a + gram[1, top, i] * b) * inverse
                v = (gram[1, top, i] * a - gram[0, top, i] * b) * inverse
                for j in range(i, k):
                    gram[0, i, j] -= u * gram[0, top, j] - v * gram[1, top, j]
                    gram[1, i, j] -= u * gram[1, top, j] + v * gram[0, top, j]
        re, im, turns = _times(re, im, turns, a, b)
        size = abs(re) + abs(im)
        if some((size > 1e100) | (size < 1e-100)):
            re, im, scale = re / size, im / size, scale + log(size)
    phase = -math.pi * turns
    for i in range(WIDTH):
        angle = 0.5 * math.atan2(lane(im, i), lane(re, i)) + math.atan2(lane(t, i), lane(g, i))
        phase -= where(only(i), angle, 0.0)
    modulus = g * g + t * t
    return -0.5 * scale - 0.25 * log((re * re + im * im) * modulus * modulus), phase


@inner
def _saddle(eigenvalues: In1, basis: In2, c: float, sign: float, gram: Block) -> tuple[float, float]:
    """The saddle point and the integrand's width there; NaN if X is never negative.

    The phase just above the real axis is the derivative, and it stays positive past the first pole.
    """
    low, high = 0.02 / math.sqrt(len(eigenvalues)), 1e14
    falling, rising = -math.inf, math.inf
    for _ in range(_MOST_NARROWINGS):
        ratio, g = (high / low) ** (1.0 / (WIDTH + 1)), splat(0.0)
        for i in range(WIDTH):
            g = where(only(i), low * ratio ** (i + 1), g)
        slope = _integrand(eigenvalues, basis, c, sign, g, _TINY * g, gram)[1] / (_TINY * g)
        for i in range(WIDTH):
            if not lane(slope, i) < 0.0:
                high, rising = lane(g, i), lane(slope, i)
                break
            low, falling = lane(g, i), lane(slope, i)
        if (rising - falling) * (high - low) < _NARROW:
            return low, math.sqrt((high - low) / (rising - falling))
    return math.nan, math.nan


@inner
def _tail(eigenvalues: In1, basis: In2, c: float, sign: float, gram: Block) -> float:
    g, width = _saddle(eigenvalues, basis, c, sign, gram)
    if math.isnan(g):
        return 0.0
    total = 0.0
    for first in range(0, _MOST_POINTS, WIDTH):
        growth = splat(0.0)
        for i in range(WIDTH):
            growth = where(only(i), math.exp(_STEP * (first + i + 0.5)), growth)
        t, dt = 0.5 * width * (growth - 1.0 / growth), 0.5 * width * _STEP * (growth + 1.0 / growth)
        modulus, phase = _integrand(eigenvalues, basis, c, sign, splat(g), t, gram)
        for i in range(WIDTH):
            term = math.exp(lane(modulus, i)) * lane(dt, i)
            total += term * math.cos(lane(phase, i))
        if not term > _NEGLIGIBLE * total:
            break
    return total / math.pi


@kernel
def tails(eigenvalues: In1, basis: In3, d: In1, lower: Out1, upper: Out1) -> None:
    """P(D <= d) and P(D >= d). `basis` (replications, regressors, eigenvalues) is Q transposed."""
    k = basis.shape[1]
    gram = zeros((2, k, k))
    for r in range(len(d)):
        mean = 0.0
        for j in range(len(eigenvalues)):
            free = 1.0
            for i in range(k):
                free -= basis[r, i, j] * basis[r, i, j]
            mean += free * (eigenvalues[j] - d[r])
        small = _tail(eigenvalues, basis[r], d[r], 1.0 if mean > 0.0 else -1.0, gram)
        lower[r], upper[r] = (small, 1.0 - small) if mean > 0.0 else (1.0 - small, small)
