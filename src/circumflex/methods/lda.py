"""Linear discriminant analysis (Fisher, 1936): caret's "lda"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, listed
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import TIES, Counterpart
from circumflex.methods.base.discriminants import groups_text
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate
from circumflex.solvers.near_ties import drawn_leaders
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label

_TOLERANCE = 1e-4


class Lda(Method):
    name = "lda"
    label = "Linear Discriminant Analysis"
    counterpart = Counterpart(("MASS",), differences=(TIES,))
    regresses = False

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        x = data.x.values
        present, codes, sizes = np.unique(data.y.codes, return_inverse=True, return_counts=True)
        means = np.array([x[codes == code].mean(axis=0) for code in range(len(present))])
        scaling = np.empty((x.shape[1], 0))
        if len(present) > 1:
            residuals = x - means[codes]
            _refuse_constants(residuals, data.x.names)
            with np.errstate(invalid="ignore"):  # classes with equal means have no share of variance to report
                scaling = LinearDiscriminantAnalysis(tol=_TOLERANCE).fit(x, codes).scalings_
            # R's pooled variance divides by n - K. scikit-learn's divisor depends on its version.
            scaling /= np.sqrt(np.sum((residuals @ scaling) ** 2, axis=0) / (len(x) - len(present)))
        return DiscriminantModel(tuple(data.x.names), data.y.levels, present, sizes / len(x), means, scaling)


@stored("DiscriminantModel")
@dataclass(frozen=True, eq=False)
class DiscriminantModel(Model):
    """The `final_model` of `train(method="lda")`, and R's `lda` object."""

    names: tuple[str, ...]
    levels: tuple[Label, ...]
    present: Ints  # the classes that the training rows hold
    priors: Floats
    means: Floats
    scaling: Floats  # onto the discriminants, along which each class has variance 1

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        centre = self.priors @ self.means
        targets = (self.means - centre) @ self.scaling
        # Unlike BLAS, einsum gives equal rows equal scores, so that they stay tied on a ROC curve.
        scores = np.einsum("ij,jk->ik", x.values - centre, self.scaling @ targets.T)
        scores += np.log(self.priors) - np.sum(targets**2, axis=1) / 2
        posteriors = np.zeros((len(x), len(self.levels)))
        posteriors[:, self.present] = softmax(scores, axis=1)
        return Prediction(self.present[scores.argmax(axis=1)].astype(float), posteriors if probabilities else None)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        posteriors = self.predict(x, probabilities=True).probabilities
        assert posteriors is not None
        leaders = drawn_leaders(posteriors.take(self.present, axis=1), stream.words)
        return Prediction(self.present[leaders].astype(float), posteriors if probabilities else None)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The coefficients of the linear discriminants. Their signs are arbitrary."""
        return pd.DataFrame(self.scaling, list(self.names), [f"LD{i + 1}" for i in range(self.scaling.shape[1])])

    def __str__(self) -> str:
        groups = groups_text(self.names, [self.levels[code] for code in self.present], self.priors, self.means)
        return f"{groups}\n\nCoefficients of linear discriminants:\n{self.coefficients.to_string(max_rows=60)}"

    __repr__ = __str__


def _refuse_constants(residuals: Floats, names: list[str]) -> None:
    if constant := [names[position] for position in np.flatnonzero(residuals.std(axis=0, ddof=1) < _TOLERANCE)]:
        raise FitError(
            f"lda cannot use {listed(constant)}, which hardly varies within the classes. Drop it, or add "
            'pre_process=["nzv"] for a constant column or ["scale"] for one in tiny units'
        )
