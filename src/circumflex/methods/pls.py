"""Partial least squares (Wold, Sjöström and Eriksson, 2001): caret's "pls".

scikit-learn's PLSRegression goes on after the predictors have nothing left to explain, as in a balanced design, and
then predicts numbers such as 1e15.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from circumflex.common.arrays import Floats
from circumflex.common.display import in_columns
from circumflex.common.stored import stored
from circumflex.methods.base.components import ComponentMethod
from circumflex.methods.base.counterpart import ONE_PREDICTOR, Counterpart, Difference
from circumflex.methods.base.method import Context
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label

_ROUNDING = 1e-13

_PAST_THE_RANK = Difference(
    "more components than the rank",
    "R fits the further components to rounding noise. circumflex stops at the last real one.",
)


class Pls(ComponentMethod):
    name = "pls"
    label = "Partial Least Squares"
    counterpart = Counterpart(("pls",), differences=(ONE_PREDICTOR, _PAST_THE_RANK))

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        drawn = stream.sample(len(data.x.columns), replace=True)  # caret draws once per column, whatever the length
        return [{"ncomp": ncomp + 1} for ncomp in pd.unique(drawn).tolist()]

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        x, levels = data.x.values, data.y.levels
        y = (data.y.values[:, None] == np.arange(len(levels))).astype(float) if levels else data.y.values[:, None]
        components = _components(x - x.mean(axis=0), y - y.mean(axis=0), candidate["ncomp"])
        return PlsModel(tuple(data.x.names), levels, x.mean(axis=0), y.mean(axis=0), *components)


@stored("PlsModel")
@dataclass(frozen=True, eq=False)
class PlsModel(Model):
    """The `final_model` of `train(method="pls")`. Classes are predicted through a 0/1 column for each."""

    names: tuple[str, ...]
    levels: tuple[Label, ...]
    x_means: Floats
    y_means: Floats
    rotations: Floats  # from centred predictors to scores of length 1, a column for each component
    y_loadings: Floats  # from those scores to centred outcomes, a row for each component

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._predict(x, len(self.y_loadings), probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        return [self._predict(x, candidate["ncomp"], probabilities) for candidate in candidates]

    @property
    def coefficients(self) -> pd.DataFrame:
        """The slope of each predictor: one column, or one for each class."""
        return pd.DataFrame(self.rotations @ self.y_loadings, list(self.names), list(self.levels) or ["estimate"])

    def importance(self) -> Importance:
        """Each component's change to a coefficient, weighted by the squared error that the component removes."""
        loadings = np.abs(self.y_loadings if len(self.levels) > 2 else self.y_loadings[:, :1])
        removed = np.sum(loadings**2, axis=0)
        return Importance(self.names, np.abs(self.rotations) @ loadings**3 / np.where(removed > 0, removed, 1))

    def __str__(self) -> str:
        count = len(self.y_loadings)
        title = f"Partial least squares with {count} component{'s' * (count != 1)}"
        return f"{title}\n\n{in_columns(self.coefficients, 6).to_string(max_rows=60)}"

    __repr__ = __str__

    def _predict(self, x: Features, ncomp: int, probabilities: bool) -> Prediction:
        slopes = self.rotations[:, :ncomp] @ self.y_loadings[:ncomp]
        # Unlike BLAS, einsum gives equal rows equal scores, so that they stay tied on a ROC curve.
        scores = np.einsum("ij,jk->ik", x.values - self.x_means, slopes) + self.y_means
        if not self.levels:
            return Prediction(scores[:, 0])
        return Prediction(scores.argmax(axis=1).astype(float), softmax(scores, axis=1) if probabilities else None)


def _components(x: Floats, y: Floats, wanted: int) -> tuple[Floats, Floats]:
    """Rotations and loadings, from centred columns. It stops early once the predictors explain nothing more."""
    x, y = x * (np.ptp(x, axis=0) > 0), y * (np.ptp(y, axis=0) > 0)  # a constant's mean can be a last bit off
    noise = _ROUNDING * np.linalg.norm(x, axis=0)[:, None] * np.linalg.norm(y)
    most = min(wanted, x.shape[1], len(x) - 1)
    (rotations, x_loadings), y_loadings = np.zeros((2, most, x.shape[1])), np.zeros((most, y.shape[1]))
    count = 0
    while count < most and (np.abs(covariances := x.T @ y) > noise).any():
        weights = np.linalg.svd(covariances, full_matrices=False)[0][:, 0]
        weights /= np.linalg.norm(x @ weights)
        scores = x @ weights
        rotations[count] = weights - (x_loadings @ weights) @ rotations
        x_loadings[count], y_loadings[count] = scores @ x, scores @ y
        x -= np.outer(scores, x_loadings[count])
        y -= np.outer(scores, y_loadings[count])
        count += 1
    return rotations[:count].T.copy(), y_loadings[:count]
