"""The answer of `select`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mcsel.core.fit import Fit
from mcsel.core.likelihood import GAUSSIAN
from mcsel.core.path import Path
from mcsel.core.terms import orders
from mcsel.criteria.context import Context
from mcsel.numerics.autoregression import centred, reflections
from mcsel.own_data.bootstrap import Bootstrap
from mcsel.own_data.data import Data
from mcsel.own_data.estimates import of_selector, of_step
from mcsel.own_data.fitted import Fitted
from mcsel.own_data.model_table import ModelTable
from mcsel.own_data.outlook import Outlook, Request
from mcsel.own_data.picks import Pick, pick_blocks, winner_blocks
from mcsel.own_data.remarks import failure_notes, family_notes, penalty_notes, table_notes
from mcsel.own_data.starts import changed_winners
from mcsel.own_data.text import Answer, Block, records
from mcsel.selectors.selector import Selector

_PACF_LAGS = 10
_RELIABILITY = "If its chosen model were true, as fitted, how often would each criterion find it in data like these?"


@dataclass(repr=False)
class Selection(Answer):
    data: Data
    models: ModelTable | None  # None if there are only selectors
    picks: dict[str, Pick]  # of the criteria and the selectors
    selectors: Sequence[Selector]  # one for each of `picks`, as given
    context: Context
    request: Request
    bootstrap: Bootstrap | None = None
    reliability: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def stepped(self) -> dict[str, Fitted]:
        """By the label of each stepwise selector, and of each that chose an ARIMA model."""
        found = {one.label: of_selector(self.data, one, self.picks[one.label].fit) for one in self.selectors}
        return {label: fitted for label, fitted in found.items() if fitted}

    @property
    def fits(self) -> list[Fit]:
        return [pick.fit for pick in self.picks.values()]

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook(self.data, self.picks, self.request)

    @property
    def n(self) -> int:
        """The observations fitted; among selectors, the most that any fitted."""
        if self.models:
            return self.models.n
        return max(
            (self.stepped[key].problem.sample if key in self.stepped else self.data.sample).n for key in self.picks
        )

    @property
    def chosen(self) -> dict[str, str | None]:
        return {label: pick.model for label, pick in self.picks.items()}

    @property
    def forecasts(self) -> dict[str, list[dict[str, Any]]]:
        """By criterion or selector."""
        return self.outlook.forecasts

    @cached_property
    @np.errstate(all="ignore")
    def notes(self) -> list[str]:
        """Some take a further search, so they wait until asked for."""
        return [
            *self.data.notes,
            *table_notes(self.models),
            *penalty_notes(self.data, self.selectors),
            *family_notes(self.data, self.picks),
            *changed_winners(self.selectors, self.picks, self.context),
            *self.outlook.warnings(),
            *failure_notes(self.picks, self.models),
        ]

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.models and self.models.listing())

    @cached_property
    def fitted(self) -> dict[str, Fitted]:
        """Each model that a criterion chose, by its label, unless its fit is penalised and has no standard errors."""
        models = self.models
        stepped = {str(self.chosen[label]): fit for label, fit in self.stepped.items()}
        if models is None or not models.unpenalised or models.path.offer.arima:
            return stepped
        steps = dict.fromkeys(step for step in models.winners.values() if step >= 0)
        return {models.label(step): of_step(self.data, models, step) for step in steps} | stepped

    @property
    def coefficients(self) -> dict[str, dict[str, float]]:
        """By model. Those of each selector are in `picks`."""
        return {label: fit.table()[0] for label, fit in self.fitted.items()}

    @property
    def se(self) -> dict[str, dict[str, float]]:
        return {label: fit.table()[1] for label, fit in self.fitted.items()}

    @cached_property
    @np.errstate(all="ignore")
    def pacf(self) -> dict[int, float]:
        """By lag: the last coefficient of each candidate autoregression, or for ARMA the sample PACF."""
        if self.models is None or self.models.path.offer.arima:
            return {}
        path, y = self.models.path, self.data.sample.y
        if path.pacf is not None:
            values = np.where(np.isnan(path.rss[0]), np.nan, path.pacf[0])
            by_lag = {orders(self.models.terms(step))[0]: value for step, value in enumerate(values.tolist())}
            return {lag: value for lag, value in by_lag.items() if lag}
        lags = min(_PACF_LAGS, y.shape[1] // 2) if path.offer.series else 0
        return dict(enumerate(reflections(centred(y)[0], lags, True)[0].tolist(), 1)) if lags else {}

    def contents(self) -> dict[str, Any]:
        found = self.models.contents() if self.models else {"n": self.n}
        found |= {"chosen": self.chosen, "coefficients": self.coefficients, "se": self.se, "notes": self.notes}
        found["selectors"] = {label: pick.contents() for label, pick in self.picks.items()}
        found |= self.outlook.contents()
        if self.pacf:
            found["pacf"] = {str(lag): value for lag, value in self.pacf.items()}
        if self.reliability:
            found["reliability"] = self.reliability
        return found | (self.bootstrap.contents() if self.bootstrap else {})

    def blocks(self) -> list[Block]:
        models = self.models
        blocks: list[Block] = [f"{self.n:,} observations fitted."]
        doubts = [*family_notes(self.data, self.picks), *self.outlook.warnings()]
        blocks += [*winner_blocks(self.picks), *doubts]  # which would be missed at the end
        blocks += self._estimate_blocks()
        blocks += self.outlook.blocks()
        if self.bootstrap:
            blocks += self.bootstrap.blocks(self.chosen)
        if models:
            blocks += models.blocks()
        if models and self.pacf:
            blocks += self._pacf_blocks(models.path)
        return [*blocks, *self.reliability_blocks(), *(note for note in self.notes if note not in doubts)]

    def _estimate_blocks(self) -> list[Block]:
        """The models that have standard errors, and then the other selectors' own coefficients."""
        models = self.models
        blocks: list[Block] = []
        tabled = {label: self.chosen[label] for label in self.stepped}
        if models and models.unpenalised:
            tabled = models.chosen | tabled
        for label, fit in self.fitted.items():
            values, se = fit.table()
            rows = [{"term": term, "estimate": value, "se": se[term]} for term, value in values.items()]
            if fit.problem.likelihood == GAUSSIAN:
                rows.append({"term": "sigma", "estimate": float(np.sqrt(fit.estimate.variance[0])), "se": ""})
            choosers = [key for key, model in tabled.items() if model == label]
            choosers = [key if models and key in models.winners else self.picks[key].chooser(key) for key in choosers]
            blocks += [f"{label}, chosen by {', '.join(choosers)}:", records(rows)]
        return blocks + pick_blocks({label: pick for label, pick in self.picks.items() if label not in tabled})

    def reliability_blocks(self) -> list[Block]:
        rows = [{k: f"{v:.4f}" if isinstance(v, float) else v for k, v in row.items()} for row in self.reliability]
        return [_RELIABILITY, records(rows)] if rows else []

    def _pacf_blocks(self, path: Path) -> list[Block]:
        kind = "Yule-Walker" if path.pacf is None else "the last coefficient of each fit"
        limit = 1.96 / np.sqrt(path.n)
        rows = []
        for lag, value in self.pacf.items():
            star = "*" if abs(value) > limit else " "
            rows.append({"lag": lag, "pacf": None if np.isnan(value) else f"{value:.3f}{star}"})
        return [f"Partial autocorrelations ({kind}); a star marks those beyond ±{limit:.3f}:", records(rows)]
