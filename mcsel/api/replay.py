"""One replication's data, fits and choices."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mcsel.api.results import Results
from mcsel.api.studies import Spec
from mcsel.config.exceptions import InputError, suggestion
from mcsel.config.fields import squeezed
from mcsel.config.interrupts import heeded
from mcsel.core.arrays import Bools
from mcsel.core.fit import Fit
from mcsel.core.sample import Sample
from mcsel.core.terms import regressor_names
from mcsel.engine.replay import Event, first_where, listing, matching_cells, study_in
from mcsel.measures.setting import Batch, Entrant
from mcsel.own_data.model_table import ModelTable, model_table
from mcsel.own_data.picks import Pick, pick_blocks, picks_of
from mcsel.own_data.text import Answer, Block, records
from mcsel.reporting.names import either
from mcsel.selectors.outcomes import Outcome
from mcsel.study.cell import Cell, title
from mcsel.study.loading import Study, load_study
from mcsel.study.outline import MAX_REPLICATIONS
from mcsel.study.pipeline import analyse, draw, own_problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | os.PathLike[str] | None

_WORDS = {outcome: outcome.name.lower() for outcome in Outcome} | {Outcome.UNJUDGED: ""}
_VERDICTS = {1.0: "rejects", 0.0: "does not reject"}  # a test that failed has none


@dataclass(frozen=True, repr=False)
class Replay(Answer):
    cell: dict[str, Any]
    replication: int
    data: pd.DataFrame
    fits: ModelTable | None
    picks: dict[str, Pick]
    true_model: str | None
    outcomes: dict[str, str]
    estimates: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    _study: Study
    _batch: Batch

    def plot(self, size: tuple[float, float] | str | None = None) -> "Figure":
        """The data, the truth and the chosen fits. `size` is in inches."""
        from mcsel.api.replay_figure import figure

        return figure(self._batch, self.picks, self.replication, self._study.outline.tex, size)

    @property
    def chosen(self) -> dict[str, str | None]:
        return {label: pick.model for label, pick in self.picks.items()}

    def contents(self) -> dict[str, Any]:
        keys = "cell", "replication", "true_model", "outcomes", "estimates", "tests", "chosen"
        found = (self.fits.contents() if self.fits else {}) | {key: getattr(self, key) for key in keys}
        found["selectors"] = {label: pick.contents() for label, pick in self.picks.items()}
        return found | {"data": self.data.to_dict("list")}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [f"Replication {self.replication:,} at {title(self.cell)}."]
        tabled = self.fits.chosen if self.fits else {}
        if self.fits:
            blocks += self.fits.blocks()
        blocks += pick_blocks({label: pick for label, pick in self.picks.items() if label not in tabled})
        if self.picks:
            choices = [
                {"criterion": key, "chose": model, "outcome": self.outcomes[key]} for key, model in self.chosen.items()
            ]
            truths = self._batch.setting.true_models
            if len(set(truths.values())) > 1:
                choices = [row | {"true model": truths[label]} for row, label in zip(choices, self.picks, strict=True)]
            blocks += [f"The true model is {either(truths.values()) or 'not among the candidates'}.", records(choices)]
        blocks += [records(rows) for rows in (self.estimates, self.tests) if rows]
        return [
            *blocks,
            f"The first rows of the data ({len(self.data):,} in all):",
            records(self.data.head().to_dict("records")),
        ]


def _event(outcome: str | None, model: str | None) -> Event:
    if (outcome is None) == (model is None):
        raise InputError("with a criterion, give either an outcome or a model")
    if model is not None:
        return partial(_chose, model)
    word = str(outcome).lower()
    wanted = next((known for known, name in _WORDS.items() if name and word in (name, f"{name}s")), None)
    if wanted is None:
        raise InputError(f"there is no outcome {outcome!r}; {suggestion(outcome, filter(None, _WORDS.values()))}")
    return lambda entrant, fit: entrant.judge.outcomes(fit) == wanted


def _chose(label: str, entrant: Entrant, fit: Fit) -> Bools:
    chose = np.zeros(fit.sample.count, bool)
    for terms, rows in fit.groups():
        chose[rows] = squeezed(entrant.label_of(terms)) == squeezed(label)
    return chose


def _find(
    study: Study, cells: list[int], counts: Callable[[int], int], criterion: str, happened: Event
) -> tuple[int, int]:
    labels = [label.lower() for label in study.cells[0].labels]
    if criterion.lower() not in labels:
        raise InputError(
            f"the study has no criterion {criterion!r}" + (f"; {suggestion(criterion, labels)}" if labels else "")
        )
    for index in cells:
        row = first_where(study.cells[index], counts(index), labels.index(criterion.lower()), happened)
        if row is not None:
            return index, row
    raise InputError(f"that never happened to {criterion} in the replications of\n{listing(study, cells)}")


def _frame(sample: Sample) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """One replication's data, and the names that its models' labels use."""
    if sample.y.ndim == 2:
        names = regressor_names(sample.x.shape[1])
        return pd.DataFrame({"y": sample.y[0], **dict(zip(names, sample.x[0], strict=True))}), names
    names = tuple(f"y{i + 1}" for i in range(sample.outcomes))
    return pd.DataFrame(sample.y[0].T, columns=list(names)), names


def _estimates(batch: Batch) -> list[dict[str, Any]]:
    return [
        {"estimator": found.layout.estimator.label, "term": term, "estimate": value, "se": se}
        for found in batch.estimates
        for term, value, se in zip(found.layout.names, found.values[:, 0], found.se[:, 0], strict=True)
    ]


def _tests(cell: Cell, batch: Batch) -> list[dict[str, Any]]:
    rows = []
    for test, (rejects, unsure) in zip(cell.tests, batch.verdicts, strict=True):
        verdict = "inconclusive" if np.any(unsure) else _VERDICTS.get(rejects[0])
        details = test.details(own_problem(cell, batch.context.sample))
        rows.append({"test": test.label, "verdict": verdict} | {key: one[0].item() for key, one in details.items()})
    return rows


def _replayed(study: Study, cell: Cell, row: int, csv: File, plot: File) -> Replay:
    sample = draw(cell, row, row + 1)
    data, names = _frame(sample)
    if csv is not None:  # before the fits, since they may be what fails
        try:
            data.to_csv(csv, index=False, mode="x")
        except FileExistsError:
            raise InputError(f"{csv} exists already; move it first") from None
    batch = analyse(cell, sample, row)
    found = Replay(
        cell=cell.columns,
        replication=row + 1,
        data=data,
        fits=model_table(cell.candidates, cell.criteria, batch.fits, batch.context, names),
        picks=picks_of(cell.selectors, batch.fits, batch.context, names),
        true_model=cell.true_model,
        outcomes={label: _WORDS[outcomes[0]] for label, outcomes in zip(cell.labels, batch.outcomes, strict=True)},
        estimates=_estimates(batch),
        tests=_tests(cell, batch),
        _study=study,
        _batch=batch,
    )
    if plot is not None:
        from mcsel.reporting.image_files import save

        save(found.plot(), Path(plot))
    return found


@heeded()
def replay(
    source: Results | Spec, *, cell: int | str | None = None, replication: int | None = None,
    criterion: str | None = None, outcome: str | None = None, model: str | None = None,
    seed: int | None = None, csv: File = None, plot: File = None,
) -> Replay:  # fmt: skip
    """A replication of a results folder or a spec: by number from 1, or the first in which `criterion` had
    this `outcome` or chose this `model`. `csv` names a new file for its data, and `plot` one for its figure."""
    source = source.folder if isinstance(source, Results) else source
    folder = Path(source) if not isinstance(source, Mapping) and Path(source).is_dir() else None
    if folder:
        if seed is not None:
            raise InputError("a results folder has its own seed")
        study, counts = study_in(folder)
    else:
        study = load_study(source, seed=seed)
        counts = [study.outline.replications for _ in study.cells].__getitem__
    cells = matching_cells(study, cell)
    if criterion is not None or outcome is not None or model is not None:
        if replication is not None or criterion is None:
            raise InputError("give either a replication, or a criterion with an outcome or a model")
        index, row = _find(study, cells, counts, criterion, _event(outcome, model))
        return _replayed(study, study.cells[index], row, csv, plot)
    if len(cells) > 1:
        raise InputError(f"choose a cell, by its number or as in n=100; they are\n{listing(study, cells)}")
    number = 1 if replication is None else replication
    last = counts(cells[0]) if folder else MAX_REPLICATIONS
    if not 1 <= number <= last:
        raise InputError(f"replications are numbered from 1 to {last:,}")
    return _replayed(study, study.cells[cells[0]], number - 1, csv, plot)
