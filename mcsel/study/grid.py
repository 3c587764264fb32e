"""Crossing the scenarios, the sweep and n into cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from mcsel.config.exceptions import KeyedError, suggestion
from mcsel.config.fields import Scope, keyword
from mcsel.config.section import at, look_up, named
from mcsel.processes import PROCESSES
from mcsel.study.cell import Cell, title
from mcsel.study.outline import Outline, sample_sizes
from mcsel.study.parts import METHOD_KINDS, read_cell
from mcsel.study.sweep import Point, column, read_scenarios, read_sweep
from mcsel.study.yaml_reader import Place

MAX_CELLS = 20_000

Crossing = dict[str, Point]  # one point of each swept name
CellAt = Callable[[int], Cell]  # the cell of one scenario and sweep point, at any n


class _Scenario(NamedTuple):
    name: str
    dgp: dict[str, Any]
    changed: set[str]  # the fields in which it differs from the spec's dgp
    settable: set[str]  # the fields that a sweep can set


def _words(value: Any) -> set[str]:
    """The words in the text of a raw value, at any depth."""
    if isinstance(value, Mapping):
        ranges = [key for key in value if ".." in str(key)]  # of regressors, as in 1..s
        return _words([*ranges, *value.values()])
    if isinstance(value, list | tuple):
        return set().union(*map(_words, value))
    return set(re.findall(r"\w+", value)) if isinstance(value, str) else set()


def _lone_words(value: Any) -> set[str]:
    """The words that stand alone as a key's value, at any depth, other than as a `kind`."""
    if not isinstance(value, Mapping):
        return set()
    found = set()
    for key, item in value.items():
        if keyword(key) != "kind":
            found |= {item.strip()} if isinstance(item, str) else _lone_words(item)
    return found


def _scenarios(outline: Outline, scope: Scope) -> Iterator[_Scenario]:
    with at("scenarios"):
        scenarios = read_scenarios(outline.scenarios)
    with at("dgp"):
        base = named(outline.dgp, "kind")
    words = {word.lower() for word in _words([base, scenarios])}
    for name, raw in scenarios.items():
        with at("scenarios", name):
            changes = named(raw, "kind")
        with at("scenarios", name) if "kind" in changes else at("dgp"):
            kind = look_up(PROCESSES, base | changes, "kind")
        with at("scenarios", name):
            changes = kind.tidy(changes)
        with at("dgp"):
            dgp = kind.tidy(base) | changes
            settable = kind.settable(dgp, scope) - (kind.variables_first(dgp) & words)
        yield _Scenario(name, dgp, set(changes), settable)


def _settable(scenarios: list[_Scenario]) -> set[str]:
    return set().union(*(scenario.settable for scenario in scenarios))


def _refuse_unused(sweep: Iterable[str], used: set[str], fields: set[str]) -> None:
    for name in sweep:
        if name not in used:
            problem = f"this name is never used. Write it where its value belongs, as in `{name}: {name}`"
            hint = f"to sweep a field of dgp, {suggestion(name, sorted(fields))}"
            raise KeyedError(f"{problem}; or {hint}", "sweep", name)


def _refuse_too_many(cells: int, sweep: Mapping[str, Any]) -> None:
    if cells > MAX_CELLS:
        raise KeyedError(f"this makes {cells:,} cells, and the limit is {MAX_CELLS:,}", "sweep" if sweep else "n")


def _swept_fields(outline: Outline, scenario: _Scenario, sweep: Iterable[str]) -> list[str]:
    """A field that is a formula in its own name, as in rho: "rho/sqrt(n)", takes the point as a variable instead."""
    fields = [name for name in sweep if name in scenario.settable and name not in _words(scenario.dgp.get(name))]
    if undone := sorted(scenario.changed.intersection(fields)):
        problem = "the sweep sets this field too, which would undo the scenario"
        raise KeyedError(problem, "scenarios", scenario.name, undone[0])
    as_values = _lone_words(scenario.dgp) | _lone_words(outline.candidates) | _lone_words(outline.selectors)
    if ambiguous := sorted(as_values.intersection(fields)):
        name = ambiguous[0]
        problem = f"this is another key's value, but it also sets dgp.{name}; rename it, or if both are meant"
        raise KeyedError(f"{problem} write `{name}: {name}` in dgp", "sweep", name)
    return fields


