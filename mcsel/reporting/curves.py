"""Panels of curves with 95% bands, and theory beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from mcsel.core.arrays import Floats, Ints
from mcsel.reporting import strips
from mcsel.reporting.canvas import GREY, Chart, Drawing, Key, Mark, Scale, Series, Size, Ticks, limits, literal
from mcsel.reporting.names import Names, abridged, joined
from mcsel.reporting.request import Request, parts
from mcsel.reporting.strips import Strips
from mcsel.reporting.views import MOST_ALONG

# The columns that a frame needs besides x and the series. The spaces keep them apart from swept names.
Y, LOW, HIGH, THEORY, KIND, REGION = " y", " low", " high", " theory", " kind", " region"
SKIP = " skip"  # whether the line of theory passes the row by
TRUE = " true"  # whether the row's place on the x axis is a true term
_PLACE, _STRIP = " place", " strip"

EXACT, LIMIT, APPROXIMATE = "exact", "limit as n grows", "large-n approximation"  # the kinds of theory

REFERENCE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8}
_REGION: dict[str, Any] = {"facecolor": "none", "hatch": "///", "linewidth": 0, "alpha": 0.45}
_SHADE = "#e9e9e9"
_WIDE_RANGE = 50
_MOST_MARKERS = 15  # on one line
_IN_STRIPS: dict[str, Any] = {"markersize": 2, "markeredgewidth": 0.6, "linewidth": 0.8}

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Curves:
    x: str
    series: str
    y_label: str
    theory: str = ""  # what the dotted lines are of
    references: dict[float, str] = field(default_factory=dict)  # horizontal lines, with their names
    unit: bool = False  # whether y runs from 0 to 1
    joined: bool = False  # whether names on the x axis are in an order that lines may follow
    may_be_log: bool = False  # whether y gets a logarithmic scale, in all panels alike, if its range is wide in one


def _theory_style(kind: str) -> dict[str, Any]:
    marker = {"marker": "_", "markersize": 8} if kind == EXACT else {"marker": "x", "markersize": 3.5}
    return {"linestyle": (0, (1, 1.5)), "linewidth": 1.4, **marker}


def _x_scale(values: np.ndarray, label: str, names: Names) -> tuple[Floats, Scale]:
    """Each value's place. Without named ticks the values lie on a scale, so that lines may join them."""
    codes, points = pd.factorize(values)
    if values.dtype.kind not in "iuf" or len(points) == 1:
        short = [abridged(point) if isinstance(point, str) else point for point in points.tolist()]
        ticks = Ticks(tuple(range(len(points))), tuple(map(names, short)))
        return codes.astype(float), Scale(label, (-0.5, len(points) - 0.5), ticks)
    points = np.sort(points).tolist()
    if points[0] > 0 and points[-1] >= 5 * points[0] and median(points) < 0.8 * (points[0] + points[-1]) / 2:
        ticks = Ticks(tuple(points), tuple(f"{point:g}" for point in points), named=False)
        return values.astype(float), Scale(label, limits(points, log=True), ticks, log=True)
    return values.astype(float), Scale(label, limits(points), whole=values.dtype.kind in "iu")


def _bands(x: Floats, low: Floats, high: Floats, drawn: np.ndarray) -> list[Floats]:
    """A polygon for each run of points that are drawn."""
    below, above = np.column_stack([x, low]), np.column_stack([x, high])
    runs = np.flatnonzero(np.diff(drawn, prepend=False, append=False)).reshape(-1, 2)
    return [np.concatenate([below[start:stop], above[start:stop][::-1]]) for start, stop in runs]


def _as_one(polygons: list[Floats]) -> Path:
    """A PDF takes much longer over each path than over each corner."""
    corners = np.concatenate(polygons)
    codes = np.full(len(corners), Path.LINETO)
    codes[np.cumsum([0, *map(len, polygons[:-1])])] = Path.MOVETO
    return Path(corners, codes)


def _least_clear_of_zero(y: Floats, low: Floats) -> float:
    return float(y[(low > 0) & np.isfinite(y)].min(initial=np.inf))


def _highest(y: Floats) -> float:
    return float(y[np.isfinite(y)].max(initial=-np.inf))


def _y_scale(table: Columns, plot: Curves, rows: Ints) -> Scale:
    y, low, high, theory, region = (table[key][rows] for key in (Y, LOW, HIGH, THEORY, REGION))
    if plot.may_be_log and (least := _least_clear_of_zero(y, low)) < np.inf:
        top = 2 * _highest(y)
        return Scale(plot.y_label, (min(least / 2, top / 12), top), log=True)  # over a factor of 10, for two ticks
    return Scale(
        plot.y_label, (-0.03, 1.03) if plot.unit else limits(y, low, high, theory, y + region, [*plot.references])
    )


