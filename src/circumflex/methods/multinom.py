"""Multinomial logistic regression with weight decay, as a network without hidden units: caret's "multinom"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.display import in_columns
from circumflex.common.stored import stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Size
from circumflex.methods.base.parameters import Candidate
from circumflex.methods.nnet import (
    DECAY,
    LIMITS,
    NetworkModel,
    decays,
    fitted,
    r_options_of,
    random_decays,
    refuse_weights,
)
from circumflex.solvers.network.passes import ENTROPY, SOFTMAX, Shape
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Label


class Multinom(Method):
    name = "multinom"
    label = "Penalized Multinomial Regression"
    parameters = (DECAY,)
    fixed_options = LIMITS
    counterpart = Counterpart(
        ("nnet",),
        caveat="Only on one machine. On another, probabilities with little decay can move by 0.001.",
        takes_factors=True,
    )
    regresses = False
    takes_weights = True

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"decay": decay} for decay in decays(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"decay": decay} for decay in random_decays(length, stream)]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["decay"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        classes, columns = Classes.of(data.y), len(data.x.columns)
        has_two = len(classes) == 2
        targets = classes.indicators(data.y)[:, int(has_two) :]
        shape = Shape(columns, 0, targets.shape[1], True, ENTROPY if has_two else SOFTMAX)
        refuse_weights(self, shape.outputs * (columns + 2))  # R counts the intercept twice
        first_class = 0 if has_two else columns + 1  # its weights stay 0
        network = fitted(self, shape, np.zeros(shape.weights), first_class, candidate["decay"], data, targets)
        return MultinomialModel(classes, network, tuple(data.x.names), data.y.levels)

    def r_options(self, data: Dataset) -> dict[str, object]:
        return r_options_of(self)


@stored("MultinomialModel")
@dataclass(frozen=True, eq=False, repr=False)
class MultinomialModel(NetworkModel):
    """The `final_model` of `train(method="multinom")`."""

    levels: tuple[Label, ...]

    @property
    def coefficients(self) -> pd.DataFrame:
        """Of the log odds of each class against the first, with a row for each term."""
        weights = self.network.weights.reshape(self.network.outputs, -1)[1 - len(self.classes) :]
        return pd.DataFrame(
            weights.T, ["(Intercept)", *self.names], [self.levels[code] for code in self.classes.met[1:]]
        )

    def importance(self) -> Importance:
        return Importance(self.names, np.abs(self.coefficients.to_numpy()[1:]).sum(axis=1, keepdims=True))

    def size(self) -> Size:
        return Size(self.coefficients.size, "terms")

    def __repr__(self) -> str:
        title = f"Multinomial regression: log odds against {self.levels[self.classes.met[0]]!r}"
        ending = "" if self.network.converged else "\n\nThe fit stopped at maxit, before it converged."
        return f"{title}\n\n{in_columns(self.coefficients, 6).to_string(max_rows=60)}{ending}"
