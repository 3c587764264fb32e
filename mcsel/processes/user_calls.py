"""Calling a user's process, and checking what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcsel.config.exceptions import UserCodeError
from mcsel.config.user_code import UserFunction
from mcsel.config.user_fields import own_copy
from mcsel.core.arrays import Bools, Floats
from mcsel.core.sample import Sample
from mcsel.processes.rounding import MAX_VALUE

DataSet = tuple[Floats, Floats, Floats | None]  # y, x as (regressors, n), and the mean of y

_NUMBERS = (int, float, np.generic)  # a tuple of which is a very short y


def _data_set(result: Any, n: int) -> DataSet:
    """Copies, since the function may use its arrays again."""
    y, x, mean = result, None, None
    if isinstance(result, tuple) and len(result) in (2, 3) and not isinstance(result[0], _NUMBERS):
        y, x = result[0], result[1]
        mean = result[2] if len(result) == 3 else None
    y = np.array(y, dtype=float)
    x = np.empty((n, 0)) if x is None else np.array(x, dtype=float)
    if y.shape not in ((n,), (n, 1)) or x.ndim not in (1, 2) or len(x) != n:
        raise ValueError(f"y must have shape ({n},) and x ({n},) or ({n}, regressors), not {y.shape} and {x.shape}")
    if mean is not None:
        mean = np.array(mean, dtype=float)
        if mean.shape not in ((), (n,), (n, 1)):
            raise ValueError(f"mean must be one number or have shape ({n},), not {mean.shape}")
        mean = np.full(n, mean.ravel())
    return y.ravel(), x.T if x.ndim == 2 else x[None], mean


def _in_range(values: Floats) -> Bools:
    """For each replication."""
    rows = values.reshape(len(values), -1)
    return (rows.max(axis=1, initial=0) < MAX_VALUE) & (rows.min(axis=1, initial=0) > -MAX_VALUE)


@dataclass(frozen=True)
class Calls:
    """Of one function, with one n and one set of further fields."""

    function: UserFunction
    fields: dict[str, Any]
    n: int

    def one(self, opened: Callable[..., Any], rng: np.random.Generator, row: int = 0) -> DataSet:
        """`opened` is what `function.opened()` yields."""
        result = self.function.call(opened, rng, self.n, **own_copy(self.fields))
        try:
            return _data_set(result, self.n)
        except (TypeError, ValueError) as error:
            raise UserCodeError(f"{self.function.reference} must return y, (y, x) or (y, x, mean): {error}") from None

    def stacked(self, sets: list[DataSet]) -> Sample:
        name = self.function.reference
        ys, xs, means = zip(*sets, strict=True)
        regressors, has_mean = len(xs[0]), means[0] is not None
        for row, (_, x, mean) in enumerate(sets):
            if len(x) != regressors:
                raise UserCodeError(f"{name} changed its number of regressors", row)
            if (mean is not None) != has_mean:
                raise UserCodeError(f"{name} must return a mean always or never", row)
        sample = Sample(np.array(ys), np.array(xs), np.array(means) if has_mean else None)
        sound = _in_range(sample.y) & _in_range(sample.x)
        if sample.mean is not None:
            sound &= _in_range(sample.mean)
        if not sound.all():
            raise UserCodeError(f"{name} returned a value that is NaN, infinite or over 1e100", int(sound.argmin()))
        return sample
