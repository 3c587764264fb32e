"""Choosing by the error on held-out rows. The whole search is redone without them."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Integer, Keyword, Probability
from mcsel.core.arrays import Floats, Ints
from mcsel.core.folds import Folds
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Criterion
from mcsel.criteria.forecast_errors import forecast_errors
from mcsel.numerics.minimum import lowest
from mcsel.numerics.permutations import permutations
from mcsel.searches.search import Search

MAX_SPLITS = 10_000  # folds, and repeats


class Resampling(Criterion):
    repeats: Annotated[Integer, Field(ge=1, le=MAX_SPLITS)] = 1
    by: Annotated[Literal["size", "model"], Keyword] = "size"

    @abstractmethod
    def edges(self, n: int, rolling: bool) -> Ints:
        """Between the folds: in an order of the rows, or if the origin is `rolling`, in time."""

    @property
    def refits(self) -> int:
        return self.repeats

    def order(self, context: Context, repeat: int) -> Ints:
        """Random, and the same for every criterion."""
        key = f"folds {repeat}"
        if repeat:  # only the first is worth its memory
            return permutations(context.stream, key, context.sample.n)
        return context.shared(key, lambda: permutations(context.stream, key, context.sample.n))

    def check(self, search: Search, offer: Offer, n: int) -> None:
        if self.by == "model" and offer.listed is None:
            raise InputError("`by: model` needs candidates that are fixed before the data are seen")
        if offer.dynamic and self.repeats > 1:
            raise InputError("models with lags are validated from a rolling origin, which can't be repeated")
        edges = self.edges(n, offer.dynamic)
        sizes = np.diff(edges)
        training = int(edges[0]) if offer.dynamic else n - int(sizes.max())
        if sizes.min() < 1:
            raise InputError(f"too few observations: {self.name} can't split {sizes.sum()} into {len(sizes)} folds")
        if search.fitted(training) < 2:
            raise InputError(f"too few observations: {self.name} leaves {training} of the {n} to fit the candidates")

    def contenders(self, path: Path) -> Path:
        return path.by_size() if self.by == "size" else path

    def _split(self, context: Context, repeat: int) -> Folds:
        """A resample's distinct rows are split, and copies follow them, or fits would be tested on their own rows."""
        order = self.order(context, repeat)
        if context.origins is None:
            return Folds(order, self.edges(context.sample.n, rolling=False))
        (origins,) = context.origins  # such a batch is one resample
        _, original_of, copies = np.unique(origins, return_inverse=True, return_counts=True)
        order = order[order < len(copies)]  # of the distinct rows
        place = np.argsort(order)
        rows = np.argsort(place[original_of], kind="stable")
        ends = np.append(0, copies[order].cumsum())
        edges = np.unique(ends[self.edges(len(copies), rolling=False)])  # without the folds that are left empty
        return Folds(rows[None], edges)

    def _folds(self, path: Path, context: Context) -> Iterator[tuple[int, Floats]]:
        """Each fold's size, and its deviance by replication and step."""
        sample = path.sample
        if path.offer.dynamic:
            for origin, end in pairwise(self.edges(sample.n, rolling=True).tolist()):
                trained = path.refit(sample.rows(slice(origin)))
                yield end - origin, forecast_errors(trained, sample.rows(slice(end)), origin)
            return
        for repeat in range(self.repeats):
            folds = self._split(context, repeat)
            yield from zip(folds.sizes.tolist(), path.held_out(folds), strict=True)

    def _summary(self, path: Path, context: Context) -> tuple[Floats, Floats]:
        """The mean held-out error, and the weighted variance of the folds' own means about it."""
        rows, total, squares = 0, np.zeros_like(path.rss), np.zeros_like(path.rss)
        for size, deviance in self._folds(path, context):
            rows += size
            total += deviance
            squares += deviance * deviance / size
        score = total / rows
        variance = np.maximum(squares / rows - score * score, 0.0)
        if path.least_squares:  # whereas a penalised fit can be exact by interpolating
            score[(path.rss == 0) & ~np.isnan(score)] = 0.0  # rather than its rounding
        score[np.isnan(path.rss)] = np.nan
        return score, variance

    def summary(self, path: Path, context: Context) -> tuple[Floats, Floats]:
        """Shared by criteria that differ only in their rule."""
        key = path, *self.model_dump(exclude={"label", "rule"}).values()
        return context.shared(key, lambda: self._summary(path, context))

    def values(self, path: Path, context: Context) -> Floats:
        return self.summary(path, context)[0]

    def choose(self, path: Path, context: Context) -> Ints:
        return lowest(self.values(path, context), path.order)


class CrossValidation(Resampling):
    folds: Annotated[Integer, Field(ge=2, le=MAX_SPLITS)] = 10
    rule: Annotated[Literal["min", "1se"], Keyword] = "min"
    assign: Annotated[Literal["random", "cyclic", "blocks"], Keyword] = "random"

    meaning = "cross-validation, from a rolling origin where models have lags"

    @property
    def refits(self) -> int:
        return self.repeats * self.folds

    def edges(self, n: int, rolling: bool) -> Ints:
        first = ceil(n / 2) if rolling else 0
        size, longer = divmod(n - first, self.folds)
        folds = np.arange(self.folds + 1)
        return first + size * folds + np.minimum(folds, longer)

    def order(self, context: Context, repeat: int) -> Ints:
        if self.assign == "random":
            return super().order(context, repeat)
        rows = np.arange(context.sample.n)
        order = np.argsort(rows % self.folds, kind="stable") if self.assign == "cyclic" else rows
        return np.broadcast_to(order, (context.sample.count, len(rows)))

    def check(self, search: Search, offer: Offer, n: int) -> None:
        if self.assign != "random" and self.repeats > 1:
            raise InputError(f"repeats of {self.assign} folds would all be the same")
        if offer.dynamic and self.assign != "blocks" and "assign" in self.model_fields_set:
            raise InputError("models with lags are validated from a rolling origin, so `assign` doesn't apply")
        super().check(search, offer, n)

    def choose(self, path: Path, context: Context) -> Ints:
        best = super().choose(path, context)
        return best if self.rule == "min" else self._within_one_error(best, path, context)

    def _within_one_error(self, best: Ints, path: Path, context: Context) -> Ints:
        """The simplest step whose score is within a standard error of the best's. Repeats don't shrink that error."""
        score, variance = self.summary(path, context)
        at_best = np.arange(len(best)), best
        folds = self.folds if context.origins is None else min(self.folds, len(np.unique(context.origins)))
        ceiling = score[at_best] + np.sqrt(variance[at_best] / (folds - 1))
        simplest = np.argmax(score[:, path.order] <= ceiling[:, None], axis=1)
        return np.where(best < 0, best, path.order[simplest])


class Holdout(Resampling):
    fraction: Probability = 0.2

    meaning = "the error on held-out rows, the last ones where models have lags"

    def edges(self, n: int, rolling: bool) -> Ints:
        size = max(int(self.fraction * n + 0.5), 1)
        return np.array([n - size, n] if rolling else [0, size])
