"""A table of text, before it takes any format."""

from collections.abc import Iterator
from dataclasses import dataclass

from mcsel.reporting.digits import Entry


@dataclass(frozen=True)
class Grid:
    title: str
    keys: list[str]
    columns: list[str]
    rows: list[tuple[list[str], list[Entry]]]
    note: str = ""
    rivals: str = "in its row"  # where a marked entry's rivals stand
    name: str = ""  # for cross-references
    cell_keys: int = 0  # how many of the first keys say which cell a row is of

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entries in self.rows for entry in entries)


@dataclass(frozen=True)
class Summary:
    name: str
    replications: str
    grids: list[Grid]
    notes: list[str]

    @property
    def title(self) -> str:
        return f"{self.name}: {self.replications} a cell"


def legend(grid: Grid, best: str, tied: str) -> str:
    """How to read a study's grid, in a format that shows the marks as `best` and `tied`."""
    used = {entry.mark for entry in grid.entries()}
    errors = "Monte Carlo standard errors are in parentheses"
    if any(entry.error.startswith(("<", ">")) for entry in grid.entries()):
        errors += "; at a rate of 0 or 1, the far end of Wilson's 95% interval"
    parts = [grid.note, f"{errors}."]
    if "best" in used:
        parts.append(f"{best} marks the best {grid.rivals}.")
    if "tied" in used:
        parts.append(f"{tied} marks those that a paired comparison at 95% can't tell from it.")
    return " ".join(filter(None, parts))
