"""What each selector made of one data set."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.fit import Fit
from mcsel.core.path import Path, PathFit
from mcsel.criteria.context import Context
from mcsel.own_data.fitted import coefficient_names
from mcsel.own_data.text import Block, records
from mcsel.selectors.selector import Selector

_LEAST_SHARE = 0.1  # that is printed of a term without a coefficient


def equation_terms(values: Floats, constant: bool, order: int, series: Sequence[str]) -> dict[str, float]:
    """A VAR's coefficients by name: `a: b(-2)` is that of b, two periods back, in the equation of a."""
    terms = ["intercept", *(f"{name}(-{lag})" for lag in range(1, order + 1) for name in series)]
    return {
        f"{name}: {terms[j]}": float(equation[j])
        for name, equation in zip(series, values, strict=True)
        for j in range(not constant, len(terms))
    }


class Pick:
    """All but its model can cost more than the choice did, and so waits until asked for."""

    def __init__(self, selector: Selector, fit: Fit, context: Context, names: Sequence[str]) -> None:
        self.fit, self._selector, self._context, self._names = fit, selector, context, names
        self._offer = selector.offer(len(names))
        self.model: str | None = None  # if nothing could be chosen
        if not fit.failed[0]:
            self.model = self._offer.label(fit.structures.terms_of(int(fit.index[0])), names)

    def __repr__(self) -> str:
        return f"Pick(model={self.model!r}, details={self.details!r}, shares={self.shares!r})"

    @cached_property
    @np.errstate(all="ignore")
    def details(self) -> dict[str, float | None]:
        details: dict[str, float | None] = {"lambda": None, "score": None}
        if self.model is not None:
            details |= {name: float(value[0]) for name, value in self.fit.details().items()}
            if (score := self._selector.score(self._context, self.fit)) is not None:
                details["score"] = float(score[0])
        return details

    @cached_property
    @np.errstate(all="ignore")
    def shares(self) -> dict[str, float]:
        """Of each term in the vote, if many models were pooled."""
        if self.model is None or (votes := self._selector.shares(self._context)) is None:
            return {}
        terms = coefficient_names(self._offer.terms, False, self._offer.series, self._names)
        return dict(zip(terms, votes[0].tolist(), strict=True))

    @cached_property
    @np.errstate(all="ignore")
    def coefficients(self) -> dict[str, float]:
        """Of its own terms."""
        fit, offer = self.fit, self._offer
        if fit.failed[0]:
            return {}
        model, values = int(fit.index[0]), fit.coefficients[0]
        if values.ndim == 2:
            return equation_terms(values, offer.constant, len(fit.structures.terms_of(model)), self._names)
        has_constant = bool(offer.constant or values[0])
        shown = fit.structures.included[model] | (abs(values[1:]) > 0)  # an average has more terms than its model
        shown &= ~fit.structures.differences
        names = coefficient_names(tuple(compress(fit.structures.terms, shown)), has_constant, offer.series, self._names)
        values = values[np.append(has_constant, shown)]
        return dict(zip(names, values.tolist(), strict=True))

    def contents(self) -> dict[str, Any]:
        found = {"model": self.model, "coefficients": self.coefficients, **self.details}
        return found | {"shares": self.shares} if self.shares else found

    def chooser(self, label: str) -> str:
        """Its selector's label, with the score and whatever else was settled."""
        details = ", ".join(f"{name} {value:.7g}" for name, value in self.details.items() if value is not None)
        return f"{label} ({details})" if details else label

    def rows(self) -> list[dict[str, Any]]:
        if not self.shares:
            return [{"term": term, "estimate": value} for term, value in self.coefficients.items()]
        terms = self.coefficients | {term: share for term, share in self.shares.items() if share >= _LEAST_SHARE}
        return [{"term": key, "estimate": self.coefficients.get(key), "share": self.shares.get(key)} for key in terms]


@np.errstate(all="ignore")
def picks_of(
    selectors: Sequence[Selector], fits: Sequence[Fit], context: Context, names: Sequence[str]
) -> dict[str, Pick]:
    """Those that ended at one step of one path share one fit, so that its coefficients are worked out once."""
    picks: dict[str, Pick] = {}
    shared: dict[tuple[Path, int], Fit] = {}
    for selector, fit in zip(selectors, fits, strict=True):
        if isinstance(fit, PathFit) and not fit.failed[0]:
            fit = shared.setdefault((fit.path, int(fit.step[0])), fit)
        picks[selector.label] = Pick(selector, fit, context, names)
    return picks


def winner_blocks(picks: dict[str, Pick]) -> list[Block]:
    """Each chosen model with those who chose it, the most popular first."""
    choosers: dict[str, list[str]] = {}
    for label, pick in picks.items():
        choosers.setdefault(pick.model or "nothing", []).append(label)
    winners = sorted(choosers.items(), key=lambda item: -len(item[1]))
    return ["\n".join(f"{', '.join(labels)} chose {model}." for model, labels in winners)]


def pick_blocks(picks: dict[str, Pick]) -> list[Block]:
    blocks: list[Block] = []
    for label, pick in picks.items():
        if pick.coefficients:
            blocks += [f"{pick.model}, chosen by {pick.chooser(label)}:", records(pick.rows())]
        else:
            blocks.append(f"{label} chose {pick.model or 'nothing'}.")
    return blocks
