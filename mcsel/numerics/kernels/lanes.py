"""A numba number type that holds eight replications, one in each lane of a vector register.

A kernel written with it reads as the scalar algorithm and runs eight data sets at once. Lanes never
mix, so a replication's result doesn't depend on its neighbours. LLVM splits the vector to suit the CPU.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from mcsel.numerics.kernels.numba_private import SAFE_CONVERSION
from mcsel.numerics.kernels.plain_arrays import view_of, zeros_of

WIDTH = 8

Lanes: TypeAlias = Any  # eight floats
Mask: TypeAlias = Any  # eight booleans
Block: TypeAlias = Any  # a plain array of Lanes

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)
_INT32 = ir.IntType(32)
_REAL = (types.Float, types.Integer)


class LanesType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return SAFE_CONVERSION if isinstance(other, _REAL) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, _REAL) else None


class MaskType(types.Type):
    pass


LANES, _MASK = LanesType("lanes"), MaskType("mask")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))
register_model(MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BITS))


def _splat(builder: Any, value: Any) -> Any:
    vector = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(vector, value, _INT32(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(_INT32, WIDTH)(None))


@lower_cast(types.Float, LanesType)
@lower_cast(types.Integer, LanesType)
def _from_scalar(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _splat(builder, context.cast(builder, value, source, types.float64))


def _define(function: Any, operands: tuple[Any, ...], result: Any, emit: Callable[..., Any]) -> None:
    """Teach numba `function`. A scalar may stand for Lanes wherever some other operand is a vector."""

    def resolve(*given: Any) -> Any:
        fits = all(g == o or (o == LANES and isinstance(g, _REAL)) for g, o in zip(given, operands, strict=True))
        return result(*operands) if fits and not all(isinstance(g, _REAL) for g in given) else None

    # numba reads the number of operands from a typer's signature.
    typers = (lambda a: resolve(a), lambda a, b: resolve(a, b), lambda a, b, c: resolve(a, b, c))
    type_callable(function)(lambda context: typers[len(operands) - 1])
    lower_builtin(function, *map(type, operands))(lambda context, builder, sig, args: emit(builder, *args))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, [value])

    return emit


def _arithmetic(name: str) -> Callable[..., Any]:
    # `contract` allows fused multiply-adds but no reordering, so results stay reproducible.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define(getattr(operator, _prefix + _name), (LANES, LANES), LANES, _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), (LANES, LANES), _MASK, _comparison(_symbol))
_define(operator.neg, (LANES,), LANES, lambda builder, a: builder.fneg(a))
_define(math.floor, (LANES,), LANES, _llvm("floor"))
_define(abs, (LANES,), LANES, _llvm("fabs"))
_define(operator.and_, (_MASK, _MASK), _MASK, lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, (_MASK, _MASK), _MASK, lambda builder, a, b: builder.or_(a, b))
_define(operator.invert, (_MASK,), _MASK, lambda builder, a: builder.xor(a, _BITS([1] * WIDTH)))


def _primitive(result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """A new function for kernels to call, whose code `emit` writes."""

    def typed() -> Any:
        return result(*operands), lambda context, builder, sig, args: emit(builder, *args)

    typers = (lambda _, a: typed(), lambda _, a, b: typed(), lambda _, a, b, c: typed())
    return intrinsic(typers[len(operands) - 1])


def _any(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(WIDTH)(0))


def _only(builder: Any, index: Any) -> Any:
    return builder.icmp_signed("==", _splat(builder, index), ir.VectorType(index.type, WIDTH)(list(range(WIDTH))))


splat = _primitive(LANES, (LANES,), lambda builder, a: a)  # the same number in every lane
sqrt = _primitive(LANES, (LANES,), _llvm("sqrt"))
log = _primitive(LANES, (LANES,), _llvm("log"))
where = _primitive(LANES, (_MASK, LANES, LANES), lambda builder, m, a, b: builder.select(m, a, b))
some = _primitive(types.boolean, (_MASK,), _any)
only = _primitive(_MASK, (types.int64,), _only)  # true in one lane
lane = _primitive(types.float64, (LANES, types.int64), lambda builder, a, i: builder.extract_element(a, i))


def _addresses(context: Any, builder: Any, sig: Any, args: Any) -> list[Any]:
    """Where eight consecutive replications lie. Past the last one, it repeats."""
    array = context.make_array(sig.args[0])(context, builder, args[0])
    given = zip(cgutils.unpack_tuple(builder, args[1]), sig.args[1], strict=True)
    first, *rest = (context.cast(builder, value, kind, types.intp) for value, kind in given)
    step, *strides = cgutils.unpack_tuple(builder, array.strides)
    last = builder.sub(builder.extract_value(array.shape, 0), first.type(1))
    base = builder.bitcast(array.data, cgutils.voidptr_t)
    for index, stride in zip(rest, strides, strict=True):
        base = builder.gep(base, [builder.mul(index, stride)])
    rows = (builder.add(first, first.type(i)) for i in range(WIDTH))
    offsets = (builder.mul(builder.select(builder.icmp_signed("<", r, last), r, last), step) for r in rows)
    return [builder.bitcast(builder.gep(base, [offset]), array.data.type) for offset in offsets]


@intrinsic
def gather(_: Any, array: Any, index: Any) -> Any:
    """`array[r + i, ...]` in lane i, where `index` is `(r, ...)`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        vector = _DOUBLES(ir.Undefined)
        for i, address in enumerate(_addresses(context, builder, sig, args)):
            vector = builder.insert_element(vector, builder.load(address), _INT32(i))
        return vector

    return LANES(array, index), emit


@intrinsic
def scatter(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The inverse of `gather`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        # Backwards, so that the last replication's own lane is written after the spare ones.
        for i, address in reversed(list(enumerate(_addresses(context, builder, sig, args)))):
            builder.store(builder.extract_element(args[2], _INT32(i)), address)

    return types.void(array, index, LANES), emit


zeros = zeros_of(LANES)  # a new Block, given a tuple of sizes
over = view_of(LANES)  # an `arena` as a Block, given a tuple of sizes


def on_cache_line(values: np.ndarray, size: int) -> np.ndarray:
    """`size` of the floats, from the first that starts a cache line. That passes over fewer than WIDTH."""
    start = -values.ctypes.data // values.itemsize % WIDTH
    return values[start : start + size]


def arena(count: int) -> np.ndarray:
    """Aligned room for `count` zero Lanes. NumPy gets large arrays from the system far sooner than `zeros` can."""
    return on_cache_line(np.zeros(WIDTH * (count + 1)), WIDTH * count)
