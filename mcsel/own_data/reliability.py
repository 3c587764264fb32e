"""If a chosen model were true, how often would its selector find it in data like these?"""

from dataclasses import replace
from pathlib import Path

from mcsel.engine.runs import tallies
from mcsel.own_data.saved_spec import save_spec
from mcsel.own_data.scenarios import Scenario, scenarios_of
from mcsel.own_data.selection import Selection
from mcsel.processes.regressors import DesignFile
from mcsel.study.cell import Cell
from mcsel.study.loading import load_study
from mcsel.study.pipeline import summarise

_RATES = ("success_rate", "mcse", "underfit_rate", "overfit_rate")
_SAVED_REPLICATIONS = 10_000


def _cell(scenario: Scenario, seed: int) -> Cell:
    dgp, sample = scenario.dgp, scenario.sample
    if not scenario.choosers[0].candidates.series:
        dgp = dgp | {"x": {"file": DesignFile.of("the data", sample.x[0])}}
    selectors = {selector.label: selector for selector in scenario.choosers}
    (cell,) = load_study({"seed": seed, "replications": 1, "n": sample.n, "dgp": dgp, "selectors": selectors}).cells
    return replace(cell, asked=frozenset())


def add_reliability(
    selection: Selection, replications: int | None, seed: int, workers: int | None, save: Path | None
) -> None:
    """Simulate unless `replications` is None, and keep the study as a spec if `save` names one."""
    scenarios = scenarios_of(selection)
    cells = [_cell(scenario, seed) for scenario in scenarios]
    if scenarios and save is not None:
        save_spec(selection, scenarios, {"seed": seed, "replications": replications or _SAVED_REPLICATIONS}, save)
    if not scenarios or replications is None:
        return
    rows = {}
    for scenario, cell, tally in zip(scenarios, cells, tallies(cells, replications, workers), strict=True):
        table = dict(summarise(cell, tally))["success"]
        for place, label in enumerate(cell.labels):
            rates = {key: float(table[key][place]) for key in _RATES}
            rows[label] = {"criterion": label, "model": scenario.model, "replications": replications, **rates}
    selection.reliability = [rows[label] for label in selection.picks if label in rows]
