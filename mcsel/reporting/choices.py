"""Which models get chosen, as heat maps with a row for each model and a column for each criterion and cell."""

import re
from collections.abc import Iterator
from functools import cache, partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.patches import Patch
from matplotlib.textpath import TextPath

from mcsel.core.arrays import Floats, Ints
from mcsel.reporting.canvas import (
    GREY,
    LABEL,
    NAMES_SHARE,
    SMALL,
    TITLE_LINES,
    Chart,
    Drawing,
    Key,
    Scale,
    Size,
    Ticks,
    chunks,
    extent,
    literal,
    shade,
)
from mcsel.reporting.names import Names, abridged
from mcsel.reporting.outlines import Outline, stamps
from mcsel.reporting.request import Request

MOST_MODELS = 12
_COLUMNS, _CRITERIA = 60, 12  # in a panel
_FEW_PANELS = 12  # more are made narrow, so that they may stand side by side
_NARROWEST, _WIDEST_BOX = 2.5, 0.9  # inches
_BOX_WIDTH, _BOX_HEIGHT, _LEAST_HEIGHT = 0.18, 0.18, 0.115  # inches
_DIGITS = 6.5  # points
_LEAST_DIGITS = 4.5
_LEAST_PRINTED = 5  # percent
_DARK = 0.55  # the rate beyond which digits are white
_OUTLINE: dict[str, Any] = {"facecolor": "none", "edgecolor": "#D55E00", "linewidth": 1}


def shares(frame: pd.DataFrame, x: str, most: int = MOST_MODELS) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rates of the true and the most chosen models, in the candidates' order, and of all others together."""
    rate, is_true = frame["rate"].to_numpy(float), frame["is_true"].to_numpy(float)
    model, models = pd.factorize(frame["model"])
    highest = np.zeros(len(models))
    np.maximum.at(highest, model, rate)
    ever_true = np.bincount(model, is_true) > 0
    kept = np.sort(np.lexsort((-highest, ~ever_true))[: most + (len(models) == most + 1)])  # never "1 others"
    row_of = np.full(len(models), len(kept))
    row_of[kept] = np.arange(len(kept))
    rows = models[kept].tolist()
    if len(kept) < len(models):
        rows.append(f"{len(models) - len(kept):,} others")

    criterion, criteria = pd.factorize(frame["criterion"])
    point, points = pd.factorize(frame[x], sort=frame[x].dtype.kind in "iuf")
    columns = pd.MultiIndex.from_product([criteria, points])
    rates, true = np.zeros((2, len(rows), len(columns)))
    places = row_of[model], criterion * len(points) + point
    np.add.at(rates, places, rate)
    np.add.at(true, places, is_true)
    return pd.DataFrame(rates, rows, columns), pd.DataFrame(true > 0, rows, columns)


@cache
def _outline_of(number: int) -> Outline:
    """Centred, in font sizes. As texts, hundreds of these would take most of a report's time."""
    path = TextPath((0, 0), str(number), size=1)
    return Outline(np.subtract(path.vertices, (0.318 * len(str(number)), 0.365)), path.codes)


def _shades(rates: Floats) -> PolyCollection:
    boxes = np.argwhere(rates > 0)[:, None, ::-1] + [(0, 0), (1, 0), (1, 1), (0, 1)]
    return PolyCollection(list(boxes), facecolors=shade(rates[rates > 0]), linewidths=0, antialiased=False, snap=True)


def _numbers(rates: Floats, width: float) -> Iterator[PathCollection]:
    """The percentages, if their boxes are wide enough."""
    percent = np.vectorize(lambda rate: round(100 * round(float(rate), 2)))(rates)  # as the tables round
    ems = 1.9 if percent.max() == 100 else 1.3
    points = min(_DIGITS, 72 * 0.9 * width / rates.shape[1] / ems)
    printed = (percent >= _LEAST_PRINTED) & (points >= _LEAST_DIGITS)
    for colour, some in (("white", printed & (rates > _DARK)), ("black", printed & (rates <= _DARK))):
        places = (np.argwhere(some)[:, ::-1] + 0.5).tolist()
        yield from stamps(zip(map(_outline_of, percent[some].tolist()), places, strict=True), colour, points)


def _outlines(true: np.ndarray) -> PolyCollection:
    """Around each run of true boxes in a row."""
    runs = np.argwhere(np.diff(true, prepend=False, append=False)).reshape(-1, 4)
    boxes = [[(start, row), (start, row + 1), (stop, row + 1), (stop, row)] for row, start, _, stop in runs]
    return PolyCollection(boxes, clip_on=False, zorder=3, **_OUTLINE)


