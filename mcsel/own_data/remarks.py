"""What a user should know about a choice: models without a score, exact fits, doubtful families."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcsel.core.likelihood import BINOMIAL, GAUSSIAN, POISSON
from mcsel.own_data.data import Data
from mcsel.own_data.model_table import ModelTable
from mcsel.own_data.picks import Pick
from mcsel.own_data.regress_glm import overdispersion
from mcsel.searches.penalised import PenalisedSearch
from mcsel.selectors.selector import Selector

_NAMED_MODELS = 20
_WHY_NO_SCORE = (
    "the terms that must be fitted are collinear or too many for the rows (cp fits them all), "
    "or max_terms rules out every candidate"
)
_BY_COLUMN = (
    "A penalty treats each column by itself, so it may keep some levels of a factor and not others, or an interaction "
    "without its main effects."
)
_TROUBLES = {"unconverged": "The search did not converge", "boundary": "An MA root is on the unit circle"}
_GLM_TROUBLES = _TROUBLES | {"boundary": "Separation leaves the likelihood only a supremum"}
_SEPARATED = (
    "A chosen model predicts some outcomes perfectly ({}). Some of its estimates are infinite, and those shown are "
    "only where the search stopped. --firth, or a plain lasso or ridge, gives finite ones."
)


def _unscored(table: ModelTable) -> Iterator[str]:
    path, rss = table.path, table.path.rss[0]
    if too_large := int((np.isnan(path.scored_rss[0]) & ~np.isnan(rss)).sum()):
        yield f"{too_large:,} fits are too large for {path.n:,} observations, so only cv or holdout can judge them."
    stopped_at_exact = path.offer.listed is None and (rss == 0).any()
    if (unfit := int(path.troubles().get("failed", np.isnan(rss)).sum())) and not stopped_at_exact:
        yield (
            f"{unfit:,} of the {len(table.steps):,} models have no score: their terms are collinear, "
            f"or {table.n:,} observations leave them no residual degrees of freedom."
        )


def _doubtful_winners(table: ModelTable) -> Iterator[str]:
    path, rss = table.path, table.path.rss[0]
    if (rss == 0).any() and path.likelihood == GAUSSIAN:
        exact = table.label(int(path.order[np.argmax(rss[path.order] == 0)]))
        constant = "y is constant. " if np.ptp(path.sample.y) == 0 else ""
        yield f"{constant}{exact} fits exactly: the data have no noise, and the smallest exact model wins."
    if undecided := [key for key, step in table.winners.items() if step < 0]:
        yield f"No model has a score under {', '.join(undecided)}."
    for step in sorted({step for step in table.winners.values() if step >= 0}):
        if table.n - table.df[step] <= 2 and rss[step] > 0:
            yield (
                f"{table.label(step)} has at most 2 residual degrees of freedom, so its win means "
                "little; offer smaller models."
            )


def _troubled_fits(table: ModelTable) -> Iterator[str]:
    troubles = _TROUBLES if table.path.likelihood == GAUSSIAN else _GLM_TROUBLES
    for trouble, flags in table.path.troubles().items():
        if trouble in troubles and flags.any():
            steps = np.flatnonzero(flags)[:_NAMED_MODELS].tolist()
            labels = dict.fromkeys(map(table.label, steps))  # a penalised path has one model at many steps
            more = f" and {flags.sum() - len(steps):,} more" if flags.sum() > len(steps) else ""
            yield f"{troubles[trouble]} for {', '.join(labels)}{more}."


def table_notes(table: ModelTable | None) -> list[str]:
    return [*_unscored(table), *_doubtful_winners(table), *_troubled_fits(table)] if table else []


def penalty_notes(data: Data, selectors: Sequence[Selector]) -> list[str]:
    is_penalised = any(isinstance(selector.candidates, PenalisedSearch) for selector in selectors)
    has_groups = any(len(regressor.terms) > 1 or regressor.needs for regressor in data.regressors)
    return [_BY_COLUMN] if is_penalised and has_groups else []


def failure_notes(picks: dict[str, Pick], table: ModelTable | None) -> list[str]:
    """Of the selectors, since the table's notes tell of the criteria."""
    criteria = table.winners if table else ()
    failed = [label for label, pick in picks.items() if pick.model is None and label not in criteria]
    return [f"No model has a score under {', '.join(failed)}: {_WHY_NO_SCORE}."] if failed else []


def family_notes(data: Data, picks: dict[str, Pick]) -> Iterator[str]:
    y, fits = data.sample.y, [pick.fit for pick in picks.values()]
    if data.names and BINOMIAL.possible(y).all() and all(fit.likelihood == GAUSSIAN for fit in fits):
        yield "The outcome is 0 or 1, so --family binomial would choose among logistic regressions."
    if separated := [str(pick.model) for pick in picks.values() if np.any(pick.fit.separated)]:
        yield _SEPARATED.format("; ".join(dict.fromkeys(separated)))
    if counted := [fit for fit in fits if fit.likelihood.name == POISSON.name and not fit.failed[0]]:
        largest = max(counted, key=lambda fit: np.count_nonzero(fit.coefficients))
        df = data.sample.n - int(np.count_nonzero(largest.coefficients))
        if excess := overdispersion(y[0], largest.predict(data.sample)[0], df):
            yield f"{excess}, so scores and tests take too many terms, and standard errors are too small."
