"""Regressors that are categories, and their levels."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Floats, Ints
from mcsel.reader.numbers import ANY_NUMBER, ERROR, MISSING, VALUE, missing_codes
from mcsel.reader.table import Table

_ABSENT = [code for code in MISSING if code not in ("none", "-")]  # a dose of none and a sign are levels
_NUMBER = re.compile(f"{ANY_NUMBER}|{ERROR}", re.ASCII)
_NUMBER_OR_TRUTH = re.compile(f"{_NUMBER.pattern}|(?i:true|false)", re.ASCII)
_VALUE = re.compile(VALUE, re.ASCII)
_SAMPLE = 20  # rows in which a column's first value is looked for


def _is_category(table: Table, column: int) -> bool:
    return isinstance(table.dtype(column), pd.CategoricalDtype)


def _labels(table: Table, column: int) -> tuple[list[str | None], Ints]:
    """The level that each of the different cells stands for, or None if it is missing; and each row's cell."""
    cells, places = table.distinct(column)
    absent = set(missing_codes(table, [""] if _is_category(table, column) else _ABSENT))
    labels = [None if cell.lower() in absent else unicodedata.normalize("NFC", cell) for cell in cells]
    if _is_category(table, column) or table.kind == "workbook":
        labels = [label and re.sub(r"^(-?\d+)\.0$", r"\1", label) for label in labels]
    return labels, places


def _starts_with_a_number(table: Table, column: int) -> bool:
    """Which tells most columns of numbers without a look at all their cells."""
    absent = missing_codes(table, _ABSENT)
    cells = (table.cell(row, column) for row in table.rows[:_SAMPLE])
    return bool(_NUMBER.fullmatch(next((cell for cell in cells if cell.lower() not in absent), "")))


def levels_of(table: Table, column: int, declared: bool = False) -> list[str] | None:
    """A factor's levels in order, or None for any other column.

    One number in it makes a column numeric, unless it is `declared` a factor and has other labels too.
    """
    if _is_category(table, column):
        labels, places = _labels(table, column)
        _, firsts = np.unique(table.column(column).codes, return_index=True)
        return list(dict.fromkeys(filter(None, (labels[place] for place in places[firsts]))))
    if table.dtype(column).kind not in "OU" or (not declared and _starts_with_a_number(table, column)):
        return None
    levels = set(filter(None, _labels(table, column)[0]))
    if declared:
        is_numeric = all(map(_NUMBER_OR_TRUTH.fullmatch, levels))
    else:
        is_numeric = any(map(_NUMBER.fullmatch, levels)) or all(map(_VALUE.fullmatch, levels))
    return None if is_numeric else sorted(levels)


def codes(table: Table, column: int, levels: list[str]) -> Floats:
    """Each row's place among the levels, or NaN."""
    labels, places = _labels(table, column)
    code_of = {None: np.nan} | {level: float(code) for code, level in enumerate(levels)}
    for place, label in enumerate(labels):  # which are in the order of their first rows
        if label not in code_of:
            problem = f"{brief(label)} is not among the levels that were fitted, {brief(levels)}"
            raise table.fail(table.rows[np.argmax(places == place)], column, problem)
    return np.array([code_of[label] for label in labels])[places]


def _refuse_slips(table: Table, column: int, levels: list[str], places: Ints, rows: Ints) -> None:
    """A level that occurs once, and is another but for its letter case or a full stop."""
    plain = [unicodedata.normalize("NFKC", level).casefold().rstrip(".") for level in levels]
    alike = defaultdict(list)
    for level, key in zip(levels, plain, strict=True):
        alike[key].append(level)
    for place in np.flatnonzero(np.bincount(places) == 1):
        twins = [level for level in alike[plain[place]] if level != levels[place]]
        if twins:
            problem = f"{brief(levels[place])} occurs once and looks like the level {brief(twins[0])}; spell them alike"
            raise table.fail(rows[np.argmax(places == place)], column, problem)


def too_many_levels(levels: int, rows: int) -> bool:
    return levels > max(rows / 2, 2)


def fitted_levels(table: Table, column: int, levels: list[str], places: Ints, rows: Ints) -> list[str]:
    """The levels that occur in the rows fitted."""
    name, used = table.names[column], [levels[place] for place in np.flatnonzero(np.bincount(places))]
    if len(used) == 1:
        raise InputError(f"the factor {brief(name)} has one level, {brief(used[0])}, in the rows fitted")
    if too_many_levels(len(used), len(places)):
        raise InputError(
            f"{brief(name)} has labels like {brief(used[0])}, and with {len(used):,} values in {len(places):,} rows "
            "it is no factor; a regressor holds plain numbers, or labels that recur"
        )
    if not _is_category(table, column):
        _refuse_slips(table, column, levels, places, rows)
    return used
