"""Too many panels, set side by side as narrow strips of a few wide ones: a nested loop plot."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from mcsel.core.arrays import Ints
from mcsel.reporting.canvas import MOST_PANELS, Scale, Ticks, chunks
from mcsel.reporting.cells import listing
from mcsel.reporting.names import abridged, joined
from mcsel.reporting.request import Request, parts
from mcsel.reporting.views import MOST_ALONG

SIZE = (8.4, 1.5)  # of a wide panel, in inches
CAPTION = "The panels are so many that they stand side by side as strips; `where` draws any of them in full."
_MOST_PLACES, _MOST_STRIPS = 260, 50  # across it
_PIECE = 10  # values of x in a strip, where all would be too many to count along
_LEAST_SAVING = 6  # panels for each wide one, which halves the pages


def _span(values: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([values[0], values[-1]]))


class Strips:
    """Of the columns `by`, those of the cells make the strips and the others the panels. `x` runs within a strip.

    Each row of the frame has a `strip` and a place along the x axis, on which the strips start a `pitch` apart.
    """

    def __init__(self, request: Request, frame: pd.DataFrame, x: str, by: list[str]) -> None:
        names = request.names
        outer = [name for name in by if name in request.tables.cell_columns and frame[name].nunique() > 1]
        steps, points = pd.factorize(frame[x], sort=frame[x].dtype.kind in "iuf")
        values = [abridged(names(point)) for point in points.tolist()]
        is_cut = len(values) > MOST_ALONG or not outer  # then a strip's label says which values it has
        pieces = chunks(values, _PIECE if is_cut else len(values))
        piece, step = np.divmod(steps, len(pieces[0]))
        self.pitch = len(pieces[0]) + 1  # which leaves a gap
        self.label = joined(", ", map(names, outer + [x] * is_cut))
        self.note = "" if is_cut else joined(" ", ["Across each strip,", names(x), f"is {listing(values)}."])

        self.strip = np.zeros(len(frame), int)
        self.texts: list[str] = []  # of each strip
        columns = [frame[name].tolist() for name in outer]
        for rows in parts(frame, outer):
            setting = [names(column[rows[0]]) for column in columns]
            present, inverse = np.unique(piece[rows], return_inverse=True)
            self.strip[rows] = len(self.texts) + inverse
            self.texts += [joined(", ", [*setting, _span(pieces[i]) if is_cut else ""]) for i in present]
        self.places = self.strip * self.pitch + step + 1.0

        most = int(np.clip(_MOST_PLACES // self.pitch, 1, _MOST_STRIPS))
        lines = ceil(len(self.texts) / most)
        self.across = ceil(len(self.texts) / lines)  # strips in a panel, evened out
        kinds = request.facets(frame, [name for name in by if name not in outer])
        line_of = self.strip // self.across
        panels = [(title, rows[line_of[rows] == line]) for line in range(lines) for title, rows in kinds]
        self.panels = [(title, rows) for title, rows in panels if len(rows)]

    def _beside(self, rows: Ints) -> Ints:
        """The strips of the panel that has these rows."""
        first = self.strip[rows[0]] // self.across * self.across
        return np.arange(first, min(first + self.across, len(self.texts)))

    def scale(self, rows: Ints) -> Scale:
        strips = self._beside(rows)
        ticks = Ticks(tuple((strips + 0.5) * self.pitch), tuple(self.texts[i] for i in strips), on_end=True)
        return Scale(self.label, (strips[0] * self.pitch, (strips[0] + self.across) * self.pitch), ticks)

    def dividers(self, rows: Ints, up: Scale) -> Line2D:
        ends = (self._beside(rows) + 1) * self.pitch
        heights = np.tile([*up.limits, np.nan], len(ends))
        return Line2D(ends.repeat(3), heights, color="#c8c8c8", linewidth=0.5, zorder=0.6, snap=True)


def instead_of(panels: int, request: Request, frame: pd.DataFrame, x: str, by: list[str]) -> Strips | None:
    """Strips, if so many `panels` are too many and strips would take much less room."""
    has_too_many_names = frame[x].dtype.kind not in "iuf" and frame[x].nunique() > MOST_ALONG  # which no span describes
    if panels <= MOST_PANELS or has_too_many_names:
        return None
    strips = Strips(request, frame, x, by)
    return strips if _LEAST_SAVING * len(strips.panels) <= panels else None
