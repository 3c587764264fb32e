"""What is asked of a criterion: from a path to one of its steps."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

from mcsel.config.exceptions import InputError
from mcsel.config.method import Method
from mcsel.core.arrays import Floats, Ints
from mcsel.core.offer import Offer
from mcsel.core.path import Path
from mcsel.criteria.context import Context
from mcsel.criteria.scores import Quantities
from mcsel.numerics.minimum import lowest
from mcsel.searches.search import Search

_ROUNDING = 1e-12  # of a log likelihood, for each observation
_NEEDS = {
    "least_squares": "candidates fitted by least squares",
    "gaussian": "a gaussian family: it is made of a sum of squares, which a GLM lacks. Use aic, bic or cv",
    "pacf": "ar candidates that are nested",
    "error_ar": "regression candidates whose error_ar includes 0 and 1",
    "chain": "candidates that are nested in one chain",
}


class Criterion(Method):
    options_in_label: ClassVar[bool] = False

    def contenders(self, path: Path) -> Path:
        """The path that it chooses from: the search's, or a shorter one that holds every possible winner."""
        return path

    @abstractmethod
    def choose(self, path: Path, context: Context) -> Ints:
        """The chosen step of each replication, or -1 where none could be scored."""

    def values(self, path: Path, context: Context) -> Floats | None:
        """The scores to show, if it has any."""
        return None

    @property
    def refits(self) -> int:
        """How often it has the search redone."""
        return 0

    def needs(self) -> set[str]:
        """Traits of the search, `chain`, or `gaussian`."""
        return set()

    def check(self, search: Search, offer: Offer, n: int) -> None:
        traits = set(search.traits())
        if offer.chain:
            traits.add("chain")
        if offer.likelihood.dispersions:
            traits.add("gaussian")
        if missing := sorted(self.needs() - traits):
            raise InputError(f"{self.name} needs {_NEEDS[missing[0]]}")


class Scoring(Criterion):
    """The lowest of a score made from each step's fit and size wins, and NaN can't."""

    @abstractmethod
    def score(self, fits: Quantities) -> Floats: ...

    @property
    def unit_free(self) -> bool:
        """Whether it is known to be on the scale of a log likelihood."""
        return False

    def shown(self, scores: Floats, outcomes: int = 1) -> Floats:
        return scores

    def rescore(self, path: Path, rss: Floats, df: Ints, rows: slice | Ints) -> Floats:
        return self.score(supposed(path, rss, df, rows))

    def slack(self, n: int) -> float:
        """By how much a larger model must win, beyond 1e-12 of its score, for that not to be rounding."""
        return _ROUNDING * n if self.unit_free else 0.0

    def values(self, path: Path, context: Context) -> Floats:
        return self.shown(self.score(quantities(path)), path.sample.outcomes)

    def choose(self, path: Path, context: Context) -> Ints:
        return lowest(self.score(quantities(path)), path.order, self.slack(path.n))


def quantities(path: Path) -> Quantities:
    offer = path.offer
    return Quantities(
        n=path.scored_n,
        m=path.df,
        rss=path.scored_rss,
        get_loglik=lambda: path.loglik,
        get_null_variance=lambda: path.null_variance,
        get_press=lambda: path.press,
        p=offer.choices,
        forced=offer.constant + offer.forced,
        dispersions=path.dispersions,
        get_full_model=lambda: path.full_model,
        outcomes=path.sample.outcomes,
    )


def supposed(
    path: Path,
    rss: Floats,
    df: Ints | Floats,
    rows: slice | Ints = slice(None),
    press: Callable[[], Floats | None] = lambda: None,
) -> Quantities:
    """Those of other models of the path's data, in some of its replications. It fits none of the path's own."""
    offer = path.offer
    return Quantities(
        n=path.n,
        m=df,
        rss=rss,
        get_loglik=lambda: path.loglik_at(rss, rows),
        get_null_variance=lambda: path.null_variance[rows],
        get_press=press,
        p=offer.free,
        forced=offer.constant + offer.forced,
        dispersions=path.dispersions,
        get_full_model=lambda: (path.full_model[0][rows], path.full_model[1][rows]),
    )
