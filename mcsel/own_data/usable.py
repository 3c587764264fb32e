"""Which of a table's columns are regressors, or a VAR's series, where the user names none."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.own_data.factors import codes, levels_of, too_many_levels
from mcsel.own_data.text import first_few
from mcsel.reader.numbers import ANY_NUMBER, numbers, present
from mcsel.reader.order import possible_clocks
from mcsel.reader.read import AS_A_DATE
from mcsel.reader.table import Table, matches, simplified

_LABEL = r"|unnamed: \d+|index|obs|rownames|(.*[ _.])?id"


def _values(table: Table, column: int) -> np.ndarray | None:
    """None for text that is no factor. A stray word among numbers is refused, lest a regressor be lost."""
    if levels := levels_of(table, column):
        places = codes(table, column, levels)
        used = places[~np.isnan(places)]
        return None if too_many_levels(len(np.unique(used)), len(used)) else places
    try:
        return numbers(table, column)
    except InputError:
        if matches(present(table.text(column), table).drop_null(), ANY_NUMBER).mean() > 0.5:
            raise
        return None


def _flaw(table: Table, column: int) -> str | None:
    if table.dtype(column).kind in "Mm":
        return "dates"
    values = _values(table, column)
    if values is None:
        return "text that is no factor"
    given = values[~np.isnan(values)]
    if len(given) < len(table.filled_rows) / 2:
        return "mostly missing"
    if np.ptp(given) == 0:
        return "constant"
    is_label = re.fullmatch(_LABEL, simplified(table.names[column])) and len(np.unique(given)) == len(given)
    return "row labels" if is_label else None


def _time_columns(table: Table, outcome: int) -> set[int]:
    """All that give the time, alone or together. A year that recurs, as in a cross-section, is a regressor."""
    columns: set[int] = set()
    with suppress(InputError):  # reading the rows will say what is wrong with the dates
        for rank, clock in enumerate(possible_clocks(table, outcome)):
            never_recurs = clock.in_order and clock.steps.all()
            is_time = rank == 0 or clock.is_even  # beside the dates, "sales to date" is a regressor
            if table.choices.time is not None or (never_recurs and is_time):
                columns.update([clock.column, *clock.parts])
    names = {table.names[column] for column in columns}
    return columns | {column for column, name in enumerate(table.names) if name + AS_A_DATE in names}


def usable_columns(table: Table, outcomes: list[int], among: Collection[int]) -> dict[int, str]:
    """Their names, by place. A note tells which were taken, and why the others weren't."""
    taken, left = {}, defaultdict(list)
    time = _time_columns(table, outcomes[0] if outcomes else -1)
    for column in among:
        if column in outcomes:
            continue
        name = table.names[column].strip()
        name = name if name and table.names.count(table.names[column]) == 1 else f"column {column + 1}"
        if flaw := "the time" if column in time else _flaw(table, column):
            left[flaw].append(name)
        else:
            taken[column] = name
    reasons = "; ".join(f"{first_few(names)} ({flaw})" for flaw, names in left.items())
    if taken or left:
        note = f"Took all the {'other ' if outcomes else ''}usable columns: {first_few([*taken.values()]) or 'none'}."
        table.notes.append(f"{note} Left out: {reasons}." if left else note)
    return taken
