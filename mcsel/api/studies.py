"""Writing, checking and running a spec."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcsel.api.results import Results, load
from mcsel.config.exceptions import InputError, McselError, suggestion
from mcsel.config.interrupts import heeded
from mcsel.reporting.names import either

if TYPE_CHECKING:
    from mcsel.study.loading import Study

Spec = str | os.PathLike[str] | Mapping[str, Any]


def _study(spec: Spec, **overrides: Any) -> "Study":
    from mcsel.study.loading import load_study
    from mcsel.study.notices import notices

    study = load_study(spec, **overrides)
    for notice in notices(study):
        logging.getLogger("mcsel").warning("Note: %s", notice)
    return study


def _folder(study: "Study", out: str | os.PathLike[str] | None) -> Path:
    from mcsel.engine import unnamed

    if out is None and "name" not in study.outline.model_fields_set:
        try:
            return unnamed.folder_for(study, Path("results"))
        except OSError as error:
            raise McselError(f"can't write to results: {error.strerror or error}") from None
    folder = Path("results", study.outline.name) if out is None else Path(out)
    unnamed.disown(folder)
    return folder


@heeded()
def run(
    spec: Spec,
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    replications: int | None = None,
    seed: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    quiet: bool = False,
) -> Results:
    """Run a spec, given as a YAML file or a mapping, into `out` (by default results/<name>), resuming what is there."""
    from mcsel.api.progress import progress_bar
    from mcsel.engine.runs import run_study

    if scheduler is not None and workers is not None:
        raise InputError("give either workers or a scheduler: a cluster has its own workers")
    study = _study(spec, replications=replications, seed=seed)
    folder = _folder(study, out)
    with progress_bar(quiet) as progress:
        run_study(study, folder, workers, scheduler, fresh, progress)
    return load(folder)


@dataclass(frozen=True)
class Check:
    name: str
    replications: int
    cells: list[dict[str, Any]]
    seconds: float  # on one core, from nothing
    timed: bool  # or else one batch would take too long, and the seconds come from a count of operations


@heeded()
def check(spec: Spec) -> Check:
    """Validate a spec, list its cells and time a little of it."""
    from mcsel.engine.estimate import estimate_seconds
    from mcsel.study.loading import refuse_too_many_rows

    study = _study(spec)
    refuse_too_many_rows(study)
    cells = []
    for number, cell in enumerate(study.cells, 1):
        cells.append({"cell": number} | cell.columns)
        if cell.criteria and cell.entrants[0].offer.listed is not None:
            cells[-1]["candidates"] = len(cell.entrants[0].offer.grid)
        if cell.selectors:
            cells[-1]["true model"] = either(cell.true_models.values()) or None
    return Check(study.outline.name, study.outline.replications, cells, *estimate_seconds(study))


def examples() -> dict[str, Path]:
    """The shipped experiments: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "experiments" if (package / "experiments").is_dir() else package.parent / "experiments"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def new(example: str = "poly_bic") -> Path:
    """Write a shipped experiment into the working directory. It never overwrites a file."""
    name, shipped = example.lower().removesuffix(".yaml"), examples()
    if name not in shipped:
        raise InputError(f"there is no experiment {example!r}; {suggestion(name, shipped)}")
    path = Path(f"{name}.yaml")
    try:
        with path.open("xb") as file:
            file.write(shipped[name].read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists already; move it first") from None
    return path
