"""How a factor becomes numeric columns."""

import functools
import math
from fractions import Fraction

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.tables.encoded import Column
from circumflex.tables.levels import label_text

_MOST_ORDERED_LEVELS = 95  # as in R


def suffixes(column: Column, every_level: bool) -> list[str]:
    """What R appends to the factor's name, for each of its columns."""
    levels = [label_text(level) for level in column.levels or (False, True)]
    if every_level:
        return levels
    if column.kind != "ordered":
        return levels[1:]
    if len(levels) > _MOST_ORDERED_LEVELS:
        raise InputError(
            f"The ordered column {column.name!r} has {len(levels)} levels, and polynomial contrasts stop at "
            f"{_MOST_ORDERED_LEVELS}. Pass it as numbers."
        )
    return [(".L", ".Q", ".C")[degree - 1] if degree < 4 else f"^{degree}" for degree in range(1, len(levels))]


def contrast_values(codes: Floats, column: Column, every_level: bool) -> Floats:
    """A row of contrasts for each code. A gap fills its row."""
    count = len(column.levels) or 2
    table = _polynomials(count) if column.kind == "ordered" and not every_level else np.eye(count)[:, 1 - every_level :]
    gap = np.full((1, table.shape[1]), np.nan)
    return np.vstack([table, gap])[np.nan_to_num(codes, nan=count).astype(np.int64)]


@functools.cache
def _polynomials(count: int) -> Floats:
    """Gram's orthonormal polynomials. Exact fractions keep equal values equal, so no tree splits between them."""
    scores = [Fraction(2 * level - count + 1, 2) for level in range(count)]
    previous, current = [Fraction(0)] * count, [Fraction(1)] * count
    table = np.empty((count, count - 1))
    for degree in range(count - 1):
        step = Fraction(degree**2 * (count**2 - degree**2), 4 * (4 * degree**2 - 1))
        previous, current = current, [x * p - step * q for x, p, q in zip(scores, current, previous, strict=True)]
        norm = sum(value**2 for value in current)
        table[:, degree] = [math.sqrt(value**2 / norm) * (1 if value >= 0 else -1) for value in current]
    return table
