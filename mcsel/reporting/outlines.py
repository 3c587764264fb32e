"""Texts as outlines, which need no font and draw many times faster than matplotlib's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.cbook import is_math_text
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D, Bbox, Transform

Point = tuple[float, float]

ASCENT, _LEADING, _BEARINGS = 0.76, 1.2, 0.12  # of a line of text, in font sizes
LEFT, RIGHT, BELOW, ABOVE = (-1, 0), (1, 0), (0, -1), (0, 1)  # of its place, where a text stands


class Outline(Path):
    def get_extents(self, transform: Transform | None = None, **options: Any) -> Bbox:
        """Around the control points. A PDF asks for this of each stamp, and the exact one solves for every curve."""
        return Path(self.vertices).get_extents(transform)


@lru_cache(maxsize=4096)
def _word(word: str, font: FontProperties) -> tuple[Path, float]:
    """With the distance to the next word. Between bars, the spaces at its end count."""
    barred = f"|{word}|".replace(r"\$", "$")
    full, empty = (text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (barred, "||"))
    return TextPath((0, 0), word, prop=font), full - empty


def _line(line: str, font: FontProperties) -> Path:
    """Labels have most of their words in common. Mathematics is set whole, and so is what may run leftwards."""
    if is_math_text(line) or not line.isascii():
        return TextPath((0, 0), line, prop=font)
    parts, x = [], 0.0
    for word in re.findall(r"\S+\s*", line):
        path, advance = _word(word, font)
        parts.append(Path(np.add(path.vertices, (x, 0)), path.codes))
        x += advance
    return Path.make_compound_path(*parts)


@lru_cache(maxsize=4096)
def _outline(text: str, points: float, upright: bool, side: Point, *families: str) -> Outline:
    """In points, from the place beside which it stands."""
    font = FontProperties(family=families, size=points)
    lines = [_line(line, font) for line in text.splitlines() if line.strip()]
    inks = [np.asarray(line.vertices)[line.codes != Path.CLOSEPOLY, 0] for line in lines]
    widest = max(map(np.ptp, inks))
    is_flush_left = side == RIGHT and not upright
    vertices = []
    for number, (line, x) in enumerate(zip(lines, inks, strict=True)):
        middle = x.min() + (widest if is_flush_left else np.ptp(x)) / 2
        vertices.append(np.subtract(line.vertices, (middle, _LEADING * points * number)))
    width, height = widest + _BEARINGS * points, points * (1 + _LEADING * (len(lines) - 1))
    centred = np.concatenate(vertices) - (0, ASCENT * points - height / 2)
    if upright:
        centred, width, height = centred[:, ::-1] * (-1, 1), height, width
    return Outline(centred + np.multiply(side, (width, height)) / 2, np.concatenate([one.codes for one in lines]))


def outline(text: str, points: float, upright: bool, side: Point) -> Outline:
    return _outline(text, points, upright, side, *rcParams["font.family"])


def stamps(
    texts: Iterable[tuple[Outline, Point]], colour: Any, points: float = 1, **options: Any
) -> Iterator[PathCollection]:
    """An outline's unit is so many `points`.

    A PDF holds each outline only once if its collection cycles through them, so those with as many uses go together.
    """
    places, by_uses = defaultdict(list), defaultdict(list)
    for path, place in texts:
        places[path].append(place)
    for path, own in places.items():
        by_uses[len(own)].append(path)
    for paths in by_uses.values():
        offsets = np.stack([places[path] for path in paths], axis=1).reshape(-1, 2)
        yield PathCollection(
            paths, sizes=[points**2], offsets=offsets, transform=Affine2D(), facecolors=colour, edgecolors="none",
            linewidths=0, snap=False, **options,
        )  # fmt: skip


def write(page: Figure, texts: Iterable[tuple[Outline, Point]], colour: Any = "black") -> None:
    """The places are in inches."""
    for collection in stamps(texts, colour, offset_transform=page.dpi_scale_trans, zorder=3):
        page.add_artist(collection)


def replace_texts(page: Figure) -> None:
    """The page's own, each of which hangs below its place or stands to the right of it."""
    by_colour = defaultdict(list)
    for text in page.texts:
        if text.get_text().strip():
            side = BELOW if text.get_verticalalignment() == "top" else RIGHT
            path = outline(text.get_text(), float(text.get_fontsize()), text.get_rotation() == 90, side)
            x, y = text.get_transform().transform(text.get_position()) / page.dpi
            by_colour[text.get_color()].append((path, (x, y)))
        text.set_visible(False)
    for colour, texts in by_colour.items():
        write(page, texts, colour)
