"""A user's own selector: `function(x, y, rng, **other_fields)`, or an estimator in the manner of scikit-learn."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mcsel.config.exceptions import UserCodeError, brief
from mcsel.config.user_code import UserFunction, is_estimator
from mcsel.config.user_fields import CallsUser, own_copy
from mcsel.core.arrays import Bools, Floats
from mcsel.core.fit import Fit
from mcsel.core.forecast import Forecast
from mcsel.core.offer import Offer
from mcsel.core.sample import Sample
from mcsel.core.terms import Terms, regressor_names
from mcsel.criteria.context import Context
from mcsel.selectors.labels import UnknownModel, read_label
from mcsel.selectors.naming import Naming, marked
from mcsel.selectors.scikit_learn import run_estimator
from mcsel.selectors.selector import Defaults

Answer = str | np.ndarray

_BATCH = 2048  # replications, so that guarding the call and fitting the answers cost little for each

_FORMS = "a boolean mask of the {p} regressors, or {floats} floats with the intercept first, or a model's label"


@dataclass(frozen=True, eq=False)
class GivenFit(Fit):
    given: Floats  # the user's coefficients, or a row of NaN where they left the fitting to us
    ours: Fit

    def solve(self) -> Floats:
        missing = np.isnan(self.given[:, :1])
        return np.where(missing, self.ours.coefficients, self.given) if missing.any() else self.given

    def forecast(self, future: Sample) -> Forecast:
        return self.ours.forecast(future).where(np.isnan(self.given[:, 0]), super().forecast(future))

    @property
    def least_squares(self) -> Bools:
        return np.isnan(self.given[:, 0]) & self.ours.least_squares

    @property
    def separated(self) -> Bools:
        return np.isnan(self.given[:, 0]) & self.ours.separated


@dataclass(frozen=True)
class _Reader:
    """Turns answers into rows: the intercept and a coefficient for each term, or NaN and 1 for each chosen term."""

    function: UserFunction
    offer: Offer
    regressors: int

    def checked(self, answer: Any) -> Answer:
        """A copy, since the function may use its array again."""
        if isinstance(answer, str):
            self._terms(answer)
            return answer
        try:
            values = np.array(answer)
        except (TypeError, ValueError):
            values = np.array(None)
        # Whole numbers are refused, since they may as well be positions or a mask.
        if (values.dtype.kind, values.shape) in (("b", (self.regressors,)), ("f", (1 + self.regressors,))):
            return values
        forms = _FORMS.format(p=self.regressors, floats=self.regressors + 1)
        found = f"{values.dtype} of shape {values.shape}" if values.ndim else brief(answer)
        raise UserCodeError(f"{self.function.reference} must return {forms}, not {found}")

    def _terms(self, label: str, row: int | None = None) -> Terms:
        try:
            return read_label(label, self.offer, self.regressors)
        except UnknownModel as error:
            advice = "Give the selector `candidates` that include it"
            raise UserCodeError(f"{self.function.reference} chose a model, but {error}. {advice}", row) from None

    def _by_term(self, slopes: Floats, rows: list[int]) -> Floats:
        """Among listed candidates the regressors must make one of the list, as x alone makes poly(1)."""
        offer, names = self.offer, regressor_names(self.regressors)
        if offer.listed is None:
            return slopes[:, offer.columns]
        out = np.zeros((len(rows), len(offer.terms)))
        for own, found, row in zip(slopes, out, rows, strict=True):
            terms = self._terms("+".join(names[column] for column in np.flatnonzero(own)) or "1", row)
            found[marked(offer, terms)] = [own[term.number] for term in offer.terms if term in terms]
        return out

    def rows(self, answers: list[Answer]) -> Floats:
        """Answers of one form are handled together."""
        groups = defaultdict(list)  # by the label, or else the length
        for row, answer in enumerate(answers):
            groups[answer if isinstance(answer, str) else len(answer)].append(row)
        out = np.full((len(answers), 1 + len(self.offer.terms)), np.nan)
        for form, rows in groups.items():
            if isinstance(form, str):
                out[rows, 1:] = marked(self.offer, self._terms(form))
                continue
            values = np.array([answers[row] for row in rows], float)
            if not (finite := np.isfinite(values).all(axis=1)).all():
                problem = f"{self.function.reference} returned a coefficient that is NaN or infinite"
                raise UserCodeError(problem, rows[finite.argmin()])
            if form > self.regressors:
                out[rows, 0], values = values[:, 0], values[:, 1:]
            out[rows, 1:] = self._by_term(values, rows)
        return out


class UserSelector(Naming, CallsUser):
    @classmethod
    def default_candidates(cls, fields: dict[str, Any], defaults: Defaults) -> Any:
        return defaults.candidates or defaults.like_the_process(wider=True)

    @property
    def effort(self) -> float:
        return np.inf

    def least_batch(self, regressors: int) -> int:
        return _BATCH

    def decide(self, context: Context) -> np.ndarray:
        sample, fields = context.sample, self.model_extra or {}
        regressors = sample.x.shape[1]
        reader = _Reader(self.function, self.offer(regressors), regressors)
        call, family = self.function.call, reader.offer.likelihood.name
        inputs: list[tuple[Any, ...]] = []

        def one(function: Callable[..., Any], rng: np.random.Generator, row: int) -> Answer:
            if row == 0:  # the function may change its data, and the batch may be redone
                chooser = partial(run_estimator, function, family) if is_estimator(function) else function
                xs = sample.x.copy().transpose(0, 2, 1) if regressors else [None] * sample.count
                inputs[:] = [(chooser, x, y) for x, y in zip(xs, sample.y.copy(), strict=True)]
            return reader.checked(call(*inputs[row], rng, **own_copy(fields)))

        return reader.rows(self.function.for_each(partial(context.stream.each, "selector"), one))

    def fit(self, context: Context, decision: np.ndarray) -> Fit:
        left_to_us, included = np.isnan(decision[:, 0]), decision[:, 1:] != 0
        included[:, : self.offer(context.sample.x.shape[1]).forced] = True
        ours = super().fit(context, included)
        if left_to_us.all():
            return ours
        return GivenFit(ours.sample, ours.structures, ours.index, decision, ours)

    def describe(self) -> str:
        return "a user's own method"
