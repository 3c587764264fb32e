"""What all figures share: their style, text that stays text and fits its room, and what a chart is."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from textwrap import wrap
from typing import Any, TypeVar

import numpy as np
from matplotlib import colormaps, rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.cbook import is_math_text
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from mcsel.core.arrays import Floats
from mcsel.reporting.names import Typeset, typeset

LABEL, SMALL, NOTE = 8.0, 7.0, 6.5  # points
STYLE: Any = {
    "font.size": LABEL, "axes.titlesize": LABEL, "axes.labelsize": LABEL, "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL, "axes.spines.top": False, "axes.spines.right": False, "lines.linewidth": 1.2,
    "text.usetex": False, "text.parse_math": True, "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}  # fmt: skip
GREY = "#555555"
TITLE_LINES = 1.5  # two, of which wrapping wastes some
NAMES_SHARE = 0.3  # of a panel's width, which names on its y axis may take
MOST_PANELS = 60  # of one figure, before they become strips; and on one page

# Okabe and Ito's colours, then some of Tol's. With 13 markers, no pair recurs before the 157th series.
_COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#000000", "#882255", "#999933", "#332288", "#888888", "#44AA99",
)  # fmt: skip
_MARKERS = "os^DvPX<>*hpd"
_PALEST = 0.05  # of the colour map
_HINTING = 1.06  # on a screen's pixels, text can be this much wider
_MARGIN = 0.05  # of a scale's range, at each end
_LINE = 1.25  # of the font's size

Item = TypeVar("Item")
Size = tuple[float, float]  # inches
Series = list[tuple[str, dict[str, Any]]]  # each curve's label and style
Panels = Sequence[tuple[str, Any]]  # each has a title, and what `draw` and `keys` need of it
Mark = Line2D | Collection | BboxImage
Key = tuple[Artist, str]  # an entry of a legend


class Page(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """With TrueType fonts, since journals refuse matplotlib's default of Type 3."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has set up its backend."""
        self.savefig(buffer := io.BytesIO(), format="png", dpi=120)
        return buffer.getvalue()


@dataclass(frozen=True)
class Ticks:
    places: tuple[float, ...]
    texts: tuple[str, ...]
    named: bool = True  # names are turned on end to make room for all, where numbers would be thinned out
    on_end: bool = False  # whether they always stand on end, as deep as they need


@dataclass(frozen=True)
class Scale:
    """One axis of a panel. Without ticks of its own it gets round numbers."""

    label: str
    limits: tuple[float, float]
    ticks: Ticks | None = None
    log: bool = False
    whole: bool = False  # whether it takes only whole numbers

    def shares(self, places: Sequence[float]) -> Floats:
        """How far along the axis they lie, from 0 to 1."""
        values = np.array([*self.limits, *places], float)
        values = np.log(values) if self.log else values
        return (values[2:] - values[0]) / (values[1] - values[0])


@dataclass(frozen=True)
class Drawing:
    """What is in a panel, in the units of its scales."""

    artists: Sequence[Mark]
    x: Scale
    y: Scale
    grid: bool = False
    top: Ticks | None = None  # these make it a table, with a box around it and no tick lines


@dataclass(frozen=True)
class Chart:
    """A figure before it has a size."""

    title: str
    caption: str  # for the report
    note: str  # on the figure itself
    panels: Panels
    draw: Callable[[Any, Size], Drawing]
    keys: Callable[[list[Any]], list[list[Key]]]  # the legends of these panels
    group: int = 1  # so many panels in a row belong together
    natural: Size | None = None  # of a panel that needs more room than most
    least: Size = (0.7, 0.45)


