"""Choosing a model for one data set, by the code that simulations run."""

from collections.abc import Sequence

import numpy as np

from mcsel.config.exceptions import InputError
from mcsel.core.terms import orders
from mcsel.criteria.context import Context
from mcsel.criteria.criterion import Criterion
from mcsel.numerics.exact_ml import MAX_ORDER
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.own_data.data import Data
from mcsel.own_data.model_table import model_table
from mcsel.own_data.outlook import Request
from mcsel.own_data.picks import picks_of
from mcsel.own_data.selection import Selection
from mcsel.own_data.starts import thorough, with_more_starts
from mcsel.own_data.var import VarSelection, VarTable
from mcsel.searches.ar import ArSearch
from mcsel.searches.search import Search, offer_of
from mcsel.selectors.selector import Selector
from mcsel.selectors.table import refuse_repeated_labels
from mcsel.selectors.tuned import one_for_each
from mcsel.selectors.vectors import check_outcomes


def _refuse_noiseless(context: Context, search: Search) -> None:
    """An exact recurrence lies on the edge of the stationary models, so rounding would decide where a search ends."""
    offer = offer_of(search, 0)
    longest = min(orders(offer.terms)[0] + 1, MAX_ORDER + 1, (context.sample.n - 2) // 3)
    rss = context.path(ArSearch.of_arguments(kind="ar", p=list(range(longest + 1)), mean=offer.constant)).rss[0]
    if rss[0] > 0 and (rss == 0).any():
        raise InputError(
            f"the series has no noise: it follows an exact recurrence of order {np.argmax(rss == 0)}, so the ARMA "
            "likelihood has no proper maximum and there is nothing to choose; --model ar shows the recurrence"
        )


def _check_criteria(search: Search, criteria: Sequence[Criterion], data: Data) -> None:
    offer, n = offer_of(search, len(data.names)), data.sample.n
    for criterion in criteria:
        criterion.check(search, offer, n)
        if criterion.label.lower() in ("model", "lambda", "k", "loglik", "rss", "deviance"):
            raise InputError(f"{criterion.label!r} is already a column of the table; choose another label")
    search.check(n, offer)


def _entrants(
    data: Data, search: Search | None, criteria: Sequence[Criterion], selectors: Sequence[Selector]
) -> list[Selector]:
    """A selector for each criterion, and then the others, once all are known to suit the data."""
    everyone = [*one_for_each(criteria, search), *selectors]
    for selector in everyone:
        check_outcomes(selector, len(data.series) or None)
    if search and criteria:
        _check_criteria(search, criteria, data)
    refuse_repeated_labels([selector.label for selector in everyone])
    return everyone


@np.errstate(all="ignore")
def select_model(
    data: Data, search: Search | None, criteria: Sequence[Criterion], selectors: Sequence[Selector], seed: int,
    request: Request,
) -> Selection:  # fmt: skip
    everyone, n = _entrants(data, search, criteria, selectors), data.sample.n
    context = Context(data.sample, NumpyStream(f"{seed} {n}", 1, 0, 1))  # a batch of one
    for own in {selector.candidates for selector in everyone}:
        if own.series and not data.series and "least_squares" not in own.traits():
            _refuse_noiseless(context, own)
    harder = [with_more_starts(selector, n) for selector in everyone]
    fits = [selector.run(context) for selector in harder]
    names = data.series or data.names
    picks = picks_of(harder, fits, context, names)
    table = model_table(search and thorough(search, n), criteria, fits, context, names)
    if table and data.series:
        table = VarTable(**vars(table))
    answer = VarSelection if data.series else Selection
    return answer(data, table, picks, everyone, context, request)
