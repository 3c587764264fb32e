"""Whether a cell's parts make sense together."""

from itertools import zip_longest

from mcsel.config.exceptions import InputError, KeyedError, suggestion
from mcsel.config.section import at
from mcsel.core.likelihood import BINOMIAL, GAUSSIAN
from mcsel.core.terms import orders
from mcsel.core.truth import Truth
from mcsel.core.vector_process import VectorTruth
from mcsel.estimators.hypothesis import HypothesisTest
from mcsel.estimators.table import Estimator
from mcsel.numerics.exact_ml import MAX_ORDER
from mcsel.processes.rounding import check_likelihood
from mcsel.searches.search import offer_of
from mcsel.selectors.labels import UnknownModel, read_label
from mcsel.selectors.table import refuse_repeated_labels
from mcsel.selectors.vectors import check_outcomes
from mcsel.study.cell import Cell

MAX_VALUES = 5_000_000

Places = dict[str, list[int]]  # of the criteria, estimators and tests: the entry of the spec's list that gave each


def _check_outcomes(cell: Cell, places: Places) -> None:
    series = cell.dgp.outcomes if isinstance(cell.truth, VectorTruth) else None
    keys = [("criteria", place) for place in places["criteria"]]
    for selector, key in zip_longest(cell.selectors, keys):
        with at(*(key or ("selectors", selector.label))):
            check_outcomes(selector, series)
    for key in ("estimators", "tests"):
        if series and getattr(cell, key):
            raise KeyedError("these are for one series or a regression, not for a var process", key)


def _check_candidates(cell: Cell, places: Places) -> None:
    if cell.candidates is None or not cell.criteria:
        return
    with at("candidates"):
        offer = offer_of(cell.candidates, cell.regressors)
        cell.candidates.check(cell.n, offer)
    for place, criterion in zip(places["criteria"], cell.criteria, strict=True):
        with at("criteria", place):
            criterion.check(cell.candidates, offer, cell.n)
            _check_label(cell, criterion.label)


def _check_label(cell: Cell, label: str) -> None:
    if cell.keep and label.lower() in map(str.lower, (*cell.columns, "replication")):
        raise InputError(f"{label!r} is already a column of the kept rows, in some letter case; choose another label")


def _check_is_label(cell: Cell, label: str, key: str, hint_if_none: str) -> None:
    labels = cell.labels.tolist()
    if label.lower() not in map(str.lower, labels):
        hint = suggestion(label, labels) if labels else hint_if_none
        raise KeyedError(f"{label!r} is not one of the criteria or selectors; {hint}", key)


def _check_selectors(cell: Cell) -> None:
    labels = [selector.label for selector in cell.selectors]
    with at("selectors"):
        refuse_repeated_labels(labels)
    for selector in cell.named_selectors:
        with at("selectors", selector.label):
            selector.check(cell.n, cell.regressors, cell.truth)
            _check_label(cell, selector.label)
    if cell.baseline is not None:
        _check_is_label(cell, cell.baseline, "baseline", "the spec has none")
    if cell.asked and not labels:
        raise KeyedError("these measures need criteria or selectors", "measures")
    if labels and cell.truth.label is not None and all(entrant.judge.support is None for entrant in cell.entrants):
        try:
            read_label(cell.truth.label, cell.entrants[0].offer, cell.regressors)
        except UnknownModel as error:
            raise KeyedError(f"{error} (leave it out if none is true)", "dgp", "truth") from None


def _check_families(cell: Cell) -> None:
    """A user's process states no family, so its outcomes are checked as they are fitted."""
    drawn = cell.truth.likelihood
    for place, entrant in enumerate(cell.entrants):
        fitted = entrant.offer.likelihood
        suits = fitted.name in (GAUSSIAN.name, drawn.name) or drawn == BINOMIAL or hasattr(cell.dgp, "function")
        if not suits:
            keys = ("selectors", entrant.selector.label) if place >= len(cell.criteria) else ()
            problem = f"{fitted.name} candidates need an outcome of {fitted.outcomes}; give the dgp this family"
            raise KeyedError(problem, *keys, "candidates", "family")
    if drawn != GAUSSIAN and cell.tests:
        raise KeyedError(f"{cell.tests[0].name} is for a process with errors, not for a {drawn.name} outcome", "tests")


