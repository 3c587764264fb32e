"""Forecasts from a chosen model, beside independent simulations in R (forecasts.R)."""

import math

import pandas as pd
from compare import HERE, Comparison, Table, rates, simulate

COUNT = 20_000
MIXED = {"kind": "arma", "ar": 0.6, "ma": 0.4}
STUDIES = {  # the name in forecasts.csv: the row's title, n, the process, the selector
    "burg": (
        "AR(2), `ar.burg` to order 20",
        23,
        {"kind": "arma", "ar": [0.99, -0.8]},
        {"candidates": {"kind": "ar", "p": "0..20", "method": "burg", "mean": False}, "criterion": "aic"},
    ),
    "arma": (
        "ARMA(1,1), `arima`, p and q 0..2",
        100,
        MIXED,
        {"candidates": {"kind": "arma", "p": "0..2", "q": "0..2"}, "criterion": "aic"},
    ),
    "auto": ("ARIMA(1,1,1), `auto.arima`", 100, MIXED | {"kind": "arima", "d": 1}, {"auto_arima": {}}),
}


def chosen_forecasts() -> Table:
    table = {}
    for study, in_r in pd.read_csv(HERE / "forecasts.csv").groupby("study", sort=False):
        name, n, dgp, selector = STUDIES[study]
        found = simulate(n=n, replications=COUNT, dgp=dgp, selectors={"it": selector}, horizons=list(in_r.horizon))
        for ours, theirs in zip(found.horizons.itertuples(), in_r.itertuples(), strict=True):
            table[f"{name}, n = {n}, horizon {ours.horizon}"] = {
                "mean squared error": Comparison(ours.mse, theirs.mse, math.hypot(ours.mse_mcse, theirs.mse_mcse)),
                "coverage": rates(ours.coverage, COUNT, theirs.coverage, theirs.replications),
            }
    return table