def _boxes(x: Floats, width: float, low: Floats | float, high: Floats | float) -> list[Floats]:
    left, right, low, high = np.broadcast_arrays(x - width / 2, x + width / 2, low, high)
    return list(np.array([[left, low], [left, high], [right, high], [right, low]]).transpose(2, 0, 1))


def _broken(points: Columns, *columns: Floats) -> list[Floats]:
    """The places and the `columns`, with a gap between strips so that no line joins them."""
    gaps = np.flatnonzero(np.diff(points[_STRIP])) + 1
    return list(np.insert([points[_PLACE], *columns], gaps, np.nan, axis=1))


def _taken(table: Columns, rows: np.ndarray) -> Columns:
    return {key: column[rows] for key, column in table.items()}


def _lines(points: Columns, name: str, style: dict[str, Any], look: dict[str, Any]) -> Iterator[Line2D]:
    """One series and its theory. Without a `look` of its own, a line has only some of its markers."""

    def line(some: Columns, y: Floats, label: str, own: dict[str, Any]) -> Line2D:
        x, y = _broken(some, y)
        return Line2D(x, y, label=label, **own | (look or {"markevery": ceil(len(x) / _MOST_MARKERS)}))

    yield line(points, points[Y], literal(name), style)
    for kind in filter(None, dict.fromkeys(points[KIND])):
        known = _taken(points, ~points[SKIP])
        theory = np.where(known[KIND] == kind, known[THEORY], np.nan)
        yield line(known, theory, f"{literal(name)}: {kind}", {"color": style["color"], **_theory_style(kind)})


def _region(areas: list[Floats], style: dict[str, Any]) -> PolyCollection:
    return PolyCollection(areas, edgecolor=style["color"], zorder=1.1, **_REGION)


def _with_bands(by_series: dict[int, Columns], series: Series, look: dict[str, Any]) -> Iterator[Mark]:
    bands, colours = [], []
    for index, points in by_series.items():
        name, style = series[index]
        x, y, low, high, region = _broken(points, *(points[key] for key in (Y, LOW, HIGH, REGION)))
        if own := _bands(x, low, high, np.isfinite(low) & np.isfinite(high)):
            bands.append(_as_one(own))
            colours.append(style["color"])
        if (region > 0).any():
            yield _region(_bands(x, y, y + region, np.isfinite(y + region)), style)
        yield from _lines(points, name, style, look)
    alpha = float(np.clip(0.6 / len(series), 0.07, 0.18))
    yield PathCollection(bands, facecolors=colours, alpha=alpha, linewidths=0)


def _with_bars(by_series: dict[int, Columns], series: Series, width: float) -> Iterator[Mark]:
    """Along names, where the series stand side by side."""
    bars, colours = [], []
    for index, points in by_series.items():
        name, style = series[index]
        x = points[_PLACE] + 0.7 * ((index + 0.5) / len(series) - 0.5)
        y, low, high, region = (points[key] for key in (Y, LOW, HIGH, REGION))
        own = np.array([[x, low], [x, high]]).transpose(2, 0, 1)[np.isfinite(low) & np.isfinite(high)]
        bars += list(own)
        colours += [style["color"]] * len(own)
        if (some := region > 0).any():
            yield _region(_boxes(x[some], 0.5 / len(series), y[some], (y + region)[some]), style)
        markersize = np.clip(72 * width / (len(series) * len(x)), 2.5, style["markersize"])
        yield from _lines(points | {_PLACE: x}, name, style, {"linestyle": "none", "markersize": markersize})
    yield LineCollection(bars, colors=colours, linewidths=1)


def _draw(
    table: Columns, plot: Curves, names: Names, series: Series, narrow: Strips | None, rows: Ints, size: Size
) -> Drawing:
    points, up = _taken(table, rows), _y_scale(table, plot, rows)
    if up.log:  # an interval that reaches 0 runs off the panel; without it the least sure value would look exact
        points[LOW] = np.where(points[Y] > 0, np.maximum(points[LOW], up.limits[0] / 2), np.nan)
    if narrow:
        across = narrow.scale(rows)
        points |= {_PLACE: narrow.places[rows], _STRIP: narrow.strip[rows]}
    else:
        points[_PLACE], across = _x_scale(points[plot.x], names(plot.x), names)
        points[_STRIP] = np.zeros(len(rows))
    points = _taken(points, np.argsort(points[_PLACE], kind="stable"))
    by_series = {i: _taken(points, points[plot.series] == i) for i in np.unique(points[plot.series]).tolist()}
    named = across.ticks is not None and across.ticks.named
    if narrow:
        artists = [*_with_bands(by_series, series, _IN_STRIPS), narrow.dividers(rows, up)]
    elif plot.joined or not named:
        artists = [*_with_bands(by_series, series, {})]
    else:
        artists = [*_with_bars(by_series, series, size[0])]
    if named and len(true := np.unique(points[_PLACE][points[TRUE]])):
        artists.append(PolyCollection(_boxes(true, 0.92, *up.limits), facecolors=_SHADE, linewidths=0, zorder=0))
    artists += [Line2D(across.limits, [level, level], zorder=1, **REFERENCE) for level in plot.references]
    return Drawing(artists, across, up, grid=True)


