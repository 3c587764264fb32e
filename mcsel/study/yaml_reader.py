"""YAML as people mean it: version 1.2's scalars, no repeated keys, and the line of every value."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mcsel.config.exceptions import InputError, brief
from mcsel.config.fields import keyword

MAX_BYTES = 500_000
MAX_NODES = 100_000
MAX_DEPTH = 20
_LONGEST_NUMBER = 400  # characters

Place = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".nan": float("nan")}
_WORDS |= {sign + ".inf": float(sign + "inf") for sign in ("", "+", "-")}


_CORE = "tag:yaml.org,2002:"
_PLAIN = "?"  # the tag of a scalar that has neither quotes nor a tag, so that its text decides its type
_TYPES: dict[str, tuple[type, ...]] = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


class _Loader(yaml.BaseLoader):
    """PyYAML, but with a tab as white space wherever it doesn't indent, and with types left to `Document`."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        indents = re.finditer(r"(?<![^\r\n])[ \t]++(?![\r\n#\0])", self.buffer)
        self.indenting = {place for indent in indents for place in range(*indent.span())}

    def peek(self, index: int = 0) -> str:
        """The scanner decides by this, and takes a scalar's own text from elsewhere, with its tabs."""
        character, place = super().peek(index), self.pointer + index
        if character != "\t":
            return character
        indents = place in self.indenting and not self.flow_level
        escaped = self.buffer[place - 1] == "\\"
        return character if indents or escaped else " "

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        event = self.peek_event()
        node = super().compose_scalar_node(anchor)
        if event.tag is None and not event.style:
            node.tag = _PLAIN
        return node


def _plain(text: str) -> Any:
    if len(text) > _LONGEST_NUMBER:
        return text
    if re.fullmatch(r"[-+]?[0-9]+(_[0-9]{3})*", text):
        return int(text)
    if re.fullmatch(r"0x[0-9a-fA-F]+|0o[0-7]+", text):
        return int(text, 0)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text):
        return float(text)
    return _WORDS.get(text.lower(), text)


@dataclass
class Document:
    """`lines` is keyed by places spelt as `keyword` spells them."""

    name: str = ""
    lines: dict[Place, int] = field(default_factory=dict)
    nodes: int = 0
    question: str | None = None  # the first of the opening comments that is one

    def locate(self, place: Place) -> str:
        """The file, line and key of a place, or of the nearest one around it that the file has."""
        known = tuple(map(keyword, place))
        while known and known not in self.lines:
            known = known[:-1]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in place).lstrip(".")
        line = f"line {self.lines[known]}" if known else ""
        return ": ".join(filter(None, [", ".join(filter(None, [self.name, line])), key]))

    def _fail(self, node: yaml.Node, message: str) -> InputError:
        return InputError(f"{self.name}, line {node.start_mark.line + 1}: {message}")

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        if node.tag == _PLAIN:
            return _plain(node.value)
        tag = node.tag.removeprefix(_CORE)
        if tag == "str":
            return node.value
        if tag not in _TYPES:
            raise self._fail(node, f"the tag {brief(node.tag)} is not supported")
        value = _plain(node.value)
        if type(value) not in _TYPES[tag]:
            raise self._fail(node, f"{brief(node.value)} is not a !!{tag}")
        return float(node.value) if tag == "float" and node.value.lstrip("+-").isdecimal() else value

    def build(self, node: yaml.Node, place: Place = ()) -> Any:
        self.nodes += 1
        if self.nodes > MAX_NODES or len(place) > MAX_DEPTH:
            raise self._fail(node, f"a spec has at most {MAX_NODES:,} values, {MAX_DEPTH} deep, with aliases expanded")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if node.tag != _CORE + ("seq" if isinstance(node, yaml.SequenceNode) else "map"):
            raise self._fail(node, f"the tag {brief(node.tag)} is not supported")
        if isinstance(node, yaml.SequenceNode):
            self._refuse_decimal_commas(node)
            self.lines |= {(*place, i): item.start_mark.line + 1 for i, item in enumerate(node.value)}
            return [self.build(item, (*place, i)) for i, item in enumerate(node.value)]
        found: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._fail(key, "a key must be a plain name")
            here = (*place, keyword(key.value))
            if key.value in found:
                raise self._fail(key, f"{key.value[:60]}: duplicate key, first given on line {self.lines[here]}")
            self.lines[here] = key.start_mark.line + 1
            found[key.value] = self.build(value, here)
        merged = found.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._fail(node, "<< merges a mapping")
            found = defaults | found
        return found

    def _refuse_decimal_commas(self, node: yaml.SequenceNode) -> None:
        """In [1, 0,5] a space follows only some commas, so the other is probably inside a number."""
        pairs = list(zip(node.value, node.value[1:], strict=False))
        tight = [(a, b) for a, b in pairs if b.start_mark.index == a.end_mark.index + 1]
        for a, b in tight:
            digits = re.fullmatch(r"-?\d+,\d+", f"{a.value},{b.value}") if a.id == b.id == "scalar" else None
            if digits and (len(tight) < len(pairs) or re.match(r"0\d", b.value)):
                raise self._fail(a, f"{digits[0]} is ambiguous: put a space after the comma if these are two "
                                 "numbers; one number takes a decimal point and no thousands separator")  # fmt: skip


def _fault(error: yaml.MarkedYAMLError) -> str:
    marked = (error.problem_mark, error.problem), (error.context_mark, error.context)
    details = ", ".join(f"line {mark.line + 1}: {text}" for mark, text in marked if mark)
    hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
    return f"{details} (not valid YAML{hint})"


def _question(opening: list[str]) -> str | None:
    for line in opening:
        found = re.fullmatch(r"#+\s*(.{1,199}\?)", line.strip())
        if found and found[1].isprintable():
            return found[1]
    return None


def read_yaml(path: Path) -> tuple[Any, Document]:
    document = Document(str(path))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: a spec has at most {MAX_BYTES:,} bytes")
        node = yaml.compose(content, _Loader)
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}, {_fault(error)}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not UTF-8 YAML text: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{path}: a spec is at most {MAX_DEPTH} levels deep") from None
    if node is None:
        raise InputError(f"{path} is empty")
    document.question = _question(content.decode("utf-8-sig", "replace").splitlines()[: node.start_mark.line])
    return document.build(node), document
