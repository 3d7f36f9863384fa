"""Quadratic discriminant analysis: caret's "qda"."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import ABSENT_CLASS, TIES, Counterpart
from circumflex.methods.base.discriminants import groups_text, log_heights, squared_distances
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate
from circumflex.solvers.near_ties import drawn_leaders
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label

_ALIASED = 1e-7  # the share of a column's length that the earlier columns must leave


class Qda(Method):
    name = "qda"
    label = "Quadratic Discriminant Analysis"
    counterpart = Counterpart(("MASS",), differences=(ABSENT_CLASS, TIES))
    regresses = False

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        classes = Classes.of(data.y)
        labels = tuple(data.y.levels[code] for code in classes.met)
        groups = [data.x.values[data.y.codes == code] for code in classes.met]
        shapes = [_sphered(group, label, data.x.names) for group, label in zip(groups, labels, strict=True)]
        means, scalings = zip(*shapes, strict=True)
        priors = np.array([len(group) / len(data) for group in groups])
        return QuadraticModel(tuple(data.x.names), labels, classes, priors, np.array(means), np.array(scalings))


def _sphered(x: Floats, label: Label, names: list[str]) -> tuple[Floats, Floats]:
    """A class's means, and the triangular matrix that turns its deviations into independent ones of variance 1."""
    if len(x) <= len(names):
        raise FitError(
            f"qda needs more rows in each class than the {len(names)} columns, but {label!r} has {len(x)}. "
            'Use fewer columns, or "lda"'
        )
    units = Units.of(x, ddof=1)
    triangle = np.linalg.qr(units.standard(x) / np.sqrt(len(x) - 1)).R
    if len(aliased := np.flatnonzero(np.abs(triangle.diagonal()) < _ALIASED)):
        raise FitError(
            f"qda cannot use {names[aliased[0]]!r}, which within the class {label!r} is constant or follows from other "
            'columns. Drop it, or use "lda"'
        )
    return units.centres, np.linalg.inv(triangle) / units.spreads[:, None]


@stored("QuadraticModel")
@dataclass(frozen=True, eq=False)
class QuadraticModel(Model):
    """The `final_model` of `train(method="qda")`, and R's `qda` object."""

    names: tuple[str, ...]
    labels: tuple[Label, ...]  # of the classes met
    classes: Classes
    priors: Floats
    means: Floats  # [class, column]
    scalings: Floats  # [class, column, direction]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.classes.prediction(self._posteriors(x), probabilities)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        posteriors = self._posteriors(x)
        votes = np.eye(len(self.classes))[drawn_leaders(posteriors, stream.words)]
        return self.classes.prediction(posteriors, probabilities, votes)

    def _posteriors(self, x: Features) -> Floats:
        scores = log_heights(self.scalings) - squared_distances(x.values, self.means, self.scalings) / 2
        return class_shares(scores + np.log(self.priors))

    def check(self) -> None:
        classes, columns = len(self.classes), len(self.names)
        require_sound(is_array(self.priors, classes) and is_array(self.means, classes, columns))
        require_sound(is_array(self.scalings, classes, columns, columns) and len(self.labels) == classes)

    def __str__(self) -> str:
        return groups_text(self.names, self.labels, self.priors, self.means)

    __repr__ = __str__
