"""The tables of one study as sheets, with their entries rounded and marked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

import pandas as pd

from mcsel.measures.monte_carlo import Z95
from mcsel.reporting.cells import CELL, Record, listing, numbered, with_numbers
from mcsel.reporting.digits import MISSING, Entry, measured, rate
from mcsel.reporting.names import Names, either, label
from mcsel.reporting.quantities import Quantity, catalogue, of_view
from mcsel.reporting.sheets import (
    BASELINE,
    MEASURE,
    REPLICATIONS,
    SERIES,
    STUDY,
    TRUE_MODEL,
    TRUTH,
    Item,
    Keys,
    Sheet,
)
from mcsel.reporting.views import rows_to_show, views
from mcsel.results.tables import Tables

_ESTIMATES = ("bias", "empirical_se", "model_se", "rmse", "coverage")
_SHAPE = ("skewness", "kurtosis")
_AFTER_SELECTION = ("selected_rate", "coverage_if_selected")


def _oracles(tables: Tables, quantity: Quantity) -> list[str]:
    """The selectors that are told the answer. Marking them as best would hide which real method is."""
    return tables.run.get("oracles", []) if quantity.series == "criterion" else []


def _true_models(cell: Record) -> list[str | None]:
    return list(cell["true_models"].values()) if "true_models" in cell else [cell["true_model"]]


def marks(tables: Tables, quantity: Quantity, frame: pd.DataFrame) -> list[str]:
    """For each row: "best" in its cell, "tied" where a paired comparison can't tell it from a best one, or ""."""
    unmarked = pd.Series("", frame.index)
    if not quantity.best:
        return unmarked.tolist()
    is_rival = ~frame[quantity.series].isin(_oracles(tables, quantity))
    if frame.loc[is_rival, quantity.series].nunique() < 2:
        return unmarked.tolist()
    values = frame[quantity.column].where(is_rival)
    extreme = values.groupby([frame[key] for key in (CELL, quantity.along) if key]).transform(quantity.best)
    best = (values == extreme) & (values.abs() < inf) & ((values > 0) | (quantity.best == "min"))
    if quantity.paired:
        difference, error = quantity.paired
        pairs = numbered(tables, "comparisons").merge(frame.loc[best, [CELL, "criterion"]])
        close = pairs.loc[pairs[difference].abs() <= Z95 * pairs[error], [CELL, "other"]]
        tied = pd.MultiIndex.from_frame(frame[[CELL, "criterion"]]).isin(pd.MultiIndex.from_frame(close))
        unmarked = unmarked.mask(is_rival & tied, "tied")
    return unmarked.mask(best, "best").tolist()


def _entries(tables: Tables, quantity: Quantity, frame: pd.DataFrame) -> list[Entry]:
    numbers = frame[quantity.column].tolist(), frame[quantity.error].tolist()
    found = map(rate, *numbers, quantity.totals(tables, frame)) if quantity.is_rate else map(measured, *numbers)
    marked = marks(tables, quantity, frame)
    return [replace(entry, mark=mark) if mark else entry for entry, mark in zip(found, marked, strict=True)]


