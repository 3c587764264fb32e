"""The legends and the note below a figure's panels."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.transforms import Transform

from mcsel.reporting.canvas import GREY, NOTE, SMALL, Chart, Key, Page, Panels, extent, literal

Anchor = Callable[[float], Transform]  # for so many inches below the panels, whose (0.5, 0) is then the middle

_GAP = 0.05  # inches above the first legend
_HANDLE, _HANDLE_PAD, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.25  # of a legend, in font sizes
_LABEL_LINES, _NOTE_LINES = 2, 5


def _legends(chart: Chart, panels: Panels) -> list[list[Key]]:
    return [keys for keys in chart.keys([data for _, data in panels]) if keys]


def _legend_shape(keys: list[Key], width: float) -> tuple[list[str], int, float]:
    """The texts, the columns and the height of the lowest legend that fits the width."""
    em = SMALL / 72
    beside = (_HANDLE + _HANDLE_PAD) * em
    texts = [literal(text, width - beside, _LABEL_LINES, SMALL) for _, text in keys]
    sizes = [extent(text, SMALL) for text in texts]
    for rows in range(1, len(keys) + 1):
        count = ceil(len(keys) / rows)
        short, longer = divmod(len(keys), count)  # matplotlib gives the first columns one more
        ends = [short * i + min(i, longer) for i in range(count + 1)]
        columns = [sizes[start:stop] for start, stop in pairwise(ends)]
        needed = sum(beside + max(wide for wide, _ in column) + _COLUMN_GAP * em for column in columns)
        if needed - _COLUMN_GAP * em <= width:
            break
    return texts, count, max(sum(high + _ROW_GAP * em for _, high in column) for column in columns)


def foot_height(chart: Chart, panels: Panels, width: float) -> float:
    note = literal(chart.note, width, _NOTE_LINES, NOTE)
    return sum(_legend_shape(keys, width)[2] for keys in _legends(chart, panels)) + extent(note, NOTE)[1] + _GAP


def draw_foot(parent: Page | Axes, chart: Chart, panels: Panels, width: float, anchor: Anchor) -> None:
    used = _GAP
    for keys in _legends(chart, panels):
        texts, columns, height = _legend_shape(keys, width)
        entries = [handle for handle, _ in keys], ["."] * len(keys)
        options: dict[str, Any] = {
            "loc": "upper center", "ncols": columns, "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor(used),
            "fontsize": SMALL, "frameon": False, "borderpad": 0, "borderaxespad": 0, "handlelength": _HANDLE,
            "handletextpad": _HANDLE_PAD, "columnspacing": _COLUMN_GAP, "labelspacing": _ROW_GAP,
        }  # fmt: skip
        if isinstance(parent, Axes) and parent.get_legend():  # an Axes knows of only one
            legend = Legend(parent, *entries, **options)
            parent.add_artist(legend).set_clip_on(False)
        else:
            legend = parent.legend(*entries, **options)
        for text, own in zip(legend.get_texts(), texts, strict=True):
            text.set_text(own)  # afterwards, since a legend may drop a label that starts with _
        used += height
    note = literal(chart.note, width, _NOTE_LINES, NOTE)
    parent.text(0.5, 0, note, transform=anchor(used), size=NOTE, color=GREY, ha="center", va="top")
