"""A search, and a criterion that chooses among what it finds."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import WithJsonSchema

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Scope, read_by
from mcsel.config.method import expand_method
from mcsel.config.section import DUMPED, Section, at
from mcsel.core.arrays import Floats, one_of_each_row
from mcsel.core.fit import Fit
from mcsel.core.path import Path, PathFit
from mcsel.core.truth import Truth
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Criterion
from mcsel.criteria.table import CRITERIA, criterion_for
from mcsel.searches.search import Search
from mcsel.selectors.selector import Selector


def _criterion(value: Any, scope: Scope) -> Criterion:
    if isinstance(value, Criterion):
        return value
    first, *others = expand_method(scope.expand(value), criterion_for, scope)
    if others:
        raise InputError("a selector has one criterion, so no option can be a list; sweep it, or add selectors")
    return first


OneCriterion = Annotated[Criterion, read_by(_criterion), DUMPED, WithJsonSchema({"$comment": "#/$defs/criterion"})]


class Tuned(Selector):
    criterion: OneCriterion

    @classmethod
    def inner_sections(cls) -> dict[str, Iterable[type[Section]]]:
        return {"criterion": CRITERIA.values()} | super().inner_sections()

    @property
    def search(self) -> Search:
        return self.candidates

    @property
    def effort(self) -> float:
        return (self.criterion.refits + 1) * self.candidates.effort

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        super().check(n, regressors, truth)
        with at("criterion"):
            self.criterion.check(self.candidates, self.offer(regressors), n)

    def describe(self) -> str:
        models, fitting = self.candidates.describe()
        return f"{models} fitted by {fitting}, chosen by {self.criterion.meaning or self.criterion.name}"

    def _path(self, context: Context) -> Path:
        return self.criterion.contenders(context.path(self.candidates))

    def decide(self, context: Context) -> np.ndarray:
        path = self._path(context)
        return path.noted(self.criterion.choose(path, context))

    def fit(self, context: Context, decision: np.ndarray) -> Fit:
        return self._path(context).recalled(decision)

    def foreseen_seconds(self, context: Context) -> float:
        if context.path(self.candidates).offer.listed is not None:
            return 0.0
        return self._path(context).foreseen_seconds() * (self.criterion.refits + 1)

    def score(self, context: Context, fit: Fit) -> Floats | None:
        assert isinstance(fit, PathFit)
        values = self.criterion.values(self._path(context), context)
        return None if values is None else fit.masked(one_of_each_row(values, fit.step))


def one_for_each(criteria: Sequence[Criterion], search: Search | None) -> tuple[Tuned, ...]:
    """What `candidates` with `criteria` stands for."""
    if search is None:
        return ()
    return tuple(Tuned.model_construct(label=one.label, candidates=search, criterion=one) for one in criteria)
