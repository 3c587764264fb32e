"""The regressors of a polynomial or regression process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, WithJsonSchema, model_serializer

from mcsel.config.exceptions import InputError, KeyedError, brief
from mcsel.config.fields import Flag, Scope, keyword, read_by
from mcsel.config.fingerprint import digest
from mcsel.config.section import DUMPED, Section, at, named
from mcsel.core.arrays import Floats, rows
from mcsel.numerics.streams import Stream
from mcsel.numerics.streams.numpy_stream import NumpyStream
from mcsel.processes.coefficients import named_regressors
from mcsel.processes.correlation import (
    Block,
    Blocks,
    Correlation,
    Covariance,
    GivenCovariance,
    describe_blocks,
    read_blocks,
)
from mcsel.processes.design import Design, Group
from mcsel.processes.distributions import Normal
from mcsel.processes.margins import Grid, Margin, Unscaled, moments, read_margin


@dataclass(frozen=True, eq=False)
class DesignFile:
    name: str
    values: Floats  # (columns, rows)
    digest: str

    @classmethod
    def of(cls, name: str, values: Floats) -> "DesignFile":
        return cls(name, values, digest(str(values.shape), values.tobytes()))


def _design_file(value: Any, scope: Scope) -> DesignFile:
    from mcsel.reader.design import read_design

    if isinstance(value, DesignFile):
        return value
    if not isinstance(name := scope.expand(value), str):
        raise InputError(f"expected a file name, not {brief(value)}")
    return scope.once(("design", name), lambda: DesignFile.of(name, read_design(scope.folder / name)))


def _columns(raw: Any, scope: Scope) -> tuple[Group, ...]:
    if not isinstance(given := scope.expand(raw), Mapping | None):
        raise InputError(f"expected regressors with their distributions, as in x7..x8: binary, not {brief(raw)}")
    groups = []
    taken: set[int] = set()
    for key, value in (given or {}).items():
        with at(str(key)):
            indices, law = named_regressors(key, scope), read_margin(value, scope)
            if taken.intersection(indices):
                raise InputError("a regressor is given twice")
        taken.update(indices)
        if indices:
            groups.append(Group(range(indices.start - 1, indices.stop - 1), law, f"x{indices.start}"))
    return tuple(groups)


def _describe_columns(groups: tuple[Group, ...]) -> dict[str, Any]:
    described = {}
    for group in groups:
        first, last = group.columns[0] + 1, group.columns[-1] + 1
        described[f"x{first}" if first == last else f"x{first}..x{last}"] = group.law.model_dump()
    return described


_SPACED_ROWS = 65  # that stand for a grid of any length, in `magnitudes`
_STRUCTURES = ("correlation", "toeplitz", "blocks", "covariance")


class Regressors(Section):
    distribution: Margin = Normal()
    correlation: Correlation = 0.0
    toeplitz: Correlation = 0.0
    blocks: Annotated[
        Block | tuple[Block, ...] | None,
        read_by(read_blocks),
        PlainSerializer(lambda blocks: blocks and describe_blocks(blocks)),
        WithJsonSchema({"type": ["object", "array", "string", "null"]}),
    ] = None
    covariance: GivenCovariance = None
    columns: Annotated[
        Any,  # a tuple of groups
        read_by(_columns),
        PlainSerializer(_describe_columns),
        WithJsonSchema({"type": ["object", "string", "null"]}),
    ] = ()
    ar: Correlation = 0.0
    trend: Flag = False
    fixed: Flag = False
    file: Annotated[
        DesignFile | None,
        read_by(_design_file),
        PlainSerializer(lambda file: file and {"file": file.name, "sha256": file.digest}),
        WithJsonSchema({"type": "string"}),
    ] = None

    @model_serializer(mode="wrap")
    def _described(self, dump: Any) -> dict[str, Any]:
        optional = ("toeplitz", "blocks", "covariance", "columns")
        return {key: value for key, value in dump(self).items() if value or key not in optional}

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key)]

    def structure(self, count: int) -> Blocks | Covariance | None:
        """The correlation of the `count` regressors that follow `distribution`."""
        if self.covariance:
            if len(self.covariance.root) != count:
                sizes = f"the matrix has {len(self.covariance.root)} rows, but it is for {count:,} regressors"
                raise KeyedError(sizes, "covariance")
            return self.covariance
        if isinstance(self.blocks, Block):
            whole, left = divmod(count, self.blocks.size)
            last = [self.blocks.model_copy(update={"size": left})] if left else []
            return Blocks.of([self.blocks] * whole + last, count)
        if self.blocks:
            if (total := sum(block.size for block in self.blocks)) > count:
                raise KeyedError(f"the blocks hold {total:,} regressors, but there are {count:,} for them", "blocks")
            return Blocks.of(self.blocks, count)
        if count and (self.correlation or self.toeplitz):
            block = Block.read({"size": count, "correlation": self.correlation, "toeplitz": self.toeplitz})
            return Blocks.of([block], count)
        return None

    def design(self, count: int, n: int) -> Design:
        return _design(self, count, n)

    def count_random(self, count: int, n: int) -> int:
        """How many of `count` regressors are drawn."""
        if self.file:
            return 0
        return sum(len(group.columns) for group in self.design(count, n).groups if not isinstance(group.law, Grid))

    def is_fixed(self, count: int, n: int) -> bool:
        return self.fixed or not self.count_random(count, n)

    def magnitudes(self, count: int, n: int) -> Floats:
        """(1, regressors, rows): the sizes of fixed values, and the root mean square of random ones."""
        if self.file:
            return abs(self.file.values[None, :, :n])
        sizes = np.empty((1, count, _SPACED_ROWS))
        for group in self.design(count, n).groups:
            if isinstance(group.law, Grid):
                sizes[0, group.places] = abs(group.law.points(_SPACED_ROWS, 0))
            elif isinstance(group.structure, Covariance):
                sizes[0, group.places] = np.linalg.norm(group.structure.root, axis=1, keepdims=True)
            else:
                sizes[0, group.places] = np.hypot(*moments(group.law, n))
        return sizes

    def r_obstacle(self) -> str:
        """What keeps these regressors from being `matrix(rnorm(n * p), n) %*% chol(covariance)`, if anything."""
        if self.file:
            return ""
        if self.distribution.kind not in ("normal", "grid") or any(g.law.kind != "grid" for g in self.columns):
            return "a distribution other than the normal, or one for some columns"
        if self._given("ar", "correlation", "blocks", "fixed"):
            return "correlated or fixed random regressors, other than by toeplitz or covariance"
        return ""

    def check(self, count: int, n: int, ahead: int) -> None:
        if self.file:
            self._check_file(self.file, count, n + ahead)
            return
        if len(structures := self._given(*_STRUCTURES)) > 1:
            raise KeyedError(f"give either {structures[0]} or {structures[1]}", structures[1])
        if isinstance(self.distribution, Unscaled) and (mixing := self._given("ar", *_STRUCTURES)):
            raise KeyedError(f"this would mix the {self.distribution.kind} values into others", mixing[0])
        for group in self.columns:
            if group.columns[-1] >= count:
                raise KeyedError(f"x{group.columns[-1] + 1} is beyond the {count:,} regressors", "columns")
            if self.trend and 0 in group.columns:
                raise KeyedError("x1 is the trend already", "columns")
        if count - self.count_random(count, n) > 1:
            raise InputError("two grids or trends would be collinear; for one among others, write columns: {x1: ...}")

    def _check_file(self, file: DesignFile, count: int, length: int) -> None:
        if self._given("trend", "ar", "columns", *_STRUCTURES) or self.distribution.kind != "normal":
            raise KeyedError("a file gives every regressor, so trend, ar, correlation and distribution don't apply")
        columns, available = file.values.shape
        if columns != count:
            problem = f"{file.name} has {columns} columns, but the coefficients after the intercept number {count}"
            raise KeyedError(f"{problem}; `regressors` can add zeros" if columns > count else problem, "file")
        if available < length:
            raise KeyedError(f"{file.name} has {available} rows, but n and the horizons need {length}", "file")

    def draw(self, stream: Stream, count: int, n: int, ahead: int) -> Floats:
        if self.file:
            return rows(self.file.values[:, : n + ahead], stream.count)
        if not self.is_fixed(count, n):
            return self.design(count, n).draw(stream, ahead)
        source = stream.once() if isinstance(stream, NumpyStream) else stream  # under R's, nothing fixed is random
        return rows(self.design(count, n).draw(source, ahead)[0], stream.count)


@lru_cache(maxsize=16)
def _design(x: Regressors, count: int, n: int) -> Design:
    groups = list(x.columns)
    if x.trend and count:
        groups.append(Group(range(1), Grid(kind="grid", low=1, high=n)))
    own = {column for group in groups for column in group.columns}
    others = tuple(column for column in range(count) if column not in own)
    structure = x.structure(len(others))
    if others:
        groups.append(Group(others, x.distribution, "x", x.ar, structure))
    return Design(tuple(groups), count, n)


def _read(value: Any, scope: Scope) -> Regressors:
    """A distribution may stand alone, or have the other keys beside its own."""
    value = scope.expand(value)
    if value is None or (isinstance(value, Mapping) and "kind" not in map(keyword, value)):
        return Regressors.read(value or {}, scope)
    if isinstance(value, str) and "." in value:
        raise InputError(f"write {{file: {value}}}")
    if isinstance(value, str) and value.lower() in ("trend", "fixed"):
        raise InputError(f"write {{{value}: true}}")
    given = named(value, "kind")
    ours = {key: given.pop(key) for key in list(given) if keyword(key) in Regressors.model_fields}
    if "distribution" in map(keyword, ours):
        raise InputError("give either kind or distribution")
    return Regressors.read(ours, scope).model_copy(update={"distribution": read_margin(given, scope)})


X = Annotated[Regressors, read_by(_read), DUMPED, WithJsonSchema({"$comment": "#/$defs/x"})]
