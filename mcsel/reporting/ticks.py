"""Tick labels that fit an axis of a known length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from matplotlib.ticker import Formatter, FuncFormatter, Locator, LogLocator, MaxNLocator, ScalarFormatter

from mcsel.reporting.canvas import SMALL, Scale, Ticks, extent, literal

LENGTH, PAD = 2.5, 2.0  # of a tick and up to its label, in points
REACH = (LENGTH + PAD) / 72
_GAP = 0.04  # inches between neighbours
_SHORTEST = 0.55  # inches, to which a label may be cut
_LONGEST = 3.5  # inches, of one that should stay whole
_LINE = extent("0", SMALL)[1]


@dataclass(frozen=True)
class Marks:
    places: tuple[float, ...] = ()
    texts: tuple[str, ...] = ()
    depth: float = 0.0  # the inches that they need beside the axis
    overhang: float = 0.0  # and beyond its end
    upright: bool = False
    bins: int = 0  # for `rounding`, if they are round numbers


def _apart(at: np.ndarray, sizes: Sequence[float], gap: float) -> list[int]:
    """The labels that stay when each that would touch the one before it is dropped."""
    kept: list[int] = []
    for i, size in enumerate(sizes):
        if not kept or abs(at[i] - at[kept[-1]]) >= (size + sizes[kept[-1]]) / 2 + gap:
            kept.append(i)
    return kept


def rounding(scale: Scale, bins: int) -> tuple[Locator, Formatter]:
    formatter: Formatter = FuncFormatter(lambda value, _: f"{value:z.6g}")
    if scale.log:
        if bins > 1 and scale.limits[1] < 100 * scale.limits[0]:  # which may hold only one power of ten
            return LogLocator(subs=(1, 3), numticks=10), formatter
        return LogLocator(numticks=bins + 1), formatter
    if 1e-3 < max(map(abs, scale.limits)) < 1e6:
        formatter = ScalarFormatter(useOffset=False, useMathText=False)
        formatter.set_scientific(False)
    return MaxNLocator(bins, integer=scale.whole, steps=[1, 2, 5, 10], min_n_ticks=min(bins, 2)), formatter


def _round_numbers(scale: Scale, length: float, along: int) -> Marks:
    """`along` is 0 for an axis along which the labels' widths lie, and 1 for their heights."""
    low, high = scale.limits
    for bins in range(min(ceil(length / 0.2), 6), 0, -1):
        locator, formatter = rounding(scale, bins)
        formatter.create_dummy_axis()
        formatter.axis.set_view_interval(low, high)  # type: ignore[union-attr]
        places = [float(place) for place in locator.tick_values(low, high) if low <= place <= high]
        texts = formatter.format_ticks(places)
        sizes = [extent(text, SMALL) for text in texts]
        if len(_apart(length * scale.shares(places), [size[along] for size in sizes], _GAP)) == len(places):
            break
    depth = max((size[1 - along] for size in sizes), default=0.0)
    return Marks(tuple(places), tuple(texts), REACH + depth, sizes[-1][along] / 2 if sizes else 0.0, bins=bins)


def across(scale: Scale, ticks: Ticks | None, length: float, most: float) -> Marks:
    """Below or above a panel, at most about `most` high."""
    if not ticks:
        return _round_numbers(scale, length, 0)
    at, most = length * scale.shares(ticks.places), _LONGEST if ticks.on_end else max(most, _SHORTEST)
    room = np.diff(at).min(initial=length) - _GAP
    texts = [literal(text, points=SMALL) for text in ticks.texts]
    longest_word = max(extent(word, SMALL)[0] for text in texts for word in text.split() or [""])
    gains = max(extent(text, SMALL)[0] for text in texts) <= most or most > 2 * room  # over two level lines
    upright = ticks.on_end or bool(ticks.named and longest_word > max(room, _LINE) and gains)
    if ticks.named:
        texts = [
            literal(text, most, 1, SMALL) if upright else literal(text, max(room, _LINE), 2, SMALL)
            for text in ticks.texts
        ]
    sizes = [extent(text, SMALL)[:: -1 if upright else 1] for text in texts]
    kept = _apart(at, [width for width, _ in sizes], -0.01 if upright else _GAP - 1e-9)
    depth, overhang = REACH + max(sizes[i][1] for i in kept), at[kept[-1]] + sizes[kept[-1]][0] / 2 - length
    return Marks(tuple(ticks.places[i] for i in kept), tuple(texts[i] for i in kept), depth, overhang, upright)


def left(scale: Scale, height: float, most: float) -> Marks:
    if not (ticks := scale.ticks):
        return _round_numbers(scale, height, 1)
    kept = _apart(height * scale.shares(ticks.places), [_LINE] * len(ticks.places), -0.01)
    texts = tuple(literal(ticks.texts[i], most, 1, SMALL) for i in kept)
    return Marks(tuple(ticks.places[i] for i in kept), texts, REACH + max(extent(text, SMALL)[0] for text in texts))
