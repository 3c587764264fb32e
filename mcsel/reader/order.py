"""Which column tells the time, and whether the rows follow one another in it."""

import calendar
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Bools, Floats
from mcsel.reader.dates import DAYS_IN, YEAR, days, floats, share, spellings
from mcsel.reader.numbers import MISSING, VALUE, present
from mcsel.reader.table import Table, Text, simplified

_DATED = r"(.*[ _.])?(year|yr|yy|date|jahr|datum|ann[ée]e|a[ñn]o|fecha|yyyy\w*|time.?period)([ _.].*)?"
_PARTS = ["period", "quarter", "quartal", "qtr", "month", "monat", "week", "day", "hour", "time"]  # the longest first
_COUNTED = "|".join([*_PARTS, "t|timestamp|obs|yq|ym|.*date"])
_SHORT = {"mo": "month", "mon": "month", "mm": "month", "dy": "day", "dd": "day", "hr": "hour", "hh": "hour"}
_MONTHS = [name.lower() for name in calendar.month_abbr]
_LIKE_YEAR = r"(1[5-9]|2[01])\d\d(\d\d){0,2}"  # perhaps with a month and a day
_SPELT = rf"(?!({VALUE})$).*\d.*|\d+\.\d+\..*|[01]\d\.(19|20)\d\d"  # has digits, but is no number
_LIKE_DATE = rf"{_LIKE_YEAR}(\.0)?|{_SPELT}"
_SLACK = 1.5  # months differ in length, and holidays move a weekly date
_MOST = 0.7  # of the steps, which leaves room for weekends and gaps
_LONGEST_HOLIDAY = 13  # days


