"""Factors and interactions: stepwise search beside R's `step()`, and all subsets resampled and averaged."""

from functools import partial

import numpy as np
import pandas as pd
from harness import SCRATCH, VERSUS, clock, duration, heading, r, row, versus

import mcsel

# rows, numeric regressors, factors of four levels, and the formula
WORK = ((200, 5, 3, "y ~ ."), (500, 4, 3, "y ~ .^2"), (1000, 20, 15, "y ~ ."))
SUBSETS = ((200, 5, 3), (500, 8, 4))
AVERAGE = {"it": {"candidates": {"kind": "regression", "search": "all"}, "average": "aic"}}


def frame(n: int, numeric: int, factors: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x, levels = rng.standard_normal((numeric, n)), rng.choice(list("abcd"), (factors, n))
    y = 0.3 / np.arange(1, numeric + 1) @ x + 0.4 / np.arange(1, factors + 1) @ (levels == "b") + rng.standard_normal(n)
    return pd.DataFrame({"y": y} | {f"v{j}": one for j, one in enumerate([*x, *levels])})


def subsets() -> None:
    heading("All subsets with factors, by AIC", "work", "1,000 bootstrap resamples", "their average on the data")
    for n, numeric, factors in SUBSETS:
        select = partial(mcsel.select, frame(n, numeric, factors), "y")
        resampled = clock(partial(select, search="all", criteria="aic", bootstrap=1000), 3)
        averaged = clock(partial(select, selectors=AVERAGE), 3)
        row(f"{numeric} numbers and {factors} factors, n = {n:,}", duration(resampled), duration(averaged))


def main() -> None:
    heading("Stepwise by AIC with factors, per data set", *VERSUS)
    for n, numeric, factors, formula in WORK:
        (data := frame(n, numeric, factors)).to_csv(SCRATCH / "factors.csv", index=False)

        def search(data: pd.DataFrame = data, formula: str = formula) -> float:
            return mcsel.select(data, formula=formula, stepwise="both", criteria="aic").picks["aic"].details["score"]

        theirs, aic = r("factors.R", SCRATCH / "factors.csv", formula)
        np.testing.assert_allclose(search(), aic, rtol=1e-10)
        versus(
            f"`{formula}`, {numeric} numbers and {factors} factors, n = {n:,}", clock(search, 5), "R `step`", theirs, 10
        )
    subsets()
