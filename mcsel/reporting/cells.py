"""A study's cells: finding them in a table, and naming them."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mcsel.reporting.names import label
from mcsel.results.tables import Tables

Record = dict[str, Any]  # a cell as run.json has it, or a table's row
CELL = "cell number"  # with a space, so that no swept name can clash


def numbered(tables: Tables, name: str) -> pd.DataFrame:
    """A table with each row's place in run.json's cells."""
    return with_numbers(tables, tables.table(name))


def with_numbers(tables: Tables, frame: pd.DataFrame) -> pd.DataFrame:
    columns = tables.cell_columns
    cells = pd.DataFrame([cell["columns"] for cell in tables.run["cells"]]).astype(frame.dtypes[columns].to_dict())
    return frame.merge(cells.drop_duplicates().reset_index(names=CELL), on=columns, how="left")


def rows_of(tables: Tables, name: str) -> list[Record]:
    return numbered(tables, name).to_dict("records") if name in tables.names else []


def describe(columns: Mapping[str, Any]) -> str:
    return ", ".join(label(value) if key == "scenario" else f"{key} = {label(value)}" for key, value in columns.items())


def listing(items: Iterable[str]) -> str:
    *first, last = dict.fromkeys(items)
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def span(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def replications(*studies: Tables) -> str:
    return replications_in([cell["replications"] for tables in studies for cell in tables.run["cells"]])


def replications_in(counts: list[int]) -> str:
    return f"{span(counts)} replications" if max(counts) > 1 else f"{span(counts)} replication"
