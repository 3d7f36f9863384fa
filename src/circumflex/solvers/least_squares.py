"""Least squares by Householder (1958) reflections, from left to right, with R's rule for aliased columns.

A column is aliased if what the earlier columns leave of it is under `tolerance` times its length. R measures that
length from zero, so it loses a column such as x + 1e9. Here a column with a huge offset is measured from its mean.
"""

import math
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import borrowed, inner_kernel, kernel

_HUGE_OFFSET = 1e4  # a column's mean, in standard deviations
_ROUNDING = 1e-14  # what is this small beside a value may be no more than the rounding of a number in a file


class Solution(NamedTuple):
    """The fit `y = (design - offsets) @ coefficients`, where the design starts with ones if there is an intercept."""

    coefficients: Floats  # NaN for an aliased column
    offsets: Floats  # 0, except for a column with a huge offset beside an intercept
    triangle: Floats  # R of the QR decomposition of the weighted, shifted columns that are not aliased
    residual_norm: float


class _Columns(NamedTuple):
    """What is known of each column, the outcome last. All but `units` is in those units."""

    units: Floats  # a power of two, so that no square overflows and no digit changes
    offsets: Floats
    lengths: Floats  # from the offset
    noise: Floats  # the length that rounding alone may have given a column with a huge offset


def least_squares(
    x: Floats, y: Floats, intercept: bool, tolerance: float = 1e-7, weights: Floats | None = None
) -> Solution:
    """Regresses `y` on the columns of `x`, which hold finite numbers. There may be more columns than rows."""
    width = x.shape[1] + intercept
    table = np.empty((width + 1, len(y)))  # a row for each column, so that loops run along memory
    table[0] = 1.0
    table[int(intercept) : width] = x.T
    table[width] = y
    root_weights = np.ones(len(y)) if weights is None else np.sqrt(weights, dtype=np.float64)
    coefficients, offsets, triangle = np.empty(width), np.empty(width), np.empty((min(width, len(y)),) * 2)
    rank, residual_norm = _solve(
        table, root_weights, bool(intercept), float(tolerance), coefficients, offsets, triangle
    )
    return Solution(coefficients, offsets, triangle[:rank, :rank], residual_norm)


@kernel
def _solve(
    table: Floats,
    root_weights: Floats,
    intercept: bool,
    tolerance: float,
    coefficients: Floats,
    offsets: Floats,
    triangle: Floats,
) -> tuple[int, float]:
    """Fills the last three arrays, in the data's own units. Gives the rank and the residual norm."""
    table, width = borrowed(table), len(table) - 1
    known, kept, solved = np.zeros((4, width + 1)), np.empty(width, np.int64), np.empty(width)
    columns = _Columns(known[0], known[1], known[2], known[3])
    rank = _triangulate(table, root_weights, columns, intercept, tolerance, kept, solved)
    _back_substitute(table, width, kept, rank, solved)
    units, y_unit = columns.units, columns.units[width]
    for j in range(width):
        coefficients[j], offsets[j] = np.nan, columns.offsets[j] * units[j] * intercept
    for k in range(rank):
        coefficients[kept[k]] = solved[k] * y_unit / units[kept[k]]
        for row in range(rank):
            triangle[row, k] = table[kept[k], row] * units[kept[k]]
    if intercept:
        coefficients[0] += columns.offsets[width] * y_unit
    residuals = table[width, rank:]
    return rank, math.sqrt(_dot(residuals, residuals)) * y_unit


@inner_kernel
def _triangulate(
    table: Floats,
    root_weights: Floats,
    columns: _Columns,
    intercept: bool,
    tolerance: float,
    kept: Ints,
    solved: Floats,
) -> int:
    """Leaves R in `table` and its columns in `kept`, and gives their number."""
    width = len(table) - 1
    has_offsets = False
    for j in range(width + 1):
        _standardise(table[j], j, root_weights, columns, intercept)
        has_offsets |= columns.offsets[j] != 0
    rank = 0
    for j in range(width):
        rest = table[j, rank:]
        left = math.sqrt(_dot(rest, rest))
        if left == 0 or left < tolerance * columns.lengths[j]:
            continue
        if has_offsets:
            _back_substitute(table, j, kept, rank, solved)
            noise = columns.noise[j]
            for k in range(rank):
                noise += abs(solved[k]) * columns.noise[kept[k]]
            if left < noise:
                continue
        _reflect(table, j, rank, left)
        kept[rank] = j
        rank += 1
    return rank


