"""Standardised columns, and the way back."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import is_array, require_sound, stored


@stored("Units")
@dataclass(frozen=True, eq=False)
class Units:
    """A centre and a spread for each column."""

    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, columns: Floats, ddof: int) -> "Units":
        """Means and standard deviations. A constant column becomes 0, whatever its mean rounds to."""
        varies = (columns != columns[0]).any(axis=0)
        centres = np.where(varies, columns.mean(axis=0), columns[0])
        largest = np.where(varies, np.abs(columns - centres).max(axis=0), 1.0)  # in these units no square overflows
        squares = np.square((columns - centres) / largest).sum(axis=0)
        return cls(centres, np.where(varies, largest * np.sqrt(squares / max(len(columns) - ddof, 1)), 1.0))

    def standard(self, columns: Floats) -> Floats:
        return (columns - self.centres) / self.spreads

    def original(self, columns: Floats) -> Floats:
        return columns * self.spreads + self.centres

    def check(self) -> None:
        require_sound(is_array(self.centres, None) and is_array(self.spreads, len(self.centres)))
