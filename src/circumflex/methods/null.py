"""A baseline that ignores the predictors: caret's "null"."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate
from circumflex.metrics.exact import exact_mean
from circumflex.tables.encoded import Dataset, Features, Label


class Null(Method):
    name = "null"
    label = "Non-Informative Model"
    counterpart = Counterpart(takes_factors=True)
    takes_gaps = takes_factors = takes_text = takes_words = True

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "NullModel":
        y, names = data.y, tuple(data.x.names)
        if not y.has_classes:
            return NullModel(exact_mean(y.values), (), np.empty(0), names)
        counts = np.bincount(y.codes, minlength=len(y.levels))
        return NullModel(float(counts.argmax()), y.levels, counts / len(y), names)


@stored("NullModel")
@dataclass(frozen=True, eq=False)
class NullModel(Model):
    """Predicts the training rows' mean, or their commonest class (the first, in a tie) and the classes' shares."""

    value: float
    levels: tuple[Label, ...]
    shares: Floats
    names: tuple[str, ...]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return Prediction(np.full(len(x), self.value), np.tile(self.shares, (len(x), 1)) if probabilities else None)

    def importance(self) -> Importance:
        return Importance(self.names, np.zeros((len(self.names), 1)))

    def check(self) -> None:
        require_sound(isinstance(self.value, float) and is_array(self.shares, len(self.levels)))
        require_sound(not self.levels or self.value in range(len(self.levels)))

    def __str__(self) -> str:
        guess = repr(self.levels[int(self.value)]) if self.levels else f"{self.value:.6g}"
        return f"Null model, which always predicts {guess}"

    __repr__ = __str__
