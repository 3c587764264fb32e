"""A part of a spec: frozen, strict about its keys, and chosen from a table by name."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, ValidationError, model_validator

from mcsel.config.exceptions import InputError, KeyedError, brief, near_miss, suggestion
from mcsel.config.fields import Scope, keyword


@contextmanager
def at(*path: str | int) -> Iterator[None]:
    """Place any bad input met inside under this key."""
    try:
        yield
    except InputError as error:
        raise KeyedError(str(error), *path, *getattr(error, "path", ())) from None


@contextmanager
def as_arguments() -> Iterator[None]:
    """Name the key of any bad input met inside, where there is no file to point into."""
    try:
        yield
    except KeyedError as error:
        keys = [key for key in error.path if isinstance(key, str)]
        raise InputError(": ".join([*keys[-1:], str(error)])) from None


def _in_our_words(error: Mapping[str, Any]) -> KeyedError:
    """One of pydantic's errors, which may wrap one of ours."""
    context, path = error.get("ctx", {}), error["loc"]
    if (cause := context.get("error")) is not None:
        return KeyedError(str(cause), *path, *getattr(cause, "path", ()))
    match error["type"]:
        case "missing":
            return KeyedError("this key is required", *path)
        case "too_short":
            return KeyedError("the list is empty", *path)
        case "too_long":
            return KeyedError(f"the list has at most {context['max_length']} values", *path)
    return KeyedError(f"{error['msg'].replace('Input should', 'must')}, not {brief(error['input'])}", *path)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def spec_keys(cls) -> list[str]:
        """The fields as a spec names them."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def inner_sections(cls) -> dict[str, Iterable[type["Section"]]]:
        """What some fields may hold, whose keys users tend to write one level too high."""
        return {}

    @classmethod
    def _hint(cls, key: str, value: Any) -> str:
        """About a key that isn't one of its own."""
        if value is None and not key[:1].isalpha():
            return "inside {...} a comma starts a new key, so put a list in [...] and a formula in quotes"
        if ":" in key:
            return "put a space after the colon"
        for field, sections in cls.inner_sections().items():
            if any(key in section.spec_keys() for section in sections):
                return f"it belongs inside `{field}`, as in {field}: {{..., {key}: ...}}"
        return suggestion(key, cls.spec_keys())

    @classmethod
    def tidy(cls, raw: Any) -> dict[str, Any]:
        """The mapping with its keys spelt as the fields are."""
        if not isinstance(raw, Mapping):
            raise InputError(f"expected keys and values, not {brief(raw)}")
        keys = cls.spec_keys()
        found: dict[str, Any] = {}
        for given, value in raw.items():
            key = keyword(given) if keyword(given) in keys else str(given)
            if key not in keys and cls.model_config.get("extra") != "allow":
                raise KeyedError(f"unknown key; {cls._hint(key, value)}", key)
            if key in found:
                raise KeyedError("this key is given twice", key)
            found[key] = value
        return found

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, raw: Any) -> Any:
        return cls.tidy(raw)

    @classmethod
    def read(cls, raw: Any, scope: Scope | None = None) -> Self:
        try:
            return cls.model_validate(raw, context=scope)
        except ValidationError as errors:
            raise _in_our_words(errors.errors()[0]) from None

    @classmethod
    def of_arguments(cls, **arguments: Any) -> Self:
        """Check a function's arguments as a spec's keys are checked."""
        with as_arguments():
            return cls.read(arguments)

    def parts(self) -> Iterator["Section"]:
        """Itself and the sections in its fields, at any depth."""
        yield self
        for _, value in self:
            if isinstance(value, Section):
                yield from value.parts()


# For a field that holds a subclass, whose own fields pydantic would leave out.
DUMPED = PlainSerializer(lambda section: section and section.model_dump())

S = TypeVar("S", bound=Section)


def named(raw: Any, key: str) -> dict[str, Any]:
    """A bare name stands for a mapping that holds only that name."""
    if isinstance(raw, str):
        return {key: keyword(raw)}
    if not isinstance(raw, Mapping):
        raise InputError(f"expected a name, or keys and values, not {brief(raw)}")
    found = {}
    for given, value in raw.items():
        if keyword(given) != key:
            found[given] = value
        elif key in found:
            raise KeyedError("this key is given twice", key)
        else:
            found[key] = keyword(value)
    return found


def look_up(table: Mapping[str, type[S]], raw: Mapping[str, Any], key: str) -> type[S]:
    if key not in raw:
        for given in raw:
            if near_miss(given, [key]):
                raise KeyedError(f"unknown key; did you mean {key!r}?", str(given))
        raise KeyedError(f"this key is required; {suggestion('', table)}", key)
    if not isinstance(raw[key], str) or raw[key] not in table:
        several = "_" in str(raw[key]) and set(str(raw[key]).split("_")) <= set(table)
        hint = "separate names with commas" if several else suggestion(raw[key], table)
        raise KeyedError(f"{brief(raw[key])} is unknown; {hint}", key)
    return table[raw[key]]


def pick(table: Mapping[str, type[S]], raw: Any, scope: Scope, key: str = "kind") -> S:
    mapping = named(scope.expand(raw), key)
    return look_up(table, mapping, key).read(mapping, scope)


def schema_of(table: Mapping[str, type[Section]], key: str = "kind") -> dict[str, Any]:
    """The JSON Schema of what `pick` reads."""
    choices: list[dict[str, Any]] = [{"type": "string", "examples": list(table)}]
    for name, section in table.items():
        schema = section.model_json_schema()
        schema["properties"][key] = {"const": name}
        choices.append(schema | {"required": [key]})  # a sweep or a scenario may supply any other
    return {"anyOf": choices}
