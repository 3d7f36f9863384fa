"""The numbers that ranger's trees see in place of a factor's levels."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.tables.encoded import Features

_MOST_GROUPED_LEVELS = 53  # a group is held in the bits of a double
_NEVER_MARKED = 63


@stored("RangerCoding")
@dataclass(frozen=True, eq=False)
class Coding:
    """A factor is its level numbers from 1. One that is split into groups is its ranks among the levels in the fit."""

    level_counts: Ints  # for each column; 0 unless it is split into groups
    levels_met: Ints  # of those columns, one after another

    @classmethod
    def learn(cls, x: Features, groups_factors: bool) -> "Coding":
        counts, met = np.zeros(len(x.columns), np.int64), [np.empty(0, np.int64)]
        for position, column in enumerate(x.columns):
            if groups_factors and column.kind == "factor":
                met.append(np.unique(x.values[:, position]).astype(np.int64))
                counts[position] = len(met[-1])
                if counts[position] > _MOST_GROUPED_LEVELS:
                    raise FitError(
                        f"extratrees takes factors of up to {_MOST_GROUPED_LEVELS} levels, and {column.name!r} has "
                        f"{counts[position]}. Pass a formula, which makes dummy columns."
                    )
        return cls(counts, np.concatenate(met))

    def apply(self, x: Features) -> Floats:
        coded: Floats = x.values + [column.is_factor for column in x.columns]
        ends = np.cumsum(self.level_counts)
        for position in np.flatnonzero(self.level_counts):
            met = self.levels_met[ends[position] - self.level_counts[position] : ends[position]]
            levels = np.nan_to_num(x.values[:, position], nan=met[0])  # as in R
            coded[:, position] = np.where(np.isin(levels, met), np.searchsorted(met, levels), _NEVER_MARKED)
        return coded

    def check(self) -> None:
        require_sound(is_array(self.level_counts, None, dtype=np.int64))
        require_sound(np.isin(self.level_counts, range(_MOST_GROUPED_LEVELS + 1)).all())
        require_sound(is_array(self.levels_met, int(self.level_counts.sum()), dtype=np.int64))
