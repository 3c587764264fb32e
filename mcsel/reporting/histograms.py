"""Histograms of estimates, each beside the normal curve with its mean and standard deviation."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from mcsel.core.arrays import Floats, Ints
from mcsel.measures.monte_carlo import Z95
from mcsel.reporting import strips
from mcsel.reporting.canvas import GREY, Chart, Drawing, Key, Mark, Scale, Series, Size, limits, literal, shade
from mcsel.reporting.cells import CELL
from mcsel.reporting.curves import REFERENCE, Columns
from mcsel.reporting.names import joined
from mcsel.reporting.request import Request, parts
from mcsel.reporting.strips import Strips
from mcsel.results.schema import own_name

_COLUMNS = ("bin_low", "bin_high", "count", "mean_estimate", "empirical_se", "truth")
_NORMAL: dict[str, Any] = {"linestyle": (0, (1, 1.2)), "linewidth": 1.2}
_BINS_PER_CUBE_ROOT = 3  # of the replications; with fewer of those, neighbouring bins join
_TITLE = "Distribution of the estimates"
_REACH = 4  # standard deviations from the mean, in strips
_MOST_SHADES = 32  # in one column
_DARKEST = 0.8  # of a standardised density: twice the normal's peak
_TRUTH: dict[str, Any] = {"color": "#D55E00", "linestyle": "none", "marker": "_"}


def density(low: Floats, high: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The edges and the heights. The open bins at the ends count in the total, but aren't drawn."""
    closed = np.isfinite(low) & np.isfinite(high)
    start, width = low[closed][0], (high - low)[closed][0]
    places = np.rint((low[closed] - start) / width).astype(int)
    joining = int(places[-1] / (_BINS_PER_CUBE_ROOT * counts.sum() ** (1 / 3))) + 1
    heights = np.bincount(places // joining, counts[closed]) / (counts.sum() * width * joining)
    return start + width * joining * np.arange(len(heights) + 1), heights


def _draw(table: Columns, series: Series, rows: Ints, size: Size) -> Drawing:
    present, lines, areas, colours = np.unique(table["series"][rows]).tolist(), [], [], []
    for index in present:
        low, high, counts, mean, spread, _ = (table[name][rows[table["series"][rows] == index]] for name in _COLUMNS)
        if not spread[0] > 0:  # a constant has no density
            continue
        edges, heights = density(low, high, counts)
        colour, name = series[index][1]["color"], literal(series[index][0])
        x, y = edges.repeat(2), np.concatenate([[0], heights.repeat(2), [0]])
        lines.append(Line2D(x, y, color=colour, linewidth=0.9, label=name))
        areas.append(np.column_stack([x, y]))
        colours.append(colour)
        x = np.linspace(min(edges[0], mean[0] - 3 * spread[0]), max(edges[-1], mean[0] + 3 * spread[0]), 120)
        x = x.clip(*(edges[[0, -1]] + np.array([-0.25, 0.25]) * np.ptp(edges)))  # outliers may make it very wide
        normal = np.exp(-(((x - mean[0]) / spread[0]) ** 2) / 2) / (spread[0] * np.sqrt(2 * np.pi))
        lines.append(Line2D(x, normal, color=colour, label=f"{name}: normal", **_NORMAL))
    truths = np.unique(table["truth"][rows])
    across = Scale("estimate", limits(truths, *(line.get_xdata() for line in lines)))
    up = Scale("density", (0, limits([0], *(line.get_ydata() for line in lines))[1]))
    lines += [Line2D([truth, truth], up.limits, **REFERENCE) for truth in truths[np.isfinite(truths)]]
    shading = PolyCollection(areas, facecolors=colours, alpha=0.25 / len(present), linewidths=0)
    return Drawing([shading, *lines], across, up)


def _keys(table: Columns, series: Series, panels: list[Ints]) -> list[list[Key]]:
    rows = np.concatenate(panels)
    present = np.unique(table["series"][rows]).tolist()
    others: list[Key] = [(Line2D([], [], color=GREY, **_NORMAL), "normal, same mean and SD")]
    if np.isfinite(table["truth"][rows]).any():
        others.append((Line2D([], [], **REFERENCE), "true value"))
    return [[(Line2D([], [], color=series[i][1]["color"]), series[i][0]) for i in present], others]


def rebinned(low: Floats, high: Floats, counts: Floats, edges: Floats) -> Floats:
    """The density between `edges`, taking each bin's count as spread evenly over it."""
    closed, reached = np.isfinite(low) & np.isfinite(high), counts.cumsum()
    places = np.column_stack([low, high])[closed].ravel()
    shares = np.column_stack([reached - counts, reached])[closed].ravel() / reached[-1]
    return np.diff(np.interp(edges, places, shares)) / np.diff(edges)


def _draw_strips(table: Columns, narrow: Strips, edges: Floats, rows: Ints, size: Size) -> Drawing:
    """Each histogram is a column of shades."""
    across, up = narrow.scale(rows), Scale("standardised estimate", (-_REACH, _REACH))
    start, stop = across.limits
    densities = np.zeros((len(edges) - 1, int(stop - start) - 1))
    places, truths = [], []
    for own in np.split(rows, np.flatnonzero(np.diff(narrow.places[rows])) + 1):
        low, high, counts, mean, spread, truth = (table[name][own] for name in _COLUMNS)
        if spread[0] > 0:
            places.append(narrow.places[own[0]])
            truths.append((truth[0] - mean[0]) / spread[0])
            column = int(places[-1] - start) - 1
            densities[:, column] = rebinned((low - mean) / spread, (high - mean) / spread, counts, edges)
    image = BboxImage(Bbox([[start + 0.5, -_REACH], [stop - 0.5, _REACH]]), interpolation="nearest", origin="lower")
    image.set_data((255 * shade(densities / _DARKEST)).astype(np.uint8))
    marks = Line2D(places, truths, label="truth", markersize=2.5, **_TRUTH)
    artists: list[Mark] = [image, narrow.dividers(rows, up), marks]
    artists += [Line2D(across.limits, [z, z], color=GREY, **_NORMAL) for z in (-Z95, Z95)]
    return Drawing(artists, across, up)


def _strip_keys(table: Columns, panels: list[Ints]) -> list[list[Key]]:
    shades = {0.1: "density 0.1", 0.4: "0.4, the normal's peak", _DARKEST: f"{_DARKEST} or more"}
    keys: list[Key] = [(Patch(facecolor=shade(density / _DARKEST)), text) for density, text in shades.items()]
    keys.append((Line2D([], [], color=GREY, **_NORMAL), "the normal's middle 95%"))
    if np.isfinite(table["truth"][np.concatenate(panels)]).any():
        keys.append((Line2D([], [], markersize=6, **_TRUTH), "true value"))
    return [keys]


def _as_strips(request: Request, frame: pd.DataFrame, table: Columns, narrow: Strips, by: list[str]) -> Chart:
    fewest = min(cell["replications"] for cell in request.tables.run["cells"])
    bins = min(int(_BINS_PER_CUBE_ROOT * fewest ** (1 / 3)), _MOST_SHADES) | 1  # odd, for one around the mean
    draw = partial(_draw_strips, table, narrow, np.linspace(-_REACH, _REACH, bins + 1))
    meaning = "Each column of shades is a histogram of the estimates, less their mean and over their SD."
    note = request.note(joined(" ", [meaning, narrow.note]), frame, by)
    caption = f"{meaning} {strips.CAPTION}"
    return Chart(_TITLE, caption, note, narrow.panels, draw, partial(_strip_keys, table), natural=strips.SIZE)


def chart(request: Request) -> Chart:
    taken = request.tables.cell_columns
    columns = {name: own_name(name, taken) for name in _COLUMNS}
    estimates = request.rows("estimates", "estimator")[[CELL, "estimator", "term", "empirical_se", columns["truth"]]]
    frame = request.rows("histograms", "estimator").merge(estimates)
    table = {name: frame[column].to_numpy(float) for name, column in columns.items()}
    table["series"], series = request.series(frame["estimator"])
    by = [*taken, "term"]
    x, others = request.axes(None)
    if narrow := strips.instead_of(len(parts(frame, by)), request, frame, x, [*others, "term", "estimator"]):
        return _as_strips(request, frame, table, narrow, [*others, "term", "estimator"])
    caption = (
        "Each estimator's distribution. Dotted: the normal curve with the same mean and standard deviation. "
        "Far outliers are not drawn."
    )
    note, terms = request.note("", frame, by), frame["term"].nunique()
    draw, keys = partial(_draw, table, series), partial(_keys, table, series)
    return Chart(_TITLE, caption, note, request.facets(frame, by), draw, keys, terms)
