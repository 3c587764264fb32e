"""Trial calls of a user's process, which find its number of regressors and refuse noise that repeats."""

from collections.abc import Container
from contextlib import suppress
from functools import lru_cache

import cloudpickle
import numpy as np

from mcsel.config.exceptions import InputError, UserCodeError
from mcsel.config.shared_random import Seeded, borrowed_globals, own_generators, seed_globals, words_drawn
from mcsel.config.user_code import ONLY_RNG
from mcsel.core.arrays import Floats
from mcsel.core.sample import Sample
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes.user_calls import Calls
from mcsel.processes.user_noise import check_rounding, same_noise

_TRIALS = 20


def _generator(trial: int) -> np.random.Generator:
    return next(NumpyStream("probe", 1, trial, trial + 1).each("user"))


def _drawn_twice(calls: Calls, trial: int) -> Sample:
    """One data set, which must come out the same. Unlike in a run, nothing but `rng` is seeded anew."""
    with calls.function.opened() as function, borrowed_globals():
        seed_globals(trial)  # so that the verdict is the same every time
        both = calls.stacked([calls.one(function, _generator(trial)) for _ in range(2)])
    if not (np.array_equal(*both.y) and np.array_equal(*both.x)):
        raise InputError(
            f"{calls.function.reference} gave different data from the same generator. "
            f"{ONLY_RNG}, or no result could be reproduced"
        )
    return both.take(slice(1))


def _watched(calls: Calls, rng: np.random.Generator, replaced: Container[int] = ()) -> tuple[Floats, Floats, Seeded]:
    """y, x, and the generators that the function seeded on the way."""
    with calls.function.opened() as function, borrowed_globals():
        seed_globals(0)
        with own_generators(replaced) as made:
            y, x, _ = calls.one(function, rng)
    return y, x, made


def _seeds_its_noise(calls: Calls, trial: int, other_trial: int) -> bool:
    """Whether y's noise comes from a NumPy generator with a constant seed, in whatever way it enters y.

    Such a generator may rightly make a design, coefficients, or effects beside fresh noise. So it must give about
    a number for each observation and change y but not x, while `rng` gives too few numbers for both x and noise.
    """
    n, rng = calls.n, _generator(trial)
    try:
        y, x, made = _watched(calls, rng)
        _, other_x, other_made = _watched(calls, _generator(other_trial))
    except UserCodeError:  # it ran unwatched, so it is the watching that it can't bear
        return False
    if not made or 2 * len(x) >= n:  # so many coefficients can't be told from noise by their number
        return False
    if made.keys() != other_made.keys():  # seeded from `rng`
        return False
    enough = n // 2 + (0 if np.array_equal(x, other_x) else x.size)
    if not 0 < words_drawn(_generator(trial).bit_generator, rng.bit_generator, enough) < enough:
        return False
    for start, (fresh, used) in made.items():
        if words_drawn(fresh, used, n) >= 0.75 * n:
            with suppress(UserCodeError):
                new_y, new_x, _ = _watched(calls, _generator(trial), {start})
                if np.array_equal(new_x, x) and not np.array_equal(new_y, y):
                    return True
    return False


@lru_cache(maxsize=4096)
def _regressors(pickled: bytes) -> int:
    calls: Calls = cloudpickle.loads(pickled)
    samples: dict[int, Sample] = {}  # by their trial
    repeats = True
    for trial in range(_TRIALS):
        try:
            samples[trial] = _drawn_twice(calls, trial)
        except UserCodeError as error:
            failure = error
            continue
        first, last = samples[min(samples)], samples[trial]
        if len(samples) > 1 and not same_noise(first, last):
            repeats = False
            break
    if not samples:
        raise failure
    if len(samples) > 1:
        one, other, *_ = samples
        if repeats or _seeds_its_noise(calls, one, other):
            raise InputError(
                f"{calls.function.reference} gave the same noise in every replication, as if it seeded a generator "
                f"of its own. {ONLY_RNG}"
            )
        check_rounding(first, last)
    return first.x.shape[1]


def tried_regressors(calls: Calls) -> int:
    """Their number. A call that fails only now and then is left for the run itself to report."""
    return _regressors(cloudpickle.dumps(calls))  # the fields may not be hashable
