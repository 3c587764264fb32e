"""A study of each process, search, selector, criterion and measure, with the random numbers of one observation."""

from pathlib import Path

from harness import R_STUDY

from mcsel.criteria.scores import SCORES
from mcsel.estimators.table import ESTIMATORS, TESTS

Parts = dict[str, tuple[dict, int]]

OWN = Path(__file__).with_name("own_functions.py")


def tuned(kind: str, criterion: str = "cv", **options: object) -> dict:
    return {"candidates": {"kind": kind, **options}, "criterion": criterion}


def short_forms() -> Parts:
    def poly(**dgp: object) -> tuple[dict, int]:
        return R_STUDY | {"dgp": R_STUDY["dgp"] | dgp}, 2

    def regression(candidates: dict | None = None, criteria: tuple = ("bic",), **dgp: object) -> tuple[dict, int]:
        process = {"kind": "regression", "coefficients": [1, 1, 1, 0, 0, 0, 0]} | dgp
        return {"dgp": process, "candidates": {"kind": "regression", **(candidates or {})}, "criteria": criteria}, 7

    def series(candidates: dict, criterion: str = "bic", **dgp: object) -> tuple[dict, int]:
        return {"dgp": {"kind": "arma", "ar": [0.6], **dgp}, "candidates": candidates, "criteria": [criterion]}, 1

    correlated = {"dgp": {"kind": "regression", "coefficients": [1, 1], "rho": 0.6}}
    ar, garch = {"kind": "ar", "p": "0..5"}, {"kind": "garch", "alpha": 0.1, "beta": 0.85}
    laws = {"t": {"kind": "t", "df": 5}, "chi2": {"kind": "chi2", "df": 3}, "laplace": "laplace", "uniform": "uniform"}
    criteria = {
        "twelve criteria": list(SCORES),
        "`loocv`": ["loocv"],
        "`sequential`": ["sequential"],
        "a formula": [{"name": "gic", "formula": "-2*loglik + sqrt(n)*k"}],
        "a Python criterion": [{"name": "own", "function": f"{OWN}:criterion"}],
    }
    return {
        "polynomial": poly(),
        **{f"polynomial, {name} errors": poly(errors=law) for name, law in laws.items()},
        "polynomial, lognormal x": poly(x="lognormal"),
        "polynomial, GARCH": poly(variance=garch),
        "polynomial, variance formula": poly(variance="exp(x)"),
        **{f"polynomial, {name}": (R_STUDY | {"criteria": chosen}, 2) for name, chosen in criteria.items()},
        **{f"polynomial, `rng: {name}`": (R_STUDY | {"rng": name}, 2) for name in ("r", "dorng")},
        "polynomial, `keep`": (R_STUDY | {"keep": "replications"}, 2),
        "polynomial, Python process": (R_STUDY | {"dgp": {"kind": "python", "function": f"{OWN}:process"}}, 2),
        "6 regressors, nested": regression(),
        "6 regressors, correlated and AR x": regression(x={"correlation": 0.5, "ar": 0.5}),
        "6 regressors, fixed x": regression(x={"fixed": True}),
        "6 regressors, all subsets": regression({"search": "all"}),
        "6 regressors, all subsets, `loocv`": regression({"search": "all"}, ("loocv",)),
        "6 regressors, `error_ar: 0..1`": regression({"error_ar": "0..1"}, ("bic", "durbin_watson"), rho=0.5),
        **{f"AR 0..5, `{method}`": series(ar | {"method": method}) for method in ("ols", "burg", "yule_walker")},
        "AR 0..5, `pacf`": series(ar, "pacf"),
        "AR 0..5, integrated": series(ar, integrated=True),
        "AR 0..5, t errors": series(ar, errors=laws["t"]),
        "AR 0..5, GARCH": series(ar, variance=garch),
        "ARMA 0..2, 0..2": series({"kind": "arma", "p": "0..2", "q": "0..2"}, ma=[0.4]),
        **{f"estimator `{name}`": (correlated | {"estimators": [name]}, 2) for name in ESTIMATORS},
        **{f"test `{name}`": (correlated | {"tests": [name]}, 2) for name in TESTS},
        "`prais_winsten`, 10 horizons": (correlated | {"estimators": ["prais_winsten"], "horizons": "1..10"}, 2),
        "`ols` after BIC, all subsets of 6": (
            regression({"search": "all"})[0] | {"estimators": [{"name": "ols", "after": "bic"}]},
            7,
        ),
    }


