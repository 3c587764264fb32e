"""Every part in turn, small and large, ranked by its cost over drawing its normals."""

from harness import drawing, duration, heading, per_replication, ratio, row, run_command
from parts import designs, many_regressors, selectors, short_forms

SIZES = (20, 200, 20_000)
REGRESSORS, THEIR_N = (10, 100, 1000), 250
SECONDS = 0.25  # of work in each run


def timed(specs: list[tuple[dict, int]]) -> tuple[float, list[str]]:
    """The worst ratio to drawing, and a row's entries. The commands do `SECONDS` of the smallest and the largest."""
    times = [per_replication(spec, SECONDS, 1) for spec, _ in specs]
    ratios = [time / drawing(spec["n"] * normals) for time, (spec, normals) in zip(times, specs, strict=True)]
    commands = [run_command(specs[i][0], max(round(SECONDS / times[i]), 8), "--workers", 1)[0] for i in (0, -1)]
    entries = [f"{duration(time)} ({ratio(round(over, 1))})" for time, over in zip(times, ratios, strict=True)]
    return max(ratios), [*entries, ", ".join(f"{seconds:.1f}" for seconds in commands)]


def table(title: str, columns: list[str], parts: dict[str, list[tuple[dict, int]]]) -> None:
    found = {name: timed(specs) for name, specs in parts.items()}
    heading(title, "part", *columns, "whole commands (s)")
    for name in sorted(found, key=lambda name: -found[name][0]):
        row(name, *found[name][1])


def main() -> None:
    parts = short_forms() | selectors() | designs()
    by_n = {name: [(spec | {"n": n}, normals) for n in SIZES] for name, (spec, normals) in parts.items()}
    table("Every part, per replication on one core", [f"n = {n:,}" for n in SIZES], by_n)
    by_count: dict[str, list[tuple[dict, int]]] = {}
    for count in REGRESSORS:
        for name, (spec, normals) in many_regressors(count).items():
            by_count.setdefault(name, []).append((spec | {"n": THEIR_N}, normals))
    table(f"Many regressors, at n = {THEIR_N}", [f"p = {count:,}" for count in REGRESSORS], by_count)
