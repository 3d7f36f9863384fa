"""Regularised discriminant analysis (after Friedman, 1989) as klaR has it: caret's "rda"."""

import contextlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import Counterpart, Difference, Usage
from circumflex.methods.base.discriminants import log_heights, squared_distances
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, number, refuse_crossed_length
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_SINGULAR = 2.0**-52  # R's limit on the reciprocal condition number
_LOG_RANGE = 700  # of a double with all its digits


def _leaves_the_range(usage: Usage) -> bool:
    data = Dataset(usage.prepared, usage.data.y)
    constant = len(data.x.columns) * np.log(2 * np.pi) / 2
    for rows in usage.fitted_rows():
        for candidate in usage.grid:
            with contextlib.suppress(FitError):
                model = _Moments.of(data.take(rows)).blended(candidate)
                best = model.log_scores(data.x).max(axis=1) - constant
                if max(np.abs(best).max(), 2 * np.abs(log_heights(model.inverse_roots)).max()) > _LOG_RANGE:
                    return True
    return False


_DIFFERENCES = (
    Difference(
        "class of one row",
        "Some model's training rows hold a class only once. R then silently predicts the last class for every row. "
        "circumflex records a failure.",
        lambda usage: usage.smallest_class() == 1,
    ),
    Difference(
        "density out of range",
        "Some row's densities are smaller, or larger, than a double holds, and R silently gives it the last class. "
        "circumflex works in logarithms.",
        _leaves_the_range,
    ),
    Difference(
        "singular covariance with probabilities",
        "With class probabilities, one candidate with a singular covariance stops caret. circumflex gives that "
        "candidate no score, as caret does without them.",
        lambda usage: usage.class_probs and bool(usage.failures),
        stops_r=True,
    ),
)


class Rda(Method):
    name = "rda"
    label = "Regularized Discriminant Analysis"
    parameters = (number("gamma", "Gamma", high=1), number("lambda", "Lambda", high=1))
    fixed_options = (flag("output", "Whether R prints its progress"),)
    counterpart = Counterpart(("klaR",), differences=_DIFFERENCES)
    regresses = False

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        steps = np.linspace(0, 1, length).tolist()
        return [{"gamma": gamma, "lambda": pooling} for pooling in steps for gamma in steps]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        gammas, lambdas = stream.runif(length).tolist(), stream.runif(length).tolist()
        return [{"gamma": gamma, "lambda": pooling} for gamma, pooling in zip(gammas, lambdas, strict=True)]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["lambda"], candidate["gamma"])

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        if _Moments not in context.shared:
            context.shared[_Moments] = _Moments.of(data)
        moments: _Moments = context.shared[_Moments]
        return moments.blended(candidate)


class _Moments(NamedTuple):
    classes: Classes
    counts: Floats
    means: Floats  # [class, column]
    covariances: Floats  # [class, column, column]

    @classmethod
    def of(cls, data: Dataset) -> "_Moments":
        classes, means, covariances = Classes.of(data.y), [], []
        for code in classes.met:
            members = data.x.values[data.y.values == code]
            if len(members) < 2:
                raise FitError(f"the class {data.y.levels[code]!r} has one row, too few for a covariance")
            shifted = members - members[0]  # so that a constant has a variance of exactly 0
            means.append(members[0] + shifted.mean(axis=0))
            covariances.append(np.atleast_2d(np.cov(shifted, rowvar=False)))
        return cls(classes, classes.indicators(data.y).sum(axis=0), np.array(means), np.array(covariances))

    def blended(self, candidate: Candidate) -> "RdaModel":
        """Each covariance moves towards the pooled one by lambda, and then towards a sphere by gamma."""
        gamma, pooling, width = candidate["gamma"], candidate["lambda"], self.means.shape[1]
        pooled = np.average(self.covariances, axis=0, weights=self.counts - 1)
        roots = []
        for own in self.covariances:
            blend = (1 - pooling) * own + pooling * pooled
            roots.append(_inverse_root((1 - gamma) * blend + gamma * np.trace(blend) / width * np.eye(width)))
        return RdaModel(self.classes, np.log(self.counts / self.counts.sum()), self.means, np.array(roots))


def _inverse_root(covariance: Floats) -> Floats:
    """The triangle that takes a row's distance from the mean to independent standard normals."""
    root, failed = lapack.dpotrf(covariance)
    if failed or lapack.dpocon(root, np.abs(covariance).sum(axis=0).max())[0] < _SINGULAR:
        raise FitError(
            "a class's covariance is singular: columns are constant, collinear, too many or in very unequal units. "
            "Use a gamma above 0"
        )
    return np.ascontiguousarray(lapack.dtrtri(root)[0])


@stored("RdaModel")
@dataclass(frozen=True, eq=False)
class RdaModel(Model):
    """The `final_model` of `train(method="rda")`: a normal distribution for each class."""

    classes: Classes
    log_priors: Floats
    means: Floats  # [class, column]
    inverse_roots: Floats  # [class, column, column]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        scores = self.log_scores(x)
        leads = scores == scores.max(axis=1, keepdims=True)
        # As in R, the last of tied classes wins.
        return self.classes.prediction(class_shares(scores), probabilities, leads * np.arange(1.0, len(self.means) + 1))

    def log_scores(self, x: Features) -> Floats:
        distances = squared_distances(x.values, self.means, self.inverse_roots)
        return self.log_priors + log_heights(self.inverse_roots) - distances / 2

    def check(self) -> None:
        count = len(self.classes)
        require_sound(is_array(self.log_priors, count) and is_array(self.means, count, None))
        require_sound(is_array(self.inverse_roots, count, self.means.shape[1], self.means.shape[1]))

    def __str__(self) -> str:
        return f"Regularised discriminant analysis for {len(self.classes)} classes, on {self.means.shape[1]} columns"

    __repr__ = __str__
