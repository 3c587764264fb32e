"""Choosing by one of the scores."""

from mcsel.core.arrays import Floats
from mcsel.core.path import Path
from mcsel.criteria.criterion import Scoring
from mcsel.criteria.scores import SCORES, VECTOR_SCORES, Quantities, Score


class BuiltIn(Scoring):
    def _definition(self, outcomes: int) -> Score:
        return (SCORES if outcomes == 1 else VECTOR_SCORES)[self.name]

    def needs(self) -> set[str]:
        score = SCORES[self.name]
        return {trait for trait in ("least_squares", "gaussian") if getattr(score, trait)}

    def contenders(self, path: Path) -> Path:
        return path.by_size().pruned(self, self.rescore) if SCORES[self.name].from_rss else path

    def score(self, fits: Quantities) -> Floats:
        return self._definition(fits.outcomes).function(fits)

    @property
    def unit_free(self) -> bool:
        return SCORES[self.name].unit_free

    def shown(self, scores: Floats, outcomes: int = 1) -> Floats:
        return self._definition(outcomes).shown(scores)
