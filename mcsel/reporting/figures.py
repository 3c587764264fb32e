"""Which figures a study gets, and what goes in each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mcsel.measures.monte_carlo import Z95, wilson
from mcsel.reporting import choices, histograms, positives, theory
from mcsel.reporting.canvas import MOST_PANELS, Chart
from mcsel.reporting.cells import CELL, Record, with_numbers
from mcsel.reporting.curves import APPROXIMATE, KIND, REGION, SKIP, THEORY, TRUE, Curves, Y, banded, chart
from mcsel.reporting.names import joined, label
from mcsel.reporting.quantities import Quantity, described, of_view
from mcsel.reporting.request import Request
from mcsel.reporting.sheets import MEASURE
from mcsel.reporting.theory import Theory
from mcsel.reporting.views import MOST_ALONG, rows_to_show, views
from mcsel.results.tables import Tables
from mcsel.results.views import View

Maker = Callable[[Request], Chart]

_WILSON, _NORMAL = "Wilson 95% intervals", "±1.96 Monte Carlo errors"
_THEORY_POINTS = 8
_UNBEATEN = "chance that no larger model beats the true one"


def _measured(request: Request, frame: pd.DataFrame, one: Quantity) -> pd.DataFrame:
    values = frame[one.column]
    if one.is_rate:
        return banded(frame, values, *wilson(values, one.totals(request.tables, frame)))
    return banded(frame, values, values, Z95 * frame[one.error])


def _rows(request: Request, name: str) -> pd.DataFrame:
    one = request.known[name][0]
    return _measured(request, request.rows(one.table, one.series), one)


def _stacked(by_heading: dict[str, pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat([part.assign(**{MEASURE: heading}) for heading, part in by_heading.items()])
    return frame.sort_values(CELL, kind="stable", ignore_index=True)


def _with_theory(frame: pd.DataFrame, found: list[Theory | None]) -> pd.DataFrame:
    values = [one.value if one else np.nan for one in found]
    return frame.assign(**{THEORY: values, KIND: [one.kind if one else "" for one in found]})


def _theory(tables: Tables, frame: pd.DataFrame, function: Callable[..., Theory | None], *keys: str) -> list[Any]:
    """`function` of each row's cell, its criterion or estimator, and its further `keys`."""
    group = "criteria" if keys[0] == "criterion" else "estimators"
    methods: dict[str, Record] = {method["label"]: method for method in tables.run["methods"][group]}
    rows = zip(*(frame[column].tolist() for column in (CELL, *keys)), strict=True)
    cells = tables.run["cells"]
    return [function(cells[cell], methods[name], *rest) if name in methods else None for cell, name, *rest in rows]


def _if_theory(frame: pd.DataFrame, text: str) -> str:
    return f" {text}" if frame[THEORY].notna().any() else ""


def _with_unbeaten(tables: Tables, frame: pd.DataFrame, x: str) -> pd.DataFrame:
    """It is a smooth function of n that takes long to work out, so along many n its line joins only some."""
    failing = set()
    for part in tables.parts("fits") if "fits" in tables.names else ():
        failing |= set(with_numbers(tables, part[part["failed_rate"] > 0])[CELL])
    sizes = np.unique(frame["n"])
    if x == "n" and len(sizes) > _THEORY_POINTS:
        sizes = sizes[np.rint(np.geomspace(1, len(sizes), _THEORY_POINTS)).astype(int) - 1]
    wanted = frame["n"].isin(sizes)
    rows = frame[wanted & ~frame[CELL].isin(failing)]
    found = _with_theory(rows, _theory(tables, rows, theory.unbeaten, "criterion"))
    return frame.assign(**{THEORY: found[THEORY], KIND: found[KIND].reindex(frame.index, fill_value=""), SKIP: ~wanted})


def _success(request: Request) -> Chart:
    (x, others), frame = request.axes(True), _rows(request, "success_rate")
    frame = _with_unbeaten(request.tables, frame, x)
    caption = "How often each criterion chooses the true model."
    caption += _if_theory(frame, f"Dotted: the {_UNBEATEN}. Success falls short of it only by underfitting.")
    plot = Curves(x, "criterion", "success rate", _UNBEATEN, unit=True)
    return chart(request, "Success", caption, _WILSON, frame, others, plot)


