"""The arithmetic of C5.0. Its rounding decides ties, so every step to single precision is spelled out."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel

LN_2 = 0.69314718055994530942
ROUGH_ERROR = 2.5e-5  # bounds the error of rough_x_lg_x, per unit of x


@intrinsic
def _single(_: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.fptrunc(arguments[0], context.get_value_type(types.float32)), arguments[0].type)

    return types.float64(types.float64), generate


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_value_type(types.boolean)(1))

    return types.int64(types.uint64), generate


single = cast(Callable[[float], float], _single)
"""Rounds a double to single precision, and keeps it as a double."""

lowest_bit = cast(Callable[[np.uint64], int], _lowest_bit)
"""The position of the lowest set bit in a word that has one."""

ONE = np.uint64(1)
NO_BITS = np.uint64(0)
unsigned = np.uint64
"""Marks an index in a hot loop. numba tests a signed index for wrapping at every use."""

signed: Any = np.int64
"""Widens an index, so that the kernel which takes it compiles for one type only."""


@inner_kernel
def lg(x: float) -> float:
    return math.log(x) / LN_2 if x > 0 else 0.0


@inner_kernel
def x_lg_x(x: float) -> float:
    return x * lg(x)


@inner_kernel
def information(weights: Floats) -> float:
    """The entropy of a set of weights in bits, times their total."""
    total = parts = 0.0
    for k in range(len(weights)):
        weight = single(weights[k])
        total += weight
        parts += x_lg_x(weight)
    return x_lg_x(total) - parts


@inner_kernel
def rough_x_lg_x(x: np.float32) -> np.float32:
    """x lg x from a polynomial, without branches, so that a loop over it runs on vectors."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23  # the bits of sqrt(1/2)
    m = np.int32(bits - (exponent << 23)).view(np.float32) - np.float32(1)
    square = m * m
    low = np.float32(1.4425216) * m - np.float32(0.72040078) * square + np.float32(np.int32(exponent))
    high = np.float32(0.48822706) - np.float32(0.39246853) * m + np.float32(0.24239489) * square
    return x * low + (x * m * square) * high


@inner_kernel
def lg_from_below(x: float) -> float:
    """At most lg x, and within 0.09 of it: the bits of a single, read as a whole number."""
    return np.float32(x).view(np.int32) / 2**23 - 127


@inner_kernel
def heaviest(weights: Floats, preferred: int) -> int:
    """The position of the greatest weight. A tie goes to `preferred` if it is among the tied, else to the first."""
    best = preferred
    for k in range(len(weights)):
        if weights[k] > weights[best]:
            best = k
    return best


@inner_kernel
def clear(weights: Floats) -> None:
    for k in range(len(weights)):
        weights[k] = 0.0
