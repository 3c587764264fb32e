"""Reading one cell's parts from the outline: its process, candidates, criteria, selectors, estimators and tests."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from mcsel.config.exceptions import InputError, KeyedError, suggestion
from mcsel.config.fields import Scope, keyword, listed
from mcsel.config.method import read_methods
from mcsel.config.section import at, look_up, pick
from mcsel.criteria.table import criterion_for
from mcsel.estimators.table import ESTIMATORS, TESTS
from mcsel.measures.table import MEASURES
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes import PROCESSES
from mcsel.searches import SEARCHES
from mcsel.searches.search import Search
from mcsel.selectors.selector import Defaults
from mcsel.selectors.table import read_selectors
from mcsel.selectors.tuned import Tuned, one_for_each
from mcsel.study.cell import Cell
from mcsel.study.checks import Places, check_cell
from mcsel.study.outline import Outline

T = TypeVar("T")

METHOD_KINDS: dict[str, Any] = {
    "criteria": criterion_for,
    "estimators": partial(look_up, ESTIMATORS, key="name"),
    "tests": partial(look_up, TESTS, key="name"),
}


class _Methods(NamedTuple):
    by_kind: dict[str, tuple[Any, ...]]
    places: Places


def _shared(read: Callable[[Outline, Scope], T], outline: Outline, scope: Scope) -> T:
    """A part is read once for all cells, unless it uses a cell's variables."""
    key = read, scope.family
    if key in scope.loaded:
        return scope.loaded[key]
    own = replace(scope, used=set())
    found = read(outline, own)
    scope.used |= own.used
    if not own.used:
        scope.loaded[key] = found
    return found


def _candidates(outline: Outline, scope: Scope) -> Search | None:
    with at("candidates"):
        return None if outline.candidates is None else pick(SEARCHES, outline.candidates, scope)


def _refuse_missing(outline: Outline, methods: dict[str, tuple[Any, ...]]) -> None:
    if methods["criteria"] and outline.candidates is None:
        raise KeyedError("this key is required, since candidates and criteria go together", "candidates")
    if outline.candidates is not None and not methods["criteria"] and outline.selectors is None:
        raise KeyedError("this key is required, since candidates and criteria go together", "criteria")
    if not any(methods.values()) and outline.selectors is None:
        raise InputError("nothing to study: give candidates and criteria, selectors, estimators, or tests")
    if outline.horizons and not (methods["criteria"] or methods["estimators"] or outline.selectors):
        raise KeyedError("forecasts need criteria, selectors or estimators", "horizons")


def _methods(outline: Outline, scope: Scope) -> _Methods:
    methods = _Methods({}, {})
    for key, choose in METHOD_KINDS.items():
        with at(key):
            found = read_methods(getattr(outline, key), choose, scope)
        methods.by_kind[key] = tuple(method for _, method in found)
        methods.places[key] = [place for place, _ in found]
    _refuse_missing(outline, methods.by_kind)
    return methods


def _short_form(outline: Outline, scope: Scope) -> tuple[Search | None, _Methods, tuple[Tuned, ...]]:
    """The candidates, the methods, and the selectors that the candidates and criteria stand for."""
    search = _shared(_candidates, outline, scope)
    methods = _shared(_methods, outline, scope)
    return search, methods, one_for_each(methods.by_kind["criteria"], search)


def _asked(outline: Outline, scope: Scope) -> frozenset[str]:
    """Naming a measure that is always taken only has it shown."""
    names = outline.measures.replace(",", " ").split() if isinstance(outline.measures, str) else outline.measures
    asked = {str(keyword(name)) for name in listed(names)}
    known = {measure.option for measure in MEASURES if measure.option}
    known |= {view.name for measure in MEASURES if not measure.option for view in measure.views}
    if unknown := sorted(asked - known):
        raise KeyedError(f"{unknown[0]!r} is unknown; {suggestion(unknown[0], sorted(known))}", "measures")
    if outline.selectors is not None or outline.baseline is not None:
        asked.add("risk")
    return frozenset(asked)


def read_cell(outline: Outline, dgp: dict[str, Any], columns: dict[str, Any], scope: Scope) -> Cell:
    """`dgp` has the cell's scenario and swept fields in it, and `scope` its variables."""
    n = columns["n"]
    with at("dgp"):
        process = pick(PROCESSES, dgp, scope).settled(NumpyStream(f"{outline.seed} {n}", 1, 0, 1), n)
        regressors = process.regressors(n)
    truth = replace(process.known(), steady=process.steady())
    scope = replace(scope, family=truth.likelihood.name)
    search, methods, by_criteria = _shared(_short_form, outline, scope)
    with at("selectors"):
        named = read_selectors(outline.selectors, Defaults(search, regressors, truth), scope)
    cell = Cell(
        n=n,
        regressors=regressors,
        truth=truth,
        selectors=by_criteria + named,
        asked=_shared(_asked, outline, scope),
        baseline=outline.baseline,
        long_form=bool(named),
        estimators=methods.by_kind["estimators"],
        tests=methods.by_kind["tests"],
        horizons=outline.horizons,
        level=outline.level,
        columns=columns,
        seed=outline.seed,
        rng=outline.rng,
        dgp=process,
        candidates=search,
        criteria=methods.by_kind["criteria"],
        keep=outline.keep is not None,
    )
    check_cell(cell, methods.places)
    return cell