def _misfit(request: Request) -> Chart:
    (x, others), over = request.axes(True), _rows(request, "overfit_rate")
    over = _with_unbeaten(request.tables, over, x)
    over[THEORY] = 1 - over[THEORY]
    frame = _stacked({"underfit": _rows(request, "underfit_rate"), "overfit": over})
    caption = "An overfit strictly contains the true model; any other wrong choice is an underfit."
    beaten = "chance that a larger model beats the true one"
    caption += _if_theory(over, f"Dotted: the {beaten}, which overfitting reaches once underfitting has died out.")
    plot = Curves(x, "criterion", "rate", beaten, unit=True)
    return chart(request, "Underfit and overfit", caption, _WILSON, frame, [MEASURE, *others], plot, 2)


def _efficiency(request: Request) -> Chart:
    (x, others), frame = request.axes(True), _rows(request, "efficiency")
    caption = "The mean of the least loss among the candidates over the chosen model's; 1 is the best."
    plot = Curves(x, "criterion", "efficiency (1 is best)")
    return chart(request, "Prediction efficiency", caption, _NORMAL, frame, others, plot)


def _by_term(request: Request, title: str, caption: str, bands: str, frame: pd.DataFrame, plot: Curves) -> Chart:
    x, others = request.axes(None)
    group = frame["term"].nunique() if frame["truth"].notna().all() else 1  # then each term has a column
    return chart(request, title, caption, bands, frame, ["term", *others], replace(plot, x=x), group)


def _bias(request: Request) -> Chart:
    frame = _rows(request, "estimates.bias")
    frame = _with_theory(frame, _theory(request.tables, frame, theory.bias, "estimator", "term"))
    caption = "The mean estimate less the true value." + _if_theory(frame, "Dotted: −(1 + 3φ)/n.")
    return _by_term(request, "Bias", caption, _NORMAL, frame, Curves("", "estimator", "bias", "theory", {0: ""}))


def _rmse(request: Request) -> Chart:
    frame = _rows(request, "estimates.rmse")
    frame = _with_theory(frame, _theory(request.tables, frame, theory.rmse, "estimator", "term"))
    source = (
        "from the bias −(1 + 3φ)/n and the variance (1 − φ²)/n"
        if APPROXIMATE in set(frame[KIND])
        else "the exact standard deviations of OLS and GLS on a trend, which are unbiased"
    )
    caption = "The root mean squared error." + _if_theory(frame, f"Dotted: {source}.")
    return _by_term(request, "RMSE", caption, _NORMAL, frame, Curves("", "estimator", "RMSE", "theory"))


def _coverage(request: Request) -> Chart:
    frame = _rows(request, "estimates.coverage")
    plot = Curves("", "estimator", "coverage", references=_references(request, request.known["estimates.coverage"][0]))
    return _by_term(request, "Coverage", "How often the interval holds the true value.", _WILSON, frame, plot)


def _power(request: Request) -> Chart:
    (x, others), frame = request.axes(False), _rows(request, "tests.rejection_rate")
    frame = frame.assign(**{REGION: frame["inconclusive_rate"]})
    alphas = [test["alpha"] for test in request.tables.run["methods"]["tests"]]  # one that varies is its formula
    sizes = {alpha: f"nominal size {label(alpha)}" for alpha in alphas if isinstance(alpha, float)}
    caption = "How often each test rejects: its size where its null hypothesis holds, and its power elsewhere."
    if (frame[REGION] > 0).any():
        caption += " The hatched region adds the inconclusive outcomes."
    plot = Curves(x, "test", "rejection rate", references=sizes, unit=True)
    return chart(request, "Size and power", caption, _WILSON, frame, others, plot)


def _forecast(request: Request) -> Chart:
    frame = _rows(request, "forecasts.mse")
    x, others = request.axes(True, "horizon" if frame["horizon"].nunique() > 1 else None)
    frame = _with_theory(frame, _theory(request.tables, frame, theory.forecast_mse, "estimator", "horizon"))
    caption = "The mean squared error of forecasts."
    caption += _if_theory(frame, "Dotted: the same forecast's error with the parameters known.")
    plot = Curves(x, "estimator", "mean squared forecast error", "with the parameters known")
    by = [name for name in dict.fromkeys([*others, "horizon"]) if name != x]
    return chart(request, "Forecast error", caption, _NORMAL, frame, by, plot)


