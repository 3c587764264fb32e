"""One scenario, sweep point and n, with everything resolved."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mcsel.config.fingerprint import digest
from mcsel.core.arrays import power_of_two_within
from mcsel.criteria.criterion import Criterion
from mcsel.measures.measure import Measure
from mcsel.measures.setting import Setting
from mcsel.measures.table import MEASURES
from mcsel.numerics.kernels.reductions import LEAF
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes.process import Process
from mcsel.searches.search import Search
from mcsel.selectors.selector import Selector

_BATCH_NANOSECONDS = 3e8  # the most that one search may take for a batch
_BATCH_VALUES = 2**21  # the most numbers that its path may hold
_QUICK_BLOCKS, _QUICK_DATA = 4, 400_000  # where a block takes milliseconds, several share Python's overhead
_BATCH_DATA = 2**21  # the most numbers drawn for a batch of several blocks
_DRAWING, _ESTIMATING = 4, 5  # nanoseconds for each number drawn; the second for each estimator or test


def plain(value: Any) -> Any:
    """For `json.dumps`: what Python callers put in a spec."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if callable(value):
        return getattr(value, "__name__", "function")
    import cloudpickle

    return {"type": type(value).__name__, "sha256": digest(cloudpickle.dumps(value))}


def title(columns: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in columns.items())


@dataclass(frozen=True, eq=False)
class Cell(Setting):
    """Its selectors start with one for each of `criteria`, which choose among `candidates`."""

    columns: dict[str, Any]  # how the tables name it
    seed: int
    rng: str
    dgp: Process
    candidates: Search | None
    criteria: tuple[Criterion, ...]
    keep: bool
    only: tuple[Measure, ...] = ()  # if given, the measures to take, of all that apply

    def stream(self, start: int, stop: int) -> NumpyStream:
        return NumpyStream(f"{self.seed} {self.n}", self.block, start, stop)

    @property
    def named_selectors(self) -> tuple[Selector, ...]:
        """Those under the spec's `selectors`."""
        return self.selectors[len(self.criteria) :]

    @cached_property
    def measures(self) -> list[Measure]:
        return [measure for measure in self.only or MEASURES if measure.applies(self)]

    @property
    def true_model(self) -> str | None:
        """That of the first selector that has one."""
        return next(filter(None, self.true_models.values()), None)

    @cached_property
    def block(self) -> int:
        return self.dgp.block(self.n)

    @property
    def _drawn(self) -> int:
        return self.n * (self.regressors + self.dgp.outcomes)

    @cached_property
    def _costs(self) -> list[tuple[float, int]]:
        """The nanoseconds and the numbers of a replication, counting a shared search once."""
        distinct = {selector.search or place: selector for place, selector in enumerate(self.selectors)}
        costs = [selector.cost(self.n, self.regressors) for selector in distinct.values()]
        pairs = self.dgp.outcomes**2
        return [(nanoseconds * pairs, values * pairs) for nanoseconds, values in costs]

    @cached_property
    def batch(self) -> int:
        """The replications computed together."""
        wanted = max((selector.least_batch(self.regressors) for selector in self.selectors), default=1)
        if self.dgp.is_quick and not (self.estimators or self.tests):
            wanted = max(wanted, min(_QUICK_BLOCKS * self.block, _QUICK_DATA // self._drawn))
        most = max(self.block, min(wanted, _BATCH_DATA // self._drawn))
        for nanoseconds, values in self._costs:
            most = min(most, int(_BATCH_NANOSECONDS / nanoseconds), _BATCH_VALUES // values)
        return power_of_two_within(max(most, LEAF))

    @cached_property
    def cost(self) -> float:
        """A first guess at the seconds that a replication takes."""
        besides_searches = self._drawn * (_DRAWING + _ESTIMATING * len(self.estimators + self.tests))
        return 1e-9 * (besides_searches + sum(nanoseconds for nanoseconds, _ in self._costs))

    @property
    def description(self) -> dict[str, Any]:
        """Everything in the spec that determines this cell's results."""
        return json.loads(self.description_text)

    @cached_property
    def description_text(self) -> str:
        methods = {key: [m.model_dump() for m in getattr(self, key)] for key in ("criteria", "estimators", "tests")}
        if self.long_form:
            methods["selectors"] = [selector.model_dump() for selector in self.named_selectors]
        settings = {key: getattr(self, key) for key in ("n", "seed", "rng", "horizons", "level")}
        settings |= {"measures": sorted(self.asked), "baseline": self.baseline}
        parts = {"dgp": self.dgp.model_dump(), "candidates": self.candidates and self.candidates.model_dump()}
        return json.dumps(settings | parts | methods, default=plain)
