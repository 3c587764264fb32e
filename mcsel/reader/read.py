"""A file of any format, or a DataFrame, as a table."""

import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.reader.header import SEARCHED_ROWS, find_header
from mcsel.reader.numbers import UNCOMPUTED
from mcsel.reader.table import Choices, Table
from mcsel.reader.text_file import read_text

AS_A_DATE = " as a date"  # ends the name of the column that has the dates of a Stata time variable


def _array(column: pd.Series | pd.Index) -> Any:
    """pandas' own arrays keep categories, periods and time zones, but only slow the plain numbers down."""
    return column.values if column.dtype.kind in "fiub" else column.array


def from_frame(frame: pd.DataFrame, source: str, choices: Choices) -> Table:
    """The levels of an index are further columns."""
    names = [str(name) for name in frame.columns.tolist()]
    arrays = [_array(column) for _, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        if str(name or "index") not in names and not frame.index.equals(pd.RangeIndex(len(frame))):
            arrays.append(_array(frame.index.get_level_values(level)))
            names.append(str(name or "index"))
    return Table(source, names, arrays, np.ones(len(frame), bool), np.arange(1, len(frame) + 1), choices)


def _read_stata(path: Path) -> pd.DataFrame:
    """A time variable keeps Stata's number, and a further column has its date."""
    dates = pd.read_stata(path, convert_categoricals=False).select_dtypes("datetime")
    return pd.read_stata(path, convert_categoricals=False, convert_dates=False).join(dates.add_suffix(AS_A_DATE))


def _value(cell: Any) -> object:
    """A cell that the file lists without a value is either a formatted blank or a formula that was never computed."""
    return UNCOMPUTED if cell.value is None and cell.data_type == "n" and hasattr(cell, "row") else cell.value


def _read_workbook(path: Path, wanted: Sequence[str], choices: Choices) -> Table:
    """The sheet asked for, or the first visible one among those that name the most wanted columns."""
    with pd.ExcelFile(path, "openpyxl") as file:
        book, headers = file.book, {}
        for sheet in book.worksheets:
            if sheet.title == choices.sheet or (choices.sheet is None and sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs state them wrongly
                top = list(islice(sheet.values, SEARCHED_ROWS + (choices.first_row or 0)))
                headers[sheet.title] = find_header(top, wanted, choices.first_row)
        if not headers:
            hint = suggestion(choices.sheet, book.sheetnames)
            raise InputError(f"{path} has no sheet {brief(choices.sheet)}; {hint}")
        title = max(headers, key=lambda title: (headers[title].matches, headers[title].width > 0))
        cells = pd.DataFrame([[_value(cell) for cell in row] for row in book[title].rows], dtype=object)
    if (doubtful := cells == UNCOMPUTED).any(axis=None):
        formulas = pd.read_excel(path, title, header=None, na_filter=False, engine_kwargs={"data_only": False})
        cells = cells.mask(doubtful & (formulas.reindex_like(cells).fillna("") == ""))
    header = headers[title]
    grid = cells.reindex(columns=range(len(header.names))).to_numpy(object, na_value="")
    filled = np.array([any(str(cell).strip() for cell in row) for row in grid], bool)
    rows = np.arange(header.end, len(grid)) + 1
    rivals = sum(other.matches == header.matches for other in headers.values()) > 1
    notes = [f"Read the sheet {brief(title)}, though others have these columns; --sheet picks one."] if rivals else []
    return Table(str(path), header.names, list(grid.T), filled, rows, choices, "workbook", notes=notes)


def read_table(path: Path, wanted: Sequence[str], choices: Choices) -> Table:
    """`wanted` are names that help to tell the header from a title."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".sav", ".rds", ".rdata", ".sas7bdat", ".gz", ".zip"):
        raise InputError(f"{path}: {suffix} files are not supported; save it as .csv, .xlsx, .parquet or .dta")
    try:
        with warnings.catch_warnings(action="ignore"):
            if suffix in (".parquet", ".pq", ".dta"):
                return from_frame(_read_stata(path) if suffix == ".dta" else pd.read_parquet(path), str(path), choices)
            return (_read_workbook if suffix in (".xlsx", ".xlsm") else read_text)(path, wanted, choices)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own kinds for a damaged file
        reason = "there is no such file" if isinstance(error, FileNotFoundError) else str(error).strip()
        raise InputError(f"can't read {path}: {reason}") from None
