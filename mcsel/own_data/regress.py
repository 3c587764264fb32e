"""One regression on a user's data, with Durbin-Watson's test and forecasts."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Family, Flag, Integer, Keyword, Number, Probability
from mcsel.config.section import Section
from mcsel.core.arrays import Floats
from mcsel.core.forecast import Forecast
from mcsel.core.likelihood import BINOMIAL, FAMILIES, GAUSSIAN
from mcsel.core.sample import Sample
from mcsel.core.terms import power_terms, regressor_terms, term_names
from mcsel.estimators.feasible_gls import feasible
from mcsel.estimators.least_squares import newey_west_lag
from mcsel.estimators.problem import Estimate, Problem, forecast
from mcsel.estimators.table import ESTIMATORS
from mcsel.numerics import durbin_watson
from mcsel.numerics.least_squares import factorise
from mcsel.own_data.data import Data
from mcsel.own_data.fitted import Fitted, Scaling
from mcsel.own_data.outlook import forecast_rows
from mcsel.own_data.text import Answer, Block, records, shown_p
from mcsel.searches.polynomial import MAX_DEGREE

_ALPHA = 0.05
_ROBUST = {"hc3": "ols_hc", "hac": "ols_hac"}
_MAX_TERMS = 500  # Durbin-Watson's exact p-value grows too slow beyond
_NO_SERIES = (
    "Durbin-Watson's test gives no verdict, since the rows don't look like one series; "
    "--keep-order tests them as they stand."
)


class Options(Section):
    degree: Annotated[Integer, Field(ge=1, le=MAX_DEGREE)]
    method: Annotated[Literal["ols", "cochrane_orcutt", "prais_winsten", "ml"], Keyword]
    rho: Annotated[Number, Field(gt=-1, lt=1)] | None
    alternative: Annotated[durbin_watson.Alternative, Keyword]
    se: Annotated[Literal["usual", "hc3", "hac"], Keyword]
    level: Probability
    intercept: Flag
    family: Family
    firth: Flag

    @model_validator(mode="after")
    def _suits_the_family(self) -> Self:
        if self.family == GAUSSIAN.name:
            if self.firth:
                raise InputError("firth is for the family binomial or poisson")
            return self
        given = {"rho": self.rho is not None, self.method: self.method != "ml", "hac": self.se == "hac"}
        for name, wrong in given.items():
            if wrong:
                raise InputError(f"{name} is for a linear regression; the family {self.family} is fitted by ml")
        return self

    @model_validator(mode="after")
    def _rho_needs_a_transformation(self) -> Self:
        if self.rho is not None and self.method in ("ols", "ml"):
            raise InputError("a given rho goes with the method cochrane_orcutt or prais_winsten")
        return self

    @model_validator(mode="after")
    def _robust_errors_need_least_squares(self) -> Self:
        if self.se != "usual" and self.method != "ols" and self.family == GAUSSIAN.name:
            raise InputError(f"{self.se} standard errors are for least squares, not for {self.method}")
        return self


@dataclass(frozen=True, repr=False)
class Regression(Answer):
    method: str
    n: int
    coefficients: dict[str, float]
    se: dict[str, float]
    p_values: dict[str, float]
    sigma: float
    rho: float | None
    dw: float
    dw_p: float
    dw_lower: float
    dw_upper: float
    verdict: str
    level: float
    forecasts: list[dict[str, Any]]
    notes: list[str]

    def contents(self) -> dict[str, Any]:
        return vars(self)

    def blocks(self) -> list[Block]:
        rows = [
            {"term": term, "estimate": value, "se": self.se[term], "p": shown_p(self.p_values[term])}
            for term, value in self.coefficients.items()
        ]
        rho = "" if self.rho is None else f", rho = {self.rho:.6g}"
        blocks: list[Block] = [
            f"{self.method}, {self.n:,} observations fitted, sigma = {self.sigma:.6g}{rho}.",
            records(rows),
        ]
        if np.isfinite(self.dw) and self.verdict != _NO_SERIES:
            p = f"= {self.dw_p:.4g}" if self.dw_p > 1e-300 else "< 1e-300"
            bounds = f"5% bounds dL = {self.dw_lower:.4f} and dU = {self.dw_upper:.4f}"
            blocks.append(f"Durbin-Watson on the least-squares residuals: d = {self.dw:.6g}, exact p {p}; {bounds}.")
        blocks.append(self.verdict)
        if self.forecasts:
            blocks += [f"Forecasts, with {100 * self.level:g}% intervals:", records(self.forecasts)]
        return [*blocks, *self.notes]


def _durbin_watson(problem: Problem, options: Options, series: bool) -> dict[str, Any]:
    fit, alternative = problem.ols, options.alternative
    d, (_, k, n) = durbin_watson.statistic(fit), fit.basis.shape
    lower, upper = durbin_watson.bounds(n, k, _ALPHA, fit.constant, False) if fit.df > 1 else (np.nan, np.nan)
    p = float(durbin_watson.p_value(d, fit.basis, fit.constant, alternative)[0])
    kind = "autocorrelation" if alternative == "two_sided" else f"{alternative} autocorrelation"
    if not series:
        verdict = _NO_SERIES
    elif np.isnan(p):
        why = "the fit is exact" if fit.rss[0] == 0 else "it takes two residual degrees of freedom"
        verdict = f"Durbin-Watson's test is undefined: {why}."
    else:
        verdict = f"At the 5% level the errors show no evidence of {kind}."
        if p < _ALPHA:
            is_allowed_for = options.se == "hac" or options.method != "ols"
            advice = "" if is_allowed_for else ", so least squares needs --se hac or another method"
            verdict = f"At the 5% level the errors show {kind}{advice}."
        if durbin_watson.bounds_test(d, fit, _ALPHA, alternative)[1][0]:
            verdict += " The bounds alone are inconclusive; the exact p-value decides."
    return {"dw": float(d[0]), "dw_p": p, "dw_lower": lower, "dw_upper": upper, "verdict": verdict}


def _forecasts(fitted: Fitted, x: Floats, level: float) -> list[dict[str, Any]]:
    """The interval allows for the coming innovations and the coefficients' errors, and takes rho as known."""
    problem, estimate, future = fitted.problem, fitted.estimate, fitted.new_rows(x)
    powers = estimate.error_model()[0].sum() ** np.arange(future.n + 1)
    last = problem.columns(Sample(problem.sample.y[:, -1:], problem.sample.x[..., -1:]))[0]
    exposure = problem.columns(future)[0] - powers[1:] * last
    from_coefficients = np.einsum("ih,ij,jh->h", exposure, estimate.covariance[0], exposure)
    variance = estimate.variance[0] * np.cumsum(powers[:-1] ** 2) + from_coefficients
    return forecast_rows(Forecast(forecast(problem, estimate, future), variance, estimate.df), level)


