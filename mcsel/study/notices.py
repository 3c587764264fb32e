"""What a valid spec does that its author may not have meant."""

from collections.abc import Iterator

import numpy as np

from mcsel.config.fields import keyword
from mcsel.core.arima import CONSTANT
from mcsel.core.arrays import Ints
from mcsel.core.offer import Offer
from mcsel.core.terms import Terms, of_mean, orders
from mcsel.core.truth import Truth
from mcsel.criteria.custom import Custom
from mcsel.criteria.table import built_in
from mcsel.measures.setting import Entrant
from mcsel.numerics.least_squares import factorise
from mcsel.processes.regressors import DesignFile
from mcsel.searches.search import offer_of
from mcsel.selectors.average import Average
from mcsel.selectors.fixed import Fixed
from mcsel.selectors.pooling import Pooling
from mcsel.selectors.selector import Selector
from mcsel.selectors.stability import Stability
from mcsel.selectors.stepwise import Stepwise
from mcsel.selectors.tuned import Tuned
from mcsel.study.cell import Cell
from mcsel.study.loading import Study

_SHARE_OF_RANGE = 0.9
_UNLIKELY = 4.0  # standard errors
_CHECKED_CELLS = 200  # enough to notice, without a factorisation for every cell


def _file(cell: Cell) -> DesignFile | None:
    return getattr(getattr(cell.dgp, "x", None), "file", None)


@np.errstate(all="ignore")
def _cut_design(cell: Cell) -> Iterator[str]:
    """Rows taken at random would cover less than the file too, but not to one side."""
    file = _file(cell)
    if file is None or file.values.shape[1] <= cell.n + max(cell.horizons, default=0):
        return
    whole, first = file.values, file.values[:, : cell.n]
    steps = np.diff(whole)
    is_sorted = (steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)
    error = whole.std(axis=1) * np.sqrt(1 / cell.n - 1 / whole.shape[1])
    is_shifted = abs(first.mean(axis=1) - whole.mean(axis=1)) > _UNLIKELY * error
    is_narrow = np.ptp(first, axis=1) < _SHARE_OF_RANGE * np.ptp(whole, axis=1)
    for column in np.flatnonzero(is_narrow & (is_sorted | is_shifted))[:1].tolist():
        used, given = (f"{part[column].min():g} to {part[column].max():g}" for part in (first, whole))
        yield (
            f"At n = {cell.n} only the first rows of {file.name} are used, where column {column + 1} runs from {used}; "
            f"in the whole file it runs from {given}. Shuffle the rows if each n should cover that range."
        )


@np.errstate(all="ignore")
def _collinear(cell: Cell) -> Iterator[str]:
    file = _file(cell)
    if file is not None and cell.n > cell.regressors:
        x = file.values[None, :, : cell.n]
        if (rank := factorise(x, x[:, 0], True).rank[0]) <= cell.regressors:
            yield (
                f"In the first {cell.n} rows of {file.name}, column {rank} is constant or a combination of those "
                "before it, so a model with them all and an intercept can't be fitted. The intercept needs no column."
            )


def _rows_needed(offer: Offer, outcomes: int) -> Ints:
    """By each listed model: an equation's coefficients, and a residual degree of freedom for each outcome."""
    return offer.constant + outcomes * (offer.grid.m - (offer.free - offer.choices) - offer.constant + 1)


def _searches(cell: Cell) -> Iterator[tuple[Entrant, Selector, Offer, int]]:
    """Each entrant, with the selector within it that fits the candidates, their offer, and the rows that it gets."""
    for entrant in cell.entrants:
        selector, n = entrant.selector, cell.n
        while isinstance(selector, Stability):
            selector, n = selector.stability, n // 2
        is_average = isinstance(selector, Average)  # whose own offer is that of its median model
        offer = offer_of(selector.candidates, cell.regressors) if is_average else selector.offer(cell.regressors)
        yield entrant, selector, offer, n


