"""`select`, `regress` and the other commands."""

import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SCRATCH, VERSUS, clock, command, duration, heading, row, verdict, versus
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

import mcsel

COMMANDS = {
    "`select` polynomial 0..10": "select --x a --model polynomial --degree 0..10",
    "`select` all subsets of 4": "select --x a,b,c,d --model regression --search all",
    "`select` AR 0..10": "select --model ar --p 0..10",
    "`select` ARMA 0..2, 0..2": "select --model arma",
    "`regress` OLS": "regress --x a,b,c,d",
    "`regress` ML": "regress --x a,b,c,d --method ml",
}

DGP = {"kind": "regression", "coefficients": [0, 3, 1.5, 0, 0, 2], "regressors": 8, "x": {"toeplitz": "t/10"}}
NESTED = {"n": [20, 40, 80, 160, 320], "dgp": DGP, "candidates": {"kind": "regression"}}
CELLS = NESTED | {"sweep": {"t": "1..5", "snr": "1..8"}, "criteria": ["aic", "aicc", "bic", "hq", "cp", "adj_r2"]}
STEPWISE = {f"at {level}‰": {"stepwise": "backward", "alpha": level / 1000} for level in range(1, 101)}
ESTIMATED = CELLS | {
    "criteria": ["aic", "bic"], "selectors": {"full": {"fixed": "full"}, "at 50‰": STEPWISE["at 50‰"]},
    "baseline": "full", "estimators": ["ols", {"name": "ols", "after": "aic"}], "tests": ["durbin_watson"],
}  # fmt: skip
LARGE_REPORTS = {
    "200 cells and 6 criteria": CELLS,
    "200 sample sizes and 6 criteria": CELLS | {"n": "20..219", "sweep": {"t": [5]}},
    "200 cells with selectors, estimators and a test": ESTIMATED,
    "200 cells with 40 regressors": ESTIMATED | {
        "n": [50, 80, 160, 240, 320], "dgp": DGP | {"regressors": 40}, "selectors": {"full": {"fixed": "full"}},
    },
    "192 cells of seven factors, with horizons": ESTIMATED | {
        "n": [30, 60], "sweep": {"t": [1, 5], "snr": [1, 4], "rho": [0, 0.5], "a": [0, 1], "b": [1, 2]},
        "scenarios": {
            "independent normal errors": {}, "heavy tails $x$": {"errors": {"kind": "t", "df": 3}}, "third": {},
        },
        "dgp": DGP | {"coefficients": [0, "a", "b", 0, 0, 2]}, "tests": ["dw_bounds"], "horizons": "1..3",
        "tex": {"rho": r"$\rho$"}, "replications": 300,
    },
    "100 criteria and 100 selectors": NESTED | {
        "sweep": {"t": [5]}, "criteria": [{"name": "gic", "formula": "a*k - 2*loglik", "a": range(1, 101)}],
        "selectors": STEPWISE,
    },
}  # fmt: skip


def frame(n: int, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.standard_normal((n, 4)), columns=list("abcd"))
    return data.assign(y=lfilter([1, 0.4], [1, -0.6], rng.standard_normal(n)) + 0.1 * data.a)


def statsmodels_grid(y: pd.Series) -> None:
    with warnings.catch_warnings(record=True):
        for p, q in product(range(4), range(4)):
            ARIMA(y, order=(p, 0, q)).fit()


def main() -> None:
    sizes = (1000, 100_000, 1_000_000)
    heading("Own data from CSV, whole commands", "command", *(f"{n:,} rows" for n in sizes), "target at 1,000")
    for n in sizes:
        frame(n).to_csv(SCRATCH / f"{n}.csv", index=False)
    for name, line in COMMANDS.items():
        found = [command(*line.split(), SCRATCH / f"{n}.csv", "--y", "y") for n in (sizes[0], *sizes)][1:]
        row(name, *(f"{duration(seconds)}, {peak:,.0f} MB" for seconds, peak in found), verdict("3 s", found[0][0] < 3))
    heading("In a Python loop, per data set", *VERSUS)
    for n, count in ((100, 10), (600, 4)):
        frames = [frame(n, seed) for seed in range(count)]
        theirs = clock(lambda f=frames: [statsmodels_grid(d.y) for d in f])
        for name, starts in (("", None), (", `starts=0`", 0)):
            select = partial(mcsel.select, y="y", model="arma", p="0..3", q="0..3", starts=starts)
            ours = clock(lambda f=frames, select=select: [select(d).chosen for d in f], 5)
            versus(f"`mcsel.select`, ARMA 0..3, 0..3, n = {n}{name}", ours / count, "statsmodels", theirs / count, 50)
    heading("Other commands", "work", "measured", "target")
    large = frame(100_000).assign(y=np.random.default_rng(1).standard_normal(100_000))
    seconds = clock(lambda: mcsel.regress(large, "y", "a,b,c,d"), 3)
    row(
        "`mcsel.regress` with the exact p-value and bounds, n = 100,000", duration(seconds), verdict("1 s", seconds < 1)
    )
    shipped, reports = Path(__file__).parent.parent / "experiments", {}
    for path in sorted(shipped.glob("*.yaml")):
        mcsel.run(path, SCRATCH / path.stem, quiet=True)
        reports[path.stem] = command("report", SCRATCH / path.stem)[0]
    slowest = max(reports, key=reports.get)
    row(
        f"`mcsel report`, the slowest experiment (`{slowest}`)",
        duration(reports[slowest]),
        verdict("10 s", reports[slowest] < 10),
    )
    spec, out = shipped / "poly_bic.yaml", SCRATCH / "poly_bic"
    for line in (
        ["check", spec], ["show", out], ["replay", out, "--criterion", "bic", "--outcome", "underfit"],
        ["solve", shipped / "ar_order.yaml", "--criterion", "bic", "--success", 0.9],
        ["thresholds", "--n", "20,200,20000", "--m", 5], ["dw-bounds", "--n", 20_000, "--regressors", 3],
    ):  # fmt: skip
        row(f"`mcsel {line[0]}`", duration(command(*line)[0]), "")
    heading("Large reports", "study", "measured", "target")
    for name, large_spec in LARGE_REPORTS.items():
        folder = mcsel.run({"replications": 40} | large_spec, SCRATCH / "large report", quiet=True).folder
        seconds = command("report", folder)[0]
        row(name, duration(seconds), verdict("10 s", seconds < 10))
