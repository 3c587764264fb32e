"""Choosing by tests."""

from statistics import NormalDist

import numpy as np

from mcsel.config.fields import Probability
from mcsel.core.arrays import Bools, Ints
from mcsel.core.fit import FAILED
from mcsel.core.path import Path
from mcsel.core.terms import lag_terms
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Criterion
from mcsel.numerics.durbin_watson import exact_test
from mcsel.numerics.least_squares import ols


def _last_significant(significant: Bools, path: Path) -> Ints:
    """`significant` has a column for each model after the first, which is chosen when none is."""
    places = np.arange(1, path.rss.shape[1])
    last = (significant * places).max(axis=1, initial=0)
    return np.where(np.isnan(path.rss[:, 0]), FAILED, last)


class Rule(Criterion):
    alpha: Probability = 0.05


class Pacf(Rule):
    def needs(self) -> set[str]:
        return {"pacf"}

    def choose(self, path: Path, context: Context) -> Ints:
        assert path.pacf is not None
        limit = -NormalDist().inv_cdf(self.alpha / 2) / np.sqrt(path.n)
        testable = (path.rss[:, 1:] >= 0) & (path.rss[:, :-1] > 0)
        return _last_significant((abs(path.pacf[:, 1:]) > limit) & testable, path)


class Sequential(Rule):
    def needs(self) -> set[str]:
        return {"chain"}

    def choose(self, path: Path, context: Context) -> Ints:
        from scipy.special import betaincinv, chdtri

        dropped, residual_df = np.diff(path.df), path.n - path.df[1:]
        if path.least_squares:  # the F test, as the Beta law of the ratio of the two rss
            critical = betaincinv(residual_df / 2, dropped / 2, self.alpha)
            return _last_significant(path.rss[:, 1:] < path.rss[:, :-1] * critical, path)
        return _last_significant(2 * np.diff(path.loglik, axis=1) > chdtri(dropped, self.alpha), path)


class DurbinWatson(Rule):
    """Keeps every regressor, and takes AR(1) errors if the exact test rejects against positive autocorrelation."""

    meaning = "by the exact p-value"

    def needs(self) -> set[str]:
        return {"error_ar"}

    def choose(self, path: Path, context: Context) -> Ints:
        offer, sample = path.offer, path.sample
        full = ols(sample.design(offer.mean_terms), sample.y, offer.constant)
        rejects = exact_test(full, self.alpha, "positive", sample.fixed)
        plain, with_ar = (offer.grid.find(offer.mean_terms + lag_terms(p)) for p in (0, 1))
        return np.select([rejects == 0, rejects == 1], [plain, with_ar], FAILED)  # type: ignore[list-item]
