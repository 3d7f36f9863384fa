"""The "pca" step: principal components (Hotelling, 1933) of the correlation matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, listed
from circumflex.common.stored import stored


@stored("Components")
@dataclass(frozen=True, eq=False)
class Components:
    rotation: Floats  # a row for each column, and a column for each component

    @classmethod
    def learn(cls, values: Floats, names: Sequence[str], thresh: float, count: int | None) -> "Components":
        """Keeps `count` components, or else the fewest that explain the share `thresh`, but at least two."""
        complete = values[~np.isnan(values).any(axis=1)]
        if len(complete) < 2:
            raise FitError(
                f'"pca" needs two complete rows, but has {len(complete)}. Drop the columns with most missing values'
            )
        if constant := [name for name, spread in zip(names, np.ptp(complete, axis=0), strict=True) if not spread]:
            raise FitError(
                f'"pca" cannot scale {listed(constant)}, which is constant in the complete rows. '
                'Drop it, or add the step "zv"'
            )
        centred = complete - complete.mean(axis=0)
        _, lengths, directions = np.linalg.svd(centred / centred.std(axis=0, ddof=1), full_matrices=False)
        if count is None:
            explained = np.cumsum(lengths**2)
            count = max(int(np.searchsorted(explained / explained[-1], thresh)) + 1, 2)
        return cls(np.ascontiguousarray(directions[:count].T))

    def apply(self, values: Floats) -> Floats:
        # Unlike BLAS, einsum gives equal rows equal sums, so that no tree splits between copies of a row.
        return np.asarray(np.einsum("ij,jk->ik", np.ascontiguousarray(values), self.rotation))

    def names(self, taken: Sequence[str]) -> list[str]:
        """PC1, PC2 and so on, with underscores added if another column has such a name."""
        names = [f"PC{number + 1}" for number in range(self.rotation.shape[1])]
        while not set(names).isdisjoint(taken):
            names = [f"{name}_" for name in names]
        return names