def _as_numbers(model: str) -> str:
    """x1+x2+x3+x4+x9 as 1–4,9."""
    if model == "1":
        return "none"
    return abridged(model).replace("+…+", "–").replace("+", ",").replace("x", "")


def _draw(frame: pd.DataFrame, x: str, names: Names, least_for_names: float, rows: Ints, size: Size) -> Drawing:
    """In a panel narrower than `least_for_names`, subsets are written as numbers rather than cut short."""
    rates, true = shares(frame.iloc[rows], x, int(np.clip(size[1] / _LEAST_HEIGHT - 1, 2, MOST_MODELS)))
    values, (down, across) = rates.to_numpy(), rates.shape
    artists: list[Collection] = [_shades(values), *_numbers(values, size[0]), _outlines(true.to_numpy())]
    criteria = rates.columns.unique(0)
    starts = np.arange(0, across, each := across // len(criteria))
    artists.append(LineCollection([[(start, 0), (start, down)] for start in starts], colors=GREY, linewidths=0.8))
    stride = ceil(_LEAST_HEIGHT * across / size[0])  # each criterion gets the same labels
    labelled = [start + i for start in starts for i in range(0, max(each - stride, 0) + 1, stride)]
    columns = Ticks(tuple(np.add(labelled, 0.5)), tuple(names(point) for _, point in rates.columns[labelled]))
    y_label, written = ("regressors chosen", _as_numbers) if size[0] < least_for_names else ("model chosen", abridged)
    models = Ticks(tuple(np.arange(down) + 0.5), tuple(map(written, rates.index)))
    top = Ticks(tuple(starts + each / 2), tuple(map(names, criteria)))
    return Drawing(artists, Scale(names(x), (0, across), columns), Scale(y_label, (down, 0), models), top=top)


def _keys(frame: pd.DataFrame, panels: list[Ints]) -> list[list[Key]]:
    keys: list[Key] = [(Patch(facecolor=shade(rate)), f"{rate:.0%}") for rate in (0.1, 0.5, 0.9)]
    if frame["is_true"].to_numpy()[np.concatenate(panels)].any():
        keys.append((Patch(**_OUTLINE), "true model"))
    return [keys]


def _narrowest(name: float, columns: int, titles: list[str]) -> float:
    """The width at which a panel's numbers, its title and a model's `name` of this width are still whole."""
    title = extent(literal(max(titles, key=len)), LABEL)[0]
    return max(name + _BOX_WIDTH * columns, name + title / TITLE_LINES, name / NAMES_SHARE, _NARROWEST)


def chart(request: Request) -> Chart:
    (x, others), frame = request.axes(True), request.rows("selection", "criterion")
    points, (codes, criteria) = frame[x].nunique(), pd.factorize(frame["criterion"])
    most = int(np.clip(_COLUMNS // points, 1, _CRITERIA))
    groups = chunks(range(len(criteria)), most)
    facets = request.facets(frame, others)
    panels = [(title, rows[np.isin(codes[rows], group)]) for title, rows in facets for group in groups]
    caption = (
        f"The percentage of replications in which each criterion chose each model, printed from {_LEAST_PRINTED} up. "
        f"The true model is outlined. Beyond the {MOST_MODELS} most chosen, models share a row."
    )
    note = request.note("Shades and numbers: the percentage of replications that chose the model.", frame, others)
    columns, models = min(points * len(groups[0]), _COLUMNS), min(frame["model"].nunique(), MOST_MODELS + 1)
    width = float(np.clip(_WIDEST_BOX * columns, 3.5, max(8, _BOX_WIDTH * columns)))
    chosen = frame.loc[frame["rate"] > 0, "model"].unique()
    name = extent(literal(max(map(abridged, chosen), key=len, default="")), SMALL)[0]
    are_subsets = all(re.fullmatch(r"1|x\d+(\+x\d+)*|size \d+", model) for model in chosen)
    if len(panels) > _FEW_PANELS:
        width = min(width, _narrowest(name, columns, [title for title, _ in panels]))
    natural = width, max(_BOX_HEIGHT * models, 1.0)
    frame = frame[[x, "criterion", "model", "rate", "is_true"]].astype({"criterion": "category", "model": "category"})
    least_for_names = name / NAMES_SHARE if are_subsets else 0.0
    draw, keys = partial(_draw, frame, x, request.names, least_for_names), partial(_keys, frame)
    return Chart("Which models are chosen", caption, note, panels, draw, keys, len(groups), natural, (1.6, 0.45))