def problem_of(data: Data, options: Options) -> tuple[Problem, Scaling | None]:
    """Refuses regressors that can't be fitted."""
    if not data.names:
        raise InputError("give at least one regressor as x")
    if options.degree > 1 and len(data.names) > 1:
        raise InputError("a degree above 1 takes exactly one regressor")
    scaling = Scaling.of(data.sample.x, options.intercept) if options.degree > 1 else None
    terms = power_terms(options.degree) if options.degree > 1 else regressor_terms(len(data.names))
    sample, linear = scaling.apply(data.sample) if scaling else data.sample, options.family == GAUSSIAN.name
    problem = Problem(sample, terms, options.intercept, p=int(linear), likelihood=FAMILIES[options.family])
    k, n = problem.constant + len(terms), sample.n
    if n < (needed := k + 1 + (linear and options.method != "ols")):
        raise InputError(
            f"too few observations: {k} coefficients leave no residual degrees of freedom; "
            f"{options.method} needs {needed}, not {n}"
        )
    if len(problem.terms) > _MAX_TERMS:
        raise InputError(f"regress fits at most {_MAX_TERMS} regressors, not {len(problem.terms):,}; select takes more")
    if np.isnan(problem.ols.rss[0]):
        independent = factorise(problem.x, problem.sample.y, problem.constant).rank[0]
        name = term_names(problem.terms, False, data.names)[independent - problem.constant]
        raise InputError(f"the regressors are collinear: {name} is constant or a combination of those before it")
    return problem, scaling


def _estimate(problem: Problem, options: Options) -> Estimate:
    if options.rho is not None:
        estimate = feasible(problem, options.method == "prais_winsten", 0, options.rho)
    elif options.method != "ols" and problem.ols.rss[0] == 0:
        raise InputError("the fit is exact, so there are no errors to estimate rho from; use the method ols")
    else:
        name = _ROBUST.get(options.se, options.method)
        estimate = ESTIMATORS[name].read({"name": name}).estimate(problem)
    if np.isnan(estimate.coefficients).any():
        raise InputError(
            "the regressors are collinear once transformed, as a dummy for the first row is; try prais_winsten"
        )
    return estimate


def robust_notes(se: str, estimate: Estimate, n: int) -> list[str]:
    if se == "hac":
        return [f"The standard errors are Newey and West's, with lag {newey_west_lag(n)} and no prewhitening."]
    if se == "hc3" and np.isnan(estimate.se).any():
        return ["HC3 is undefined, since a row is fitted exactly whatever its y, as a factor's lone level is."]
    return ["The standard errors are HC3, which allow for unequal variances."] if se == "hc3" else []


@np.errstate(all="ignore")
def regress_data(data: Data, options: Options, future: Floats | None) -> Regression:
    from scipy.special import stdtr

    problem, scaling = problem_of(data, options)
    estimate = _estimate(problem, options)
    fitted, notes = Fitted(problem, estimate, data.names, scaling), list(data.notes)
    values, se = fitted.table(with_errors=False)
    notes += robust_notes(options.se, estimate, data.sample.n)
    if BINOMIAL.possible(data.sample.y).all():
        notes.append("The outcome is 0 or 1, so --family binomial would fit a logistic regression.")
    if estimate.boundary is not None and estimate.boundary[0]:
        notes.append("The estimate of rho went beyond ±0.99 and is held there: the errors may have a unit root.")
    if estimate.unconverged is not None and estimate.unconverged[0]:
        notes.append("The iteration did not converge.")
    p_values = {
        term: float(2 * stdtr(estimate.df, -abs(value / se[term]))) if se[term] else np.nan
        for term, value in values.items()
    }
    return Regression(
        method=options.method,
        n=data.sample.n - (options.method == "cochrane_orcutt"),
        coefficients=values,
        se=se,
        p_values=p_values,
        sigma=float(np.sqrt(estimate.variance[0])),
        rho=None if estimate.arma is None else float(estimate.arma[0, 0]),
        **_durbin_watson(problem, options, data.source.series),
        level=options.level,
        forecasts=[] if future is None else _forecasts(fitted, future, options.level),
        notes=notes,
    )
