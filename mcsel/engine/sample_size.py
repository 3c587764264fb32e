"""The n from which a success rate holds. The rate may rise and fall with n in any way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil, sqrt

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats
from mcsel.measures.monte_carlo import Z95

_LARGE = 1000  # from this n on, a rate is taken to change slowly
_CLEAR, _LIKELY = 3.0, 1.645  # standard errors
_LEAST_VARIANCE = 10  # of a count of successes, for the normal approximation
_NO_UNDERFIT = 0.001
_TELLING_MISSES = 30  # with fewer, a share of misses that still falls as BIC's does could pass for flat
_FLAT_OVER = 8  # a rate has levelled off once it has been flat while n grew by this factor
_HELD_OVER, _BRIEFLY_HELD_OVER = 4, 2  # likewise for a rate at the target; the second if no larger n can be had

# Around the crossing, a window of sizes runs from its centre over a factor to its centre times that factor.
_WINDOW_SIZES, _MOST_WINDOWS = 9, 5
_FIRST_FACTOR, _FINAL_FACTOR = 1.5, 1.35
_WIDENING = 1.6  # the power of the factor, while the interval reaches past the window
_CURVE_POINTS = 2001


@dataclass(frozen=True)
class Look:
    n: int
    replications: int
    success: float
    underfit: float

    @property
    def mcse(self) -> float:
        return sqrt(self.success * (1 - self.success) / self.replications)


Looker = Callable[[int, int], Look]  # takes n and the replications


@dataclass(frozen=True)
class Answer:
    """`finding` is reached, reached_at_smallest, levels_off or not_reached.

    The interval is for n if the target is reached, and otherwise `success` and `mcse` are those at n.
    """

    finding: str
    n: int
    n_low: int | None
    n_high: int | None
    success: float
    mcse: float | None
    largest_tried: int


def _excess(looks: list[Look], rate: float) -> float:
    """By how many standard errors the looks' mean success exceeds `rate`."""
    variance = sum(rate * (1 - rate) / look.replications for look in looks)
    return sum(look.success - rate for look in looks) / sqrt(variance)


def _holds_from(looks: list[Look], target: float) -> int | None:
    """The first look at the target from which the mean is likely above it, and no run of looks clearly below."""
    found = None
    for first in reversed(range(len(looks))):
        if any(_excess(looks[first:stop], target) < -_CLEAR for stop in range(first + 1, len(looks) + 1)):
            break
        if looks[first].success >= target and _excess(looks[first:], target) >= _LIKELY:
            found = first
    return found


def _level(looks: list[Look], target: float) -> Look | None:
    """The first large n where the rate is clearly short, and has long been flat, with no underfitting."""
    for look in looks:
        if look.n < _LARGE or look.n < _FLAT_OVER * looks[0].n or _excess([look], target) > -_CLEAR:
            continue
        if (1 - look.success) * look.replications < _TELLING_MISSES:
            continue
        since = [other for other in looks if _FLAT_OVER * other.n >= look.n]
        flat = all(abs(other.success - look.success) <= _CLEAR * np.hypot(other.mcse, look.mcse) for other in since)
        if flat and max(other.underfit for other in since) <= _NO_UNDERFIT:
            return look
    return None


def _sizes(smallest: int, largest: int) -> Iterator[int]:
    n = smallest
    while n < largest:
        yield n
        n = 2 * n if n >= _LARGE else ceil(n * sqrt(2))
    yield largest


def _decisive(look: Looker, n: int, target: float, replications: int) -> Look:
    """At a large n, a share of the replications often shows on which side of the target the rate lies."""
    count = ceil(_LEAST_VARIANCE / (target * (1 - target)))
    while n > 2 * _LARGE and 2 * count < replications:
        if abs(_excess([look(n, count)], target)) > _CLEAR:
            return look(n, count)
        count *= 3
    return look(n, replications)


def _scan(look: Callable[[int], Look], sizes: Iterator[int], target: float, slow: Callable[[int], bool]) -> list[Look]:
    """Look at every size. Once the rate has settled, stop short of one that is slow or that the spec can't take."""
    looks: list[Look] = []
    for n in sizes:
        first = _holds_from(looks, target)
        levelled = _level(looks, target) is not None
        long_held = first is not None and looks[-1].n >= max(_LARGE, _HELD_OVER * looks[first].n)
        try:
            if (long_held or levelled) and slow(n):
                break
            looks.append(look(n))
        except InputError:
            if not levelled and (first is None or looks[-1].n < _BRIEFLY_HELD_OVER * looks[first].n):
                raise
            break
    return looks


