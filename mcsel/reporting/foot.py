"""The legends and the note below a figure's panels."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Transform

from mcsel.reporting.canvas import GREY, NOTE, SMALL, Chart, Item, Key, Page, Panels, extent, literal

Anchor = Callable[[float], Transform]  # for so many inches below the panels, whose (0.5, 0) is then the middle
PutKeys = Callable[[Any, list[Key], int, Transform], None]  # on a page or an Axes, in so many columns, at an anchor

_GAP = 0.05  # inches above the first legend
_HANDLE, _HANDLE_PAD, _COLUMN_GAP, _ROW_GAP = 1.8, 0.5, 1.2, 0.25  # of a legend, in font sizes
_PATCH_HEIGHT = 0.7  # likewise
_EM = SMALL / 72
_BESIDE = (_HANDLE + _HANDLE_PAD) * _EM  # inches before a key's text
_LABEL_LINES, _NOTE_LINES = 2, 5


def _legends(chart: Chart, panels: Panels) -> list[list[Key]]:
    return [keys for keys in chart.keys([data for _, data in panels]) if keys]


def _columns(items: list[Item], count: int) -> list[list[Item]]:
    short, longer = divmod(len(items), count)  # matplotlib gives the first columns one more
    ends = [short * i + min(i, longer) for i in range(count + 1)]
    return [items[start:stop] for start, stop in pairwise(ends)]


def _legend_shape(keys: list[Key], width: float) -> tuple[list[str], int, float]:
    """The texts, the columns and the height of the lowest legend that fits the width."""
    texts = [literal(text, width - _BESIDE, _LABEL_LINES, SMALL) for _, text in keys]
    sizes = [extent(text, SMALL) for text in texts]
    for rows in range(1, len(keys) + 1):
        count = ceil(len(keys) / rows)
        columns = _columns(sizes, count)
        needed = sum(_BESIDE + max(wide for wide, _ in column) + _COLUMN_GAP * _EM for column in columns)
        if needed - _COLUMN_GAP * _EM <= width:
            break
    return texts, count, max(sum(high + _ROW_GAP * _EM for _, high in column) for column in columns)


def foot_height(chart: Chart, panels: Panels, width: float) -> float:
    note = literal(chart.note, width, _NOTE_LINES, NOTE)
    return sum(_legend_shape(keys, width)[2] for keys in _legends(chart, panels)) + extent(note, NOTE)[1] + _GAP


def in_legend(parent: Page | Axes, keys: list[Key], columns: int, anchor: Transform) -> None:
    entries = [handle for handle, _ in keys], ["."] * len(keys)
    options: dict[str, Any] = {
        "loc": "upper center", "ncols": columns, "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor,
        "fontsize": SMALL, "frameon": False, "borderpad": 0, "borderaxespad": 0, "handlelength": _HANDLE,
        "handletextpad": _HANDLE_PAD, "columnspacing": _COLUMN_GAP, "labelspacing": _ROW_GAP,
    }  # fmt: skip
    if isinstance(parent, Axes) and parent.get_legend():  # an Axes knows of only one
        legend = Legend(parent, *entries, **options)
        parent.add_artist(legend).set_clip_on(False)
    else:
        legend = parent.legend(*entries, **options)
    for text, (_, own) in zip(legend.get_texts(), keys, strict=True):
        text.set_text(own)  # afterwards, since a legend may drop a label that starts with _


def _put_key(page: Page, key: Key, left: float, middle: float) -> None:
    (handle, text), length = key, _HANDLE * _EM
    if isinstance(handle, Line2D):
        handle.set(data=([left, left + length / 2, left + length], [middle] * 3), markevery=[1])
    else:
        handle = Rectangle((left, middle - _PATCH_HEIGHT * _EM / 2), length, _PATCH_HEIGHT * _EM)
        handle.update_from(key[0])
    page.add_artist(handle).set_transform(page.dpi_scale_trans)
    page.text(left + _BESIDE, middle, text, transform=page.dpi_scale_trans, size=SMALL, va="center")


def loose(page: Page, keys: list[Key], count: int, anchor: Transform) -> None:
    """Straight on the page, since a Legend measures all its texts several times whenever it is drawn."""
    columns = _columns(keys, count)
    widths = [_BESIDE + max(extent(text, SMALL)[0] for _, text in column) + _COLUMN_GAP * _EM for column in columns]
    centre, top = anchor.transform((0.5, 0)) / page.dpi
    left = centre - (sum(widths) - _COLUMN_GAP * _EM) / 2
    for column, width in zip(columns, widths, strict=True):
        y = top
        for key in column:
            height = extent(key[1], SMALL)[1]
            _put_key(page, key, left, y - height / 2)
            y -= height + _ROW_GAP * _EM
        left += width


def draw_foot(
    parent: Page | Axes, chart: Chart, panels: Panels, width: float, anchor: Anchor, put_keys: PutKeys = in_legend
) -> None:
    used = _GAP
    for keys in _legends(chart, panels):
        texts, columns, height = _legend_shape(keys, width)
        put_keys(parent, [(handle, text) for (handle, _), text in zip(keys, texts, strict=True)], columns, anchor(used))
        used += height
    note = literal(chart.note, width, _NOTE_LINES, NOTE)
    parent.text(0.5, 0, note, transform=anchor(used), size=NOTE, color=GREY, ha="center", va="top")
