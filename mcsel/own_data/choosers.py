"""Searches and selectors for one's own data, in which regressors go by the names of their columns."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from mcsel.config.exceptions import InputError, KeyedError, suggestion
from mcsel.config.fields import Scope, keyword
from mcsel.config.section import at
from mcsel.core.terms import regressor_names
from mcsel.core.truth import Truth
from mcsel.criteria.criterion import Criterion, Scoring
from mcsel.own_data.data import Data
from mcsel.own_data.reading_options import listed_names
from mcsel.searches import SEARCHES
from mcsel.searches.groups import Group
from mcsel.searches.regression import RegressionSearch
from mcsel.searches.search import Search, offer_of
from mcsel.searches.subsets import MAX_FACTORED, most_free, subset_count
from mcsel.selectors.selector import Defaults, Selector
from mcsel.selectors.table import read_selectors
from mcsel.study.yaml_reader import Document, read_yaml

_SERIES_LABEL = r"(?i)(ar|arma|arima|var) *[(\[]"
_MOST_SUBSETS = 2**30  # that are searched unasked, since bounds may not help
_MOST_NANOSECONDS = 5e9


def _can_search_all(search: RegressionSearch, refits: int, data: Data) -> bool:
    try:
        offer = offer_of(search, len(data.names))
    except KeyedError as error:
        if error.path != ("search",):
            raise
        return False
    count = subset_count(offer.free, most_free(offer, search.max_terms)) if offer.listed is None else len(offer.listed)
    return count <= _MOST_SUBSETS and search.cost(data.sample.n, offer) * (refits + 1) <= _MOST_NANOSECONDS


def default_search(search: RegressionSearch, criteria: Sequence[Criterion], data: Data) -> tuple[Search, str | None]:
    """All subsets, or where they are too many, the direction of a stepwise search."""
    every = search.model_copy(update={"search": "all"})
    if search.dynamic or _can_search_all(every, max((one.refits for one in criteria), default=0), data):
        return every, None
    if not criteria or not all(isinstance(one, Scoring) for one in criteria):
        direction, instead = None, "the candidates are those of forward selection"
    elif len(data.names) < min(data.sample.n / 2, MAX_FACTORED):
        direction, instead = "both", "each criterion steps from the full model, in both directions"
    else:
        direction, instead = "forward", "each criterion steps forward"
    data.notes.append(
        f"All subsets of {len(data.regressors):,} regressors are too many, so {instead}, which may miss the best "
        "model. --search or --stepwise chooses another way."
    )
    return search.model_copy(update={"search": "forward"}), direction


def _spelling(name: str) -> str:
    return re.sub(r"\bc\((.*?)\)", r"\1", re.sub(r"[ `]", "", name.lower())).replace("**", "^")


def _numbered(name: str, data: Data) -> list[str]:
    """A factor's name stands for all its levels."""
    terms = {term: [term] for term in data.names} | {own.name: own.terms for own in data.regressors}
    chosen = terms.get(name) or {_spelling(key): own for key, own in terms.items()}.get(_spelling(name))
    if chosen is None:
        raise InputError(f"{name!r} is not one of x; {suggestion(name, terms)}")
    return [f"x{data.names.index(term) + 1}" for term in chosen]


def numbered(names: Any, data: Data, separator: str = ",") -> list[str]:
    """Columns' names as x1, x2, ..., which searches know."""
    if isinstance(names, str):
        names = re.split(rf"[{separator}](?![^(\[]*[)\]])", names)  # but not within brackets
    return list(dict.fromkeys(x for name in listed_names(names) for x in _numbered(name, data)))


def _groups(data: Data) -> Iterator[Group]:
    columns, numbers = {}, iter(regressor_names(len(data.names)))
    for own in data.regressors:
        if own.lacks:
            raise InputError(f"{own.name} needs {own.lacks} among the terms, so that it means the same in every model")
        columns[own.name] = tuple(islice(numbers, len(own.terms)))
        if len(own.terms) > 1 or own.needs or own.terms != [own.name]:
            yield Group(terms=columns[own.name], needs=tuple(columns[name][0] for name in own.needs), name=own.name)


