"""Paths of logistic and Poisson fits to given models. Those that search for them are in `glm_subsets.py`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.core.fit import Fit
from mcsel.core.path import Path, PathFit
from mcsel.core.sample import Sample
from mcsel.core.truth import Truth
from mcsel.numerics.glm import Fits, Glm
from mcsel.numerics.kernels.glm import COEFFICIENTS, EVERY_DIGIT, FITTED, SEPARATED, UNCONVERGED
from mcsel.numerics.orthogonal_polynomials import Polynomials, fit_polynomials

_STEPS_AT_ONCE, _PREDICTED_AT_ONCE = 4096, 8
ABSENT = -1  # in place of a model, or of its status


class _Steps(NamedTuple):
    """Fits by replication and step. The coefficients are those of the centred regressors."""

    deviance: Floats
    status: Ints
    coefficients: Floats


@dataclass(frozen=True, eq=False)
class GlmPath(Path):
    """Its steps are the offer's listed models, unless a subclass gives other `models`."""

    shared: Glm | None = field(default=None, kw_only=True)  # the `data` of another path of this sample

    def design(self, sample: Sample) -> Floats:
        return sample.design(self.offer.terms)

    @cached_property
    def data(self) -> Glm:
        return self.shared or Glm(self.design(self.sample), self.sample.y, self.offer.constant, self.likelihood)

    @property
    def models(self) -> tuple[Bools, Ints]:
        """Rows of included terms, and which of them each replication has at each step."""
        included = self.offer.grid.included
        return included, np.broadcast_to(np.arange(len(included)), (self.sample.count, len(included)))

    @property
    def df(self) -> Ints:
        return self.offer.grid.m

    def _fit(self, source: Ints, included: Bools, model: Ints) -> Fits:
        return self.data.fit_from_full(source, included, COEFFICIENTS, model)

    def _fit_steps(self, steps: slice) -> _Steps:
        included, index = self.models
        index = index[:, steps]
        present = (index != ABSENT) & (self.df[steps] < self.n)
        found = self._fit(np.nonzero(present)[0], included, index[present])
        shape = index.shape
        out = _Steps(np.full(shape, np.nan), np.full(shape, ABSENT), np.zeros((*shape, 1 + self.data.terms)))
        out.deviance[present] = np.where(found.collinear, np.nan, found.deviance)
        out.status[present], out.coefficients[present] = found.status, found.coefficients
        return out

    @cached_property
    def _first_steps(self) -> _Steps:
        return self._fit_steps(slice(_STEPS_AT_ONCE))

    def _pieces(self) -> Iterator[_Steps]:
        """Only the first is kept, since a million models' coefficients wouldn't fit in memory."""
        yield self._first_steps
        for first in range(_STEPS_AT_ONCE, len(self.df), _STEPS_AT_ONCE):
            yield self._fit_steps(slice(first, first + _STEPS_AT_ONCE))

    @cached_property
    def _summary(self) -> tuple[Floats, Ints, Floats]:
        """Every step's deviance, status and loss. The deviances from y and from its mean differ by a linear term."""
        y, deviance = self.sample.y, self.likelihood.deviance
        mean = y if self.sample.mean is None else self.sample.mean
        slope, level = 2 * self.data.products(y - mean), np.zeros((len(y), 1))
        shift = deviance(mean, level) - deviance(y, level)
        parts = [(one.deviance, one.status, np.vecdot(one.coefficients, slope[:, None])) for one in self._pieces()]
        deviances, statuses, linear = map(np.hstack, zip(*parts, strict=True))
        return deviances, statuses, np.maximum(deviances + linear + shift[:, None], 0.0) / self.n

    @property
    def rss(self) -> Floats:
        return self._summary[0]

    def losses(self, truth: Truth) -> Floats | None:
        return self._summary[2] if self.sample.mean is not None and truth.is_estimated_by(self.likelihood) else None

    def loss(self, fit: PathFit, truth: Truth) -> Floats | None:
        return Fit.loss(fit, truth)  # `losses` have only six digits

    def least_loss(self, truth: Truth) -> Floats | None:
        """That of a separated fit is infinite."""
        if (losses := self.losses(truth)) is None:
            return None
        return np.asarray(np.fmin.reduce(np.where(self._summary[1] == SEPARATED, np.nan, losses), axis=1))

    def troubles(self) -> dict[str, Bools]:
        status = self._summary[1]
        return {"failed": np.isnan(self.rss), "unconverged": status == UNCONVERGED, "boundary": status == SEPARATED}

    def separated(self, step: Ints) -> Bools:
        return np.asarray(self._summary[1][np.arange(len(step)), step] == SEPARATED)

    def refit(self, sample: Sample) -> Path:
        return replace(self, sample=sample, shared=None)

    def _on_design(self, step: Ints) -> Floats:
        """The fits' coefficients of `design`, to every digit."""
        rows, (included, index), kept = np.arange(len(step)), self.models, self._first_steps
        near = np.minimum(step, _STEPS_AT_ONCE - 1)
        usable = (near == step) & (kept.status[rows, near] == FITTED)
        starts = np.where(usable[:, None], kept.coefficients[rows, near], np.nan)
        found = self.data.fit(rows, included, EVERY_DIGIT, model=index[rows, step].clip(0), starts=starts, start=rows)
        failed = found.collinear | (index[rows, step] == ABSENT) | (self.df[step] >= self.n)
        return np.where(failed[:, None], np.nan, self.data.uncentred(rows, found.coefficients))

    def coefficients(self, step: Ints) -> Floats:
        return self._on_design(step)

    def averaged(self, weights: Floats) -> Floats:
        """The mean of every step's coefficients of `design`, with these weights."""
        return self.data.averaged((piece.coefficients for piece in self._pieces()), weights)

    def errors_on(self, test: Sample) -> Floats:
        x, errors = self.design(test) - self.data.centres[..., None], []
        for piece in self._pieces():
            for first in range(0, piece.deviance.shape[1], _PREDICTED_AT_ONCE):
                some = piece.coefficients[:, first : first + _PREDICTED_AT_ONCE]
                errors.append(self.likelihood.deviance(test.y[:, None], some[..., :1] + some[..., 1:] @ x))
        return np.hstack(errors)


