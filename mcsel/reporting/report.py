"""report.html, and its figures as files."""

import os
from base64 import b64encode
from contextlib import suppress
from importlib.resources import files
from itertools import tee
from pathlib import Path

import jinja2
import matplotlib

from mcsel.config.exceptions import InputError, McselError
from mcsel.config.garbage import one_collection
from mcsel.reporting.canvas import STYLE
from mcsel.reporting.figures import makers
from mcsel.reporting.image_files import replace, stranger
from mcsel.reporting.markup import html_table
from mcsel.reporting.methods import methods
from mcsel.reporting.plot import charts
from mcsel.reporting.report_images import drawing, paginated
from mcsel.reporting.request import Request
from mcsel.reporting.summary import summarise
from mcsel.results.seal import BLANK, is_ours, report_files, sealed
from mcsel.results.tables import Tables

_PIXELS_PER_INCH = 110  # as the page shows its images

# What a study asks, by its first table, if its spec doesn't say.
_QUESTIONS = {
    "success": "How often does each way of choosing find the true model, and how well does its choice predict?",
    "estimates": "How near do the estimators come to the truth, and do their intervals cover it?",
    "tests": "How often do the tests reject?",
}


@one_collection()
def _contents(tables: Tables) -> dict[Path, bytes]:
    """Every file of the report, the page last."""
    request = Request(tables)
    shown, to_draw = tee(charts(request))
    with matplotlib.rc_context(STYLE), drawing(request, to_draw, len(makers(tables))) as images:
        summary = summarise([tables])
        grids = [(grid, html_table(grid)) for grid in summary.grids]
    sections = [(name, chart, list(paginated(name, chart))) for name, chart in shown]
    source = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).render(
        stamp=BLANK, summary=summary, grids=grids, sections=sections, methods=methods(tables), images=images,
        question=tables.run["spec"].get("question") or _QUESTIONS.get(tables.names[0]), b64encode=b64encode,
        pixels_per_inch=_PIXELS_PER_INCH,
    )  # fmt: skip
    figures = {
        tables.folder / "figures" / f"{key}.{kind}": content
        for key, one in images.items()
        for kind, content in one.files.items()
    }
    return figures | {tables.folder / "report.html": page.encode()}


def _refuse_stranger(path: Path) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise stranger(path)


def write_report(tables: Tables) -> Path:
    """Nothing is written if any of the report's names is taken by someone else's file."""
    page, folder = tables.folder / "report.html", tables.folder / "figures"
    try:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is not a folder; move it and try again")
        _refuse_stranger(page)  # before the time goes into drawing
        contents = _contents(tables)
        for path in contents:
            _refuse_stranger(path)
        for path, content in contents.items():
            path.parent.mkdir(exist_ok=True)
            replace(path, sealed(path.name, content))
    except OSError as error:
        raise McselError(f"can't write the report in {tables.folder}: {error.strerror or error}") from None
    for path in report_files(tables.folder, but=contents):
        with suppress(OSError):
            path.unlink()
    return page