def limits(*values: Any, log: bool = False) -> tuple[float, float]:
    """Of a scale that shows all the finite values, with a margin."""
    every = np.concatenate([np.ravel(some) for some in values]).astype(float)
    every = np.log(every[every > 0]) if log else every
    every = every[np.isfinite(every)]
    low, high = (every.min(), every.max()) if len(every) else (0.0, 0.0)
    size = max(abs(low), abs(high))
    margin = _MARGIN * (high - low if high - low > 1e-13 * size else size or 1)
    low, high = np.exp([low - margin, high + margin]) if log else (low - margin, high + margin)
    return float(low), float(high)


def shade(share: Floats | float) -> Any:
    """White for 0 or undefined, and then from a blue that can be told from white up to the darkest at 1."""
    blues = colormaps["Blues"](_PALEST + (1 - _PALEST) * np.asarray(share))
    return np.where(np.greater(share, 0)[..., None], blues, 1.0)


def series_style(index: int, **changes: Any) -> dict[str, Any]:
    """Markers are hollow, so that series that coincide all show."""
    marker = _MARKERS[index % len(_MARKERS)]
    colour = _COLOURS[index % len(_COLOURS)]
    return {"color": colour, "marker": marker, "markersize": 4.5, "fillstyle": "none"} | changes


@lru_cache(maxsize=4096)
def _line_size(line: str, points: float, *families: str) -> Size:
    math = is_math_text(line)
    plain = line if math else line.replace(r"\$", "$")
    font = FontProperties(family=families, size=points)
    width, height, _ = text_to_path.get_text_width_height_descent(plain, font, math)
    return _HINTING * width / 72, max(_HINTING * height, _LINE * points) / 72


def extent(text: str, points: float) -> Size:
    sizes = [_line_size(line, points, *rcParams["font.family"]) for line in text.splitlines()]
    return max((width for width, _ in sizes), default=0.0), sum(height for _, height in sizes)


@lru_cache(maxsize=4096)
def _printable(letter: str, *families: str) -> str:
    fonts = (get_font(findfont(FontProperties(family=[family]))) for family in families)
    return letter if any(font.get_char_index(ord(letter)) for font in fonts) else f"U+{ord(letter):04X}"


def _escaped(text: str) -> str:
    """A character that the fonts lack is written as its code, where their empty boxes would all look alike."""
    text = re.sub(r"[^\n -~]", lambda found: _printable(found[0], *rcParams["font.family"]), text)
    return text.replace("$", r"\$")


def _is_mathtext(tex: str) -> bool:
    """matplotlib sets only what stands between dollars, and not all of that."""
    try:
        extent(tex, LABEL)
    except ValueError:
        return False
    return not re.search(r"[\\${}~]", re.sub(r"\$[^$]+\$", "", tex))


def _between_words(text: str, width: float, points: float) -> list[str]:
    """The lines of matplotlib's text. Mathematics and a setting such as n = 40 each stay on one."""
    lines: list[str] = []
    for word in re.findall(r"(?:\\\$|\$[^$]+\$| = |\S)+", text):
        if lines and extent(longer := f"{lines[-1]} {word}", points)[0] <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def literal(text: str, width: float = 100, lines: int = 1, points: float = LABEL) -> str:
    """Text for matplotlib, wrapped to `width` inches. A long one loses its middle, as ends tend to differ."""
    whole = typeset(text, _escaped, _is_mathtext)
    if (needed := extent(whole, points)[0]) <= width:
        return whole
    if needed <= lines * width:
        parts = _between_words(whole, width, points)
        if len(parts) <= lines and extent(found := "\n".join(parts), points)[0] <= width:
            return found
    if isinstance(text, Typeset):
        return literal(str(text), width, lines, points)
    for letters in range(min(int(1.1 * len(text) * width / needed) + 1, len(text)), 0, -1):
        parts, kept = wrap(text, letters), letters * lines
        while len(parts) > lines and kept > 1:
            kept = min(kept, len(text)) - 1
            parts = wrap(f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}", letters)
        if extent(found := _escaped("\n".join(parts[:lines])), points)[0] <= width:
            return found
    return ""


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
