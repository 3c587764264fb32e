"""Several columns of a file, a DataFrame or an array as the series of a VAR."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcsel.config.exceptions import InputError, brief
from mcsel.core.sample import Sample
from mcsel.core.vector_process import MAX_SERIES
from mcsel.own_data.data import Data, differenced
from mcsel.own_data.inputs import read_data
from mcsel.own_data.reading_options import listed_names
from mcsel.own_data.tables import frame_of, open_table, own_width
from mcsel.own_data.usable import usable_columns
from mcsel.reader.layout import chosen_rows
from mcsel.reader.table import Choices


def _named_frame(values: Any) -> pd.DataFrame:
    frame = frame_of(values, "y")
    return frame.rename(columns=lambda place: f"y{place + 1}") if isinstance(frame.columns, pd.RangeIndex) else frame


def _usable(data: Path | pd.DataFrame, choices: Choices) -> tuple[list[str], list[str]]:
    """The columns that a regression would take by default, and the notes that tell of them."""
    table = open_table(data, [], choices)
    width = own_width(data, table)
    table = chosen_rows(table, width - 1)
    return list(usable_columns(table, [], range(width)).values()), table.notes


def read_series(data: Any, y: Any, choices: Choices, log: bool, diff: int) -> Data:
    if data is None:
        if y is None or isinstance(y, str):
            raise InputError("give a file, a DataFrame or an array that holds the series")
        data, y = y, None
    table = Path(data) if isinstance(data, str | os.PathLike) else _named_frame(data)
    names, notes = _usable(table, choices) if y is None else (listed_names(y), [])
    if not 2 <= len(names) <= MAX_SERIES:
        needed = f"var needs 2 to {MAX_SERIES} columns as y, as in --y a,b,c; one series takes the model ar."
        raise InputError(" ".join([needed, *notes]))
    found = read_data(table, names[0], names[1:], "series", choices)
    found.refuse_factors("a VAR", "; --y names the series")
    levels = np.vstack([found.sample.y, found.sample.x[0]])
    if log and (bad := np.argwhere(levels <= 0)).size:
        column, row = bad[0]
        place = f"row {found.source.rows[row]}, column {brief(names[column])}"
        raise InputError(f"{place}: {levels[column, row]:g} has no logarithm")
    levels = np.log(levels) if log else levels
    series = np.array([differenced(one, diff) for one in levels])
    sample = Sample(series[None], np.empty((1, 0, series.shape[1])))
    notes = list(dict.fromkeys(notes + found.notes))
    return replace(found, sample=sample, names=[], notes=notes, series=names, levels=levels, log=log)
