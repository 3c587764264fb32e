"""A table's entries with their keys, before it is decided which keys run down and which runs across."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from mcsel.reporting.digits import MISSING, Entry
from mcsel.reporting.grid import Grid
from mcsel.reporting.names import joined, setting

# The spaces keep these keys apart from swept names.
STUDY, SERIES, MEASURE = " study", " series", " measure"
TRUE_MODEL, TRUTH, BASELINE, REPLICATIONS = " true model", " true value", " baseline", " replications"
_REMARKS = (TRUE_MODEL, TRUTH, BASELINE, REPLICATIONS)  # which follow from the other keys
_LONGEST = 120  # characters of a setting in a title

Keys = dict[str, str]
Item = tuple[Keys, Entry]


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    items: list[Item]
    headings: Keys = field(default_factory=dict)  # of the cells' keys, and of the series
    note: str = ""
    across: str = SERIES


def stacked(sheets: Sequence[Sheet]) -> Sheet:
    """The same table of several studies. A key that only a later one has goes before the next that they share."""
    if len(sheets) == 1:
        return sheets[0]
    order: list[str] = []
    for sheet in sheets:
        place = len(order)
        for key in reversed(sheet.items[0][0]):
            if key not in order:
                order.insert(place, key)
            place = order.index(key)
    items = [({key: keys.get(key, MISSING) for key in order}, entry) for one in sheets for keys, entry in one.items]
    headings = {key: text for sheet in sheets for key, text in sheet.headings.items()}
    sentences = dict.fromkeys(sentence for sheet in sheets for sentence in re.split(r"(?<=\.) (?=[A-Z])", sheet.note))
    return replace(sheets[0], items=items, headings=headings, note=joined(" ", sentences))


def _distinct(items: Iterable[Item], keys: Sequence[str]) -> int:
    return len({tuple(own[key] for key in keys) for own, _ in items})


def _turned(sheet: Sheet, varying: list[str]) -> tuple[list[str], list[str]]:
    """The keys that run down and across once the columns have changed places with the innermost key that varies."""
    remarks = [key for key in varying if key in _REMARKS and key != REPLICATIONS]
    others = [key for key in varying if key != sheet.across and key not in _REMARKS]
    outer = others[: others.index("n")] if "n" in others else []
    if outer and _distinct(sheet.items, outer) == _distinct(sheet.items, [*outer, "n"]):  # as by a formula
        others.remove("n")
        remarks.insert(0, "n")
    across = others[-1:] or [MEASURE if sheet.across == SERIES else SERIES]
    down = [key for key in others if key not in across] + [sheet.across]
    with_rows = [key for key in remarks if _distinct(sheet.items, [*down, key]) == _distinct(sheet.items, down)]
    return [*down[:-1], *with_rows, down[-1]], across + [key for key in remarks if key not in with_rows]


def arranged(sheet: Sheet, transpose: bool) -> Grid:
    """Keys that never vary go to the title."""
    first = sheet.items[0][0]
    varying = [key for key in first if any(keys[key] != first[key] for keys, _ in sheet.items)]
    down, across = [key for key in varying if key != sheet.across], [sheet.across]
    if transpose:
        down, across = _turned(sheet, varying)
        down = [key for key in down if key != SERIES or key in varying]

    def heading(key: str) -> str:
        return sheet.headings.get(key, key.strip())

    def top(key: str, text: str) -> str:
        return text if key == SERIES else setting(heading(key), text)

    rows: dict[tuple[str, ...], dict[tuple[str, ...], Entry]] = {}
    for keys, entry in sheet.items:
        rows.setdefault(tuple(map(keys.__getitem__, down)), {})[tuple(map(keys.__getitem__, across))] = entry
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    body = [(list(keys), [row.get(column, Entry(MISSING)) for column in columns]) for keys, row in rows.items()]
    tops = [joined(", ", map(top, across, column)) for column in columns]
    unsaid = (*varying, *down, *across, MEASURE, STUDY, REPLICATIONS)
    fixed = [key for key, text in first.items() if key not in unsaid and text != MISSING and len(text) <= _LONGEST]
    settings = joined(", ", (setting(heading(key), first[key], brief=False) for key in fixed))
    title = joined("", [sheet.title, " (", settings, ")"]) if settings else sheet.title
    rivals = "in its row" if across == [SERIES] else "in its column" if down == [SERIES] else "method in each setting"
    cell_keys = len(list(takewhile(lambda key: key != SERIES and key in (STUDY, *sheet.headings), down)))
    return Grid(title, list(map(heading, down)), tops, body, sheet.note, rivals, sheet.name, cell_keys)