@inner_kernel
def _standardise(column: Floats, j: int, root_weights: Floats, columns: _Columns, intercept: bool) -> None:
    """Rescales, shifts and weights a column in place, and records how."""
    largest, total = 1e-300, 0.0
    for i in range(len(column)):
        largest = abs(column[i]) if abs(column[i]) > largest else largest
        total += column[i]
    columns.units[j] = 2.0 ** np.floor(math.log2(largest))
    per_unit = 1 / columns.units[j]
    for i in range(len(column)):
        column[i] *= per_unit
    mean = total * per_unit / len(column)
    squares = _dot(column, column)
    if len(column) * mean * mean > (1 - 1 / (_HUGE_OFFSET * _HUGE_OFFSET)) * squares:
        _measure_offset(column, j, root_weights, columns)
    shift, is_weighted = columns.offsets[j] if intercept else 0.0, False
    for i in range(len(column)):
        column[i] = (column[i] - shift) * root_weights[i]
        is_weighted |= root_weights[i] != 1
    if columns.offsets[j] == 0:
        columns.lengths[j] = math.sqrt(_dot(column, column) if is_weighted else squares)


@inner_kernel
def _measure_offset(column: Floats, j: int, root_weights: Floats, columns: _Columns) -> None:
    """Records the mean of a column that hardly varies, unless it is constant but for rounding."""
    drift = 0.0
    for i in range(len(column)):
        drift += column[i] - column[0]
    mean = column[0] + drift / len(column)
    squares = 0.0
    for i in range(len(column)):
        deviation = (column[i] - mean) * root_weights[i]
        squares += deviation * deviation
    noise = _ROUNDING * abs(mean) * math.sqrt(_dot(root_weights, root_weights))
    if math.sqrt(squares) > noise:
        columns.offsets[j], columns.lengths[j], columns.noise[j] = mean, math.sqrt(squares), noise


@inner_kernel
def _reflect(table: Floats, j: int, rank: int, length: float) -> None:
    """Clears column j below the diagonal, and applies the same reflection to the later columns."""
    mirror = table[j, rank:]
    diagonal = length if mirror[0] < 0 else -length
    mirror[0] -= diagonal
    for later in range(j + 1, len(table)):
        column = table[later, rank:]
        step = _dot(mirror, column) / (diagonal * mirror[0])
        for i in range(len(column)):
            column[i] += step * mirror[i]
    for i in range(len(mirror)):
        mirror[i] = 0.0
    mirror[0] = diagonal


@inner_kernel
def _back_substitute(table: Floats, j: int, kept: Ints, rank: int, solved: Floats) -> None:
    """The coefficients of column j on the columns kept so far."""
    for k in range(rank - 1, -1, -1):
        value = table[j, k]
        for later in range(k + 1, rank):
            value -= table[kept[later], k] * solved[later]
        solved[k] = value / table[kept[k], k]


@inner_kernel
def _dot(a: Floats, b: Floats) -> float:
    # Four sums, so that no addition waits for the last one. Their order is fixed, unlike that of BLAS.
    first = second = third = fourth = 0.0
    blocks = len(a) // 4
    for block in range(blocks):
        i = 4 * block
        first += a[i] * b[i]
        second += a[i + 1] * b[i + 1]
        third += a[i + 2] * b[i + 2]
        fourth += a[i + 3] * b[i + 3]
    for i in range(4 * blocks, len(a)):
        first += a[i] * b[i]
    return (first + second) + (third + fourth)
