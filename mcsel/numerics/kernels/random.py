"""R's uniform generators: the Mersenne twister of Matsumoto and Nishimura (1998), and L'Ecuyer's (1999) MRG32k3a."""

import math

import numpy as np

from mcsel.numerics.kernels.compile import Flat, Index, Out2, Words, inner, scalar_kernel
from mcsel.numerics.kernels.lanes import WIDTH, Lanes, gather, scatter, where, zeros

STATE_WORDS = 624  # the twister's
NORMALS_PER_STATE = STATE_WORDS // 2
_MIDDLE = 397  # how far ahead lies the third word of its recurrence

MRG_MODULI = (4294967087, 4294944443)
MRG_MULTIPLIERS = ((-810728, 1403580, 0), (-1370589, 0, 527612))  # oldest value first


@inner
def _fine_uniform(first: float, second: float) -> float:
    """R spends two uniforms on a normal, to reach further into the tails."""
    return (math.floor(first * 2.0**27) + second) * 2.0**-27


@inner
def _twisted(high: int, low: int, far: int) -> int:
    y = (high & 0x80000000) | (low & 0x7FFFFFFF)
    return far ^ (y >> 1) ^ (-(y & 1) & 0x9908B0DF)


@inner
def _twist(state: Words) -> None:
    """The words form a ring. It is taken in three stretches, so that no index has to wrap round."""
    wrap, last = STATE_WORDS - _MIDDLE, STATE_WORDS - 1
    for i in range(wrap):
        state[i] = _twisted(state[i], state[i + 1], state[i + _MIDDLE])
    for i in range(_MIDDLE - 1):
        state[i + wrap] = _twisted(state[i + wrap], state[i + wrap + 1], state[i])
    state[last] = _twisted(state[last], state[0], state[_MIDDLE - 1])


@inner
def _tempered(y: int) -> float:
    y ^= y >> 11
    y ^= (y << 7) & 0x9D2C5680
    y ^= (y << 15) & 0xEFC60000
    return max((y ^ (y >> 18)) * 2.0**-32, 0.5 / (2.0**32 - 1.0))


@scalar_kernel
def mersenne_twister(state: Words, skip: int, out: Flat) -> None:
    """Pass over `skip` states, then fill `out` with whole states' fine uniforms.

    NumPy has this generator too, but can't skip without making every number, which would serialise workers.
    """
    for _ in range(skip):
        _twist(state)
    for start in range(0, len(out), NORMALS_PER_STATE):
        _twist(state)
        part = out[start:]
        for i in range(NORMALS_PER_STATE):
            part[i] = _fine_uniform(_tempered(state[2 * i]), _tempered(state[2 * i + 1]))


@inner
def _mrg_step(a: Lanes, b: Lanes, c: Lanes, component: int) -> Lanes:
    """Exact, since the generator was designed so that its products fit in a double."""
    (first, second, third), modulus = MRG_MULTIPLIERS[component], MRG_MODULI[component]
    total = first * a + second * b + third * c
    rest = total - modulus * math.floor(total * (1.0 / modulus))
    return where(rest < 0, rest + modulus, where(rest >= modulus, rest - modulus, rest))


@scalar_kernel
def mrg32k3a(start: Index, jump: Index, out: Out2) -> None:
    """Fine uniforms by L'Ecuyer's generator. Each row's state is the one before, times the two 3x3 `jump`s."""
    states, pair = np.empty((len(out), 6)), zeros((2,))
    for r in range(len(out)):
        for i in range(6):
            modulus, total = np.uint64(MRG_MODULI[i // 3]), np.uint64(0)
            for j in range(3 if r else 0):
                total += np.uint64(jump[3 * i + j]) * np.uint64(states[r - 1, i // 3 * 3 + j]) % modulus
            states[r, i] = total % modulus if r else np.uint64(start[i])
    for r in range(0, len(out), WIDTH):
        a, b, c = gather(states, (r, 0)), gather(states, (r, 1)), gather(states, (r, 2))
        d, e, f = gather(states, (r, 3)), gather(states, (r, 4)), gather(states, (r, 5))
        for i in range(out.shape[1]):
            for half in range(2):
                a, b, c = b, c, _mrg_step(a, b, c, 0)
                d, e, f = e, f, _mrg_step(d, e, f, 1)
                pair[half] = (c - f + where(c <= f, MRG_MODULI[0], 0)) * (1.0 / (MRG_MODULI[0] + 1))
            scatter(out, (r, i), _fine_uniform(pair[0], pair[1]))
