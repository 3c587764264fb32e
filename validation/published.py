"""Published simulation tables; docs/validation.md cites them and gives their designs."""

import os
from pathlib import Path

import numpy as np
from compare import Comparison, Table, Unavailable, rates, simulate

from mcsel import Results

CORRELATIONS = [0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99]
KLEIBER_ZEILEIS = {  # (model, n): Durbin-Watson's rejections in 100, then Breusch-Godfrey's
    ("trend", 15): ([5, 10, 21, 36, 55, 65, 66, 62], [7, 5, 5, 10, 30, 40, 41, 31]),
    ("trend", 30): ([9, 20, 57, 80, 96, 100, 96, 98], [9, 9, 37, 69, 93, 99, 94, 93]),
    ("trend", 50): ([3, 31, 76, 99, 100, 100, 100, 100], [5, 23, 63, 95, 100, 100, 100, 100]),
    ("dynamic", 15): ([2, 1, 0, 0, 1, 3, 1, 0], [7, 4, 1, 9, 14, 21, 17, 26]),
    ("dynamic", 30): ([0, 1, 1, 6, 0, 3, 3, 19], [5, 5, 18, 39, 52, 63, 64, 74]),
    ("dynamic", 50): ([2, 2, 1, 3, 3, 15, 39, 56], [5, 10, 36, 72, 91, 90, 93, 91]),
}
TIAN_CRITERIA = ["aicc", "cp", "loocv", "sp", "fpe", "gcv", "bic"]
TIAN = {  # (signal to noise, correlation, regressors): the mean number chosen
    (8.5, 0, 12): [6.144, 6.614, 6.555, 6.545, 6.954, 6.564, 6.041],
    (8.5, 0, 36): [6.16, 13.578, 7.83, 7.904, 19.221, 8.198, 14.005],
    (8.5, 0.5, 12): [5.75, 6.29, 6.256, 6.21, 6.627, 6.233, 5.597],
    (8.5, 0.9, 12): [4.722, 5.336, 5.244, 5.216, 5.682, 5.251, 4.334],
    (1, 0, 12): [4.577, 5.326, 5.221, 5.176, 5.739, 5.216, 3.971],
    (1, 0.5, 12): [4.11, 4.849, 4.746, 4.669, 5.252, 4.714, 3.492],
    (1, 0.9, 12): [2.774, 3.467, 3.345, 3.304, 3.805, 3.325, 2.115],
    (0.2, 0, 12): [2.287, 3.111, 2.902, 2.851, 3.426, 2.918, 1.174],
    (0.2, 0.5, 12): [2.154, 2.932, 2.716, 2.684, 3.237, 2.731, 1.16],
}
XU_MCLEOD = {  # coefficients: AIC's and BIC's success, then their model errors
    (2, 0, 0, 4, 0): [0.56396, 0.81464, 3.826, 2.996],
    (2, 0, 0, 4, 8): [0.67547, 0.86704, 4.23, 3.68],
    (2, 9, 0, 4, 8): [0.81267, 0.92563, 4.622, 4.362],
    (2, 9, 6, 4, 8): [0.99993, 0.99927, 5.004, 5.014],
}
XU_MCLEOD_ERROR = 0.01  # about the Monte Carlo error of their model errors
SHAO = {  # coefficients: the success of leaving one out, and of holding 25 out
    (2, 0, 0, 4, 0): [0.484, 0.934],
    (2, 0, 0, 4, 8): [0.641, 0.947],
    (2, 9, 0, 4, 8): [0.801, 0.965],
    (2, 9, 6, 4, 8): [0.985, 0.948],
}
SHAO_ROWS = 40
SHAO_DESIGN = Path(os.environ.get("MCSEL_REFERENCE_DATA", ""), "shao_design.csv")


def _from_zero(shocks: np.ndarray, coefficient: float) -> np.ndarray:
    """An AR(1) that starts from 0."""
    return np.convolve(shocks, float(coefficient) ** np.arange(len(shocks)))[: len(shocks)]


def _autocorrelated(rng: np.random.Generator, n: int, design: str, rho: float) -> tuple[np.ndarray, np.ndarray]:
    errors, time = _from_zero(rng.standard_normal(n), rho), np.arange(1, n + 1)
    if design == "trend":
        return 0.25 - 0.75 * time + errors, time
    y = _from_zero(0.25 + errors, -0.75)
    return y, np.append(0, y[:-1])


