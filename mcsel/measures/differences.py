"""How often the differences were right, beside how often the whole model was: the differences table."""

import numpy as np

from mcsel.core.arima import Model
from mcsel.measures.measure import Measure, Rows
from mcsel.measures.monte_carlo import rates
from mcsel.measures.selection import chosen
from mcsel.measures.setting import Batch, Entrant, Setting
from mcsel.measures.tally import Tally
from mcsel.results.views import View
from mcsel.selectors.outcomes import Outcome

_RATES = {"d_rate": "d", "seasonal_d_rate": "seasonal d", "model_rate": "whole model"}


def _choosing(setting: Setting) -> dict[int, Entrant]:
    """The selectors whose models differ in their differences, where the true ones are known."""
    return {
        place: entrant
        for place, entrant in enumerate(setting.entrants)
        if entrant.offer.arima and entrant.judge.support is not None and not entrant.offer.grid.equally_differenced
    }


def _right(entrant: Entrant, place: int, tally: Tally) -> list[float]:
    """The counts behind `_RATES`."""
    codes, counts = chosen(tally, place)
    true = Model.of(tuple(entrant.judge.support or ()))
    models = [Model.of(entrant.offer.grid.terms_of(code)) for code in codes.tolist()]
    d = counts[[model.d == true.d for model in models]].sum()
    seasonal_d = counts[[model.differences[model.d :] == true.differences[true.d :] for model in models]].sum()
    if not (true.seasonal_d or Model.of(entrant.offer.terms).seasonal_d):
        seasonal_d = np.nan  # there is none to get wrong
    whole = np.nan if entrant.judge.target is None else tally.counts["outcomes"][place, Outcome.SUCCESS]
    return [d, seasonal_d, whole]


class Differences(Measure):
    tables = ("differences",)
    views = (
        View(
            "differences",
            "differences",
            "The differences chosen",
            "How often d is the process's, how often the seasonal d is, and how often the whole model is.",
            _RATES,
        ),
    )

    def applies(self, setting: Setting) -> bool:
        return bool(_choosing(setting))

    def add(self, tally: Tally, batch: Batch) -> None:
        """The counts of the chosen models say it all."""

    def rows(self, setting: Setting, tally: Tally) -> Rows:
        entrants = _choosing(setting)
        counts = np.array([_right(entrant, place, tally) for place, entrant in entrants.items()], float).T
        labels = setting.labels[list(entrants)]
        yield "differences", {"criterion": labels, **rates(list(_RATES), counts, tally.replications)}
