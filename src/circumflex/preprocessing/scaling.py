"""The "center", "scale" and "range" steps."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import stored

_BLOCK_CELLS = 2**20


@stored("Rescaling")
@dataclass(frozen=True, eq=False)
class Rescaling:
    """`(x - shifts) / divisors`, column by column."""

    shifts: Floats
    divisors: Floats

    @classmethod
    def standard(cls, values: Floats, center: bool, scale: bool) -> "Rescaling":
        shifts, divisors = np.zeros(values.shape[1]), np.ones(values.shape[1])
        width = max(_BLOCK_CELLS // len(values), 1)
        for start in range(0, values.shape[1], width):
            block = slice(start, start + width)
            if center:
                shifts[block] = column_means(values[:, block])
            if scale:
                divisors[block] = _deviations(values[:, block] - shifts[block])
        return cls(shifts, np.where(divisors > 0, divisors, 1.0))

    @classmethod
    def unit_range(cls, values: Floats) -> "Rescaling":
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return cls(np.where(high > low, low, 0.0), np.where(high > low, high - low, 1.0))

    def apply(self, values: Floats) -> Floats:
        return (values - self.shifts) / self.divisors


# These follow R's arithmetic to the last bit, which decides the side of a tree's cut for a value that lies on it:
# long doubles, added in row order, and a second pass that corrects the mean.


def column_means(values: Floats) -> Floats:
    known, long = values == values, values.astype(np.longdouble)
    counts = np.maximum(known.sum(axis=0), 1)
    rough = long.sum(axis=0, where=known) / counts
    return (rough + (long - rough).sum(axis=0, where=known) / counts).astype(np.float64)


def _deviations(values: Floats) -> Floats:
    known = values == values
    squares = np.square(values - column_means(values).astype(np.longdouble))
    return np.sqrt((squares.sum(axis=0, where=known) / np.maximum(known.sum(axis=0) - 1, 1)).astype(np.float64))