def _orders_after(cell: Cell, estimator: Estimator, label: str) -> tuple[int, int]:
    """The largest AR and MA orders that the selector with this label can hand to the estimator."""
    _check_is_label(cell, label, "after", "the spec has no criteria")
    entrant = cell.entrants[cell.place_of(label)]
    if cell.truth.series != entrant.offer.series:
        raise KeyedError(f"{entrant.selector.candidates.kind} candidates don't have the terms of this process", "after")
    if entrant.offer.arima:
        problem = "no estimator follows arima candidates; `measures: [risk]` gives their coefficients' errors"
        raise KeyedError(problem, "after")
    if estimator.name == "ml" and "skips_lags" in entrant.selector.candidates.traits():
        raise KeyedError("ml fits every lag up to the order; after subsets of the lags, use ols", "after")
    return orders(entrant.offer.terms)


def _check_ml(truth: Truth, p: int, q: int) -> None:
    if truth.integrated or max(p, q) > MAX_ORDER:
        cause = "an integrated series" if truth.integrated else f"an order above {MAX_ORDER}"
        raise InputError(f"ml can't fit {cause}; ols fits any autoregression")
    check_likelihood(truth.errors, p + q)


def _check_estimator(cell: Cell, estimator: Estimator) -> None:
    truth = cell.truth
    estimator.check_family(truth.likelihood)
    if not truth.coefficients:
        raise InputError("estimators need a built-in process with `coefficients`, so that the true ones are known")
    if truth.series and not estimator.serves_series:
        raise InputError(f"{estimator.name} is for regressions; an arma process takes ols or ml")
    if estimator.after is None:
        p, q = truth.stated_orders
        has_ma = any(truth.errors.ma)
    else:
        p, q = _orders_after(cell, estimator, estimator.after)
        has_ma = q > 0
    fitted_p, fitted_q = estimator.orders(p, q, truth.series)
    if truth.series and has_ma and not fitted_q:
        raise InputError(f"{estimator.name} can't fit MA terms; use ml")
    if estimator.name == "ml":
        _check_ml(truth, p, q)
    lost_to_lags = p if truth.series and estimator.name == "ols" else 0
    needed = len(truth.coefficients) + fitted_p + fitted_q + lost_to_lags + 1
    if cell.n < (needed if estimator.after is None else p + 2):
        raise InputError(f"too few observations: {estimator.name} needs n of at least {max(needed, p + 2)}")


def _check_test(cell: Cell, test: HypothesisTest) -> None:
    if cell.truth.series and not test.serves_series:
        raise InputError(f"{test.name} is for a regression's residuals; a series takes adf, kpss or ljung_box")
    needed = test.least_n(max(len(cell.truth.terms), cell.regressors))
    if cell.n < needed:
        raise InputError(f"too few observations: {test.name} needs n of at least {needed}")


def _check_drawing(cell: Cell) -> None:
    terms = len(cell.truth.terms) if cell.estimators or cell.tests else 0
    if cell.n * (max(cell.regressors, terms) + cell.dgp.outcomes) > MAX_VALUES:
        raise KeyedError(f"a data set holds at most {MAX_VALUES:,} numbers: n times the columns of x and y", "n")
    with at("dgp"):
        cell.dgp.check(cell.n, max(cell.horizons, default=0))
    if cell.rng != "numpy":
        with at("rng"):
            cell.dgp.r_normals(cell.n)
            if cell.horizons:
                raise InputError("R's streams don't cover horizons; use rng: numpy")
        if abs(cell.seed) >= 2**31:
            raise KeyedError("R takes seeds of size below 2,147,483,648", "seed")


def _check_exact_likelihoods(cell: Cell) -> None:
    for entrant in cell.entrants:
        if "exact_ml" in entrant.selector.candidates.traits():
            with at("dgp"):
                check_likelihood(cell.truth.errors, sum(orders(entrant.offer.terms)))


def check_cell(cell: Cell, places: Places) -> None:
    _check_drawing(cell)
    _check_outcomes(cell, places)
    _check_candidates(cell, places)
    _check_selectors(cell)
    _check_families(cell)
    _check_exact_likelihoods(cell)
    for place, estimator in zip(places["estimators"], cell.estimators, strict=True):
        with at("estimators", place):
            _check_estimator(cell, estimator)
    for place, test in zip(places["tests"], cell.tests, strict=True):
        with at("tests", place):
            _check_test(cell, test)
