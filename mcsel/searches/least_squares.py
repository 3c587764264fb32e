"""Paths of least-squares fits."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcsel.core.arrays import Floats, Ints, across
from mcsel.core.folds import Folds
from mcsel.core.path import Path
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.kernels import subsets
from mcsel.numerics.least_squares import EXACT_FIT, Factor, Ols, factorise, nested, ols, rounding_floor
from mcsel.numerics.orthogonal_polynomials import Polynomials
from mcsel.numerics.subset_fits import leading_coefficients
from mcsel.searches.nested_folds import downdated, worth_downdating


@dataclass(frozen=True, eq=False)
class LeastSquaresPath(Path):
    least_squares = True

    @property
    @abstractmethod
    def coordinates(self) -> Floats:
        """y's, on an orthonormal basis that starts with any constant, and last the length of what remains."""

    @cached_property
    def _spread(self) -> tuple[Floats, Floats]:
        """y's sum of squares about any constant, and the rss that is mere rounding."""
        first = self.sample.y[:, -self.n]
        total, floor = rounding_floor(self.coordinates, first, self.n, self.offer.constant, EXACT_FIT)
        return total, floor**2

    @property
    def null_variance(self) -> Floats:
        total, floor = self._spread
        return np.where(total > floor, total, np.nan)[:, None] / (self.n - self.offer.constant)

    def without_rounding(self, rss: Floats) -> Floats:
        """An rss at the level of rounding becomes 0, so that the smallest exact model wins, not the luckiest."""
        np.copyto(rss, 0.0, where=rss <= self._spread[1][:, None])
        return rss

    def settled(self, rss: Floats, sizes: Ints) -> Floats:
        """Likewise, and NaN for the sizes that leave no residual degree of freedom."""
        rss = self.without_rounding(rss)
        if self.n <= sizes[-1]:
            rss[:, sizes >= self.n] = np.nan
        return rss


@dataclass(frozen=True, eq=False)
class FactoredPath(LeastSquaresPath):
    """All its fits come from one triangular factor of all the terms."""

    @cached_property
    def factor(self) -> Factor:
        sample = self.sample
        return factorise(sample.design(self.offer.terms), sample.y, self.offer.constant, sample.mean)

    @property
    def coordinates(self) -> Floats:
        return self.factor.z[:, :, 0]


@dataclass(frozen=True, eq=False)
class ChainPath(LeastSquaresPath):
    """Each listed model spans the first few vectors of one orthonormal basis."""

    @property
    @abstractmethod
    def basis(self) -> Factor | Polynomials:
        """Its `z` has the coordinates of y and of the true mean, and its `rank` counts the vectors."""

    @cached_property
    def _sums(self) -> tuple[Floats, Floats]:
        return nested(self.basis.z, self.basis.rank, self.offer.grid.m)

    @cached_property
    def rss(self) -> Floats:
        return self.settled(self._sums[0], self.offer.grid.m)

    @cached_property
    def _losses(self) -> Floats:
        return self._sums[1] / self.n

    def losses(self, truth: Truth) -> Floats | None:
        return None if self.sample.mean is None else self._losses


@dataclass(frozen=True, eq=False)
class NestedPath(ChainPath, FactoredPath):
    """Each listed model has the first few terms."""

    @property
    def basis(self) -> Factor:
        return self.factor

    def coefficients(self, step: Ints) -> Floats:
        return leading_coefficients(self.factor, self.offer.grid.m[step])

    def _errors(self, x: Floats, y: Floats, leave_one_out: bool) -> Floats:
        factor = self.factor
        out = across(len(y), factor.k + 1)
        subsets.nested_errors(factor.r, factor.x, factor.y, x, y, leave_one_out, out)
        return out[:, self.offer.grid.m]

    @cached_property
    def press(self) -> Floats:
        return self._errors(self.factor.x, self.factor.y, leave_one_out=True)

    def errors_on(self, test: Sample) -> Floats:
        return self._errors(test.design(self.offer.terms), test.y, leave_one_out=False)

    @cached_property
    def _largest(self) -> Ols:
        return ols(self.factor.x, self.factor.y, self.offer.constant)

    def held_out(self, folds: Folds) -> Iterable[Floats]:
        if not worth_downdating(self):
            return super().held_out(folds)
        return downdated(self, self._largest.basis, self.coordinates, self._largest.residuals, folds)
