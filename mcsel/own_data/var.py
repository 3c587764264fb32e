"""The lag order of one's own several series: the table that Stata calls varsoc, and the chosen equations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mcsel.config.exceptions import brief
from mcsel.core.arrays import Floats, Ints
from mcsel.core.fit import Fit
from mcsel.core.forecast import Forecast
from mcsel.core.path import PathFit
from mcsel.numerics.grouped import independent
from mcsel.numerics.least_squares import ols
from mcsel.numerics.var import at_lags, forecasts, in_levels
from mcsel.own_data.model_table import ModelTable
from mcsel.own_data.outlook import Outlook, Rows, forecast_rows
from mcsel.own_data.picks import Pick, equation_terms, winner_blocks
from mcsel.own_data.selection import Selection
from mcsel.own_data.text import Block
from mcsel.searches.var import VarPath

CRITERIA = ["sequential", "fpe", "aic", "aicc", "hq", "bic"]
_LEGEND = "lr tests each order against the one before, with df degrees of freedom and the p-value p."


def _on_path(fit: Fit) -> tuple[VarPath, Ints]:
    assert isinstance(fit, PathFit) and isinstance(fit.path, VarPath)
    return fit.path, fit.step


def _order(fit: Fit) -> int:
    path, step = _on_path(fit)
    return int(path.orders[step[0]])


class VarTable(ModelTable):
    def columns(self, indices: Ints) -> dict[str, list[Any]]:
        from scipy.special import chdtrc

        found = super().columns(indices)
        ratio, df = 2 * np.diff(self.path.loglik[0]), np.diff(self.df)
        tests = {"lr": ratio, "df": df, "p": chdtrc(df, np.maximum(ratio, 0.0))}
        tested = {key: [values[i - 1].item() if i else None for i in indices] for key, values in tests.items()}
        first = {key: found[key] for key in ("model", "k", "loglik")}
        return first | tested | {key: found[key] for key in self.scores}


class _VarOutlook(Outlook):
    @cached_property
    @np.errstate(all="ignore")
    def forecasts(self) -> dict[str, Rows]:
        data, steps = self.data, self.request.future.shape[1]
        found: dict[str, Rows] = {}
        for labels in self._alike if steps else ():
            path, step = _on_path(self.picks[labels[0]].fit)
            equations, covariance = path.equations(step)
            equations = in_levels(equations, data.levels.shape[1] - data.sample.n)
            values, variance = forecasts(data.levels[None], equations, covariance, steps)
            rows = [
                {"series": name} | row
                for i, name in enumerate(data.series)
                for row in forecast_rows(Forecast(values[:, i], variance[:, i]), self.request.level, data.log)
            ]
            found |= dict.fromkeys(labels, rows)
        return found


@np.errstate(all="ignore")
def _standard_errors(fit: Fit) -> Floats:
    """In the layout of its coefficients. All equations have the same regressors."""
    path, step = _on_path(fit)
    y, order, constant = fit.sample.y, _order(fit), path.offer.constant
    first = y.shape[2] - path.n
    x = at_lags(y, range(1, order + 1), first)
    lengths = np.linalg.norm(ols(x, y[:, 0, first:], constant).inverse[0], axis=1)
    return np.outer(np.sqrt(np.diag(path.equations(step)[1][0])), lengths if constant else [0.0, *lengths])


@dataclass(repr=False)
class VarSelection(Selection):
    @cached_property
    def outlook(self) -> Outlook:
        return _VarOutlook(self.data, self.picks, self.request)

    @cached_property
    def _winners(self) -> dict[str, Fit]:
        """By model, from the shortest: the fit of the first who chose it."""
        first: dict[str, Fit] = {}
        for pick in self.picks.values():
            if pick.model:
                first.setdefault(pick.model, pick.fit)
        return dict(sorted(first.items(), key=lambda item: _order(item[1])))

    def _named(self, values: Floats, fit: Fit) -> dict[str, float]:
        return equation_terms(values, fit.structures.constant, _order(fit), self.data.series)

    @property
    def coefficients(self) -> dict[str, dict[str, float]]:
        return {model: self._named(fit.coefficients[0], fit) for model, fit in self._winners.items()}

    @cached_property
    def se(self) -> dict[str, dict[str, float]]:
        return {model: self._named(_standard_errors(fit), fit) for model, fit in self._winners.items()}

    @cached_property
    def pacf(self) -> dict[int, float]:
        return {}

    @cached_property
    @np.errstate(all="ignore")
    def notes(self) -> list[str]:
        return self.data.notes + _remarks(self.picks, self.data.series)

    def _equations(self, model: str) -> list[list[str]]:
        """A column for each equation."""
        by_term: dict[str, dict[str, str]] = {}
        values, names = list(self.coefficients[model].items()), self.data.series
        for place, (key, value) in enumerate(values):
            name = names[place * len(names) // len(values)]
            by_term.setdefault(key[len(name) + 2 :], {})[name] = f"{value:.5g} ({self.se[model][key]:.3g})"
        return [["term", *names], *([term, *row.values()] for term, row in by_term.items())]

    def blocks(self) -> list[Block]:
        fitted = self.models.path.n if self.models else self.data.sample.n
        blocks: list[Block] = [f"{fitted:,} observations of {', '.join(self.data.series)} fitted."]
        doubts = _remarks(self.picks, self.data.series)  # which would be missed at the end
        blocks += [*winner_blocks(self.picks), *doubts]
        if self.models:
            table, note = self.models.blocks()
            blocks += [table, f"{note} {_LEGEND}"]
        for model, coefficients in self.coefficients.items():
            if coefficients:
                blocks += [f"The equations of {model}, with standard errors:", self._equations(model)]
        blocks += [*self.outlook.blocks(), *self.reliability_blocks()]
        return blocks + [note for note in self.notes if note not in doubts]


def _why_singular(path: VarPath, order: int, series: Sequence[str]) -> str:
    y, constant = path.sample.y, path.offer.constant
    if (needed := constant + len(series) * (order + 1)) > path.n:
        return f"it needs {needed:,} observations, and the longest order leaves {path.n:,}"
    columns = at_lags(y, [*range(1, order + 1), 0], y.shape[2] - path.n)
    redundant = np.flatnonzero(~independent(columns, constant)[0])
    name = brief(series[redundant[0] % len(series)]) if redundant.size else "a series"
    return f"{name} is constant, or follows exactly from the other series and the lags"


def _remarks(picks: dict[str, Pick], series: Sequence[str]) -> list[str]:
    notes = []
    for pick in picks.values():
        path, step = _on_path(pick.fit)
        unscored = np.isnan(path.loglik[0])
        if unscored.any():
            first = path.orders[unscored.argmax()]
            reason = _why_singular(path, first, series)
            notes.append(f"From var({first}) on the residual covariance is singular, so there is no score: {reason}.")
        if pick.model is None or unscored[step[0]] or not (order := _order(pick.fit)):
            continue
        if path.n - path.offer.constant - len(series) * order <= 2 * len(series):
            notes.append(f"{pick.model} nearly exhausts the observations, so its win means little; offer fewer lags.")
        if (modulus := abs(path.process(step).inverse_roots()).max()) >= 1:
            notes.append(
                f"{pick.model} is not stable: its companion matrix has an eigenvalue of modulus {modulus:.4g}."
            )
    return list(dict.fromkeys(notes))
