"""What the resampling loop asks of a fitted model."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.methods.base.parameters import Candidate
from circumflex.stream import Stream
from circumflex.tables.encoded import Features


class Prediction(NamedTuple):
    """What `Model.predict` returns.

    Attributes
    ----------
    values : array of float
        Each row's number, or the position of its class among the levels. NaN where a row cannot be predicted.
    probabilities : array of float, optional
        A column for every level, also one that the model never met.
    """

    values: Floats
    probabilities: Floats | None = None


class Size(NamedTuple):
    """How much there is to read in a model."""

    amount: int
    unit: str  # such as "terms", "leaves" or "rules"


class Importance(NamedTuple):
    """What `Model.importance` returns.

    Attributes
    ----------
    names : list of str
        Those of the predictors.
    values : array of float
        Unscaled importance: a row for each name, and one column, or one for each class.
    """

    names: Sequence[str]
    values: Floats


class Model(ABC):
    """A fitted model: what `Method.fit` returns, and `fit.final_model` holds. `str()` of one describes it.

    A subclass needs only `predict`. The manual's page on development has an example.
    """

    draws_for_probabilities: ClassVar[bool] = True  # whether R's predict(type = "prob") draws as it does for classes

    def __init_subclass__(cls) -> None:
        if "predict" in vars(cls):
            cls.predict = _refusing_tables(cls.predict)  # type: ignore[method-assign]

    @abstractmethod
    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        """Predicts without drawing. Missing values reach only a method that takes them."""

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        """Predicts with the draws that R's `predict` makes, such as those that settle tied votes."""
        return self.predict(x, probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        """Predicts held-out rows for each candidate that this model serves."""
        return [self.predict_drawing(x, probabilities, stream)] * len(candidates)

    def out_of_bag(self) -> Prediction:
        """For each training row, what the members that did not see it predict. NaN where all of them saw it."""
        raise NotImplementedError(f"{type(self).__name__} has no out-of-bag predictions.")

    def importance(self) -> Importance | None:
        """The model's own measure, as caret computes it. None asks for the model-free filter."""
        return None

    def size(self) -> Size | None:
        """Its number of terms, leaves or rules, if that says how much there is to read."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


def _refusing_tables(predict: Callable[..., Prediction]) -> Callable[..., Prediction]:
    @functools.wraps(predict)
    def checked(model: Model, x: object = None, *arguments: object, **named: object) -> Prediction:
        if not isinstance(x, Features):
            raise InputError(
                "final_model reads only rows that are already encoded and pre-processed. For a table, use "
                "fit.predict(table) or fit.predict_proba(table)."
            )
        return predict(model, x, *arguments, **named)

    return checked
