"""R's sums, means and variances to the last bit, on any processor. Python and kernels can both call them.

R on x86 adds in 80 bits, and the last bit of the result can decide a tie or a cut. Other processors lack that format,
so its arithmetic is done here in whole numbers: 64 bits of mantissa, rounded to nearest and ties to even.
"""

import math

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import inner_kernel, kernel

Extended = tuple[bool, np.uint64, int]
"""A finite number: whether it is negative, a mantissa whose top bit is set, and the power of 2 that scales it."""

_NONE, _ONE, _HALF, _TOP_BIT = np.uint64(0), np.uint64(1), np.uint64(32), np.uint64(2**63)
_LOWER_HALF = np.uint64(2**32 - 1)
_POWER_OF_ZERO = -(2**20)


@kernel
def total(values: Floats) -> float:
    """R's `sum`."""
    return _not_finite(values) or to_double(_sum_around(values, from_double(0.0)))


@kernel
def row_totals(values: Floats) -> Floats:
    """R's `rowSums`."""
    totals = np.empty(len(values))
    for row in range(len(values)):
        totals[row] = total(values[row])
    return totals


@kernel
def mean(values: Floats) -> float:
    """R's `mean`, which corrects its first answer in a second pass."""
    if not len(values) or _not_finite(values):
        return _not_finite(values) or math.nan
    count = from_double(float(len(values)))
    rough = divide(_sum_around(values, from_double(0.0)), count)
    return to_double(add(rough, divide(_sum_around(values, rough), count)))


@kernel
def variance(values: Floats) -> float:
    """R's `var`."""
    centre = mean(values)
    if len(values) < 2 or not math.isfinite(centre):
        return math.nan
    squares, shift = from_double(0.0), from_double(-centre)
    for i in range(len(values)):
        deviation = add(from_double(values[i]), shift)
        squares = add(squares, multiply(deviation, deviation))
    return to_double(divide(squares, from_double(len(values) - 1.0)))


@inner_kernel
def _not_finite(values: Floats) -> float:
    """The sum of the infinities and gaps, or 0 if there are none."""
    found = 0.0
    for i in range(len(values)):
        if not math.isfinite(values[i]):
            found += values[i]
    return found


@inner_kernel
def _sum_around(values: Floats, centre: Extended) -> Extended:
    so_far, shift = from_double(0.0), (not centre[0], centre[1], centre[2])
    for i in range(len(values)):
        so_far = add(so_far, add(from_double(values[i]), shift))
    return so_far


@inner_kernel
def from_double(value: float) -> Extended:
    fraction, power = math.frexp(abs(value))
    return value < 0, np.uint64(fraction * 2.0**64), power - 64 if value else _POWER_OF_ZERO


@inner_kernel
def to_double(number: Extended) -> float:
    size = math.ldexp(np.float64(number[1]), number[2])
    return -size if number[0] else size


@inner_kernel
def add(a: Extended, b: Extended) -> Extended:
    if (a[2], a[1]) < (b[2], b[1]):
        a, b = b, a
    is_negative, high, power = a
    shift = np.uint64(power - b[2])
    if shift > 65 or not b[1]:
        return a
    if shift < 64:
        other, low = b[1] >> shift, b[1] << (np.uint64(63) - shift) << _ONE
    else:
        other, low = _NONE, b[1] if shift == 64 else b[1] >> _ONE | b[1] & _ONE
    if is_negative != b[0]:
        return _rounded(is_negative, high - other - np.uint64(low > 0), _NONE - low, power)
    high += other
    if high < other:  # it carried
        high, low, power = _TOP_BIT | high >> _ONE, high << np.uint64(63) | low >> _ONE, power + 1
    return _rounded(is_negative, high, low, power)


@inner_kernel
def multiply(a: Extended, b: Extended) -> Extended:
    a_high, a_low, b_high, b_low = a[1] >> _HALF, a[1] & _LOWER_HALF, b[1] >> _HALF, b[1] & _LOWER_HALF
    first = a_high * b_low + (a_low * b_low >> _HALF)
    second = a_low * b_high + (first & _LOWER_HALF)
    high = a_high * b_high + (first >> _HALF) + (second >> _HALF)
    return _rounded(a[0] != b[0], high, a[1] * b[1], a[2] + b[2] + 64)


@inner_kernel
def divide(a: Extended, b: Extended) -> Extended:
    """Long division, a bit at a time. `b` must not be 0."""
    rest, has_carried, high, low = a[1], False, _NONE, _NONE
    for _ in range(66):
        fits = has_carried or rest >= b[1]
        rest -= b[1] if fits else _NONE
        high, low = high << _ONE | low >> np.uint64(63), low << _ONE | np.uint64(fits) << np.uint64(62)
        has_carried, rest = bool(rest >= _TOP_BIT), rest << _ONE
    return _rounded(a[0] != b[0], high, low | np.uint64(has_carried or rest > 0), a[2] - b[2] - 63)


@inner_kernel
def _rounded(is_negative: bool, high: np.uint64, low: np.uint64, power: int) -> Extended:
    """Rounds a mantissa of two words, of which `low` is the fraction."""
    if not high | low:
        return False, _NONE, _POWER_OF_ZERO
    while high < _TOP_BIT:
        high, low, power = high << _ONE | low >> np.uint64(63), low << _ONE, power - 1
    high += np.uint64(low > _TOP_BIT - (high & _ONE))
    return (is_negative, high, power) if high else (is_negative, _TOP_BIT, power + 1)
