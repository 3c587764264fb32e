"""Finished results: opening, showing and reporting them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcsel.config.exceptions import InputError
from mcsel.results.tables import Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Results(Tables):
    """A study's tables, as DataFrames named as their files: `.success`, `.selection`, `.estimates`, ...."""

    def plot(
        self, figure: str | None = None, *, measure: str | Sequence[str] | None = None, x: str | None = None,
        where: Mapping[str, Any] | None = None, size: tuple[float, float] | str | None = None, ax: "Axes | None" = None,
    ) -> Any:  # fmt: skip
        """The Figure of this name or of these measures; without either, a dict of all the report's figures.

        `x` is the column on the x axis, `where` gives columns the values to keep, and `size` is in inches.
        """
        from mcsel.reporting.plot import plot

        return plot(self, figure, measure, x, where, size, ax)

    def __repr__(self) -> str:
        return show(self)

    def _repr_html_(self) -> str:
        return show(self, format="html")


Source = Results | str | os.PathLike[str]


def load(folder: str | os.PathLike[str]) -> Results:
    """Open a results folder."""
    return Results.open(Path(folder))


def _opened(results: Source) -> Results:
    return results if isinstance(results, Results) else load(results)


def show(
    results: Source | Sequence[Source], format: str = "text", *, measure: str | Sequence[str] | None = None,
    transpose: bool = False,
) -> str:  # fmt: skip
    """The main tables, or those of the named measures, as text, markdown, latex, csv or html. A list joins studies."""
    from mcsel.reporting.show import render

    sources = [results] if isinstance(results, Results | str | os.PathLike) else results
    if not sources:
        raise InputError("there are no results to show")
    return render(list(map(_opened, sources)), format, measure, transpose)


def report(results: Source) -> Path:
    """Write report.html and its figures into the results folder, and return the page's path."""
    from mcsel.reporting.report import write_report

    return write_report(_opened(results))
