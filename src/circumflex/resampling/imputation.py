"""The "medianImpute" and "knnImpute" steps."""

from dataclasses import dataclass

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.errors import FitError, InputError
from circumflex.kernels import kernel
from circumflex.resampling.distances import distance_blocks
from circumflex.stored import stored


@stored
@dataclass(frozen=True, eq=False)
class MedianImputer:
    medians: Floats

    @classmethod
    def learn(cls, values: Floats) -> "MedianImputer":
        """As in R, a column with no value gets 0: a constant, from which a model learns nothing."""
        ordered, counts, columns = np.sort(values, axis=0), (values == values).sum(axis=0), np.arange(values.shape[1])
        middles = ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2
        return cls(np.where(counts > 0, middles, 0.0))

    def apply(self, values: Floats) -> Floats:
        return np.where(values == values, values, self.medians)


@stored
@dataclass(frozen=True, eq=False)
class NeighbourImputer:
    """Fills a gap with the mean of the k nearest complete rows (Troyanskaya et al., 2001), the earliest on ties.

    scikit-learn's KNNImputer also borrows from incomplete rows, so it gives other numbers.
    """

    complete_rows: Floats
    k: int

    @classmethod
    def learn(cls, values: Floats, k: int) -> "NeighbourImputer":
        gaps = np.isnan(values)
        if empty := gaps.all(axis=1).sum():
            raise FitError(
                f'"knnImpute" cannot fill the {empty} rows in which every number is missing. '
                'Drop them, or use "medianImpute"'
            )
        return cls(values[~gaps.any(axis=1)], k)

    def apply(self, values: Floats) -> Floats:
        """A row with no value at all keeps its gaps."""
        gaps = np.isnan(values)
        rows = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1))
        if not len(rows):
            return values
        if len(self.complete_rows) < self.k:
            raise FitError(
                f'"knnImpute" needs k={self.k} complete training rows, but has {len(self.complete_rows)}. '
                'Lower k, or use "medianImpute"'
            )
        values = values.copy()
        for block, distances in distance_blocks(values[rows], self.complete_rows):
            for row, nearest in zip(rows[block], _nearest(distances, self.k), strict=True):
                values[row, gaps[row]] = self.complete_rows[nearest][:, gaps[row]].mean(axis=0)
        return values

    def check(self) -> None:
        if np.ndim(self.complete_rows) != 2 or type(self.k) is not int or self.k < 1:
            raise InputError("The imputation in this file is damaged. Train the model and save it again.")


@kernel
def _nearest(distances: Floats, k: int) -> Ints:
    nearest = np.empty((len(distances), k), np.int64)
    for row in range(len(distances)):
        away, best = distances[row], nearest[row]
        for i in range(len(away)):
            if i < k or away[i] < away[best[k - 1]]:
                place = min(i, k - 1)
                while place and away[i] < away[best[place - 1]]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = i
    return nearest
