"""R's results: on its own random numbers, and from independent simulations (rates.R)."""

import pandas as pd
from compare import HERE, Comparison, Table, rates, simulate

AR2 = {"ar": [0.5, 0.25]}
STUDIES = {  # the name in rates.csv: the row's title, n, the process, the candidates
    "yule-walker": (
        "AR(2), `ar` by Yule-Walker, p 0..7",
        80,
        AR2,
        {"kind": "ar", "p": "0..7", "method": "yule_walker"},
    ),
    "burg": ("AR(2), `ar` by Burg, p 0..7", 80, AR2, {"kind": "ar", "p": "0..7", "method": "burg"}),
    "AR by ML": ("AR(2), `arima`, p 0..4", 80, AR2, {"p": "0..4"}),
    "MA by ML": ("MA(1), `arima`, q 0..3", 80, {"ma": 0.5}, {"q": "0..3"}),
    "ARMA(2 2)": (
        "ARMA(2,2), `arima`, p 2, q 1..3",
        600,
        {"ar": ["2/3", "1/9"], "ma": [0.25, 0.25]},
        {"p": 2, "q": "1..3", "mean": False},
    ),
    "ARMA(1 1)": ("ARMA(1,1), `arima`, p and q 0..2", 100, {"ar": 0.6, "ma": 0.4}, {"p": "0..2", "q": "0..2"}),
}
SAME_STREAMS = [  # the rng, the last coefficient, n, the replications and R's rate
    ("r", 1, 30, 100, 0.73),
    ("r", 1, 100, 100, 0.97),
    ("r", 0.01, 1000, 100, 0.12),
    ("r", 0.01, 100, 1000, 0.04),
    ("dorng", 0.01, 100, 100, 0.06),
]


def same_streams() -> Table:
    table, candidates = {}, {"kind": "polynomial", "degree": "1..10"}
    for rng, last, n, count, theirs in SAME_STREAMS:
        dgp = {"kind": "polynomial", "coefficients": [1, 1, 1, 1, last]}
        found = simulate(seed=42, rng=rng, n=n, replications=count, dgp=dgp, candidates=candidates, criteria=["bic"])
        name = f"`{rng}`, last coefficient {last}, n = {n}, {count} replications"
        table[name] = {"BIC's success": Comparison(found.success.success_rate.item(), theirs, 0)}
    return table


def other_streams() -> Table:
    table, count = {}, 20_000
    for row in pd.read_csv(HERE / "rates.csv").itertuples():
        name, n, dgp, candidates = STUDIES[row.study]
        found = simulate(
            n=n,
            replications=count,
            dgp={"kind": "arma"} | dgp,
            candidates={"kind": "arma"} | candidates,
            criteria=["aic"],
        )
        table[f"{name}, n = {n}"] = {
            "AIC's success": rates(found.success.success_rate.item(), count, row.rate, row.replications)
        }
    return table
