"""An entry of `criteria`, `estimators` or `tests`: a name with options, where a list of options expands."""

import json
from collections.abc import Callable, Mapping
from itertools import product
from math import prod
from typing import Any, ClassVar, TypeVar

from mcsel.config.exceptions import InputError, KeyedError
from mcsel.config.fields import Scope, Text, keyword, listed
from mcsel.config.section import Section, at, named

MAX_METHODS = 100


class Method(Section):
    name: Text
    label: Text = ""

    options_in_label: ClassVar[bool] = True  # otherwise only options that expand
    meaning: ClassVar[str] = ""  # for the methods paragraph, where its name doesn't say enough


M = TypeVar("M", bound=Method)


def _shown(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, default=str)


def _entries(raw: Any) -> list[Any]:
    if isinstance(raw, Mapping) and "name" not in map(keyword, raw):
        raise InputError("expected a list, as in [a, b]")
    return raw.replace(",", " ").split() if isinstance(raw, str) else listed(raw)


def _options(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in ("name", "label", "formula", "function")}


def _points(mapping: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the options that are lists."""
    lists = {key: listed(value) for key, value in _options(mapping).items() if isinstance(value, list | tuple | range)}
    if not 0 < prod(map(len, lists.values())) <= MAX_METHODS:
        raise InputError(f"its lists must expand to between 1 and {MAX_METHODS} entries")
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _tidied(entry: Any, choose: Callable[[dict[str, Any]], type[M]]) -> tuple[type[M], dict[str, Any]]:
    mapping = named(entry, "name")
    kind = choose(mapping)
    return kind, kind.tidy(mapping)


def _label(method: Method, options: dict[str, Any], expanded: dict[str, Any]) -> str:
    """As in `cv(folds=5)`. `expanded` are this method's values of the options that are lists."""
    shown = options | expanded if method.options_in_label and not method.label else expanded
    suffix = ", ".join(f"{key}={_shown(value)}" for key, value in shown.items())
    if method.options_in_label:
        suffix = suffix.lower()
    stem = method.label or method.name
    return f"{stem}({suffix})" if suffix else stem


def expand_method(entry: Any, choose: Callable[[dict[str, Any]], type[M]], scope: Scope) -> list[M]:
    kind, mapping = _tidied(entry, choose)
    methods = []
    for point in _points(mapping):
        method = kind.read(mapping | point, scope)
        methods.append(method.model_copy(update={"label": _label(method, _options(mapping), point)}))
    return methods


def read_methods(raw: Any, choose: Callable[[dict[str, Any]], type[M]], scope: Scope) -> list[tuple[int, M]]:
    """Each method, with its entry's place in the list."""
    found: dict[str, tuple[int, M]] = {}
    for place, entry in enumerate(_entries(raw)):
        with at(place):
            for method in expand_method(entry, choose, scope):
                if method.label.lower() in found:
                    raise KeyedError(f"the label {method.label!r} is used twice; give one a `label`")
                found[method.label.lower()] = place, method
        if len(found) > MAX_METHODS:
            raise InputError(f"at most {MAX_METHODS} entries")
    return list(found.values())


def written_options(raw: Any, choose: Callable[[dict[str, Any]], type[M]]) -> list[dict[str, Any]]:
    """The fields of each method of `read_methods`, before any formula is evaluated."""
    mappings = [_tidied(entry, choose)[1] for entry in _entries(raw)]
    return [mapping | point for mapping in mappings for point in _points(mapping)]
