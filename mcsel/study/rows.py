"""One row for each replication, for `keep: replications`."""

import io
import json

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.core.fit import FAILED, Fit
from mcsel.measures.setting import Batch, Entrant
from mcsel.study.cell import Cell


def number_names(cell: Cell) -> list[str]:
    """The columns after the selectors'."""
    names = []
    for estimator in cell.estimators:
        terms = cell.layout(estimator).names
        names += [f"{estimator.label}:{term}{suffix}" for suffix in ("", ":se") for term in terms]
    return names + [f"{test.label}:rejects" for test in cell.tests]


def kept_width(cell: Cell) -> int:
    """About as many numbers as keeping one replication takes, with some to spare."""
    return 4 + len(cell.selectors + cell.tests) + 2 * len(cell.estimators) * (cell.regressors + 2)


class KeptRows:
    """Chosen models are held as places in one list of labels."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.places: dict[tuple[int, bytes], int] = {}
        self.models: list[Ints] = []
        self.numbers: list[Floats] = []

    def _models(self, entrant: Entrant, fit: Fit) -> Ints:
        places = np.full(len(fit.structures) + 1, FAILED, np.int32)
        for i in np.unique(fit.index[~fit.failed]).tolist():
            key = id(entrant.offer), np.packbits(fit.structures.included[i]).tobytes()
            if key not in self.places:
                self.places[key] = len(self.labels)
                self.labels.append(entrant.label_of(fit.structures.terms_of(i)))
            places[i] = self.places[key]
        return places[fit.index]

    def add(self, batch: Batch) -> None:
        count = batch.context.sample.count
        models = [self._models(entrant, fit) for entrant, fit in batch.entries()]
        numbers = [part for found in batch.estimates for part in (found.values, found.se)]
        numbers += [rejects[None] for rejects, _ in batch.verdicts]
        self.models.append(np.array(models, np.int32).reshape(-1, count))
        self.numbers.append(np.concatenate([np.empty((0, count)), *numbers]))

    def encode(self) -> bytes:
        if not self.models:
            return b""
        buffer = io.BytesIO()
        np.save(buffer, np.concatenate(self.models, axis=1).astype(np.min_scalar_type(-len(self.labels) - 1)))
        np.save(buffer, np.concatenate(self.numbers, axis=1))
        return buffer.getvalue() + json.dumps(self.labels).encode()


def decode(content: bytes) -> tuple[Ints, Floats, list[str]]:
    """The models and the numbers, each (columns, replications), and the models' labels."""
    buffer = io.BytesIO(content)
    return np.load(buffer), np.load(buffer), json.load(buffer)
