"""The tables of one or more studies, rounded and marked, before they take any format."""

from collections.abc import Sequence
from dataclasses import replace

from mcsel.config.exceptions import InputError
from mcsel.reporting.cells import listing, replications
from mcsel.reporting.digits import MISSING
from mcsel.reporting.grid import Grid, Summary
from mcsel.reporting.names import label
from mcsel.reporting.notes import notes
from mcsel.reporting.quantities import alike, described, find
from mcsel.reporting.sheets import (
    STUDY,
    Sheet,
    arranged,
    stacked,
)
from mcsel.reporting.study_sheets import StudySheets
from mcsel.results.tables import Tables


def study_names(studies: Sequence[Tables]) -> list[str]:
    """The specs' names, or where those are alike the folders' names, or else their paths."""
    for names in (
        [label(tables.run["spec"]["name"]) for tables in studies],
        [label(tables.folder.name) for tables in studies],
        [label(tables.folder) for tables in studies],
    ):
        if len(set(names)) == len(studies):
            return names
    raise InputError("the same results are given twice")


def _has_values(sheet: Sheet) -> bool:
    return any(entry.value != MISSING for _, entry in sheet.items)


def _of_measures(makers: Sequence[StudySheets], measure: str | Sequence[str]) -> list[Sheet]:
    """Sheets with the same keys get the same title, even where a study lacks some of their measures."""
    found = find([maker.tables for maker in makers], measure)
    everyones = list({(one.table, one.name): one for own in found for one in own}.values())
    titles = {(group[0].series, group[0].along): described(group) for group in alike(everyones)}
    sheets = [
        maker.measures(group, *titles[group[0].series, group[0].along])
        for maker, own in zip(makers, found, strict=True)
        for group in alike(own)
    ]
    if not any(map(_has_values, sheets)):
        raise InputError(f"{listing(one.name for one in everyones)}: undefined in every cell")
    return sheets


def _joined(sheets: Sequence[Sheet], studies: int, transpose: bool) -> Grid:
    grid = arranged(stacked(sheets), transpose)
    if studies > 1 and len(sheets) == 1:
        keys, _ = sheets[0].items[0]
        return replace(grid, note=f"Only {keys[STUDY]} has this table. {grid.note}".strip())
    return grid


def summarise(
    studies: Sequence[Tables], measure: str | Sequence[str] | None = None, transpose: bool = False
) -> Summary:
    names = study_names(studies)
    makers = [StudySheets(tables, name) for tables, name in zip(studies, names, strict=True)]
    sheets = [sheet for maker in makers for sheet in maker.main()] if measure is None else _of_measures(makers, measure)
    by_title: dict[str, list[Sheet]] = {}
    for sheet in filter(_has_values, sheets):
        by_title.setdefault(sheet.title, []).append(sheet)
    grids = [_joined(group, len(studies), transpose) for group in by_title.values()]
    remarks = [
        f"{name}: {note}" if len(studies) > 1 else note
        for name, tables in zip(names, studies, strict=True)
        for note in notes(tables)
    ]
    return Summary(listing(names), replications(*studies), grids, remarks)
