"""Theory to draw beside a simulation. Each function answers only for a cell that meets its assumptions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import matmul_toeplitz
from scipy.special import chdtr

from mcsel.core.arrays import Floats
from mcsel.core.linear_process import LinearProcess
from mcsel.criteria.scores import SCORES
from mcsel.criteria.theory import no_overfit
from mcsel.reporting.cells import Record
from mcsel.reporting.curves import APPROXIMATE, EXACT, LIMIT

_OLS = ("ols", "ols_hc", "ols_hac")  # the same estimates, with different standard errors


class Theory(NamedTuple):
    value: float
    kind: str


def _errors(dgp: Record) -> LinearProcess | None:
    """The errors' process, if it is known and its innovations are independent with one variance."""
    if dgp["kind"] not in ("polynomial", "regression", "arma") or "family" in dgp or dgp["variance"] is not None:
        return None
    lags = (dgp.get("ar") or dgp.get("rho") or [], dgp.get("ma", []))
    ar, ma = (tuple(np.trim_zeros(np.array(values), "b").tolist()) for values in lags)
    return LinearProcess(ar, ma, dgp["sigma"])


@lru_cache(maxsize=4096)
def _no_overfit(name: str, n: int, sizes: tuple[int, ...]) -> float:
    return no_overfit(SCORES[name].function, n, list(sizes))


def aic_limit(spare: int) -> float:
    """The chance that a random walk with steps chi2(1) - 2 stays negative, by Spitzer's recursion."""
    chances = [1.0]
    for size in range(1, spare + 1):
        steps = np.arange(1, size + 1)
        chances.append(float(chdtr(steps, 2 * steps) @ chances[::-1]) / size)
    return chances[-1]


def unbeaten(cell: Record, criterion: Record) -> Theory | None:
    """The chance that no larger candidate beats the true model, in a cell where every candidate can be fitted."""
    dgp, family, sizes, name = cell["dgp"], cell["candidates"], cell["sizes_from_true"] or [], criterion["name"]
    errors = _errors(dgp)
    if not errors or len(sizes) < 2 or name not in SCORES or criterion.keys() & {"formula", "function"}:
        return None
    static = errors.white and dgp["kind"] != "arma" and family["kind"] in ("polynomial", "regression")
    static = static and family.get("error_ar", [0]) == [0]
    if static and dgp["errors"]["kind"] == "normal":
        pairwise = SCORES[name].from_rss and (name != "cp" or len(sizes) == 2)
        return Theory(_no_overfit(name, cell["fitted"], tuple(sizes)), EXACT) if pairwise else None
    autoregression = family["kind"] == "ar" and dgp["kind"] == "arma" and not dgp["integrated"]
    regression = static and dgp["kind"] == "regression" and not dgp["x"]["file"]
    if name == "aic" and (autoregression or regression) and sizes[-1] - sizes[0] == len(sizes) - 1:
        return Theory(aic_limit(len(sizes) - 1), LIMIT)
    return None


def _ar1(cell: Record, estimator: Record, term: str) -> float | None:
    """phi, if this is least squares for the coefficient of a stationary Gaussian AR(1)."""
    dgp = cell["dgp"]
    if (dgp["kind"], estimator["name"], estimator["after"], term) != ("arma", "ols", None, "ar1"):
        return None
    errors = _errors(dgp)
    regular = errors and not errors.ma and not dgp["integrated"] and dgp["errors"]["kind"] == "normal"
    return float(dgp["ar"][0]) if regular and len(dgp["ar"]) == 1 else None


def bias(cell: Record, estimator: Record, term: str) -> Theory | None:
    phi = _ar1(cell, estimator, term)
    return None if phi is None else Theory(-(1 + 3 * phi) / cell["columns"]["n"], APPROXIMATE)


@lru_cache(maxsize=256)
def _trend_spread(errors: LinearProcess, n: int, generalised: bool) -> Floats:
    """The standard deviations of the intercept and slope on 1..n, without an n by n matrix."""
    x = np.column_stack([np.ones(n), np.arange(1.0, n + 1)])
    if not generalised:
        weights = np.linalg.pinv(x)
        return np.sqrt(np.diag(weights @ matmul_toeplitz(errors.autocovariances(n), weights.T)))
    white = errors.whiten(x.T[None])[0].T / errors.sigma
    return np.asarray(np.linalg.norm(np.linalg.pinv(white), axis=1))


def rmse(cell: Record, estimator: Record, term: str) -> Theory | None:
    dgp, n, name = cell["dgp"], cell["columns"]["n"], estimator["name"]
    if (phi := _ar1(cell, estimator, term)) is not None and (shift := bias(cell, estimator, term)):
        return Theory(float(np.sqrt((1 - phi**2) / n + shift.value**2)), APPROXIMATE)
    if estimator["after"] or name not in (*_OLS, "gls") or len(dgp.get("coefficients", ())) != 2:
        return None
    if not (errors := _errors(dgp)) or n <= len(errors.ar) or not dgp["x"]["trend"]:
        return None
    return Theory(float(_trend_spread(errors, n, name == "gls")[["intercept", "x1"].index(term)]), EXACT)


def _impulse_response(errors: LinearProcess, count: int) -> Floats:
    psi: list[float] = []  # by its recursion, since scipy.signal takes longer to import than a figure to draw
    for shock in [1.0, *errors.ma, *[0.0] * count][:count]:
        psi.append(shock + sum(phi * past for phi, past in zip(errors.ar, reversed(psi), strict=False)))
    return np.array(psi)


def forecast_mse(cell: Record, estimator: Record, horizon: int) -> Theory | None:
    """The error with the parameters known, to which a consistent estimator's error tends."""
    dgp, name = cell["dgp"], estimator["name"]
    if not (errors := _errors(dgp)) or estimator["after"]:
        return None
    if dgp["kind"] == "polynomial" and dgp["x"]["distribution"]["kind"] == "t":  # its powers may have no variance
        return None
    if name in _OLS and dgp["kind"] != "arma":
        return Theory(float(errors.autocovariances(1)[0]), LIMIT)
    if name in ("prais_winsten", "cochrane_orcutt", "pretest"):
        lowest = 0 if name == "pretest" else -0.99  # the pretest looks for positive autocorrelation only
        if len(errors.ar) > 1 or not lowest <= sum(errors.ar) <= 0.99:
            return None
    if errors.innovation_variance() > errors.sigma**2 * (1 + 1e-9):  # not invertible
        return None
    psi = _impulse_response(errors, horizon)
    if dgp.get("integrated"):
        psi = psi.cumsum()
    return Theory(float(errors.sigma**2 * np.sum(psi**2)), LIMIT)
