"""From a table, and the columns or the formula asked for, to one data set."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError, brief
from mcsel.core.sample import Sample
from mcsel.own_data.data import Data, differenced
from mcsel.own_data.design import Columns, Design, refuse_too_many
from mcsel.own_data.factors import codes, levels_of
from mcsel.own_data.formula import Formula, Product, Variable, read_formula
from mcsel.own_data.outcome import outcome_labels, outcome_values
from mcsel.own_data.reading_options import listed_names
from mcsel.own_data.tables import from_arrays, is_table, open_table, own_width
from mcsel.own_data.text import first_few
from mcsel.own_data.usable import usable_columns
from mcsel.reader.layout import chosen_rows
from mcsel.reader.numbers import numbers, refuse_codes
from mcsel.reader.observations import Observations, Order, observations
from mcsel.reader.table import Choices, Table, simplified
from mcsel.reader.totals import without_totals

_AS_IS = Choices()
_OR_A_FORMULA = "The formula 'y ~ . - a' leaves a column a out, and 'y ~ . - a + C(a)' makes it a factor"


def observed(
    table: Table, columns: list[int], levels: Mapping[int, list[str]], order: Order, outcome: int = -1
) -> Observations:
    """A factor's values are places among its levels."""
    values = np.array([codes(table, i, levels[i]) if i in levels else numbers(table, i) for i in columns])
    numeric = [place for place, column in enumerate(columns) if column not in levels]
    if numeric and table.kind != "frame":
        rows, table = table.rows, without_totals(table, values[numeric] if levels else values)
        if len(table.rows) < len(rows):
            values = values.compress(np.isin(rows, table.rows), axis=1)
    for place in numeric:
        refuse_codes(table, columns[place], values[place])
    return observations(table, columns, values, order, outcome)


def columns_of(table: Table, places: dict[str, int], levels: Mapping[int, list[str]], found: Observations) -> Columns:
    by_place = dict(zip(dict.fromkeys(places.values()), found.values, strict=True))
    values = {name: by_place[place] for name, place in places.items()}
    named = {name: levels[place] for name, place in places.items() if place in levels}
    return Columns(table, found.rows, places, values, named)


def _of_formula(text: Any, y: Any, intercept: bool) -> Formula:
    """`y` may stand for the left side, and otherwise must agree with it."""
    model = read_formula(text)
    outcome = model.outcome or (None if y is None else Variable.of_column(str(y)))
    if outcome is None:
        raise InputError("formula: say what to explain, as in y ~ a + b")
    if y is not None and simplified(y) not in map(simplified, outcome.columns):
        raise InputError(f"y is {brief(y)}, but the formula explains {outcome.name}")
    return replace(model, outcome=outcome, intercept=intercept and model.intercept)


def _model(data: Any, y: Any, x: Any, formula: Any, choices: Choices, intercept: bool) -> tuple[Table, Formula]:
    """The table, and what the arguments ask of it."""
    if is_table(data) and y is not None and not isinstance(y, str | int):
        raise InputError("with a table, y is the name of a column")
    if formula is not None:
        if x is not None or not is_table(data):
            raise InputError("a formula names the columns of a file or DataFrame, in place of x")
        model = _of_formula(formula, y, intercept)
        return open_table(data, model.all_columns, choices), model
    if is_table(data) and y is not None:
        model = Formula.of_columns(str(y), listed_names(x), intercept)
        return open_table(data, model.all_columns, choices), replace(model, has_dot=x is None)
    if isinstance(data, str | os.PathLike):
        raise InputError("say what to explain: give the name of a column as y, or a formula")
    if (data is None) == (y is None) or isinstance(y, str):
        raise InputError("give a file or DataFrame with the name of y or a formula, or else arrays as y and x")
    table, outcome_name, names = from_arrays(data if y is None else y, x if np.size(x) else None, choices)
    return table, Formula.of_columns(outcome_name, names, intercept)


