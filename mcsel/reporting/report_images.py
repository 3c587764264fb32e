"""The pages of a report's figures as PNG and PDF, drawn on all cores."""

from collections.abc import Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import matplotlib
from joblib import delayed
from matplotlib.patheffects import Normal
from matplotlib.text import Text

from mcsel.config.exceptions import McselError
from mcsel.core import workers
from mcsel.reporting.canvas import MOST_PANELS, STYLE, Chart, Panels, chunks
from mcsel.reporting.frames import flat
from mcsel.reporting.image_files import image, small_png
from mcsel.reporting.pages import named_pages, page_of, per_page

_DPI = 120
_PAGES_A_WORKER = 5  # about as long to draw as it takes to start
_TASKS_A_WORKER = 3  # of one chart, whose data travel with each


@dataclass(frozen=True)
class Images:
    inches: float  # wide
    files: dict[str, bytes]  # by their extensions


def paginated(name: str, chart: Chart) -> dict[str, Panels]:
    return named_pages(name, chunks(chart.panels, per_page(chart)))


def _images(chart: Chart, panels: Panels, has_fonts: bool) -> Images:
    """Axes, fonts and full colour take most of a page's time, so where pages are many they have none of these."""
    if has_fonts:
        page = page_of(chart, panels)
        png = image(page, "png", _DPI)
    else:
        page = page_of(chart, panels, mount=flat)
        png = small_png(page, _DPI)
        for text in page.findobj(Text):
            text.set_path_effects([Normal()])  # which draws its outline
    return Images(page.get_figwidth(), {"png": png, "pdf": image(page, "pdf", _DPI)})


def _draw(chart: Chart, pages: Mapping[str, Panels], has_fonts: bool, style: Any) -> dict[str, Images]:
    with matplotlib.rc_context(style):
        return {key: _images(chart, panels, has_fonts) for key, panels in pages.items()}


@contextmanager
def drawing(charts: Mapping[str, Chart], cells: int) -> Iterator[dict[str, Images]]:
    """Workers draw while the block does other things. The dict has the pages once the block has ended."""
    style = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"} | STYLE
    pages = {name: list(paginated(name, chart).items()) for name, chart in charts.items()}
    count = max(min(workers.available_cpus(), sum(map(len, pages.values())) // _PAGES_A_WORKER), 1)
    tasks = [
        (replace(charts[name], panels=()), dict(some), len(own) == 1 and cells <= MOST_PANELS)
        for name, own in pages.items()
        for some in chunks(own, ceil(len(own) / (_TASKS_A_WORKER * count)))
    ]
    tasks.sort(key=lambda task: -len(task[1]))
    found: dict[str, Images] = {}
    try:
        with workers.started(count) as parallel:
            results = parallel(delayed(_draw)(*task, style) for task in tasks)
            yield found
            for some in results:
                found |= some
    except BrokenProcessPool as error:
        raise McselError(f"a worker died, perhaps for lack of memory: {str(error).splitlines()[0]}") from None