def selectors() -> Parts:
    """They come with their risk."""
    slopes = {"kind": "regression", "coefficients": [0, 0.6, 0.3, 0, 0, 0.4, 0], "x": {"toeplitz": 0.3}}

    def chosen(selector: dict, **dgp: object) -> tuple[dict, int]:
        return {"dgp": slopes | dgp, "selectors": {"it": selector}}, 7

    def series(dgp: dict, selector: dict, normals: int = 1, **more: object) -> tuple[dict, int]:
        return {"dgp": dgp, "selectors": {"it": selector}, **more}, normals

    backward, ar = {"stepwise": "backward", "criterion": "aic"}, {"kind": "arma", "ar": [0.6]}
    arima, var = {"kind": "arima", "ar": [0.5], "d": 1}, {"kind": "var", "ar": [[[0.5, 0.1], [0.2, 0.3]]]}
    quarterly, seasons = arima | {"seasonal": {"period": 4, "ma": [0.5]}}, {"period": 4, "p": "0..1", "q": "0..1"}
    in_any_family = {"stepwise": backward, "best subset": {"criterion": "bic"}, "lasso, `cv`": tuned("lasso")}
    linear = {
        **{f"`{kind}`, `cv`": tuned(kind) for kind in ("ridge", "scad", "mcp")},
        "relaxed lasso, `cv`": tuned("lasso", relax=[0, 0.5, 1]),
        "adaptive lasso, `ebic`": tuned("lasso", "ebic", adaptive=1),
        **{f"forward, `{name}`": tuned("regression", name, search="forward") for name in ("cv", "holdout", "oracle")},
        "forward, `validation`": tuned("regression", "validation", search="forward"),
        "elastic net, `cv`": tuned("lasso", l1_ratio=0.5),
        "backward, `bic`": tuned("regression", "bic", search="backward"),
        "best subset, `cv`": tuned("regression", search="all"),
        "best subset of groups": tuned("regression", "bic", search="all", groups=[{"terms": ["x2", "x3"]}]),
        "stepwise by tests": {"stepwise": "both", "alpha": 0.05},
        "`fixed: full`": {"fixed": "full"},
        "a Python selector": {"function": f"{OWN}:selector"},
        "`average`": {"average": "aic"},
        "`stability`, 100 half-samples": {"stability": backward},
    }
    return {
        **{
            f"6 regressors, {family}, {name}": chosen(selector, family=family)
            for family in ("gaussian", "binomial", "poisson")
            for name, selector in in_any_family.items()
        },
        **{f"6 regressors, {name}": chosen(selector) for name, selector in linear.items()},
        "subsets of 5 lags": series(ar, tuned("ar", "bic", p="0..5", search="all")),
        "AR 0..3, `holdout`": series(ar, tuned("ar", "holdout", p="0..3")),
        "AR 0..5, 10 horizons": series(ar, tuned("ar", "bic", p="0..5"), horizons="1..10"),
        "ARIMA 0..1, KPSS, 0..1": series(arima, tuned("arima", "aicc", p="0..1", d="kpss", q="0..1")),
        "seasonal ARIMA, period 4": series(quarterly, tuned("arima", "aicc", d=1, q="0..1", seasonal=seasons)),
        "`auto_arima`": series(arima, {"auto_arima": {}}),
        "VAR 0..3, 2 series": series(var, tuned("var", "aic", p="0..3"), 2),
    }


def designs() -> Parts:
    """Nested candidates by BIC, with the risk and its curve."""

    def regression(**dgp: object) -> tuple[dict, int]:
        process = {"kind": "regression", "regressors": 6} | (dgp if "mean" in dgp else dgp | {"coefficients": "0.5^j"})
        return {"dgp": process, "selectors": {"it": tuned("regression", "bic")}}, 7

    def polynomial(**dgp: object) -> tuple[dict, int]:
        return R_STUDY | {"dgp": {"kind": "polynomial"} | dgp, "measures": ["risk"]}, 2

    covariance = [[min(i, j) for j in range(1, 7)] for i in range(1, 7)]
    regressors = {
        "Toeplitz x": {"toeplitz": 0.8},
        "blocks of x": {"blocks": {"size": 3, "correlation": 0.7}},
        "a covariance matrix": {"covariance": covariance},
        "mixed margins": {"columns": {"x3..x4": "binary", "x5": "lognormal"}},
    }
    return {
        **{f"6 regressors, {name}, `snr`, risk": regression(x=x, snr=2) for name, x in regressors.items()},
        "6 regressors, a `mean` formula, risk": regression(mean="sin(x1) + x2*x3"),
        "6 regressors, binomial, `prevalence`, risk": regression(family="binomial", prevalence=0.3),
        "polynomial, risk": polynomial(coefficients=[1, 1, 1]),
        "polynomial, sin(x), risk": polynomial(mean="sin(x)", x={"kind": "uniform", "low": -3, "high": 3}),
        "polynomial, sin(x) on a grid, risk": polynomial(mean="sin(x)", x={"kind": "grid", "low": -3, "high": 3}),
    }


def many_regressors(count: int) -> Parts:
    """The selectors that take any number of them. A tenth of the slopes are 1."""
    dgp = {"kind": "regression", "coefficients": {f"1..{count // 10}": 1}, "regressors": count, "x": {"toeplitz": 0.4}}
    lasso, few = tuned("lasso", "ebic"), {"max_terms": 10}
    methods = {
        "`fixed: truth`": {"fixed": "truth"},
        "a Python selector": {"function": f"{OWN}:selector"},
        "forward to 10 terms, `cv`": tuned("regression", search="forward", **few),
        "stepwise to 10 terms": {"stepwise": "forward", "criterion": "ebic", **few},
        "best pair": tuned("regression", "ebic", search="all", max_terms=2),
        "lasso, `ebic`": lasso,
        "lasso, `oracle`": tuned("lasso", "oracle"),
        "lasso, `validation`": tuned("lasso", "validation"),
        "relaxed lasso, `ebic`": tuned("lasso", "ebic", relax=[0, 0.5, 1]),
        "elastic net, `ebic`": tuned("lasso", "ebic", l1_ratio=0.5),
        "`ridge`, `gcv`": tuned("ridge", "gcv"),
        "`scad`, `ebic`": tuned("scad", "ebic"),
        "`stability`, 10 half-samples": {"stability": lasso, "resamples": 10},
    }
    found = {name: ({"dgp": dgp, "selectors": {"it": method}}, count + 1) for name, method in methods.items()}
    for name in ("stepwise to 10 terms", "lasso, `ebic`"):
        spec, normals = found[name]
        found[f"binomial, {name}"] = spec | {"dgp": dgp | {"family": "binomial"}}, normals
    return found
