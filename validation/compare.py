"""Ours beside theirs, with the difference in Monte Carlo errors."""

import math
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mcsel

HERE = Path(__file__).parent
NOTABLE, BOLD = 2, 3  # Monte Carlo errors
LEAST_SUMMARISED = 11  # entries


class Unavailable(Exception):
    """A check needs an R package or a data set that isn't here."""


@dataclass(frozen=True)
class Comparison:
    ours: float
    theirs: float
    error: float  # of the difference; 0 where the two should be equal

    @property
    def z(self) -> float:
        gap = self.ours - self.theirs
        if self.error:
            return gap / self.error
        return math.copysign(math.inf, gap) if gap else 0.0

    def __str__(self) -> str:
        exact = "equal" if self.ours == self.theirs else "differs"
        verdict = f"{self.z:+.1f}" if self.error else exact
        if abs(self.z) > BOLD:
            verdict = f"**{verdict}**"
        return f"{self.ours:.4g} / {self.theirs:.4g} ({verdict})"


Table = dict[str, dict[str, Comparison]]  # by row, then by column


def rates(ours: float, count: int, theirs: float, their_count: int) -> Comparison:
    pooled = (ours * count + theirs * their_count) / (count + their_count)
    return Comparison(ours, theirs, math.sqrt(pooled * (1 - pooled) * (1 / count + 1 / their_count)))


def simulate(**spec: object) -> mcsel.Results:
    with tempfile.TemporaryDirectory() as folder:
        return mcsel.run({"seed": 2027} | spec, folder, quiet=True)


def in_r(script: str, *arguments: object) -> str:
    """What one of the R scripts here prints."""
    done = subprocess.run(["Rscript", HERE / script, *arguments], capture_output=True, text=True)
    if done.returncode:
        problem = Unavailable if "there is no package" in done.stderr else RuntimeError
        raise problem(f"{script}: {done.stderr.strip()}")
    return done.stdout


def markdown(table: Table) -> str:
    """A large table of simulated values ends with a count of its notable differences."""
    columns = list(next(iter(table.values())))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(str(row[column]) for column in columns)] for name, row in table.items()]
    text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    entries = [entry for row in table.values() for entry in row.values()]
    if len(entries) < LEAST_SUMMARISED or not any(entry.error for entry in entries):
        return text
    notable, bold = (sum(abs(entry.z) > limit for entry in entries) for limit in (NOTABLE, BOLD))
    return f"{text}\n\nOf {len(entries)} differences, {notable} exceed {NOTABLE} errors and {bold} exceed {BOLD}."
