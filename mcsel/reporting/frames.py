"""A drawing with its ticks and labels, put in an Axes or straight on a page.

The two look alike. An Axes is for a figure that its user may go on with, but takes most of a panel's time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.scale import LogTransform
from matplotlib.transforms import (
    Bbox,
    BboxBase,
    BboxTransform,
    IdentityTransform,
    Transform,
    TransformedBbox,
    blended_transform_factory,
)

from mcsel.core.arrays import Floats
from mcsel.reporting.canvas import LABEL, SMALL, Drawing, Mark
from mcsel.reporting.outlines import ABOVE, ASCENT, BELOW, LEFT, Outline, Point, outline, write
from mcsel.reporting.ticks import LENGTH, PAD, REACH, Marks, rounding

_GRID: dict[str, Any] = {"color": "#e0e0e0", "linewidth": 0.6}


@dataclass
class Frame:
    """Lengths are in inches."""

    drawing: Drawing
    left: Marks = field(default_factory=Marks)
    below: Marks = field(default_factory=Marks)
    above: Marks = field(default_factory=Marks)
    label_left: bool = True  # whether those marks have their texts
    label_below: bool = True
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    title_gap: float = 0.0  # between the panel and each of these
    x_gap: float = 0.0
    y_gap: float = 0.0
    box: tuple[float, float, float, float] = (0, 0, 1, 1)  # left, bottom, width and height


def _anchor(artist: Mark, data: Transform) -> None:
    """What has a transform already is a set of stamps, whose places are data."""
    if isinstance(artist, BboxImage):
        artist.bbox = TransformedBbox(artist.bbox, data)  # type: ignore[arg-type]
    elif isinstance(artist, Collection) and artist.is_transform_set():
        artist.set_offset_transform(data)
    else:
        artist.set_transform(data)


def fill(axes: Axes, frame: Frame) -> None:
    drawing = frame.drawing
    for artist in drawing.artists:
        _anchor(artist, axes.transData)
        if isinstance(artist, Line2D):
            axes.add_line(artist)
        elif isinstance(artist, Collection):
            axes.add_collection(artist, autolim=False)
        else:
            axes.add_artist(artist)
    if drawing.x.log:
        axes.set_xscale("log")
    if drawing.y.log:
        axes.set_yscale("log", nonpositive="mask")
    axes.set(xlim=drawing.x.limits, ylim=drawing.y.limits, axisbelow=True)
    axes.minorticks_off()
    axes.tick_params(which="both", labelsize=SMALL, length=LENGTH, pad=PAD)
    axes.tick_params(labelleft=frame.label_left, labelbottom=frame.label_below)
    for axis, scale, marks in ((axes.xaxis, drawing.x, frame.below), (axes.yaxis, drawing.y, frame.left)):
        if marks.bins:
            locator, formatter = rounding(scale, marks.bins)
            axis.set_major_locator(locator)
            axis.set_major_formatter(formatter)
        else:
            axis.set_ticks(marks.places, marks.texts)
        axis.set_tick_params(labelrotation=90 * marks.upright)
    if drawing.top:
        axes.xaxis.remove_overlapping_locs = False
        axes.xaxis.set_ticks(frame.above.places, frame.above.texts, minor=True)
        axes.xaxis.set_tick_params(which="minor", labeltop=True, labelbottom=False, bottom=False)
        axes.xaxis.set_tick_params(which="minor", labelrotation=90 * frame.above.upright)
        axes.tick_params(bottom=False, left=False)
        axes.spines[:].set_visible(True)
    if drawing.grid:
        axes.grid(axis="y", **_GRID)
    axes.set_title(frame.title, y=1, pad=72 * frame.title_gap, size=LABEL)
    axes.set_xlabel(frame.x_label, size=LABEL, labelpad=2)
    axes.set_ylabel(frame.y_label, size=LABEL)


def in_axes(page: Figure, frames: Sequence[Frame]) -> None:
    for frame in frames:
        axes = page.add_axes(tuple(np.divide(frame.box, np.tile(page.get_size_inches(), 2))))
        fill(axes, frame)
        axes.xaxis.set_label_coords(0.5, -frame.x_gap / frame.box[3])
        axes.yaxis.set_label_coords(-frame.y_gap / frame.box[2], 0.5)


def _lettering(frame: Frame, xs: Floats, ys: Floats) -> Iterator[tuple[Outline, Point]]:
    """Its texts, each with its place. `xs` and `ys` are those of the ticks."""
    left, bottom, width, height = frame.box
    middle, top = left + width / 2, bottom + height
    tops = left + width * frame.drawing.x.shares(frame.above.places)
    for texts, points, upright, side, places in (
        (frame.left.texts, SMALL, False, LEFT, [(left - REACH, y) for y in ys if frame.label_left]),
        (frame.below.texts, SMALL, frame.below.upright, BELOW, [(x, bottom - REACH) for x in xs if frame.label_below]),
        (frame.above.texts, SMALL, frame.above.upright, ABOVE, [(x, top + REACH) for x in tops]),
        ([frame.title], LABEL, False, ABOVE, [(middle, top + frame.title_gap - (1 - ASCENT) * LABEL / 72)]),
        ([frame.x_label], LABEL, False, BELOW, [(middle, bottom - frame.x_gap)]),
        ([frame.y_label], LABEL, True, LEFT, [(left - frame.y_gap, bottom + height / 2)]),
    ):
        for text, place in zip(texts, places, strict=False):
            if text.strip():
                yield outline(text, points, upright, side), place


def _strokes(page: Figure, strokes: Sequence[Sequence[Point]], **style: Any) -> None:
    points = np.reshape([point for stroke in strokes for point in (*stroke, (np.nan, np.nan))], (-1, 2))
    page.add_artist(Line2D(*points.T, transform=page.dpi_scale_trans, snap=True, solid_capstyle="butt", **style))


def _put_drawing(page: Figure, drawing: Drawing, box: BboxBase) -> None:
    scales = (drawing.x, drawing.y)
    data: Transform = IdentityTransform()
    if drawing.x.log or drawing.y.log:
        data = blended_transform_factory(*(LogTransform(10, "mask") if one.log else data for one in scales))
    data += BboxTransform(Bbox(data.transform(np.transpose([one.limits for one in scales]))), box)
    for artist in drawing.artists:
        _anchor(artist, data)
        page.add_artist(artist).set_clip_box(box)


def flat(page: Figure, frames: Sequence[Frame]) -> None:
    """All the page's spines and ticks are one line, and its panels' texts are outlines."""
    inches, tick = page.dpi_scale_trans, LENGTH / 72
    rules: list[list[Point]] = []
    grid: list[list[Point]] = []
    texts: list[tuple[Outline, Point]] = []
    for frame in frames:
        drawing, (left, bottom, width, height) = frame.drawing, frame.box
        right, top = left + width, bottom + height
        _put_drawing(page, drawing, TransformedBbox(Bbox.from_bounds(*frame.box), inches))
        xs = left + width * drawing.x.shares(frame.below.places)
        ys = bottom + height * drawing.y.shares(frame.left.places)
        rules.append([(left, top), (left, bottom), (right, bottom)])
        if drawing.top:
            rules.append([(right, bottom), (right, top), (left, top)])
        else:
            rules += [[(x, bottom), (x, bottom - tick)] for x in xs] + [[(left, y), (left - tick, y)] for y in ys]
        grid += [[(left, y), (right, y)] for y in ys if drawing.grid]
        texts += _lettering(frame, xs, ys)
    _strokes(page, grid, zorder=0.5, **_GRID)
    _strokes(page, rules, zorder=2.5, color="black", linewidth=0.8)
    write(page, texts)
