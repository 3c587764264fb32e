"""A fit's risk: the expected squared distance from its mean to the true one, at a fresh x.

For a GLM it is the expected excess deviance of an observation.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from mcsel.core.arrays import Floats, rows
from mcsel.core.fit import Fit
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.path import Path
from mcsel.core.population import Moments, Quadrature
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth

_MOST_FOR_POINTS = 500  # regressors


class Risk(ABC):
    @abstractmethod
    def of_fit(self, fit: Fit) -> Floats | None:
        """None if it is undefined."""

    def errors(self, fit: Fit) -> Floats | None:
        """The fit's distance from the truth as a vector, whose squared length is the risk.

        The inner product of two replications' vectors estimates the squared bias.
        """
        return None

    def _of_steps(self, path: Path) -> Floats | None:
        risks = [self.of_fit(fit) for fit in path.fits()]
        return None if risks[0] is None else np.array(risks).T

    def of_path(self, path: Path) -> Floats | None:
        """(replications, steps). That of a separated fit is infinite."""
        if (risks := self._of_steps(path)) is None:
            return None
        if path.likelihood != GAUSSIAN:
            risks = np.where(path.troubles()["boundary"], np.inf, risks)
        return np.where(np.isnan(path.rss), np.nan, risks)


class Undefined(Risk):
    """For fits of another family than the process's."""

    def of_fit(self, fit: Fit) -> None:
        return None

    def _of_steps(self, path: Path) -> None:
        return None


@dataclass(frozen=True)
class ByLoss(Risk):
    """With a fixed design a fresh x is one of the sample's, and the loss of a series is on fresh data already."""

    truth: Truth
    design: Sample | None

    def of_fit(self, fit: Fit) -> Floats | None:
        return fit.loss(self.truth)

    def errors(self, fit: Fit) -> Floats | None:
        if self.design is None or self.design.mean is None or fit.likelihood != GAUSSIAN:
            return None
        return (fit.mean(self.design) - self.design.mean) / np.sqrt(self.design.n)

    def _of_steps(self, path: Path) -> Floats | None:
        losses = path.losses(self.truth)
        return super()._of_steps(path) if losses is None else losses


class Exact(Risk):
    @abstractmethod
    def errors(self, fit: Fit) -> Floats: ...

    def of_fit(self, fit: Fit) -> Floats:
        return np.square(self.errors(fit)).sum(axis=1)


@dataclass(frozen=True)
class ByMoments(Exact):
    population: Moments
    coefficients: Floats  # the true ones, the intercept first

    def errors(self, fit: Fit) -> Floats:
        columns = fit.structures.columns
        slopes = np.tile(-self.coefficients[1:], (fit.sample.count, 1))
        slopes[:, columns] += fit.coefficients[:, 1 : 1 + len(columns)]
        level = fit.coefficients[:, 0] - self.coefficients[0] + (slopes * self.population.mean).sum(axis=1)
        return np.ascontiguousarray(np.column_stack([level, self.population.spread(slopes)]))

    def _of_steps(self, path: Path) -> Floats | None:
        """The points mean ± a multiple of each column of the covariance's root have x's own two moments."""
        centre, count = self.population.mean, path.sample.count
        if not 0 < len(centre) <= _MOST_FOR_POINTS:
            return super()._of_steps(path)
        root = self.population.spread(np.eye(len(centre)))
        x = centre[:, None] + np.sqrt(root.shape[1]) * np.hstack([root, -root])
        mean = self.coefficients[0] + self.coefficients[1:] @ x
        return path.errors_on(Sample(rows(mean, count), rows(x, count))) / len(mean)


@dataclass(frozen=True)
class ByQuadrature(Exact):
    rule: Quadrature

    def errors(self, fit: Fit) -> Floats:
        rule, count = self.rule, fit.sample.count
        nodes = Sample(rows(rule.mean, count), rows(rule.x[None], count))
        out = np.full((count, len(rule.x) + 1), np.sqrt(rule.rest))
        out[:, :-1] = (fit.mean(nodes) - rule.mean) * np.sqrt(rule.weights)
        return out


def _beside_truth(fit: Fit, part: Sample) -> Floats:
    return np.stack([part.y, fit.mean(part)])


@dataclass(frozen=True)
class ByTestSample(Risk):
    parts: Callable[[], Iterable[Sample]]  # whose y is the true mean; joining wide ones is slower than drawing them
    rows: int  # in all
    _predicted: WeakKeyDictionary[Fit, Floats] = field(default_factory=WeakKeyDictionary)

    def predicted(self, fit: Fit) -> Floats:
        """(the true means and the fit's predictors, replications, rows)."""
        if fit not in self._predicted:
            pairs = map(partial(_beside_truth, fit), self.parts())  # unlike a loop, this holds one part at a time
            self._predicted[fit] = np.concatenate(list(pairs), axis=2)
        return self._predicted[fit]

    def of_fit(self, fit: Fit) -> Floats:
        return fit.likelihood.deviance(*self.predicted(fit)) / self.rows

    def _of_steps(self, path: Path) -> Floats:
        return np.asarray(sum(map(path.errors_on, self.parts()))) / self.rows