def series_keys(series: Series, present: Sequence[int] | Ints) -> list[Key]:
    return [(Line2D([], [], **series[i][1]), series[i][0]) for i in np.unique(present).tolist()]


def _keys(table: Columns, plot: Curves, series: Series, panels: list[Ints]) -> list[list[Key]]:
    rows = np.concatenate(panels)
    others: list[Key] = [
        (Line2D([], [], color=GREY, **_theory_style(kind)), f"{plot.theory} ({kind})")
        for kind in filter(None, dict.fromkeys(table[KIND][rows]))
    ]
    if named := joined(", ", plot.references.values()):
        others.append((Line2D([], [], **REFERENCE), named))
    if (table[REGION][rows] > 0).any():
        others.append((Patch(edgecolor=GREY, **_REGION), "inconclusive"))
    if table[TRUE][rows].any():
        others.append((Patch(facecolor=_SHADE), "in the true model"))
    return [series_keys(series, table[plot.series][rows[~np.isnan(table[Y][rows])]]), others]


def banded(frame: pd.DataFrame, y: pd.Series, centre: pd.Series, half: pd.Series) -> pd.DataFrame:
    """With all the columns that `chart` needs."""
    bands = {Y: y, LOW: centre - half, HIGH: centre + half}
    return frame.assign(**bands, **{THEORY: np.nan, KIND: "", REGION: 0.0, SKIP: False, TRUE: False})


def chart(
    request: Request, title: str, caption: str, bands: str, frame: pd.DataFrame, by: list[str], plot: Curves,
    group: int = 1,
) -> Chart:  # fmt: skip
    """A panel for each combination of the columns `by` that has something in it. `bands` says what those are."""
    table = {key: frame[key].to_numpy(float) for key in (Y, LOW, HIGH, THEORY, REGION)}
    table |= {key: frame[key].to_numpy() for key in (KIND, SKIP, TRUE, plot.x)}
    table[plot.series], series = request.series(frame[plot.series])
    y, low = table[Y], table[LOW]

    def is_defined(rows: Ints) -> bool:
        return not np.isnan(y[rows]).all()

    narrow = strips.instead_of(sum(map(is_defined, parts(frame, by))), request, frame, plot.x, by)
    facets = narrow.panels if narrow else request.facets(frame, by)
    panels = [(text, rows) for text, rows in facets if is_defined(rows)]
    if narrow:
        is_positive = not (plot.unit or plot.references or (y <= 0).any())  # strips share a scale, which may be wide
        plot = replace(plot, may_be_log=plot.may_be_log or is_positive)
    wide = (_highest(y[rows]) > _WIDE_RANGE * _least_clear_of_zero(y[rows], low[rows]) for _, rows in panels)
    plot = replace(plot, may_be_log=plot.may_be_log and any(wide))
    caption = f"{caption} Bands and bars are {bands}.".strip()
    if plot.may_be_log:
        caption += " The logarithmic scale leaves out values that are near or below 0."
    draw, keys = partial(_draw, table, plot, request.names, series, narrow), partial(_keys, table, plot, series)
    if narrow:
        note = request.note(joined(" ", [narrow.note, f"Bands: {bands}."]), frame, by)
        return Chart(title, f"{caption} {strips.CAPTION}", note, panels, draw, keys, natural=strips.SIZE)
    is_numeric, points = frame[plot.x].dtype.kind in "iuf", frame[plot.x].nunique()
    note = request.note(f"{'Bands' if plot.joined or (is_numeric and points > 1) else 'Bars'}: {bands}.", frame, by)
    named = 0 if is_numeric else min(points, MOST_ALONG)
    least = (max(0.12 * named, 0.7), 0.7 if named > 1 else 0.45)
    return Chart(title, caption, note, panels, draw, keys, group, least=least)