def _references(request: Request, quantity: Quantity) -> dict[float, str]:
    spec = request.tables.run["spec"]
    if quantity.is_relative and "baseline" in spec:
        return {1.0: joined(": ", ["baseline", request.names(spec["baseline"])])}
    return {spec["level"]: f"nominal level {label(spec['level'])}"} if "coverage" in quantity.name else {}


def _of_quantities(quantities: Sequence[Quantity], request: Request) -> tuple[pd.DataFrame, str]:
    """Their rows one below another, with a sentence if some are left out."""
    frames, cut = {}, ""
    for one in quantities:
        if one.table not in frames:
            shown = one.along if one.along not in request.where else None
            frame, cut = rows_to_show(request.tables, one.table, shown, one.column, one.favoured)
            frames[one.table] = request.rows(frame, one.series)
    return _stacked({one.heading: _measured(request, frames[one.table], one) for one in quantities}), cut


def _has_a_panel_by_term(request: Request, quantity: Quantity, frame: pd.DataFrame) -> bool:
    """Estimates of different terms have nothing in common, and many cells would make more panels than the terms do."""
    if quantity.table == "estimates":
        return request.x != "term"
    if quantity.along != "term" or request.x:
        return False
    return len(request.cells) > MOST_PANELS and frame["term"].nunique() <= MOST_ALONG


def _bands_of(quantities: Sequence[Quantity]) -> str:
    if all(one.is_rate for one in quantities):
        return _WILSON
    return f"{_NORMAL}, or for rates {_WILSON}" if any(one.is_rate for one in quantities) else _NORMAL


def measures(quantities: Sequence[Quantity], request: Request) -> Chart:
    """Of measures with the same keys. Along the candidates they share a panel, and otherwise each has its own."""
    first, (title, caption) = quantities[0], described(quantities)
    frame, cut = _of_quantities(quantities, request)
    caption, bands = f"{caption} {cut}".strip(), _bands_of(quantities)

    by_term = _has_a_panel_by_term(request, first, frame)
    along = first.along if first.along and not by_term and frame[first.along].nunique() > 1 else None
    x, others = request.axes(first.table == "success", along)
    if first.along and first.along not in (x, *others):
        others.insert(0, first.along)
    if first.favoured and x == first.along:
        frame[TRUE] = frame[first.favoured].abs() > 0
    elif first.favoured and by_term:
        frame["term"] = frame["term"].mask(frame[first.favoured].abs() > 0, frame["term"] + " (true)")

    if len(quantities) == 1:
        y_label = f"{first.table} rate" if first.name == "rate" else first.heading
        references = _references(request, first)
        plot = Curves(
            x, first.series, y_label, references=references, unit=first.is_rate and not references,
            joined=x == "model", may_be_log=first.best == "min",
        )  # fmt: skip
        return chart(request, title, caption, bands, frame, others, plot)
    if x == "model":
        plot = Curves(x, MEASURE, "squared error", joined=True, may_be_log=True)
        return chart(request, title, caption, bands, frame[frame[Y].notna()], [*others, first.series], plot)
    plot = Curves(x, first.series, "", unit=all(one.is_rate for one in quantities))
    return chart(request, title, caption, bands, frame, [MEASURE, *others], plot, len(quantities))


def _of_view(view: View, request: Request) -> Chart:
    return measures([replace(one, view=view) for one in of_view(request.tables, view)], request)


def makers(tables: Tables, further: bool = False) -> dict[str, tuple[str, Maker]]:
    """By name, each figure's table and its maker. The `further` ones are drawn only when asked for."""
    viewed = {view.name: (view.table, partial(_of_view, view)) for view in views(tables, further)}
    found: dict[str, tuple[str, Maker]] = {
        "success": ("success", _success),
        "selection": ("selection", choices.chart),
        "misfit": ("success", _misfit),
        "efficiency": ("prediction", _efficiency),
        **({"positives": ("support", positives.chart)} if "support" in viewed else {}),
        **viewed,
        "bias": ("estimates", _bias),
        "rmse": ("estimates", _rmse),
        "coverage": ("estimates", _coverage),
        "histograms": ("histograms", histograms.chart),
        "power": ("tests", _power),
        "forecast": ("forecasts", _forecast),
    }
    return {name: (table, maker) for name, (table, maker) in found.items() if table in tables.names}
