"""How stable a choice is: the same selectors on resamples of the rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Bools, Floats
from mcsel.core.fit import Fit
from mcsel.core.terms import term_names
from mcsel.criteria.context import Context
from mcsel.own_data.data import Data
from mcsel.own_data.text import Block, records
from mcsel.selectors.resamples import choices, with_replacement
from mcsel.selectors.selector import Selector

MAX_BOOTSTRAP = 10_000_000
_MOST_MODELS = 2**14  # that are counted, so that memory stays flat; one that first comes up later is too rare to list
_LISTED_MODELS, _PRINTED_MODELS, _PRINTED_TERMS = 20, 5, 50
_RARE = 40  # rows; a resample misses them all with a chance of exp(-40)


class _Counts:
    """What one selector chose."""

    def __init__(self, selector: Selector, fit: Fit, names: Sequence[str]) -> None:
        self.offer, self.names = selector.offer(len(names)), names
        self.resamples, self.separated, self.terms = 0, 0, np.zeros(len(self.offer.terms), np.int64)
        self.chosen = None if fit.failed[0] else np.packbits(fit.structures.included[fit.index[0]]).tobytes()
        self.models = Counter({} if self.chosen is None else {self.chosen: 0})

    def add(self, fit: Fit, counted: Bools) -> None:
        included = fit.structures.included[fit.index[counted]]
        self.separated += int((fit.separated & counted).sum())
        self.resamples += len(included)
        self.terms += included.sum(axis=0)
        for model in map(bytes, np.packbits(included, axis=1)):
            if len(self.models) < _MOST_MODELS or model in self.models:
                self.models[model] += 1

    def _rate(self, count: int) -> float:
        return count / self.resamples if self.resamples else np.nan

    def _label(self, model: bytes) -> str:
        included = np.unpackbits(np.frombuffer(model, np.uint8))
        return self.offer.label(tuple(compress(self.offer.terms, included)), self.names)

    def inclusion(self) -> dict[str, float]:
        names = term_names(self.offer.terms, False, self.names)
        return {names[term]: self._rate(int(self.terms[term])) for term in self.offer.natural_order}

    def summary(self) -> dict[str, Any]:
        commonest = (+self.models).most_common(_LISTED_MODELS)
        return {
            "resamples": self.resamples,
            "chosen_rate": np.nan if self.chosen is None else self._rate(self.models[self.chosen]),
            "models": {self._label(model): self._rate(count) for model, count in commonest},
        }


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    inclusion: dict[str, dict[str, float]]  # by selector and term
    summaries: dict[str, dict[str, Any]]  # by selector
    notes: list[str]
    wholes: dict[str, str]  # the name of each term's factor or basis, if every selector takes those whole

    def contents(self) -> dict[str, Any]:
        return {"inclusion": self.inclusion, "bootstrap": self.summaries}

    def _term_blocks(self) -> list[Block]:
        rates = [{self.wholes.get(term, term): rate for term, rate in own.items()} for own in self.inclusion.values()]
        terms = list(dict.fromkeys(term for own in rates for term in own))
        title = f"How often each term was chosen in {self.resamples:,} bootstrap resamples of the rows"
        if len(terms) > _PRINTED_TERMS:
            title += f" (the {_PRINTED_TERMS} commonest; --json has all)"
            terms.sort(key=lambda term: -max(own.get(term, 0) for own in rates))
        rows = [[term, *(_rounded(own.get(term)) for own in rates)] for term in terms]
        return [f"{title}:", [["term", *self.inclusion], *rows[:_PRINTED_TERMS]]] if rows else []

    def blocks(self, chosen: dict[str, str | None]) -> list[Block]:
        rows = []
        for label, summary in self.summaries.items():
            models = dict(list(summary["models"].items())[:_PRINTED_MODELS])
            for model, rate in (models | {chosen[label] or "nothing": summary["chosen_rate"]}).items():
                star = "*" if model == chosen[label] else " "
                rows.append({"criterion": label, "rate": _rounded(rate) + star, "model": model})
        return [*self._term_blocks(), "The commonest models; a star marks the choice on the data:", records(rows)]


def _rounded(rate: float | None) -> str:
    return "-" if rate is None or np.isnan(rate) else f"{rate:.3f}"


def _constant(values: Floats) -> Bools:
    return np.asarray((values == values[..., :1]).all(axis=-1))


def _fragile(data: Data) -> tuple[list[str], Floats]:
    """The columns that a resample may leave constant. A factor's columns add up to one for its first level."""
    columns = dict(zip(data.names, data.sample.x[0], strict=True))
    for own in data.regressors:
        if len(own.terms) > 1:
            columns[f"the first level of {own.name}"] = sum(columns[term] for term in own.terms)
    rare = {name: x for name, x in columns.items() if 0 < np.count_nonzero(x != np.median(x)) < _RARE}
    return list(rare), np.reshape(list(rare.values()), (len(rare), data.sample.n))


def _notes(counts: dict[str, _Counts], lost: dict[str, int], one_outcome: int, resamples: int) -> list[str]:
    notes = []
    if often := [f"{count:,} for {name}" for name, count in Counter(lost).most_common(_PRINTED_MODELS) if count]:
        others = np.count_nonzero(list(lost.values())) - len(often)
        more = f" and {others:,} more" if others else ""
        notes.append(f"Resamples that lost a level or left a term constant: {', '.join(often)}{more}.")
    if one_outcome:
        notes.append(f"In {one_outcome:,} resamples y had only one value, so they are left out.")
    for label, own in counts.items():
        if unusable := resamples - one_outcome - own.resamples:
            notes.append(f"{label} could not fit its candidates in {unusable:,} resamples, which are left out.")
        if own.separated:
            notes.append(f"The fit of {label} was separated in {own.separated:,} resamples, which count as they are.")
    return notes


@np.errstate(all="ignore")
def resampled(
    data: Data, selectors: Sequence[Selector], fits: Sequence[Fit], context: Context, resamples: int
) -> Bootstrap:
    counts = {one.label: _Counts(one, fit, data.names) for one, fit in zip(selectors, fits, strict=True)}
    if lagged := [label for label, own in counts.items() if own.offer.dynamic]:
        raise InputError(
            f"bootstrap resamples the rows one by one, which breaks the order in time that {lagged[0]} needs for its "
            "lags; --reliability simulates whole series instead"
        )
    names, fragile = _fragile(data)
    lost, one_outcome = np.zeros(len(names), np.int64), 0
    for label, _, batch, fit in choices(selectors, context, resamples, with_replacement):
        own, is_lost = counts[label], _constant(fragile[:, batch.origins])
        usable = ~_constant(batch.sample.y)
        if label == selectors[0].label:
            lost += is_lost.sum(axis=1)
            one_outcome += int((~usable).sum())
        if own.offer.chain and own.offer.groups is None:  # it can't pass over a lost term to reach the later ones
            usable &= ~is_lost.any(axis=0)
        own.add(fit, usable & ~fit.failed)
    grouped = all(own.offer.groups is not None for own in counts.values())
    return Bootstrap(
        resamples,
        {label: own.inclusion() for label, own in counts.items()},
        {label: own.summary() for label, own in counts.items()},
        _notes(counts, dict(zip(names, lost.tolist(), strict=True)), one_outcome, resamples),
        {term: own.name for own in data.regressors for term in own.terms} if grouped else {},
    )