def kleiber_zeileis() -> Table:
    tests = [
        {"name": "durbin_watson", "alternative": "two-sided", "label": "DW"},
        {"name": "breusch_godfrey", "label": "BG"},
    ]
    spec = {
        "dgp": {"kind": "python", "function": _autocorrelated},
        "sweep": {"design": ["trend", "dynamic"], "rho": CORRELATIONS},
    }
    found, table = simulate(n=[15, 30, 50], replications=10_000, tests=tests, **spec).tests, {}
    for row in found.itertuples():
        rejections = dict(zip(("DW", "BG"), KLEIBER_ZEILEIS[row.design, row.n], strict=True))
        theirs = rejections[row.test][CORRELATIONS.index(row.rho)] / 100
        entries = table.setdefault(f"{row.design}, rho = {row.rho:g}", {})
        entries[f"{row.test}, n = {row.n}"] = rates(row.rejection_rate, 10_000, theirs, 100)
    return table


def _sparse(rng: np.random.Generator, n: int, snr: float, rho: float, p: int) -> tuple[np.ndarray, np.ndarray]:
    x = rng.standard_normal((n, p)) @ np.linalg.cholesky(rho ** abs(np.subtract.outer(range(p), range(p)))).T
    mean = x[:, :6] @ [3.5, 3, 2.5, 2, 1.5, 1]
    return mean + np.sqrt(mean.var(ddof=1) / snr) * rng.standard_normal(n), x


def tian_hurvich_simonoff() -> Table:
    table, count = {}, 20_000
    for (snr, rho, p), published in TIAN.items():
        dgp = {"kind": "python", "function": _sparse, "snr": snr, "rho": rho, "p": p}
        candidates = {"kind": "regression", "intercept": False}
        found = simulate(n=40, replications=count, dgp=dgp, candidates=candidates, criteria=TIAN_CRITERIA).selection
        row = table[f"ratio {snr}, correlation {rho}, {p} regressors"] = {}
        for (name, chosen), theirs in zip(found.groupby("criterion", sort=False), published, strict=True):
            size = chosen.model.str.count("x")
            mean = chosen.rate @ size
            row[name] = Comparison(mean, theirs, np.sqrt(chosen.rate @ (size - mean) ** 2 * (1 / count + 1 / 1000)))
    return table


def tian_in_plain_numpy() -> Table:
    """The design of their first row again, sharing no code with mcsel."""
    rng, count, sizes, chosen = np.random.default_rng(1), 100_000, np.arange(13), []
    for _ in range(count):
        y, x = _sparse(rng, 40, 8.5, 0, 12)
        rss = y @ y - np.append(0, np.cumsum((np.linalg.qr(x)[0].T @ y) ** 2))
        chosen.append(np.argmin(rss * (40 + sizes) / (40 - sizes)))
    dgp = {"kind": "python", "function": _sparse, "snr": 8.5, "rho": 0, "p": 12}
    found = simulate(
        n=40, replications=count, dgp=dgp, candidates={"kind": "regression", "intercept": False}, criteria=["fpe"]
    )
    ours = Comparison(found.selection.rate @ sizes, np.mean(chosen), np.std(chosen) * np.sqrt(2 / count))
    return {"ratio 8.5, correlation 0, 12 regressors": {"fpe": ours}}


def _on_shaos_design(coefficients: tuple[int, ...], replications: int, criteria: list) -> Results:
    if not SHAO_DESIGN.exists():
        raise Unavailable(f"MCSEL_REFERENCE_DATA must name a folder with {SHAO_DESIGN.name}.")
    dgp = {"kind": "regression", "coefficients": coefficients, "x": {"file": str(SHAO_DESIGN)}}
    candidates = {"kind": "regression", "search": "all"}
    return simulate(n=SHAO_ROWS, replications=replications, dgp=dgp, candidates=candidates, criteria=criteria)


def xu_mcleod() -> Table:
    count, table = 100_000, {}
    for coefficients, theirs in XU_MCLEOD.items():
        found = _on_shaos_design(coefficients, count, ["aic", "bic"])
        row = table[", ".join(map(str, coefficients))] = {}
        for i, name in enumerate(("AIC", "BIC")):
            loss, error = SHAO_ROWS * found.prediction.loc[i, ["loss", "loss_mcse"]]
            row[f"{name}'s success"] = rates(found.success.success_rate[i], count, theirs[i], count)
            row[f"{name}'s model error"] = Comparison(loss, theirs[2 + i], np.hypot(error, XU_MCLEOD_ERROR))
    return table


def shao() -> Table:
    count, table = 20_000, {}
    criteria = ["loocv", {"name": "holdout", "fraction": 25 / SHAO_ROWS, "repeats": 80, "by": "model"}]
    for coefficients, theirs in SHAO.items():
        ours = _on_shaos_design(coefficients, count, criteria).success.success_rate
        table[", ".join(map(str, coefficients))] = {
            name: rates(ours[i], count, theirs[i], 1000) for i, name in enumerate(("leave one out", "hold 25 out"))
        }
    return table
