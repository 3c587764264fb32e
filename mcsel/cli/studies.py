"""The commands for simulation studies."""

import logging
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mcsel.cli.common import Json, Replications, Seed, Workers, count, emit, silence
from mcsel.config.exceptions import InputError, suggestion

log = logging.getLogger("mcsel")

SpecFile = Annotated[Path, Argument(metavar="SPEC", help="A YAML spec.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Measures = Annotated[str | None, Option(metavar="NAME,NAME", help="Columns of the tables, as in success,risk,fdr.")]

_LISTED_CELLS, _TABLED_CELLS = 60, 600  # the most that `check` and `run` print
_LONGEST_TIME = 1e13  # seconds that a timedelta can hold


def run(
    spec: SpecFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="The results folder; by default results/<name>.")] = None,
    workers: Workers = None,
    replications: Replications = None,
    seed: Seed = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Recompute instead of resuming.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only errors and warnings.")] = False,
) -> None:
    """Run a study, or resume or extend it."""
    from mcsel.api import studies

    if quiet:
        silence()
    results = studies.run(
        spec, out, workers=workers, replications=count(replications, "--replications"), seed=seed,
        scheduler=scheduler, fresh=fresh, quiet=quiet,
    )  # fmt: skip
    if quiet:
        return
    cells, timings = results.run["cells"], results.run["timings"]
    if len(cells) <= _TABLED_CELLS:
        print(results)
    else:
        print(f"For the table of {len(cells):,} cells: mcsel show {results.folder}")
    total, reused = (sum(cell[key] for cell in cells) for key in ("replications", "reused"))
    log.info(
        f"Computed {total - reused:,} replications and reused {reused:,}, in {timings['seconds']:.1f} s. "
        f"Tables are in {results.folder}."
    )


def _duration(seconds: float) -> str:
    if seconds < 99:
        return f"{seconds:.2g} s"
    return f"{timedelta(seconds=round(min(seconds, _LONGEST_TIME)))} (h:m:s)"


def check(spec: SpecFile) -> None:
    """Validate a spec; print its cells and an estimate of the time."""
    from mcsel.api import studies
    from mcsel.own_data.text import as_text, records

    found = studies.check(spec)
    print(as_text(records(found.cells[:_LISTED_CELLS])))
    if len(found.cells) > _LISTED_CELLS:
        print("...")
    cells = "1 cell" if len(found.cells) == 1 else f"{len(found.cells):,} cells"
    print(f"\n{found.name} is valid: {cells} of {found.replications:,} replications.")
    print(f"Estimated time on one core: {_duration(found.seconds)}, plus start-up.")
    if not found.timed:
        print("That is a rough count of operations, since timing even one batch would take long.")


def new(
    example: Annotated[str, Argument(metavar="NAME", help="A shipped experiment.")] = "poly_bic",
    listing: Annotated[bool, Option("--list", help="List the experiments and their questions instead.")] = False,
) -> None:
    """Copy a shipped experiment's spec here, to run or to edit."""
    from mcsel.api import studies

    if listing:
        examples = studies.examples()
        width = max(map(len, examples))
        for name, path in examples.items():
            print(f"{name:{width}}  {path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
    else:
        print(f"Wrote {(path := studies.new(example))}. Next: mcsel run {path}")


def solve(
    spec: SpecFile,
    criterion: Annotated[str, Option(help="A criterion's name or label.")],
    success: Annotated[float, Option(help="The success rate to reach, such as 0.9.")],
    max_n: Annotated[int, Option(help="The largest n to try.")] = 100_000,
    replications: Annotated[str | None, Option(metavar="R", help="Replications at each n tried.")] = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Find the n at which a criterion reaches a success rate."""
    from mcsel.api.solve import solve

    each = count(replications, "--replications")
    emit(solve(spec, criterion, success, max_n=max_n, replications=each, seed=seed, workers=workers), as_json)


def show(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="Results folders; several are joined.")],
    format: Annotated[str, Option(help="text, markdown, latex, csv or html.")] = "text",
    measure: Measures = None,
    transpose: Annotated[bool, Option("--transpose", help="Swap the columns with the innermost rows.")] = False,
) -> None:
    """Print the main tables, or those of the named measures."""
    from mcsel.api import results

    print(results.show(folders, format, measure=measure, transpose=transpose))


def plot(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FILE", help="A .pdf, .png or .svg file.")],
    figure: Annotated[str | None, Argument(metavar="FIGURE", help="A figure's name, such as success.")] = None,
    measure: Measures = None,
    x: Annotated[str | None, Option("--x", metavar="COL", help="The column on the x axis.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COL=VALUE", help="Keep these rows; repeat it for further values or columns.")
    ] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="In inches, as in 3.4x2.6.")] = None,
) -> None:
    """Save one figure, at any size."""
    from mcsel.api.results import load
    from mcsel.reporting.figures import makers
    from mcsel.reporting.image_files import save

    results = load(folder)
    if figure is None and measure is None:
        raise InputError(f"name a figure or give --measure; {suggestion('', makers(results, further=True))}")
    kept: dict[str, list[str]] = {}
    for condition in where or ():
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes a column and a value, as in n=100, not {condition!r}")
        kept.setdefault(column.strip(), []).append(value)
    save(results.plot(figure, measure=measure, x=x, where=kept, size=size), out)


def report(folder: Folder) -> None:
    """Write DIR/report.html and its figures."""
    from mcsel.api import results

    print(results.report(folder))


def replay(
    source: Annotated[Path, Argument(metavar="DIR|SPEC", help="A results folder, or a spec.")],
    cell: Annotated[str | None, Option(help="A cell's number, or its columns as in n=30,scenario=weak.")] = None,
    replication: Annotated[int | None, Option(help="A replication's number, counted from 1.")] = None,
    criterion: Annotated[str | None, Option(help="Find the first replication in which this criterion ...")] = None,
    outcome: Annotated[str | None, Option(help="... had this outcome: success, underfit, overfit or failed.")] = None,
    model: Annotated[str | None, Option(help="... or chose this model.")] = None,
    seed: Seed = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the data to this new file.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the data, the truth and the fits.")] = None,
    as_json: Json = False,
) -> None:
    """Show one replication's data, fits and choices."""
    from mcsel.api.replay import replay

    found = replay(
        source,
        cell=cell,
        replication=replication,
        criterion=criterion,
        outcome=outcome,
        model=model,
        seed=seed,
        csv=csv,
        plot=plot,
    )
    emit(found, as_json)


def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    from mcsel.study.json_schema import schema_text

    print(schema_text(), end="")


COMMANDS = (run, check, new, solve, show, plot, report, replay, schema)
