"""No selection: the same model in every replication."""

from typing import Any

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.config.fields import Text, keyword, squeezed
from mcsel.config.section import at
from mcsel.core.arima import Model
from mcsel.core.arrays import Bools
from mcsel.core.truth import Truth
from mcsel.criteria.context import Context
from mcsel.searches.arima import arima_up_to
from mcsel.selectors.labels import read_label
from mcsel.selectors.naming import Naming, marked, open_offer
from mcsel.selectors.outcomes import judge_of
from mcsel.selectors.selector import Defaults


class Fixed(Naming):
    fixed: Text

    @classmethod
    def default_candidates(cls, fields: dict[str, Any], defaults: Defaults) -> Any:
        """The true model can be fitted though the top level's candidates lack it."""
        wanted, top = keyword(fields["fixed"]), defaults.candidates
        if top is not None and wanted == "truth":
            offer = open_offer(top, defaults.regressors)
            if judge_of(offer, defaults.truth, defaults.regressors).target is None:
                top = None
        if top is None and (model := Model.read(squeezed(fields["fixed"]))):
            return arima_up_to(model.orders, model.d, model.seasonal_d)
        return top or defaults.like_the_process(wider=wanted not in ("truth", "full"))

    @property
    def wanted(self) -> str:
        """`full`, `truth`, or else something that only `read_label` can read."""
        return keyword(self.fixed)

    def _model(self, regressors: int, truth: Truth) -> Bools:
        offer = self.offer(regressors)
        if self.wanted == "full":
            return np.ones(len(offer.terms), bool) if offer.listed is None else offer.listed[offer.grid.order[-1]]
        if self.wanted != "truth":
            return marked(offer, read_label(self.fixed, offer, regressors))
        target = judge_of(offer, truth, regressors).target
        if target is None:
            raise InputError("no model here is known to be true")
        return target

    def check(self, n: int, regressors: int, truth: Truth) -> None:
        super().check(n, regressors, truth)
        with at("fixed"):
            self._model(regressors, truth)

    def decide(self, context: Context) -> np.ndarray:
        truth = context.simulated("fixed: truth").truth if self.wanted == "truth" else Truth()
        return np.tile(self._model(context.sample.x.shape[1], truth), (context.sample.count, 1))

    def describe(self) -> str:
        return {"full": "the full model", "truth": "the true model"}.get(self.wanted, "a fixed model")
