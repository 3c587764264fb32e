"""run.json: all that a report needs to know besides the tables."""

import json
import platform
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import Any

from mcsel.config.fingerprint import fingerprint, versions
from mcsel.config.method import written_options
from mcsel.criteria.oracles import Oracle
from mcsel.engine.job import Job
from mcsel.results.schema import FORMAT_VERSION
from mcsel.selectors.fixed import Fixed
from mcsel.selectors.selector import Selector
from mcsel.selectors.tuned import Tuned
from mcsel.study.cell import Cell, plain
from mcsel.study.loading import Study
from mcsel.study.parts import METHOD_KINDS

Record = dict[str, Any]

_json = partial(json.dumps, default=plain)


def _cell_record(cell: Cell, job: Job) -> Record:
    record = {"columns": cell.columns, "replications": job.limit, "reused": job.reused, "sha256": job.keys.inputs}
    if cell.selectors:
        record["true_model"] = cell.true_model
    if cell.long_form:
        record["true_models"] = cell.true_models
        record["searches"] = [search.model_dump() for search in cell.searches]
    if cell.criteria and cell.candidates:
        offer, true = cell.entrants[0].offer, cell.entrants[0].judge.index
        record["models"] = None if offer.listed is None else len(offer.grid)
        record["sizes_from_true"] = offer.grid.m[true:].tolist() if true is not None and offer.chain else None
        record["fitted"] = cell.candidates.fitted(cell.n)
    description = cell.description
    return record | {"dgp": description["dgp"], "candidates": description["candidates"]}


def _methods(study: Study, key: str) -> list[Record]:
    """An option that differs between the cells stands as the spec wrote it."""
    unlike_cells = {id(getattr(cell, key)): cell for cell in study.cells}.values()  # most cells share their methods
    by_cell = [cell.description[key] for cell in unlike_cells]
    records = []
    for place, written in enumerate(written_options(getattr(study.outline, key), METHOD_KINDS[key])):
        first, *others = (methods[place] for methods in by_cell)
        varying = {option for option in first if any(other[option] != first[option] for other in others)}
        records.append(first | {option: written[option] for option in varying})
    return records


def _phrases(study: Study) -> Record:
    """How the parts describe themselves, for the methods paragraph."""
    first = study.cells[0]
    searches = dict.fromkeys(cell.candidates.describe() for cell in study.cells if cell.candidates and cell.criteria)
    return {
        "dgp": list(dict.fromkeys(cell.dgp.describe() for cell in study.cells)),
        "candidates": list(dict.fromkeys(models for models, _ in searches)),
        "fits": list(dict.fromkeys(fitting for _, fitting in searches)),
        "selectors": {selector.label: selector.describe() for selector in first.named_selectors},
        **{key: {method.label: method.meaning for method in getattr(first, key)} for key in METHOD_KINDS},
    }


def _is_oracle(selector: Selector) -> bool:
    """Whether it is told the answer."""
    if isinstance(selector, Fixed):
        return selector.wanted == "truth"
    return isinstance(selector, Tuned) and isinstance(selector.criterion, Oracle)


def _is_given(value: Any) -> bool:
    return bool(value) if isinstance(value, tuple) else value is not None


def manifest_text(study: Study, run_id: str, tables: list[str], jobs: list[Job], timings: Record) -> str:
    """A line for each key, and one for each cell."""
    measures = study.measures
    shown = [measure for measure in measures if measure.shown_unasked or study.cells[0].asked]
    head = {
        "format_version": FORMAT_VERSION,
        "run_id": run_id,
        "tables": tables,
        "spec": {key: value for key, value in study.outline if _is_given(value)},
        "spec_folder": str(study.folder),
        "methods": {key: _methods(study, key) for key in METHOD_KINDS},
        "oracles": list({one.label: None for cell in study.cells for one in cell.selectors if _is_oracle(one)}),
        "phrases": _phrases(study),
        "views": [asdict(view) for measure in shown for view in measure.views],
        "further_views": [asdict(view) for measure in measures if measure not in shown for view in measure.views],
        "versions": versions() | {"python": platform.python_version(), "pyarrow": version("pyarrow")},
        "fingerprint": fingerprint(),
        "timings": timings,
    }
    lines = [f' "{key}": {_json(value)}' for key, value in head.items()]
    cells = [f"  {_json(_cell_record(cell, job))}" for cell, job in zip(study.cells, jobs, strict=True)]
    lines.append(' "cells": [\n' + ",\n".join(cells) + "\n ]")
    return "{\n" + ",\n".join(lines) + "\n}\n"
