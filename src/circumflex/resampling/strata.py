"""The groups of rows within which caret draws a split, in the order that it visits them."""

import math
from itertools import pairwise

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.tables.encoded import Outcome
from circumflex.tables.levels import collation_key


def partition_strata(y: Outcome, breaks: int = 5) -> list[Ints]:
    """Classes in level order, or quantile bins in rising order."""
    codes, labels = (y.codes, y.levels) if y.has_classes else _bins(y.values, min(breaks, len(y)))
    strata = _rows_by_code(codes, len(labels))
    if y.has_classes and not all(map(len, strata)):  # R then builds the factor again, from its text
        return fold_strata(y, 0)
    return [rows for rows in strata if len(rows)]


def fold_strata(y: Outcome, k: int) -> list[Ints]:
    """Classes or quantile bins, in the order of their labels as text."""
    codes, labels = (y.codes, y.levels) if y.has_classes else _bins(y.values, min(max(len(y) // k, 2), 5))
    strata = _rows_by_code(codes, len(labels))
    order = sorted(range(len(labels)), key=lambda code: collation_key(labels[code]))
    return [strata[code] for code in order if len(strata[code])]


def _rows_by_code(codes: Ints, count: int) -> list[Ints]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])


def _bins(values: Floats, count: int) -> tuple[Ints, tuple[str, ...]]:
    breaks = _quantiles(np.sort(values), count)
    if len(breaks) < 2:
        return np.zeros(len(values), dtype=np.int64), ("all",)
    return np.searchsorted(breaks[1:-1], values, "left"), _labels(breaks)


def _labels(breaks: list[float]) -> tuple[str, ...]:
    """Those of R's `cut`, which numbers the bins if 12 digits do not tell their ends apart."""
    for digits in range(3, 13):
        ends = list(pairwise(f"{value + 0.0:.{digits}g}" for value in breaks))
        if all(a != b for a, b in ends):
            return tuple(f"{'(' if i else '['}{a},{b}]" for i, (a, b) in enumerate(ends))
    return tuple(f"Range_{number}" for number in range(1, len(breaks)))


def _quantiles(ordered: Floats, count: int) -> list[float]:
    """R's type 7 in R's own arithmetic, since the last bit decides the bin of a value on a break."""
    breaks = set()
    for i in range(count):
        position = 1 + (len(ordered) - 1) * (1.0 if i == count - 1 else i * (1 / (count - 1)))
        low, high = float(ordered[math.floor(position) - 1]), float(ordered[math.ceil(position) - 1])
        share = position - math.floor(position)
        breaks.add(low if low == high else (1 - share) * low + share * high)
    return sorted(breaks)
