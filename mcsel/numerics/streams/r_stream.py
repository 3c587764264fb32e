"""R's normals: those after `set.seed`, and those of doRNG's stream for each replication."""

import itertools
from collections.abc import Iterator
from functools import lru_cache
from math import prod

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.numerics.kernels import random
from mcsel.numerics.kernels.normal_quantile import normal_quantile
from mcsel.numerics.streams import Sampler

_DISCARDED = 50  # of the values that R derives from a seed
_STREAM_BITS = 127  # doRNG's streams start 2**127 steps apart


def _scrambled(seed: int) -> Iterator[int]:
    """The congruential sequence from which R fills a generator's state."""
    for step in itertools.count():
        seed = (69069 * seed + 1) % 2**32
        if step >= _DISCARDED:
            yield seed


def _seeded_state(seed: int) -> np.ndarray:
    """R spends the first value on the place of the twister's position."""
    return np.array(list(itertools.islice(_scrambled(seed), 1, 1 + random.STATE_WORDS)), np.uint32)


@lru_cache(maxsize=4)
def _bookmark(seed: int) -> list[tuple[int, Ints]]:
    """The last state that this process reached, from which its next batch is a short skip."""
    return [(0, _seeded_state(seed))]


def set_seed_uniforms(seed: int, size: int, start: int, stop: int) -> Floats:
    first, offset = divmod(start * size, random.NORMALS_PER_STATE)
    place, state = _bookmark(seed)[0]
    place, state = (place, state.copy()) if place <= first else (0, _seeded_state(seed))
    count = (stop - start) * size
    whole = (offset + count) // random.NORMALS_PER_STATE  # the states used up; the next batch starts in another
    out = np.empty((whole + 1, random.NORMALS_PER_STATE))
    random.mersenne_twister(state, first - place, out[:whole].ravel())
    _bookmark(seed)[0] = first + whole, state.copy()
    random.mersenne_twister(state, 0, out[whole])
    return out.ravel()[offset : offset + count]


@lru_cache(maxsize=512)
def _leap(doublings: int) -> np.ndarray:
    """MRG32k3a's two transition matrices to the power 2**doublings, in Python's exact integers."""
    if doublings == 0:
        return np.array([[[0, 1, 0], [0, 0, 1], row] for row in random.MRG_MULTIPLIERS], dtype=object)
    return _product(_leap(doublings - 1), _leap(doublings - 1))


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a @ b) % np.array(random.MRG_MODULI, dtype=object)[:, None, None]


@lru_cache(maxsize=4)
def _dorng_state(seed: int) -> np.ndarray:
    """Switching R's generator seeds the new one by a draw from the old."""
    bits = np.random.MT19937()
    bits.state = {"bit_generator": "MT19937", "state": {"key": _seeded_state(seed), "pos": random.STATE_WORDS}}
    values = _scrambled(int(bits.random_raw() / 2**32 * (2**32 - 1)))
    valid = (value for value in values if value < random.MRG_MODULI[1])
    return np.array(list(itertools.islice(valid, 6)), dtype=object).reshape(2, 3, 1)


def dorng_uniforms(seed: int, size: int, start: int, stop: int) -> Floats:
    state = _dorng_state(seed)
    for bit in range(start.bit_length()):
        if start >> bit & 1:
            state = _product(_leap(_STREAM_BITS + bit), state)
    out = np.empty((stop - start, size))
    random.mrg32k3a(state.astype(np.int64).ravel(), _leap(_STREAM_BITS).astype(np.int64).ravel(), out)
    return out.ravel()


R_GENERATORS = {"r": set_seed_uniforms, "dorng": dorng_uniforms}


class RStream:
    """Each replication calls `rnorm` for `size` numbers in all, which `draw` hands out in order."""

    def __init__(self, rng: str, seed: int, size: int, start: int, stop: int) -> None:
        self.count = stop - start
        normals = np.empty(self.count * size)
        normal_quantile(R_GENERATORS[rng](seed, size, start, stop), normals)
        self.left = normals.reshape(self.count, size)

    def draw(self, purpose: str, sampler: Sampler, *shape: int) -> Floats:
        taken, self.left = self.left[:, : prod(shape)], self.left[:, prod(shape) :]
        return taken.reshape(self.count, *shape)
