"""A summary as LaTeX tables to \\input. They need booktabs alone, and each fits a page of the article class."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from math import ceil

from mcsel.reporting.digits import Entry
from mcsel.reporting.grid import Grid, Summary, legend
from mcsel.reporting.layout import Band, Line, bands, spelled
from mcsel.reporting.names import Typeset, typeset

_WIDTH, _LINES = 84, 52  # of a page, in \footnotesize digits and lines
_USUAL, _SQUEEZED = r"\footnotesize\setlength{\tabcolsep}{4pt}", r"\scriptsize\setlength{\tabcolsep}{3pt}"
_SQUEEZED_WIDTH = 94
_NARROW, _WIDE = " .,:;()[]'fijlrt", "MWmw%@&"
_SPACE = 0.75  # digits after a value, for a space or a dagger
_GROUP_SPACE = 0.5  # lines
_FLOATS = 12  # LaTeX can hold only so many tables that wait for a page

_SYMBOLS = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*-`"},  # these would extend a \\ before them, or form ligatures
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "†": r"$\dagger$", "−": "$-$", "–": "--",
    "—": "---", "≤": r"$\le$", "≥": r"$\ge$", "’": "'", "²": "$^2$",
}  # fmt: skip
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_LATIN = re.compile(r"[ -~¡-©¬-º¼-ÏÑ-Ýß-ïñ-ýĆ-ďĒ-ėĚ-ěŁ-ňŐ-ťŮ-űŹ-ž]")  # what pdflatex's default fonts have


def _letter(letter: str) -> str:
    if letter in _GREEK:
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if letter.isupper() else name}$"
    return _SYMBOLS.get(letter) or (letter if _LATIN.match(letter) else f"U+{ord(letter):04X}")


def escape(text: str) -> str:
    return "".join(map(_letter, text))


def _letter_width(letter: str) -> float:
    if _letter(letter).startswith("U+"):
        return 8
    if letter in _NARROW or letter in _WIDE:
        return 0.75 if letter in _NARROW else 2.1
    return 1.55 if letter.isupper() or letter in "<>+=-" else 1.05


@lru_cache(maxsize=4096)
def _length(text: str) -> float:
    """In digits, a little generously."""
    return sum(map(_letter_width, text))


def _as_set(text: str) -> str:
    """With a letter for each of TeX's commands."""
    if not isinstance(text, Typeset):
        return text
    return re.sub(r"[${}_^]", "", re.sub(r"\\[a-zA-Z]+", "o", typeset(text, str)))


def _fraction(number: str) -> str:
    """As the point and zeros."""
    found = re.fullmatch(r"[-<>]?\d+\.(\d+)", number)
    return "." + "0" * len(found[1]) if found else ""


def _padded(column: Sequence[str | Entry]) -> Line:
    """Numbers get the rest of the column's longest fraction after a tab, so that their points line up."""
    longest = max((_fraction(item.value) for item in column if isinstance(item, Entry)), key=len, default="")

    def pad(number: str) -> str:
        return number and f"{number}\t{longest[len(_fraction(number)) :] * ('e' not in number)}"

    return [Entry(pad(e.value), pad(e.error), e.mark) if isinstance(e, Entry) else e for e in column]


def _width(column: Line) -> int:
    entries = [item for item in _padded(column) if isinstance(item, Entry)]
    value = max((_length(entry.value.replace("\t", "")) for entry in entries), default=0)
    error = max((_length(f"({entry.error})".replace("\t", "")) for entry in entries if entry.error), default=0)
    has_errors_beside = any(entry.value and entry.error for entry in entries)
    numbers = value + error + _SPACE if has_errors_beside else max(value + _SPACE, error)
    return ceil(max(numbers, *(_length(_as_set(item)) for item in column if isinstance(item, str))) - 0.3)


def _phantom(text: str) -> str:
    return rf"\phantom{{{text}}}" if text else ""


def _number(padded: str) -> tuple[str, str]:
    """With its signs as mathematics; and its padding."""
    number, _, padding = padded.partition("\t")
    return re.sub(r"-(?=\d)|[<>]", r"$\g<0>$", number), padding


def _item(item: str | Entry, beside: bool) -> str:
    """Where errors stand `beside` their values, they have a column of their own."""
    if isinstance(item, str):
        return typeset(item, escape) + " &" * beside
    value, value_pad = _number(item.value)
    error, error_pad = _number(item.error)
    value = rf"\textbf{{{value}}}" if item.mark == "best" else value
    dagger = r"\rlap{$^\dagger$}" if item.mark == "tied" else ""
    if beside:
        return f"{value}{_phantom(value_pad)} & {error and f'({error})'}{dagger}"
    return f"({error}){_phantom(error_pad)}" if error else value + dagger + _phantom(value_pad + ")")


