"""A chart's panels, legends and note on a page of any size, or in someone's own Axes.

Margins come from the measured text, in inches, since a layout engine would draw every page once more.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, Transform

from mcsel.config.exceptions import InputError
from mcsel.reporting import ticks
from mcsel.reporting.canvas import (
    LABEL,
    NAMES_SHARE,
    TITLE_LINES,
    Chart,
    Item,
    Page,
    Panels,
    Size,
    extent,
    literal,
)
from mcsel.reporting.cells import counted
from mcsel.reporting.foot import PutKeys, draw_foot, foot_height, in_legend
from mcsel.reporting.frames import Frame, fill, in_axes

Mount = Callable[[Page, Sequence[Frame]], None]

_PER_PAGE, _ROWS = 12, 4
_PAGE = (11.0, 7.5)  # inches for panels that have a size of their own, without their titles and x ticks
_NATURAL = {1: (5.2, 3.0), 2: (3.4, 2.3)}  # a panel's size, by how many stand side by side
_NATURAL_OF_MORE = (2.5, 1.6)
_MARGINS = (0.5, 0.45)  # around a panel: a guess, before its text is known
_EDGE, _GAP, _COLUMN_SPACE, _TITLE_PAD = 0.04, 0.05, 0.12, 0.055
_LINE = extent("0", LABEL)[1]
_X_LABEL = _LINE + _GAP / 2


class NoRoom(InputError):
    pass


def _natural_columns(chart: Chart, count: int) -> int:
    if chart.natural:
        return max(min(int(_PAGE[0] / (chart.natural[0] + _MARGINS[0])), count), 1)
    if chart.group in (2, 3, 4):
        return min(chart.group, count)
    return 2 if count == 4 else min(count, 3)


def _best_columns(chart: Chart, panels: Panels, size: Size) -> int:
    """For the roomiest panels."""
    height = size[1] - foot_height(chart, panels, size[0] - 2 * _EDGE) - _MARGINS[1]
    title = max(extent(literal(title), LABEL)[0] for title, _ in panels) / TITLE_LINES
    least = min(max(chart.least[0], title), size[0] - _MARGINS[0])  # a title that is cut may not tell panels apart

    def roominess(columns: int) -> float:
        wide = (size[0] - _MARGINS[0]) / columns - _MARGINS[0] / 2 * (columns > 1)
        high = height / ceil(len(panels) / columns) - _MARGINS[1] / 2 * (columns < len(panels))
        return min(wide / least, high / chart.least[1])

    best = max(range(1, len(panels) + 1), key=roominess)
    if roominess(best) < 1:
        raise _no_room(chart, panels, size)
    return best


def _no_room(chart: Chart, panels: Panels, size: Size) -> NoRoom:
    return NoRoom(
        f"{chart.title}: {counted(len(panels), 'panel')} and the legend don't fit {size[0]:g} by "
        f"{size[1]:g} inches; give a larger size, or keep fewer cells, methods or terms with `where`"
    )


def _fit_above(frames: list[Frame], titles: list[str], size: Size) -> float:
    """The height of the titles, and of the ticks between them and panels of this size."""
    for frame in frames:
        if frame.drawing.top:
            frame.above = ticks.across(frame.drawing.x, frame.drawing.top, size[0], 0.5 * size[1])
    over = max(frame.above.depth for frame in frames)
    for frame, title in zip(frames, titles, strict=True):
        frame.title, frame.title_gap = literal(title, size[0] + _GAP, 2), over + _TITLE_PAD
    return over + max(extent(frame.title, LABEL)[1] + 0.04 * bool(frame.title) for frame in frames)


@dataclass
class _Grid:
    """What all its panels have in common is printed only at the edges."""

    frames: list[Frame]
    across: int

    def __post_init__(self) -> None:
        self.down = ceil(len(self.frames) / self.across)
        xs, ys = {frame.drawing.x for frame in self.frames}, {frame.drawing.y for frame in self.frames}
        self.same_x, self.same_y = len(xs) == 1, len(ys) == 1
        self.one_x_label, self.one_y_label = len({x.label for x in xs}) == 1, len({y.label for y in ys}) == 1

    def fit_left(self, height: float, most: float) -> float:
        for frame in self.frames:
            frame.left = ticks.left(frame.drawing.y, height, most)
        return max(frame.left.depth for frame in self.frames)

    def fit_across(self, width: float, guess: Size) -> float:
        """A panel's width, once the y labels, the y ticks and the last x tick's overhang have their room."""
        room = (guess[1] + _LINE) * (self.down if self.one_y_label else 1)
        self.y_texts = [literal(frame.drawing.y.label, room, 2) for frame in self.frames]
        y_label = max(extent(text, LABEL)[1] + _GAP * bool(text) for text in self.y_texts)
        self.y_ticks = self.fit_left(guess[1], NAMES_SHARE * width / self.across)
        self.between = _COLUMN_SPACE + (0 if self.same_y else self.y_ticks) + (0 if self.one_y_label else y_label)
        self.left, right = _EDGE + y_label + self.y_ticks, _EDGE
        for _ in range(2):
            wide = max((width - self.left - right - (self.across - 1) * self.between) / self.across, _GAP)
            for frame in self.frames:
                frame.below = ticks.across(frame.drawing.x, frame.drawing.x.ticks, wide, 0.5 * guess[1])
            overhang = max(frame.below.overhang for frame in self.frames)
            if overhang + _EDGE <= right + 0.01:
                break
            right, self.between = overhang + _EDGE, max(self.between, 2 * overhang + _GAP)
        self.x_ticks = max(frame.below.depth for frame in self.frames)
        return wide

    def fit_down(self, titles: list[str], guess: Size, space: float) -> float:
        """The height of all but the panels themselves: their titles, x ticks and x labels."""
        self.above = max(_fit_above(self.frames, titles, guess), _LINE / 2)
        self.under = space + (0 if self.same_x else self.x_ticks) + (0 if self.one_x_label else _X_LABEL)
        return _EDGE + self.down * self.above + (self.down - 1) * self.under + self.x_ticks + _X_LABEL

    def place(self, page: Page, wide: float, high: float) -> None:
        width, height = page.get_size_inches()
        for i, frame in enumerate(self.frames):
            row, column = divmod(i, self.across)
            y = height - _EDGE - (row + 1) * (self.above + high) - row * self.under
            frame.box = self.left + column * (wide + self.between), y, wide, high
            lowest = i + self.across >= len(self.frames)
            frame.label_below, frame.label_left = lowest or not self.same_x, not (column and self.same_y)
            if row == self.down - 1 or (lowest and self.same_x) or not self.one_x_label:
                frame.x_label = literal(frame.drawing.x.label, wide)
            if not self.one_y_label or (self.down == 1 and not column):
                frame.y_label = self.y_texts[i]
            frame.x_gap = (self.x_ticks if self.one_x_label else frame.below.depth) + _GAP / 2
            frame.y_gap = self.y_ticks + _GAP
        if self.one_y_label and self.down > 1:
            middle = (y + height - self.above) / 2
            page.supylabel(self.y_texts[0], x=_EDGE / width, y=middle / height, size=LABEL)


def page_of(
    chart: Chart, panels: Panels, size: Size | None = None, known: Size | None = None, mount: Mount = in_axes,
    put_keys: PutKeys = in_legend,
) -> Page:  # fmt: skip
    """Without a size, each panel has a comfortable one and the page grows. A first try makes a panel's `known`."""
    across = _best_columns(chart, panels, size) if size else _natural_columns(chart, len(panels))
    down = ceil(len(panels) / across)
    guess = chart.natural or _NATURAL.get(across, _NATURAL_OF_MORE)
    width = size[0] if size else across * (guess[0] + _MARGINS[0]) + 0.2
    foot = foot_height(chart, panels, width - 2 * _EDGE) + _EDGE
    if size:
        high = max((size[1] - foot - _X_LABEL) / down - _MARGINS[1], chart.least[1])
        guess = known or (width / across - _MARGINS[0], high)

    grid = _Grid([Frame(chart.draw(data, guess)) for _, data in panels], across)
    wide = grid.fit_across(width, guess)
    taken = foot + grid.fit_down([title for title, _ in panels], (wide, guess[1]), _GAP if size else 3 * _GAP)
    height = size[1] if size else taken + down * guess[1]
    high = (height - taken) / down
    if wide < _LINE or high < chart.least[1] * (0.8 if chart.natural else 0.5):  # a heat map labels each row
        raise _no_room(chart, panels, (width, height))
    if chart.natural and size and not known:  # what such a panel holds depends on its size
        return page_of(chart, panels, size, (wide, high), mount, put_keys)
    if high < guess[1] - 0.01:
        grid.fit_left(high, grid.y_ticks - ticks.REACH + 1e-9)
    page = Page(figsize=(width, height))
    grid.place(page, wide, high)
    mount(page, grid.frames)

    def anchor(inches: float) -> Transform:
        return page.transFigure + ScaledTranslation(0, foot - inches, page.dpi_scale_trans)

    draw_foot(page, chart, panels, width - 2 * _EDGE, anchor, put_keys)
    return page