def _without_dot(model: Formula, text: str | None, table: Table, outcomes: list[int], width: int) -> Formula:
    """A column that the formula names isn't judged, so that an unreadable one can be taken away."""
    named = {place: name for name in model.mentioned if (place := table.find(name)) not in outcomes}
    try:
        usable = usable_columns(table, outcomes, [place for place in range(width) if place not in named])
    except InputError as error:
        raise InputError(f"{error}. {_OR_A_FORMULA}") from None
    others = [name for _, name in sorted((usable | named).items())]
    whole = Formula.of_columns("", others, True) if text is None else read_formula(text, others)
    return replace(model, products=whole.products)


def _refuse_repeats(table: Table, products: Sequence[Product], places: dict[str, int]) -> None:
    alone = [places[product[0].name] for product in products if len(product) == 1 and product[0].plain]
    for named, problem in ((alone, "named twice among y and x"), (list(places.values()), "spelt in two ways")):
        if len(set(named)) < len(named):
            repeated = next(place for place, count in Counter(named).items() if count > 1)
            raise InputError(f"the column {brief(table.names[repeated])} is {problem}")


def _factors(table: Table, model: Formula, places: dict[str, int]) -> dict[int, list[str]]:
    """The levels of each regressor that is written in labels, by its place."""
    declared = {places[one.name] for product in model.products for one in product if one.factor}
    outcomes = model.outcome.columns if model.outcome else ()
    levels = {i: levels_of(table, i, i in declared) for name, i in places.items() if name not in outcomes}
    return {place: found for place, found in levels.items() if found}


def _notes_on(design: Design, outcome: Variable) -> Iterator[str]:
    parts = {part for term in design.terms for part in term.split(":")}
    firsts = [f"{name}[{levels[0]}]" for name, levels in design.levels.items()]
    if baselines := [first for first in firsts if first not in parts]:
        yield f"A factor's levels are set against its first: {first_few(baselines)}."
    if not outcome.plain:
        yield f"The outcome is {outcome.name}, which is the scale of all fits, scores and forecasts."


def read_data(
    data: Any, y: Any, x: Any, order: Order, choices: Choices = _AS_IS, *, log: bool = False, diff: int = 0,
    formula: Any = None, intercept: bool = True, family: str = "gaussian", event: Any = None,
) -> Data:  # fmt: skip
    """With neither x nor a formula, a table's other usable columns are the regressors. With none, y is a series."""
    table, model = _model(data, y, x, formula, choices, intercept)
    outcome = model.outcome
    assert outcome is not None
    if choices.sheet is not None and table.kind != "workbook":
        raise InputError(f"{table.source} is not a workbook, so it has no sheets")
    if not table.names:
        raise InputError(f"{table.source} has no rows of data")
    refuse_too_many(len(model.products))
    places = {name: table.find(name) for name in model.all_columns}
    outcomes = [places[name] for name in outcome.columns]
    table = chosen_rows(table, outcomes[0])
    if model.has_dot:
        model = _without_dot(model, formula, table, outcomes, own_width(data, table))
        places = {name: table.find(name) for name in model.all_columns}
    _refuse_repeats(table, [(outcome,), *model.products], places)

    factors = _factors(table, model, places)
    labels = outcome_labels(table, outcomes[0], family) if outcome.plain else None
    with_outcome = factors | {outcomes[0]: labels} if labels else factors
    order = order if model.products or formula else "series"
    source = observed(table, list(places.values()), with_outcome, order, outcomes[0])
    design = Design(model.products, model.intercept, columns_of(table, places, factors, source))
    refuse_too_many(len(design.terms))
    table.notes.extend(_notes_on(design, outcome))

    event = None if event is None else str(event).strip()
    series = outcome_values(outcome, columns_of(table, places, with_outcome, source), family, event, log)
    sample = Sample(differenced(series, diff)[None], design.x[None, :, diff:])
    return Data(sample, design.terms, table.notes, source, design, series, log, family=family)
