"""How an answer about one data set is shown: as JSON, as text, and in a notebook."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcsel.reporting.digits import Entry
from mcsel.reporting.grid import Grid
from mcsel.reporting.markup import bare_html_table, html_paragraph
from mcsel.reporting.text import text_table

_WIDTH = 2000  # characters: so wide that a model's row stays one line
_NAMED = 30  # columns or terms in a note

Block = str | list[list[str]]  # a paragraph, or a table whose first row is its header


def jsonable(value: Any) -> Any:
    """Plain Python values, with None for NaN and infinity."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    return [jsonable(item) for item in value] if isinstance(value, list | tuple) else value


def shown(value: Any) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def shown_p(p: float) -> str:
    return "-" if math.isnan(p) else f"{p:.3g}"


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def records(rows: Sequence[Mapping[Any, Any]]) -> list[list[str]]:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return [list(map(str, keys)), *([shown(row.get(key, "")) for key in keys] for row in rows)]


def _grid(table: list[list[str]]) -> Grid:
    """The first column names the rows, unless it is the only one."""
    header, *rows = table
    keys = min(len(header) - 1, 1)
    return Grid("", header[:keys], header[keys:], [(row[:keys], list(map(Entry, row[keys:]))) for row in rows])


def as_text(block: Block) -> str:
    return block if isinstance(block, str) else text_table(_grid(block), _WIDTH)


def _as_html(block: Block) -> str:
    return html_paragraph(block) if isinstance(block, str) else bare_html_table(_grid(block))


class Answer(ABC):
    @abstractmethod
    def contents(self) -> dict[str, Any]: ...

    @abstractmethod
    def blocks(self) -> list[Block]: ...

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return jsonable(self.contents())

    def __repr__(self) -> str:
        return "\n\n".join(map(as_text, self.blocks()))

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self.blocks()))
