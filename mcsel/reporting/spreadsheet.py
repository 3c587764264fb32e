"""The tables of one or more studies as one rectangular CSV, unrounded."""

import csv
import io
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

import pandas as pd

from mcsel.reporting.cells import CELL, Record, numbered, rows_of
from mcsel.reporting.names import label
from mcsel.reporting.quantities import Quantity, alike, catalogue, find
from mcsel.reporting.study_sheets import marks
from mcsel.reporting.summary import study_names
from mcsel.reporting.views import views
from mcsel.results.schema import own_name
from mcsel.results.tables import Tables


def _field(value: Any) -> Any:
    if not isinstance(value, str):
        return value if value == value else ""  # NaN is left blank
    text = label(value)
    formula = re.match(r"\s*[=+\-@]", text) and not re.fullmatch(r"-[\d.]+(e[-+]?\d+)?", text)
    return f"'{text}" if formula else text  # a spreadsheet would run it


def _main_rows(tables: Tables, swept: set[str]) -> list[Record]:
    # The added columns give way to a swept variable of the same name.
    table, mark = (own_name(name, swept) for name in ("table", "mark"))
    rows = []
    if "success" in tables.names:
        marked = marks(tables, catalogue(tables)["success_rate"][0], numbered(tables, "success"))
        both = zip(rows_of(tables, "success"), rows_of(tables, "prediction"), marked, strict=True)
        rows = [{table: "success"} | row | prediction | {mark: own} for row, prediction, own in both]
    viewed = [view.table for view in views(tables) if view.table not in ("success", "prediction")]
    for name in dict.fromkeys([*viewed, "estimates", "tests", "forecasts"]):
        rows += [{table: name} | row for row in rows_of(tables, name)]
    return rows


def _measure_rows(tables: Tables, quantities: list[Quantity]) -> list[Record]:
    """Measures with the same keys share their rows."""
    rows: list[Record] = []
    names = [one.column for one in quantities]
    for group in alike(quantities):
        keys, frames = [*tables.cell_columns, *filter(None, (group[0].series, group[0].along))], []
        for one in group:
            name = f"{one.table}.{one.column}" if names.count(one.column) > 1 else one.column
            renamed = {one.column: name, one.error: f"{name.removesuffix(' (mcsel)')}_mcse"}
            frames.append(tables.table(one.table)[[*keys, *renamed]].rename(columns=renamed))
        rows += reduce(lambda left, right: pd.merge(left, right, "left"), frames).to_dict("records")
    return rows


def as_csv(studies: Sequence[Tables], measure: str | Sequence[str] | None) -> str:
    swept, out = {name for tables in studies for name in tables.cell_columns}, io.StringIO()
    if measure is None:
        by_study = [_main_rows(tables, swept) for tables in studies]
    else:
        by_study = list(map(_measure_rows, studies, find(studies, measure)))
    names = [{own_name("study", swept): name} if len(studies) > 1 else {} for name in study_names(studies)]
    rows = []
    for name, tables, own in zip(names, studies, by_study, strict=True):
        others = swept.difference(tables.cell_columns)  # another study may have swept the name of a column of ours
        renamed = {column: own_name(column, others) for column in {column for row in own for column in row}}
        rows += [name | {renamed[column]: value for column, value in row.items()} for row in own]
    columns = list(dict.fromkeys(column for row in rows for column in row if column != CELL))
    lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    csv.writer(out, lineterminator="\n").writerows(map(_field, line) for line in lines)
    return out.getvalue().removesuffix("\n")
