"""The kinds of value that a spec holds. Any number may be a formula in the names of a `Scope`."""

import math
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, WithJsonSchema

from mcsel.config import formula
from mcsel.config.exceptions import InputError, KeyedError, brief

MAX_LIST = 10_000
MAX_MAGNITUDE = 1e30

T = TypeVar("T")


@dataclass
class Scope:
    """What one cell's formulas and file names refer to. `used` and `loaded` are shared by all cells."""

    variables: Mapping[str, Any] = field(default_factory=dict)
    folder: Path = Path()
    used: set[str] = field(default_factory=set)
    loaded: dict[Any, Any] = field(default_factory=dict)
    family: str = "gaussian"  # of candidates that name none
    groups: tuple[Any, ...] = ()  # likewise

    def expand(self, value: Any) -> Any:
        """A bare name stands for its sweep point, which may be a list or a word."""
        if isinstance(value, str) and value.strip() in self.variables:
            self.used.add(value.strip())
            return self.variables[value.strip()]
        return value

    def once(self, key: Hashable, load: Callable[[], T]) -> T:
        """What is costly to read, such as a file, is read for the first cell that names it."""
        if key not in self.loaded:
            self.loaded[key] = load()
        return self.loaded[key]

    def numbers(self, names: set[str]) -> dict[str, float]:
        """The values of these variables. A sweep point may itself be a formula in n."""
        self.used |= names
        found = {}
        for name in sorted(names):
            inner = Scope() if name == "n" else Scope({"n": self.variables.get("n")})
            found[name] = inner.number(self.variables[name])
        return found

    def number(self, value: Any) -> float:
        result: Any = value
        if isinstance(value, str):
            known = [name for name, point in self.variables.items() if point is not None]
            result = float(formula.evaluate(value, self.numbers(formula.variables(value, known))))
        if isinstance(result, bool) or not isinstance(result, int | float | np.integer | np.floating):
            raise InputError("a number is missing" if value is None else f"expected a number, not {brief(value)}")
        if not -MAX_MAGNITUDE <= result <= MAX_MAGNITUDE:
            raise InputError(f"{brief(value)} is not a finite number of size at most {MAX_MAGNITUDE:g}")
        return float(result)

    def integer(self, value: Any) -> int:
        number = self.number(value)
        if isinstance(value, int):
            return value
        if not math.isclose(number, round(number), rel_tol=1e-12):
            hint = "; floor(...) rounds down" if re.search(r"[a-z/]", str(value)) else ""
            raise InputError(f"expected a whole number, not {number:g}{hint}")
        return round(number)

    def _range(self, item: Any) -> range:
        ends = [item]
        if isinstance(item, str):
            ends = item.split("..")
            if re.fullmatch(r"\s*\d+(\s*:\s*|-)\d+\s*", item) or "..." in item or len(ends) > 2:
                raise InputError(f"write a range as a..b, not {brief(item)}")
        low, high = self.integer(ends[0]), self.integer(ends[-1])
        if low > high:
            raise InputError(f"the range {low}..{high} runs backwards")
        return range(low, high + 1)

    def span(self, value: Any) -> list[int]:
        """`a..b`, one integer, or a list of either."""
        items = listed(self.expand(value))
        found: list[int] = []
        for place, item in enumerate(items):
            try:
                values = self._range(item)
                if len(found) + values.stop - values.start > MAX_LIST:
                    raise InputError(f"a range has at most {MAX_LIST:,} values")
            except InputError as error:
                path = [place] if len(items) > 1 else []
                raise KeyedError(str(error), *path) from None
            found += values
        if not found:
            raise InputError("the list is empty")
        if len(set(found)) < len(found):
            raise InputError("a value is listed twice")
        return found


def listed(value: Any, most: int = MAX_LIST) -> list[Any]:
    """One value stands for a list of one."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not isinstance(value, list | tuple | range):
        return [] if value is None else [value]
    if len(value) > most:
        raise InputError(f"a list has at most {most:,} values")
    return list(value)


def scope_of(info: ValidationInfo) -> Scope:
    return info.context or Scope()


def read_by(read: Callable[[Any, Scope], Any]) -> PlainValidator:
    """For an `Annotated` field whose value is `read(what the spec wrote, the cell's scope)`."""
    return PlainValidator(lambda value, info: read(value, scope_of(info)))


@lru_cache(maxsize=1024)  # every cell of a study has the same keys
def _spelt(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def keyword(value: Any) -> Any:
    """A fixed name as people type it: `Yule-Walker` is `yule_walker`."""
    return _spelt(value) if isinstance(value, str) else value


def squeezed(label: object) -> str:
    """A label as it is compared with one that was typed."""
    return "".join(str(label).lower().split())


def _flag(value: Any, info: ValidationInfo) -> bool:
    value = scope_of(info).expand(value)
    words = {"true": True, "yes": True, "false": False, "no": False}
    if isinstance(value, bool | np.bool_ | str) and str(value).lower() in words:
        return words[str(value).lower()]
    raise InputError(f"expected true or false, not {brief(value)}")


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"expected text, not {brief(value)}")
    if not str(value).strip() or len(str(value)) > 200 or not str(value).isprintable():
        raise InputError("expected one line of 1 to 200 printable characters")
    return str(value)


_NUMBER = {"type": ["number", "string"]}
NUMBERS = WithJsonSchema({"anyOf": [_NUMBER, {"type": "array", "items": _NUMBER}]})

Number = Annotated[float, BeforeValidator(lambda v, info: scope_of(info).number(v)), WithJsonSchema(_NUMBER)]
Integer = Annotated[int, BeforeValidator(lambda v, info: scope_of(info).integer(v)), WithJsonSchema(_NUMBER)]
Probability = Annotated[Number, Field(gt=0, lt=1), WithJsonSchema(_NUMBER)]
Numbers = Annotated[tuple[Number, ...], BeforeValidator(lambda v, info: listed(scope_of(info).expand(v))), NUMBERS]
Flag = Annotated[bool, BeforeValidator(_flag), WithJsonSchema({"type": ["boolean", "string"]})]
Text = Annotated[str, BeforeValidator(_text), WithJsonSchema({"type": ["string", "number"]})]
Keyword = BeforeValidator(lambda v, info: keyword(scope_of(info).expand(v)))
Family = Annotated[Literal["gaussian", "binomial", "poisson"], Keyword]


def within(found: list[int], low: int, high: int) -> tuple[int, ...]:
    for number in (min(found), max(found)):
        if not low <= number <= high:
            raise InputError(f"must be from {low:,} to {high:,}, not {number:,}")
    return tuple(found)


def span(low: int, high: int, ordered: bool = True) -> BeforeValidator:
    """For `Annotated[Span, span(low, high)]`."""

    def read(value: Any, info: ValidationInfo) -> tuple[int, ...]:
        found = scope_of(info).span(value)
        return within(sorted(found) if ordered else found, low, high)

    return BeforeValidator(read)


Span = Annotated[tuple[int, ...], NUMBERS]
