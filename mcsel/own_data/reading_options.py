"""The arguments that say how to read a table, from the command line or from Python."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError, brief
from mcsel.reader.table import Choices


def listed_names(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else [] if value is None else np.atleast_1d(value).tolist()
    return [str(item).strip() for item in items if str(item).strip()]


def _row_range(rows: Any) -> tuple[int | None, int | None]:
    """A..B, with either end left open; or a pair."""
    if isinstance(rows, tuple | list):
        rows = "..".join("" if end is None else str(end) for end in rows)
    found = re.fullmatch(r" *(\d*) *\.\. *(\d*) *", ".." if rows is None else str(rows))
    if found is None or (all(found.groups()) and int(found[1]) > int(found[2])):
        raise InputError(f"rows: expected the first and the last row, as in 3..120 or 3.., not {brief(rows)}")
    return int(found[1]) if found[1] else None, int(found[2]) if found[2] else None


def _conditions(where: Any) -> dict[str, str]:
    """COL=VALUE, several of them, or a mapping."""
    if isinstance(where, Mapping):
        return {str(name): str(value) for name, value in where.items()}
    conditions: dict[str, str] = {}
    for condition in [] if where is None else np.atleast_1d(where).tolist():
        name, equals, value = str(condition).partition("=")
        if not equals or name.strip() in conditions:
            raise InputError(f"where: expected COLUMN=VALUE, once for a column, not {brief(condition)}")
        conditions[name.strip()] = value.strip()
    return conditions


def choices_of(
    sheet: str | None, rows: Any, where: Any, na: Any, time: str | None, decimal: str | None, drop_missing: bool,
    keep_order: bool,
) -> Choices:  # fmt: skip
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark is . or , and not {brief(decimal)}")
    if time is not None and keep_order:
        raise InputError("keep_order ignores the dates, so it doesn't go with time")
    first, last = _row_range(rows)
    missing = [code.lower() for code in listed_names(na)]
    time = None if time is None else str(time)
    return Choices(sheet, first, last, _conditions(where), missing, time, decimal, drop_missing, keep_order)
