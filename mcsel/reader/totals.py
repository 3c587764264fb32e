"""Rows at either end of a table that summarise the others."""

import re
import warnings
from itertools import takewhile

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Bools, Floats
from mcsel.reader.layout import TOTAL, without
from mcsel.reader.numbers import MISSING, VALUE
from mcsel.reader.table import Table

_EXTREME = r"(?i:(min|max)(imum)?\W*)"
_EDGE = 20  # rows at each end that are looked at, and columns that may hold their labels


def _labelled(lines: list[list[str]], pattern: str) -> Bools:
    """A label that recurs in its column is a category."""
    columns = zip(*lines, strict=True)
    return np.any([[it.count(cell) == 1 and bool(re.fullmatch(pattern, cell)) for cell in it] for it in columns], 0)


def _strays(labels: list[str]) -> int:
    """How many rows at the edge have a word of their own where the rest have a date or a number."""
    words = list(takewhile(lambda label: label[:1].isalpha() and label.lower() not in MISSING, labels))
    rest = labels[len(words) :]
    are_strays = len(set(words)) == len(words) < len(rest) and all(label[:1].isdigit() for label in rest)
    return len(words) if are_strays else 0


def _inwards_of(table: Table, edge: list[int], count: int) -> slice:
    """The rows that are left without the first `count` of `edge`."""
    place = int(np.searchsorted(table.rows, edge[count - 1]))
    return slice(place) if edge[0] > edge[-1] else slice(place + 1, None)


def _summaries(table: Table, values: Floats, edge: list[int]) -> tuple[int, bool]:
    """How many rows of `edge`, which runs inwards, may be summaries; and whether label and arithmetic both say so."""
    lines = [list(table.line(row, _EDGE)) for row in edge]
    totals, extremes = _labelled(lines, TOTAL), _labelled(lines, _EXTREME)
    outer_totals = np.flatnonzero(totals & np.minimum.accumulate(totals | extremes))
    count = outer_totals[-1] + 1 if outer_totals.size else 1
    own = values[:, table.rows == edge[count - 1]][:, 0]
    others = values[:, _inwards_of(table, edge, count)]
    lowest, highest = np.fmin.reduce(others, axis=1), np.fmax.reduce(others, axis=1)
    towers = (abs(own) > 2 * np.maximum(highest, -lowest)).any()
    strays = _strays([line[0] for line in lines])
    if not (outer_totals.size or extremes[0] or towers):
        return strays, False
    with warnings.catch_warnings(action="ignore"):  # of a column with no value
        slack = 0.01 * np.nanstd(others, axis=1) + 1e-4 * abs(own)
        statistics = np.array([np.nansum(others, axis=1), np.nanmean(others, axis=1), lowest, highest])
    is_sum, is_mean, is_min, is_max = abs(statistics - own) <= slack
    if outer_totals.size:
        return count, bool(is_sum.any() or is_mean.all() or np.isnan(own).any())
    if is_sum.all() and towers:
        lacks_label = any(inner and not outer for outer, inner in zip(lines[0], lines[-1], strict=True))
        only_numbers = len(own) > 1 and all(re.fullmatch(VALUE, cell) for cell in lines[0])
        is_last = edge[0] > edge[-1]  # a first row may lack a cell for want of a lag
        return 1, is_last and (lacks_label or only_numbers)
    is_extreme = extremes[0] and (is_min.all() or is_max.all())
    return max(strays, int(is_extreme)), False


def without_totals(table: Table, values: Floats) -> Table:
    """`values` are the chosen numbers, (columns, rows). A row that only may be a summary is refused."""
    for at_top, settled in ((False, table.choices.last_row), (True, table.choices.first_row)):
        rows = table.filled_rows
        if len(rows) < 5 or table.kind == "frame":
            break
        edge = (rows if at_top else rows[::-1])[: min(_EDGE, len(rows) - 1)]
        count, certain = _summaries(table, values, edge.tolist())
        if certain:
            values = values.compress(~np.isin(table.rows, edge[:count]), axis=1)
            table = without(table, edge[:count], "a total or another summary")
        elif count and settled is None:
            less, full = (f"{row}.." if at_top else f"..{row}" for row in (edge[min(count, len(edge) - 1)], edge[0]))
            hint = f"--rows {less} leaves it out, and --rows {full} keeps it"
            raise InputError(f"{table.source}, row {edge[count - 1]}: this row may be no observation; {hint}")
    return table
