"""Any scikit-learn estimator or Pipeline as a method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, InputError, listed, unknown
from circumflex.common.stored import stored
from circumflex.methods.base.method import Context, Grid, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate, Parameter
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label

# What an estimator raises on rows or settings that it cannot take. Any other error is a bug, and passes through.
_REFUSALS = (ValueError, TypeError, ArithmeticError)


class Estimator(Method):
    name = "estimator"
    fixed_options = (
        Parameter(
            "estimator",
            "Estimator",
            "a caret name, or a scikit-learn estimator with its parentheses, as in method=SVC()",
            lambda value: not isinstance(value, type) and all(hasattr(value, a) for a in ("fit", "__sklearn_tags__")),
            clone,
        ),
    )

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        if "estimator" not in options:
            raise InputError("Pass the estimator itself as the method, as in method=SVC().")
        self._estimator = self.options["estimator"]
        self.label = type(self._estimator).__name__
        tags = get_tags(self._estimator)
        self.classifies, self.regresses = tags.estimator_type == "classifier", tags.estimator_type == "regressor"
        if not (self.classifies or self.regresses):
            raise InputError(f"{self.label} is neither a classifier nor a regressor. End it with one, in a Pipeline.")
        # A Pipeline's tags do not tell whether it imputes or encodes, so it is given the table as it is.
        self.takes_text = self.takes_factors = any(isinstance(part, Pipeline) for part in _parts(self._estimator))
        self.takes_gaps = self.takes_factors or tags.input_tags.allow_nan
        self.takes_words = tags.input_tags.sparse

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        for candidate in grid:
            self._configured(candidate)
        return [dict(candidate) for candidate in grid]

    def shares_cores(self, grid: Grid) -> bool:
        return not any(_has_a_shared_generator(part) for row in grid for part in _parts(self._configured(row)))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "EstimatorModel":
        estimator = self._configured(candidate)
        if context.class_probs:
            _require_probabilities(estimator)
        _seed(estimator, context.stream)
        y = np.array(data.y.levels)[data.y.codes] if data.y.has_classes else data.y.values.copy()
        model = EstimatorModel(estimator, tuple(data.x.names), data.y.levels, self.takes_factors)
        try:
            estimator.fit(model.inputs(data.x), y)
        except _REFUSALS as error:
            raise FitError(f"{self.label} says: {error}") from error
        return model

    def _configured(self, candidate: Candidate) -> Any:
        """A fresh copy with the candidate's settings. A step is replaced before its own settings are set."""
        estimator = clone(self._estimator)
        for name in sorted(candidate, key=lambda name: name.count("__")):
            if name not in (known := estimator.get_params()):
                nested = [other for other in known if other.endswith(f"__{name}")]
                if nested:
                    raise InputError(f"{self.label} has no parameter {name!r}. In tune_grid, write {listed(nested)}.")
                raise unknown(f"parameter of {self.label} in tune_grid:", name, known)
            estimator.set_params(**{name: clone(candidate[name], safe=False)})
        return estimator


def _parts(estimator: Any) -> Iterator[Any]:
    yield estimator
    yield from (part for part in estimator.get_params().values() if isinstance(part, BaseEstimator))


def _has_a_shared_generator(part: Any) -> bool:
    """liblinear and libsvm draw from one generator for the whole process, which threads would interleave."""
    is_liblinear = type(part).__name__ in ("LinearSVC", "LinearSVR") or getattr(part, "solver", None) == "liblinear"
    return is_liblinear or getattr(part, "probability", None) is True


def _seed(estimator: Any, stream: Stream) -> None:
    for name, value in sorted(estimator.get_params().items()):
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: stream.integer()})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = stream.integer()  # a splitter's settings are not among the parameters


def _require_probabilities(estimator: Any) -> None:
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{type(estimator).__name__} gives no class probabilities. Wrap it in scikit-learn's "
            "CalibratedClassifierCV, or do without class_probs and predict_proba()."
        )


@stored("EstimatorModel")
@dataclass(frozen=True, eq=False)
class EstimatorModel(Model):
    """The `final_model` of a scikit-learn estimator. Its `.estimator` is the fitted copy.

    Examples
    --------
    >>> import circumflex as cx
    >>> from sklearn.linear_model import Ridge
    >>> fit = cx.train("mwl ~ mental + effort", cx.workload.simulate(), Ridge(), tune_grid={"alpha": [2.0]}, seed=1)
    >>> fit.final_model.estimator.alpha
    2.0
    """

    estimator: Any
    names: tuple[str, ...]
    levels: tuple[Label, ...]
    takes_frame: bool

    def inputs(self, x: Features) -> Any:
        """Always a copy, since an estimator may work in place."""
        return x.to_frame() if self.takes_frame and isinstance(x.values, np.ndarray) else x.values.copy()

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        if probabilities:
            _require_probabilities(self.estimator)
        try:
            return self._prediction(x, probabilities)
        except FitError:
            if (complete := ~x.gaps().any(axis=1)).all():
                raise
        # Only now is it known that this Pipeline takes no gaps. Such rows stay in place, as missing.
        values, shares = np.full(len(x), np.nan), np.full((len(x), len(self.levels)), np.nan)
        if complete.any():
            values[complete], shares[complete] = self._prediction(x.take(np.flatnonzero(complete)), probabilities)
        return Prediction(values, shares if probabilities else None)

    def _prediction(self, x: Features, probabilities: bool) -> Prediction:
        try:
            predicted = np.asarray(self.estimator.predict(self.inputs(x))).reshape(len(x))
            if not self.levels:
                return Prediction(predicted.astype(np.float64))
            return Prediction(self._codes(predicted), self._probabilities(x) if probabilities else None)
        except _REFUSALS as error:
            raise FitError(f"{type(self.estimator).__name__} says: {error}") from error

    def _probabilities(self, x: Features) -> Floats:
        every_level = np.zeros((len(x), len(self.levels)))
        every_level[:, self._codes(self.estimator.classes_).astype(int)] = self.estimator.predict_proba(self.inputs(x))
        return every_level

    def _codes(self, labels: Any) -> Floats:
        codes = pd.Index(np.array(self.levels)).get_indexer(labels)
        return np.where(codes < 0, np.nan, codes)

    def importance(self) -> Importance | None:
        """The estimator's own importances or absolute coefficients. Those of a Pipeline's last step name no column."""
        if hasattr(self.estimator, "feature_importances_"):
            values = np.reshape(self.estimator.feature_importances_, (-1, 1))
        else:
            coefficients = getattr(self.estimator, "coef_", None)
            if not isinstance(coefficients, np.ndarray) or hasattr(self.estimator, "support_"):  # one row per pair
                return None
            values = np.abs(np.atleast_2d(coefficients)).T
        if len(values) != len(self.names) or values.shape[1] not in (1, len(self.levels)):
            return None
        is_by_class = values.shape[1] > 1
        return Importance(
            self.names, values[:, np.argsort(self._codes(self.estimator.classes_))] if is_by_class else values
        )

    def __str__(self) -> str:
        return repr(self.estimator)

    __repr__ = __str__
