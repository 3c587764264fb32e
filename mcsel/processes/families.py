"""Binary and count outcomes."""

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats
from mcsel.core.likelihood import BINOMIAL, Likelihood
from mcsel.numerics.kernels.counts import poisson_quantiles

MAX_MEAN_COUNT = 1e12
_COUNTED_FROM_ZERO = 100.0  # the mean up to which that is quicker than guessing
_MOST_SHIFT = 1e4


def uniform(rng: np.random.Generator, size: int) -> Floats:
    return rng.random(size)


def _counts(uniforms: Floats, mean: Floats) -> Floats:
    """Poisson quantiles, counted upwards from a start whose probability is `mass` and whose cdf is `below`."""
    counts, mass = np.zeros(len(mean)), np.exp(-mean)
    below = mass.copy()
    if (large := np.flatnonzero(mean > _COUNTED_FROM_ZERO)).size:
        from scipy.special import gammaln, ndtri, pdtr

        own, z = mean[large], ndtri(np.maximum(uniforms[large], 1e-17))
        guess = np.floor(own + np.sqrt(own) * z + (z * z - 1) / 6) - 3  # Cornish and Fisher's, less 3 to lie below
        counts[large] = guess
        below[large] = pdtr(guess, own)
        mass[large] = np.exp(guess * np.log(own) - own - gammaln(guess + 1))
    poisson_quantiles(uniforms, mean, below, mass, counts)
    return counts


def outcomes(likelihood: Likelihood, uniforms: Floats, mean: Floats) -> Floats:
    """One uniform number gives each, so cells that differ in their means share their luck."""
    if likelihood == BINOMIAL:
        return (uniforms < mean).astype(float)
    if not mean.max() <= MAX_MEAN_COUNT:
        raise InputError(
            f"dgp: some of the x drawn give a mean count of {mean.max():.3g}, and the limit is {MAX_MEAN_COUNT:g}; "
            "the coefficients, or `mean`, give its logarithm"
        )
    return _counts(uniforms.ravel(), mean.ravel()).reshape(mean.shape)


def shift_for(prevalence: float, predictor: Floats, weights: Floats) -> float:
    """What to add to a linear predictor with this distribution, for that to be the chance of a 1."""
    from scipy.optimize import brentq

    def excess(shift: float) -> float:
        return float(np.sum(weights * BINOMIAL.mean(predictor + shift)) / weights.sum()) - prevalence

    centre = float(np.median(predictor))
    low, high = -centre - _MOST_SHIFT, -centre + _MOST_SHIFT
    if not excess(low) < 0 < excess(high):
        raise InputError("no intercept gives this, as the linear predictor is too widely spread or isn't finite")
    shift = float(brentq(excess, low, high, xtol=1e-13))
    return shift if abs(shift) > 1e-12 else 0.0  # which decides whether the true model needs an intercept
