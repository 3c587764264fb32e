"""Published tables of penalised regression; docs/validation.md cites them and gives their designs."""

from math import hypot, sqrt

import numpy as np
from compare import Comparison, Table, simulate
from sklearn.linear_model import lars_path

REPLICATIONS = 10_000
SPARSE = {"kind": "regression", "coefficients": [0, 3, 1.5, 0, 0, 2, 0, 0, 0], "x": {"toeplitz": 0.5}}
RELEVANT, IRRELEVANT = 3, 5
VALIDATED = {kind: {"candidates": {"kind": kind}, "criterion": "validation"} for kind in ("lasso", "ridge")}

FAN_LI_REPLICATIONS = 100
FAN_LI = {  # (n, sigma): the median relative risk in %, and the mean correct and incorrect zeros
    (40, 3): {"SCAD": (69.03, 4.31, 0.27), "lasso": (63.19, 3.53, 0.07), "oracle": (33.31, 5, 0)},
    (40, 1): {"SCAD": (47.25, 4.34, 0), "lasso": (63.19, 3.51, 0), "oracle": (33.31, 5, 0)},
    (60, 1): {"SCAD": (43.79, 4.42, 0), "lasso": (65.22, 3.56, 0), "oracle": (29.82, 5, 0)},
}
FAN_LI_LOGISTIC = {"SCAD": (26.48, 4.98, 0.04), "lasso": (53.14, 3.76, 0), "oracle": (25.71, 5, 0)}
FAN_LI_LOGISTIC |= {f"{label} by BIC": FAN_LI_LOGISTIC[label] for label in ("SCAD", "lasso")}
LOGISTIC = SPARSE | {"family": "binomial", "x": {"toeplitz": 0.5, "columns": {"x7..x8": "binary"}}}
BLOCKS = {"kind": "regression", "coefficients": {"x11..x20": 2, "x31..x40": 2}, "x": {"correlation": 0.5}}
ZOU_HASTIE = {  # n and the process; then the median risk and its standard error
    "three slopes of 8": (20, SPARSE | {"sigma": 3}, {"lasso": (3.06, 0.31), "ridge": (4.49, 0.46)}),
    "every slope 0.85": (
        20,
        SPARSE | {"sigma": 3, "coefficients": [0] + [0.85] * 8},
        {"lasso": (3.87, 0.38), "ridge": (2.84, 0.27)},
    ),
    "20 slopes of 40": (100, BLOCKS | {"sigma": 15}, {"lasso": (65.0, 2.82), "ridge": (39.5, 1.80)}),
}


def _fan_li(design: str, n: int, dgp: dict, published: dict[str, tuple[float, float, float]]) -> Table:
    """They give no standard errors, so theirs are ours, scaled to their replications."""
    selectors = {
        "SCAD": {"candidates": {"kind": "scad", "intercept": False}, "criterion": "gcv"},
        "lasso": {"candidates": {"kind": "lasso", "intercept": False}, "criterion": "gcv"},
        "oracle": {"candidates": {"kind": "regression", "intercept": False}, "fixed": "x1+x2+x5"},
        "full": {"candidates": {"kind": "regression", "intercept": False}, "fixed": "full"},
    }
    selectors |= {f"{label} by BIC": selectors[label] | {"criterion": "bic"} for label in ("SCAD", "lasso")}
    to_difference = sqrt(1 + REPLICATIONS / FAN_LI_REPLICATIONS)  # from our error to that of the difference
    found = simulate(n=n, replications=REPLICATIONS, dgp=dgp, selectors=selectors, baseline="full")
    risks, supports = (found.table(name).set_index("criterion") for name in ("prediction", "support"))
    table = {}
    for label, (relative, correct, incorrect) in published.items():
        risk, support = risks.loc[label], supports.loc[label]
        table[f"n = {n}, {design}, {label}"] = {
            "median relative risk, %": Comparison(
                100 * risk.relative_risk_median, relative, 100 * to_difference * risk.relative_risk_median_mcse
            ),
            "correct zeros": Comparison(
                IRRELEVANT - support.false_positives, correct, to_difference * support.false_positives_mcse
            ),
            "incorrect zeros": Comparison(
                RELEVANT - support.true_positives, incorrect, to_difference * support.true_positives_mcse
            ),
        }
    return table


def fan_li() -> Table:
    table: Table = {}
    for (n, sigma), published in FAN_LI.items():
        table |= _fan_li(f"sigma = {sigma}", n, SPARSE | {"sigma": sigma}, published)
    return table


def fan_li_logistic() -> Table:
    return _fan_li("logistic", 200, LOGISTIC, FAN_LI_LOGISTIC)


def zou_hastie() -> Table:
    table = {}
    for design, (n, dgp, published) in ZOU_HASTIE.items():
        found = simulate(n=n, replications=REPLICATIONS, dgp=dgp, selectors=VALIDATED)
        risks = found.table("prediction").set_index("criterion")
        table[design] = {
            kind: Comparison(risks.risk_median[kind], theirs, hypot(risks.risk_median_mcse[kind], error))
            for kind, (theirs, error) in published.items()
        }
    return table


def zou_hastie_without_mcsel() -> Table:
    """The mean risks in their third design again, from scikit-learn's path and NumPy's ridge."""
    rng, count, n, slopes = np.random.default_rng(1), 1000, 100, np.repeat([0, 2, 0, 2], 10)
    covariance, risks = 0.5 + 0.5 * np.eye(len(slopes)), {"lasso": [], "ridge": []}
    for _ in range(count):
        x, fresh_x = rng.multivariate_normal(0 * slopes, covariance, (2, n))
        y, fresh_y = np.array([x, fresh_x]) @ slopes + 15 * rng.standard_normal((2, n))
        z = (x - x.mean(axis=0)) / x.std(axis=0)
        grid = abs(y @ z).max() / n * np.geomspace(1, 1e-4, 100)
        knots, _, at_knots = lars_path(z, y - y.mean(), method="lasso")
        ridges = z.T @ z + (1000 * n * grid / y.std())[:, None, None] * np.eye(len(slopes))
        paths = {
            "lasso": np.transpose([np.interp(-grid, -knots, slope) for slope in at_knots]),
            "ridge": np.linalg.solve(ridges, y @ z),
        }
        for kind, path in paths.items():
            own = path / x.std(axis=0)
            intercepts = y.mean() - own @ x.mean(axis=0)
            best = np.argmin(np.square(fresh_y - intercepts[:, None] - own @ fresh_x.T).sum(axis=1))
            risks[kind].append(intercepts[best] ** 2 + (own[best] - slopes) @ covariance @ (own[best] - slopes))
    found = simulate(n=n, replications=REPLICATIONS, dgp=BLOCKS | {"sigma": 15}, selectors=VALIDATED)
    ours = found.table("prediction").set_index("criterion")
    row = {
        kind: Comparison(ours.risk[kind], np.mean(own), hypot(ours.risk_mcse[kind], np.std(own) / sqrt(count)))
        for kind, own in risks.items()
    }
    return {"20 slopes of 40, mean risk": row}
