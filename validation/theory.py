"""Exact and limiting theory, computed without mcsel."""

import numpy as np
from compare import Comparison, Table, rates, simulate
from scipy import linalg, stats


def f_law() -> Table:
    n, m = 25, 7
    thresholds = {
        "adj_r2": 1,
        "aic": np.expm1(2 / n) * (n - m),
        "pc": 2 * n / (n + m - 1),
        "hq": np.expm1(2 * np.log(np.log(n)) / n) * (n - m),
        "cp": 2,
        "sp": 2 + 2 / (n - m - 1),
        "bic": (n ** (1 / n) - 1) * (n - m),
    }
    dgp = {"kind": "regression", "coefficients": [1] * 6 + [0]}
    candidates = {"kind": "regression", "always": ["x1", "x2", "x3", "x4", "x5"]}
    found = simulate(n=n, replications=10**6, dgp=dgp, candidates=candidates, criteria=list(thresholds)).success
    return {
        row.criterion: {
            "overfit rate": Comparison(row.overfit_rate, stats.f.sf(thresholds[row.criterion], 1, n - m), row.mcse)
        }
        for row in found.itertuples()
    }


def beta_law() -> Table:
    """From the true model on, each rss over the one before is an independent Beta variable."""
    count, table = 10**6, {}
    m = np.arange(5, 12)  # the coefficients of degrees 4 to 10
    dgp = {"kind": "polynomial", "coefficients": [1] * 5, "sigma": 1e-4}
    candidates = {"kind": "polynomial", "degree": "1..10"}
    for n in (20, 100, 1000):
        penalties = {"aic": 2 * m, "aicc": 2 * (m + 1) * n / (n - m - 2), "bic": np.log(n) * m}
        ratios = np.random.default_rng(n).beta((n - m[:-1] - 1) / 2, 0.5, (count, len(m) - 1))
        gains = -n * np.log(ratios).cumsum(axis=1)  # in twice the log likelihood, over the true model's
        found = simulate(n=n, replications=count, dgp=dgp, candidates=candidates, criteria=list(penalties)).success
        row = table[f"n = {n}"] = {}
        for (name, penalty), ours in zip(penalties.items(), found.success_rate, strict=True):
            theirs = (gains < penalty[1:] - penalty[0]).all(axis=1).mean()
            row[name] = rates(ours, count, theirs, count)
    return table


def aic_limits() -> Table:
    limits = {1: 0.8427, 2: 0.7874, 5: 0.7349, 10: 0.7172}  # by the number of spare orders
    candidates = {"kind": "ar", "p": "0..1+spare"}
    spec = {"dgp": {"kind": "arma", "ar": 0.5}, "candidates": candidates, "sweep": {"spare": list(limits)}}
    found = simulate(n=5000, replications=50_000, criteria=["aic"], **spec).success
    return {
        f"spare orders: {row.spare}": {"success rate": Comparison(row.success_rate, limits[row.spare], row.mcse)}
        for row in found.itertuples()
    }


def autocorrelation() -> Table:
    n, table = 30, {}
    x = np.column_stack([np.ones(n), np.arange(1, n + 1)])
    for rho in (0.3, 0.9):
        dgp = {"kind": "regression", "coefficients": [1, 1], "x": {"trend": True}, "rho": rho}
        ols, gls = simulate(n=n, replications=200_000, dgp=dgp, estimators=["ols", "gls"]).estimates[1::2].itertuples()
        omega, weights = linalg.toeplitz(rho ** np.arange(n)) / (1 - rho**2), np.linalg.pinv(x)[1]
        efficient = np.linalg.inv(x.T @ np.linalg.solve(omega, x))[1, 1]
        table[f"rho = {rho}"] = {
            "OLS slope's spread": Comparison(
                ols.empirical_se, np.sqrt(weights @ omega @ weights), ols.empirical_se_mcse
            ),
            "GLS slope's spread": Comparison(gls.empirical_se, np.sqrt(efficient), gls.empirical_se_mcse),
            "GLS coverage": Comparison(gls.coverage, 0.95, gls.coverage_mcse),
        }
    return table


def test_size() -> Table:
    sides = ["positive", "negative", "two-sided"]
    dgp, tests = {"kind": "regression", "coefficients": [1] * 4}, [{"name": "durbin_watson", "alternative": sides}]
    found = simulate(n=[14, 100], replications=200_000, dgp=dgp, tests=tests).tests
    return {
        f"n = {n}": {
            side: Comparison(row.rejection_rate, 0.05, row.mcse)
            for side, row in zip(sides, rows.itertuples(), strict=True)
        }
        for n, rows in found.groupby("n")
    }