def _beside(band: Band) -> bool:
    return not any(isinstance(item, Entry) and not item.value for row in band.rows for line in row for item in line)


def _repeats(band: Band, outer: int) -> list[int]:
    """For each row, how many of its outer keys repeat the row above."""
    keys = [["".join(spelled(line[i]) for line in row) for i in range(outer)] for row in band.rows]
    pairs = (zip(row, above, strict=True) for row, above in zip(keys[1:], keys, strict=False))
    return [0, *(len(list(takewhile(lambda pair: pair[0] == pair[1], row))) for row in pairs)]


def _kept_together(band: Band, repeats: list[int], cell_keys: int, room: float) -> list[float]:
    """For each row, the lines that must fit from its top on: at a cell's first row all the cell's, if any float can."""
    heights: list[float] = [len(row) for row in band.rows]
    starts = [i for i, repeated in enumerate(repeats) if repeated < cell_keys]
    for start, stop in pairwise([*starts, len(heights)]):
        if stop - start > 1 and (whole := sum(heights[start:stop])) <= room:
            heights[start] = whole + _GROUP_SPACE
    return heights


def _pages(grid: Grid, band: Band, room: float) -> Iterator[list[str]]:
    """The lines of each float. An outer key is printed where it changes, and at the top."""
    lines = zip(*map(_padded, zip(*(line for row in band.rows for line in row), strict=True)), strict=True)
    beside, keys = _beside(band), len(grid.keys)
    repeats = _repeats(band, keys - 1)
    page: list[str] = []
    used = 0.0
    needs = _kept_together(band, repeats, grid.cell_keys, room)
    for row, repeated, needed in zip(band.rows, repeats, needs, strict=True):
        if page and used + needed > room:
            yield page
            page, used = [], 0.0
        if page and not repeated and any(repeats):
            page.append(r"\addlinespace")
            used += _GROUP_SPACE
        blank = repeated if page else 0
        for line in islice(lines, len(row)):
            if any(map(spelled, line[blank:])):
                cells = [_item(item, beside and i >= keys) for i, item in enumerate(line)]
                page.append(" & ".join([""] * blank + cells[blank:]) + r" \\")
                used += 1
    yield page


def _float(style: str, caption: str, band: Band, keys: int, body: list[str], note: str) -> str:
    column, heading = (r"r@{\ }l", r"\multicolumn{{2}}{{c}}{{{}}}") if _beside(band) else ("r", "{}")
    alignment = "l" * keys + column * (len(band.widths) - keys)
    texts = ([_item(item, False) for item in line] for line in band.heading)
    top = [" & ".join([*line[:keys], *map(heading.format, line[keys:])]) + r" \\" for line in texts]
    return "\n".join([
        r"\begin{table}[htbp]", rf"\centering{style}",
        caption, r"\smallskip", rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule", *top, r"\midrule", *body, r"\bottomrule",
        r"\end{tabular}", rf"\par\smallskip\parbox{{\linewidth}}{{\raggedright {escape(note)}}}", r"\end{table}",
    ])  # fmt: skip


def _floats(grid: Grid, summary: Summary) -> Iterator[str]:
    note = f"Based on {summary.replications} of each setting. {legend(grid, 'Bold', '†')}"
    words = len(grid.title) + len(note) + sum(map(len, summary.notes))
    room = max(_LINES - ceil(words / _WIDTH), _LINES // 3)
    style, found = _USUAL, bands(grid, _WIDTH, _width)
    if len(found) == 2 and len(squeezed := bands(grid, _SQUEEZED_WIDTH, _width)) == 1:
        style, found = _SQUEEZED, squeezed
    parts = [(band, page) for band in found for page in _pages(grid, band, room - len(band.heading))]
    key = "-".join(re.findall("[A-Za-z0-9_]+", f"{summary.name} {grid.name}"))
    for i, (band, page) in enumerate(parts):
        title = typeset(grid.title, escape)
        caption = rf"\caption{{{title}, continued}}" if i else rf"\caption{{{title}}}\label{{tab:{key}}}"
        notes = [note, *summary.notes] if i == len(parts) - 1 else [note]
        yield _float(style, caption, band, len(grid.keys), page, " ".join(notes))


def as_latex(summary: Summary) -> str:
    floats = [text for grid in summary.grids for text in _floats(grid, summary)]
    spaced = (text + "\n\\clearpage" * (i % _FLOATS == 0) for i, text in enumerate(floats, 1))
    return "\n\n".join([r"% Needs \usepackage{booktabs}.", *spaced])
