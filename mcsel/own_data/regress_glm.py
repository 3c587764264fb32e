"""One logistic or Poisson regression on a user's data, with what R's `summary(glm)` gives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcsel.core.arrays import Floats
from mcsel.core.forecast import quantile
from mcsel.core.likelihood import BINOMIAL, POISSON
from mcsel.estimators.glm import glm_estimate
from mcsel.estimators.problem import Estimate, Problem
from mcsel.numerics.glm import fit_glm
from mcsel.own_data.data import Data
from mcsel.own_data.fitted import Fitted
from mcsel.own_data.regress import Options, problem_of, robust_notes
from mcsel.own_data.text import Answer, Block, records, shown_p

_OVERDISPERSED = 0.001  # the p-value of Pearson's statistic
_EXACT_LEVERAGE = 1 - 1e-10
_SEPARATED = (
    "The data are separated: some combination of the regressors predicts some outcomes perfectly. The likelihood has "
    "no maximum, so some estimates are infinite, and those shown are only where the search stopped. --firth gives "
    "finite ones."
)


@dataclass(frozen=True, repr=False)
class GlmRegression(Answer):
    family: str
    method: str
    n: int
    coefficients: dict[str, float]
    se: dict[str, float]
    z: dict[str, float]
    p_values: dict[str, float]
    deviance: float
    df: int
    null_deviance: float
    null_df: int
    loglik: float
    aic: float
    separated: bool
    level: float
    forecasts: list[dict[str, Any]]
    notes: list[str]

    def contents(self) -> dict[str, Any]:
        return vars(self)

    @np.errstate(over="ignore")
    def blocks(self) -> list[Block]:
        ratio, reach = "odds ratio" if self.family == BINOMIAL.name else "rate ratio", quantile(self.level, np.inf)
        rows = []
        for term, value in self.coefficients.items():
            se, p = self.se[term], shown_p(self.p_values[term])
            ratios = zip((ratio, "low", "high"), np.exp([value, value - reach * se, value + reach * se]), strict=True)
            rows.append({"term": term, "estimate": value, "se": se, "z": self.z[term], "p": p, **dict(ratios)})
        percent = f"{100 * self.level:g}%"
        blocks: list[Block] = [
            f"{self.family}, {self.method}, {self.n:,} observations fitted. Ratios have {percent} Wald intervals.",
            records(rows),
            f"Deviance {self.deviance:.7g} on {self.df:,} degrees of freedom, and without regressors "
            f"{self.null_deviance:.7g} on {self.null_df:,}. AIC = {self.aic:.7g}.",
        ]
        if self.forecasts:
            blocks += [f"The mean outcome at the new rows, with {percent} intervals for it:", records(self.forecasts)]
        return [*blocks, *self.notes]


def _variances(problem: Problem, mean: Floats) -> Floats:
    return mean if problem.likelihood == POISSON else mean * (1 - mean)


def _hc3(problem: Problem, estimate: Estimate, mean: Floats) -> Estimate:
    x = problem.columns(problem.sample)[0]
    influence = estimate.covariance[0] @ x
    leverage = _variances(problem, mean) * (x * influence).sum(axis=0)
    influence *= (problem.sample.y[0] - mean) / np.where(leverage < _EXACT_LEVERAGE, 1 - leverage, np.nan)
    return replace(estimate, covariance=(influence @ influence.T)[None])


def overdispersion(y: Floats, mean: Floats, df: int) -> str | None:
    """The start of a note, if the counts vary more than a Poisson fit with this mean allows."""
    from scipy.special import chdtrc

    pearson = np.sum((y - mean) ** 2 / mean)
    if not chdtrc(df, pearson) < _OVERDISPERSED:
        return None
    return f"The counts vary {pearson / df:.3g} times as much as a Poisson's, by Pearson's statistic"


def _forecasts(fitted: Fitted, x: Floats, level: float) -> list[dict[str, Any]]:
    """The interval is the predictor's, on the scale of the mean."""
    columns = fitted.problem.columns(fitted.new_rows(x))[0]
    predictor = fitted.estimate.coefficients[0] @ columns
    half = quantile(level, np.inf) * np.sqrt((columns * (fitted.estimate.covariance[0] @ columns)).sum(axis=0))
    means = fitted.problem.likelihood.mean(np.column_stack([predictor, predictor - half, predictor + half]))
    return [
        {"horizon": row, "forecast": middle, "low": low, "high": high}
        for row, (middle, low, high) in enumerate(means.tolist(), 1)
    ]


@np.errstate(all="ignore")
def regress_glm(data: Data, options: Options, future: Floats | None) -> GlmRegression:
    from scipy.special import ndtr

    problem, scaling = problem_of(data, options)
    likelihood, y, n = problem.likelihood, problem.sample.y, problem.sample.n
    estimate, notes = glm_estimate(problem, options.firth), list(data.notes)
    assert estimate.boundary is not None and estimate.unconverged is not None
    separated, k = bool(estimate.boundary[0]), estimate.coefficients.shape[1]
    predictor = estimate.coefficients[0] @ problem.columns(problem.sample)[0]
    mean, deviance = likelihood.mean(predictor), float(likelihood.deviance(y[0], predictor))
    if separated:
        notes.append(_SEPARATED)
    elif estimate.unconverged[0] or np.isnan(deviance):
        notes.append("The iteration did not converge.")
    elif options.se == "hc3":
        estimate = _hc3(problem, estimate, mean)
        notes += robust_notes(options.se, estimate, n)
    elif likelihood == POISSON and (excess := overdispersion(y[0], mean, n - k)):
        notes.append(f"{excess}, so the standard errors are too small; --se hc3 allows for that.")
    fitted = Fitted(problem, estimate, data.names, scaling)
    values, se = fitted.table()
    z = {term: float(np.divide(values[term], se[term])) for term in values}
    null = fit_glm(problem.x[:, :0], y, problem.constant, replace(likelihood, firth=options.firth))
    saturated = likelihood.saturated(y)
    loglik = -deviance / 2 + (0.0 if saturated is None else float(saturated[0]))
    return GlmRegression(
        family=likelihood.name,
        method="firth" if options.firth else "ml",
        n=n,
        coefficients=values,
        se=se,
        z=z,
        p_values={term: float(2 * ndtr(-abs(value))) for term, value in z.items()},
        deviance=deviance,
        df=n - k,
        null_deviance=float(null.deviance[0]),
        null_df=n - problem.constant,
        loglik=loglik,
        aic=2 * (k - loglik),
        separated=separated,
        level=options.level,
        forecasts=[] if future is None else _forecasts(fitted, future, options.level),
        notes=notes,
    )