@dataclass(frozen=True)
class Clock:
    column: int
    times: Floats  # days since 1970, or a count; NaN where a cell is missing or unreadable
    counts: bool = False
    parts: tuple[int, ...] = ()  # the further columns that refine it, as a month does a year

    @cached_property
    def steps(self) -> Floats:
        return np.diff(self.times[~np.isnan(self.times)])

    @cached_property
    def step(self) -> float:
        """The usual one, which is negative if the newest row comes first."""
        moves = np.sort(abs(self.steps[self.steps != 0]))
        return np.copysign(moves[(len(moves) - 1) // 2], np.sign(self.steps).sum()) if moves.size else 0.0

    @cached_property
    def in_order(self) -> bool:
        return bool((self.steps * self.step >= 0).all())

    @property
    def is_even(self) -> bool:
        """Whether most steps are the usual one, but for the months' lengths."""
        return bool(np.isclose(self.steps, self.step, rtol=0.05).sum() > _MOST * len(self.steps))

    def astray(self, steps: Floats) -> Bools:
        """Which steps aren't the usual one. Daily data may skip holidays, and a count of anything else than 1."""
        usual, size = abs(self.step), abs(steps)
        if self.counts and usual != 1:
            return np.zeros(len(steps), bool)
        if not self.counts and usual <= 4:
            return size > _LONGEST_HOLIDAY
        ends_week_53 = (size == YEAR - 52 * 7) & (usual == 7)
        return (size > usual * _SLACK) | ((size < usual / _SLACK) & ~ends_week_53)

    def is_regular(self, ties: bool) -> bool:
        steps = self.steps[self.steps != 0] if ties else self.steps
        usual = int(np.sum((steps * self.step > 0) & ~self.astray(steps)))
        return abs(self.step) <= YEAR and usual > _MOST * len(steps)

    def fail(self, table: Table, bad: Bools, problem: str) -> InputError:
        """At the first bad row, with the longest stretch of rows that is in order and even."""
        steps, rows = np.diff(self.times), table.rows
        starts = np.flatnonzero(np.r_[True, ~(steps * self.step > 0) | self.astray(steps), True])
        longest = np.argmax(np.diff(starts))
        first, last = rows[starts[longest]], rows[starts[longest + 1] - 1]
        stretch = f"--rows {first}..{last} takes the longest even stretch, and " if last - first > 3 else ""
        return table.fail(rows[bad][0], self.column, f"{problem}; {stretch}--keep-order takes the rows as they stand")


def _looks_like_dates(table: Table, column: int) -> bool:
    """By a few cells, so that a wide table is quick."""
    cells = [table.cell(row, column) for row in table.rows[:: len(table.rows) // 5 + 1].tolist()]
    return share(_LIKE_DATE, [cell for cell in cells if cell.lower() not in (*MISSING, *table.choices.na)]) >= 0.5


def _counts(text: Text, by_name: bool) -> Floats:
    """Plain numbers, the likes of Q3 and 13:30, or the months' names."""
    if by_name:
        month = pc.utf8_lower(pc.replace_substring_regex(text, "^([A-Za-z]{3})[A-Za-z]*$", r"\1"))
        return np.asarray(pc.index_in(month, pa.array(_MONTHS)), float)
    return floats(pc.replace_substring_regex(pc.utf8_ltrim(text, "QMWqmw"), r":(\d\d):?", r".\1"))


def _best_reading(table: Table, clocks: list[Clock]) -> Clock:
    """Among several ways to read one column."""
    if len({np.sign(clock.step) for clock in clocks if clock.in_order and clock.steps.all()}) > 1:
        problem = "the dates run either way, by whether the day or the month comes first; write them as 2024-01-31"
        raise clocks[0].fail(table, ~np.isnan(clocks[0].times), problem)
    return max(clocks, key=lambda it: (it.steps.size, it.in_order, it.steps.all(), abs(it.step)))


def _clock(table: Table, column: int, name: str, chosen: bool) -> Clock | None:
    """Dates by their type or their spelling; or else, under a name that suits, a count."""
    if isinstance(table.dtype(column), pd.PeriodDtype):
        return Clock(column, days(table.column(column).to_timestamp()))
    if table.dtype(column).kind == "M":
        return Clock(column, days(table.column(column)))
    dated = chosen or bool(re.fullmatch(_DATED, name))
    named = dated or bool(re.fullmatch(_COUNTED, name))
    if not (named or _looks_like_dates(table, column)):
        return None
    text = present(table.text(column), table)
    if table.dtype(column).kind == "O":
        text = pc.replace_substring_regex(text, r"\.0$", "")
    sample = text.drop_null()[:: (len(text) - text.null_count) // 31 + 1].to_pylist()
    if not sample:
        return None
    if text.null_count >= len(text) / 2:  # a year beside its first quarter alone
        text = pc.fill_null_forward(text)
    clocks = [Clock(column, spelling(text)) for spelling in spellings(sample, named)]
    are_years = dated and share(_LIKE_YEAR, sample) > 0.5
    spelt = not are_years and share(_SPELT, sample) > 0.5
    if not (spelt or are_years):  # other numbers are dates only if they go on like dates
        clocks = [clock for clock in clocks if clock.is_regular(ties=named)]
    if clocks:
        return _best_reading(table, clocks)
    if not named:
        return None
    counts = _counts(text, by_name=sample[0].isalpha())
    unreadable_dates = dated and spelt and len(set(sample)) > 1  # a clock of NaN, so that a series is refused
    return Clock(column, counts, True) if chosen or unreadable_dates or np.isfinite(counts).mean() > 0.5 else None


def _refined(clock: Clock, part: Clock, name: str) -> Clock:
    """Break a clock's ties by a finer one, as a month does within its year."""
    size = np.nanmax(part.times)
    unit = ("q" if size <= 4 else "m") if name == "period" else name[0]
    if unit in "qmw" and not clock.counts and not np.nansum(clock.times % YEAR):
        offsets = (part.times - 1) * DAYS_IN[unit]
    else:
        offsets = part.times / (size + 1) * abs(clock.step or 1)
    return replace(clock, times=clock.times + offsets, parts=(*clock.parts, part.column))


def possible_clocks(table: Table, outcome: int) -> list[Clock]:
    """The best first: dates before counts, then in order, then distinct, then in the table's order."""
    chosen = None if table.choices.time is None else table.find(table.choices.time)
    names = [simplified(name) for name in table.names]
    if {"year", "yr", "yy", "yyyy"}.intersection(names):  # away from a year, mm is a length
        names = [_SHORT.get(name, name) for name in names]
    clocks = [clock for i, name in enumerate(names) if i != outcome and (clock := _clock(table, i, name, i == chosen))]
    parts = {names[clock.column]: clock for clock in reversed(clocks) if clock.counts}
    options = []
    for clock in clocks:
        for name in _PARTS:
            is_other = name in parts and parts[name].column != clock.column
            if is_other and (not clock.steps.all() or len(clock.times) <= 2):  # two rows are too few to show a tie
                clock = _refined(clock, parts[name], name)
        moves = clock.step or not clock.steps.size  # a count that cycles, or a constant, is no clock
        if clock.column == chosen or (chosen is None and moves and (clock.in_order or not clock.counts)):
            options.append(clock)
    return sorted(options, key=lambda it: (not it.counts, it.steps.size > 0, it.in_order, it.steps.all()), reverse=True)
