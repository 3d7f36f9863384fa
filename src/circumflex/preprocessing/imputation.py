"""The "medianImpute" and "knnImpute" steps."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.stored import stored
from circumflex.preprocessing.scaling import column_means
from circumflex.solvers.distances import distance_blocks
from circumflex.solvers.kd_tree import nearest_rows

_ROUNDING = 1e-12


@stored("MedianImputer")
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


@stored("NeighbourImputer")
@dataclass(frozen=True, eq=False)
class NeighbourImputer:
    """Fills a gap with the mean of the k nearest complete rows (Troyanskaya et al., 2001).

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
        nearest = self._nearest(values[rows])
        incomplete, columns = np.nonzero(gaps[rows])
        values = values.copy()
        values[rows[incomplete], columns] = column_means(self.complete_rows[nearest[incomplete].T, columns])
        return values

    def _nearest(self, queries: Floats) -> Ints:
        """A full scan is quickest with many columns. The tree is asked only where R's order among ties matters."""
        nearest = np.empty((len(queries), self.k), np.int64)
        tied_by_gaps = defaultdict(list)
        for block, distances in distance_blocks(queries, self.complete_rows):
            for row, away in enumerate(distances, block.start):
                nearest[row] = np.argpartition(away, self.k - 1)[: self.k]
                last = away[nearest[row, -1]]
                rivals = self.complete_rows[np.abs(away - last) <= _ROUNDING * last]
                if (rivals != rivals[:1]).any():
                    tied_by_gaps[np.isnan(queries[row]).tobytes()].append(row)
        for rows in tied_by_gaps.values():
            known = ~np.isnan(queries[rows[0]])
            nearest[rows] = nearest_rows(queries[rows][:, known], self.complete_rows[:, known], self.k)
        return nearest

    def check(self) -> None:
        rows = self.complete_rows
        if (
            rows.ndim != 2
            or rows.dtype != np.float64
            or not np.isfinite(rows).all()
            or type(self.k) is not int
            or self.k < 1
        ):
            raise InputError("The imputation in this file is damaged. Train the model and save it again.")