def per_page(chart: Chart) -> int:
    columns = _natural_columns(chart, len(chart.panels))
    if chart.natural:
        return columns * max(int(_PAGE[1] / chart.natural[1]), 1)
    return min(_PER_PAGE, _ROWS * columns)


def named_pages(name: str, pages: Iterable[Item]) -> dict[str, Item]:
    return {name if number == 1 else f"{name}_{number}": page for number, page in enumerate(pages, 1)}


def pages_of(chart: Chart, size: Size | None) -> Iterator[Page]:
    """Each has as many panels as fit."""
    panels, most = chart.panels, per_page(chart)
    while panels:
        try:
            page = page_of(chart, panels[:most], size)
        except NoRoom:
            if not (most := min(most, len(panels)) - 1):
                raise
        else:
            yield page
            panels = panels[most:]


def into(axes: Axes, chart: Chart) -> None:
    """The legends hang below the Axes, where a constrained layout makes room for them."""
    if len(chart.panels) > 1:
        examples = "; ".join(title for title, _ in chart.panels[:3])
        raise InputError(f"an Axes takes one panel, not {len(chart.panels)} ({examples}); keep one with `where`")
    figure: Any = axes.figure
    box = axes.get_position()
    width, height = box.width * figure.bbox.width / figure.dpi, box.height * figure.bbox.height / figure.dpi
    height = max(height - foot_height(chart, chart.panels, width), chart.least[1])
    title, data = chart.panels[0]
    guess = 0.75 * width, max(height - _MARGINS[1], chart.least[1])
    frame = Frame(chart.draw(data, guess))
    x, y = frame.drawing.x, frame.drawing.y
    wide = width - ticks.left(y, height, NAMES_SHARE * width).depth * bool(y.ticks)
    frame.below = ticks.across(x, x.ticks, wide, 0.4 * height)
    under, over = frame.below.depth + _X_LABEL, _fit_above([frame], [title], (wide, 0.8 * height))
    high = max(height + _MARGINS[1] - under - over, _LINE)
    if chart.natural and high < guess[1]:  # a heat map takes fewer rows, so that each keeps its name
        frame.drawing = chart.draw(data, (guess[0], high))
    frame.left = ticks.left(frame.drawing.y, high, NAMES_SHARE * width)
    frame.x_label, frame.y_label = literal(x.label, width), literal(y.label, height, 2)
    fill(axes, frame)

    def anchor(inches: float) -> Transform:
        return axes.transAxes + ScaledTranslation(0, -under - inches, figure.dpi_scale_trans)

    draw_foot(axes, chart, chart.panels, width, anchor)
