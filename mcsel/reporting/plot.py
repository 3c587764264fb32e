"""Figures on request: all of a study's, or one by name or by its measures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import matplotlib
from matplotlib.axes import Axes

from mcsel.config.exceptions import InputError, brief, suggestion
from mcsel.reporting.canvas import MOST_PANELS, STYLE, Chart, Page, Size
from mcsel.reporting.figures import makers, measures
from mcsel.reporting.pages import into, named_pages, page_of, pages_of
from mcsel.reporting.quantities import alike, find, names_of
from mcsel.reporting.request import Request
from mcsel.results.tables import Tables

_MOST_PAGES = 20  # of one chart
_INCHES = (1, 50)


def charts(request: Request) -> Iterator[tuple[str, Chart]]:
    """Those that have something in them, by name."""
    for name, (_, maker) in makers(request.tables).items():
        if (chart := maker(request)).panels:
            yield name, chart


def inches_of(size: Any) -> Size | None:
    if size is None:
        return None
    try:
        width, height = map(float, size.lower().replace(",", "x").split("x") if isinstance(size, str) else size)
    except (TypeError, ValueError):
        raise InputError(f"a size is a width and a height in inches, as in 3.4x2.6, not {brief(size)}") from None
    if not all(_INCHES[0] <= side <= _INCHES[1] for side in (width, height)):
        raise InputError(f"a size is in inches, from {_INCHES[0]} to {_INCHES[1]}, not {width:g} by {height:g}")
    return width, height


def _chosen(request: Request, figure: str | None, measure: str | Sequence[str] | None) -> Chart:
    """A figure's name says in which table to look for the measures first."""
    known, name = makers(request.tables, further=True), str(figure).lower()
    if figure is not None and name not in known and (measure is not None or name not in request.known):
        raise InputError(f"these results have no figure {brief(figure)}; {suggestion(figure, known)}")
    if name in known and measure is None:
        if name == "histograms" and request.x:
            raise InputError("the x axis of histograms is the estimate")
        return known[name][1](request)
    wanted = names_of(name if measure is None else measure)
    if name in known:
        wanted = [own if (own := f"{known[name][0]}.{one}").lower() in request.known else one for one in wanted]
    first, *others = alike(find([request.tables], wanted)[0])
    if others:
        raise InputError(f"{first[0].name} and {others[0][0].name} have different rows, so plot them one at a time")
    return measures(first, request)


def _page_named(request: Request, figure: str | None) -> tuple[str | None, int | None]:
    """The figure and the page, of a name such as success_2."""
    known, name = makers(request.tables, further=True), str(figure).lower()
    found = re.fullmatch(r"(.+)_([1-9]\d{0,5})", name)
    if found and (found[1] in known or found[1] in request.known) and not (name in known or name in request.known):
        return found[1], int(found[2])
    return figure, None


def _numbered_page(chart: Chart, size: Size | None, number: int) -> Page:
    for count, page in enumerate(pages_of(chart, size), 1):  # with a size, only laying out tells what a page holds
        if count == number:
            return page
    raise InputError(f"{chart.title}: there is no page {number}, as the last is {count}")


def plot(
    tables: Tables, figure: str | None, measure: str | Sequence[str] | None, x: str | None,
    where: Mapping[str, Any] | None, size: Any, axes: Axes | None,
) -> Any:  # fmt: skip
    request, inches = Request(tables, x, where), inches_of(size)
    figure, number = _page_named(request, figure)
    if axes is not None and (size is not None or (figure is None and measure is None)):
        raise InputError("an Axes needs a figure's name or a measure, and has its own size")
    if axes is not None and number:
        raise InputError(f"an Axes takes one panel, not a page; name {figure}, and keep one panel with `where`")
    with matplotlib.rc_context(STYLE):
        if figure is None and measure is None:
            every: dict[str, Page] = {}
            for name, chart in charts(request):
                every |= named_pages(name, islice(pages_of(chart, inches), _MOST_PAGES))
            return every
        chart = _chosen(request, figure, measure)
        if not chart.panels:
            raise InputError(f"{chart.title}: undefined in these cells, so there is nothing to draw")
        if axes is not None:
            into(axes, chart)
            return axes.figure
        if number:
            return _numbered_page(chart, inches, number)
        if len(chart.panels) > MOST_PANELS:
            advice = "give `where`" if measure else f"give `where`, or name a page such as {figure}_1"
            raise InputError(f"{chart.title}: {len(chart.panels):,} panels, where {MOST_PANELS} is the limit; {advice}")
        return page_of(chart, chart.panels, inches)
