"""The rows of a table that can be fitted, in the order that they are fitted in."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Floats, Ints
from mcsel.reader.numbers import VALUE, present
from mcsel.reader.order import Clock, possible_clocks
from mcsel.reader.table import Table

# What the rows' order means: nothing; time, if they may be a series, for a test of the errors; or time.
Order = Literal["none", "if a series", "series"]
_ENDS = 500  # rows at each end of a cross-section whose dates are checked
_LEAST_WORDS = 0.75  # the share of the rows' names that must differ even without their digits


@dataclass(frozen=True)
class Observations:
    values: Floats  # (columns, rows), the oldest first
    rows: Ints  # their numbers
    incomplete: Ints  # the rows left out for a missing value
    clock: Clock | None
    series: bool  # whether they may be one


def _read_clock(table: Table, outcome: int, order: Order) -> Clock | None:
    """A row whose date is unlike the others' may be no observation. Among unordered dates that doesn't matter."""
    if table.choices.keep_order or (order == "none" and table.kind == "frame"):
        return None
    if order == "none" and len(table.rows) > 2 * _ENDS:
        table = table.take(np.r_[:_ENDS, -_ENDS:0])
    clock = next(iter(possible_clocks(table, outcome)), None)
    if clock and (unread := np.isnan(clock.times)).any():
        text = table.text(clock.column)
        if order != "series":
            unread &= np.asarray(present(text, table).is_valid()) & clock.in_order & ~unread.all()
        if unread.any():
            raise clock.fail(table, unread, f"can't read {brief(str(text[np.argmax(unread)]))} as this series' date")
    return None if order == "none" else clock


def _names_units(table: Table, column: int) -> bool:
    """Whether it has a name for each row, as of countries or cars. Week 1, Week 2 and so on differ only in numbers."""
    if table.dtype(column).kind != "O" or re.fullmatch(VALUE, table.cell(table.rows[0], column)):
        return False
    text = table.take(slice(_ENDS)).text(column)
    words = pc.replace_substring_regex(text, r"\d", "")
    return len(text.unique()) == len(text) and len(words.unique()) > _LEAST_WORDS * len(text)


def _refuse_disorder(table: Table, clock: Clock) -> None:
    steps = np.append(clock.step, clock.steps)
    astray = clock.astray(steps)
    repeated = steps == 0 if clock.in_order and clock.step else pd.Index(clock.times).duplicated()
    gaps = astray & (not table.choices.drop_missing)
    faults = {
        "this date is repeated; --where COLUMN=VALUE picks one series, and --time COLUMN other dates": repeated,
        "the dates are out of order; sort the rows": steps * clock.step < 0,
        "the frequency changes here": astray & (abs(steps) < abs(clock.step)),
        "the dates skip a period here, or the frequency changes; --drop-missing closes the gap": gaps,
    }
    for problem, bad in faults.items():
        if bad.any():
            raise clock.fail(table, bad, problem)


def _is_series(table: Table, clock: Clock | None, order: Order, has_holes: bool) -> bool:
    """Whether the rows may be one."""
    if clock:
        return clock.in_order and bool(clock.steps.all())
    if order == "none":
        return False
    if order == "series" or table.choices.keep_order or table.choices.drop_missing:
        return True
    return not has_holes and not any(_names_units(table, i) for i in range(len(table.names)))


def _loss_note(lost: int, only_ends: bool) -> str:
    count = f"{lost:,} {'row' if lost == 1 else 'rows'}"
    if only_ends:
        return f"Trimmed {count} with missing values at the ends of the series."
    return f"Dropped {count} with a missing value, for all models alike."


def _oldest_first(table: Table, found: Observations, clock: Clock) -> Observations:
    if (abs(clock.steps - clock.step) > abs(clock.step) / 2).any():
        table.notes.append("The dates are not evenly spaced, and the rows are taken as consecutive.")
    if clock.step >= 0:
        return found
    name = brief(table.names[clock.column])
    table.notes.append(f"The column {name} runs backwards, so the rows were reversed to put the oldest first.")
    turned = replace(clock, times=clock.times[::-1])
    return replace(found, values=found.values[:, ::-1], rows=found.rows[::-1], clock=turned)


def observations(table: Table, columns: list[int], values: Floats, order: Order, outcome: int = -1) -> Observations:
    """`values` are those of the chosen columns, with NaN for a missing one."""
    missing = np.isnan(values)
    complete = ~missing.any(axis=0)
    if not complete.any():
        empty = "".join(f"; {brief(table.names[i])} has none" for i in np.array(columns)[missing.all(axis=1)][:5])
        raise InputError(f"{table.source} has no row with a value in each of the chosen columns{empty}")
    lacking = table.rows[~complete]
    if lacking.size:
        table, values = table.take(complete), values.compress(complete, axis=1)
    rows, lost = table.rows, lacking[table.filled[lacking - 1]]  # an empty row is no lost observation
    inside = lacking[(lacking > rows[0]) & (lacking < rows[-1])]
    holes = inside[table.filled[inside - 1]]
    clock = _read_clock(table, outcome, order)
    series = _is_series(table, clock, order, bool(holes.size))
    if order == "series" and (series or not clock) and not table.choices.drop_missing:
        if holes.size:
            column = columns[np.argmax(missing[:, ~complete][:, lacking == holes[0]])]
            problem = "a value is missing inside the series; --drop-missing closes the gap, and --rows takes one side"
            raise table.fail(holes[0], column, problem)
        if inside.size and not clock and not (np.diff(rows) == 2).all():  # all 2: merely double spacing
            raise table.fail(inside[0], columns[0], "this empty row may be a gap; --drop-missing closes it")
    if order == "series" and clock:
        _refuse_disorder(table, clock)
    if lost.size:
        table.notes.append(_loss_note(lost.size, only_ends=order == "series" and not holes.size))
    found = Observations(values, rows, lost, clock, series)
    return _oldest_first(table, found, clock) if clock and series else found
