"""Sums over replications that merge."""

import io
import json
from dataclasses import dataclass, field
from math import prod
from typing import Self

import numpy as np

from mcsel.core.arrays import Floats, Ints
from mcsel.numerics.kernels.reductions import merge_power_sums, power_sums
from mcsel.numerics.kernels.sparse_counts import merge_counts

_SHORT = 2**31  # counts and keys below this are stored in half the room
_WORTH_NARROWING = 64  # numbers


def moments(values: Floats, order: int = 2) -> Floats:
    """For each row: a centre near its mean, then the sums of powers 0..order about it. NaN is skipped."""
    out = np.empty((len(values), order + 2))
    power_sums(np.ascontiguousarray(values, float), out)
    return out


def counted(sums: Floats) -> Floats:
    """How many values went into each row of `moments`."""
    return sums[:, 1]


def sparse(keys: Ints) -> Ints:
    """The distinct keys, above how often each occurs."""
    return np.array(np.unique(keys, return_counts=True), dtype=np.int64)


def _merge_moments(a: Floats, b: Floats) -> Floats:
    out = np.zeros(a.shape)
    merge_power_sums(a, b, out)
    return out


def _merge_sparse(a: Ints, b: Ints) -> Ints:
    if not b.size:
        return a
    out = np.empty((2, a.shape[1] + b.shape[1]), np.int64)
    return out[:, : merge_counts(a, b, out)]


def _narrowed(array: Ints) -> np.ndarray:
    is_short = array.size > _WORTH_NARROWING and np.abs(array).max() < _SHORT
    return np.asarray(array, "<i4" if is_short else "<i8")


@dataclass
class Tally:
    replications: int
    counts: dict[str, Ints] = field(default_factory=dict)
    sparse: dict[str, Ints] = field(default_factory=dict)
    moments: dict[str, Floats] = field(default_factory=dict)

    def __add__(self, other: Self) -> "Tally":
        return Tally(
            self.replications + other.replications,
            {key: value + other.counts[key] for key, value in self.counts.items()},
            {key: _merge_sparse(value, other.sparse[key]) for key, value in self.sparse.items()},
            {key: _merge_moments(value, other.moments[key]) for key, value in self.moments.items()},
        )

    def encode(self) -> bytes:
        """A line of JSON with the arrays' shapes and types, and then their bytes: reading it can run no code."""
        parts = [{key: _narrowed(array) for key, array in part.items()} for part in (self.counts, self.sparse)]
        parts.append({key: np.asarray(array, "<f8") for key, array in self.moments.items()})
        forms = [{key: (array.shape, array.dtype.str) for key, array in part.items()} for part in parts]
        arrays = [array.tobytes() for part in parts for array in part.values()]
        return b"".join([json.dumps([self.replications, *forms]).encode(), b"\n", *arrays])

    @classmethod
    def decode(cls, content: bytes) -> Self:
        def read(shape: list[int], kind: str) -> np.ndarray:
            array = np.frombuffer(buffer.read(np.dtype(kind).itemsize * prod(shape)), kind).reshape(shape)
            return array.astype(np.int64) if array.dtype.kind == "i" else array

        buffer = io.BytesIO(content)
        replications, *forms = json.loads(buffer.readline())
        return cls(replications, *({key: read(*form) for key, form in part.items()} for part in forms))
