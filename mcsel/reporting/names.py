"""How labels are printed: criteria as the literature writes them, and in TeX where the spec asks for it."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import Any

_CRITERIA = {
    "aic": "AIC", "aicc": "AICc", "bic": "BIC", "ebic": "EBIC", "hq": "HQ", "naic": "NAIC", "fpe": "FPE", "pc": "PC",
    "cp": "Cp", "sp": "Sp", "adj_r2": "adj. R²", "gcv": "GCV", "loocv": "LOOCV", "cv": "CV", "pacf": "PACF",
}  # fmt: skip


def label(value: Any) -> str:
    """One line of text, without control characters."""
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


class Typeset(str):
    """Text of which some pieces have a TeX form. To a format without TeX it is just the text."""

    pieces: list[tuple[str, str | None]]


def _pieces(text: str) -> list[tuple[str, str | None]]:
    return text.pieces if isinstance(text, Typeset) else [(text, None)]


def _from_pieces(pieces: list[tuple[str, str | None]]) -> Typeset:
    found = Typeset("".join(plain for plain, _ in pieces))
    found.pieces = pieces
    return found


def joined(separator: str, texts: Iterable[str]) -> str:
    """`separator.join` of those that aren't empty, keeping their TeX."""
    kept = list(filter(None, texts))
    if Typeset not in map(type, kept):
        return separator.join(kept)
    return _from_pieces([piece for text in kept for piece in [(separator, None), *_pieces(text)]][1:])


def typeset(text: str, escape: Callable[[str], str], usable: Callable[[str], bool] = bool) -> str:
    """TeX for the pieces that have some that is `usable`, and the others escaped."""
    return "".join(tex if tex and usable(tex) else escape(plain) for plain, tex in _pieces(text))


def setting(name: str, value: str, brief: bool = True) -> str:
    """Over a panel or a column, some values speak for themselves."""
    is_plain = brief and name.strip() in ("scenario", "study", "measure", "term")
    return value if is_plain else joined(" = ", [name, value])


def either(models: Iterable[str | None]) -> str:
    """The true model, or each of them where the selectors' differ."""
    return " or ".join(dict.fromkeys(filter(None, models)))


def abridged(model: str) -> str:
    """x1+x2+x3+x4 as x1+…+x4."""
    terms = model.split("+")
    if not all(re.fullmatch(r"x\d+", term) for term in terms):
        return model
    runs = ([term for _, term in run] for _, run in groupby(enumerate(terms), lambda pair: int(pair[1][1:]) - pair[0]))
    return "+".join(term for run in runs for term in (run if len(run) < 4 else (run[0], "…", run[-1])))


class Names:
    """Call it with a label, a column's name or a value, for what a reader sees."""

    def __init__(self, criteria: Iterable[Mapping[str, Any]], tex: Mapping[str, str] | None) -> None:
        self.printed: dict[str, str] = {}
        for criterion in criteria:
            name, *options = re.split(r"(?=\()", criterion["label"], maxsplit=1)
            if name == criterion["name"] and name in _CRITERIA:
                self.printed[criterion["label"]] = "".join([_CRITERIA[name], *options])
        self.tex = tex or {}

    @classmethod
    def of(cls, run: Mapping[str, Any]) -> "Names":
        return cls(run["methods"]["criteria"], run["spec"].get("tex"))

    def __call__(self, value: Any) -> str:
        text = label(value)
        plain, tex = self.printed.get(text, text), self.tex.get(text)
        return _from_pieces([(plain, tex)]) if tex else plain

    def settings(self, columns: Mapping[str, Any], brief: bool = True) -> str:
        return joined(", ", (setting(self(name), self(value), brief) for name, value in columns.items()))
