"""The commands for one's own data, and for exact theory."""

import json
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mcsel.cli.common import Json, Workers, count, emit

File = Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, xlsx, Parquet or Stata's dta.")]
X = Annotated[list[str] | None, Option("--x", metavar="COL,COL", help="The regressors; by default all usable columns.")]
Formula = Annotated[str | None, Option(metavar="TEXT", help="In place of --y and --x, as in 'log(y) ~ a * C(b)'.")]
Level = Annotated[float, Option(help="The confidence level of the intervals.")]
Family = Annotated[str, Option(help="gaussian, binomial (two values) or poisson (counts).")]
Event = Annotated[str | None, Option(metavar="VALUE", help="Which of a binary outcome's values counts as 1.")]
Firth = Annotated[bool, Option("--firth", help="Firth's correction, which is finite under separation.")]

_MODELS = "regression (the default), polynomial, lasso, ridge, scad, mcp, ar, arma, arima or var."


def _range(flag: str, help: str) -> object:
    return Option(flag, metavar="A..B", help=help)


def _shared_options(
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    rows: Annotated[str | None, _range("--rows", "Read only these rows, numbered as in the file.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Read only the rows with this value.")] = None,
    na: Annotated[list[str] | None, Option(metavar="TEXT,TEXT", help="More codes for missing values, or none.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="The column of dates or times.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, where it is ambiguous.")] = None,
    drop_missing: Annotated[bool, Option("--drop-missing", help="Close the gaps in a series.")] = False,
    keep_order: Annotated[bool, Option("--keep-order", help="Keep the rows' order, whatever their dates.")] = False,
    as_json: Json = False,
) -> None:
    """Its signature holds the options of every command that reads a data file."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads a command's options from its signature, so these take the place of `**shared` there."""
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *signature(_shared_options).parameters.values()])  # type: ignore[attr-defined]
    return command


def _ask(command: str, file: Path, shared: dict[str, Any], **options: Any) -> None:
    """Print the answer of the API's function of this name, whose arguments are named as the options are."""
    from mcsel.api import own_data

    options |= shared
    as_json = options.pop("as_json")
    for key, value in options.items():
        if key in ("y", "x", "na") and isinstance(value, list):
            options[key] = ",".join(value)
        elif key in ("reliability", "bootstrap"):
            options[key] = count(value, f"--{key}")
    emit(getattr(own_data, command)(file, **options), as_json)


@_with_shared_options
def select(
    file: File,
    y: Annotated[list[str] | None, Option("--y", metavar="COL", help="The column to explain; several for var.")] = None,
    x: X = None,
    formula: Formula = None,
    model: Annotated[str | None, Option(help=_MODELS)] = None,
    criteria: Annotated[str | None, Option(metavar="aic,bic", help="By default aic, aicc, bic, hq and fpe.")] = None,
    selectors: Annotated[Path | None, Option(metavar="FILE.yaml", help="Selectors, written as in a spec.")] = None,
    mean: Annotated[bool, Option("--mean/--no-mean", help="Whether the models have a mean or an intercept.")] = True,
    family: Family = "gaussian",
    event: Event = None,
    firth: Firth = False,
    search: Annotated[str | None, Option(help="all (the default for regression), nested, forward or backward.")] = None,
    stepwise: Annotated[str | None, Option(help="backward, forward or both: step by each criterion.")] = None,
    alpha: Annotated[float | None, Option(help="With --stepwise: step by tests at this level instead.")] = None,
    always: Annotated[str | None, Option(metavar="COL,COL", help="Regressors that every candidate has.")] = None,
    max_terms: Annotated[int | None, Option(metavar="K", help="The most terms besides those of --always.")] = None,
    degree: Annotated[str | None, _range("--degree", "Polynomial degrees; by default 0..6.")] = None,
    error_ar: Annotated[str | None, _range("--error-ar", "AR orders of a regression's errors.")] = None,
    p: Annotated[str | None, _range("--p", "AR orders; by default 0..4, or 0..2 beside MA terms.")] = None,
    d: Annotated[str | None, Option("--d", metavar="D", help="ARIMA's differences: a number, kpss or adf.")] = None,
    q: Annotated[str | None, _range("--q", "MA orders; by default 0..2.")] = None,
    period: Annotated[int | None, Option(metavar="S", help="The seasonal period, such as 12 for months.")] = None,
    seasonal_p: Annotated[str | None, _range("--seasonal-p", "Seasonal AR orders; by default 0..1.")] = None,
    seasonal_d: Annotated[str | None, Option(metavar="D", help="Seasonal differences: a number or strength.")] = None,
    seasonal_q: Annotated[str | None, _range("--seasonal-q", "Seasonal MA orders; by default 0..1.")] = None,
    starts: Annotated[int | None, Option(metavar="S", help="More ARMA starting points; by default up to 100.")] = None,
    log: Annotated[bool, Option("--log", help="Take the logarithm of y.")] = False,
    diff: Annotated[int, Option(metavar="D", help="Difference y D times, after any logarithm.")] = 0,
    forecast: Annotated[str | None, Option(metavar="H|FILE", help="Steps ahead, or the regressors' next rows.")] = None,
    level: Level = 0.95,
    bootstrap: Annotated[str | None, Option(metavar="R", help="Choose again in R resamples of the rows.")] = None,
    reliability: Annotated[str | None, Option(metavar="R", help="Simulate R data sets from each chosen model.")] = None,
    save_spec: Annotated[Path | None, Option(metavar="FILE", help="Save that simulation as a new spec.")] = None,
    seed: Annotated[int, Option(metavar="S", help="The seed of resamples, simulations and random folds.")] = 0,
    workers: Workers = None,
    **shared: Any,
) -> None:
    """Choose a model for your own data."""
    _ask("select", **locals())


