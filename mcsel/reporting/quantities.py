"""The measures of a results folder by name: every column that has a Monte Carlo error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.reporting.cells import CELL, listing, numbered
from mcsel.reporting.views import error_column, views
from mcsel.results.schema import own_name
from mcsel.results.tables import Tables
from mcsel.results.views import View

_UNSHOWN = ("replications", "comparisons", "selection", "fits")  # whose rows are not one method's
_FEW = 3  # the caption of a view with more values says little of any one
_ACRONYMS = {"auc", "f1", "fdr", "fpr", "mse", "rmse", "se", "tpr"}
_BEST = {"success_rate": "max", "loss": "min", "efficiency": "max"}
_PAIRED = {"success_rate": ("difference", "mcse"), "risk": ("risk_difference", "risk_difference_mcse")}
_WITHOUT_FAILURES = ("coverage", "coverage_if_selected", "selected_rate", "rejection_rate", "inconclusive_rate", "rate")


@dataclass(frozen=True)
class Quantity:
    table: str
    column: str
    error: str  # its error's column
    heading: str
    series: str  # the column that names the methods
    along: str | None  # a further key of its rows, such as the term
    best: str | None = None  # "min" or "max"
    favoured: str | None = None
    view: View | None = None  # the narrowest that shows it, which says what it is

    @property
    def name(self) -> str:
        return self.column.removesuffix(" (mcsel)")

    @property
    def is_rate(self) -> bool:
        return self.name.endswith("rate") or "coverage" in self.name

    @property
    def is_relative(self) -> bool:
        """To the study's baseline."""
        return self.name.startswith("relative_")

    @property
    def paired(self) -> tuple[str, str] | None:
        """The columns of `comparisons` that hold its differences, and their errors."""
        return _PAIRED.get(self.name) if self.series == "criterion" and not self.along else None

    def totals(self, tables: Tables, frame: pd.DataFrame) -> np.ndarray:
        """How many replications each row's rate is of."""
        total = np.array([cell["replications"] for cell in tables.run["cells"]], float)[frame[CELL]]
        if self.name not in _WITHOUT_FAILURES:
            return total
        if "failed_rate" not in frame and self.series == "criterion":
            frame = frame.merge(numbered(tables, "success")[[CELL, "criterion", "failed_rate"]], "left")
        share = 1 - frame.get("failed_rate", 0.0)
        if self.name == "coverage_if_selected":
            share = share * frame["selected_rate"]
        if "coverage" in self.name:  # an estimate without a standard error has no interval
            share = share - frame.get("no_se_rate", 0.0)
        total = np.rint(total * np.asarray(share))
        return np.where(total > 0, total, np.nan)


def _of_table(tables: Tables, table: str) -> Iterator[Quantity]:
    frame = next(tables.parts(table))
    own = [column for column in frame if column not in tables.cell_columns]
    viewing = [view for view in views(tables, True) if view.table == table]
    keys = [column for column in own if frame[column].dtype.kind in "OT" or column == "horizon"]
    for column, after in pairwise([*own, ""]):
        name = column.removesuffix(" (mcsel)")
        error = error_column(frame, column)
        is_anothers_error = error == "mcse" and after != "mcse"  # a bare mcse is of the column before it
        if not keys or not error or name.endswith("mcse") or is_anothers_error:
            continue
        heading = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
        showing = [view for view in viewing if name in view.values]
        if view := min(showing, key=lambda view: len(view.values), default=None):
            yield replace(of_view(tables, view)[list(view.values).index(name)], view=view)
        else:
            along = keys[1] if len(keys) > 1 else None
            yield Quantity(table, column, error, heading, keys[0], along, _BEST.get(name))


def of_view(tables: Tables, view: View) -> list[Quantity]:
    """With the columns named as they are in this study."""
    frame, taken = next(tables.parts(view.table)), tables.cell_columns
    series, favoured = own_name(view.series, taken), view.favoured and own_name(view.favoured, taken)
    columns = {own_name(name, taken): heading for name, heading in view.values.items()}
    return [
        Quantity(view.table, name, error_column(frame, name), heading, series, view.along, view.best, favoured)
        for name, heading in columns.items()
    ]


def catalogue(tables: Tables) -> dict[str, list[Quantity]]:
    """By a column's name, its `table.column`, a view's name or a table's. Of equal names, the first table's wins."""
    by_table = {table: list(_of_table(tables, table)) for table in tables.names if table not in _UNSHOWN}
    found: dict[str, list[Quantity]] = {}
    for table, quantities in by_table.items():
        for one in quantities:
            found.setdefault(one.name, [one])
            found[f"{table}.{one.name}"] = [one]
    for one in by_table.get("estimates", ()):  # whose bias and RMSE the selectors' would hide
        if one.name != "failed_rate":
            found[one.name] = [one]
    for name in [name for name in found if name.endswith("_rate") and "." not in name]:
        found.setdefault(name.removesuffix("_rate"), found[name])
    for view in views(tables, True):
        found.setdefault(view.name, [replace(one, view=view) for one in of_view(tables, view)])
    for table, quantities in by_table.items():
        if quantities:
            found.setdefault(table, quantities)
    return found


def names_of(measure: str | Sequence[str]) -> list[str]:
    return measure.replace(",", " ").split() if isinstance(measure, str) else list(map(str, measure))


def find(studies: Sequence[Tables], measure: str | Sequence[str]) -> list[list[Quantity]]:
    """For each study, those of the measures that it has. Each must be in one at least."""
    names = names_of(measure)
    catalogues = [catalogue(tables) for tables in studies]
    known = [name for one in catalogues for name in one if "." not in name]
    if not names:
        raise InputError(f"name a measure; {suggestion('', known)}")
    for name in names:
        if not any(name.lower() in one for one in catalogues):
            hint = suggestion(name, known)
            if "risk" in name.lower() and "success" in known and "risk" not in known:
                hint = "add `measures: [risk]` to the spec and run it again"
            raise InputError(f"these results have no measure {brief(name)}; {hint}")
    found = [[quantity for name in names for quantity in one.get(name.lower(), ())] for one in catalogues]
    return [list({(one.table, one.column): one for one in quantities}.values()) for quantities in found]


def alike(quantities: Sequence[Quantity]) -> list[list[Quantity]]:
    """In groups whose rows have the same keys."""
    groups: dict[tuple[str, str | None], list[Quantity]] = {}
    for one in quantities:
        groups.setdefault((one.series, one.along), []).append(one)
    return list(groups.values())


def described(quantities: Sequence[Quantity]) -> tuple[str, str]:
    """A title and a caption for these measures together."""
    title = listing(one.heading for one in quantities)
    viewed = {one.view.name: one.view for one in quantities if one.view}
    for view in viewed.values():
        if list(view.values.values()) == [one.heading for one in quantities]:
            return view.title, view.caption
    captions = []
    for view in viewed.values():
        if len(view.values) == 1 and len(quantities) == 1:
            captions.append(view.caption)
        elif len(view.values) <= _FEW:
            captions.append(f"{view.title}: {view.caption[0].lower()}{view.caption[1:]}")
    return title[:1].upper() + title[1:], " ".join(captions)
