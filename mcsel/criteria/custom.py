"""A user's own criterion, as a formula or as a function."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from pydantic import ConfigDict, ValidationInfo, model_validator

from mcsel.config import formula
from mcsel.config.exceptions import KeyedError, UserCodeError, suggestion
from mcsel.config.fields import scope_of
from mcsel.config.section import at
from mcsel.config.user_code import Function
from mcsel.core.arrays import Floats, Ints
from mcsel.core.path import Path
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Scoring, quantities
from mcsel.criteria.scores import Quantities
from mcsel.numerics.minimum import lowest

NAMES = ("loglik", "n", "k", "m", "rss")
SETTABLE_NAMES = ("p", "size")  # a formula's own parameter may take one of these
_PIECE_VALUES = 2**20


class Custom(Scoring):
    model_config = ConfigDict(extra="allow")

    @abstractmethod
    def evaluate(self, names: dict[str, Any]) -> Floats: ...

    def _scores(self, fits: Quantities, rows: slice) -> Floats:
        def own(values: Any) -> Floats:
            """Its rows, if it differs between replications."""
            array = np.asarray(values, float)
            return array[rows] if array.ndim == 2 else array

        names = {name: own(getattr(fits, name)) for name in ("loglik", "k", "m", "rss", "size")}
        scores = self.evaluate(names | {"n": fits.n, "p": fits.p})
        return np.where(np.isnan(names["rss"]) | (scores == np.inf), np.nan, scores)

    def _attempt(self, fits: Quantities, rows: range) -> Floats | UserCodeError:
        """The error is returned, so that a later attempt's traceback doesn't hold it."""
        try:
            return self._scores(fits, slice(rows.start, rows.stop))
        except UserCodeError as error:
            return error

    def _blame(self, fits: Quantities, rows: range, error: UserCodeError) -> NoReturn:
        """Raise the error of the first of these replications that fails alone."""
        for row in rows:
            if isinstance(own := self._attempt(fits, range(row, row + 1)), UserCodeError):
                raise UserCodeError(str(own), row) from own.__cause__
        raise UserCodeError(str(error), rows.start) from error.__cause__

    def _pieces(self, fits: Quantities) -> Iterator[Floats]:
        """A few replications at a time if the models are many, since each step of a formula makes a copy."""
        count, models = fits.rss.shape
        step = max(_PIECE_VALUES // models, 1)
        for start in range(0, count, step):
            rows = range(start, min(start + step, count))
            scores = self._attempt(fits, rows)
            if isinstance(scores, UserCodeError):
                self._blame(fits, rows, scores)
            yield scores

    def score(self, fits: Quantities) -> Floats:
        return np.concatenate(list(self._pieces(fits)))

    def choose(self, path: Path, context: Context) -> Ints:
        return np.concatenate([lowest(scores, path.order) for scores in self._pieces(quantities(path))])


class FormulaCriterion(Custom):
    formula: str

    @model_validator(mode="before")
    @classmethod
    def _parameters(cls, raw: Any, info: ValidationInfo) -> Any:
        fields = cls.tidy(raw)
        parameters = [key for key in fields if key not in cls.model_fields]
        with at("formula"):
            used = formula.variables(str(fields["formula"]), [*NAMES, *SETTABLE_NAMES, *parameters])
        for key in parameters:
            if key in NAMES:
                raise KeyedError("this name can't be set", key)
            if key not in used:
                raise KeyedError(f"this name is not in the formula; {suggestion(key, cls.model_fields)}", key)
            with at(key):
                fields[key] = scope_of(info).number(fields[key])
        return fields

    def contenders(self, path: Path) -> Path:
        return path.pruned(self.model_dump_json(), self.rescore)

    def evaluate(self, names: dict[str, Any]) -> Floats:
        return formula.evaluate(self.formula, names | (self.model_extra or {}))


class UserCriterion(Custom):
    function: Function

    def evaluate(self, names: dict[str, Any]) -> Floats:
        fits = SimpleNamespace(**{key: copy(value) for key, value in names.items()})  # which it may change
        with self.function.opened() as function:
            result = self.function.call(function, fits, **(self.model_extra or {}))
        scores, shape = self.function.call(np.asarray, result), names["rss"].shape
        if scores.dtype.kind not in "fiu" or scores.shape not in (shape, shape[1:], (1, shape[1])):
            found = f"{scores.dtype} of shape {scores.shape}" if result is not None else "None"
            raise UserCodeError(
                f"{self.function.reference} must return numbers of shape (replications, models), not {found}"
            )
        return scores.astype(float)
