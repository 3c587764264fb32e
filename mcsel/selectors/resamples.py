"""A selector's choices on many resamples of the rows. Resamples are replications, so they are done in batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcsel.config.exceptions import InputError, UserCodeError
from mcsel.core.arrays import Ints
from mcsel.core.fit import Fit
from mcsel.core.sample import Sample
from mcsel.criteria.built_in import BuiltIn
from mcsel.criteria.context import Context
from mcsel.criteria.cross_validation import CrossValidation, Resampling
from mcsel.numerics.kernels.reductions import LEAF
from mcsel.numerics.permutations import permutations
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.selectors.selector import Selector
from mcsel.selectors.tuned import Tuned

Draw = Callable[[NumpyStream, int], Ints]  # from a stream and n, to each resample's rows; its name is in their seed

_BLOCK_ROWS = 2**13  # that share a generator
_BATCH_VALUES = 2**20
_BATCH_NANOSECONDS = 3e8


class Choices(NamedTuple):
    """One selector's, in a batch of resamples."""

    label: str
    owners: Ints  # the data set that each resample is of
    resampled: Context
    fit: Fit


def with_replacement(stream: NumpyStream, n: int) -> Ints:
    """Sorted, so that the rows keep their order and a row's copies are neighbours."""
    return np.sort((n * stream.draw("rows", np.random.Generator.random, n)).astype(np.int64), axis=1)


def half(stream: NumpyStream, n: int) -> Ints:
    return np.sort(permutations(stream, "rows", n)[:, : n // 2], axis=1)


def _leaving_copies_out(selector: Selector, context: Context) -> Selector:
    """The formula for `loocv` would leave a row's copies in, so it becomes a fold for each distinct row."""
    criterion = getattr(selector, "criterion", None)
    if not isinstance(criterion, BuiltIn) or criterion.name != "loocv":
        return selector
    path = context.path(selector.candidates)
    if not isinstance(selector, Tuned) or (path.offer.listed is None and path.least_squares):
        raise InputError("in this search loocv would test a resample's fits on copies of their own rows; use gcv or cv")
    folds = CrossValidation.model_construct(name="cv", label="cv", folds=context.sample.n, assign="blocks", by="model")
    return selector.model_copy(update={"criterion": folds})


def _batch(selector: Selector, regressors: int, n: int, copies: bool) -> int:
    if copies and isinstance(getattr(selector, "criterion", None), Resampling):
        return 1  # folds that keep copies together have other sizes in each resample
    nanoseconds, values = selector.cost(n, regressors)
    most = min(_BATCH_VALUES // max(n * (regressors + 1), values), int(_BATCH_NANOSECONDS / nanoseconds))
    return most - most % LEAF if most >= LEAF else max(most, 1)


def _gathered(sample: Sample, owners: Ints, rows: Ints) -> Sample:
    """The rows of each owner's data set. `take` is several times quicker than an index for every axis."""
    x = np.empty((sample.x.shape[1], *rows.shape))
    places = owners[:, None] * sample.n + rows - owners[0] * sample.n
    own = sample.take(slice(owners[0], owners[-1] + 1))
    own.x.swapaxes(0, 1).reshape(len(x), own.y.size).take(places, axis=1, out=x, mode="clip")
    return Sample(own.y.take(places), x.swapaxes(0, 1))


def _batches(context: Context, count: int, draw: Draw, batch: int, copies: bool) -> Iterator[tuple[Ints, Context]]:
    sample, outer = context.sample, context.stream
    name, block = f"{outer.name} {draw.__name__}", max(_BLOCK_ROWS // sample.n, 1)
    first, last = outer.start * count, (outer.start + sample.count) * count  # replication r's start at r * count
    for start in range(first, last, batch):
        stream = NumpyStream(name, block, start, min(start + batch, last))
        owners = (start - first + np.arange(stream.count)) // count
        rows = draw(stream, sample.n)
        origins = rows if context.origins is None else context.origins[owners[:, None], rows]
        yield owners, Context(_gathered(sample, owners, rows), stream, origins=origins if copies else None)


def choices(selectors: Sequence[Selector], context: Context, count: int, draw: Draw) -> Iterator[Choices]:
    """On `count` resamples of every data set. A resample depends on neither the selectors nor the batch."""
    copies = draw is with_replacement or context.origins is not None
    n = context.sample.n // 2 if draw is half else context.sample.n
    by_batch = defaultdict(list)  # those that go together share their paths
    for selector in selectors:
        own = _leaving_copies_out(selector, context) if copies else selector
        by_batch[_batch(own, context.sample.x.shape[1], n, copies)].append(own)
    for batch, together in by_batch.items():
        for owners, resampled in _batches(context, count, draw, batch, copies):
            for selector in together:
                try:
                    fit = selector.run(resampled)
                except UserCodeError as error:
                    raise UserCodeError(f"in a resample, {error}", int(owners[error.row or 0])) from error.__cause__
                yield Choices(selector.label, owners, resampled, fit)
