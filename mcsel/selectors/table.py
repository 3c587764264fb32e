"""Reading a spec's `selectors`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcsel.config.exceptions import InputError, KeyedError, brief, suggestion
from mcsel.config.fields import Scope, keyword
from mcsel.config.method import MAX_METHODS
from mcsel.config.section import at
from mcsel.config.user_code import is_user_code
from mcsel.selectors.auto_arima import AutoArima
from mcsel.selectors.average import Average
from mcsel.selectors.fixed import Fixed
from mcsel.selectors.selector import Defaults, Selector
from mcsel.selectors.stability import Stability
from mcsel.selectors.stepwise import Stepwise
from mcsel.selectors.tuned import Tuned
from mcsel.selectors.user import UserSelector

# The first of these keys that an entry has says what it is.
SELECTORS: dict[str, type[Selector]] = {
    "function": UserSelector,
    "fixed": Fixed,
    "stepwise": Stepwise,
    "stability": Stability,
    "average": Average,
    "auto_arima": AutoArima,
    "criterion": Tuned,
}


def _marking_key(entry: Mapping[str, Any]) -> str:
    keys = [keyword(key) for key in entry]
    for key in SELECTORS:
        if key in keys:
            return key
    if unknown := [key for key in entry if keyword(key) != "candidates"]:
        raise KeyedError(f"this is no way to select; {suggestion(unknown[0], SELECTORS)}", str(unknown[0]))
    raise InputError(f"say how it selects; {suggestion('', SELECTORS)}")


def read_selector(label: str, entry: Any, defaults: Defaults, scope: Scope) -> Selector:
    if isinstance(entry, Selector):
        return entry
    entry = scope.expand(entry)
    if is_user_code(entry):
        entry = {"function": entry}
    if not isinstance(entry, Mapping):
        raise InputError(f"expected keys and values, as in {{criterion: bic}}, not {brief(entry)}")
    key = _marking_key(entry)
    kind = SELECTORS[key]
    fields = kind.tidy(entry)
    fields[key] = scope.expand(fields[key])
    if "label" in fields:
        raise KeyedError("a selector's label is its own key", "label")
    if kind is Stability:
        if "candidates" in fields:
            raise KeyedError("give these to the selector inside `stability`", "candidates")
        with at(key):  # its n is that of a half-sample
            halved = replace(scope, variables={**scope.variables, "n": scope.variables["n"] // 2})
            fields[key] = read_selector(label, fields[key], defaults, halved)
        fields["candidates"] = fields[key].candidates
    if fields.get("candidates") is None:
        fields["candidates"] = kind.default_candidates(fields, defaults)
    return kind.read(fields | {"label": label}, scope)


def read_selectors(raw: Any, defaults: Defaults, scope: Scope) -> tuple[Selector, ...]:
    if raw is None:
        return ()
    if not isinstance(raw, Mapping) or not raw:
        raise InputError("expected labels, each with what it does, as in mine: {function: mine.py:choose}")
    if len(raw) > MAX_METHODS:
        raise InputError(f"at most {MAX_METHODS} entries")
    selectors = []
    for label, entry in raw.items():
        with at(str(label)):
            selectors.append(read_selector(str(label), entry, defaults, scope))
    return tuple(selectors)


def refuse_repeated_labels(labels: list[str]) -> None:
    seen = set()
    for label in labels:
        if label.lower() in seen:
            raise KeyedError("this label is used twice among the criteria and selectors", label)
        seen.add(label.lower())
