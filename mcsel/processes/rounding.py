"""How far a signal may exceed the noise before doubles lose the noise. Beyond that, a study is refused."""

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats
from mcsel.core.linear_process import LinearProcess

MAX_VALUE = 1e100  # of what a formula or a user's function gives, so that sums of squares stay finite

# Least squares takes a residual under 1e-13 of y's spread, or 1e-14 of its level, for an exact fit, and a regressor
# with under 1e-10 of its spread outside the others for collinear. The noise must stay ten times clear of these.
_MAX_SPREAD = 1e12
_MAX_LEVEL = 1e13
MAX_LAGGED_SPREAD = 1e9
_FEW = 100  # observations, below which a residual may be small by chance, and so needs more room
_MAX_SPREAD_TIMES_N = 1e15  # the rounding of long sums then adds under 1% to a loss

# The exact likelihood goes through normal equations, which square this.
_MAX_AMPLIFICATION = 1e6


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def most_spread(n: int, lagged: bool = False) -> float:
    """As a multiple of the noise. `lagged` is for a series whose own past is fitted to it."""
    most = MAX_LAGGED_SPREAD if lagged else _MAX_SPREAD
    return min(most * min(n / _FEW, 1.0), _MAX_SPREAD_TIMES_N / n)


def check_noise(level: float, spread: float, n: int, lagged: bool = False) -> None:
    """`level` is the size of the constant, and `spread` that of the rest, both as multiples of the noise."""
    limits = {
        "the signal": (spread, most_spread(n, lagged)),
        "the level of y": (level, _MAX_LEVEL * min(n / _FEW, 1.0)),
    }
    for name, (size, most) in limits.items():
        if not size <= most:
            raise InputError(
                f"the noise is lost in rounding: {name} is {size:.1e} times as large, and at n = {n:,} double "
                f"precision allows {most:.1e}. Raise sigma, or scale down the coefficients or x"
            )


def check_batch(mean: Floats, noise: Floats | float) -> None:
    """A heavy-tailed x can drown the noise in some data sets only. `noise` is sigma, or each data set's own."""
    n = mean.shape[1]
    if np.sqrt(np.vdot(mean, mean) / n) <= most_spread(n) * np.min(noise):  # as nearly always, and quick to see
        return
    sizes = np.sqrt(np.vecdot(mean, mean) / n)
    noise = np.broadcast_to(noise, sizes.shape)
    for row in np.flatnonzero((sizes > most_spread(n) * noise) & (noise > 0)):
        check_noise(abs(mean[row].mean()) / noise[row], mean[row].std() / noise[row], n)


def check_likelihood(errors: LinearProcess, order: int) -> None:
    """For exact maximum likelihood with up to `order` AR and MA terms."""
    amplification = errors.amplification(order)
    if amplification > _MAX_AMPLIFICATION:
        raise InputError(
            "the exact likelihood is lost in rounding: the process's AR roots cluster so near the unit circle that its "
            f"terms are {amplification:.1e} times its innovations, and the limit is {_MAX_AMPLIFICATION:.0e}. "
            "Least squares can still fit it"
        )
