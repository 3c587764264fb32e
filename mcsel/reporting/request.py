"""What was asked of a figure: which rows, and which column on the x axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.reporting.canvas import Series, series_style
from mcsel.reporting.cells import CELL, numbered, replications_in
from mcsel.reporting.names import Names, joined, label
from mcsel.reporting.quantities import catalogue
from mcsel.reporting.sheets import MEASURE
from mcsel.results.tables import Tables

Facet = tuple[str, np.ndarray]  # a title, and the places of its rows


def _same(value: Any, wanted: Any) -> bool:
    try:
        return label(value).lower() == label(wanted).strip().lower() or value == float(wanted)
    except (TypeError, ValueError):
        return False


def _varying(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if frame[column].nunique() > 1]


def parts(frame: pd.DataFrame, columns: Sequence[str]) -> list[np.ndarray]:
    """The places of the rows of each combination of `columns`."""
    if not (varying := _varying(frame, columns)):
        return [np.arange(len(frame))] if len(frame) else []
    groups = frame.groupby(varying, sort=False, dropna=False).ngroup().to_numpy()
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


class Request:
    def __init__(self, tables: Tables, x: str | None = None, where: Mapping[str, Any] | None = None) -> None:
        self.tables, self.x, self.names = tables, x, Names.of(tables.run)
        self.known = catalogue(tables)
        self._styles: dict[str, dict[str, Any]] = {}
        self.where = {key: list(kept) if is_list_like(kept) else [kept] for key, kept in (where or {}).items()}
        keys = [*tables.cell_columns]
        if self.where or x:
            frames = (next(tables.parts(name)) for name in tables.names if name != "replications")
            keys += [key for frame in frames for key in frame if frame[key].dtype.kind == "O" or key == "horizon"]
        for column in [*self.where, *filter(None, [x])]:
            if column not in keys:
                raise InputError(f"these results have no column {brief(column)}; {suggestion(column, keys)}")
        self.cells = self.kept(pd.DataFrame([cell["columns"] for cell in tables.run["cells"]]))

    def kept(self, frame: pd.DataFrame) -> pd.DataFrame:
        for column in [column for column in self.where if column in frame]:
            values, matches = frame[column].unique().tolist(), []
            for wanted in self.where[column]:
                if not (found := [v for v in values if _same(v, wanted) or _same(self.names(v), wanted)]):
                    raise InputError(f"{column} is never {brief(wanted)}; {suggestion(wanted, map(label, values))}")
                matches += found
            frame = frame[frame[column].isin(matches)]
        return frame

    def rows(self, table: str | pd.DataFrame, series: str) -> pd.DataFrame:
        frame = numbered(self.tables, table) if isinstance(table, str) else table
        self._styles |= {name: series_style(i) for i, name in enumerate(frame[series].unique())}
        return self.kept(frame).reset_index(drop=True)

    def series(self, column: pd.Series) -> tuple[np.ndarray, Series]:
        """Each row's curve. A method has the style that it would have without `where`."""
        codes, labels = pd.factorize(column)
        return codes, [(self.names(name), self._styles.get(name) or series_style(i)) for i, name in enumerate(labels)]

    def _follows(self, column: str) -> bool:
        """Whether the other columns tell the cells apart without this one."""
        others = self.cells.drop(columns=column)
        return not others.empty and self.cells[column].nunique() > 1 and not others.duplicated().any()

    def axes(self, by_n: bool | None, along: str | None = None) -> tuple[str, list[str]]:
        """The column for the x axis, and the rest for panels.

        Unless one was asked for it is `along`, or else a cell column: numbers before text, then n first if `by_n` and
        last if that is False, and then the one with most values.
        """

        def rank(name: str) -> tuple[Any, ...]:
            values = self.cells[name]
            return values.dtype.kind in "iuf", (name == "n") == by_n, values.nunique(), name == "n"

        columns = [*self.tables.cell_columns, *filter(None, [along])]
        if self.cells["n"].nunique() > 1:
            # By a formula, n may follow from a swept name, and then one of them is enough.
            tied = [name for name in self.cells.columns[::-1] if name != self.x and self._follows(name)]
            columns = [name for name in columns if name not in tied[:1]]
        x = self.x or along or max((name for name in columns if self.cells[name].nunique() > 1), key=rank, default="n")
        if x not in columns:
            raise InputError(f"this figure can't have {x} on its x axis; {suggestion('', columns)}")
        return x, [name for name in columns if name != x]

    def facets(self, frame: pd.DataFrame, columns: Sequence[str]) -> list[Facet]:
        """The frame's parts, with titles from those of `columns` that vary."""
        found, varying = parts(frame, columns), _varying(frame, columns)
        if not varying:
            return [("", rows) for rows in found]
        firsts = frame[varying].iloc[[rows[0] for rows in found]]
        return list(zip(map(self.names.settings, firsts.to_dict("records")), found, strict=True))

    def note(self, text: str, frame: pd.DataFrame, columns: Sequence[str]) -> str:
        """What a saved figure says of itself: `text`, the `columns` that never vary, and its replications."""
        fixed = {column: frame[column].iloc[0] for column in columns if frame[column].nunique() == 1}
        fixed.pop(MEASURE, None)
        counts = [self.tables.run["cells"][cell]["replications"] for cell in frame[CELL].unique()] or [0]
        return joined(
            " ", [text, joined("; ", [self.names.settings(fixed, brief=False), f"{replications_in(counts)}."])]
        )
