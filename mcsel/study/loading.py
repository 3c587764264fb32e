"""From a file or a mapping to a checked study."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mcsel.config.exceptions import InputError, KeyedError, suggestion
from mcsel.config.section import at
from mcsel.measures.measure import Measure
from mcsel.measures.table import MEASURES
from mcsel.study.cell import Cell
from mcsel.study.grid import cells_of
from mcsel.study.outline import Outline
from mcsel.study.yaml_reader import Document, read_yaml

MAX_ROWS = 200_000_000  # in all the tables but `replications`

Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Study:
    outline: Outline
    cells: tuple[Cell, ...]
    folder: Path  # where the files that it names are looked for
    file: Path | None = None

    @cached_property
    def measures(self) -> list[Measure]:
        """Those that apply to some cell."""
        used = {measure for cell in self.cells for measure in cell.measures}
        return [measure for measure in MEASURES if measure in used]

    @property
    def tables(self) -> list[str]:
        names = [table for measure in self.measures for table in measure.tables]
        return [*names, "replications"] if self.outline.keep else names

    def most_rows(self) -> int:
        """Of its long tables together."""
        replications = self.outline.replications
        return sum(measure.most_rows(cell, replications) for cell in self.cells for measure in cell.measures)


def refuse_too_many_rows(study: Study) -> None:
    if (rows := study.most_rows()) > MAX_ROWS:
        raise InputError(
            f"the tables could have {rows:,} rows, and the limit is {MAX_ROWS:,}; "
            "split the study, or use fewer cells, selectors or candidates"
        )


def _refuse_unknown_tex(outline: Outline, cells: tuple[Cell, ...]) -> None:
    if not outline.tex:
        return
    first = cells[0]
    known = [*first.columns, *first.labels, *(method.label for method in (*first.estimators, *first.tests))]
    known += {value: None for cell in cells for value in cell.columns.values() if isinstance(value, str)}
    for label in outline.tex:
        if label not in known:
            raise KeyedError(
                f"no method, scenario or swept name has this label; {suggestion(label, known)}", "tex", label
            )


def load_study(source: Source, folder: Path | None = None, **overrides: Any) -> Study:
    """`overrides` replace top-level keys, unless they are None. `folder` serves a mapping's file names."""
    file = None if isinstance(source, Mapping) else Path(source)
    raw, document = (source, Document()) if file is None else read_yaml(file)
    folder = (file.parent if file else folder or Path()).resolve()
    overrides = {key: value for key, value in overrides.items() if value is not None}
    for key in overrides:
        document.lines.pop((key,), None)
    try:
        with at():
            given = {key: value for key, value in Outline.tidy(raw).items() if value is not None}
            defaults = {"name": file.stem, "question": document.question} if file else {}
            outline = Outline.read(defaults | given | overrides)
            cells = cells_of(outline, folder)
            _refuse_unknown_tex(outline, cells)
            return Study(outline, cells, folder, file)
    except KeyedError as error:
        raise InputError(": ".join(filter(None, [document.locate(error.path), str(error)]))) from None
