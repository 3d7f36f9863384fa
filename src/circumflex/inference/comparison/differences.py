"""caret's `diff(resamples)`: ordinary paired t tests, with Bonferroni's adjustment."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import Part, Printable, number, p_text
from circumflex.inference.comparison.corrected import plain_difference, t_tests
from circumflex.inference.comparison.scores import Scores


class Matrices(Printable, dict[str, pd.DataFrame]):
    """caret's matrix for each metric: mean differences above the diagonal, adjusted p-values below."""

    def _parts(self) -> list[Part]:
        return [
            "p-value adjustment: bonferroni. Upper diagonal: estimates of the difference. "
            "Lower diagonal: p-value for H0: difference = 0.",
            *((metric, _as_text(matrix)) for metric, matrix in self.items()),
            "These are caret's tests. They treat overlapping resamples as independent, so their p-values are "
            "too small. Draw conclusions from compare().",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Differences(Printable):
    """Uncorrected paired t tests, as caret's `diff` computes them.

    Attributes
    ----------
    table : DataFrame
        A row for each metric and pair of models `a`, `b`.
    """

    models: tuple[str, ...]
    table: pd.DataFrame

    def summary(self) -> Matrices:
        """A dict with caret's matrix for each metric."""
        matrices = Matrices()
        for metric, rows in self.table.groupby("metric", sort=False):
            matrix = np.full((len(self.models), len(self.models)), np.nan)
            above = np.triu_indices(len(self.models), 1)
            matrix[above], matrix.T[above] = rows["difference"], rows["p_value"]
            matrices[metric] = pd.DataFrame(matrix, index=list(self.models), columns=list(self.models))
        return matrices

    def _parts(self) -> list[Part]:
        return self.summary()._parts()


def caret_differences(by_metric: Mapping[str, Mapping[str, Scores]]) -> Differences:
    """Tests every pair of models on every metric. The models must be paired."""
    models = tuple(next(iter(by_metric.values())))
    pairs = list(combinations(models, 2))
    tables = []
    for metric, scores in by_metric.items():
        differences = [plain_difference(scores[a].values, scores[b].values) for a, b in pairs]
        names = {"metric": metric, "a": [a for a, _ in pairs], "b": [b for _, b in pairs]}
        notes = {"note": [difference.note for difference in differences]}
        tests = t_tests(differences)
        tables.append(pd.DataFrame({**names, **tests, "p_value": _bonferroni(tests["p_unadjusted"]), **notes}))
    return Differences(models, pd.concat(tables, ignore_index=True))


def _bonferroni(p_values: Floats) -> Floats:
    """As in R, a missing p is not counted."""
    return np.minimum(1, p_values * np.count_nonzero(~np.isnan(p_values)))


def _as_text(matrix: pd.DataFrame) -> pd.DataFrame:
    is_below = np.tri(len(matrix), k=-1, dtype=bool)
    return matrix.map(p_text).where(is_below, matrix.map(number, digits=4))