@dataclass(frozen=True, eq=False)
class PolynomialGlmPath(GlmPath):
    """It is fitted on orthogonal polynomials, since high powers are nearly collinear."""

    @cached_property
    def _polynomials(self) -> Polynomials:
        zeros = np.zeros(self.sample.y.shape)
        return fit_polynomials(self.sample.x[:, 0], zeros, zeros, len(self.offer.terms))

    def _combined(self, weights: Floats) -> Polynomials:
        """Of the orthogonal polynomials, scaled to a mean square of 1 so that the first is the constant 1."""
        z = np.zeros_like(self._polynomials.z)
        z[:, :-1, 0] = weights * np.sqrt(self.n)
        return replace(self._polynomials, z=z)

    def design(self, sample: Sample) -> Floats:
        size, count = self._polynomials.size, sample.count
        out = np.empty((count, size - 1, sample.n))
        for degree in range(1, size):
            out[:, degree - 1] = self._combined(np.eye(size)[degree]).values(np.full(count, degree), sample.x[:, 0])
        out[np.arange(1, size) >= self._polynomials.rank[:, None]] = 0.0
        return out

    def coefficients(self, step: Ints) -> Floats:
        return self._combined(self._on_design(step)).coefficients[np.arange(len(step)), self.df[step] - 1]

    def mean(self, fit: PathFit, sample: Sample) -> Floats:
        return self._combined(self._on_design(fit.step)).values(self.df[fit.step] - 1, sample.x[:, 0])
