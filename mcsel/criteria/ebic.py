"""Chen and Chen's (2008) extended BIC, for when the regressors on offer are many."""

from typing import Annotated

from pydantic import Field

from mcsel.config.fields import Number
from mcsel.config.formula import lchoose
from mcsel.core.arrays import Floats
from mcsel.core.path import Path
from mcsel.criteria.criterion import Scoring
from mcsel.criteria.scores import Quantities, bic


class Ebic(Scoring):
    gamma: Annotated[Number, Field(ge=0)] = 1.0

    meaning = "the extended BIC"

    def contenders(self, path: Path) -> Path:
        return path.by_size().pruned(self, self.rescore)

    def score(self, fits: Quantities) -> Floats:
        return bic(fits) + 2 * self.gamma * lchoose(fits.p, fits.size)

    @property
    def unit_free(self) -> bool:
        return True
