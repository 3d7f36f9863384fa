"""What growing a forest showed besides its trees: the out-of-bag results, and the importances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.tables.encoded import Label

_NO_SPREAD = 2.0**-52


@stored("ForestFindings")
@dataclass(frozen=True, eq=False)
class Findings:
    observed: Floats  # numbers less their mean, or positions among the classes
    predicted: Floats  # by the trees that left the row out; NaN if none did
    errors: Floats  # [tree, class] and then over all rows; in regression, only the mean squared error
    impurity: Floats  # each predictor's mean decrease
    losses: Floats | None  # [predictor, class] and then over all rows: the mean rise in error once it is permuted
    loss_errors: Floats | None  # their standard errors

    def error_table(self, labels: Sequence[Label]) -> pd.DataFrame:
        trees = pd.RangeIndex(1, len(self.errors) + 1, name="trees")
        if labels:
            return pd.DataFrame(np.roll(self.errors, 1, axis=1), trees, ["OOB", *labels])
        mse = self.errors[:, 0]
        return pd.DataFrame({"mse": mse, "rsq": explained_share(mse, self.observed)}, trees)

    def confusion(self, labels: Sequence[Label]) -> pd.DataFrame:
        counts, voted = np.zeros((len(labels), len(labels)), np.int64), ~np.isnan(self.predicted)
        np.add.at(counts, (self.observed[voted].astype(np.int64), self.predicted[voted].astype(np.int64)), 1)
        table = pd.DataFrame(counts, pd.Index(labels, dtype=object), pd.Index(labels, dtype=object))
        table.insert(len(labels), "class.error", self.errors[-1, :-1], allow_duplicates=True)
        return table

    def permutation_importance(self, scale: bool = True) -> Floats | None:
        if self.losses is None or self.loss_errors is None or not scale:
            return self.losses
        return self.losses / np.where(self.loss_errors < _NO_SPREAD, 1, self.loss_errors)

    def importance_table(self, names: Sequence[str], labels: Sequence[Label], scale: bool) -> pd.DataFrame:
        impurity, overall = ("MeanDecreaseGini", "MeanDecreaseAccuracy") if labels else ("IncNodePurity", "%IncMSE")
        if (losses := self.permutation_importance(scale)) is None:
            return pd.DataFrame({impurity: self.impurity}, list(names))
        return pd.DataFrame(np.column_stack([losses, self.impurity]), list(names), [*labels, overall, impurity])

    def check(self) -> None:
        require_sound(is_array(self.observed, None) and is_array(self.predicted, len(self.observed)))
        require_sound(is_array(self.errors, None, None) and is_array(self.impurity, None))
        shape = len(self.impurity), self.errors.shape[1]
        require_sound(all(part is None or is_array(part, *shape) for part in (self.losses, self.loss_errors)))
        if classes := self.errors.shape[1] - 1:
            require_sound(np.isin([self.observed, np.nan_to_num(self.predicted)], range(classes)).all())


def explained_share(mse: Floats, y: Floats) -> Floats:
    """randomForest's R², which is negative if the forest does worse than the mean."""
    spread = extended.variance(y.copy()) * (len(y) - 1) / len(y)
    return 1 - mse / spread if spread > 0 else np.full_like(mse, np.nan)