@_with_shared_options
def regress(
    file: File,
    y: Annotated[str | None, Option("--y", metavar="COL", help="The column to explain.")] = None,
    x: X = None,
    formula: Formula = None,
    degree: Annotated[int, Option(metavar="D", help="Fit a polynomial in the one regressor.")] = 1,
    method: Annotated[str | None, Option(help="ols (the default), cochrane_orcutt, prais_winsten or ml.")] = None,
    rho: Annotated[float | None, Option(metavar="R", help="Transform with this rho instead of estimating it.")] = None,
    alternative: Annotated[str, Option(help="For Durbin-Watson: positive, negative or two-sided.")] = "positive",
    forecast: Annotated[Path | None, Option(metavar="FUTURE.csv", help="The regressors' next rows.")] = None,
    level: Level = 0.95,
    se: Annotated[str, Option(help="usual, hc3 (unequal variances) or hac (autocorrelation too).")] = "usual",
    family: Family = "gaussian",
    event: Event = None,
    firth: Firth = False,
    intercept: Annotated[bool, Option("--intercept/--no-intercept", help="Whether there is an intercept.")] = True,
    **shared: Any,
) -> None:
    """Fit one regression to your own data, and test its errors."""
    _ask("regress", **locals())


def thresholds(
    n: Annotated[str, Option("--n", metavar="N,N", help="Sample sizes.")],
    m: Annotated[int, Option("--m", help="Coefficients of the larger model, the intercept among them.")],
    drop: Annotated[int, Option(help="How many of them the smaller model lacks.")] = 1,
    as_json: Json = False,
) -> None:
    """Print each criterion's F threshold and significance level."""
    from mcsel.api.theory import thresholds
    from mcsel.own_data.text import as_text, records

    rows = thresholds(n, m, drop)
    rounded = [row | {key: row[key] and f"{row[key]:.4f}" for key in ("f", "level")} for row in rows]
    print(json.dumps(rows) if as_json else as_text(records(rounded)))


def dw_bounds(
    n: Annotated[int, Option("--n", help="The number of observations.")],
    regressors: Annotated[int, Option(metavar="K", help="Their number, not counting the intercept.")],
    alpha: Annotated[float, Option(help="The level of the one-sided test.")] = 0.05,
    as_json: Json = False,
) -> None:
    """Print Durbin and Watson's bounds."""
    from mcsel.api.theory import dw_bounds

    found = dw_bounds(n, regressors, alpha)
    print(json.dumps(found) if as_json else f"dL = {found['lower']:.6f}\ndU = {found['upper']:.6f}")


COMMANDS = (select, regress, thresholds, dw_bounds)
