"""Waiting: whole commands, with the kernels compiled and without."""

from pathlib import Path
from statistics import median

import yaml
from harness import SCRATCH, command, duration, heading, limit, row, run_command, verdict

EXPERIMENTS = Path(__file__).parent.parent / "experiments"
FIRST_RUNS = ("r_study", "arma_orders", "gls_family", "subset_or_lasso", "events_per_variable", "airline", "var_order")
MOST_COMPILING = 20  # seconds

EVERY_LINEAR_METHOD = {
    "n": 60,
    "dgp": {"kind": "regression", "coefficients": [0, 3, 1.5, 0, 0, 2], "x": {"toeplitz": 0.5}, "rho": 0.3},
    "selectors": {
        "subsets": {"criterion": "bic"},
        "nested": {"candidates": {"kind": "regression"}, "criterion": "cv"},
        "forward": {"candidates": {"kind": "regression", "search": "forward"}, "criterion": "cv"},
        "stepwise": {"stepwise": "both", "criterion": "aic"},
        "relaxed": {"candidates": {"kind": "lasso", "relax": [0, 1]}, "criterion": "cv"},
        "scad": {"candidates": {"kind": "scad"}, "criterion": "bic"},
        "ridge": {"candidates": {"kind": "ridge"}, "criterion": "gcv"},
        "averaged": {"average": "aic"},
    },
    "estimators": ["ols", "prais_winsten", "ml"],
    "tests": ["durbin_watson"],
}
SERIES_SELECTORS = {
    "ar": {"candidates": {"kind": "ar", "p": "0..4"}, "criterion": "cv"},
    "burg": {"candidates": {"kind": "ar", "p": "0..4", "method": "burg"}, "criterion": "bic"},
    "lags": {"candidates": {"kind": "ar", "p": 6, "search": "all"}, "criterion": "cv"},
    "arma": {"candidates": {"kind": "arma", "p": "0..2", "q": "0..1"}, "criterion": "bic"},
    "arima": {"candidates": {"kind": "arima", "p": "0..1", "d": "adf"}, "criterion": "aicc"},
    "automatic": {"auto_arima": {"period": 4}},
}
EVERY_SERIES_METHOD = {
    "n": 60,
    "dgp": {"kind": "arma", "ar": [0.5, 0.2]},
    "selectors": SERIES_SELECTORS,
    "estimators": ["ols", "ml"],
    "tests": ["adf", "kpss", "ljung_box"],
    "horizons": [1, 2],
}
EVERY_GLM_METHOD = {
    "n": 80,
    "dgp": {"kind": "regression", "family": "binomial", "coefficients": [0, 1, 0.5, 0, 0, 0.3], "x": {"toeplitz": 0.5}},
    "selectors": EVERY_LINEAR_METHOD["selectors"] | {"ridge": {"candidates": {"kind": "ridge"}, "criterion": "aic"}},
    "estimators": ["ml"],
}
# With 24 regressors, all subsets are searched by branch and bound. They are too many to average over.
BEYOND_8 = [f"x{j}" for j in range(9, 25)]
LINEAR_AND_SERIES = EVERY_LINEAR_METHOD | {
    "dgp": EVERY_LINEAR_METHOD["dgp"] | {"regressors": 24},
    "selectors": EVERY_LINEAR_METHOD["selectors"]
    | {"averaged": {"candidates": {"kind": "regression", "search": "all", "always": BEYOND_8}, "average": "aic"}}
    | SERIES_SELECTORS,
    "tests": ["durbin_watson", "adf", "ljung_box"],
    "horizons": [1, 2],
}
CROWDED = {
    "8 linear selectors, 3 estimators and a test": EVERY_LINEAR_METHOD,
    "8 logistic selectors and an estimator": EVERY_GLM_METHOD,
    "6 series selectors, 2 estimators, 3 tests and forecasts": EVERY_SERIES_METHOD,
    "14 linear and series selectors, 3 estimators, 3 tests and forecasts": LINEAR_AND_SERIES,
}


def main() -> None:
    heading("Start-up, whole commands", "work", "measured", "target")
    limit("`mcsel --help`", median(command("--help")[0] for _ in range(5)), 0.5)
    arguments = "run", EXPERIMENTS / "poly_bic.yaml", "--fresh", "--out", SCRATCH / "out"
    row("`mcsel run experiments/poly_bic.yaml`", duration(median(command(*arguments)[0] for _ in range(3))), "")

    heading("Whole commands of 8 replications", "study", "compiled", "compiling first", "target")
    studies = {f"`{name}`": yaml.safe_load((EXPERIMENTS / f"{name}.yaml").read_text()) for name in FIRST_RUNS}
    for place, (name, spec) in enumerate((studies | CROWDED).items()):
        first, again = (run_command(spec, 8, XDG_CACHE_HOME=str(SCRATCH / f"cache {place}"))[0] for _ in range(2))
        row(name, duration(again), duration(first), verdict(f"{MOST_COMPILING} s more", first - again < MOST_COMPILING))
