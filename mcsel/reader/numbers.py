"""A column as numbers, whichever way they were written."""

import re
from contextlib import suppress
from decimal import Decimal
from numbers import Real

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mcsel.config.exceptions import InputError, brief
from mcsel.core.arrays import Bools, Floats
from mcsel.reader.table import TEXT, Table, Text, matches, null_unless

MISSING = ["", "na", "n/a", "#n/a", "#na", "nan", "<na>", "null", "none", ".", "..", "-", ":", ".a", ".b", ".c"]
UNCOMPUTED = "#FORMULA!"
ERROR = r"#[A-Z/0]+[!?]"  # of a spreadsheet
# What may be a value, and so marks a row of data: a number, also as $5, 5% or 5.3 (p); a truth value; an error.
VALUE = rf"[^\w#]*\d[\d.,'’ \xa0]*([eE][-+]?\d+)?\W*[a-zA-Z]?\W*|(?i:true|false|-?inf)|{ERROR}"
LIMIT = 1e100
_SPACES = " '’\xa0\u202f\u2009"
_GROUPS = {".": f",{_SPACES}", ",": f".{_SPACES}"}  # the thousands separators that go with each decimal mark
NUMBER = {
    mark: rf"[-−+]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-−+]?\d+)?"
    for mark, group in _GROUPS.items()
}
ANY_NUMBER = "|".join(NUMBER.values())
_NINES = [float(f"{'9' * whole}.{'9' * part}") for whole in range(1, 9) for part in range(4) if whole + part > 1]
_CUSTOMARY = [-9, *np.outer([1, -1], [*_NINES, 777, 7777, 888, 8888, 32767, 32768]).ravel()]
_CODES = {*_CUSTOMARY, *np.array(_CUSTOMARY, np.float32).tolist()}  # also as single precision holds them


def missing_codes(table: Table, usual: list[str] = MISSING) -> list[str]:
    """In lower case."""
    return ["", *table.choices.na] if "none" in table.choices.na else [*usual, *table.choices.na]


def present(text: Text, table: Table) -> Text:
    """With null for each cell that is missing."""
    return null_unless(pc.invert(pc.is_in(pc.utf8_lower(text), pa.array(missing_codes(table), text.type))), text)


def _decimal_mark(table: Table, column: int, text: Text) -> str:
    """The first cell that allows only one mark settles it. If all are like 1.030, the file's habit may."""
    is_marked = pc.match_substring_regex(text, "[.,]")
    doubtful = []
    for cell in map(str, text.filter(is_marked)[:1000]):
        marks = [mark for mark, pattern in NUMBER.items() if re.fullmatch(pattern, cell)]
        if len(marks) == 1:
            return marks[0]
        if marks:
            doubtful.append(cell)
    if not doubtful:
        return "."
    habit, whole = table.decimal_marks, text.filter(pc.invert(is_marked))
    if len(habit) == 1 and ("," in doubtful[0] or (table.kind == ";" and "," in habit)):
        return min(habit)
    # A point is a decimal mark, but for two signs of thousands: 990 beside 1.030, and a European layout.
    beside_hundreds = matches(whole, r".*\d{3}.*").any() and not all(re.search(r"\d{3}\.", it) for it in doubtful)
    european = "." not in habit and ("," in habit or table.kind == ";" or (table.quoted and len(whole) == 0))
    if "," in doubtful[0] or beside_hundreds or european:
        problem = f"{doubtful[0]!r} may have a decimal mark or a thousands separator; give --decimal . or --decimal ,"
        raise table.fail(table.rows[pc.index(text, doubtful[0]).as_py()], column, problem)
    return "."


def _no_number(table: Table, column: int, text: Text, given: Bools, valid: Bools) -> InputError:
    """At the first cell that is given but not valid, with the likeliest remedy."""
    place = int(np.argmax(given & ~valid))
    cell = str(text[place])
    problem = f"{brief(cell)} is not a number"
    if cell == UNCOMPUTED:
        problem = "this formula was never computed; open the workbook in a spreadsheet and save it"
    elif re.fullmatch(ANY_NUMBER, cell):
        problem += " with the decimal mark of the other rows"
    elif given.mean() > 0.5 and not valid.any() and len(text.drop_null().unique()) > 2:
        problem += ", like most of its column; save the column as plain numbers, without units"
    else:
        problem += f"; --na={brief(cell)} calls it missing, and --rows A..B reads only the rows A to B"
    return table.fail(table.rows[place], column, problem)


def _parsed(table: Table, column: int, text: Text) -> Floats:
    first_with_point = str(text[np.argmax(pc.match_substring(text, ".").to_numpy(False))])
    if table.choices.decimal != "," and not re.match(r"[-+]?[1-9]\d?\d?\.\d{3}$", first_with_point):
        with suppress(pa.ArrowInvalid):  # most columns are plain and complete
            return np.array(text.cast(pa.float64()))
    text = present(text, table)
    mark = table.choices.decimal or _decimal_mark(table, column, text)
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return np.array(text.cast(pa.float64()))
    given, valid = np.asarray(text.is_valid()), matches(text, NUMBER[mark])
    if (given & ~valid).any():
        if matches(text, "(?i:true|false)")[given].all():
            return np.where(given, matches(text, "(?i:true)"), np.nan)
        raise _no_number(table, column, text, given, valid)
    text = pc.replace_substring(pc.replace_substring_regex(text, f"[{_GROUPS[mark]}+]", ""), "−", "-")
    return np.array(pc.replace_substring(text, mark, ".").cast(pa.float64()))


def numbers(table: Table, column: int) -> Floats:
    """NaN where a value is missing. Only text is parsed: a number that has its type keeps its value."""
    dtype = table.dtype(column)
    if dtype.kind in "fiub":
        values = np.asarray(table.column(column).astype(float))
    elif dtype is TEXT:
        values = _parsed(table, column, table.text(column))
    else:
        cells = np.asarray(table.column(column).astype(object))
        typed = np.array([isinstance(cell, Real | Decimal) for cell in cells], bool)
        values = _parsed(table, column, pc.if_else(typed, "", table.text(column)))
        values[typed] = cells[typed]
    for code in table.choices.na:
        with suppress(ValueError), np.errstate(over="ignore"):  # a file may hold the code in single precision
            values[(values == float(code)) | (values == np.float32(code))] = np.nan
    largest = np.fmax.reduce(abs(values), initial=0.0)
    if largest > LIMIT:
        place = np.argmax(abs(values) > LIMIT)
        raise table.fail(table.rows[place], column, f"{values[place]:g} is beyond the limit of {LIMIT:g}")
    if 0 < largest < 1 / LIMIT:
        raise table.fail(table.rows[0], column, f"the whole column is below {1 / LIMIT:g} in size; rescale it")
    return values


def refuse_codes(table: Table, column: int, values: Floats) -> None:
    """A customary code that lies further from the other values than they spread, or is the only negative one."""
    if "none" in table.choices.na or _CODES.isdisjoint([np.fmin.reduce(values), np.fmax.reduce(values)]):
        return
    coded = np.isin(values, list(_CODES))
    rest = values[~coded & ~np.isnan(values)]
    if rest.size > 3:
        low, high = rest.min(), rest.max()
        far = coded & ((values > 2 * high - low) | (values < 2 * low - high) | ((values < -9) & (low >= 0)))
        if far.any():
            code = f"{min(_CUSTOMARY, key=lambda code: abs(code - values[far][0])):.12g}"
            problem = f"{code} lies far outside the other values; give --na={code} if it is missing, or else --na none"
            raise table.fail(table.rows[far][0], column, problem)
