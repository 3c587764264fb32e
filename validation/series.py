"""VAR orders and unit-root tests beside R's vars and urca, and statsmodels, on the same data sets."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import yaml
from compare import HERE, Comparison, Table, in_r
from statsmodels.tsa.api import VAR, adfuller

from mcsel.study.loading import load_study
from mcsel.study.pipeline import draw, own_problem, simulate

COUNT = 200


def _answers_of_r(task: str, y: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(file := Path(folder) / "y.csv", y.reshape(-1, y.shape[-1]).T, delimiter=",")
        printed = in_r("series.R", task, file)
    return np.array(printed.split(), float).reshape(COUNT, -1).T


def _agreeing(ours: np.ndarray, theirs: np.ndarray) -> Comparison:
    return Comparison(np.isclose(ours, theirs, rtol=1e-8, atol=0).sum(), COUNT, 0)


def var_choices() -> Table:
    spec = yaml.safe_load((HERE.parent / "experiments" / "var_order.yaml").read_text(encoding="utf-8"))
    names, table = {"aic": "aic", "hq": "hqic", "bic": "bic", "fpe": "fpe"}, {}
    for n in (50, 100, 400):
        for peer, lowest in (("`vars`", 1), ("statsmodels", 0)):
            changes = {"n": n, "criteria": list(names), "candidates": {"kind": "var", "p": f"{lowest}..8"}}
            batch = simulate(load_study(spec | changes).cells[0], 0, COUNT)
            y = batch.context.sample.y
            if peer == "statsmodels":
                chosen = [VAR(series.T).select_order(8).selected_orders for series in y]
                theirs = np.array([[one[name] for one in chosen] for name in names.values()])
            else:
                theirs = _answers_of_r("var", y)
            pairs = zip(names, batch.fits, theirs, strict=True)
            table[f"{peer}, n = {n}"] = {name: _agreeing(fit.index + lowest, own) for name, fit, own in pairs}
    return table


def unit_root_statistics() -> Table:
    tests = {
        "ADF, 4 lags": {"name": "adf", "lags": 4},
        "ADF, by AIC as in urca": {"name": "adf", "trend": "linear", "max_lags": 8, "min_lags": 1, "refit": False},
        "KPSS": {"name": "kpss"},
        "KPSS, trend": {"name": "kpss", "trend": "linear"},
        "ADF, by AIC (statsmodels)": {"name": "adf", "max_lags": 8},
    }
    processes = {
        "random walk, n = 30": (30, {"integrated": True}),
        "drift and MA(1) steps, n = 200": (200, {"integrated": True, "mean": 0.5, "ma": -0.6}),
        "AR(2), n = 1,000": (1000, {"ar": [1.2, -0.25], "mean": 100}),
    }
    table = {}
    for row, (n, dgp) in processes.items():
        (cell,) = load_study({"n": n, "dgp": {"kind": "arma"} | dgp, "tests": list(tests.values())}).cells
        problem = own_problem(cell, draw(cell, 0, COUNT))
        urca = _answers_of_r("unit_root", problem.sample.y)
        with warnings.catch_warnings(action="ignore"):
            theirs = [*urca, np.array([adfuller(series, 8)[0] for series in problem.sample.y])]
        ours = [test.details(problem)["statistic"] for test in cell.tests]
        table[row] = dict(zip(tests, map(_agreeing, ours, theirs), strict=True))
    return table
