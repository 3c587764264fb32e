"""A file, a DataFrame or arrays as a table."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mcsel.config.exceptions import InputError
from mcsel.reader.read import from_frame, read_table
from mcsel.reader.table import Choices, Table


def frame_of(values: Any, stem: str) -> pd.DataFrame:
    try:
        return pd.DataFrame(values, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"can't make a table of {stem}: {error}") from None


def _table(values: Any, stem: str, choices: Choices, source: str = "the data") -> tuple[Table, list[str]]:
    """With the names of its own columns, less the index. Unnamed columns are y, or x, or x1, x2, ...."""
    frame = frame_of(values, stem)
    table, count = from_frame(frame, source, choices), frame.shape[1]
    if isinstance(frame.columns, pd.RangeIndex):
        names = [stem] if count == 1 else [f"{stem}{j + 1}" for j in range(count)]
        table = replace(table, names=[*names, *table.names[count:]])
    return table, list(table.names[:count])


def from_arrays(y: Any, x: Any, choices: Choices) -> tuple[Table, str, list[str]]:
    """The index is that of y."""
    table, outcomes = _table(y, "y", choices)
    if len(outcomes) != 1:
        raise InputError("y must be one column: give its name, or a one-dimensional array")
    if x is None:
        return table, outcomes[0], []
    regressors, names = _table(x, "x", choices)
    if len(regressors.rows) != len(table.rows):
        raise InputError(f"y has {len(table.rows):,} rows, but x has {len(regressors.rows):,}")
    if all(isinstance(part, pd.Series | pd.DataFrame) for part in (y, x)) and not y.index.equals(x.index):
        raise InputError("y and x have different indexes; align them first")
    levels = [i for i in range(1, len(table.names)) if table.names[i] not in names]
    columns = [table.columns[0], *regressors.columns[: len(names)], *(table.columns[i] for i in levels)]
    table = replace(table, names=[*outcomes, *names, *(table.names[i] for i in levels)], columns=columns)
    return table, outcomes[0], names


def is_table(data: Any) -> bool:
    """Whether its columns go by name."""
    return isinstance(data, str | os.PathLike | pd.DataFrame | Mapping)


def own_width(data: Any, table: Table) -> int:
    """How many of the table's columns aren't levels of a DataFrame's index."""
    return data.shape[1] if isinstance(data, pd.DataFrame) else len(table.names)


def open_table(data: Any, wanted: list[str], choices: Choices, source: str = "the data") -> Table:
    if isinstance(data, str | os.PathLike):
        return read_table(Path(data), wanted, choices)
    if isinstance(data, pd.DataFrame):
        return from_frame(data, source, choices)
    return _table(data, "x", choices, source)[0]
