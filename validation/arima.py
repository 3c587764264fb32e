"""ARIMA fits and auto_arima beside R's arima and auto.arima, on the same series."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from compare import Comparison, Table, in_r

from mcsel.core.arima import Model
from mcsel.core.sample import Sample
from mcsel.selectors.auto_arima import LEAST_ROOT
from mcsel.study.loading import load_study
from mcsel.study.pipeline import analyse, draw

SIZES = (50, 80, 100, 144, 200)
EACH = 2  # series of each process and size
NEAR_TIE = 0.05  # in AICc
PROCESSES = [
    {"constant": 1},
    {"ar": 0.6, "constant": 5},
    {"ar": 0.9},
    {"ma": 0.5},
    {"ar": [0.5, -0.3], "ma": 0.4},
    {"d": 1},
    {"d": 1, "ma": -0.5, "constant": 0.3},
    {"ar": 0.6, "d": 1, "ma": 0.4},
    {"ar": [0.4, 0.3], "d": 1},
    {"d": 2, "ma": -0.6},
    {"d": 1, "ma": -0.4, "seasonal": {"period": 4, "d": 1, "ma": -0.6}},
    {"ar": 0.5, "constant": 2, "seasonal": {"period": 4, "ar": 0.5}},
    {"ar": 0.5, "constant": 0.5, "seasonal": {"period": 4, "d": 1, "ma": -0.4}},
    {"d": 1, "ma": 0.4, "seasonal": {"period": 4, "ar": 0.4}},
    {"ar": 0.5, "seasonal": {"period": 7, "d": 1, "ma": -0.5}},
    {"ma": 0.5, "constant": 3, "seasonal": {"period": 7, "ar": 0.6}},
    {"d": 1, "ma": -0.4, "seasonal": {"period": 12, "d": 1, "ma": -0.6}},
    {"ar": 0.6, "seasonal": {"period": 12, "ar": 0.5}},
    {"ar": 0.4, "constant": 0.4, "seasonal": {"period": 12, "d": 1, "ma": -0.3}},
    {"d": 1, "ma": -0.3, "seasonal": {"period": 12, "ma": 0.5}},
]


def _fit(y: np.ndarray, selector: dict):
    (cell,) = load_study({"n": len(y), "dgp": {"kind": "arima"}, "selectors": {"it": selector}}).cells
    return analyse(cell, Sample(y[None], np.empty((1, 0, len(y))))).fits[0]


def _model(fit) -> Model:
    return Model.of(fit.structures.terms_of(fit.index[0]))


def air_passengers() -> Table:
    r = json.loads(in_r("arima.R", "air"))
    y = np.array(r["y"])
    automatic, ma = _fit(y, {"auto_arima": {"period": 12}}), _fit(np.diff(y), {"fixed": "arima(0,0,2)+c"})
    airline = _fit(y, {"fixed": "arima(0,1,1)(0,1,1)[12]"})
    ours = [*airline.coefficients[0, [1, 2]], airline.path.innovation_variance(airline.step)[0]]
    ours += [fit.path.loglik[0, fit.step[0]] for fit in (airline, ma)]
    names = "ma1", "sma12", "variance", "log likelihood", "MA(2) of the differences, log likelihood"
    rows = {
        name: Comparison(float(f"{own:.4g}"), float(f"{theirs:.4g}"), 0)
        for name, own, theirs in zip(names, ours, [*r["airline"], r["ma"]], strict=True)
    }
    found = (int(label == "arima(0,1,1)(0,1,1)[12]") for label in (_model(automatic).label, r["model"]))
    rows["the automatic procedure finds the airline model"] = Comparison(*found, 0)
    return {name: {"to four digits": entry} for name, entry in rows.items()}


@np.errstate(all="ignore")
def _cause(fit, trace: list[str]) -> str:
    """Why the searches part, at the first model in R's trace that is a new best for only one of them."""
    our_best = their_best = np.inf
    for line in trace:
        label = re.sub(r"with (drift|non-zero mean)", "+c", line.split(":")[0]).replace("with zero mean", "")
        model = Model.read(label.lower().replace(" ", ""))
        model = model._replace(orders=model.orders._replace(period=fit.path.differencing.period))
        own, theirs = fit.path.fitted(model, np.zeros(1, int))[0], float(line.split(":")[1])
        ours = _aicc(own) if own.roots_beyond(LEAST_ROOT)[0] else np.inf
        if (ours < our_best) != (theirs < their_best):
            if np.isinf(ours) or np.isinf(theirs):
                return "mcsel rejects a fit that R keeps" if np.isinf(ours) else "R rejects a fit that mcsel keeps"
            gap = max(ours - theirs, our_best - their_best, key=abs)
            return "a near tie" if abs(gap) < NEAR_TIE else f"{'mcsel' if gap < 0 else 'R'} finds a higher peak"
        our_best, their_best = min(our_best, ours), min(their_best, theirs)
    return "another cause"


def _aicc(fit) -> float:
    k = fit.orders.size + fit.start.constant + 1
    return -2 * fit.loglik[0] + 2 * k * fit.n / (fit.n - k - 1)


def auto_arima_choices() -> Table:
    series = []
    for seed, dgp in enumerate(PROCESSES):
        cells = load_study({"seed": seed, "n": SIZES, "dgp": {"kind": "arima"} | dgp, "tests": "kpss"}).cells
        series += [(dgp.get("seasonal", {}).get("period", 1), y) for cell in cells for y in draw(cell, 0, EACH).y]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "series.txt"
        file.write_text("".join(f"{period} {' '.join(map(str, y))}\n" for period, y in series))
        answers = json.loads(in_r("arima.R", "auto", file))
    agree, totals, causes = Counter(), Counter(), Counter()
    for (period, y), r in zip(series, answers, strict=True):
        fit = _fit(y, {"auto_arima": {"period": period}})
        ours, theirs = _model(fit), Model.read(r["model"])
        for row in ("no seasons" if period == 1 else f"period {period}", "all"):
            totals[row] += 1
            agree[row, "both differences"] += ours.differences == theirs.differences
            agree[row, "the whole model"] += ours == theirs
        if ours != theirs:
            causes[_cause(fit, r["trace"])] += 1
    print("Where the searches part:", dict(causes))
    columns, rows = ("both differences", "the whole model"), sorted(totals, key="all".__eq__)
    return {row: {column: Comparison(agree[row, column], totals[row], 0) for column in columns} for row in rows}