def scope_for(data: Data, folder: Path = Path()) -> Scope:
    """In which a regression takes factors whole, and interactions only beside their main effects."""
    return Scope({"n": data.sample.n}, folder, family=data.family, groups=tuple(_groups(data)))


def _translated(raw: Any, data: Data) -> Any:
    """A selector or its candidates, with `always` and a `fixed` regression in x1, x2, ...."""
    if not isinstance(raw, Mapping):
        return raw
    found = dict(raw)
    for key, value in raw.items():
        with at(str(key)):
            if keyword(key) in ("candidates", "stability"):
                found[key] = _translated(value, data)
            elif keyword(key) == "always":
                found[key] = numbered(value, data)
            elif keyword(key) == "fixed" and _is_regression_label(str(value), data):
                found[key] = "+".join(numbered(str(value), data, "+"))
    return found


def _is_regression_label(label: str, data: Data) -> bool:
    has_an_order = re.search(r"(?i)\b(ar|ma|arma|poly) *\( *\d", label)
    return bool(data.names) and keyword(label) not in ("full", "truth", "1") and not has_an_order


class GivenSelectors:
    """A spec's `selectors`: a mapping, or a YAML file that holds one."""

    def __init__(self, given: Any) -> None:
        self.raw, self.document, self.folder = given, Document(), Path()
        self.place: tuple[str, ...] = ("selectors",)
        if isinstance(given, str | os.PathLike):
            (self.raw, self.document), self.folder = read_yaml(Path(given)), Path(given).parent
            if isinstance(self.raw, Mapping) and list(self.raw) == ["selectors"]:
                self.raw = self.raw["selectors"]
            else:
                self.place = ()

    @property
    def have_lags(self) -> bool:
        """Whether the order of the rows matters, which must be known before they are read."""
        entries = self.raw.values() if isinstance(self.raw, Mapping) else ()
        searches = [_lowered(entry).get("candidates") for entry in entries]
        return any(
            keyword(search.get("kind")) in ("ar", "arma") or has_error_lags(search.get("error_ar"))
            for search in map(_lowered, searches)
        )

    @property
    def are_for_a_series(self) -> bool:
        """Whether one of them has models of y's own past, so that the table's other columns are no regressors."""
        for entry in map(_lowered, self.raw.values() if isinstance(self.raw, Mapping) else ()):
            search = entry.get("candidates")
            kind = SEARCHES.get(keyword(search if isinstance(search, str) else str(_lowered(search).get("kind"))))
            if (kind and kind.series) or "auto_arima" in entry or re.match(_SERIES_LABEL, str(entry.get("fixed"))):
                return True
        return False

    def read(self, data: Data, search: Search | None) -> tuple[Selector, ...]:
        n, regressors, raw = data.sample.n, len(data.names), self.raw
        try:
            with at(*self.place):
                if isinstance(raw, Mapping):
                    raw = {label: _translated_under(label, entry, data) for label, entry in raw.items()}
                selectors = read_selectors(raw, Defaults(search, regressors, Truth()), scope_for(data, self.folder))
                for selector in selectors:
                    with at(selector.label):
                        selector.check(n, regressors, Truth())
                        if regressors and selector.offer(regressors).constant and not data.design.intercept:
                            raise InputError("the model has no intercept, so give its candidates intercept: false")
        except KeyedError as error:
            raise InputError(": ".join(filter(None, [self.document.locate(error.path), str(error)]))) from None
        return selectors


def _translated_under(label: object, entry: Any, data: Data) -> Any:
    with at(str(label)):
        return _translated(entry, data)


def _lowered(raw: Any) -> dict[str, Any]:
    return {keyword(key): value for key, value in raw.items()} if isinstance(raw, Mapping) else {}


def has_error_lags(error_ar: Any) -> bool:
    return str(error_ar).replace(" ", "") not in ("None", "0", "0..0", "[0]")
