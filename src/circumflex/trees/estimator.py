"""What the trees share as scikit-learn estimators: turning arrays and tables into checked input."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.tables.encoded import Column, Dataset, Features, Outcome
from circumflex.tables.frames import Table, Values, aligned, as_frame
from circumflex.tables.schema import Schema, encode_outcome, encode_weights

_ARRAY_CHECKS: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


class TreeEstimator(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no types
    """A table may hold labels and gaps, and its columns are found by name. An array holds numbers and NaN.

    A subclass passes the input of `fit` through `_training_data`, and that of `predict` through `_features`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __setstate__(self, state: dict[str, object]) -> None:
        """A parameter that a saved estimator lacks has its default."""
        super().__setstate__(vars(type(self)()) | state)

    def _training_data(self, X: Table, y: Values, sample_weight: Values | None) -> Dataset:
        with _as_input_error():
            if _is_table(X):
                frame = as_frame(X, "X")
                validate_data(self, frame, y, skip_check_array=True)
                if frame.empty:
                    raise InputError(f"X has the shape {frame.shape}. Pass at least one row and one column.")
                self.schema_, x = Schema.learn(frame)
            else:
                validate_data(self, X, y, skip_check_array=True)
                values = validate_data(self, X, **_ARRAY_CHECKS)
                self.schema_ = Schema(tuple(Column(f"x{j}") for j in range(values.shape[1])))
                x = Features(values, self.schema_.columns)
            if np.isnan(x.values).all():
                raise InputError("Every column of X is missing in every row. Check that the right columns were read.")
            rows = X if _is_table(X) else x.values
            series, weights = aligned(rows, _as_column(y), ("X", "y")), None
            if series.isna().any():
                raise InputError(f"y is missing (NaN) in {series.isna().sum()} rows. Leave those rows out.")
            if sample_weight is not None:
                given = aligned(rows, _as_column(sample_weight), ("X", "sample_weight"))
                weights = encode_weights(given, "sample_weight")
            return Dataset(x, replace(self._outcome(series), weights=weights))

    def _outcome(self, y: pd.Series) -> Outcome:
        return Outcome(check_array(y, dtype=np.float64, ensure_2d=False, input_name="y"))

    def _features(self, X: Table) -> Features:
        check_is_fitted(self)
        if _is_table(X) and hasattr(self, "feature_names_in_"):
            return self.schema_.encode(X)
        if any(column.is_factor for column in self.schema_.columns):
            raise InputError("This tree was fitted to a table with labels. Pass X as a table with the same columns.")
        with _as_input_error():
            return Features(validate_data(self, X, reset=False, **_ARRAY_CHECKS), self.schema_.columns)


class TreeClassifier(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    """The tree meets the classes in R's order, which settles its ties. `classes_` is sorted, as scorers assume.

    A subclass passes the tree's predictions through `_labels` and `_by_class`.
    """

    def _outcome(self, y: pd.Series) -> Outcome:
        labels = np.asarray(y)
        check_classification_targets(labels.astype(str) if pd.api.types.is_string_dtype(y) else labels)
        outcome = encode_outcome(y, classes=True)
        self.classes_, first_rows = np.unique(labels, return_index=True)
        self._level_of_class = outcome.codes[first_rows]
        return outcome

    def _labels(self, levels: Floats) -> NDArray[np.generic]:
        """The classes at these positions in the outcome's levels."""
        order = np.argsort(self._level_of_class)
        return self.classes_[order[np.searchsorted(self._level_of_class[order], levels)]]

    def _by_class(self, probabilities: Floats) -> Floats:
        """From a column for each of the outcome's levels to a column for each of `classes_`."""
        return probabilities[:, self._level_of_class]


def _is_table(X: Table) -> bool:
    return hasattr(X, "columns")


def _as_column(y: Values) -> Values:
    """A pandas or polars column keeps its index and its order of levels."""
    if isinstance(y, pd.Series) or type(y).__module__.startswith("polars."):
        return y
    column = column_or_1d(y, warn=True)
    return y.iloc[:, 0] if isinstance(y, pd.DataFrame) else column


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error
