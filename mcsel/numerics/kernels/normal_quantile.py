"""The normal distribution's quantiles, by algorithm AS 241 of Wichura (1988), which R uses too."""

import math

import numpy as np

from mcsel.numerics.kernels.compile import Flat, inner, scalar_kernel

_CENTRAL = 0.425  # the furthest from 1/2 that the central approximation holds

# Numerators and denominators, highest power first.
_CENTRE = (
    (2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
    (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)  # fmt: skip
_TAIL = (
    (7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177, 1.27045825245236838258,
     3.64784832476320460504, 5.7694972214606914055, 4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966, 0.14810397642748007459,
     0.68976733498510000455, 1.6763848301838038494, 2.05319162663775882187, 1.0),
)  # fmt: skip
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386, 0.026532189526576123093,
     0.29656057182850489123, 1.7848265399172913358, 5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5, 7.868691311456132591e-4,
     0.0148753612908506148525, 0.13692988092273580531, 0.59983220655588793769, 1.0),
)  # fmt: skip


@inner
def _horner(c: tuple[float, ...], x: float) -> float:
    return ((((((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]) * x + c[5]) * x + c[6]) * x + c[7]


@scalar_kernel
def normal_quantile(p: Flat, out: Flat) -> None:
    for i in range(len(p)):
        q = p[i] - 0.5
        r = 0.180625 - q * q  # _CENTRAL squared
        out[i] = q * _horner(_CENTRE[0], r) / _horner(_CENTRE[1], r)
    # Listing the tails first keeps an unpredictable branch out of both loops.
    outer, count = np.empty(len(p) + 1, np.int64), 0
    for i in range(len(p)):
        outer[count] = i
        count += abs(p[i] - 0.5) > _CENTRAL
    for i in outer[:count]:
        r = math.sqrt(-math.log(min(p[i], 1.0 - p[i])))
        above, below = _TAIL if r <= 5.0 else _FAR_TAIL
        r -= 1.6 if r <= 5.0 else 5.0
        out[i] = math.copysign(_horner(above, r) / _horner(below, r), p[i] - 0.5)