def _room(cell: Cell) -> Iterator[str]:
    """Whether the sample holds the candidates."""
    for _, selector, offer, n in _searches(cell):
        search = selector.candidates
        if offer.arima and not offer.grid.equally_differenced:  # then the data settle how much room there is
            continue
        fitted = search.fitted(n)
        if fitted < n / 2:
            yield (
                f"At n = {n} every {search.kind} candidate is fitted to just {fitted} observations, since the "
                "largest order takes the others. Lower it, or raise n."
            )
        if offer.listed is not None and (large := int((_rows_needed(offer, cell.dgp.outcomes) > fitted).sum())):
            rows = f"{fitted} observations" if n == cell.n else f"half-samples of {fitted}"
            yield (
                f"At n = {cell.n}, {large:,} of the {len(offer.grid):,} candidates have too many coefficients for "
                f"{rows}, so they can never be chosen."
            )
        is_full = isinstance(selector, Fixed) and keyword(selector.fixed) == "full"
        if is_full and offer.listed is None and (size := offer.constant + len(offer.terms)) >= fitted:
            yield f"At n = {cell.n} the full model's {size:,} coefficients are too many to fit."


def _reach(cell: Cell) -> Iterator[str]:
    """Whether a search may go as far as the true model."""
    for entrant, selector, offer, _ in _searches(cell):
        if entrant.judge.unoffered != 0 or not isinstance(selector, Tuned | Stepwise | Average):
            continue
        limits = (getattr(part, "max_terms", None) for part in (selector, selector.candidates))
        most = next((limit for limit in limits if limit is not None), np.inf)
        needed = entrant.judge.relevant if offer.series else entrant.judge.relevant[: len(offer.mean_terms)]
        size = needed[offer.forced :].sum() if offer.groups is None else len(set(offer.groups.of_term[needed]) - {-1})
        if size > most:
            label, pools = entrant.selector.label, isinstance(entrant.selector, Pooling)
            lost = f"no model that {label} pools is true" if pools else f"{label} can't find it"
            yield f"max_terms is {most}, too few for the true model, so {lost}."


def _choice(cell: Cell) -> Iterator[str]:
    for entrant, selector, _, _ in _searches(cell):
        if isinstance(selector, Tuned | Average):
            yield from _true_candidate(entrant, cell.truth)


def _has_terms_to_spare(entrant: Entrant, truth: Truth, index: int, true_terms: Terms) -> bool:
    """Of the smallest candidate that holds the process, which is at this index."""
    offer = entrant.offer
    if offer.arima:
        return bool(set(true_terms) - {CONSTANT} - set(entrant.judge.support or ()))
    if not truth.coefficients or index == 0:
        return False
    if entrant.selector.candidates.kind == "regression" and set(of_mean(true_terms[offer.forced :])) - truth.active:
        return True
    p, q = truth.errors.orders(truth.differences)
    fitted_p, fitted_q = orders(true_terms)
    degree = max((term.power for term in truth.active), default=0)
    return bool(fitted_p > p or fitted_q > q or offer.grid.m[index] > max(degree, len(truth.terms) + p + q) + 1)


def _true_candidate(entrant: Entrant, truth: Truth) -> Iterator[str]:
    offer, index, true_terms = entrant.offer, entrant.judge.index, entrant.judge.true_terms
    if index is None or true_terms is None:
        return
    label = entrant.true_model
    if len(offer.grid) == 1:
        yield f"{label} is the only candidate, so it always wins; a range is written a..b."
    elif _has_terms_to_spare(entrant, truth, index, true_terms):
        yield f"{label} counts as true, as the smallest candidate that holds the process, but has terms to spare."
    by_test = isinstance(entrant.selector, Tuned) and entrant.selector.criterion.name == "durbin_watson"
    if by_test and of_mean(true_terms) != offer.mean_terms:
        yield "The durbin_watson rule keeps every regressor, so it can't find a true model that lacks one."


def notices(study: Study) -> list[str]:
    first = study.cells[0]
    found = [
        f"The criterion {criterion.label} is the spec's own, not the built-in one."
        for criterion in first.criteria
        if isinstance(criterion, Custom) and criterion.label in built_in()
    ]
    spread = study.cells[:: len(study.cells) // _CHECKED_CELLS + 1]
    spread = tuple(sorted(spread, key=lambda cell: cell.n))  # most slips are worst at the smallest n
    for check in (_cut_design, _collinear, _room, _reach, _choice):
        for cell in spread:
            if messages := list(check(cell)):
                found += messages
                break
    return list(dict.fromkeys(found))
