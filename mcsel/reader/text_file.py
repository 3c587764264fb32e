"""A text file as a table of text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mcsel.config.exceptions import InputError
from mcsel.core.arrays import Ints
from mcsel.reader.header import SEARCHED_ROWS, Header, find_header
from mcsel.reader.table import Choices, Table, Text, null_unless

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_ROW = pa.list_(pa.large_string())
_BATCH = 4000  # lines, which are copied several times on their way into columns
_SEARCHED_CHARACTERS = 250_000  # which bounds the search for the header in a wide file
csv.field_size_limit(2**31 - 1)  # under a wrong separator, a whole row is one field


def _encoding(path: Path) -> str:
    """A table isn't prose, so no amount of what the library calls mess rules an encoding out."""
    match = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=np.inf).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _refuse_open_quote(file: TextIO, separator: str) -> None:
    file.seek(0)
    row = 1
    try:
        for _ in _records(file, separator, strict=True):
            row += 1
    except csv.Error:
        raise InputError(f"{file.name}, row {row}: a quote opens here and isn't closed") from None


def _batches(file: TextIO, separator: str) -> Iterator[pa.ListArray]:
    """Of rows, each a list of cells. Arrow's own reader takes neither ragged rows nor a space before a quote."""
    file.seek(0)
    has_breaks = False
    while lines := list(islice(file, _BATCH)):
        if separator == " " or '"' in "".join(lines):
            records = _records(chain(lines, file), separator)  # a quoted line break may reach past the batch
            rows = pa.array(islice(records, len(lines)), _ROW)
            has_breaks |= records.line_num > len(rows)
            yield rows
        else:
            text = pa.array(lines, _ROW.value_type)
            yield pc.split_pattern(null_unless(pc.not_equal(text, "\n"), text), separator)
    if has_breaks:  # a quoted line break is fine, but a stray quote swallows rows
        _refuse_open_quote(file, separator)


def _transposed(rows: pa.ListArray, width: int) -> tuple[list[Text], Ints]:
    """The first columns, trimmed; and for each row, how many fields it has and the place of its last filled one."""
    # All the cells in one run, and then an empty one to pad the short rows with.
    cells = pc.utf8_trim_whitespace(pa.concat_arrays([rows.values, pa.array([""], _ROW.value_type)]))
    starts, ends = np.asarray(rows.offsets[:-1]), np.asarray(rows.offsets[1:])
    places = starts + np.arange(width)[:, None]
    by_column = cells.take(np.where(places < ends, places, len(cells) - 1).ravel())
    columns = [by_column.slice(i * len(rows), len(rows)) for i in range(width)]
    filled = np.flatnonzero(np.append(True, pc.not_equal(cells, "")))  # counted from 1, after a 0
    last_filled = filled[np.searchsorted(filled, ends, "right") - 1]
    return columns, np.array([ends - starts, np.maximum(last_filled - starts, 0)])


def _separator_and_header(top: list[str], wanted: Sequence[str], first_row: int | None) -> tuple[str, Header, bool]:
    """And whether R left its row labels out of the header. Quotes tell them from half of a number like 1,5."""
    quotes = sum(line.startswith('"') for line in top) > len(top) / 2
    options = []
    for mark in "\t;|, ":
        header = find_header(list(_records(top, mark)), wanted, first_row)
        count = len(header.names)
        labelled = header.width == count + 1 and (quotes or (mark != "," and count > 1))
        merit = (header.matches, count >= header.width or labelled, header.width > 1)
        options.append((merit, mark, header, labelled))
    return max(options, key=lambda option: option[0])[1:]


def read_text(path: Path, wanted: Sequence[str], choices: Choices) -> Table:
    with path.open(encoding=_encoding(path)) as file:
        top = file.readlines(_SEARCHED_CHARACTERS)[:SEARCHED_ROWS] if choices.first_row is None else []
        top = top or list(islice(file, SEARCHED_ROWS + (choices.first_row or 0)))
        if not top:
            raise InputError(f"{path} has no rows of data")
        separator, header, labelled = _separator_and_header(top, wanted, choices.first_row)
        names = ["", *header.names] if labelled else header.names
        parts, counts = zip(*(_transposed(rows, len(names)) for rows in _batches(file, separator)), strict=True)
    columns = [pa.chunked_array(pieces) for pieces in zip(*parts, strict=True)]
    fields, last_filled = np.hstack(counts)
    rows = np.arange(1, len(fields) + 1)
    # Only between spaces does an empty cell shift the rest of its row.
    wrong = fields != len(names) if separator == " " else last_filled > len(names)
    misfits = dict(zip(rows[wrong].tolist(), fields[wrong].tolist(), strict=True))
    rows = rows[(rows > header.end) & ((fields > 0) | (len(names) < 2))]  # a missing row keeps its separators
    quoted = any(re.search(r'"\d+\.\d{3}"', line) for line in top)
    notes = ["The header is one name short, so the first column is taken for row labels."] if labelled else []
    return Table(str(path), names, columns, last_filled > 0, rows, choices, separator, quoted, misfits, notes)
