"""Run the shipped experiments, and remake README.md and figures/ here: python results/remake.py [NAME ...]"""

import re
import sys
from functools import partial
from pathlib import Path

from findings import FINDINGS

import mcsel

HERE = Path(__file__).parent
MAIN_JOB = "poly_bic"
OPENING = """# The shipped experiments

Each section gives an experiment's question, its main figure and its finding. `mcsel new NAME` copies its spec to run
or edit, and `mcsel report` gives all its figures and Monte Carlo errors. `./with-env python results/remake.py` runs
them all, and remakes this page.
"""


def number(results: mcsel.Results, table: str = "success", column: str = "success_rate", **where: object) -> str:
    """That of the one row which `where` picks. It has two decimals, or two digits if it is small and isn't a rate."""
    rows = results.table(table)
    value = rows.loc[(rows[list(where)] == list(where.values())).all(axis=1), column].item()
    return f"{value:.2f}" if abs(value) >= 0.095 or column.endswith("rate") else f"{value:.2g}"


def section(spec: Path) -> str:
    name = spec.stem
    figure, finding = FINDINGS[name]
    results = mcsel.run(spec, HERE / name, quiet=True)
    results.plot(figure).savefig(HERE / "figures" / f"{name}.png", dpi=100)
    question = results.run["spec"]["question"]
    text = " ".join(finding(partial(number, results)).split())
    return f"## {name}\n\n**{question}**\n\n![The {figure} figure](figures/{name}.png)\n\n{text}\n"


def main(wanted: list[str]) -> None:
    """The sections of experiments that aren't wanted stay as they are."""
    specs = {path.stem: path for path in (HERE.parent / "experiments").glob("*.yaml")}
    page = HERE / "README.md"
    _, *earlier = re.split(r"(?m)^(?=## )", page.read_text(encoding="utf-8"))
    sections = {text.split()[1]: text.strip() + "\n" for text in earlier}
    sections |= {name: section(specs[name]) for name in wanted or specs}
    order = sorted(specs, key=lambda name: (name != MAIN_JOB, name))
    page.write_text("\n".join([OPENING, *(sections[name] for name in order)]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