class StudySheets:
    def __init__(self, tables: Tables, name: str) -> None:
        self.tables, self.names, self.cells = tables, Names.of(tables.run), tables.run["cells"]
        self.known = catalogue(tables)
        self.keys: list[Keys] = [
            {STUDY: name, **{key: self.names(value) for key, value in cell["columns"].items()}} for cell in self.cells
        ]
        self.uneven = len({cell["replications"] for cell in self.cells}) > 1

    def _items(self, quantity: Quantity, frame: pd.DataFrame, remarks: Sequence[Keys] = ()) -> list[Item]:
        """`remarks` are further keys for each cell."""
        cells = [keys | (remarks[i] if remarks else {}) for i, keys in enumerate(self.keys)]
        if self.uneven:
            cells = [keys | {REPLICATIONS: f"{c['replications']}"} for keys, c in zip(cells, self.cells, strict=True)]
        rows = [dict(cells[cell]) for cell in frame[CELL].tolist()]
        inner = {quantity.along: quantity.along} if quantity.along else {}
        for key, column in (inner | {SERIES: quantity.series}).items():
            texts = {value: self.names(value) for value in frame[column].unique().tolist()}
            for keys, value in zip(rows, frame[column].tolist(), strict=True):
                keys[key] = texts[value]
        for keys in rows:
            keys[MEASURE] = quantity.heading
        return list(zip(rows, _entries(self.tables, quantity, frame), strict=True))

    def _sheet(self, quantities: Sequence[Quantity], title: str, note: str, items: list[Item]) -> Sheet:
        marked = {keys[MEASURE] for keys, entry in items if entry.mark}
        if untested := [one.heading for one in quantities if one.heading in marked and not one.paired]:
            which = f" for {listing(untested)}" if len(quantities) > 1 else ""
            note += f" The lead of the best is not tested{which}."
        if marked and (oracles := _oracles(self.tables, quantities[0])):
            note += f" Methods that know the truth ({listing(map(self.names, oracles))}) are not ranked."
        columns = Names((), {"n": "$n$", **self.names.tex})
        headings = {key: columns(key) for key in self.tables.cell_columns} | {SERIES: quantities[0].series}
        return Sheet("-".join(one.name for one in quantities), title, items, headings, note.strip())

    def measures(self, quantities: Sequence[Quantity], title: str, note: str = "") -> Sheet:
        """Of measures with the same keys, leaving out the cells in which all are undefined."""
        items: list[tuple[int, Item]] = []
        frames: dict[str, pd.DataFrame] = {}
        cut, remarks = "", [Keys() for _ in self.cells]
        is_judged = any(one.table == "success" for one in quantities)
        if is_judged and any(len(set(_true_models(cell)) - {None}) > 1 for cell in self.cells):
            note += " Each selector's true model is the smallest of its own candidates that holds the process."
        for own, cell in zip(remarks, self.cells, strict=True):
            if is_judged:
                own[TRUE_MODEL] = either(_true_models(cell)) or MISSING
            if any(one.is_relative for one in quantities):
                own[BASELINE] = self.names(self.tables.run["spec"].get("baseline", MISSING))
        for one in quantities:
            if one.table not in frames:
                frames[one.table], cut = rows_to_show(self.tables, one.table, one.along, one.column, one.favoured)
            frame = frames[one.table]
            items += zip(frame[CELL].tolist(), self._items(one, frame, remarks), strict=True)
        defined = {cell for cell, (_, entry) in items if entry.value != MISSING}
        kept = [item for cell, item in sorted(items, key=lambda pair: pair[0]) if cell in defined]
        return self._sheet(quantities, title, f"{note} {cut}".strip(), kept)

    def _why_no_success(self) -> str:
        known = "known to be " if any("function" in cell["dgp"] for cell in self.cells) else ""
        which = "some cells" if any(cell["true_model"] for cell in self.cells) else "these cells"
        return f"No candidate is {known}the true model in {which}, so they have no success rate."

    def _selection(self) -> Iterator[Sheet]:
        yield self.measures(self.known["success_rate"], "Success rate: how often the true model is chosen")
        untrue = {i for i, cell in enumerate(self.cells) if not cell["true_model"]}
        yield self.measures(self.known["loss"], "Prediction loss", self._why_no_success() if untrue else "")
        title = "Prediction efficiency: the candidates' least loss over the chosen one's"
        yield self.measures(self.known["efficiency"], title)
        if unjudged := untrue - set(numbered(self.tables, "prediction").dropna(subset="loss")[CELL]):
            yield self._favourites(unjudged)

    def _favourites(self, cells: set[int]) -> Sheet:
        def commonest(frame: pd.DataFrame) -> pd.DataFrame:
            own = frame[frame[CELL].isin(cells)]
            return frame.loc[own.groupby([CELL, "criterion"], sort=False)["count"].idxmax()]

        by_part = [commonest(with_numbers(self.tables, part)) for part in self.tables.parts("selection")]
        top = commonest(pd.concat(by_part, ignore_index=True))
        quantity = Quantity("selection", "rate", "rate_mcse", "rate", "criterion", None)
        models = top["model"].where(top["count"] > 0, MISSING)
        items = [
            (keys | {"model": model}, entry)
            for (keys, entry), model in zip(self._items(quantity, top.assign(failed_rate=0.0)), models, strict=True)
        ]
        note = f"{self._why_no_success()} Their loss is undefined too."
        return replace(self._sheet([quantity], "The model chosen most often", note, items), across=MEASURE)

    def _estimates(self) -> Iterator[Sheet]:
        frame, level = numbered(self.tables, "estimates"), label(100.0 * self.tables.run["spec"]["level"])
        shape = () if (frame["term"] == "intercept").any() else _SHAPE  # a series has a mean instead
        names = (f"estimates.{name}" for name in (*_ESTIMATES, *shape, *_AFTER_SELECTION))
        quantities = [replace(self.known[name][0], along=None) for name in names if name in self.known]
        by_term = frame.groupby("term", sort=False)
        for term, rows in sorted(by_term, key=lambda group: group[0] in ("intercept", "mean")):  # seldom the point
            truths = [measured(truth, float("nan")).value for truth in rows["truth"].tolist()]
            items = [
                (self.keys[cell] | {TRUTH: truth} | keys, entry)
                for one in quantities
                for (keys, entry), cell, truth in zip(self._items(one, rows), rows[CELL], truths, strict=True)
            ]
            sheet = self._sheet(quantities, f"Estimates of {term}, with {level}% intervals", "", items)
            yield replace(sheet, name=f"estimates-{term}", across=MEASURE)

    def _tests(self) -> Sheet:
        sheet = self.measures(self.known["rejection_rate"], "Rejection rate")
        frame = numbered(self.tables, "tests")
        unsure = frame[frame.groupby("test")["inconclusive_rate"].transform("max") > 0]
        further = self._items(self.known["inconclusive_rate"][0], unsure.assign(test=unsure["test"] + " inconclusive"))
        return replace(sheet, items=sheet.items + [(keys | {MEASURE: "rejection rate"}, e) for keys, e in further])

    def main(self) -> Iterator[Sheet]:
        """What is shown when no measure is named."""
        if "success" in self.tables.names:
            yield from self._selection()
        for view in views(self.tables):
            sheet = self.measures(of_view(self.tables, view), view.title, view.caption)
            yield replace(sheet, name=view.name, across=MEASURE if len(view.values) > 1 else SERIES)
        if "estimates" in self.tables.names:
            yield from self._estimates()
        if "tests" in self.tables.names:
            yield self._tests()
        if "forecasts" in self.tables.names:
            yield self.measures(self.known["forecasts.mse"], "Mean squared forecast error")
