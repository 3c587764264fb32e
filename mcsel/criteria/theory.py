"""What a score implies for nested Gaussian regressions, derived from its one definition."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import optimize, special

from mcsel.core.arrays import Floats
from mcsel.criteria.scores import Quantities, of_regressions

ScoreFunction = Callable[[Quantities], Any]

_LOG_RATIOS = -1.0, 300.0  # of two models' rss, between which a threshold is sought
_GRID_POINTS = 2**14


def threshold(score: ScoreFunction, n: int, m: int, drop: int) -> float:
    """The F ratio below which the score keeps the smaller model; NaN if either model has no score."""

    def gap(log_ratio: float) -> float:
        rss = np.array([[np.exp(log_ratio), 1.0]])
        with np.errstate(all="ignore"):
            smaller, larger = score(of_regressions(n, np.array([m - drop, m]), rss))[0]
        return float(smaller - larger)

    low, high = _LOG_RATIOS
    if n <= m or not gap(low) < 0 < gap(high):
        return float("nan")
    return float(np.expm1(optimize.brentq(gap, low, high, xtol=1e-18, maxiter=500)) * (n - m) / drop)


def level(f: float, n: int, m: int, drop: int) -> float:
    """The chance of keeping `drop` needless coefficients: the significance level that a threshold implies."""
    return float(special.fdtrc(drop, n - m, np.maximum(f, 0.0)))


def _convolved(a: Floats, b: Floats) -> Floats:
    """As far as the length of `a`. `scipy.signal` is slow to import."""
    return np.fft.irfft(np.fft.rfft(a, 2 * len(a)) * np.fft.rfft(b, 2 * len(a)))[: len(a)]


def no_overfit(score: ScoreFunction, n: int, sizes: list[int]) -> float:
    """The chance that the first of a chain of models, which is true, beats all the later ones.

    The steps of -ln rss are independent, each minus the log of a Beta, and their running sum must stay
    below the thresholds. Its distribution is carried along on a grid. Right for scores that compare two
    models by their own rss alone, which `cp` with more than two does not.
    """
    true, limits = sizes[0], {}  # by the size of each rival that has a score
    for m in sizes[1:]:
        f = threshold(score, n, m, m - true)
        if not np.isnan(f):
            limits[m] = np.log1p(max(f * (m - true) / (n - m), 0.0))
    if not limits:
        return 1.0
    if min(limits.values()) <= 0:
        return 0.0
    width = max(limits.values()) / (_GRID_POINTS - 1)
    edges = (np.arange(_GRID_POINTS) + 0.5) * width
    mass = np.zeros(_GRID_POINTS)
    mass[0] = 1.0
    for before, m in pairwise([true, *limits]):
        kept = np.clip((limits[m] - edges) / width + 1, 0, 1)
        near = edges[kept > 0]  # a longer step ends beyond the limit, wherever it starts
        step = np.diff(special.betainc((m - before) / 2, (n - m) / 2, -np.expm1(-near)), prepend=0.0)
        mass = _convolved(mass, step) * kept
    return float(mass.sum())