def _last_rise(values: Floats, grid: Floats) -> float:
    """The last n at which `values` rise through 0; the first n if they start above, and otherwise infinity."""
    rises = np.flatnonzero(np.diff(values >= 0, prepend=False) & (values >= 0))
    return float(np.exp(grid[rises[-1]])) if len(rises) else np.inf


def _crossing(looks: list[Look], target: float, replications: int) -> tuple[float, float, float]:
    """Where a quadratic in ln n, fitted to the logits, and its 95% band cross the target."""
    sizes = np.log([look.n for look in looks])
    p = (np.array([look.success for look in looks]) * replications + 0.5) / (replications + 1)
    grid = np.linspace(sizes.min(), sizes.max(), _CURVE_POINTS)
    degree = min(2, len(looks) - 1)
    design, new = (np.vander(x - sizes.mean(), degree + 1) for x in (sizes, grid))
    weights = replications * p * (1 - p)
    covariance = np.linalg.inv(design.T @ (design * weights[:, None]))
    excess = np.log(p / (1 - p)) - np.log(target / (1 - target))
    coefficients = covariance @ design.T @ (weights * excess)
    misfit = weights @ (excess - design @ coefficients) ** 2 / max(len(looks) - degree - 1, 1)
    band = Z95 * np.sqrt(max(misfit, 1.0) * np.einsum("gi,ij,gj->g", new, covariance, new))
    curve = new @ coefficients
    return _last_rise(curve, grid), _last_rise(curve + band, grid), _last_rise(curve - band, grid)


def _refined(look: Callable[[int], Look], looks: list[Look], first: int, target: float, replications: int) -> Answer:
    """Fit a curve around the rise to `looks[first]`, but no further back than the foot of that rise."""
    foot = first - 1
    while foot and looks[foot - 1].success < target:
        foot -= 1
    smallest, largest = looks[foot].n, looks[-1].n
    centre, factor = sqrt(looks[first - 1].n * looks[first].n), _FIRST_FACTOR
    seen = list(looks)
    for attempt in range(_MOST_WINDOWS):
        window = np.rint(centre * factor ** np.linspace(-1, 1, _WINDOW_SIZES))
        sizes = np.unique(np.clip(window, smallest, largest).astype(int))
        near = [look(n) for n in sizes.tolist()]
        seen += near
        estimate, low, high = _crossing(near if len(near) > 1 else looks[first - 1 : first + 1], target, replications)
        low_known = low > 1.001 * sizes[0] or sizes[0] == smallest  # not merely the window's end
        high_known = np.isfinite(high)
        if attempt and low_known and high_known:
            break
        centre = min(estimate, sizes[-1])
        factor = _FINAL_FACTOR if low_known and high_known else factor**_WIDENING
    # A smooth curve can't follow a jump, as where a candidate is added, but no answer may lie before a clear miss.
    least = max((other.n + 1 for other in seen if _excess([other], target) < -_CLEAR), default=smallest)

    def whole(size: float) -> int:
        return min(max(ceil(size - 1e-6), least), largest)

    n = whole(estimate if np.isfinite(estimate) else looks[first].n)
    n_low = whole(low) if low_known and np.isfinite(low) else None
    n_high = max(whole(high), n) if high_known else None
    return Answer("reached", n, n_low, n_high, target, None, largest)


def search(
    look: Looker, smallest: int, largest: int, target: float, replications: int, slow: Callable[[int], bool]
) -> Answer:
    """`look` must remember its results. `slow` says which n can be spared once the rate has settled."""
    decisive = partial(_decisive, look, target=target, replications=replications)
    looks = _scan(decisive, _sizes(smallest, largest), target, slow)
    first = _holds_from(looks, target)
    if first:
        return _refined(lambda n: look(n, replications), looks, first, target, replications)
    if first == 0:
        finding, n = "reached_at_smallest", smallest
    elif level := _level(looks, target):
        finding, n = "levels_off", level.n
    else:
        finding, n = "not_reached", looks[-1].n
    there = look(n, replications)
    return Answer(finding, n, None, None, there.success, there.mcse, looks[-1].n)
