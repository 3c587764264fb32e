"""The exponential and the logarithm of eight numbers at once, to a few units in the last place.

LLVM's own call the C library for each lane, which takes several times as long.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from mcsel.numerics.kernels.compile import inner
from mcsel.numerics.kernels.lanes import LANES, WIDTH, Lanes, where

_WORDS = ir.VectorType(ir.IntType(64), WIDTH)
_FRACTION_BITS = 52
_BIASED = 2.0**_FRACTION_BITS + 1023  # adding it rounds to a whole k, and leaves the exponent of 2^k in the last bits
_LN2_HIGH = 0.693147180369123816490  # its last bits are 0, so that its whole multiples are exact
_LN2_LOW = 1.90821492927058770002e-10
_LOG2_E, _ROOT_2 = 1 / math.log(2), math.sqrt(2)
_LIMIT = 700.0


def _of_lanes(emit: Callable[[Any, Any], Any]) -> Any:
    return intrinsic(lambda _, x: (LANES(LANES), lambda context, builder, sig, args: emit(builder, args[0])))


def _polynomial(coefficients: Sequence[float]) -> Any:
    """By Horner's rule in x², for the even and the odd powers apart, so that neither waits for the other."""

    def emit(builder: Any, x: Any) -> Any:
        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=("contract",)), c, flags=("contract",))

        square, halves = builder.fmul(x, x), []
        for half in (coefficients[::2], coefficients[1::2]):
            value, *rest = (x.type([c] * WIDTH) for c in reversed(half))
            for c in rest:
                value = multiply_add(value, square, c)
            halves.append(value)
        return multiply_add(halves[1], x, halves[0])

    return _of_lanes(emit)


@_of_lanes
def _power_of_two(builder: Any, biased: Any) -> Any:
    """2^k, from k + _BIASED."""
    return builder.bitcast(builder.shl(builder.bitcast(biased, _WORDS), _WORDS([_FRACTION_BITS] * WIDTH)), biased.type)


@_of_lanes
def _biased_exponent(builder: Any, x: Any) -> Any:
    """k + _BIASED, where 2^k is the greatest power of two that a positive x reaches."""
    exponent = builder.lshr(builder.bitcast(x, _WORDS), _WORDS([_FRACTION_BITS] * WIDTH))
    return builder.bitcast(builder.or_(exponent, _WORDS([1023 + _FRACTION_BITS << _FRACTION_BITS] * WIDTH)), x.type)


_exp_series = _polynomial([1 / math.factorial(i) for i in range(13)])
_atanh_series = _polynomial([2 / (2 * i + 1) for i in range(10)])


@inner
def exp(x: Lanes) -> Lanes:
    """x counts as at most 700 in size, so the result is never 0 or infinite. NaN stays NaN."""
    x = where(x < -_LIMIT, -_LIMIT, x)
    x = where(x > _LIMIT, _LIMIT, x)
    biased = x * _LOG2_E + _BIASED
    k = biased - _BIASED
    return _exp_series(x - k * _LN2_HIGH - k * _LN2_LOW) * _power_of_two(biased)


@inner
def log(x: Lanes) -> Lanes:
    """For x from 1e-307 to 1e307. At 0 it is finite, so that 0 log 0 is 0. NaN stays NaN."""
    k = _biased_exponent(x * _ROOT_2) - _BIASED
    near_one = x * _power_of_two(_BIASED - k)
    s = (near_one - 1.0) / (near_one + 1.0)
    return k * _LN2_HIGH + (s * _atanh_series(s * s) + k * _LN2_LOW)


@inner
def log1p(x: Lanes) -> Lanes:
    """log(1 + x) for x from 0 to 1, without the rounding of that sum."""
    halved = x > _ROOT_2 - 1.0
    s = where(halved, x - 1.0, x) / (x + where(halved, 3.0, 2.0))
    return s * _atanh_series(s * s) + where(halved, _LN2_HIGH + _LN2_LOW, 0.0)
