"""Correlation between regressors. Each structure is a root A of its covariance, which it never has to form.

`mix` turns independent z into A z, and `spread` turns rows d into d A, whose squared lengths are d' covariance d.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainSerializer, WithJsonSchema, model_validator

from mcsel.config.exceptions import InputError, KeyedError, brief
from mcsel.config.fields import Integer, Number, Scope, listed, read_by
from mcsel.config.fingerprint import digest
from mcsel.config.section import Section, at
from mcsel.core.arrays import Floats, Ints
from mcsel.numerics.kernels import correlation as roots

MAX_MATRIX = 1_000
_MAX_SHOWN = 10  # rows of a matrix, or blocks, that a description writes out

Correlation = Annotated[Number, Field(gt=-1, lt=1)]


class Block(Section):
    """Adjacent regressors that all have one `correlation`, or `toeplitz` to the power of their distance."""

    size: Annotated[Integer, Field(ge=1)]
    correlation: Correlation = 0.0
    toeplitz: Correlation = 0.0

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.correlation and self.toeplitz:
            raise InputError("give either correlation or toeplitz")
        if self.correlation * (self.size - 1) <= -1:
            raise KeyedError(f"{self.size} regressors can't all have this correlation", "correlation")
        return self


@dataclass(frozen=True, eq=False)
class Blocks:
    """Independent blocks from the first regressor on. Any regressors after them are independent."""

    sizes: Ints
    correlations: Floats
    links: Floats  # for each regressor, its Toeplitz correlation with the one before

    @classmethod
    def of(cls, blocks: Sequence[Block], count: int) -> Self:
        sizes = np.array([block.size for block in blocks], dtype=np.int64)
        links = np.zeros(count)
        for block, stop in zip(blocks, sizes.cumsum(), strict=True):
            links[stop - block.size + 1 : stop] = block.toeplitz
        return cls(sizes, np.array([block.correlation for block in blocks]), links)

    def mix(self, z: Floats) -> Floats:
        """`z` is (replications, regressors, n), and may be overwritten."""
        z = np.require(z, requirements=["C", "W"])
        if self.correlations.any():
            roots.equicorrelate(self.sizes, self.correlations, z.shape[1], z.shape[2], z.ravel())
        if self.links.any():
            roots.toeplitz(self.links, z.shape[2], z.ravel())
        return z

    def spread(self, d: Floats) -> Floats:
        d = np.array(d, dtype=float, order="C")
        if self.correlations.any():
            roots.equicorrelate(self.sizes, self.correlations, d.shape[1], 1, d.ravel())
        if self.links.any():
            roots.toeplitz_transposed(self.links, d)
        return d


@dataclass(frozen=True)
class Covariance:
    digest: str
    root: Floats = field(compare=False)  # Cholesky's
    shown: Any = field(compare=False)

    def mix(self, z: Floats) -> Floats:
        return self.root @ z  # one product for each replication, so that none depends on its batch

    def spread(self, d: Floats) -> Floats:
        return (d[:, None] @ self.root)[:, 0]


def read_blocks(raw: Any, scope: Scope) -> Block | tuple[Block, ...] | None:
    """One block, which repeats, or a list of them."""
    value = scope.expand(raw)
    if value is None:
        return None
    if isinstance(value, Mapping):
        return Block.read(value, scope)
    blocks = []
    for place, item in enumerate(listed(value)):
        with at(place):
            blocks.append(Block.read(scope.expand(item), scope))
    return tuple(blocks)


def describe_blocks(blocks: Block | tuple[Block, ...]) -> Any:
    if isinstance(blocks, Block):
        return blocks.model_dump()
    described = [block.model_dump() for block in blocks]
    return described if len(blocks) <= _MAX_SHOWN else {"count": len(blocks), "sha256": digest(str(described))}


def read_matrix(value: Any, scope: Scope) -> Floats:
    if isinstance(value, str):
        from mcsel.reader.design import read_design

        return scope.once(("covariance", value), lambda: read_design(scope.folder / value))
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"expected a list of rows, or a file name, not {brief(value)}")
    rows = listed(value)
    matrix = []
    for place, row in enumerate(rows):
        with at(place):
            matrix.append([scope.number(entry) for entry in listed(row)])
            if len(matrix[-1]) != len(rows):
                raise InputError(f"the matrix has {len(rows)} rows, so each needs {len(rows)} numbers")
    return np.array(matrix).reshape(len(rows), len(rows))


def _root(matrix: Floats) -> Floats:
    if len(matrix) != matrix.shape[1] or not 1 <= len(matrix) <= MAX_MATRIX:
        raise InputError(f"expected a square matrix of 1 to {MAX_MATRIX:,} rows, not {matrix.shape[::-1]}")
    deviations = np.sqrt(abs(np.diag(matrix)))
    uneven = np.argwhere(abs(matrix - matrix.T) > 1e-10 * np.outer(deviations, deviations))
    if len(uneven):
        row, column = uneven[0] + 1
        raise InputError(f"not symmetric: the entries ({row}, {column}) and ({column}, {row}) differ")
    with suppress(np.linalg.LinAlgError):
        root = np.linalg.cholesky(matrix)
        if (np.diag(root) > 1e-7 * deviations).all():  # rounding can make a singular matrix pass
            return root
    raise InputError("not positive definite: some combination of the variables would have no variance, or less")


def read_covariance(raw: Any, scope: Scope) -> Covariance | None:
    value = scope.expand(raw)
    if value is None:
        return None
    matrix = read_matrix(value, scope)
    key = digest(matrix.tobytes())
    shown = matrix.tolist() if len(matrix) <= _MAX_SHOWN else {"rows": len(matrix), "sha256": key}
    return scope.once(("root", key), lambda: Covariance(key, _root(matrix), shown))


GivenCovariance = Annotated[
    Covariance | None,
    read_by(read_covariance),
    PlainSerializer(lambda covariance: covariance and covariance.shown),
    WithJsonSchema({"type": ["array", "string", "null"]}),
]
