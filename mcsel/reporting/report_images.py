"""The pages of a report's figures as PNG and PDF, drawn on all cores."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil
from typing import Any

import matplotlib
from joblib import delayed

from mcsel.config.exceptions import McselError
from mcsel.config.garbage import one_collection
from mcsel.core import workers
from mcsel.reporting.canvas import MOST_PANELS, Chart, Panels, chunks
from mcsel.reporting.foot import loose
from mcsel.reporting.frames import flat
from mcsel.reporting.image_files import image, small_png
from mcsel.reporting.outlines import replace_texts
from mcsel.reporting.pages import named_pages, page_of, per_page
from mcsel.reporting.request import Request

_DPI = 120
_PAGES_A_WORKER = 5  # about as long to draw as it takes to start
_TASKS_A_WORKER = 8  # enough to end together, and few since a chart's data travel with each


@dataclass(frozen=True)
class Images:
    inches: float  # wide
    files: dict[str, bytes]  # by their extensions


def paginated(name: str, chart: Chart) -> dict[str, Panels]:
    return named_pages(name, chunks(chart.panels, per_page(chart)))


@one_collection()
def _images(chart: Chart, panels: Panels, has_fonts: bool) -> Images:
    """Axes, fonts and full colour take most of a page's time, so where pages are many they have none of these."""
    if has_fonts:
        page = page_of(chart, panels, put_keys=loose)
        png = image(page, "png", _DPI)
    else:
        page = page_of(chart, panels, mount=flat, put_keys=loose)
        replace_texts(page)
        png = small_png(page, _DPI)
    return Images(page.get_figwidth(), {"png": png, "pdf": image(page, "pdf", _DPI)})


def _draw(chart: Chart, pages: Mapping[str, Panels], has_fonts: bool, style: Any) -> dict[str, Images]:
    with matplotlib.rc_context(style):
        return {key: _images(chart, panels, has_fonts) for key, panels in pages.items()}


def _start() -> dict[str, Images]:
    """A worker's first task, for which it imports this module while the first charts are made."""
    return {}


def _likely_pages(request: Request, figures: int) -> int:
    """A guess, since workers start before there is a chart."""
    cells, methods = len(request.cells), max(map(len, request.tables.run["methods"].values()))
    panels = cells // request.cells.nunique().max()  # if the column with most values is the x axis
    pages = max(min(cells / MOST_PANELS, panels), methods / MOST_PANELS)
    return figures * ceil(pages)


def _tasks(charts: Iterable[tuple[str, Chart]], cells: int, pages_a_task: int) -> Iterator[Any]:
    style = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    for name, chart in charts:
        pages = list(paginated(name, chart).items())
        has_fonts = len(pages) == 1 and cells <= MOST_PANELS
        for some in chunks(pages, pages_a_task):
            yield delayed(_draw)(replace(chart, panels=()), dict(some), has_fonts, style)


@contextmanager
def drawing(request: Request, charts: Iterable[tuple[str, Chart]], figures: int) -> Iterator[dict[str, Images]]:
    """Workers draw each chart once it is made, and while the block does other things. After it the dict has them."""
    pages = _likely_pages(request, figures)
    count = max(min(workers.available_cpus(), pages // _PAGES_A_WORKER), 1)
    tasks = _tasks(charts, len(request.cells), ceil(pages / (_TASKS_A_WORKER * count)))
    found: dict[str, Images] = {}
    try:
        with workers.started(count, pre_dispatch="all") as parallel:
            results = parallel(chain([delayed(_start)()] * count, tasks))
            yield found
            for some in results:
                found |= some
    except BrokenProcessPool as error:
        raise McselError(f"a worker died, perhaps for lack of memory: {str(error).splitlines()[0]}") from None
