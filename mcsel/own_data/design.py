"""From a table's columns to the regressors' columns, which formulaic makes where terms are crossed or computed."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Bools, Floats, Ints
from mcsel.numerics.grouped import independent
from mcsel.own_data.factors import fitted_levels
from mcsel.own_data.formula import ELEMENTWISE, Product, Variable, product_name
from mcsel.own_data.text import first_few
from mcsel.processes.coefficients import MAX_REGRESSORS
from mcsel.reader.numbers import LIMIT
from mcsel.reader.table import Table

_MAX_CELLS = 200_000_000  # of a design with factors, which can be far larger than its file


@dataclass(frozen=True)
class Columns:
    """Those of a table that are used, in the rows that are used, by the names that the user gave."""

    table: Table
    rows: Ints
    places: Mapping[str, int]
    values: Mapping[str, Floats]  # of text or a category, places among its levels
    levels: Mapping[str, list[str]]

    def coded(self, name: str) -> tuple[list[str], Ints]:
        """A column as a factor: its levels, and each row's place among them."""
        if name in self.levels:
            return self.levels[name], self.values[name].astype(int)
        numbers, places = np.unique(self.values[name] + 0.0, return_inverse=True)
        return [repr(number).removesuffix(".0") for number in numbers.tolist()], places

    def fail(self, bad: Bools, name: str, problem: str) -> InputError:
        return self.table.fail(self.rows[np.argmax(bad)], self.places[name], problem)


@dataclass(frozen=True)
class Regressor:
    """A term of the formula, which enters or leaves a model whole."""

    name: str
    terms: list[str]  # the names of its columns
    needs: tuple[str, ...] = ()  # the regressors that it is an interaction of
    lacks: str | None = None  # what its coding takes for granted in every model, though the formula doesn't


def refuse_too_many(regressors: int) -> None:
    if regressors > MAX_REGRESSORS:
        raise InputError(f"at most {MAX_REGRESSORS:,} regressors, not {regressors:,}")


def _key(product: Product) -> frozenset[str]:
    return frozenset(variable.name for variable in product)


