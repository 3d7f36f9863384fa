"""The "center", "scale" and "range" steps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.stored import stored


@stored("Rescaling")
@dataclass(frozen=True, eq=False)
class Rescaling:
    """`(x - shifts) / divisors`, column by column."""

    shifts: Floats
    divisors: Floats

    @classmethod
    def standard(cls, values: Floats, center: bool, scale: bool) -> "Rescaling":
        shifts, divisors = column_means(values) if center else np.zeros(values.shape[1]), np.ones(values.shape[1])
        if scale:
            columns = zip(_known_by_column(values), shifts, strict=True)
            divisors = np.sqrt([extended.variance(known - shift) for known, shift in columns])
        return cls(shifts, np.where(divisors > 0, divisors, 1.0))

    @classmethod
    def unit_range(cls, values: Floats) -> "Rescaling":
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return cls(np.where(high > low, low, 0.0), np.where(high > low, high - low, 1.0))

    def apply(self, values: Floats) -> Floats:
        return (values - self.shifts) / self.divisors


def column_means(values: Floats) -> Floats:
    """R's to the last bit, which decides the side of a tree's cut for a value that lies on it. Gaps are skipped."""
    return np.array([extended.mean(known) if len(known) else 0.0 for known in _known_by_column(values)])


def _known_by_column(values: Floats) -> Iterator[Floats]:
    return (column[~np.isnan(column)] for column in values.T)
