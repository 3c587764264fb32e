"""A user's table as it was saved, and the user's choices of how to read it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.core.arrays import Bools, Ints

Text: TypeAlias = pa.Array
TEXT = pd.StringDtype("pyarrow")
_CERTAIN_MARK = r"-?(0[.,]\d+|[1-9]\d?\d?[.,](\d\d?|[3-9]\d\d\d+))"  # no thousands, and no date such as 10.2020


@dataclass(frozen=True)
class Choices:
    sheet: str | None = None
    first_row: int | None = None
    last_row: int | None = None
    where: dict[str, str] = field(default_factory=dict)
    na: Sequence[str] = ()  # in lower case
    time: str | None = None
    decimal: str | None = None
    drop_missing: bool = False
    keep_order: bool = False


def simplified(name: object) -> str:
    return " ".join(str(name).lower().lstrip("#").split())


def null_unless(kept: Any, text: Text) -> Text:
    """With a null scalar in place of the array of nulls, older versions of Arrow garble a slice of text."""
    return pc.if_else(kept, text, pa.nulls(len(text), text.type))


def matches(text: Text, pattern: str) -> Bools:
    return np.asarray(pc.match_substring_regex(text, f"^({pattern})$").fill_null(False))


@dataclass(frozen=True)
class Table:
    source: str
    names: Sequence[str]
    columns: Sequence[Any]  # arrays of NumPy or pandas, or a text file's chunks of Text; each starts at row 1
    filled: Bools  # whether each of the file's rows holds anything
    rows: Ints  # the numbers of the rows in use, rising
    choices: Choices
    kind: str = "frame"  # or workbook, or the separator of a text file
    quoted: bool = False  # whether numbers stand in quotes
    misfits: dict[int, int] = field(default_factory=dict)  # the count of fields in each row that has a wrong one
    notes: list[str] = field(default_factory=list)  # on all that was done, shared by the parts taken from it

    def take(self, kept: Any) -> "Table":
        return replace(self, rows=self.rows[kept])

    @property
    def filled_rows(self) -> Ints:
        return self.rows[self.filled[self.rows - 1]]

    def dtype(self, column: int) -> Any:
        return getattr(self.columns[column], "dtype", TEXT)

    def column(self, column: int) -> Any:
        cells, rows = self.columns[column], self.rows
        is_one_run = len(rows) and rows[-1] - rows[0] < len(rows)
        return cells[rows[0] - 1 : rows[-1]] if is_one_run else cells.take(rows - 1)

    def text(self, column: int) -> Text:
        cells = self.column(column)
        if isinstance(cells, pa.ChunkedArray):
            return cells.combine_chunks()
        if cells.dtype.kind in "fiu":
            return pa.array(np.asarray(cells), from_pandas=True).cast(pa.string()).fill_null("")
        return pc.utf8_trim_whitespace(pa.table([pd.array(cells, TEXT)], [""])[0].combine_chunks()).fill_null("")

    def cell(self, row: int, column: int) -> str:
        return str(self.columns[column][row - 1]).strip()

    def line(self, row: int, width: int | None = None) -> Iterator[str]:
        return (self.cell(row, column) for column in range(len(self.names))[:width])

    @cached_property
    def _encoded(self) -> dict[int, tuple[list[str], Ints]]:
        return {}

    def distinct(self, column: int) -> tuple[list[str], Ints]:
        """A column's different cells, and each row's place among them. A factor's are asked for several times."""
        if column not in self._encoded:
            coded = self.text(column).dictionary_encode()
            self._encoded[column] = coded.dictionary.to_pylist(), np.asarray(coded.indices)
        return self._encoded[column]

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that the first rows use beyond doubt."""
        cells = (cell for row in self.rows[:200] for cell in self.line(row, 50))
        return {"," if "," in cell else "." for cell in cells if re.fullmatch(_CERTAIN_MARK, cell)}

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[simplified(name)].append(place)
        return {f"column {place + 1}": [place] for place in range(len(self.names))} | places

    def find(self, name: str) -> int:
        """An exact name wins over one that differs in letter case or spacing, and that over a place."""
        alike = self._places.get(simplified(name), [])
        found = [place for place in alike if self.names[place].strip() == name.strip()] or alike
        if len(found) > 1:
            hint = f"ask for one by its place, as 'column {found[0] + 1}'"
            raise InputError(f"{self.source} has {len(found)} columns named {brief(name)}; {hint}")
        if not found:
            hint = suggestion(name, filter(None, self.names))
            is_wide = len(self.names) > 10 and not hint.endswith("?")
            if is_wide or any(name in self.line(row, 5) for row in self.rows[:1000]):
                hint += ". If the series run across the rows, transpose the table"
            raise InputError(f"{self.source} has no column {brief(name)}; {hint}")
        return found[0]

    def fail(self, row: int, column: int, problem: str) -> InputError:
        from openpyxl.utils import get_column_letter

        cell = f" (cell {get_column_letter(column + 1)}{row})" if self.kind == "workbook" else ""
        return InputError(f"{self.source}, row {row}, column {brief(self.names[column])}{cell}: {problem}")