def _values(crossing: Crossing) -> dict[str, Any]:
    return {name: point.value for name, point in crossing.items()}


def _crossings(sweep: dict[str, list[Any]]) -> Iterator[Crossing]:
    axes = [list(map(Point, points, column(points), range(len(points)))) for points in sweep.values()]
    for points in product(*axes):
        yield dict(zip(sweep, points, strict=True))


def _with_sizes(
    outline: Outline, sweep: dict[str, list[Any]], scenarios: int, scope: Scope
) -> list[tuple[Crossing, int]]:
    """Each crossing with each of its n, which may be formulas in the swept names."""
    written = outline.n[0] if len(outline.n) == 1 else outline.n
    found: list[tuple[Crossing, int]] = []
    for crossing in _crossings(sweep):
        with at("n"):
            found += [(crossing, n) for n in sample_sizes(written, replace(scope, variables=_values(crossing)))]
        _refuse_too_many(scenarios * len(found), sweep)
    return found


def _where_written(place: Place, scenario: _Scenario, crossing: Crossing, swept: list[str]) -> Place:
    """A bad field of a cell's dgp may have come from the sweep or the scenario."""
    field = str(place[1]) if len(place) > 1 and place[0] == "dgp" else ""
    if field in swept:
        return ("sweep", field, crossing[field].place, *place[2:])
    if field in scenario.changed:
        return ("scenarios", scenario.name, *place[1:])
    return place


def _columns(scenario: _Scenario, crossing: Crossing, n: int) -> dict[str, Any]:
    columns = {"scenario": scenario.name} if scenario.name else {}
    return columns | {name: point.shown for name, point in crossing.items()} | {"n": n}


def _cell(outline: Outline, scope: Scope, scenario: _Scenario, swept: list[str], crossing: Crossing, n: int) -> Cell:
    dgp = scenario.dgp | {name: crossing[name].value for name in swept}
    own = replace(scope, variables=_values(crossing) | {"n": n})
    return read_cell(outline, dgp, _columns(scenario, crossing, n), own)


def cells_of(outline: Outline, folder: Path) -> tuple[Cell, ...]:
    scope = Scope(folder=folder)
    scenarios = list(_scenarios(outline, scope))
    fields = _settable(scenarios)
    with at("sweep"):
        sweep = read_sweep(outline.sweep, fields)
    # These two are refused at once, before thousands of cells are built, and again when they are known exactly.
    _refuse_too_many(len(scenarios) * prod(map(len, sweep.values())) * len(outline.n), sweep)
    parts = [getattr(outline, key) for key in ("n", "dgp", "scenarios", "candidates", "selectors", *METHOD_KINDS)]
    _refuse_unused(sweep, fields | _words(parts), fields)

    crossings = _with_sizes(outline, sweep, len(scenarios), scope)
    cells: list[Cell] = []
    for scenario in scenarios:
        swept = _swept_fields(outline, scenario, sweep)
        scope.used |= set(swept)
        for crossing, n in crossings:
            try:
                cells.append(_cell(outline, scope, scenario, swept, crossing, n))
            except KeyedError as error:
                message = f"{error} (at {title(_columns(scenario, crossing, n))})" if cells else str(error)
                raise KeyedError(message, *_where_written(error.path, scenario, crossing, swept)) from None
    _refuse_unused(sweep, scope.used, fields)
    return tuple(cells)


def cells_at_any_n(outline: Outline, folder: Path) -> Iterator[CellAt]:
    """One for each scenario and sweep point, of an outline whose sweep is known to be valid."""
    scope = Scope(folder=folder)
    scenarios = list(_scenarios(outline, scope))
    sweep = read_sweep(outline.sweep, _settable(scenarios))
    for scenario in scenarios:
        swept = _swept_fields(outline, scenario, sweep)
        for crossing in _crossings(sweep):
            yield partial(_cell, outline, scope, scenario, swept, crossing)
