"""The regressors' next rows, for a forecast."""

from dataclasses import replace
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Floats
from mcsel.own_data.data import Data
from mcsel.own_data.formula import Formula
from mcsel.own_data.inputs import columns_of, observed
from mcsel.own_data.tables import frame_of, is_table, open_table
from mcsel.reader.layout import chosen_rows
from mcsel.reader.observations import Observations
from mcsel.reader.order import Clock
from mcsel.reader.table import Choices, Table, simplified


def _refuse_break(table: Table, past: Clock | None, coming: Observations) -> None:
    """Forecasts start right after the last observation fitted, and go on at its frequency."""
    if past and coming.clock and past.counts == coming.clock.counts:
        steps = np.diff(coming.clock.times, prepend=past.times[-1])
        astray = past.astray(steps) | (steps <= 0)
        if astray.any():
            problem = "this date doesn't follow the one before; forecasts start right after the last observation fitted"
            raise table.fail(coming.rows[astray][0], coming.clock.column, problem)


def read_future(future: Any, data: Data, choices: Choices) -> Floats:
    """The regressors' next rows: by name from a table, or in order from an array."""
    design = data.design
    names = Formula(None, design.products).columns
    spelling = Choices(na=choices.na, decimal=choices.decimal, keep_order=choices.keep_order)
    table = open_table(future, names, spelling, "the forecast's table")
    columns = [table.find(name) for name in names] if is_table(future) else list(range(frame_of(future, "x").shape[1]))
    if len(columns) != len(names):
        raise InputError(f"the forecast's table needs one column for each of the {len(names)} regressors")
    known = set(map(simplified, table.names))
    where = {name: value for name, value in choices.where.items() if simplified(name) in known}
    time = choices.time if simplified(choices.time) in known else None
    table = replace(table, choices=replace(spelling, where=where, time=time))
    table = chosen_rows(table, columns[0], by_words=not design.levels)
    places = dict(zip(names, columns, strict=True))
    levels = {places[name]: design.levels[name] for name in design.labelled}
    found = observed(table, list(dict.fromkeys(columns)), levels, "series")
    if found.incomplete.size:
        problem = "a regressor is missing, and every horizon needs them all"
        raise InputError(f"{table.source}, row {found.incomplete[0]}: {problem}")
    _refuse_break(table, data.source.clock, found)
    data.notes.extend(f"In the forecast's table: {note}" for note in table.notes)
    if data.family == "gaussian":  # a GLM's rows have no order
        data.notes.append(f"Horizon 1 follows row {data.source.rows[-1]}, the last observation fitted.")
    return design.on(columns_of(table, places, levels, found))
