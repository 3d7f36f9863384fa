"""A fit as a scikit-learn estimator, for `sklearn.inspection`, its displays and its scorers."""

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.tables.frames import Table

if TYPE_CHECKING:
    from circumflex.training.fit import Fit


class _Trained(BaseEstimator):  # type: ignore[misc]
    """It takes the table's own columns, by name, and does all that the fit does before its model."""

    def __init__(self, trained: "Fit") -> None:
        self.trained = trained

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return np.array(self.trained.data.x.names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.trained.data.x.columns)

    def fit(self, X: object, y: object = None) -> NoReturn:
        """To do nothing here would let `cross_val_score` score the training rows as if they were held out."""
        raise InputError(
            "fit.estimator is already fitted, and cannot be fitted again. For resampled scores use cx.nested, and to "
            "use it inside another estimator wrap it in scikit-learn's FrozenEstimator."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.categorical = self.trained.pipeline.takes_gaps, True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<{type(self).__name__} of {self.trained.record.label}>"


class TrainedRegressor(RegressorMixin, _Trained):  # type: ignore[misc]
    def predict(self, X: Table) -> Floats:
        return np.asarray(self.trained.predict(X), dtype=np.float64)


class TrainedClassifier(ClassifierMixin, _Trained):  # type: ignore[misc]
    @property
    def classes_(self) -> NDArray[Any]:
        """Sorted, as scikit-learn's scorers take for granted, and so not always in the order of the levels."""
        labels = np.sort(np.array(self.trained.levels))
        return labels.astype(object) if labels.dtype.kind == "U" else labels

    def predict(self, X: Table) -> NDArray[Any]:
        return np.asarray(self.trained.predict(X))

    def predict_proba(self, X: Table) -> Floats:
        return np.asarray(self.trained.predict_proba(X), dtype=np.float64)[:, np.argsort(np.array(self.trained.levels))]