class Design:
    """It keeps what it learnt from the rows fitted, such as levels and centres, for the rows of a forecast."""

    def __init__(self, products: Sequence[Product], intercept: bool, columns: Columns) -> None:
        self.products, self.intercept = products, intercept
        variables = list(dict.fromkeys(variable for product in products for variable in product))
        self.levels = _levels(variables, columns)
        self.labelled = set(columns.levels)  # the factors that aren't written as numbers
        self._by_key = {_key(product): product for product in products}
        if len(self._by_key) < len(products):
            raise InputError("formula: a term is there twice, once with C() and once without")
        self._refuse_too_large(len(columns.rows))
        coded = {one.name for own in products for one in own if not self._stands_alone(own)}
        self._coded = [product for product in products if product[0].name in coded]
        self._aliases = {name: f"v{i}" for i, name in enumerate(columns.values)}
        self._codes = {one: self._code(one) for one in variables if one.name in coded}
        self._variables = {code: one for one, code in self._codes.items()}
        self._spec: Any = None
        self._kept: dict[Product, Bools] = {}
        made = self._made(columns)
        self.regressors = [self._regressor(product, made, columns) for product in products]
        self.terms = [term for regressor in self.regressors for term in regressor.terms]
        self.x = self._stacked(made, columns)

    def _is_factor(self, variable: Variable) -> bool:
        return variable.factor or variable.columns[0] in self.labelled

    def _stands_alone(self, product: Product) -> bool:
        """A plain column. Without an intercept, a factor's coding depends on the other terms."""
        first = product[0]
        return len(product) == 1 and first.plain and (self.intercept or not self._is_factor(first))

    def _refuse_too_large(self, rows: int) -> None:
        count = sum(prod(max(len(self.levels.get(one.name, ())) - 1, 1) for one in own) for own in self.products)
        refuse_too_many(count)
        if self.levels and count * rows > _MAX_CELLS:
            raise InputError(f"the factors make {count:,} regressors, which is too many for {rows:,} rows")

    def _code(self, variable: Variable) -> str:
        aliases = [self._aliases[name] for name in variable.columns]
        return f"{aliases[0]}f" if self._is_factor(variable) else variable.code.format(*aliases)

    def _places(self, name: str, columns: Columns) -> Ints:
        """Each row's place among a factor's fitted levels."""
        fitted, (levels, places) = self.levels[name], columns.coded(name)
        place_of = {level: place for place, level in enumerate(fitted)}
        places = np.array([place_of.get(level, -1) for level in levels])[places]
        if (places < 0).any():
            raise columns.fail(places < 0, name, f"this is not among the levels that were fitted, {brief(fitted)}")
        return places

    def _frame(self, columns: Columns) -> pd.DataFrame:
        used = {name for variable in self._variables.values() for name in variable.columns}
        frame: dict[str, Any] = {self._aliases[name]: columns.values[name] for name in used}
        for name, levels in self.levels.items():
            if name in used:
                factor = pd.Categorical.from_codes(self._places(name, columns), range(len(levels)))
                frame[f"{self._aliases[name]}f"] = factor
        return pd.DataFrame(frame)

    def _alone(self, variable: Variable, columns: Columns) -> Floats:
        """The column itself, or an indicator of each level but the first."""
        if not self._is_factor(variable):
            return columns.values[variable.name]
        return 1.0 * (self._places(variable.name, columns) == np.arange(1, len(self.levels[variable.name]))[:, None])

    def _made(self, columns: Columns) -> dict[Product, tuple[Sequence[str], Floats]]:
        """formulaic's names and columns for each term that needs it."""
        if not self._coded:
            return {}
        from formulaic import ModelSpec, SimpleFormula
        from formulaic.errors import FormulaicError
        from formulaic.parser.types import Factor, Term

        if self._spec is None:
            factors = {
                one: Factor(code, eval_method="lookup" if one.plain else "python") for one, code in self._codes.items()
            }
            terms = [Term([Factor("1", eval_method="literal")])] * self.intercept
            terms += [Term(factors[one] for one in product) for product in self._coded]
            self._spec = ModelSpec(SimpleFormula(terms, _ordering="none"), na_action="ignore", output="numpy")
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                matrix = self._spec.get_model_matrix(self._frame(columns), context=ELEMENTWISE)
        except FormulaicError as error:
            raise InputError(f"formula: a term can't be computed: {error.__cause__ or error}") from None
        self._spec, values = matrix.model_spec, np.asarray(matrix, float).T
        made, start = {}, int(self.intercept)
        for product, term in zip(self._coded, self._spec.structure[self.intercept :], strict=True):
            own, start = values[start : start + len(term.columns)], start + len(term.columns)
            if not (usable := np.asarray((abs(own) <= LIMIT).all(axis=0))).all():
                culprit = next((one for one in product if not one.plain), product[0])
                raise columns.fail(~usable, culprit.columns[0], f"{product_name(product)} is undefined or too large")
            made[product] = term.columns, own
        return made

    def _parts(self, name: str) -> list[tuple[Variable, str]]:
        """Of formulaic's name for a column: each variable, and what it has in brackets."""
        parts = (part.removesuffix("]").partition("[") for part in name.split(":"))
        return [(self._variables[code], index) for code, _, index in parts]

    def _name(self, variable: Variable, index: str) -> str:
        if index and variable.plain:
            index = self.levels[variable.name][int(index.removeprefix("T."))]
        return f"{variable.name}[{index}]" if index else variable.name

    def _lacks(self, product: Product, names: Sequence[str]) -> str | None:
        """A factor's first level is left to the term without that factor."""
        for variable in dict.fromkeys(one for name in names for one, index in self._parts(name) if index[:2] == "T."):
            rest = tuple(one for one in product if one.name != variable.name)
            if not (_key(rest) in self._by_key if rest else self.intercept):
                return product_name(rest) or "an intercept"
        return None

    def _told_apart(self, product: Product, terms: list[str], blocks: list[Floats], columns: Columns) -> list[str]:
        """An interaction's terms, whose columns are the last block, less those that the earlier columns make."""
        self._kept[product] = kept = independent(np.vstack(blocks)[None], self.intercept)[0, -len(terms) :]
        if not kept.all():
            name, lost = product_name(product), first_few(list(compress(terms, ~kept)))
            columns.table.notes.append(f"Left out of {name}, as the data can't tell them from its other terms: {lost}.")
        return list(compress(terms, kept))

    def _regressor(self, product: Product, made: dict[Product, Any], columns: Columns) -> Regressor:
        name = product_name(product)
        if product not in made:
            is_factor = self._is_factor(product[0])
            return Regressor(name, [f"{name}[{level}]" for level in self.levels[name][1:]] if is_factor else [name])
        keys = (_key(part) for size in range(1, len(product)) for part in combinations(product, size))
        needs = [self._by_key[key] for key in keys if key in self._by_key]
        names = made[product][0]
        terms = [":".join(self._name(*part) for part in self._parts(own)) for own in names]
        if len(product) > 1 and len(terms) > 1:  # as where two levels never meet
            terms = self._told_apart(product, terms, [made[part][1] for part in (*needs, product)], columns)
        if not terms:
            raise InputError(f"formula: {name} adds nothing to the other terms in these data")
        return Regressor(name, terms, tuple(map(product_name, needs)), self._lacks(product, names))

    def _stacked(self, made: dict[Product, Any], columns: Columns) -> Floats:
        parts = [
            made[own][1][self._kept.get(own, slice(None))] if own in made else self._alone(own[0], columns)
            for own in self.products
        ]
        return np.ascontiguousarray(np.vstack(parts)) if parts else np.empty((0, len(columns.rows)))

    def on(self, columns: Columns) -> Floats:
        """(terms, rows), for other rows."""
        return self._stacked(self._made(columns), columns)


def _levels(variables: Sequence[Variable], columns: Columns) -> dict[str, list[str]]:
    """Of each factor, those that occur."""
    found = {}
    for variable in variables:
        for name in variable.columns:
            if name in columns.levels and not variable.plain:
                raise InputError(f"formula: {variable.name} needs numbers, and {brief(name)} is a factor")
            if name in columns.levels or variable.factor:
                found[name] = fitted_levels(columns.table, columns.places[name], *columns.coded(name), columns.rows)
    return found
