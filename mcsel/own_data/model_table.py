"""Every candidate by every criterion, for one data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.core.fit import Fit
from mcsel.core.path import Path, PathFit
from mcsel.core.terms import Terms
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Criterion, Scoring
from mcsel.own_data.text import Block, shown
from mcsel.searches.found import BestBySize
from mcsel.searches.glm import UnpenalisedSearch
from mcsel.searches.glm_subsets import MOST_FITTED, AllSubsetsGlmPath, BestGlmPath
from mcsel.searches.search import Search

MAX_PRINTED = 20  # models; of more, only the best few are printed
_BEST = 5  # for each criterion
_MAX_UNASKED = 4096  # models that JSON and the DataFrame list in full, for a user who didn't ask for all subsets
_BEST_UNASKED = 100  # for each criterion, where there are more
_WIDEST = 60  # characters


@dataclass(frozen=True)
class ModelTable:
    search: Search
    path: Path
    names: Sequence[str]
    winners: dict[str, int]  # each criterion's step, or -1 where nothing could be scored
    criteria: Sequence[Criterion]
    context: Context
    abridged: bool = False  # whether a long list is cut to the best models

    def __len__(self) -> int:
        return self.path.rss.shape[1]

    @cached_property
    @np.errstate(all="ignore")
    def scores(self) -> dict[str, Floats]:
        """By criterion. A rule that tests has none."""
        scores = {criterion.label: _scores(criterion, self.path, self.context) for criterion in self.criteria}
        return {label: values for label, values in scores.items() if values is not None}

    @property
    def steps(self) -> Ints:
        """All but those that were never tried: past the end of a penalised path, or with other differences."""
        if "lambda" not in self.path.details(np.zeros(1, int)) and not self.path.offer.arima:
            return np.arange(len(self))
        return np.flatnonzero(~np.isnan(self.path.rss) | self.path.troubles()["failed"])

    @property
    def n(self) -> int:
        """The observations fitted."""
        return int(np.broadcast_to(self.path.scored_n, len(self))[self.steps[0]])

    @property
    def df(self) -> Ints | Floats:
        return self.path.df[0] if self.path.df.ndim == 2 else self.path.df

    @property
    def unpenalised(self) -> bool:
        """Whether its fits have standard errors."""
        return self.path.least_squares or self.path.offer.dynamic or isinstance(self.search, UnpenalisedSearch)

    def terms(self, step: int) -> Terms:
        structures, index = self.path.structures(np.array([step]))
        return structures.terms_of(index[0])

    def label(self, step: int) -> str:
        if self.path.offer.listed is None and np.isnan(self.path.rss[0, step]):
            return "none"  # the search found no model for this step
        return self.path.offer.label(self.terms(step), self.names)

    @property
    def chosen(self) -> dict[str, str | None]:
        return {key: self.label(step) if step >= 0 else None for key, step in self.winners.items()}

    def columns(self, indices: Ints) -> dict[str, list[Any]]:
        path = self.path
        with np.errstate(all="ignore"):
            k = self.df + path.dispersions
            misfit = "rss" if path.likelihood.dispersions else "deviance"
            numbers = {"k": k, "loglik": path.loglik[0], misfit: path.rss[0], **self.scores}
        labels = [self.label(step) for step in indices.tolist()]
        places = [path.details(step) for step in indices[:, None]]
        details = {key: [float(place[key][0]) for place in places] for key in places[0]}
        return {"model": labels} | details | {key: values[indices].tolist() for key, values in numbers.items()}

    @property
    def _is_cut(self) -> bool:
        return self.abridged and len(self) > _MAX_UNASKED

    def listing(self) -> dict[str, list[Any]]:
        """The columns of the DataFrame and of JSON."""
        return self.columns(self._best(_BEST_UNASKED) if self._is_cut else self.steps)

    def contents(self) -> dict[str, Any]:
        columns = self.listing()
        models = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return {"n": self.n, "candidates": len(self.steps), "models": models, "chosen": self.chosen}

    def _best(self, count: int) -> Ints:
        """The winners, and the models that come next by each criterion."""
        best = [step for step in self.winners.values() if step >= 0]
        for key, scores in self.scores.items():
            scored = np.flatnonzero(~np.isnan(scores))
            if scored.size and self.winners[key] >= 0:
                distance = abs(scores[scored] - scores[self.winners[key]])  # whether high or low wins
                near = np.argpartition(distance, min(count, scored.size) - 1)[:count]
                best += scored[near].tolist()
        return np.unique(best) if best else self.steps[:MAX_PRINTED]

    def blocks(self) -> list[Block]:
        indices, note = self.steps, "A star marks each criterion's choice."
        if len(indices) > MAX_PRINTED:
            more = f"the {_BEST_UNASKED} nearest, or with --search all every one" if self._is_cut else "all"
            count = f"{len(indices):,} models"
            if isinstance(self.path, BestBySize):
                count = f"the {count} that are each the best of their size"
            note += f" Of {count}, these are the {_BEST} that score nearest to each; --json has {more}."
            indices = self._best(_BEST)
        columns = {key: [shown(value) for value in values] for key, values in self.columns(indices).items()}
        if "lambda" in columns:  # which names the row, so its model can be cut short
            columns["model"] = [
                shorten(label.replace("+", " +"), _WIDEST).replace(" +", "+") for label in columns["model"]
            ]
        for key, winner in self.winners.items():
            cells = columns.pop(key, [""] * len(indices))
            columns[key] = [cell + ("*" if i == winner else " ") for i, cell in zip(indices, cells, strict=True)]
        return [[list(columns), *map(list, zip(*columns.values(), strict=True))], note]


def _step(fit: Fit, path: Path) -> int:
    """A criterion may have chosen on a shorter path, such as that of the best of each size."""
    assert isinstance(fit, PathFit)
    same_steps = fit.path is path or path.offer.listed is None or isinstance(path, BestGlmPath)
    return int(fit.step[0] if same_steps and not fit.failed[0] else fit.index[0])


def _scores(criterion: Criterion, path: Path, context: Context) -> Floats | None:
    """Of every step. What is validated is a size, so that score stands beside the best model of the size."""
    contenders = criterion.contenders(path)
    if isinstance(criterion, Scoring) or contenders is path:
        values = criterion.values(path, context)
        return None if values is None else values[0]
    by_size, scores = criterion.values(contenders, context), np.full(path.rss.shape[1], np.nan)
    if by_size is not None:
        scores[[_step(fit, path) for fit in contenders.fits()]] = by_size[0]
    return scores


@np.errstate(all="ignore")
def model_table(
    search: Search | None, criteria: Sequence[Criterion], fits: Sequence[Fit], context: Context, names: Sequence[str]
) -> ModelTable | None:
    """`fits` start with those of the criteria."""
    if search is None or not criteria:
        return None
    path = context.path(search)
    many = isinstance(path, AllSubsetsGlmPath) and len(path.df) > MOST_FITTED
    if many and all(criterion.contenders(path) is not path for criterion in criteria):
        path = path.by_size()
    winners = {criterion.label: _step(fit, path) for criterion, fit in zip(criteria, fits, strict=False)}
    return ModelTable(search, path, names, winners, criteria, context)
