"""Searches among GLMs beside R's on the same data sets, and the rate of separation beside an exact count."""

import tempfile
from math import comb, sqrt
from pathlib import Path

import numpy as np
import pandas as pd
from compare import Comparison, Table, in_r, simulate

from mcsel.core.sample import Sample
from mcsel.study import pipeline
from mcsel.study.loading import load_study

COUNT = 100
OUTCOMES = {  # the family, n and the intercept
    "binary, n = 200": ("binomial", 200, 0),
    "5% events, n = 200": ("binomial", 200, -4),
    "counts, n = 100": ("poisson", 100, 0),
    "counts near a million": ("poisson", 100, 14),
}
SELECTORS = {
    **{direction: {"stepwise": direction, "criterion": "aic"} for direction in ("backward", "forward", "both")},
    "all subsets": {"criterion": "aic"},
    "Firth": {"fixed": "full", "candidates": {"kind": "regression", "firth": True}},
}


def _answers_of_r(family: str, sample: Sample) -> np.ndarray:
    """By data set: each search's AIC, and then the deviance and the sum of the coefficients of Firth's fit."""
    table = pd.DataFrame(sample.x.mT.reshape(sample.y.size, -1)).add_prefix("x")
    table.insert(0, "y", sample.y.ravel())
    table.insert(0, "set", np.arange(sample.count).repeat(sample.n))
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(file := Path(folder) / "sets.csv", index=False)
        printed = in_r("glm.R", family, file)
    return np.array(printed.split(), float).reshape(sample.count, -1).T


def glm_searches() -> Table:
    table = {}
    for name, (family, n, intercept) in OUTCOMES.items():
        dgp = {
            "kind": "regression",
            "family": family,
            "coefficients": [intercept, 1, 0.5, 0, 0, 0.3, 0],
            "x": {"toeplitz": 0.5},
        }
        (cell,) = load_study({"n": n, "dgp": dgp, "selectors": SELECTORS}).cells
        batch = pipeline.simulate(cell, 0, COUNT)
        sample, firth = batch.context.sample, batch.fits[-1]
        ours = [
            selector.score(batch.context, fit) for selector, fit in zip(cell.selectors[:-1], batch.fits, strict=False)
        ]
        ours += [firth.likelihood.deviance(sample.y, firth.mean(sample)), firth.coefficients.sum(axis=1)]
        agreeing = np.isclose(ours, _answers_of_r(family, sample), rtol=1e-6, atol=1e-6)
        counts = [*agreeing[:-2].sum(axis=1), agreeing[-2:].all(axis=0).sum()]
        table[name] = {label: Comparison(count, COUNT, 0) for label, count in zip(SELECTORS, counts, strict=True)}
    return table


def separation() -> Table:
    replications, table = 100_000, {}
    for n in (8, 12, 20):
        dgp = {"kind": "regression", "family": "binomial", "coefficients": [0], "regressors": 5}
        fits = simulate(n=n, replications=replications, dgp=dgp, candidates={"kind": "regression"}, criteria="aic").fits
        table[f"n = {n}"] = {}
        for p in (2, 3, 4, 5):
            exact = 2 * sum(comb(n - 1, k) for k in range(p + 1)) / 2**n
            error = sqrt(exact * (1 - exact) / replications)
            table[f"n = {n}"][f"{p} regressors"] = Comparison(fits.boundary_rate[p], exact, error)
    return table
